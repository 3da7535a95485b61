//! What the checksums of a counted text prove about another text.

use brc_common::{Passage, checksum};
use brc_proto::v1::{Prefix, Text};
use xxhash_rust::xxh64::xxh64;

/// Version 1 knew the end of a text by a hash of so many bytes.
const END_SAMPLE_BYTES: u64 = 1 << 10;
/// This many of the newest prefix checksums are always kept. For a live log, they mark where its last runs ended.
const LATEST_PREFIXES: usize = 8;
/// Older prefixes are thinned out to cut the text into about this many parts, each of at least `SMALLEST_PART` bytes.
const PARTS: u64 = 256;
const SMALLEST_PART: u64 = 8 << 20;
/// The same file, grown, is checked by samples if more than this was counted of it.
pub const MOST_BYTES_TO_CHECK_WHOLE: u64 = 1 << 30;
/// Each run checks the last part of such a file, and at least so much of the rest.
const SAMPLE_BYTES: u64 = 64 << 20;

/// The bytes of its rows that have been read.
pub fn row_bytes(text: &Text) -> u64 {
    text.read.as_ref().map_or(0, |read| read.bytes)
}

pub fn row_lines(text: &Text) -> u64 {
    text.read.as_ref().map_or(0, |read| read.lines)
}

/// Where in its file's text the reading stopped.
pub fn end_of(text: &Text) -> u64 {
    text.header_bytes + row_bytes(text)
}

/// The length and checksum of all that was counted, with the header. Version 1 took no checksum.
pub fn whole(text: &Text) -> Option<Prefix> {
    let rows = text.read.as_ref()?;
    let hash = checksum::combine(text.header_checksum?, rows.checksum, rows.bytes);
    Some(Prefix { bytes: end_of(text), hash })
}

/// What a file that holds `text` gives at its end: the checksum, or for version 1 the hash of the end.
pub fn end_hash(text: &Text) -> u64 {
    whole(text).map_or(text.end_hash, |whole| whole.hash)
}

/// Version 1's hash of the end of `read`, of which `row_bytes` follow the header.
pub fn end_sample(read: &Passage, row_bytes: u64, seed: u64) -> u64 {
    let length = row_bytes.min(END_SAMPLE_BYTES).min(read.tail.len() as u64) as usize;
    xxh64(&read.tail[read.tail.len() - length..], seed)
}

/// Whether a file starts with `text`. `read` must cover the file from its start to where `text` ends.
pub fn is_same(text: &Text, read: &Passage) -> bool {
    let hash = match text.header_checksum {
        Some(_) => read.checksum,
        None => end_sample(read, row_bytes(text), text.seed),
    };
    (read.bytes, hash) == (end_of(text), end_hash(text))
}

/// Whether a line ends after `read`. A last line that was counted without its end must not have gone on.
pub fn ends_line(read: &Passage, next: Option<u8>) -> bool {
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    read.tail.last().is_some_and(is_line_end) || next.as_ref().is_none_or(is_line_end)
}

/// Whether the text with the prefix hashes `longer` starts with the lines that `shorter` covers.
pub fn starts_as(longer: &[Prefix], shorter: &[Prefix]) -> bool {
    shorter.last().is_some_and(|last| longer.contains(last))
}

/// Whether `text` starts with `prefix`, or `None` if the state has no checksum that ends there.
pub fn starts_with(text: &Text, prefix: Prefix) -> Option<bool> {
    let whole = whole(text)?;
    let copied = text.holders.iter().filter_map(|holder| holder.held);
    let mut known = text.prefixes.iter().copied().chain(copied).chain([whole]);
    if let Some(known) = known.find(|known| known.bytes == prefix.bytes) {
        return Some(known == prefix);
    }
    // If it lacks only some of the last lines, their checksums must make up the whole.
    let (mut start, mut first) = (whole.bytes, text.last_lines.len());
    while start > prefix.bytes {
        first = first.checked_sub(1)?;
        start = start.checked_sub(text.last_lines[first].bytes)?;
    }
    let add = |hash, line: &Prefix| checksum::combine(hash, line.hash, line.bytes);
    (start == prefix.bytes)
        .then(|| text.last_lines[first..].iter().fold(prefix.hash, add) == whole.hash)
}

/// Keeps the checksum of all that has been counted so far, before more is.
pub fn keep_prefix(text: &mut Text) {
    let Some(whole) = whole(text).filter(|_| row_bytes(text) > 0) else { return };
    let (gap, mut kept) = ((whole.bytes / PARTS).max(SMALLEST_PART), 0);
    let mut earlier = text.prefixes.len().saturating_sub(LATEST_PREFIXES - 1);
    text.prefixes.retain(|prefix| {
        let is_kept = earlier == 0 || prefix.bytes >= kept + gap;
        (earlier, kept) = (earlier.saturating_sub(1), if is_kept { prefix.bytes } else { kept });
        is_kept && prefix.bytes < whole.bytes
    });
    text.prefixes.push(whole);
}

/// Picks the parts of a very large text that this run verifies. Each is given by the prefixes at its two ends.
///
/// Each run continues where the last one stopped, so that a few runs verify all of the text. The text's final part is
/// always included, and is the only one unless `is_thorough`.
pub fn next_samples(text: &mut Text, is_thorough: bool) -> Vec<[Prefix; 2]> {
    let mut ends = vec![Prefix::default()];
    ends.extend(text.prefixes.iter().copied().chain(whole(text)));
    ends.dedup_by(|next, last| next.bytes <= last.bytes);
    let mut parts: Vec<[Prefix; 2]> = ends.array_windows().copied().collect();
    let last = parts.pop();
    if !is_thorough {
        return Vec::from_iter(last);
    }
    let first = parts.iter().position(|[_, end]| end.bytes > text.next_sample).unwrap_or(0);
    parts.rotate_left(first);
    let mut length = 0;
    parts.retain(|[start, end]| {
        let is_taken = length < SAMPLE_BYTES;
        length += end.bytes - start.bytes;
        is_taken
    });
    text.next_sample = parts.last().map_or(0, |[_, end]| end.bytes);
    parts.into_iter().chain(last).collect()
}

#[cfg(test)]
mod tests {
    use brc_proto::v1;

    use super::*;

    fn prefix(text: &str) -> Prefix {
        Prefix { bytes: text.len() as u64, hash: checksum::of(text.as_bytes()) }
    }

    fn counted(bytes: u64, checksum: u64) -> Option<v1::Passage> {
        Some(v1::Passage { bytes, checksum, ..v1::Passage::default() })
    }

    #[test]
    fn a_text_that_lacks_some_last_lines_is_proved_by_their_checksums() {
        let all = prefix("a\nb\nc\nd\n");
        let text = Text {
            header_checksum: Some(0),
            read: counted(all.bytes, all.hash),
            last_lines: vec![prefix("c\n"), prefix("d\n")],
            ..Text::default()
        };
        for (start, want) in [
            ("a\nb\nc\nd\n", Some(true)),
            ("a\nb\nc\n", Some(true)),
            ("a\nb\n", Some(true)),
            ("x\nb\n", Some(false)),
            ("a\nb\nc", None),
            ("a\n", None),
            ("a\nb\nc\nd\ne\n", None),
        ] {
            assert_eq!(starts_with(&text, prefix(start)), want, "{start:?}");
        }
    }

    #[test]
    fn the_samples_of_a_very_large_text_move_until_they_have_covered_it() {
        let (mut text, size) = (Text { header_checksum: Some(0), ..Text::default() }, 4u64 << 30);
        for end in (1..=size >> 22).map(|range| range << 22) {
            keep_prefix(&mut text);
            text.read = counted(end, end);
        }
        assert!(text.prefixes.len() as u64 <= PARTS + LATEST_PREFIXES as u64);
        let mut checked = std::collections::BTreeMap::new();
        for _ in 0..=size / SAMPLE_BYTES {
            let samples = next_samples(&mut text, true);
            let lengths = samples.iter().map(|[start, end]| (start.bytes, end.bytes - start.bytes));
            assert!(lengths.clone().map(|(_, length)| length).sum::<u64>() <= 2 * SAMPLE_BYTES);
            assert_eq!(samples.last().unwrap()[1].bytes, size);
            checked.extend(lengths);
        }
        assert_eq!(checked.values().sum::<u64>(), size);
    }
}

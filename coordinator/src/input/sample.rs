//! What a saved state knows a file by: hashes of its unpacked text. `docs/state-format.md` defines them.

use std::path::Path;

use brc_common::question::folder_columns;
use brc_common::{Layout, Separator, checksum, hosted};
use brc_engine::format::sniff::Reading;
use brc_inquiry::{LANDMARK_ROWS, row_hash};
use brc_proto::v1;
use xxhash_rust::xxh64::{Xxh64, xxh64};

use super::head::{HEAD_BYTES, Start};
use super::sight::is_object;

/// A prefix hash is taken after each of this many lines past the header, and then after lines 32, 64, 128 and so on.
const FIRST_LINES: usize = 16;
/// Prefix hashes go on to the end of the head, and at least until one covers this many bytes past the header.
const START_BYTES: usize = 4 << 10;

/// A state's entry for a file before any of its rows are read. `None` if the file has no rows.
pub fn blank_text(name: &Path, reading: &Reading, start: &Start) -> Option<Box<v1::Text>> {
    let layout = reading.layout.as_ref()?;
    let (seed, line_end) = (hash_of_folders(name), layout.dialect.line_end);
    let absolute = match is_object(name) {
        true => name.into(),
        false => hosted::absolute(name),
    };
    let (header, rows) = start.bytes.split_at((reading.skipped_bytes - start.hole) as usize);
    let whole_rows =
        if start.is_whole { rows.len() } else { memchr::memrchr(line_end, rows).unwrap_or(0) };
    Some(Box::new(v1::Text {
        name: absolute.into_os_string().into_encoded_bytes(),
        seed,
        start: prefixes(start, header.len(), line_end, seed),
        header_bytes: reading.skipped_bytes,
        header_lines: reading.skipped_lines,
        header_checksum: Some(checksum::extend(start.nuls().fold(0, checksum::extend), header)),
        first_rows: lines(&rows[..whole_rows]).filter_map(row_hash).take(LANDMARK_ROWS).collect(),
        spread_rows: spread_rows(&rows[..whole_rows]),
        read: Some(v1::Passage::default()),
        marks: marks(layout),
        places: 1,
        ..v1::Text::default()
    }))
}

/// Hashes of rows at even distances through `rows`. They identify a text even after both its ends were cut off.
fn spread_rows(rows: &[u8]) -> Vec<u64> {
    let after =
        |part: usize| lines(&rows[rows.len() * part / LANDMARK_ROWS..]).skip(1).find_map(row_hash);
    let mut hashes: Vec<u64> = (0..LANDMARK_ROWS).filter_map(after).collect();
    hashes.dedup();
    hashes
}

pub fn lines(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.split(|byte| matches!(byte, b'\n' | b'\r'))
}

/// Whether two results of `hash_of_folders` show that equal text gives different rows, as under `day=1` and `day=2`.
///
/// A path with no such folder may be a link to one that has some.
pub fn are_of_different_folders(one: u64, other: u64) -> bool {
    let of_none = xxh64(b"", 0);
    one != other && one != of_none && other != of_none
}

pub fn hash_of_folders(name: &Path) -> u64 {
    let (columns, mut hasher) = (folder_columns(name), Xxh64::new(0));
    for (column, cell) in &columns {
        [column.as_bytes(), b"=", cell, b"/"].iter().for_each(|part| hasher.update(part));
    }
    hasher.digest()
}

fn prefixes(start: &Start, header_bytes: usize, line_end: u8, seed: u64) -> Vec<v1::Prefix> {
    let (text, mut lengths) = (&start.bytes[..], Vec::new());
    let mut ends: Vec<_> = memchr::memchr_iter(line_end, &text[header_bytes..]).collect();
    if ends.is_empty() || (start.is_whole && text.last() != Some(&line_end)) {
        ends.push(text.len() - header_bytes);
    }
    // Blank lines tell no files apart.
    let mut line_start = header_bytes;
    let filled = ends.into_iter().filter_map(|end| {
        let line =
            &text[std::mem::replace(&mut line_start, header_bytes + end + 1)..header_bytes + end];
        (!line.trim_ascii().is_empty()).then(|| end - usize::from(line.ends_with(b"\r")))
    });
    for (number, end) in (1usize..).zip(filled) {
        if number <= FIRST_LINES || number.is_power_of_two() {
            let has_enough = lengths.last().is_some_and(|&last| last >= header_bytes + START_BYTES);
            if has_enough && header_bytes + end >= HEAD_BYTES - 1 {
                break;
            }
            lengths.push(header_bytes + end);
        }
    }
    lengths.extend((lengths.is_empty() && !start.is_whole).then_some(text.len()));
    let (mut hasher, mut hashed) = (Xxh64::new(seed), 0);
    start.nuls().for_each(|nuls| hasher.update(nuls));
    let prefix = |length: usize| {
        hasher.update(&text[std::mem::replace(&mut hashed, length)..length]);
        v1::Prefix { bytes: start.hole + length as u64, hash: hasher.digest() }
    };
    lengths.into_iter().map(prefix).collect()
}

fn marks(Layout { dialect, formats, .. }: &Layout) -> Vec<u8> {
    let separator = match dialect.separator {
        Separator::Byte(byte) => Some(byte),
        Separator::Whitespace => None,
    };
    let mut spellings = formats.iter().map(|(_, own)| own).chain([&dialect.numbers]);
    let dot = spellings.any(|own| own.thousands == b".").then_some(b'.');
    dot.into_iter().chain(separator).chain(dialect.separator_tail.iter().copied()).collect()
}

//! What a saved state knows a file by: hashes of its unpacked text. `docs/state-format.md` defines them.

use std::path::Path;

use brc_common::question::path_columns;
use brc_common::{Layout, Separator};
use brc_engine::format::sniff::Reading;
use brc_proto::v1;
use xxhash_rust::xxh64::Xxh64;

use super::head::Start;

/// Each of so many lines after the header ends a prefix. After them, each whose number is a power of two does.
const FIRST_LINES: usize = 16;
/// The last prefix is the first that has so much after the header.
const START_BYTES: usize = 4 << 10;

/// A file of which nothing is read yet, unless it has no rows.
pub fn blank_text(name: &Path, reading: &Reading, start: &Start) -> Option<Box<v1::Text>> {
    let layout = reading.layout.as_ref()?;
    let (seed, line_end) = (hash_of_folders(name), layout.dialect.line_end);
    let absolute = match name.to_string_lossy().starts_with(brc_source::Location::SCHEME) {
        true => name.into(),
        false => std::path::absolute(name).unwrap_or_else(|_| name.into()),
    };
    Some(Box::new(v1::Text {
        name: absolute.into_os_string().into_encoded_bytes(),
        seed,
        start: prefixes(start, reading.skipped_bytes as usize, line_end, seed),
        header_bytes: reading.skipped_bytes,
        read: Some(v1::Passage::default()),
        marks: marks(layout),
        places: 1,
        ..v1::Text::default()
    }))
}

fn hash_of_folders(name: &Path) -> u64 {
    let (mut columns, mut hasher) = (path_columns(name), Xxh64::new(0));
    columns.retain(|(column, _)| column != "filename");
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
            lengths.push(header_bytes + end);
            if end >= START_BYTES {
                break;
            }
        }
    }
    lengths.extend((lengths.is_empty() && !start.is_whole).then_some(text.len()));
    let (mut hasher, mut hashed) = (Xxh64::new(seed), 0);
    let prefix = |length: usize| {
        hasher.update(&text[std::mem::replace(&mut hashed, length)..length]);
        v1::Prefix { bytes: length as u64, hash: hasher.digest() }
    };
    lengths.into_iter().map(prefix).collect()
}

fn marks(Layout { dialect, .. }: &Layout) -> Vec<u8> {
    let separator = match dialect.separator {
        Separator::Byte(byte) => Some(byte),
        Separator::Whitespace => None,
    };
    let dot = (dialect.numbers.thousands == b".").then_some(b'.');
    dot.into_iter().chain(separator).chain(dialect.separator_tail.iter().copied()).collect()
}

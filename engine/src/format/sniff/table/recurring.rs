//! What a file's head says about lines among the rows that are not data: repeated headers, and comments.

use brc_common::{Hints, Layout, Separator};

use super::header::{Verdict, judge};
use crate::format::record::Hashed;
use crate::format::sniff::cells::may_be_number;
use crate::format::sniff::sample::{Row, Sample};

/// The header's lines, which are not rows if they come again. A line that looks like data, and is in the header only
/// because of a flag, is left out.
pub fn headings(sample: &Sample, header: &Row, under: &[Row], hints: &Hints) -> Vec<Vec<u8>> {
    let numbers = &sample.dialect.numbers;
    let has_names = hints.has_header.is_none()
        || !sample.fields(header).fields().any(|cell| may_be_number(cell, numbers))
        || judge(sample, header) != Verdict::Data;
    let is_no_row =
        |row: &&Row| hints.header_rows.is_none() || judge(sample, row) == Verdict::Header;
    let line = |row: &Row| {
        let text = sample.text_of(row);
        text[..text
            .iter()
            .rposition(|byte| !matches!(byte, b'\r' | b'\n'))
            .map_or(0, |last| last + 1)]
            .to_vec()
    };
    let mut lines: Vec<_> = has_names
        .then_some(header)
        .into_iter()
        .chain(under.iter().filter(is_no_row))
        .map(line)
        .collect();
    lines.extend(has_names.then(|| requoted(sample, header)).flatten());
    lines
}

/// A header as another program would write it: with all its names in quotes if it has none, and else with none.
fn requoted(sample: &Sample, header: &Row) -> Option<Vec<u8>> {
    let (Separator::Byte(separator), Some(quote)) =
        (sample.dialect.separator, sample.dialect.quote)
    else {
        return None;
    };
    let (record, separator) =
        (sample.fields(header), [&[separator], &sample.dialect.separator_tail[..]].concat());
    let quote: &[u8] = if sample.text_of(header).contains(&quote) { &[] } else { &[quote] };
    let is_plain = |name: &[u8]| {
        !name.iter().any(|byte| {
            byte.is_ascii_control() || *byte == separator[0] || Some(*byte) == sample.dialect.quote
        })
    };
    let names: Vec<_> = record.fields().map(|name| [quote, name, quote].concat()).collect();
    record.fields().all(is_plain).then(|| names.join(&separator[..]))
}

/// Whether a row of data starts with `#`, so that a line which does may well be a bad row.
pub fn has_hashed_row(sample: &Sample, layout: &Layout) -> bool {
    memchr::memchr(b'#', &sample.text[sample.start..]).is_some() && {
        let layout = Layout { passes_comments: true, ..layout.clone() };
        let starts_with_hash = |row: &Row| sample.text_of(row).starts_with(b"#");
        sample.rows(sample.start).take(sample.depth).filter(starts_with_hash).any(|row| {
            let record = sample.fields(&row);
            record.hashed(&layout) == Some(Hashed::Row) && record.has_numbers(&layout)
        })
    }
}

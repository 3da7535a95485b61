//! What a file's head says about the lines among its rows that are none.

use brc_common::{Hints, Layout, Separator};

use super::cells::{may_be_number, may_be_value};
use super::header::stands_above_numbers;
use super::sample::{Row, Sample};

/// The lines of a header that are no rows if they come again. One that only a flag made a part of it may be a row like others.
///
/// `has_names` if it was found by its names, or guessed.
pub fn headings(
    sample: &Sample,
    header: &Row,
    under: &[Row],
    layout: &Layout,
    hints: &Hints,
    has_names: bool,
) -> Vec<Vec<u8>> {
    let numbers = &sample.dialect.numbers;
    let has_names =
        has_names || !sample.fields(header).fields().any(|cell| may_be_number(cell, numbers));
    let is_no_row = |row: &&Row| {
        let record = sample.fields(row);
        hints.header_rows.is_none()
            || layout
                .numeric
                .iter()
                .any(|&place| !may_be_value(record.field(layout.places[place].index), numbers))
            || stands_above_numbers(sample, row, &[])
    };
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
    let mut found = false;
    if memchr::memchr(b'#', &sample.text[sample.start..]).is_some() {
        sample.visit_rows(layout, |row, record| {
            let (text, cell) =
                (sample.text_of(row), |place: usize| record.field(layout.places[place].index));
            found = text.starts_with(b"#")
                && record.len() >= layout.columns
                && layout
                    .numeric
                    .iter()
                    .all(|&place| may_be_value(cell(place), &layout.dialect.numbers));
            !found
        });
    }
    found
}

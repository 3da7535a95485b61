//! Lines among the rows that are none: a header that comes again, and comments that no flag named.

use brc_common::text::{is_blank, trim_blanks};
use brc_common::{Layout, Separator};

use super::list::read_record;
use super::record::{BYTE_ORDER_MARK, Kind, Next, Record};
use crate::batch::{Batch, RowSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aside {
    Heading,
    Comment,
}

impl Aside {
    /// What a record is that cannot be read as a row, unless it is a bad one.
    pub fn of(layout: &Layout, text: &[u8]) -> Option<Self> {
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let is_heading = |heading: &Vec<u8>| {
            fields_of(layout, heading).zip(fields_of(layout, text)).is_some_and(|(ours, theirs)| {
                ours.fields().map(trim_blanks).eq(theirs.fields().map(trim_blanks))
            })
        };
        let starts_alike =
            |heading: &&Vec<u8>| first_solid(layout, heading) == first_solid(layout, text);
        if layout.headings.iter().filter(starts_alike).any(is_heading) {
            return Some(Self::Heading);
        }
        (layout.passes_comments && is_comment(layout, text)).then_some(Self::Comment)
    }
}

fn first_solid(layout: &Layout, text: &[u8]) -> Option<u8> {
    text.iter().copied().find(|&byte| !is_blank(byte) && Some(byte) != layout.dialect.quote)
}

fn fields_of(layout: &Layout, text: &[u8]) -> Option<Record> {
    let mut record = Record::default();
    let next = read_record(&mut record, &layout.dialect, text, true);
    matches!(next, Next::Record { kind: Kind::Fields, .. }).then_some(record)
}

/// `#ff0000,oops` has the shape of a row, so it is a bad one.
fn is_comment(layout: &Layout, text: &[u8]) -> bool {
    let Some(after_mark) = text.strip_prefix(b"#") else { return false };
    let is_like_a_row = || {
        layout.dialect.separator != Separator::Whitespace
            && !matches!(after_mark, [b' ' | b'#', ..])
            && fields_of(layout, text).is_some_and(|record| record.len() == layout.columns)
    };
    !text[..text.len() - 1].contains(&layout.dialect.line_end) && !is_like_a_row()
}

/// Whether a record is a line of the header byte for byte, but for a byte-order mark and its end.
pub fn repeats_heading(layout: &Layout, text: &[u8]) -> bool {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let is_end =
        |rest: &[u8]| rest.len() <= 3 && rest.iter().all(|byte| matches!(byte, b'\r' | b'\n'));
    layout.headings.iter().any(|heading| {
        heading.first() == text.first() && text.strip_prefix(&heading[..]).is_some_and(is_end)
    })
}

/// The rows of a batch that [repeat a heading](repeats_heading).
pub fn repeated_headings(layout: &Layout, batch: Batch) -> RowSet {
    const MOST_AROUND: u32 = 6;
    let (starts, text, mut found) = (batch.starts(), batch.whole_input(), RowSet::EMPTY);
    for heading in &layout.headings {
        // Lengths alone, which are compared in vectors, rule out most batches.
        let is_as_long = |(start, end): (&u32, &u32)| {
            (end - start).wrapping_sub(heading.len() as u32) <= MOST_AROUND
        };
        if !starts.iter().zip(&starts[1..]).fold(false, |any, record| any | is_as_long(record)) {
            continue;
        }
        let Some((&first, &last)) = heading.first().zip(heading.last()) else { continue };
        for (row, &start) in starts[..starts.len() - 1].iter().enumerate() {
            let (leading, closing) =
                (text[start as usize], text.get(start as usize + heading.len() - 1));
            let is_likely =
                (leading == first) & (closing == Some(&last)) | (leading == BYTE_ORDER_MARK[0]);
            if is_likely && repeats_heading(layout, batch.input(row, row + 1)) {
                found.insert(row);
            }
        }
    }
    found.and(batch.rows())
}

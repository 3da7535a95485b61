//! Lines among the rows that are not data: a repeated header, and comments that no flag named.

use brc_common::Layout;

use super::list::read_record;
use super::record::{BYTE_ORDER_MARK, Hashed, Kind, Next, Record};
use crate::batch::{Batch, RowSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aside {
    Heading,
    Comment,
}

impl Aside {
    /// Classifies a record that cannot be read as a row. `None` means that it is simply a bad row.
    pub fn of(layout: &Layout, text: &[u8]) -> Option<Self> {
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        if repeats_heading(layout, text) {
            return Some(Self::Heading);
        }
        (layout.passes_comments && is_comment(layout, text)).then_some(Self::Comment)
    }
}

/// Whether a table's cells may be padded to line up, so that a header that comes again may have other blanks.
fn is_aligned(layout: &Layout) -> bool {
    !layout.dialect.has_fixed_width() || layout.dialect.skips_blanks
}

fn solid(text: &[u8]) -> impl Iterator<Item = &u8> {
    text.iter().filter(|byte| !byte.is_ascii_whitespace())
}

fn fields_of(layout: &Layout, text: &[u8]) -> Option<Record> {
    let mut record = Record::default();
    let next = read_record(&mut record, &layout.dialect, text, true);
    matches!(next, Next::Record { kind: Kind::Fields, .. }).then_some(record)
}

fn is_comment(layout: &Layout, text: &[u8]) -> bool {
    text.starts_with(b"#")
        && !text[..text.len() - 1].contains(&layout.dialect.line_end)
        && fields_of(layout, text)
            .is_none_or(|record| record.hashed(layout) == Some(Hashed::Comment))
}

/// Whether a record repeats a line of the header, ignoring a byte-order mark, the line end, and aligning blanks.
pub fn repeats_heading(layout: &Layout, text: &[u8]) -> bool {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let is_end =
        |rest: &[u8]| rest.len() <= 3 && rest.iter().all(|byte| matches!(byte, b'\r' | b'\n'));
    layout.headings.iter().any(|heading| {
        if is_aligned(layout) {
            return solid(heading).eq(solid(text));
        }
        heading.first() == text.first() && text.strip_prefix(&heading[..]).is_some_and(is_end)
    })
}

/// The rows of a batch that [repeat a heading](repeats_heading).
pub fn repeated_headings(layout: &Layout, batch: Batch) -> RowSet {
    const MOST_AROUND: u32 = 6;
    let (starts, text, mut found) = (batch.starts(), batch.whole_input(), RowSet::EMPTY);
    if is_aligned(layout) {
        let firsts: Vec<_> = layout.headings.iter().map(|heading| solid(heading).next()).collect();
        return batch.rows().filter(|row| {
            let first = solid(&text[starts[row] as usize..]).next();
            (firsts.contains(&first) || first == BYTE_ORDER_MARK.first())
                && repeats_heading(layout, batch.input(row, row + 1))
        });
    }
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

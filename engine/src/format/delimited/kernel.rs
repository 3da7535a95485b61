//! The kernel of delimited text. Its marks are the separators and line ends outside quotes, so a field ends at each.
//! A byte is inside quotes if an odd number of them stands at or before it:
//!
//! ```text
//! text     7,"a,""b",2⏎
//! inside     ^^^ ^^
//! marks     ^       ^ ^      the second cell loses its outer quotes and one of each pair: a,"b
//! ```

use brc_common::Dialect;
use brc_common::text::is_blank;

use super::markers::{Quoted, Unquoted};
use crate::batch::{Arena, IN_ARENA, Records, RowSet, Spans};
use crate::format::grid::Grid;
use crate::simd::{CHUNK, Routine, Simd};

pub struct Scan<'a> {
    pub dialect: &'a Dialect,
    pub separator: u8,
    /// Lines that start with this are left to the reference.
    pub comment: Option<u8>,
    pub width: usize,
    /// A row may have up to this many fields beyond `width`, if they are blank.
    pub spare_fields: usize,
    pub grid: &'a mut Grid,
    pub text: &'a [u8],
    pub records: &'a mut Records,
}

impl Routine for Scan<'_> {
    /// `None`, with no record appended, if some quote may open a field after blanks.
    type Output = Option<RowSet>;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> Self::Output {
        let (first, usable) =
            (self.records.count, self.grid.start(simd, self.dialect, self.text, self.records));
        let (mut unquoted, mut quoted) = (Unquoted::new(self.dialect, self.separator), None);
        let mut has_plain_quote = false;
        // Where lines end in CR, stray LFs are looked for from the start.
        if self.dialect.line_end != b'\n' || !self.grid.mark(simd, &mut unquoted, usable) {
            let mut marker = Quoted::after(unquoted, self.dialect, self.width, self.spare_fields);
            self.grid.mark(simd, &mut marker, usable);
            quoted = self.dialect.quote.map(|quote| (quote, marker.has_seen_doubled()));
            has_plain_quote = marker.has_seen_plain();
        }
        self.grid.finish(simd, self.dialect, self.text, self.records);
        if has_plain_quote && self.has_padded_quote(first) {
            self.records.count = first;
            return None;
        }
        let mut rows = self.well_shaped(simd, first);

        let Records { fields, starts, arena, count, .. } = &mut *self.records;
        for (field, spans) in fields {
            match field.checked_sub(1) {
                None => self.grid.before_first(first..*count, starts, spans),
                Some(before) => self.grid.between(first..*count, before, 1, spans),
            }
            if self.dialect.skips_blanks && *field > 0 {
                drop_leading_blanks(spans, self.text, rows);
            }
            if let Some((quote, has_doubled)) = quoted {
                let quoted = drop_outer_quotes(simd, spans, self.text, rows, quote);
                if has_doubled {
                    rows = rows.without(undouble(simd, spans, self.text, quoted, quote, arena));
                }
            }
        }
        if quoted.is_none() {
            self.records.single_lines += self.records.count - first;
        }
        self.records.rows = self.records.rows.or(rows);
        self.records.cleared = self.records.cleared.or(rows.without(self.grid.suspects()));
        Some(RowSet::within(first..self.records.count).without(rows))
    }
}

impl Scan<'_> {
    /// Whether a row from `first` on has a quote with only blanks between it and a separator or the line's start.
    fn has_padded_quote(&self, first: usize) -> bool {
        let Self { dialect, separator, .. } = *self;
        let Some(quote) = dialect.quote else { return false };
        let text = &self.text[self.records.starts[first] as usize..self.records.length()];
        memchr::memchr_iter(quote, text).any(|at| {
            let solid = text[..at].iter().rposition(|&byte| !is_blank(byte) || byte == separator);
            solid.map_or(at > 0, |solid| {
                solid + 1 < at && [separator, dialect.line_end].contains(&text[solid])
            })
        })
    }

    /// The rows from `first` on that have the right number of fields, and are no comments, blank lines or bare separators.
    #[inline(always)]
    fn well_shaped<S: Simd>(&mut self, simd: S, first: usize) -> RowSet {
        let Self { dialect, separator, width, text, .. } = *self;
        let is_filler =
            |&byte: &u8| byte == separator || is_blank(byte) || matches!(byte, b'\r' | b'\n');
        let (comment, starts) = (self.comment.unwrap_or(separator), &self.records.starts);
        let mut rows = RowSet::within(first..self.records.count);
        let (Grid { widths, ends, leading, .. }, last_marks) =
            (&*self.grid, self.grid.marks(width - 1));
        let spare_fields = self.spare_fields as u32;
        let usual = Grid::select(
            simd,
            first..self.records.count,
            #[inline(always)]
            |row| {
                // Spare fields are mostly empty, so that each takes just the byte of its separator.
                let (spare, leading) = (widths[row].wrapping_sub(width as u32), leading[row]);
                (spare <= spare_fields)
                    & (ends[row].saturating_sub(last_marks[row]) == spare)
                    & (leading > u32::from(b' '))
                    & (leading != u32::from(separator))
                    & (leading != u32::from(comment))
            },
        );
        for row in rows.without(usual) {
            let record = &text[starts[row] as usize..starts[row + 1] as usize];
            let is_comment = Some(record[0]) == self.comment;
            // Quotes in a comment mean nothing. If they hid its end, the marks are wrong from here on.
            if is_comment && record[..record.len() - 1].contains(&dialect.line_end) {
                self.records.count = row;
                return rows.and(RowSet::before(row));
            }
            if !self.has_width(row) || is_comment || record.iter().all(is_filler) {
                rows.remove(row);
            }
        }
        rows
    }

    #[inline(always)]
    fn has_width(&self, row: usize) -> bool {
        let is_blank = |&byte: &u8| byte == self.separator || is_blank(byte);
        match (self.grid.widths[row] as usize).checked_sub(self.width) {
            Some(0) => true,
            Some(spare) if spare <= self.spare_fields => {
                let rest =
                    self.grid.marks(self.width - 1)[row] as usize..self.grid.ends[row] as usize;
                self.text.get(rest).is_some_and(|rest| rest.iter().all(is_blank))
            }
            _ => false,
        }
    }
}

#[inline(always)]
fn drop_leading_blanks(spans: &mut Spans, text: &[u8], rows: RowSet) {
    rows.each(
        #[inline(always)]
        |row| {
            let (mut start, mut length) = (spans.starts[row], spans.lengths[row]);
            while length > 0 && is_blank(text[start as usize]) {
                (start, length) = (start + 1, length - 1);
            }
            spans.set(row, start, length);
        },
    );
}

/// Returns the rows whose cells had quotes.
#[inline(always)]
fn drop_outer_quotes<S: Simd>(
    simd: S,
    spans: &mut Spans,
    text: &[u8],
    rows: RowSet,
    quote: u8,
) -> RowSet {
    let mut leading = [!quote; _];
    rows.each(
        #[inline(always)]
        |row| leading[row] = text[spans.starts[row] as usize],
    );
    let quoted = RowSet::matching(simd, &leading, quote);
    for (row, &byte) in leading[..quoted.end()].iter().enumerate() {
        spans.starts[row] += u32::from(byte == quote);
        // A mapped file can change between two reads, which must not end the worker.
        spans.lengths[row] = spans.lengths[row].saturating_sub(2 * u32::from(byte == quote));
    }
    quoted
}

/// Moves the cells that hold doubled quotes to the arena, with one of each pair.
///
/// Returns the rows that are too near the end of `text` to be read a chunk at a time.
#[inline(always)]
fn undouble<S: Simd>(
    simd: S,
    spans: &mut Spans,
    text: &[u8],
    rows: RowSet,
    quote: u8,
    arena: &mut Arena,
) -> RowSet {
    let mut declined = RowSet::EMPTY;
    'rows: for row in rows {
        let (cell, length) = (&text[spans.starts[row] as usize..], spans.lengths[row] as usize);
        let (out, mut read, mut dropped) = (arena.room(length), 0, 0);
        while read < length {
            let Some(chunk) = cell[read..].first_chunk::<CHUNK>() else {
                declined.insert(row);
                continue 'rows;
            };
            out[read - dropped..][..CHUNK].copy_from_slice(chunk);
            let plain = simd.matches(chunk, quote).trailing_zeros() as usize;
            let is_pair = plain < CHUNK && read + plain < length;
            (read, dropped) =
                (read + plain + 2 * usize::from(is_pair), dropped + usize::from(is_pair));
        }
        if dropped > 0 {
            spans.set(row, IN_ARENA | arena.keep(length - dropped), (length - dropped) as u32);
        }
    }
    declined
}

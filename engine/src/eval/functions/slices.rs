//! Functions whose result is a piece of their argument. They only narrow its span, and copy none of the input.

use brc_common::scalar::{letters, starts_letter};
use std::ops::Range;

use bstr::ByteSlice;

use super::contract::{Arguments, Prepared, Setup, kernel, prepared};
use super::operands::Floors;

use crate::batch::{Cells, RowSet, Spans};
use crate::eval::column::Column;
use crate::eval::search::{Needle, is_ascii, low_bits};
use crate::simd::{ByteSet, CHUNK, Simd};

/// Gives each row the piece of its first argument that `piece` finds. Returns the rows for which it found one.
#[inline(always)]
fn slice(
    arguments: Arguments,
    rows: RowSet,
    out: &mut Column,
    piece: impl Fn(usize) -> Option<Range<usize>>,
) -> RowSet {
    let (cells, mut spans, mut taken) = (arguments.cells(0), Spans::EMPTY, rows);
    rows.each(
        #[inline(always)]
        |row| match piece(row) {
            Some(piece) => {
                spans.set(row, cells.spans.starts[row] + piece.start as u32, piece.len() as u32)
            }
            None => taken.remove(row),
        },
    );
    out.texts().take(arguments.batch, Cells { text: cells.text, spans: &spans }, taken);
    taken
}

pub fn trim(trims_start: bool, trims_end: bool, setup: &Setup) -> Prepared {
    let letters = if setup.has(1) { setup.text(1).filter(|own| own.is_ascii())? } else { " " };
    let dropped = ByteSet::of(letters.as_bytes());
    prepared(Trim { trims_start, trims_end, dropped, drops_all_spaces: !setup.has(1) })
}

struct Trim {
    trims_start: bool,
    trims_end: bool,
    dropped: ByteSet,
    /// Whether every Unicode space is trimmed. A cell that starts or ends with a non-ASCII one is
    /// left to the reference.
    drops_all_spaces: bool,
}

kernel!(Trim);

impl Trim {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let cells = arguments.cells(0);
        slice(
            arguments,
            arguments.rows,
            out,
            #[inline(always)]
            |row| self.piece(cells.get(row)),
        )
    }

    #[inline(always)]
    fn piece(&self, text: &[u8]) -> Option<Range<usize>> {
        let (mut start, mut end) = (0, text.len());
        while self.trims_start && start < end && self.dropped.contains(text[start]) {
            start += 1;
        }
        while self.trims_end && start < end && self.dropped.contains(text[end - 1]) {
            end -= 1;
        }
        let has_wide_end = start < end && !(text[start] | text[end - 1]).is_ascii();
        let may_go_on =
            has_wide_end && self.drops_all_spaces && has_space_at_an_end(&text[start..end]);
        (!may_go_on).then_some(start..end)
    }
}

fn has_space_at_an_end(text: &[u8]) -> bool {
    let ends = [text.chars().next(), text.chars().next_back()];
    ends.into_iter().flatten().any(|letter| !letter.is_ascii() && letter.is_whitespace())
}

pub fn substr(_: &Setup) -> Prepared {
    prepared(Substring)
}

struct Substring;

kernel!(Substring);

impl Substring {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, simd: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (cells, starts) =
            (arguments.cells(0), Floors::of(arguments.numbers(1), arguments.rows));
        let lengths =
            arguments.vectors.get(2).map(|lengths| Floors::of(lengths.numbers(), starts.rows));
        let rows = lengths.as_ref().map_or(starts.rows, |lengths| lengths.rows);
        slice(
            arguments,
            rows,
            out,
            #[inline(always)]
            |row| {
                let is_ascii = is_ascii(simd, cells, row);
                let count =
                    if is_ascii { cells.length(row) as i64 } else { letters(cells.get(row)) };
                let start = i64::from(i32::try_from(starts.values[row]).ok()?);
                let from = if start < 0 { count + start } else { start - 1 };
                let to = match &lengths {
                    Some(lengths) => from + i64::from(i32::try_from(lengths.values[row]).ok()?),
                    None => count.max(from),
                };
                let within = |letter: i64| letter.max(0).min(count) as usize;
                let letters = within(from.min(to))..within(from.max(to));
                Some(if is_ascii { letters } else { bytes_of(cells.get(row), letters) })
            },
        )
    }
}

/// Where some code points of a text lie.
fn bytes_of(text: &[u8], letters: Range<usize>) -> Range<usize> {
    let mut starts = (0..text.len()).filter(|&at| starts_letter(text[at]));
    let start = starts.nth(letters.start).unwrap_or(text.len());
    start
        ..letters
            .len()
            .checked_sub(1)
            .map_or(start, |skipped| starts.nth(skipped).unwrap_or(text.len()))
}

pub fn split_part(setup: &Setup) -> Prepared {
    let text = setup.text(1).filter(|own| !own.is_empty())?.as_bytes();
    let byte = if let [only] = *text { Some(only) } else { None };
    prepared(SplitPart {
        separator: Needle::of(text)?,
        byte,
        index: setup.integer(2)?.try_into().ok()?,
    })
}

struct SplitPart {
    separator: Needle,
    /// The separator, if it is a single byte.
    byte: Option<u8>,
    /// From 1. A negative one counts from the end.
    index: i32,
}

kernel!(SplitPart);

impl SplitPart {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, simd: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let cells = arguments.cells(0);
        slice(
            arguments,
            arguments.rows,
            out,
            #[inline(always)]
            |row| {
                let length = cells.length(row);
                let part = match self.byte {
                    Some(byte) if length < CHUNK => self.among_marks(
                        simd.matches(cells.head(row), byte) & low_bits(length),
                        length,
                    ),
                    _ => self.by_search(simd, cells.padded(row), length),
                };
                Some(part.unwrap_or(0..0))
            },
        )
    }

    /// How many parts come before the one that is wanted, if there is that one.
    #[inline(always)]
    fn skipped(&self, parts: usize) -> Option<usize> {
        let skipped = if self.index < 0 {
            parts.wrapping_add_signed(self.index as isize)
        } else {
            (self.index as usize).wrapping_sub(1)
        };
        (skipped < parts).then_some(skipped)
    }

    /// `marks` has a bit for each separator.
    #[inline(always)]
    fn among_marks(&self, marks: u64, length: usize) -> Option<Range<usize>> {
        let (mut starts, mut ends) = (marks << 1 | 1, marks | 1 << length);
        for _ in 0..self.skipped(ends.count_ones() as usize)? {
            (starts, ends) = (starts & starts.wrapping_sub(1), ends & ends.wrapping_sub(1));
        }
        Some(starts.trailing_zeros() as usize..ends.trailing_zeros() as usize)
    }

    #[inline(always)]
    fn by_search<S: Simd>(&self, simd: S, text: &[u8], length: usize) -> Option<Range<usize>> {
        let separator = &self.separator;
        // The parts need counting only for an index from the end.
        let mut parts = usize::MAX;
        if self.index < 0 {
            let mut start = 0;
            parts = 1;
            while let Some(found) = separator.find(simd, text, start, length) {
                (parts, start) = (parts + 1, found + separator.length);
            }
        }
        let mut start = 0;
        for _ in 0..self.skipped(parts)? {
            start = separator.find(simd, text, start, length)? + separator.length;
        }
        Some(start..separator.find(simd, text, start, length).unwrap_or(length))
    }
}

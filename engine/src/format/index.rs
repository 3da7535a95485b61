//! The part of a kernel that formats share: it lists the bytes that a format marks, and where each row ends.
//!
//! ```text
//! text     a,bb,1⏎cc,d,22⏎
//! marks    1 4 6 10 12 15     every marked byte, in order
//! firsts   0 3 6              where each row's marks start among those
//! ```

use std::ops::Range;

use brc_common::Dialect;

use crate::batch::{BATCH_BYTES, ROWS, Records, RowSet, Spans};
use crate::simd::{CHUNK, PREFETCH_DISTANCE, Simd, at_mut};

/// Longer rows are left to the reference reader, which bounds the memory for marks.
const LONGEST_ROW: usize = 1 << 20;

/// A bit for each byte of a chunk.
pub struct Marks {
    pub all: u64,
    /// Some of those.
    pub row_ends: u64,
    /// From the first of these on, the marks cannot be trusted.
    pub doubts: u64,
}

pub trait Marker {
    /// Marks the next chunk. It must be `#[inline(always)]`.
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Marks;
}

pub struct Index {
    /// Positions in the batch. The last of a row is at its CR, if it ends in CRLF.
    marks: Vec<u32>,
    /// For each row of the last `build`, and for the one after.
    firsts: [u32; ROWS + 1 + CHUNK],
    /// The first byte of each of those rows.
    leading: [u8; ROWS],
}

impl Default for Index {
    fn default() -> Self {
        Self { marks: Vec::new(), firsts: [0; _], leading: [0; _] }
    }
}

impl Index {
    /// How many marks a row has.
    #[inline(always)]
    pub fn width(&self, row: usize) -> usize {
        (self.firsts[row + 1] - self.firsts[row]) as usize
    }

    /// Those of `rows` for which `is_usual` holds, given how many marks they have and their first byte.
    #[inline(always)]
    pub fn select<S: Simd>(
        &self,
        simd: S,
        rows: Range<usize>,
        is_usual: impl Fn(u32, u8) -> bool,
    ) -> RowSet {
        let mut usual = [0; ROWS];
        for row in rows.start..rows.end.min(ROWS) {
            usual[row] =
                is_usual(self.firsts[row + 1] - self.firsts[row], self.leading[row]).into();
        }
        RowSet::matching(simd, &usual, 1)
    }

    /// Gives each of `rows` the span from `skipped` bytes past its mark `from` up to its next mark.
    ///
    /// A row that has too few marks gets some other span, or an empty one.
    #[inline(always)]
    pub fn between(&self, rows: Range<usize>, from: usize, skipped: u32, spans: &mut Spans) {
        let marks = self.marks.get(from..).unwrap_or_default();
        let (starts, lengths) = (&mut spans.starts[rows.clone()], &mut spans.lengths[rows.clone()]);
        for ((&first, start), end) in self.firsts[rows].iter().zip(&mut *starts).zip(&mut *lengths)
        {
            if let Some(&[before, after]) = marks.get(first as usize..first as usize + 2) {
                (*start, *end) = (before, after);
            }
        }
        for (start, length) in starts.iter_mut().zip(lengths) {
            *start = start.wrapping_add(skipped);
            *length = length.saturating_sub(*start);
        }
    }

    /// Gives each of `rows` the span from its start up to its first mark.
    #[inline(always)]
    pub fn before_first(&self, rows: Range<usize>, row_starts: &[u32], spans: &mut Spans) {
        spans.starts[rows.clone()].copy_from_slice(&row_starts[rows.clone()]);
        for ((&first, &start), length) in self.firsts[rows.clone()]
            .iter()
            .zip(&row_starts[rows.clone()])
            .zip(&mut spans.lengths[rows])
        {
            *length = self.marks[first as usize].saturating_sub(start);
        }
    }

    /// Appends records to a batch that is not full, with no cells yet.
    #[inline(always)]
    pub fn build<S: Simd>(
        &mut self,
        simd: S,
        marker: &mut impl Marker,
        dialect: &Dialect,
        text: &[u8],
        records: &mut Records,
    ) {
        let first = records.count;
        let usable =
            &text[..text.len().min(records.length() + dialect.max_record_size.min(LONGEST_ROW))];
        records.count = self.mark_rows(simd, marker, usable, records.length(), first).min(ROWS);
        let (rows, marks) = (first..records.count, self.marks.as_mut_slice());
        let (lasts, mut trailing) = (&self.firsts[1..][rows.clone()], [0; ROWS]);
        let mut start = records.starts[first];
        let edges = self.leading[rows.clone()].iter_mut().zip(&mut trailing[rows.clone()]);
        for ((&last, next), (leading, trailing)) in
            lasts.iter().zip(&mut records.starts[1..][rows.clone()]).zip(edges)
        {
            let end = marks[last as usize - 1];
            // An empty line has its own end in place of its last byte.
            (*leading, *trailing) = (text[start as usize], text[end.max(start + 1) as usize - 1]);
            (*next, start) = (end + 1, end + 1);
        }
        if dialect.line_end == b'\n' && !RowSet::matching(simd, &trailing, b'\r').is_empty() {
            for (&last, &trailing) in lasts.iter().zip(&trailing[rows]) {
                marks[last as usize - 1] -= u32::from(trailing == b'\r');
            }
        }
    }

    /// Marks `text` from `at` on, where `row` starts, and returns the row after the last that it found.
    #[inline(always)]
    fn mark_rows<S: Simd>(
        &mut self,
        simd: S,
        marker: &mut impl Marker,
        text: &[u8],
        mut at: usize,
        mut row: usize,
    ) -> usize {
        let (mut marks, mut count, mut last) = (std::mem::take(&mut self.marks), 0, [0; CHUNK]);
        self.firsts[row] = 0;
        while at < text.len() && row < ROWS {
            let chunk = match text[at..].first_chunk() {
                Some(chunk) => chunk,
                None => {
                    last[..text.len() - at].copy_from_slice(&text[at..]);
                    &last
                }
            };
            simd.prefetch(text.as_ptr().wrapping_add(at + 4 * PREFETCH_DISTANCE));
            let Marks { all, row_ends, doubts } = marker.mark(simd, chunk);
            let row_ends = row_ends & !doubts & doubts.wrapping_sub(1);
            if marks.len() < count + CHUNK {
                marks = grown(marks);
            }
            simd.write_marks(all, at as u32, at_mut(&mut marks, count));
            simd.write_ranks(row_ends, all, count as u32 + 1, at_mut(&mut self.firsts, row + 1));
            count += all.count_ones() as usize;
            row += row_ends.count_ones() as usize;
            if doubts != 0 || (at >= BATCH_BYTES && row_ends != 0) {
                break;
            }
            at += CHUNK;
        }
        self.marks = marks;
        row
    }
}

#[cold]
fn grown(mut marks: Vec<u32>) -> Vec<u32> {
    marks.resize(2 * marks.len() + 16 * CHUNK, 0);
    marks
}

//! The part of a kernel that formats share: it lists the bytes that a format marks, and where each row ends.
//!
//! ```text
//! text     a,bb,1⏎cc,d,22⏎
//! marks    1 4 6 10 12 15     every marked byte, in order
//! firsts   0 3 6              where each row's marks start among those
//! ```

use std::ops::Range;

use brc_common::Dialect;
use prefetch_index::prefetch_index;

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
    /// Marks the next chunk, unless that takes another marker. It must be `#[inline(always)]`.
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Option<Marks>;

    /// Whether a quoted field may hold a whole row in the chunk that was marked last.
    #[inline(always)]
    fn is_suspect(&self) -> bool {
        false
    }
}

pub struct Index {
    /// For each chunk that has marks: those, its row ends and its number.
    /// Listing them is a loop of its own, as two short ones are faster.
    masks: Vec<[u64; 3]>,
    /// How many of those there are, and how many chunks were seen.
    marked: usize,
    chunks: usize,
    /// The row after the last that has ended.
    row: usize,
    /// Positions in the batch. The last of a row is at its CR, if it ends in CRLF.
    marks: Vec<u32>,
    /// For each row that was marked last, and for the one after.
    firsts: [u32; ROWS + 1 + CHUNK],
    /// The first byte of each of those rows.
    leading: [u8; ROWS],
    /// The rows of the chunks that were suspect.
    pub suspects: RowSet,
}

impl Default for Index {
    fn default() -> Self {
        Self {
            masks: Vec::new(),
            marked: 0,
            chunks: 0,
            row: 0,
            marks: Vec::new(),
            firsts: [0; _],
            leading: [0; _],
            suspects: RowSet::EMPTY,
        }
    }
}

impl Index {
    /// How many marks a row has.
    #[inline(always)]
    pub fn width(&self, row: usize) -> usize {
        (self.firsts[row + 1] - self.firsts[row]) as usize
    }

    /// A row's marks, and where it ends.
    #[inline(always)]
    pub fn marks_of(&self, row: usize) -> (&[u32], usize) {
        let (first, last) = (self.firsts[row] as usize, self.firsts[row + 1] as usize - 1);
        (&self.marks[first..last], self.marks[last] as usize)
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
        let bounds = self.firsts[rows.clone()].iter().zip(&self.firsts[1..][rows.clone()]);
        for ((usual, &leading), (first, next)) in
            usual[rows.clone()].iter_mut().zip(&self.leading[rows]).zip(bounds)
        {
            *usual = is_usual(next - first, leading).into();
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

    /// Starts on a batch that is not full. Returns the text that is to be marked.
    #[inline(always)]
    pub fn start<'a>(&mut self, dialect: &Dialect, text: &'a [u8], records: &Records) -> &'a [u8] {
        let rest = &text[records.length()..];
        let usable = &rest[..rest.len().min(dialect.max_record_size).min(LONGEST_ROW)];
        self.masks.resize(self.masks.len().max(usable.len().div_ceil(CHUNK)), [0; 3]);
        (self.marked, self.chunks, self.row) = (0, 0, records.count);
        self.suspects = RowSet::EMPTY;
        usable
    }

    /// Goes on marking `usable` until the batch is full. Returns whether the marker got that far.
    #[inline(always)]
    pub fn mark<S: Simd>(&mut self, simd: S, marker: &mut impl Marker, usable: &[u8]) -> bool {
        let (whole, rest) = usable.as_chunks::<CHUNK>();
        if let Some(is_done) =
            self.mark_chunks(simd, marker, &whole[self.chunks.min(whole.len())..])
        {
            return is_done;
        }
        let mut last = [0; CHUNK];
        last[..rest.len()].copy_from_slice(rest);
        rest.is_empty() || self.mark_chunks(simd, marker, &[last]).unwrap_or(true)
    }

    /// `None` if it came to the end of `chunks`.
    #[inline(always)]
    fn mark_chunks<S: Simd>(
        &mut self,
        simd: S,
        marker: &mut impl Marker,
        chunks: &[[u8; CHUNK]],
    ) -> Option<bool> {
        let (mut count, mut row, mut ended) = (self.chunks, self.row, None);
        let (all_masks, mut marked) = (self.masks.as_mut_slice(), self.marked);
        for chunk in chunks {
            prefetch_index(chunk, 4 * PREFETCH_DISTANCE);
            let Some(Marks { all, row_ends, doubts }) = marker.mark(simd, chunk) else {
                ended = Some(false);
                break;
            };
            if marker.is_suspect() {
                self.suspects =
                    self.suspects.or(RowSet::within(row..row + 1 + row_ends.count_ones() as usize));
            }
            let masks = &mut all_masks[marked];
            (*masks, marked) = ([all, row_ends, count as u64], marked + usize::from(all != 0));
            (count, row) = (count + 1, row + row_ends.count_ones() as usize);
            if doubts != 0 {
                masks[1] &= !doubts & (doubts - 1);
                row -= (row_ends ^ masks[1]).count_ones() as usize;
            }
            if doubts != 0 || row >= ROWS || (count > BATCH_BYTES / CHUNK && row_ends != 0) {
                ended = Some(true);
                break;
            }
        }
        (self.marked, self.chunks, self.row) = (marked, count, row);
        ended
    }

    /// Turns the masks into lists.
    #[inline(always)]
    fn list<S: Simd>(&mut self, simd: S, start: u32, mut row: usize) {
        let masks = &self.masks[..self.marked];
        self.marks.resize(self.marks.len().max(masks.len() * CHUNK), 0);
        let (marks, mut count) = (self.marks.as_mut_slice(), 0);
        self.firsts[row] = 0;
        for &[all, row_ends, chunk] in masks {
            simd.write_marks(all, start + chunk as u32 * CHUNK as u32, at_mut(marks, count));
            simd.write_ranks(
                row_ends,
                all,
                count as u32 + 1,
                at_mut(&mut self.firsts, row % ROWS + 1),
            );
            (count, row) =
                (count + all.count_ones() as usize, row + row_ends.count_ones() as usize);
        }
    }

    /// Appends the records that were marked, with no cells yet.
    #[inline(always)]
    pub fn finish<S: Simd>(
        &mut self,
        simd: S,
        dialect: &Dialect,
        text: &[u8],
        records: &mut Records,
    ) {
        let first = records.count;
        self.list(simd, records.length() as u32, first);
        records.count = self.row.min(ROWS);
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
}

//! Finds the lines of a batch, and lists the few bytes in them that a format marks.
//!
//! ```text
//! text        {"a":{}}⏎{"b":1}⏎
//! marks       0 5 6 7  9 15
//! line ends   8        16
//! ```
//!
//! Tables have a mark every few bytes, and use `grid` instead. In these formats a chunk has only one or two.

use std::ops::Range;

use brc_common::Dialect;
use prefetch_index::prefetch_index;

use crate::batch::{BATCH_BYTES, ROWS, Records, RowSet};
use crate::format::record::BYTE_ORDER_MARK;
use crate::simd::{CHUNK, Kernel, PREFETCH_DISTANCE, Simd, at, at_mut};

/// Longer lines are left to the reference reader, which bounds the memory for marks.
const LONGEST_LINE: usize = 1 << 20;
/// So many marks of each chunk are listed without a branch.
const USUAL_MARKS: usize = 4;

/// A chunk with a few bytes on either side, so that a marker can compare each byte with its neighbours.
#[derive(Clone, Copy)]
pub struct Surroundings<'a>(&'a [u8; Surroundings::BYTES]);

impl<'a> Surroundings<'a> {
    pub const BEHIND: usize = 3;
    const BYTES: usize = Self::BEHIND + CHUNK + 1;

    #[inline(always)]
    pub fn chunk(self) -> &'a [u8; CHUNK] {
        self.behind(0)
    }

    /// For each byte of the chunk, the one that is so far before it.
    #[inline(always)]
    pub fn behind(self, distance: usize) -> &'a [u8; CHUNK] {
        at(self.0, Self::BEHIND - distance)
    }

    /// For each byte of the chunk, the next one.
    #[inline(always)]
    pub fn ahead(self) -> &'a [u8; CHUNK] {
        at(self.0, Self::BEHIND + 1)
    }

    /// A copy for a chunk at an edge of the text. Line ends stand before the text, and NULs after it.
    #[inline(never)]
    fn padded(text: &[u8], start: usize) -> [u8; Surroundings::BYTES] {
        let missing = Self::BEHIND.saturating_sub(start);
        let known = &text[start + missing - Self::BEHIND..text.len().min(start + CHUNK + 1)];
        let mut room = [0; _];
        room[..missing].fill(b'\n');
        room[missing..][..known.len()].copy_from_slice(known);
        room
    }
}

/// A bit for each byte of a chunk.
pub struct Marks {
    pub marked: u64,
    /// From the first of these on, the marks cannot be trusted.
    pub doubts: u64,
}

pub trait Marker {
    /// If false, only the line ends are found.
    const HAS_MARKS: bool = true;

    /// Marks the next chunk, which has these line ends. It must be `#[inline(always)]`.
    fn mark<S: Simd>(&mut self, simd: S, around: Surroundings, line_ends: u64) -> Marks;
}

pub struct LineIndex {
    /// The marks of each chunk of the latest scan, as bit masks.
    masks: Vec<u64>,
    /// The marks as positions in the batch. Only the first `count` are valid.
    marks: Vec<u32>,
    count: usize,
    /// For each row, where its LF is, or the CR before that. It has room for all those of one more chunk.
    line_ends: [u32; ROWS + CHUNK],
}

/// The text of a batch, with what was found in its last rows.
#[derive(Clone, Copy)]
pub struct Marked<'a> {
    /// For running a part of the work as a separate routine.
    pub kernel: Kernel,
    pub text: &'a [u8],
    pub line_ends: &'a [u32; ROWS],
    marks: &'a [u32],
}

impl Default for LineIndex {
    fn default() -> Self {
        Self { masks: Vec::new(), marks: Vec::new(), count: 0, line_ends: [0; _] }
    }
}

impl LineIndex {
    /// Appends lines, with no cells yet, until the batch is full or the marker has a doubt.
    #[inline(always)]
    pub fn find_lines<S: Simd, M: Marker>(
        &mut self,
        simd: S,
        mut marker: M,
        dialect: &Dialect,
        text: &[u8],
        records: &mut Records,
    ) {
        let start = records.length();
        let text = &text[..text.len().min(start + dialect.max_record_size.min(LONGEST_LINE))];
        let chunks = (text.len() - start).div_ceil(CHUNK);
        self.masks.resize(self.masks.len().max(chunks), 0);
        let (mut next, mut row, mut masks) =
            (start as u32, records.count, &mut self.masks[..chunks]);
        // Each round takes one chunk at an edge of the text, or all those between the edges.
        'batch: while !masks.is_empty() {
            let (padded, from) = (Surroundings::padded(text, next as usize), next as usize);
            let inner = from.checked_sub(Surroundings::BEHIND).map(|from| &text[from..]);
            let mut rest = inner.filter(|rest| rest.len() >= padded.len()).unwrap_or(&padded);
            let count = ((rest.len() - Surroundings::BYTES) / CHUNK + 1).min(masks.len());
            for mask in masks.split_off_mut(..count).unwrap_or_default() {
                let around = Surroundings(at(rest, 0));
                prefetch_index(rest, 4 * PREFETCH_DISTANCE);
                let line_ends = simd.matches(around.chunk(), b'\n');
                let Marks { marked, doubts } = marker.mark(simd, around, line_ends);
                if M::HAS_MARKS {
                    *mask = marked;
                }
                write_positions::<1>(line_ends, next, at_mut(&mut self.line_ends, row % ROWS));
                next += CHUNK as u32;
                if doubts != 0 {
                    row += (line_ends & !doubts & (doubts - 1)).count_ones() as usize;
                    break 'batch;
                }
                row += line_ends.count_ones() as usize;
                if row >= ROWS || (next as usize > BATCH_BYTES + CHUNK && line_ends != 0) {
                    break 'batch;
                }
                rest = &rest[CHUNK..];
            }
        }
        records.count = row.min(ROWS);
        if M::HAS_MARKS {
            self.list_marks(start as u32..next);
        }
    }

    /// Turns the masks of these bytes into a list. It is a loop of its own, as two short ones are faster.
    #[inline(always)]
    fn list_marks(&mut self, bytes: Range<u32>) {
        self.marks.resize(self.marks.len().max(bytes.len()), 0);
        let (marks, mut count, mut base) = (self.marks.as_mut_slice(), 0u32, bytes.start);
        for &mask in &self.masks[..bytes.len() / CHUNK] {
            let room = &mut marks[count as usize..count as usize + CHUNK];
            write_positions::<USUAL_MARKS>(mask, base, at_mut(room, 0));
            (count, base) = (count + mask.count_ones(), base + CHUNK as u32);
        }
        self.count = count as usize;
    }

    /// Sets the starts of the lines from row `first` on. Returns the lines that begin as a record does, which leaves
    /// out empty lines, comments, and lines that begin with a byte-order mark or NUL.
    #[inline(always)]
    pub fn settle<S: Simd>(
        &mut self,
        simd: S,
        dialect: &Dialect,
        text: &[u8],
        first: usize,
        records: &mut Records,
    ) -> RowSet {
        let (rows, mut leading) = (first..records.count, [0; ROWS]);
        let (ends, mut start) = (&mut self.line_ends[rows.clone()], records.starts[first]);
        for (next, end) in records.starts[1..][rows.clone()].iter_mut().zip(&*ends) {
            *next = end + 1;
        }
        for (end, leading) in ends.iter_mut().zip(&mut leading[rows.clone()]) {
            (*leading, start) = (text[start as usize], *end + 1);
            if text.get(end.wrapping_sub(1) as usize) == Some(&b'\r') {
                *end -= 1;
            }
        }
        let mut usual = RowSet::within(rows);
        for byte in [dialect.comment.unwrap_or(b'\n'), b'\n', b'\r', 0, BYTE_ORDER_MARK[0]] {
            usual = usual.without(RowSet::matching(simd, &leading, byte));
        }
        usual
    }

    #[inline(always)]
    pub fn marked<'a>(&'a self, kernel: Kernel, text: &'a [u8]) -> Marked<'a> {
        Marked { kernel, text, line_ends: at(&self.line_ends, 0), marks: &self.marks[..self.count] }
    }
}

/// Writes `base` plus the index of each set bit, `USUAL` of them without a branch. The rest of `out` is clobbered.
#[inline(always)]
fn write_positions<const USUAL: usize>(mut mask: u64, base: u32, out: &mut [u32; CHUNK]) {
    let mut take_first = |mask: &mut u64, index: usize| {
        out[index % CHUNK] = base + mask.trailing_zeros();
        *mask &= mask.wrapping_sub(1);
    };
    (0..USUAL).for_each(|index| take_first(&mut mask, index));
    let mut written = USUAL;
    while mask != 0 {
        (0..USUAL).for_each(|index| take_first(&mut mask, written + index));
        written += USUAL;
    }
}

impl<'a> Marked<'a> {
    #[inline(always)]
    pub fn marks(self) -> MarksLeft<'a> {
        MarksLeft(self.marks.iter())
    }
}

/// Goes through the marks of a batch, line after line.
pub struct MarksLeft<'a>(std::slice::Iter<'a, u32>);

impl MarksLeft<'_> {
    /// Takes the next mark, if it is before `end`.
    #[inline(always)]
    pub fn next_before(&mut self, end: usize) -> Option<usize> {
        let mut rest = self.0.clone();
        let mark = Some(*rest.next()? as usize).filter(|&mark| mark < end)?;
        self.0 = rest;
        Some(mark)
    }

    /// Passes over what is left of earlier lines.
    #[inline(always)]
    pub fn skip_to(&mut self, start: usize) {
        while self.next_before(start).is_some() {}
    }
}

//! A column of text: where each row's cell lies in some bytes.

use super::rows::ROWS;
use crate::simd::{Block, CHUNK, MAX_LANES};

/// This many bytes before and after every cell are readable, so that vector loads may run past a cell's edges.
pub const MARGIN: usize = CHUNK;

/// The start and length of each row's cell. Even a row with no cell has a span that lies within the text.
#[derive(Clone)]
pub struct Spans {
    pub starts: [u32; ROWS],
    pub lengths: [u32; ROWS],
}

impl Spans {
    pub const EMPTY: Self = Self { starts: [0; _], lengths: [0; _] };

    #[inline(always)]
    pub fn set(&mut self, row: usize, start: u32, length: u32) {
        (self.starts[row], self.lengths[row]) = (start, length);
    }
}

#[derive(Clone, Copy)]
pub struct Cells<'a> {
    /// The bytes that the cells lie in, with a margin at each end. Spans count from the end of the first margin.
    pub text: &'a [u8],
    pub spans: &'a Spans,
}

impl<'a> Cells<'a> {
    #[inline(always)]
    pub fn length(self, row: usize) -> usize {
        self.spans.lengths[row] as usize
    }

    #[inline(always)]
    fn start(self, row: usize) -> usize {
        MARGIN + self.spans.starts[row] as usize
    }

    #[inline(always)]
    pub fn get(self, row: usize) -> &'a [u8] {
        &self.text[self.start(row)..self.start(row) + self.length(row)]
    }

    /// A cell with all that follows it.
    #[inline(always)]
    pub fn padded(self, row: usize) -> &'a [u8] {
        &self.text[self.start(row)..]
    }

    /// A cell's first bytes, and those after it if it is shorter.
    #[inline(always)]
    pub fn head<const N: usize>(self, row: usize) -> &'a [u8; N] {
        self.bytes_before(self.start(row) + N)
    }

    /// The `N` bytes that end `skipped` bytes before a cell's end. They start before the cell if it is too short.
    #[inline(always)]
    pub fn tail<const N: usize>(self, row: usize, skipped: usize) -> &'a [u8; N] {
        self.bytes_before(self.start(row) + self.length(row) - skipped)
    }

    /// The bytes before a position in a cell, and those before the cell if that is near its start.
    #[inline(always)]
    pub fn tail_at<const N: usize>(self, row: usize, position: usize) -> [u8; N] {
        *self.bytes_before(self.start(row) + position)
    }

    /// The ends of the cells before row `end`.
    #[inline(always)]
    pub fn tails(self, end: usize) -> Tails<'a> {
        let (last, mut ends) =
            (u32::try_from(self.text.len() - MARGIN).unwrap_or(u32::MAX), [0; _]);
        for ((end, &start), &length) in
            ends[..end].iter_mut().zip(&self.spans.starts).zip(&self.spans.lengths)
        {
            *end = start.wrapping_add(length).min(last);
        }
        assert!(self.text.len() >= MARGIN);
        Tails { text: self.text, ends }
    }

    #[inline(always)]
    fn bytes_before<const N: usize>(self, end: usize) -> &'a [u8; N] {
        self.text[..end].last_chunk().expect("a cell has a margin")
    }

    /// Copies a cell to the start of `out`, and may clobber a margin after it.
    ///
    /// Copying a fixed number of bytes needs no call and no branch on the length.
    #[inline(always)]
    pub fn copy_to(self, row: usize, out: &mut [u8]) {
        const USUAL: usize = 32;
        out[..USUAL].copy_from_slice(self.head::<USUAL>(row));
        if self.length(row) > USUAL {
            out[..self.length(row)].copy_from_slice(self.get(row));
        }
    }
}

/// Where cells end, checked for all of them at once.
pub struct Tails<'a> {
    text: &'a [u8],
    /// Each cell's end, counted as spans are and clamped to the text. The extra entries pad the last vector.
    ends: [u32; ROWS + MAX_LANES],
}

impl<'a> Tails<'a> {
    /// The last block of a cell, or the one that is `skipped` blocks before that.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn block(&self, row: usize, skipped: usize) -> &'a Block {
        let start = self.ends[row] as usize
            + (MARGIN / size_of::<Block>() - 1).checked_sub(skipped).expect("it is in the margin")
                * size_of::<Block>();
        // SAFETY: the block ends no later than a margin past an entry of `ends`, which `Cells::tails` kept within the text.
        unsafe { &*self.text.as_ptr().add(start).cast() }
    }
}

/// Room for cells that are not in the input as they stand. It never shrinks, so old spans stay within it.
pub struct Arena {
    bytes: Vec<u8>,
    used: usize,
}

impl Default for Arena {
    fn default() -> Self {
        Self { bytes: vec![0; 2 * MARGIN], used: 0 }
    }
}

impl Arena {
    #[inline]
    pub fn clear(&mut self) {
        self.used = 0;
    }

    pub fn used(&self) -> &[u8] {
        &self.bytes[MARGIN..MARGIN + self.used]
    }

    /// Where the next cell goes: at least `length` bytes, and a margin.
    #[inline(always)]
    pub fn room(&mut self, length: usize) -> &mut [u8] {
        if self.bytes.len() < self.used + length + 2 * MARGIN {
            self.grow(length);
        }
        &mut self.bytes[MARGIN + self.used..]
    }

    #[cold]
    fn grow(&mut self, length: usize) {
        self.bytes.resize(self.used + length + 16 * MARGIN, 0);
    }

    /// Keeps the first `length` bytes written to `room`, and returns where they start.
    #[inline(always)]
    pub fn keep(&mut self, length: usize) -> u32 {
        self.used += length;
        (self.used - length) as u32
    }

    #[inline]
    pub fn push(&mut self, text: &[u8]) -> u32 {
        self.room(text.len())[..text.len()].copy_from_slice(text);
        self.keep(text.len())
    }
}

/// A column that holds its own text.
pub struct Texts {
    pub arena: Arena,
    pub spans: Spans,
}

impl Default for Texts {
    fn default() -> Self {
        Self { arena: Arena::default(), spans: Spans::EMPTY }
    }
}

impl Texts {
    #[inline(always)]
    pub fn cells(&self) -> Cells<'_> {
        Cells { text: &self.arena.bytes, spans: &self.spans }
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, text: &[u8]) {
        self.spans.set(row, self.arena.push(text), text.len() as u32);
    }

    /// Takes a row's cell from another column.
    #[inline(always)]
    pub fn copy(&mut self, row: usize, cells: Cells) {
        cells.copy_to(row, self.arena.room(cells.length(row)));
        self.keep(row, cells.length(row));
    }

    /// Gives every row the empty cell.
    pub fn clear(&mut self) {
        self.arena.clear();
        self.spans.lengths = [0; _];
    }

    /// Makes the first `length` bytes of the arena's room a row's cell.
    #[inline(always)]
    pub fn keep(&mut self, row: usize, length: usize) {
        self.spans.set(row, self.arena.keep(length), length as u32);
    }
}

//! Finds a batch of lines. Each chunk gives a mask of its line ends, and each set bit a position:
//!
//! ```text
//! text     ⏎Oslo;1.5⏎Lima;-20.0⏎
//! ends     0        9          20      row i lies between ends i and i + 1
//! ```

use brc_common::Dialect;

use crate::simd::{Block, CHUNK, MAX_LANES, STRIDE, Simd, at, at_mut};

pub const MAX_LINES: usize = 512;
/// Positions in a batch fit in 16 bits.
pub const BATCH_BYTES: usize = 48 << 10;
const MARGIN: usize = size_of::<Block>();
/// A batch starts at least this far into its data.
pub const LEAD: usize = CHUNK + MARGIN;

/// Whole lines without a quote, so each is a record.
pub struct Lines {
    /// Row `i` lies between line ends `i` and `i + 1`.
    ends: [u16; 1 + MAX_LINES + STRIDE * CHUNK],
    /// The offset that line ends count from: the last aligned address before the batch.
    origin: usize,
    /// A multiple of [`MAX_LANES`].
    rows: usize,
}

impl Lines {
    pub fn new() -> Self {
        Self { ends: [0; _], origin: 0, rows: 0 }
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows.min(MAX_LINES)
    }

    /// Where a row starts in the data, or where the last one ends.
    #[inline(always)]
    pub fn start(&self, row: usize) -> usize {
        self.origin + usize::from(self.ends[row]) + 1
    }

    /// Finds the lines from `start`, which is at least [`LEAD`], up to the first stride with a quote.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, dialect: &Dialect, data: &[u8], start: usize) {
        self.origin = start - 1 - (data.as_ptr().addr() + start - 1) % CHUNK;
        let skipped = start - self.origin;
        self.ends[0] = skipped as u16 - 1;
        // The margin lets keys be read whole chunks at a time.
        let usable = (data.len() - self.origin)
            .saturating_sub(2 * CHUNK)
            .min(BATCH_BYTES)
            .min(dialect.max_record_size);
        let strides = data[self.origin..][..usable].as_chunks::<CHUNK>().0.as_chunks::<STRIDE>().0;
        let (quote, mut found) = (dialect.quote, 0);
        let mut wanted = u64::MAX << (skipped - 1) << 1;
        for (stride, chunks) in strides.iter().enumerate() {
            if found >= MAX_LINES || (simd.holds(chunks, quote.unwrap_or(0)) && quote.is_some()) {
                break;
            }
            let mut masks = [0; STRIDE];
            for (mask, chunk) in masks.iter_mut().zip(chunks) {
                *mask = simd.matches(chunk, b'\n');
            }
            masks[0] &= std::mem::replace(&mut wanted, u64::MAX);
            let base = (stride * STRIDE * CHUNK) as u16;
            found += simd.encode_positions(masks, base, at_mut(&mut self.ends, 1 + found));
        }
        self.rows = found.min(MAX_LINES) / MAX_LANES * MAX_LANES;
        for ends in self.ends[1..=self.rows].as_chunks_mut().0 {
            simd.decode_positions(ends);
        }
    }

    /// The text that line ends count from. [`MARGIN`] bytes around each line end can be read.
    #[inline(always)]
    pub fn origin(&self, data: &[u8]) -> *const u8 {
        data[self.origin - MARGIN..self.start(self.rows) + MARGIN].as_ptr().wrapping_add(MARGIN)
    }

    /// The line ends before and after a vector's rows.
    #[inline(always)]
    pub fn ends(&self, first_row: usize) -> &[u16; MAX_LANES + 1] {
        at(&self.ends, first_row)
    }
}

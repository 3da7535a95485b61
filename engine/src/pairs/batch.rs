//! A batch of `key;value` rows, and the passes that read them in lanes. Each pass fills arrays for the next:
//!
//! ```text
//! row          Oslo;1.5   Lima;oops   Las Palmas de Gran Canaria;-2.0
//! mantissas    15         ?           -20
//! key_lengths  5          0           27
//! deferred                1           2       no value, and no short key
//! ```

use std::ptr::read_volatile;

use prefetch_index::prefetch_index;

use super::line_ends::{Lines, MAX_LINES};
use super::shape::Shape;
use super::short_keys::{Rows, SHORT_KEY, ShortKeys};
use crate::simd::{BLOCK_LANES, CHUNK, Lanes, MAX_LANES, Simd, at, at_mut};

/// Rows that go through the hot table together: one bit each in a word.
const RUN_ROWS: usize = 64;
/// Bytes for each row that one step of prefetching covers: a chunk, in the narrowest vectors.
const PREFETCH_STEP: usize = CHUNK / BLOCK_LANES;

#[repr(C, align(64))]
pub struct PairBatch {
    /// Enough for a run in the narrowest vectors.
    vectors: [Rows; RUN_ROWS / BLOCK_LANES],
    pub mantissas: [u32; MAX_LINES + MAX_LANES],
    /// The length of the text before each value, which should end in the separator. Zero if there is no value.
    pub key_lengths: [u32; MAX_LINES + MAX_LANES],
    /// Of the short keys.
    pub hashes: [u32; MAX_LINES + MAX_LANES],
    /// The rows that the hot table did not take, in order.
    pub deferred: [u16; MAX_LINES + CHUNK],
    pub lines: Lines,
}

impl PairBatch {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            vectors: [Rows::default(); _],
            mantissas: [0; _],
            key_lengths: [0; _],
            hashes: [0; _],
            deferred: [0; _],
            lines: Lines::new(),
        })
    }

    /// Reads the lines that were found in `data`, and adds those that it can to `short_keys`.
    /// There must be some. Returns how many are deferred.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        shape: Shape,
        data: &[u8],
        short_keys: &mut ShortKeys,
    ) -> usize {
        let (rows, origin, mut count) = (self.lines.rows(), self.lines.origin(data), 0);
        self.read_values(simd, shape, data);
        let stager = short_keys.stager(simd);
        let mut lookahead = Lookahead::after::<S>(&self.lines);
        for first in (0..rows).step_by(RUN_ROWS) {
            let vectors = &mut self.vectors[..RUN_ROWS.min(rows - first) / S::LANES];
            let mut deferred = 0;
            for (index, vector) in vectors.iter_mut().enumerate() {
                let row = (first + index * S::LANES) % MAX_LINES;
                let offsets = at(self.lines.ends(row), 0);
                // SAFETY: these blocks lie within the margins of line ends.
                let heads = unsafe { gather_rows(simd, origin.add(1), offsets) };
                let lengths = simd.load(&self.key_lengths[row..]);
                let short = lengths.without(lengths.exceeds(simd.splat(SHORT_KEY as u32)));
                let hashes =
                    stager.stage(simd, heads, short, simd.load(&self.mantissas[row..]), vector);
                lookahead.advance::<S>(data);
                hashes.store(&mut self.hashes[row..]);
                deferred |= short.equals(simd.splat(0)).signs() << (index * S::LANES);
            }
            let all = u64::MAX >> (RUN_ROWS - vectors.len() * S::LANES);
            if deferred != all {
                // SAFETY: the rows were just staged for this table.
                deferred |= unsafe { short_keys.add(simd, vectors) };
            }
            simd.write_positions::<4>(deferred, first as u16, at_mut(&mut self.deferred, count));
            count += deferred.count_ones() as usize;
        }
        count
    }

    #[inline(always)]
    fn read_values<S: Simd>(&mut self, simd: S, shape: Shape, data: &[u8]) {
        let (reader, origin) = (shape.reader(simd), self.lines.origin(data));
        let rows = self.lines.rows();
        for row in (0..rows / S::LANES).map(|index| index * S::LANES) {
            let ends = self.lines.ends(row);
            // SAFETY: these blocks lie within the margins of line ends.
            let tails = unsafe { gather_rows(simd, origin.sub(8), at(ends, 1)) };
            let tails =
                [tails[0].interleave_words(tails[1])[0], tails[2].interleave_words(tails[3])[0]];
            let values = reader.read(simd, tails);
            let lines = simd.widen(at(ends, 1)) - simd.widen(at(ends, 0)) - simd.splat(1);
            ((lines - values.length) & values.found).store(&mut self.key_lengths[row..]);
            values.mantissa.store(&mut self.mantissas[row..]);
        }
    }
}

/// Prefetches the text of the next batch, an equal share for each vector of this one. A core can wait for only a
/// few cache lines at once, so asking for them in a burst would stall it.
struct Lookahead {
    position: usize,
    share: usize,
}

impl Lookahead {
    #[inline(always)]
    fn after<S: Simd>(lines: &Lines) -> Self {
        let end = lines.start(lines.rows());
        Self { position: end, share: (end - lines.start(0)).div_ceil(lines.rows() / S::LANES) }
    }

    #[inline(always)]
    fn advance<S: Simd>(&mut self, data: &[u8]) {
        let (step, mut done) = (PREFETCH_STEP * S::LANES, 0);
        while done < self.share {
            for chunk in 0..step / CHUNK {
                prefetch_index(data, self.position + done + chunk * CHUNK);
            }
            done += step;
        }
        self.position += self.share;
    }
}

/// Reads a block for each row. Vector `v` has those for lane `v` of each block.
///
/// # Safety
/// There must be a readable block at `base` plus each of the first `LANES` offsets.
#[inline(always)]
unsafe fn gather_rows<S: Simd>(
    simd: S,
    base: *const u8,
    offsets: &[u16; MAX_LANES],
) -> [S::Lanes; BLOCK_LANES] {
    let mut vectors = [simd.splat(0); BLOCK_LANES];
    for (lane, vector) in vectors.iter_mut().enumerate() {
        // SAFETY: it reads through a reference. Unless the read is volatile, the compiler extracts
        // each offset from a vector, which is slower.
        let offset = |block: usize| unsafe { read_volatile(&offsets[block * BLOCK_LANES + lane]) };
        // SAFETY: the caller vouches for the addresses.
        *vector = unsafe { simd.gather(|block| base.add(usize::from(offset(block)))) };
    }
    vectors
}

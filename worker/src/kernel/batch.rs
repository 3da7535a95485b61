//! A batch of `key;value` rows, and the two passes over it that work in vectors.

use brc_common::Dialect;

use super::hot_table::{self, HotTable, Rows, ShortKey};
use super::lines::PREFETCH_DISTANCE;
use super::shape::Shape;
use super::simd::{CHUNK, Lanes, MAX_LANES, Simd};

pub const BATCH_ROWS: usize = 512;
/// Rows that go through the hot table together: one bit each in a word.
const RUN_ROWS: usize = 64;
/// Positions in a batch fit in 16 bits.
pub const BATCH_BYTES: usize = 48 << 10;
/// Line ends are looked for in this many chunks between two checks.
const STRIDE: usize = 4;
/// Lanes read this far before a line end.
const TAIL: usize = 8;
/// A batch starts at least this far into its data.
pub const LEAD: usize = CHUNK + TAIL;
/// The longest key, with its separator, that the hot table holds.
pub const SHORT_KEY: usize = size_of::<ShortKey>();

#[repr(C, align(64))]
pub struct Batch {
    /// Enough for a run in the narrowest vectors.
    vectors: [Rows; RUN_ROWS / 2],
    pub deltas: [u64; BATCH_ROWS + MAX_LANES],
    /// The length of each key with its separator, in bits; zero if the value has another shape.
    pub key_bits: [u64; BATCH_ROWS + MAX_LANES],
    /// The rows that the hot table did not take, in order.
    pub deferred: [u16; BATCH_ROWS + CHUNK],
    pub lines: Lines,
}

/// Whole lines without a quote, so each is a record.
pub struct Lines {
    /// Row `i` lies between line ends `i` and `i + 1`.
    ends: [u16; 2 * BATCH_ROWS + CHUNK + 1],
    /// The offset that line ends count from: the last aligned address before the batch.
    origin: usize,
    /// A multiple of [`MAX_LANES`].
    rows: usize,
}

impl Lines {
    pub fn rows(&self) -> usize {
        self.rows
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
        let (line_end, quote) = (dialect.line_end, dialect.quote);
        let (mut wanted, mut found) = (u64::MAX << (skipped - 1) << 1, 0);
        for (stride, chunks) in strides.iter().enumerate() {
            let mut quotes = 0;
            for chunk in chunks {
                quotes |= simd.matches(chunk, quote.unwrap_or(0));
            }
            if found >= BATCH_ROWS || (quotes != 0 && quote.is_some()) {
                break;
            }
            for (index, chunk) in (stride * STRIDE..).zip(chunks) {
                let mask = simd.matches(chunk, line_end) & std::mem::replace(&mut wanted, u64::MAX);
                if let Some(out) = self.ends[1 + found..].first_chunk_mut() {
                    simd.write_positions::<8>(mask, (index * CHUNK) as u16, out);
                }
                found += mask.count_ones() as usize;
            }
        }
        self.rows = found.min(BATCH_ROWS) / MAX_LANES * MAX_LANES;
    }
}

impl Batch {
    pub fn new() -> Box<Self> {
        let lines = Lines { ends: [0; _], origin: 0, rows: 0 };
        Box::new(Self {
            vectors: [Rows::default(); _],
            deltas: [0; _],
            key_bits: [0; _],
            deferred: [0; _],
            lines,
        })
    }

    /// Reads the lines that were found in `data`, and adds those that it can to `table`, if `use_table`.
    /// Returns how many are deferred.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        shape: Shape,
        data: &[u8],
        table: &mut HotTable,
        use_table: bool,
    ) -> usize {
        let (rows, mut count) = (self.lines.rows.min(BATCH_ROWS), 0);
        let text = &data[self.lines.origin - TAIL..self.lines.start(rows) + CHUNK];
        let (zero, ones, locator) = (simd.splat(0), simd.splat(u64::MAX), table.locator(simd));
        for first in (0..rows).step_by(RUN_ROWS) {
            let vectors = &mut self.vectors[..RUN_ROWS.min(rows - first) / S::LANES];
            let mut deferred = 0;
            for (index, vector) in vectors.iter_mut().enumerate() {
                let row = (first + index * S::LANES) % BATCH_ROWS;
                let ends = separately::<S>(&self.lines.ends[row..]);
                // SAFETY: line ends ascend, and `text` has `TAIL` bytes before the first and a chunk after the last.
                let ((tails, _), (head, rest)) = unsafe {
                    (
                        simd.gather(text.as_ptr(), &ends[1..]),
                        simd.gather(text.as_ptr().add(TAIL + 1), &ends),
                    )
                };
                for &end in ends[..S::LANES].iter().step_by(4) {
                    simd.prefetch_input(text.as_ptr().wrapping_add(end + 4 * PREFETCH_DISTANCE));
                }

                let values = shape.read(simd, tails);
                let (before, after) =
                    (lanes_at(&self.lines.ends, row), lanes_at(&self.lines.ends, row + 1));
                let line_bits =
                    (simd.widen(after) - simd.widen(before) + ones).shift_left(simd.splat(3));
                let key_bits = (line_bits - values.bits) & values.wrong.equals(zero);
                key_bits.store(lanes_at_mut(&mut self.key_bits, row));
                hot_table::delta(simd, values.mantissa).store(lanes_at_mut(&mut self.deltas, row));

                // A row that does not fit gets the zero key and a spare entry.
                let spare_bits = simd.splat(8 * SHORT_KEY as u64) - key_bits;
                let unfit = spare_bits.shift_right(simd.splat(7));
                let fits = unfit.equals(zero);
                let key = [
                    head.without(ones.shift_left(key_bits)) & fits,
                    rest & ones.shift_right(spare_bits),
                ];
                key[0].store(&mut vector.keys[0]);
                key[1].store(&mut vector.keys[1]);
                ((locator.locate(simd, key) & fits) | locator.spare.without(fits))
                    .store(&mut vector.places);
                deferred |= unfit.nonzero() << (index * S::LANES);
            }
            let all = u64::MAX >> (RUN_ROWS - vectors.len() * S::LANES);
            if use_table && deferred != all {
                // SAFETY: the places were just made, with this table's locator.
                unsafe { table.add(simd, vectors, lanes_at(&self.deltas, first), &mut deferred) };
            } else {
                deferred = all;
            }
            simd.write_positions::<4>(
                deferred,
                first as u16,
                lanes_at_mut(&mut self.deferred, count),
            );
            count += deferred.count_ones() as usize;
        }
        count
    }
}

/// Loads a vector's line ends one by one. The compiler would rather extract them from a vector, which is slower.
#[inline(always)]
fn separately<S: Simd>(ends: &[u16]) -> [usize; MAX_LANES + 1] {
    let mut loaded = [0; _];
    for (loaded, end) in loaded.iter_mut().zip(&ends[..=S::LANES]) {
        // SAFETY: it reads through a reference.
        *loaded = unsafe { std::ptr::read_volatile(end) }.into();
    }
    loaded
}

#[inline(always)]
fn lanes_at<T, const N: usize>(items: &[T], at: usize) -> &[T; N] {
    items[at..].first_chunk().expect("a batch has room for its last vector")
}

#[inline(always)]
fn lanes_at_mut<T, const N: usize>(items: &mut [T], at: usize) -> &mut [T; N] {
    items[at..].first_chunk_mut().expect("a batch has room for its last vector")
}

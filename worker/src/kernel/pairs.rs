//! The kernel for `key;value` rows without quotes, whose values have one [`Shape`].
//!
//! It takes a batch of rows in passes, so that no row causes a branch that is hard to predict:
//! find the line ends; check values and locate keys, in lanes; add to the hot table. Rows with a
//! long or new key then go to the general table, and rows of another shape to the reference reader.

use brc_common::{Fixed, Layout, Separator};

use super::Kernel;
use super::hot_table::{self, HotTable, ROWS_PER_FLUSH};
use super::lines::PREFETCH_DISTANCE;
use super::shape::Shape;
use super::simd::{CHUNK, Lanes, MAX_LANES, Pair, Routine, Simd};
use crate::scan::{Sink, Stop};

const BATCH_ROWS: usize = 256;
/// Rows that go through the lanes together: one bit each in a word.
const RUN_ROWS: usize = 64;
/// Positions in a batch fit in 16 bits.
const BATCH_BYTES: usize = 32 << 10;
/// The longest key, with its separator, that the hot table holds.
const SHORT_KEY: usize = size_of::<Pair>();
/// Lanes read this far before a line end.
const TAIL: usize = 8;

pub struct PairKernel {
    table: HotTable,
    /// Of the values in the table.
    scale: u8,
    unflushed_rows: usize,
    batch: Box<Batch>,
}

#[repr(C, align(64))]
struct Batch {
    keys: [Pair; RUN_ROWS + MAX_LANES],
    deltas: [Pair; RUN_ROWS + MAX_LANES],
    places: [u64; RUN_ROWS + MAX_LANES],
    /// The length of the key with its separator, in bits, or zero if the value has another shape.
    key_bits: [u64; RUN_ROWS + MAX_LANES],
    /// Row `i` lies between the line ends `i` and `i + 1`.
    line_ends: [u16; 1 + BATCH_ROWS + CHUNK],
}

impl PairKernel {
    pub fn new(seeds: [u64; 2]) -> Self {
        let batch = Batch {
            keys: [Pair::default(); _],
            deltas: [Pair::default(); _],
            places: [0; _],
            key_bits: [0; _],
            line_ends: [0; _],
        };
        Self { table: HotTable::new(seeds), scale: 0, unflushed_rows: 0, batch: Box::new(batch) }
    }

    /// Whether files of this layout can have rows for this kernel.
    pub fn suits(layout: &Layout) -> bool {
        let is_pair = matches!((&layout.keys[..], &layout.values[..]), ([key], [value]) if (key.index, value.index) == (0, 1));
        is_pair && layout.columns == 2 && !layout.dialect.numbers.has_numeric_missing_marker()
    }

    /// Takes rows from `start` on, while nearly all have the shape of the first. Returns where it stopped.
    pub fn scan(
        &mut self,
        kernel: Kernel,
        layout: &Layout,
        data: &[u8],
        start: usize,
        sink: &mut Sink,
    ) -> Result<usize, Stop> {
        let dialect = &layout.dialect;
        // Zero would make a key look like padding.
        let Separator::Byte(separator @ 1..) = dialect.separator else { return Ok(start) };
        let line = memchr::memchr(dialect.line_end, &data[start..])
            .map(|length| &data[start..start + length]);
        let Some(shape) =
            line.and_then(|line| Shape::of(line, separator, dialect.numbers.decimal_mark()))
        else {
            return Ok(start);
        };
        if shape.decimals != self.scale {
            self.flush(sink);
            self.scale = shape.decimals;
        }
        kernel
            .run(Scan { kernel: self, layout, separator, shape, data, start, sink })
            .unwrap_or(Ok(start))
    }

    /// Moves what the hot table has counted into the sink's groups.
    pub fn flush(&mut self, sink: &mut Sink) {
        if std::mem::take(&mut self.unflushed_rows) > 0 {
            self.table.flush(&mut sink.groups, self.scale);
        }
    }

    /// Forgets every key, as the sink's groups have.
    pub fn clear(&mut self) {
        self.table.clear();
    }
}

struct Scan<'a> {
    kernel: &'a mut PairKernel,
    layout: &'a Layout,
    separator: u8,
    shape: Shape,
    data: &'a [u8],
    /// Of the current batch.
    start: usize,
    sink: &'a mut Sink,
}

impl Routine for Scan<'_> {
    type Output = Result<usize, Stop>;

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> Self::Output {
        while self.start >= CHUNK + TAIL {
            if self.kernel.unflushed_rows + BATCH_ROWS > ROWS_PER_FLUSH {
                self.kernel.flush(self.sink);
            }
            // Positions count from the last aligned address before the batch.
            let origin = self.start - 1 - (self.data.as_ptr().addr() + self.start - 1) % CHUNK;
            let rows = self.find_line_ends(simd, origin).min(BATCH_ROWS) / MAX_LANES * MAX_LANES;
            self.kernel.unflushed_rows += rows;
            let mut declined = 0;
            for first in (0..rows).step_by(RUN_ROWS) {
                declined += self.take_run(simd, origin, first, RUN_ROWS.min(rows - first))?;
            }
            self.start = origin + usize::from(self.kernel.batch.line_ends[rows]) + 1;
            self.sink.tally.lines += rows as u64;
            self.sink.tally.rows += (rows - declined) as u64;
            if rows == 0 || declined > rows / 8 {
                break;
            }
        }
        Ok(self.start)
    }
}

impl Scan<'_> {
    /// Returns how many line ends it found. It stops before a chunk with a quote, so each line is a record.
    #[inline(always)]
    fn find_line_ends<S: Simd>(&mut self, simd: S, origin: usize) -> usize {
        let dialect = &self.layout.dialect;
        let (line_end, quote) = (dialect.line_end, dialect.quote);
        let ends = &mut self.kernel.batch.line_ends;
        let skipped = self.start - origin;
        ends[0] = skipped as u16 - 1;
        // The margin lets keys be read a whole chunk at a time.
        let usable = (self.data.len() - origin)
            .saturating_sub(CHUNK)
            .min(BATCH_BYTES)
            .min(dialect.max_record_size);
        let mut wanted = u64::MAX << (skipped - 1) << 1;
        let mut found = 0;
        for (index, chunk) in
            self.data[origin..origin + usable].as_chunks::<CHUNK>().0.iter().enumerate()
        {
            simd.prefetch(chunk.as_ptr().wrapping_add(2 * PREFETCH_DISTANCE));
            let Some(out) = ends[1 + found..].first_chunk_mut() else { break };
            if quote.is_some_and(|quote| simd.matches(chunk, quote) != 0) {
                break;
            }
            let mask = simd.matches(chunk, line_end) & std::mem::replace(&mut wanted, u64::MAX);
            simd.write_positions::<8>(mask, (index * CHUNK) as u16, out);
            found += mask.count_ones() as usize;
            if found >= BATCH_ROWS {
                break;
            }
        }
        found
    }

    /// Takes `rows` rows of the batch, from row `first`. Returns how many went to the reference reader.
    #[inline(always)]
    fn take_run<S: Simd>(
        &mut self,
        simd: S,
        origin: usize,
        first: usize,
        rows: usize,
    ) -> Result<usize, Stop> {
        let mut deferred = self.prepare(simd, origin, first, rows);
        let PairKernel { table, batch, .. } = &mut *self.kernel;
        // SAFETY: `prepare` has just made these places, with this table's locator.
        deferred |= unsafe {
            table.add(simd, &batch.places[..rows], &batch.keys[..rows], &batch.deltas[..rows])
        };
        let mut declined = 0;
        while deferred != 0 {
            let row = deferred.trailing_zeros() as usize;
            deferred &= deferred - 1;
            let start = origin + usize::from(self.kernel.batch.line_ends[first + row]) + 1;
            if !self.add_to_general_table(simd, row, start) {
                let end = origin + usize::from(self.kernel.batch.line_ends[first + row + 1]) + 1;
                self.sink.read_line(self.layout, &self.data[start..end], (first + row) as u64)?;
                declined += 1;
            }
        }
        Ok(declined)
    }

    /// Fills the batch's keys, deltas and places. Returns a bit for each row that the hot table cannot take.
    #[inline(always)]
    fn prepare<S: Simd>(&mut self, simd: S, origin: usize, first: usize, rows: usize) -> u64 {
        let (shape, text) = (self.shape, self.data[origin - TAIL..].as_ptr());
        let locator = self.kernel.table.locator(simd);
        let batch = &mut *self.kernel.batch;
        let (zero, ones) = (simd.splat(0), simd.splat(u64::MAX));
        let mut deferred = 0;
        for row in (0..rows.min(RUN_ROWS)).step_by(S::LANES) {
            let (before, after) = (
                lanes_at(&batch.line_ends, first + row),
                lanes_at(&batch.line_ends, first + row + 1),
            );
            // SAFETY: these line ends lie between `origin`, which is at least `TAIL` into the data,
            // and a whole chunk before its end.
            let ((tails, _), (head, rest)) =
                unsafe { (simd.gather(text, after), simd.gather(text.add(TAIL + 1), before)) };
            let values = shape.read(simd, tails);

            let line_bits =
                (simd.widen(after) - simd.widen(before) + ones).shift_left(simd.splat(3));
            let key_bits = line_bits - values.bits;
            let spare_bits = simd.splat(8 * SHORT_KEY as u64) - key_bits;
            let unfit = values.wrong | spare_bits.shift_right(simd.splat(7));
            let fits = unfit.equals(zero);
            let key = [
                head.without(ones.shift_left(key_bits)) & fits,
                rest & ones.shift_right(spare_bits) & fits,
            ];

            let [totals, extremes] = hot_table::deltas(simd, values.biased);
            key[0].store_pairs(key[1], lanes_at_mut(&mut batch.keys, row));
            totals.store_pairs(extremes, lanes_at_mut(&mut batch.deltas, row));
            ((locator.locate(simd, key) & fits) | locator.spare.without(fits))
                .store(lanes_at_mut(&mut batch.places, row));
            (key_bits & values.wrong.equals(zero)).store(lanes_at_mut(&mut batch.key_bits, row));
            deferred |= unfit.nonzero() << row;
        }
        deferred
    }

    /// Takes a row whose value was read and whose key is one field. Returns whether this is such a row.
    #[inline(always)]
    fn add_to_general_table<S: Simd>(&mut self, simd: S, row: usize, start: usize) -> bool {
        let PairKernel { table, batch, scale, .. } = &mut *self.kernel;
        let (text, length) =
            (&self.data[start..], (batch.key_bits[row] as usize / 8).wrapping_sub(1));
        if first_match(simd, text, self.separator) != Some(length)
            || Some(text[0]) == self.layout.dialect.comment
        {
            return false;
        }
        let groups = &mut self.sink.groups;
        let group = groups.id(&text[..length]);
        groups.add_rows(group, 1)[0]
            .add_fixed(Fixed { mantissa: hot_table::mantissa(&batch.deltas[row]), scale: *scale });
        // An exact match with this key inherits the checks above.
        if length < SHORT_KEY {
            table.admit(batch.keys[row], group, groups, *scale);
        }
        true
    }
}

#[inline(always)]
fn first_match<S: Simd>(simd: S, text: &[u8], byte: u8) -> Option<usize> {
    for (index, chunk) in text.as_chunks::<CHUNK>().0.iter().take(BATCH_BYTES / CHUNK).enumerate() {
        let mask = simd.matches(chunk, byte);
        if mask != 0 {
            return Some(index * CHUNK + mask.trailing_zeros() as usize);
        }
    }
    None
}

#[inline(always)]
fn lanes_at<T>(items: &[T], at: usize) -> &[T; MAX_LANES] {
    items[at..].first_chunk().expect("the batch has room for a last vector")
}

#[inline(always)]
fn lanes_at_mut<T>(items: &mut [T], at: usize) -> &mut [T; MAX_LANES] {
    items[at..].first_chunk_mut().expect("the batch has room for a last vector")
}

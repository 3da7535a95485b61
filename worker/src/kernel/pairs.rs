//! The kernel for `key;value` rows without quotes, whose values have one [`Shape`].
//!
//! It takes a batch of rows in passes, so that no row causes a branch that is hard to predict:
//! find the line ends; check values and locate keys, in lanes; add to the hot table. Rows with a
//! long or new key then go to the general table, and rows of another shape to the reference reader.

use brc_common::{Fixed, Layout, Separator};

use super::Kernel;
use super::hot_table::{self, HotTable, ROWS_PER_FLUSH, Rows, ShortKey};
use super::lines::PREFETCH_DISTANCE;
use super::long_table::{LongKey, LongTable};
use super::shape::Shape;
use super::simd::{CHUNK, Lanes, MAX_LANES, Routine, Simd};
use crate::scan::{Cell, Sink, Stop};

const BATCH_ROWS: usize = 256;
/// Rows that go through the lanes together: one bit each in a word.
const RUN_ROWS: usize = 64;
/// Positions in a batch fit in 16 bits.
const BATCH_BYTES: usize = 32 << 10;
/// The longest key, with its separator, that the hot table holds.
const SHORT_KEY: usize = size_of::<ShortKey>();
/// Lanes read this far before a line end.
const TAIL: usize = 8;

pub struct PairKernel {
    table: HotTable,
    long_table: LongTable,
    /// Of the values in the table.
    scale: u8,
    unflushed_rows: usize,
    batch: Box<Batch>,
}

struct Batch {
    /// Enough for a run in the narrowest vectors.
    vectors: [Rows; RUN_ROWS / 2],
    /// Row `i` lies between the line ends `i` and `i + 1`.
    line_ends: [u16; 1 + BATCH_ROWS + CHUNK],
}

impl PairKernel {
    pub fn new(seeds: [u64; 2]) -> Self {
        let batch = Batch { vectors: [Rows::default(); _], line_ends: [0; _] };
        Self {
            table: HotTable::new(seeds),
            long_table: LongTable::new(seeds),
            scale: 0,
            unflushed_rows: 0,
            batch: Box::new(batch),
        }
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
            self.long_table.table.flush(&mut sink.groups, self.scale);
        }
    }

    /// Forgets every key, as the sink's groups have.
    pub fn clear(&mut self) {
        self.table.clear();
        self.long_table.clear();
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
        let deferred = self.add_to_hot_table(simd, origin, first, rows);
        let mut deferred = self.add_to_long_table(simd, origin, first, deferred);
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

    /// Returns a bit for each row that the hot table did not take.
    ///
    /// Each pass is a short loop of its own: in one long loop, the CPU could not overlap one vector's steps with the next's.
    #[inline(always)]
    fn add_to_hot_table<S: Simd>(
        &mut self,
        simd: S,
        origin: usize,
        first: usize,
        rows: usize,
    ) -> u64 {
        let (shape, text) = (self.shape, self.data[origin - TAIL..].as_ptr());
        let PairKernel { table, batch, .. } = &mut *self.kernel;
        let vectors = &mut batch.vectors[..rows / S::LANES];
        let line_ends = &batch.line_ends[first..][..RUN_ROWS + MAX_LANES + 1];
        let ends_around = |index: usize| {
            let row = index * S::LANES % RUN_ROWS;
            (lanes_at(line_ends, row), lanes_at(line_ends, row + 1))
        };
        // Prefetches are spread over the passes, so that memory works while they do.
        let prefetch = |end: u16| {
            simd.prefetch_input(text.wrapping_add(usize::from(end) + 2 * PREFETCH_DISTANCE))
        };
        let (zero, ones) = (simd.splat(0), simd.splat(u64::MAX));

        for (index, vector) in vectors.iter_mut().enumerate() {
            let (before, after) = ends_around(index);
            // SAFETY: these line ends lie between `origin`, which is at least `TAIL` into the data,
            // and a whole chunk before its end.
            let ((tails, _), (head, rest)) =
                unsafe { (simd.gather(text, after), simd.gather(text.add(TAIL + 1), before)) };
            tails.store(&mut vector.deltas);
            head.store(&mut vector.keys[0]);
            rest.store(&mut vector.keys[1]);
            prefetch(before[0]);
        }
        for (index, vector) in vectors.iter_mut().enumerate() {
            let (before, after) = ends_around(index);
            let values = shape.read(simd, simd.load(&vector.deltas));
            let line_bits =
                (simd.widen(after) - simd.widen(before) + ones).shift_left(simd.splat(3));
            ((line_bits - values.bits) & values.wrong.equals(zero)).store(&mut vector.key_bits);
            hot_table::delta(simd, values.mantissa).store(&mut vector.deltas);
            prefetch(before[S::LANES / 3]);
        }
        let (locator, mut deferred) = (table.locator(simd), 0);
        for (index, vector) in vectors.iter_mut().enumerate() {
            let key_bits = simd.load(&vector.key_bits);
            let spare_bits = simd.splat(8 * SHORT_KEY as u64) - key_bits;
            let unfit = spare_bits.shift_right(simd.splat(7));
            let fits = unfit.equals(zero);
            let head = simd.load(&vector.keys[0]).without(ones.shift_left(key_bits));
            let rest = simd.load(&vector.keys[1]) & ones.shift_right(spare_bits);
            (head & fits).store(&mut vector.keys[0]);
            rest.store(&mut vector.keys[1]);
            ((locator.locate(simd, [head, rest]) & fits) | locator.spare.without(fits))
                .store(&mut vector.places);
            deferred |= unfit.nonzero() << (index * S::LANES);
            prefetch(ends_around(index).0[S::LANES * 2 / 3]);
        }
        if deferred != u64::MAX {
            // SAFETY: the places were just made, with this table's locator.
            unsafe { table.add(simd, vectors, &mut deferred) };
        }
        deferred
    }

    /// Tries the `rows` that have a bit, and returns a bit for each that the long table did not take.
    #[inline(always)]
    fn add_to_long_table<S: Simd>(
        &mut self,
        simd: S,
        origin: usize,
        first: usize,
        rows: u64,
    ) -> u64 {
        let PairKernel { long_table, batch, .. } = &mut *self.kernel;
        let (text, line_ends) = (&self.data[origin + 1..], &batch.line_ends[first..][..RUN_ROWS]);
        long_table.add(simd, rows, |row| {
            let (vector, lane) = (&batch.vectors[row / S::LANES], row % S::LANES);
            Some((
                LongKey::new(&text[line_ends[row].into()..], vector.key_bits[lane] as usize / 8)?,
                vector.deltas[lane],
            ))
        })
    }

    /// Takes a row whose value was read and whose key is one field. Returns whether this is such a row.
    #[inline(always)]
    fn add_to_general_table<S: Simd>(&mut self, simd: S, row: usize, start: usize) -> bool {
        let PairKernel { table, long_table, batch, scale, .. } = &mut *self.kernel;
        let (vector, lane) = (&batch.vectors[row / S::LANES], row % S::LANES);
        let (text, length) =
            (&self.data[start..], (vector.key_bits[lane] as usize / 8).wrapping_sub(1));
        if first_match(simd, text, self.separator) != Some(length)
            || Some(text[0]) == self.layout.dialect.comment
        {
            return false;
        }
        let value = Fixed { mantissa: hot_table::mantissa(vector.deltas[lane]), scale: *scale };
        self.sink.take_pair(Cell::within(text, length), value);
        // An exact match with this key inherits the checks above.
        let groups = &mut self.sink.groups;
        if length < SHORT_KEY && !table.is_full() {
            let key = [vector.keys[0][lane], vector.keys[1][lane]];
            table.admit(key, key, groups.id(&text[..length]), groups, *scale);
        } else if let Some(key) =
            LongKey::new(text, length + 1).filter(|_| !long_table.table.is_full())
        {
            long_table.admit(key, groups.id(&text[..length]), groups, *scale);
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

//! The kernel for `key;value` rows without quotes, whose values have one [`Shape`].
//!
//! It takes a batch of rows in passes, so that no row causes a branch that is hard to predict:
//! find the line ends; read values, in lanes; add short keys to their hot table, and long ones to
//! theirs. Rows with a new key then go to the general table, and others to the reference reader.
//!
//! A hot key includes its separator, so a row that matches one has nothing else before its value.

mod batch;
mod delta;
mod hot_table;
mod line_ends;
mod long_table;
mod shape;
mod short_keys;

use brc_common::{Extras, Fixed, Layout, Separator};

use crate::kernel::Kernel;
use crate::kernel::simd::{CHUNK, Routine, Simd};
use crate::sink::{Cell, Sink, Stop};
use batch::PairBatch;
use delta::ROWS_PER_FLUSH;
use hot_table::PADDING;
use line_ends::{BATCH_BYTES, LEAD, MAX_LINES};
use long_table::{LongKey, LongTable};
use shape::Shape;
use short_keys::{SHORT_KEY, ShortKeys};

/// When full hot tables take few rows, this many batches go past them before they get another try.
const BATCHES_TO_BYPASS: u32 = 32;

pub struct PairKernel {
    short_keys: ShortKeys,
    long_table: LongTable,
    /// It ends each key in the tables.
    separator: u8,
    /// Of the values in the tables.
    scale: u8,
    unflushed_rows: usize,
    bypassing: u32,
    batch: Box<PairBatch>,
}

impl PairKernel {
    pub fn new(seeds: [u64; 2]) -> Self {
        Self {
            short_keys: ShortKeys::new(seeds),
            long_table: LongTable::new(seeds),
            separator: 0,
            scale: 0,
            unflushed_rows: 0,
            bypassing: 0,
            batch: PairBatch::new(),
        }
    }

    /// Whether files of this layout can have rows for this kernel.
    pub fn suits(layout: &Layout, extras: Extras) -> bool {
        let is_pair = matches!((&layout.keys[..], &layout.values[..]), ([key], [value]) if (key.index, value.index) == (0, 1));
        let is_plain = || {
            layout.keys[0].bucket.is_none()
                && layout.filters.is_empty()
                && extras == Extras::NONE
                && layout.dialect.line_end == PADDING
        };
        is_pair
            && is_plain()
            && layout.columns == 2
            && !layout.dialect.numbers.has_numeric_missing_marker()
    }

    /// Takes rows from `start` on, while nearly all have the shape of the first. Returns where it stopped.
    pub fn scan(
        &mut self,
        kernel: Kernel,
        layout: &Layout,
        data: &[u8],
        mut start: usize,
        sink: &mut Sink,
    ) -> Result<usize, Stop> {
        let dialect = &layout.dialect;
        // The first rows of a window have too little before them for the lanes to read.
        while start < LEAD {
            match sink.read_record(layout, &data[start..], false)? {
                0 => return Ok(start),
                length => start += length,
            }
        }
        let Separator::Byte(separator) = dialect.separator else { return Ok(start) };
        let line = memchr::memchr(dialect.line_end, &data[start..])
            .map(|length| &data[start..start + length]);
        let Some(shape) =
            line.and_then(|line| Shape::of(line, separator, dialect.numbers.decimal_mark()))
        else {
            return Ok(start);
        };
        if separator != self.separator {
            self.flush(sink);
            self.clear();
            self.separator = separator;
        }
        if shape.decimals != self.scale {
            self.flush(sink);
            self.scale = shape.decimals;
        }
        kernel.run(Scan { kernel: self, layout, shape, data, start, sink }).unwrap_or(Ok(start))
    }

    /// Moves what the hot table has counted into the sink's groups.
    pub fn flush(&mut self, sink: &mut Sink) {
        if std::mem::take(&mut self.unflushed_rows) > 0 {
            self.short_keys.table.flush(&mut sink.groups, self.scale);
            self.long_table.table.flush(&mut sink.groups, self.scale);
        }
    }

    /// Forgets every key, as the sink's groups have.
    pub fn clear(&mut self) {
        self.short_keys.table.clear();
        self.long_table.clear();
    }
}

struct Scan<'a> {
    kernel: &'a mut PairKernel,
    layout: &'a Layout,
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
        loop {
            if self.kernel.unflushed_rows + MAX_LINES > ROWS_PER_FLUSH {
                self.kernel.flush(self.sink);
            }
            self.kernel.batch.lines.find(simd, &self.layout.dialect, self.data, self.start);
            let rows = self.kernel.batch.lines.rows();
            if rows == 0 {
                break;
            }
            let mut declined = 0;
            for index in 0..self.add_to_hot_tables(simd) {
                let PairBatch { deferred, lines, .. } = &*self.kernel.batch;
                let row = usize::from(deferred[index]);
                let line = lines.start(row)..lines.start(row + 1);
                if !self.add_to_general_table(simd, row, line.start) {
                    self.sink.read_line(self.layout, &self.data[line], row as u64)?;
                    declined += 1;
                }
            }
            self.start = self.kernel.batch.lines.start(rows);
            self.sink.tally.lines += rows as u64;
            self.sink.tally.rows += (rows - declined) as u64;
            if declined > rows / 8 {
                break;
            }
        }
        Ok(self.start)
    }
}

impl Scan<'_> {
    /// Returns how many rows are left in the batch's deferred list.
    #[inline(always)]
    fn add_to_hot_tables<S: Simd>(&mut self, simd: S) -> usize {
        let PairKernel { short_keys, long_table, batch, unflushed_rows, bypassing, .. } =
            &mut *self.kernel;
        let count = batch.add(simd, self.shape, self.data, short_keys, *bypassing == 0);
        if *bypassing > 0 {
            *bypassing -= 1;
            return count;
        }
        let PairBatch { deferred, lines, key_lengths, mantissas, .. } = &mut **batch;
        let key_of = |row: usize| {
            let row = row % MAX_LINES; // Spares two bounds checks.
            LongKey::new(&self.data[lines.start(row)..], key_lengths[row] as usize)
        };
        let count = long_table.add(simd, &mut deferred[..count], key_of, mantissas);
        *unflushed_rows += lines.rows();
        if count > lines.rows() * 3 / 4
            && (short_keys.table.is_full() || long_table.table.is_full())
        {
            *bypassing = BATCHES_TO_BYPASS;
        }
        count
    }

    /// Takes a row whose value was read and whose key is one field. Returns whether this is such a row.
    #[inline(always)]
    fn add_to_general_table<S: Simd>(&mut self, simd: S, row: usize, start: usize) -> bool {
        let PairKernel { short_keys, long_table, batch, separator, scale, .. } = &mut *self.kernel;
        let (text, length) =
            (&self.data[start..], (batch.key_lengths[row] as usize).wrapping_sub(1));
        if first_match(simd, text, *separator) != Some(length)
            || Some(text[0]) == self.layout.dialect.comment
        {
            return false;
        }
        let value = Fixed { mantissa: (batch.mantissas[row] as i32).into(), scale: *scale };
        if !self.sink.take_pair(Cell::within(text, length), value) {
            return false;
        }

        // An exact match with this key inherits the checks above.
        let groups = &mut self.sink.groups;
        if length < SHORT_KEY && !short_keys.table.is_full() {
            let mut key = [PADDING; SHORT_KEY];
            key[..=length].copy_from_slice(&text[..=length]);
            short_keys.table.admit(
                batch.hashes[row],
                key,
                groups.id(&text[..length]),
                groups,
                *scale,
            );
        } else if long_table.accepts(length + 1) {
            let key = LongKey::new(text, length + 1);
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

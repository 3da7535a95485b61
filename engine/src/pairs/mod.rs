//! The kernel for `key;value` rows without quotes, whose values have one [`Shape`].
//!
//! It takes a batch of rows in passes, so that no row causes a branch that is hard to predict:
//! find the line ends; read values, in lanes; add short keys to their hot table, and long ones to
//! theirs. The rows that are left go to the pipeline, and their keys into the hot tables.
//!
//! A hot key includes its separator, so a row that matches one has nothing else before its value.

mod batch;
mod delta;
mod hot_table;
mod leftovers;
mod line_ends;
mod long_table;
mod shape;
mod short_keys;

use batch::PairBatch;
use brc_common::grammar::Grammar;
use brc_common::plan::Expr;
use brc_common::text::encoding::TextEncoding;
use brc_common::{Separator, Watch};
use delta::ROWS_PER_FLUSH;
use hot_table::PADDING;
use leftovers::Leftovers;
pub use line_ends::LEAD;
use line_ends::{BATCH_BYTES, MAX_LINES};
use long_table::{LongKey, LongTable};
use shape::Shape;
use short_keys::{SHORT_KEY, ShortKeys};

use crate::aggregate::{GroupLayout, Kind};
use crate::ledger::{Ledger, Stop};
use crate::pipeline::Pipeline;
use crate::simd::{CHUNK, Routine, Simd};
use crate::state::{Grouper, Groups};

pub struct PairKernel {
    short_keys: ShortKeys,
    long_table: LongTable,
    /// The separator that ends each key in the hot tables.
    separator: u8,
    /// Of the keys in the tables.
    encoding: TextEncoding,
    /// Of the values in the tables.
    scale: u8,
    /// An upper bound on the rows that any one entry has counted since the last flush.
    unflushed_rows: usize,
    batch: Box<PairBatch>,
    leftovers: Leftovers,
}

impl PairKernel {
    pub fn new(seeds: [u64; 2]) -> Self {
        Self {
            short_keys: ShortKeys::new(seeds),
            long_table: LongTable::new(seeds),
            separator: 0,
            encoding: TextEncoding::default(),
            scale: 0,
            unflushed_rows: 0,
            batch: PairBatch::new(),
            leftovers: Leftovers::default(),
        }
    }

    /// Whether a pipeline's files can have rows for this kernel.
    pub fn suits(
        Pipeline { plan, layout, watches_headings, .. }: &Pipeline,
        schema: &GroupLayout,
    ) -> bool {
        let ([Expr::Cell(key)], [Expr::Number(value)]) = (&plan.keys[..], &plan.arguments[..])
        else {
            return false;
        };
        (layout.places[*key].index, layout.places[*value].index, layout.columns) == (0, 1, 2)
            && layout.grammar == Grammar::Table
            && plan.filter.is_none()
            && schema.kinds == [(0, Kind::Summary)]
            && matches!(layout.dialect.separator, Separator::Byte(_))
            && layout.dialect.line_end == PADDING
            && layout.dialect.has_plain_breaks()
            && !watches_headings
            && !layout.dialect.numbers.has_numeric_missing_marker()
    }

    /// Takes rows from `start` on, which is at least [`LEAD`], while most have the shape of the first.
    /// Returns where it stopped.
    pub fn scan(
        &mut self,
        pipeline: &mut Pipeline,
        data: &[u8],
        start: usize,
        grouper: &mut Grouper,
        ledger: &mut Ledger,
    ) -> Result<usize, Stop> {
        let (dialect, groups) = (&pipeline.layout.dialect, &mut grouper.groups);
        let Separator::Byte(separator) = dialect.separator else { return Ok(start) };
        let line = memchr::memchr(dialect.line_end, &data[start..])
            .map(|length| &data[start..start + length]);
        let [Expr::Number(value)] = pipeline.plan.arguments[..] else { return Ok(start) };
        let numbers = pipeline.layout.numbers_in(value);
        let shape = line.and_then(|line| Shape::of(line, separator, numbers.decimal_mark()));
        let is_unwatched = |shape: &Shape| match numbers.watch {
            Watch::Nothing => true,
            Watch::Dots => shape.decimals != 3,
            Watch::WholeNumbers => shape.decimals != 0,
            Watch::BareAmounts => false,
        };
        let Some(shape) = shape.filter(is_unwatched) else { return Ok(start) };
        if (separator, pipeline.layout.encoding) != (self.separator, self.encoding) {
            self.flush(groups);
            self.clear();
            (self.separator, self.encoding) = (separator, pipeline.layout.encoding);
        }
        if shape.decimals != self.scale {
            self.flush(groups);
            self.scale = shape.decimals;
        }
        let end = pipeline
            .kernel
            .run(Scan { kernel: self, pipeline, shape, data, start, grouper, ledger })
            .unwrap_or(Ok(start))?;
        self.leftovers.hand_over(pipeline, grouper, ledger).map(|()| end)
    }

    /// Moves what the hot tables have counted into their groups.
    pub fn flush(&mut self, groups: &mut Groups) {
        if std::mem::take(&mut self.unflushed_rows) > 0 {
            self.short_keys.table.flush(groups, self.scale);
            self.long_table.table.flush(groups, self.scale);
        }
    }

    /// Flushes only if some entry is at least halfway to overflowing. With many keys that is rare, and checking every
    /// entry costs far less than a flush.
    fn make_room(&mut self, groups: &mut Groups) {
        self.unflushed_rows =
            self.short_keys.table.most_rows().max(self.long_table.table.most_rows());
        if self.unflushed_rows > ROWS_PER_FLUSH / 2 {
            self.flush(groups);
        }
    }

    /// Forgets every key. Call this when the groups are cleared, because the hot tables hold their ids.
    pub fn clear(&mut self) {
        self.short_keys.table.clear();
        self.long_table.clear();
    }
}

struct Scan<'a> {
    kernel: &'a mut PairKernel,
    pipeline: &'a mut Pipeline,
    shape: Shape,
    data: &'a [u8],
    /// Of the current batch.
    start: usize,
    grouper: &'a mut Grouper,
    ledger: &'a mut Ledger,
}

impl Routine for Scan<'_> {
    type Output = Result<usize, Stop>;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> Self::Output {
        loop {
            if self.kernel.unflushed_rows + MAX_LINES > ROWS_PER_FLUSH {
                self.kernel.make_room(&mut self.grouper.groups);
            }
            self.kernel.batch.lines.find(
                simd,
                &self.pipeline.layout.dialect,
                self.data,
                self.start,
            );
            let rows = self.kernel.batch.lines.rows();
            if rows == 0 {
                break;
            }
            let (left, mut declined) = (self.add_to_hot_tables(simd), 0);
            for index in 0..left {
                let PairBatch { deferred, lines, .. } = &*self.kernel.batch;
                let row = usize::from(deferred[index]);
                let line = lines.start(row)..lines.start(row + 1);
                declined += usize::from(!self.admit(simd, row, line.start));
                self.kernel.leftovers.push(&self.data[line], self.ledger.tally.lines + row as u64);
            }
            self.start = self.kernel.batch.lines.start(rows);
            self.ledger.tally.lines += rows as u64;
            self.ledger.tally.rows += (rows - left) as u64;
            if self.kernel.leftovers.fill_a_batch() {
                self.kernel.leftovers.hand_over(self.pipeline, self.grouper, self.ledger)?;
            }
            if declined > rows / 2 {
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
        let PairKernel { short_keys, long_table, batch, unflushed_rows, .. } = &mut *self.kernel;
        let count = batch.add(simd, self.shape, self.data, short_keys);
        let PairBatch { deferred, lines, key_lengths, mantissas, .. } = &mut **batch;
        let key_of = |row: usize| {
            let row = row % MAX_LINES; // Spares two bounds checks.
            LongKey::new(&self.data[lines.start(row)..], key_lengths[row] as usize)
        };
        *unflushed_rows += lines.rows();
        long_table.add(simd, &mut deferred[..count], key_of, mantissas)
    }

    /// Offers a hot table the key of a row, if its value was read and its key is one field. Returns whether it did.
    #[inline(always)]
    fn admit<S: Simd>(&mut self, simd: S, row: usize, start: usize) -> bool {
        let PairKernel { short_keys, long_table, batch, separator, encoding, scale, .. } =
            &mut *self.kernel;
        let (text, length) =
            (&self.data[start..], (batch.key_lengths[row] as usize).wrapping_sub(1));
        let is_short = length < SHORT_KEY;
        let has_room = if is_short {
            !short_keys.table.is_full()
        } else {
            long_table.accepts(length.wrapping_add(1))
        };
        // Later rows that match this key exactly need no checks of their own, so check it fully here.
        if !has_room
            || first_match(simd, text, *separator) != Some(length)
            || Some(text[0]) == self.pipeline.layout.comment_mark()
        {
            return false;
        }
        let groups = &mut self.grouper.groups;
        // The table knows a key as it is written, and its group knows it in UTF-8.
        let group = match &text[..length] {
            key if encoding.keeps(key) => groups.id(key),
            key => match encoding.decode(key) {
                Ok(decoded) => groups.id(decoded.as_bytes()),
                Err(_) => return false,
            },
        };
        if is_short {
            let mut key = [PADDING; SHORT_KEY];
            key[..=length].copy_from_slice(&text[..=length]);
            short_keys.table.admit(batch.hashes[row], key, group, groups, *scale);
        } else {
            long_table.admit(LongKey::new(text, length + 1), group, groups, *scale);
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

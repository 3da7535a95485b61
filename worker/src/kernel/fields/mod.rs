//! The kernel for rows of any width, with or without quotes.
//!
//! Structure first, values second: bit masks give the end of every field and row outside quotes.
//! Then a batch of rows is worked a column at a time, and only the wanted columns are looked at.
//! A row that any step has doubts about goes to the reference reader.

mod cells;
mod filter;
mod known_keys;
mod numbers;
mod quoting;
mod structure;

use brc_common::record::is_blank;
use brc_common::{Column, KeyHasher, Layout, Separator};
use cells::Cells;
use filter::Tester;
use known_keys::{KeyColumns, KnownKeys};
use structure::Structure;

use super::Kernel;
use super::simd::{Routine, Simd};
use crate::sink::{BATCH_ROWS, Batch, RowSet, Sink, Stop, Values};

pub struct FieldKernel {
    structure: Box<Structure>,
    /// For each wanted column, once, from left to right.
    cells: Vec<Cells>,
    /// Where each key column is among those.
    key_places: Vec<usize>,
    /// The numbers of the column that a filter is testing.
    tested: Values,
    known_keys: KnownKeys,
    batch: Batch,
}

impl FieldKernel {
    pub fn new(fields: usize, hasher: KeyHasher) -> Self {
        Self {
            structure: Structure::new(),
            cells: Vec::new(),
            key_places: Vec::new(),
            tested: Values::default(),
            known_keys: KnownKeys::new(std::array::from_fn(|index| {
                hasher.hash(&index.to_le_bytes())
            })),
            batch: Batch::new(fields),
        }
    }

    pub fn prepare(&mut self, layout: &Layout) {
        let mut wanted: Vec<usize> = layout.wanted().map(|column| column.index).collect();
        wanted.sort_unstable();
        wanted.dedup();
        self.cells.clear();
        self.cells.extend(wanted.into_iter().map(Cells::new));
        self.key_places = layout.keys.iter().map(|column| place(&self.cells, column)).collect();
    }

    /// Forgets every key, as the sink's groups have.
    pub fn clear(&mut self) {
        self.known_keys.clear();
    }

    /// Takes a batch of rows from the start of `data`, in the layout that was prepared for, and returns its length.
    pub fn scan(
        &mut self,
        kernel: Kernel,
        layout: &Layout,
        data: &[u8],
        sink: &mut Sink,
    ) -> Result<usize, Stop> {
        let Separator::Byte(separator) = layout.dialect.separator else { return Ok(0) };
        kernel.run(Scan { kernel: self, layout, separator, data, sink }).unwrap_or(Ok(0))
    }
}

#[inline(always)]
fn place(cells: &[Cells], column: &Column) -> usize {
    cells.partition_point(|cells| cells.column < column.index)
}

struct Scan<'a> {
    kernel: &'a mut FieldKernel,
    layout: &'a Layout,
    separator: u8,
    data: &'a [u8],
    sink: &'a mut Sink,
}

impl Routine for Scan<'_> {
    type Output = Result<usize, Stop>;

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> Self::Output {
        let count =
            self.kernel.structure.find(simd, &self.layout.dialect, self.separator, self.data);
        if count == 0 {
            return Ok(0);
        }
        let shaped = self.well_shaped(count);
        let located = self.locate_cells(simd, shaped);
        let (passed, filtered) = self.filter(simd, located);
        let valued = self.read_values(simd, passed);
        let taken = self.read_keys(simd, valued);
        self.settle(count, taken, filtered)
    }
}

impl Scan<'_> {
    /// The rows that have the right number of fields, and are not comments, blank or bare separators.
    #[inline(always)]
    fn well_shaped(&self, count: usize) -> RowSet {
        let Structure { field_ends, row_starts, .. } = &*self.kernel.structure;
        let is_filler =
            |&byte: &u8| byte == self.separator || is_blank(byte) || matches!(byte, b'\r' | b'\n');
        let comment = self.layout.dialect.comment.unwrap_or(self.separator);
        let (mut rows, mut before) = (RowSet::before(count), 0);
        for row in 0..count.min(BATCH_ROWS) {
            let (start, end) = (usize::from(row_starts[row]), row_starts[row + 1]);
            let (fields, first) = (field_ends.rank(end - 1), self.data[start]);
            let may_hold_no_data = (first <= b' ') | (first == self.separator) | (first == comment);
            if fields - before != self.layout.columns
                || may_hold_no_data
                    && (Some(first) == self.layout.dialect.comment
                        || self.data[start..end.into()].iter().all(is_filler))
            {
                rows.remove(row);
            }
            before = fields;
        }
        rows
    }

    /// Returns the rows whose wanted cells are all slices of the input.
    #[inline(always)]
    fn locate_cells<S: Simd>(&mut self, simd: S, mut rows: RowSet) -> RowSet {
        let FieldKernel { structure, cells, .. } = &mut *self.kernel;
        // For each row, where the field `column` starts.
        let mut cursors: [u16; BATCH_ROWS] = std::array::from_fn(|row| structure.row_starts[row]);
        let mut column = 0;
        for cells in cells {
            cells.locate(
                simd,
                &structure.field_ends,
                rows,
                &mut cursors,
                (cells.column - column) as u32,
            );
            column = cells.column + 1;
            if column == self.layout.columns && self.layout.dialect.line_end == b'\n' {
                cells.trim_returns(self.data, rows);
            }
            if let Some(quote) = self.layout.dialect.quote.filter(|_| structure.has_quotes) {
                let quoted = cells.unquote(simd, self.data, rows, quote);
                if structure.has_doubled_quotes {
                    rows = rows.without(cells.with_quotes(simd, self.data, quoted, quote));
                }
            }
        }
        rows
    }

    /// Returns the rows that pass every filter, and those that do not. A row with a bad cell is in neither.
    #[inline(always)]
    fn filter<S: Simd>(&mut self, simd: S, mut rows: RowSet) -> (RowSet, RowSet) {
        let FieldKernel { cells, tested, .. } = &mut *self.kernel;
        let (rules, numbers) = (&self.sink.rules, &self.layout.dialect.numbers);
        let (mut tester, mut passed) =
            (Tester { rules, numbers, data: self.data, values: tested }, rows);
        for test in &rules.tests {
            let (passing, bad) = tester.test(simd, test, &cells[place(cells, &test.column)], rows);
            (passed, rows) = (passed.and(passing), rows.without(bad));
        }
        (passed.and(rows), rows.without(passed))
    }

    /// Returns the rows whose values are all numbers or missing.
    #[inline(always)]
    fn read_values<S: Simd>(&mut self, simd: S, mut rows: RowSet) -> RowSet {
        let FieldKernel { cells, batch, .. } = &mut *self.kernel;
        for (column, values) in self.layout.values.iter().zip(&mut batch.values) {
            let (cells, format) = (&cells[place(cells, column)], &self.layout.dialect.numbers);
            rows = rows.without(numbers::read(simd, cells, self.data, rows, format, values));
        }
        rows
    }

    /// Returns the rows that have a group, or a key to find one by.
    #[inline(always)]
    fn read_keys<S: Simd>(&mut self, simd: S, mut rows: RowSet) -> RowSet {
        let FieldKernel { cells, key_places, batch, known_keys, .. } = &mut *self.kernel;
        let (rules, numbers, data) = (&self.sink.rules, &self.layout.dialect.numbers, self.data);
        let columns = KeyColumns {
            columns: &self.layout.keys,
            places: key_places,
            cells,
            data,
            rules,
            numbers,
        };
        if self.sink.groups.len() <= known_keys::MAX_GROUPS {
            batch.grouped = known_keys.find(simd, &columns, rows, &mut batch.ids);
        }
        'rows: for row in rows.without(batch.grouped) {
            for (index, (column, cells)) in columns.iter().enumerate() {
                let (cell, is_last) = (cells.get(data, row), index + 1 == key_places.len());
                if rules
                    .push_key_cell(&mut batch.keys, cell, column.bucket, numbers, is_last)
                    .is_err()
                {
                    batch.keys.abandon_key();
                    rows.remove(row);
                    continue 'rows;
                }
            }
            batch.keys.end_key();
        }
        rows
    }

    /// Gives the sink the rows that were taken, and has it read those that were not filtered out either.
    #[inline(always)]
    fn settle(self, mut count: usize, taken: RowSet, filtered: RowSet) -> Result<usize, Stop> {
        let Self {
            kernel: FieldKernel { structure, batch, known_keys, .. },
            layout,
            data,
            sink,
            ..
        } = self;
        let start = |row: usize| usize::from(structure.row_starts[row]);
        for row in RowSet::before(count).without(taken).without(filtered) {
            let text = &data[start(row)..start(row + 1)];
            // Quotes in a comment mean nothing. If they hid its end, the masks are wrong from here on.
            let is_comment = text.first().copied() == layout.dialect.comment;
            if is_comment && structure.lines_before(row + 1) > structure.lines_before(row) + 1 {
                count = row;
                break;
            }
            sink.read_line(layout, text, structure.lines_before(row))
                .inspect_err(|_| batch.clear())?;
        }
        batch.rows = taken.and(RowSet::before(count));
        sink.tally.lines += structure.lines_before(count);
        sink.tally.filtered_rows += filtered.and(RowSet::before(count)).size() as u64;
        let new = batch.rows.without(batch.grouped);
        sink.take_batch(batch);
        if sink.groups.len() <= known_keys::MAX_GROUPS {
            known_keys.learn(new, &batch.ids);
        }
        Ok(start(count))
    }
}

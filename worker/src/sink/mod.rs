//! Where rows end up: in a group, or among the bad rows.

mod batch;
mod cell;
mod problem;
mod rules;
mod spill;

pub use batch::{BATCH_ROWS, Batch, CACHED_GROUPS, RowSet, Values};
use brc_common::record::{Kind, Next, Record};
use brc_common::{
    BadRow, Column, Extras, Fixed, Groups, KeyHasher, Layout, OnError, Partial, Query, Tally,
};
pub use cell::Cell;
use problem::BadCell;
pub use rules::{Operand, Rules, Test};
use spill::Spill;
pub use spill::Spilled;

/// The scan must end: its last bad row says why.
#[derive(Debug, PartialEq, Eq)]
pub struct Stop;

pub struct Sink {
    pub groups: Groups,
    /// Of the current part of a file. `lines` counts up to the row being read.
    pub tally: Tally,
    pub bad_rows: Vec<BadRow>,
    pub rules: Rules,
    /// The memory that bad rows have taken since the last drain.
    pub bad_row_bytes: usize,
    on_error: OnError,
    pub extras: Extras,
    record: Record,
    /// Rows that came one at a time.
    batch: Batch,
    spill: Spill,
}

impl Sink {
    pub fn new(query: &Query, hasher: KeyHasher, spill_bytes: usize) -> Self {
        Self {
            groups: Groups::new(hasher, query.fields),
            tally: Tally::default(),
            bad_rows: Vec::new(),
            bad_row_bytes: 0,
            on_error: query.on_error,
            record: Record::default(),
            rules: Rules::new(query),
            extras: query.extras,
            batch: Batch::new(query.fields),
            spill: Spill::new(spill_bytes),
        }
    }

    /// Reads one record by the reference rules. Returns its length, or zero if it is incomplete.
    pub fn read_record(
        &mut self,
        layout: &Layout,
        data: &[u8],
        at_end: bool,
    ) -> Result<usize, Stop> {
        let length = self.read_uncounted(layout, data, at_end, 0)?;
        self.tally.lines +=
            memchr::memchr_iter(layout.dialect.line_end, &data[..length]).count() as u64;
        Ok(length)
    }

    /// Reads a whole record, `lines_ahead` past those counted so far. The caller counts its lines.
    #[cold]
    pub fn read_line(
        &mut self,
        layout: &Layout,
        line: &[u8],
        lines_ahead: u64,
    ) -> Result<(), Stop> {
        self.read_uncounted(layout, line, false, lines_ahead).map(drop)
    }

    /// Takes and counts the rows that a kernel has read.
    #[inline(always)]
    pub fn take_batch(&mut self, batch: &mut Batch) {
        self.tally.rows += batch.rows.size() as u64;
        batch.flush(&mut self.groups, self.extras, Some(&mut self.spill));
    }

    /// Takes a row that a kernel has read and will count, unless its key needs the reference reader.
    #[inline(always)]
    #[must_use]
    pub fn take_pair(&mut self, key: Cell, value: Fixed) -> bool {
        if !self.rules.can_decode(key) {
            return false;
        }
        let row = self.batch.next_row();
        self.batch.keys.push_cell(key, true);
        self.batch.values[0].set_fixed(row, value);
        self.end_row();
        true
    }

    /// Takes out the statistics of every row so far.
    pub fn drain(&mut self) -> (Vec<Partial>, Spilled) {
        self.bad_row_bytes = 0;
        self.flush();
        (self.groups.drain(), self.spill.take())
    }

    fn read_uncounted(
        &mut self,
        layout: &Layout,
        data: &[u8],
        at_end: bool,
        lines_ahead: u64,
    ) -> Result<usize, Stop> {
        let lines_before = self.tally.lines + lines_ahead;
        let (length, kind) = match self.record.read(&layout.dialect, data, at_end) {
            Next::Record { length, kind } => (length, kind),
            Next::Incomplete => return Ok(0),
            // It cannot be skipped, as its end is unknown.
            Next::TooLong => {
                return Err(self.stop_at(lines_before, problem::too_long(layout, data)));
            }
        };
        let Some(message) = self.take_record(layout, kind, &data[..length]) else {
            return Ok(length);
        };
        let OnError::Skip { report } = self.on_error else {
            return Err(self.stop_at(lines_before, message));
        };
        // A stray quote swallows every row up to the next one, and skipping would lose them silently.
        if matches!(kind, Kind::OpenQuote(_) | Kind::TextAfterQuote(_))
            && data[..length - 1].contains(&layout.dialect.line_end)
        {
            return Err(self.stop_at(lines_before, message));
        }
        self.tally.bad_rows += 1;
        if (self.bad_rows.len() as u64) < report {
            self.bad_row_bytes += size_of::<BadRow>() + message.capacity() + length;
            self.bad_rows.push(BadRow {
                segment: 0,
                lines_before,
                message,
                text: data[..length].to_vec(),
            });
        }
        Ok(length)
    }

    fn stop_at(&mut self, lines_before: u64, message: String) -> Stop {
        self.tally.bad_rows += 1;
        self.bad_rows.push(BadRow { segment: 0, lines_before, message, text: Vec::new() });
        Stop
    }

    /// Returns what is wrong with the record, if anything.
    fn take_record(&mut self, layout: &Layout, kind: Kind, text: &[u8]) -> Option<String> {
        if let Some(message) = problem::misshapen(layout, &self.record, kind, text) {
            return Some(message);
        }
        self.tally.bare_separator_rows += u64::from(kind == Kind::BareSeparators);
        if kind != Kind::Fields {
            return None;
        }
        match fill_row(&mut self.batch, &self.rules, layout, &self.record) {
            Ok(true) => {
                self.tally.rows += 1;
                self.end_row();
            }
            Ok(false) => self.tally.filtered_rows += 1,
            Err((column, bad)) => {
                self.batch.abandon_row();
                return Some(bad.describe(
                    column,
                    self.record.field(column.index),
                    &layout.dialect.numbers,
                ));
            }
        }
        None
    }

    #[inline(always)]
    fn end_row(&mut self) {
        if self.batch.end_row() {
            self.flush();
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        self.batch.flush(&mut self.groups, self.extras, Some(&mut self.spill));
    }
}

/// Puts a record into the batch's next row if it passes the filters, and returns whether it does.
///
/// Every filter reads every row, so that their order changes nothing. Other cells are read only if all hold.
fn fill_row<'a>(
    batch: &mut Batch,
    rules: &'a Rules,
    layout: &'a Layout,
    record: &Record,
) -> Result<bool, (&'a Column, BadCell)> {
    let (numbers, row) = (&layout.dialect.numbers, batch.next_row());
    let mut passes = true;
    for test @ Test { column, .. } in &rules.tests {
        passes &=
            rules.passes(test, record.field(column.index), numbers).map_err(|bad| (column, bad))?;
    }
    if !passes {
        return Ok(false);
    }
    for (column, values) in layout.values.iter().zip(&mut batch.values) {
        let value = numbers.parse(record.field(column.index));
        if let Some(value) = value.map_err(|error| (column, BadCell::Value(error)))? {
            values.set(row, value);
        }
    }
    for (index, column) in layout.keys.iter().enumerate() {
        let (text, is_last) = (record.field(column.index), index + 1 == layout.keys.len());
        let pushed = rules.push_key_cell(
            &mut batch.keys,
            Cell::within(text, text.len()),
            column.bucket,
            numbers,
            is_last,
        );
        pushed.map_err(|bad| (column, bad))?;
    }
    Ok(true)
}

//! Reads a column of times, whose cells may be missing or bad.

use brc_common::time::TimeError;

use super::reader::TimeReader;
use crate::batch::{BadCell, Fault, Numbers, RowSet};
use crate::eval::context::Context;

pub struct TimeColumn {
    pub column: usize,
    pub reader: TimeReader,
    pub describe: fn(TimeError) -> BadCell,
}

impl TimeColumn {
    /// Replaces `out` with the microseconds since 1970 in UTC.
    pub fn read_instants(&mut self, context: &mut Context, rows: RowSet, out: &mut Numbers) {
        let timed = self.read(context, rows);
        out.clear();
        let in_range = self.reader.write_instants(context.parser.kernel, timed, out);
        self.reject_out_of_range(context, timed.without(in_range));
    }

    /// Leaves the seconds of the zone's clocks in the reader, and returns the rows that have one.
    pub fn read_local(&mut self, context: &mut Context, rows: RowSet) -> RowSet {
        let timed = self.read(context, rows);
        let in_range = self.reader.move_to_zone(timed);
        self.reject_out_of_range(context, timed.without(in_range));
        in_range
    }

    /// Returns the rows that hold a time. Each of the others has a missing value, or gets a fault.
    fn read(&mut self, context: &mut Context, rows: RowSet) -> RowSet {
        let (cells, kernel) = (context.batch.column(self.column), context.parser.kernel);
        // Markers of missing values are filtered out first only if one has digits, as no other could be read as a time.
        let wanted = if context.parser.format.has_numeric_missing_marker() {
            context.parser.present(cells, rows)
        } else {
            rows
        };
        let mut timed = self.reader.read(kernel, cells, wanted);
        let mut left = context.parser.present(cells, wanted.without(timed));
        while let Some(row) = left.into_iter().next() {
            left.remove(row);
            context.findings.by_reference.insert(row);
            match self.reader.learn(kernel, cells, row, left) {
                Ok(taken) => (timed, left) = (timed.or(taken), left.without(taken)),
                Err(error) => {
                    context.findings.add(row, Fault::Cell(self.column, (self.describe)(error)))
                }
            }
        }
        timed
    }

    fn reject_out_of_range(&self, context: &mut Context, rows: RowSet) {
        for row in rows {
            context
                .findings
                .add(row, Fault::Cell(self.column, BadCell::Time(TimeError::OutOfRange)));
        }
    }
}

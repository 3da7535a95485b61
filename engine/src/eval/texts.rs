//! Reads a column as text that may be missing.

use super::context::Context;
use crate::batch::RowSet;

pub struct TextColumn {
    pub column: usize,
    /// The rows that have a value.
    pub present: RowSet,
}

impl TextColumn {
    pub fn new(column: usize) -> Self {
        Self { column, present: RowSet::EMPTY }
    }

    /// Returns the rows that have no fault.
    pub fn read(&mut self, context: &mut Context, rows: RowSet) -> RowSet {
        self.present = context.parser.present(context.batch.column(self.column), rows);
        rows.without(self.present).or(context.decodable(self.column, self.present))
    }
}

//! What every step of one batch has at hand.

use brc_common::NumberFormat;
use brc_common::text::encoding::TextEncoding;

use super::numbers::{NumberColumn, Parser};
use crate::batch::{Batch, Findings, RowSet};

pub struct Context<'a> {
    pub batch: Batch<'a>,
    pub findings: &'a mut Findings,
    pub parser: &'a mut Parser,
    /// For the columns that write their numbers in a way of their own.
    pub unit_parsers: &'a mut [(usize, Box<Parser>)],
    /// For each column.
    pub encodings: &'a [TextEncoding],
}

impl Context<'_> {
    /// Returns the rows that hold a number or a missing value.
    pub fn read_numbers(&mut self, numbers: &mut NumberColumn, rows: RowSet) -> RowSet {
        let own = self.unit_parsers.iter_mut().find(|(column, _)| *column == numbers.column);
        numbers.read(
            own.map_or(&mut *self.parser, |(_, parser)| parser),
            self.batch,
            rows,
            self.findings,
        )
    }

    /// How a column writes its numbers.
    pub fn numbers_in(&self, column: usize) -> &NumberFormat {
        let own = self.unit_parsers.iter().find(|(own, _)| *own == column);
        &own.map_or(&*self.parser, |(_, parser)| parser).format
    }

    /// Those of `rows` that have no fault.
    #[inline]
    pub fn sound(&self, rows: RowSet) -> RowSet {
        rows.without(self.findings.faulty)
    }
}

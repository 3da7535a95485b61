//! What every step of one batch has at hand.

use brc_common::NumberFormat;
use brc_common::text::encoding::TextEncoding;

use super::numbers::{NumberColumn, Parser};
use crate::batch::{Batch, Findings, RowSet};
use crate::side::Paired;

pub struct Context<'a> {
    pub batch: Batch<'a>,
    pub findings: &'a mut Findings,
    pub parser: &'a mut Parser,
    /// For the columns that write their numbers in a way of their own.
    pub unit_parsers: &'a mut [(usize, Box<Parser>)],
    /// For each column.
    pub encodings: &'a [TextEncoding],
    /// For the source, and then for each join.
    pub paired: &'a [Paired],
    /// The line ends between the start of the scan and the batch.
    pub lines_before: u64,
}

/// The parts of a `Context` that last from batch to batch.
pub struct Readers {
    pub parser: Box<Parser>,
    pub unit_parsers: Vec<(usize, Box<Parser>)>,
    pub encodings: Vec<TextEncoding>,
    pub paired: Vec<Paired>,
    pub lines_before: u64,
}

impl Readers {
    pub fn context<'a>(&'a mut self, batch: Batch<'a>, findings: &'a mut Findings) -> Context<'a> {
        let Self { parser, unit_parsers, encodings, paired, lines_before } = self;
        Context {
            batch,
            findings,
            parser,
            unit_parsers,
            encodings,
            paired,
            lines_before: *lines_before,
        }
    }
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

//! What every step of one batch has at hand.

use brc_common::text::spelling::Spelling;
use brc_common::time::Zone;

use super::numbers::{NumberColumn, Parser};
use crate::batch::{BadCell, Batch, Findings, RowSet};

pub struct Context<'a> {
    pub batch: Batch<'a>,
    pub findings: &'a mut Findings,
    pub parser: &'a mut Parser,
    /// For the columns whose numbers carry a sign of their own.
    pub unit_parsers: &'a mut [(usize, Box<Parser>)],
    pub spelling: Spelling,
    pub zone: Option<&'a Zone>,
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

    /// Returns the rows whose cells are text in the encoding that was named, if one was.
    pub fn decodable(&mut self, column: usize, mut rows: RowSet) -> RowSet {
        if self.spelling.encoding.is_some() {
            let cells = self.batch.column(column);
            for row in rows.into_iter().filter(|&row| !self.spelling.can_decode(cells.get(row))) {
                self.findings.reject(&mut rows, row, column, BadCell::Encoding);
            }
        }
        rows
    }
}

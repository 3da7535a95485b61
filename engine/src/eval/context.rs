//! What every step of one batch has at hand.

use brc_common::text::spelling::Spelling;

use super::numbers::Parser;
use crate::batch::{BadCell, Batch, Findings, RowSet};

pub struct Context<'a> {
    pub batch: Batch<'a>,
    pub findings: &'a mut Findings,
    pub parser: &'a mut Parser,
    pub spelling: Spelling,
}

impl Context<'_> {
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

//! What the query makes of a row's cells: whether the row passes its filters, and which key it has.

use brc_common::spelling::{Spelling, decode};
use brc_common::time::{Minute, TimeError, TimeForm, TimeFormat, TimeUnit};
use brc_common::{Column, Comparison, Decimal, Filter, Layout, NumberFormat, Query};

use super::batch::Keys;
use super::cell::Cell;
use super::problem::BadCell;

pub struct Rules {
    time_format: TimeFormat,
    pub spelling: Spelling,
    /// Those of the layout that was prepared for.
    pub tests: Vec<Test>,
}

/// A filter, with its operand in the form in which it is compared.
pub struct Test {
    pub column: Column,
    pub comparison: Comparison,
    pub operand: Operand,
}

pub enum Operand {
    Number(Decimal),
    Text(String),
}

impl Rules {
    pub fn new(query: &Query) -> Self {
        Self { time_format: query.time_format.clone(), spelling: query.spelling, tests: Vec::new() }
    }

    pub fn prepare(&mut self, layout: &Layout) {
        let test = |filter: &Filter| {
            let text = || Operand::Text(self.spelling.plain(&filter.operand).into());
            let operand = filter.number(&layout.dialect.numbers).map_or_else(text, Operand::Number);
            Test { column: filter.column.clone(), comparison: filter.comparison, operand }
        };
        self.tests = layout.filters.iter().map(test).collect();
    }

    #[inline(always)]
    pub fn passes(
        &self,
        test: &Test,
        text: &[u8],
        numbers: &NumberFormat,
    ) -> Result<bool, BadCell> {
        let order = match &test.operand {
            Operand::Number(operand) => {
                numbers.parse(text).map_err(BadCell::Tested)?.map(|value| value.cmp(operand))
            }
            Operand::Text(operand) => {
                Some(self.spelling.compare(text, operand).ok_or(BadCell::Encoding)?)
            }
        };
        Ok(order.is_some_and(|order| test.comparison.accepts(order)))
    }

    /// Whether a cell is text in the encoding that was named, if one was.
    #[inline(always)]
    pub fn can_decode(&self, cell: Cell) -> bool {
        let encoding = self.spelling.encoding;
        encoding.is_none() || cell.text().is_ascii() || decode(cell.text(), encoding).is_some()
    }

    /// Appends a cell of a key column, or the name of its time bucket.
    #[inline(always)]
    pub fn push_key_cell(
        &self,
        keys: &mut Keys,
        cell: Cell,
        bucket: Option<TimeUnit>,
        numbers: &NumberFormat,
        is_last: bool,
    ) -> Result<(), BadCell> {
        let Some(unit) = bucket else {
            keys.push_cell(cell, is_last);
            return if self.can_decode(cell) { Ok(()) } else { Err(BadCell::Encoding) };
        };
        // Rows with no time make up the group of the empty key.
        let minute = self.time(cell.text(), unit, numbers).map_err(BadCell::Time)?;
        let name = minute
            .as_ref()
            .map_or(Cell::within(&[], 0), |minute| Cell::within(minute, unit.length()));
        keys.push_cell(name, is_last);
        Ok(())
    }

    /// The minute of a cell that is to go into buckets of `unit`, or `None` if it is a missing value.
    pub fn time(
        &self,
        text: &[u8],
        unit: TimeUnit,
        numbers: &NumberFormat,
    ) -> Result<Option<Minute>, TimeError> {
        (!numbers.is_missing(text)).then(|| self.time_format.read(text, unit)).transpose()
    }

    /// A quick way to read the times that are written like `sample`, if none of them can be a missing value.
    pub fn time_form(&self, sample: &[u8], numbers: &NumberFormat) -> Option<TimeForm> {
        let is_time = |marker: &Vec<u8>| self.time_format.form_of(marker).is_some();
        self.time_format.form_of(sample).filter(|_| !numbers.missing.iter().any(is_time))
    }
}

//! The columns of the output, and the cells of one group.

use brc_common::{Groups, Summary, key};

use super::Format;
use super::order::{self, Row};
use crate::question::{Aggregate, Value};

/// What is printed, and how.
pub struct Report {
    pub(super) format: Format,
    pub(super) header: Vec<String>,
    /// One for each name in the header. The first `keys` are key columns.
    pub(super) sources: Vec<Source>,
    pub(super) keys: usize,
    pub(super) sort: Option<Source>,
    pub(super) is_descending: bool,
    pub(super) limit: usize,
    pub(super) places: Option<u32>,
    pub(super) guards_formulas: bool,
}

/// Where an output column's cells come from.
#[derive(Clone, Copy)]
pub enum Source {
    Key(usize),
    Rows,
    /// Of the value column with this index.
    Statistic(usize, Aggregate),
}

impl Source {
    /// `None` for a key, and for a statistic of no values.
    #[inline(always)]
    pub fn value(self, rows: u64, summaries: &[Summary]) -> Option<Value> {
        match self {
            Self::Key(_) => None,
            Self::Rows => Some(Value::Count(rows)),
            Self::Statistic(field, aggregate) => aggregate.finish(rows, &summaries[field]),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    /// UTF-8.
    Text(&'a [u8]),
    Number(&'a Value),
    Empty,
}

impl Report {
    /// Whether values are cut to one decimal, which no flag asked for.
    pub fn rounds_unasked(&self) -> bool {
        self.format.is_brc() && self.places.is_none()
    }

    /// Visits each cell of each row in order, with its column.
    #[inline]
    pub(super) fn for_each_cell(
        &self,
        groups: &[Groups],
        rows: &[Row],
        mut visit: impl FnMut(usize, Cell),
    ) {
        for row in order::fetched(rows, groups) {
            key::cells(row.key(groups), self.keys)
                .enumerate()
                .for_each(|(column, cell)| visit(column, Cell::Text(cell)));
            let (count, summaries) = (row.rows(groups), row.summaries(groups));
            for (column, &source) in self.sources.iter().enumerate().skip(self.keys) {
                visit(
                    column,
                    source.value(count, summaries).as_ref().map_or(Cell::Empty, Cell::Number),
                );
            }
        }
    }

    pub(super) fn header_cells(&self) -> impl Iterator<Item = (usize, Cell<'_>)> {
        self.header.iter().map(|name| Cell::Text(name.as_bytes())).enumerate()
    }

    pub(super) fn is_last(&self, column: usize) -> bool {
        column + 1 == self.header.len()
    }
}

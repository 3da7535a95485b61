//! The columns of the output, and the cells of one group.

use brc_common::{Groups, Summary, key};

use super::Format;
use super::order::Row;
use crate::question::{Aggregate, Value};

/// Groups are fetched this many at a time, so that their cache misses overlap.
const FETCH_ROWS: usize = 64;

/// What is printed, and how.
pub struct Report {
    pub format: Format,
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
    #[inline]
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
    /// Visits each cell of each row in order, with its column.
    #[inline]
    pub(super) fn for_each_cell(
        &self,
        groups: &[Groups],
        rows: &[Row],
        mut visit: impl FnMut(usize, Cell),
    ) {
        let (mut entries, mut keys, mut summaries) = (Vec::new(), Vec::new(), Vec::new());
        for rows in rows.chunks(FETCH_ROWS) {
            entries.clear();
            entries.extend(rows.iter().map(|row| (row.key(groups), row.rows(groups))));
            keys.clear();
            entries.iter().for_each(|(key, _)| keys.extend_from_slice(key));
            summaries.clear();
            rows.iter().for_each(|row| summaries.extend_from_slice(row.summaries(groups)));
            let (fields, mut key_end) = (summaries.len() / rows.len(), 0);
            for (index, &(key, rows)) in entries.iter().enumerate() {
                let key = &keys[key_end..][..key.len()];
                key_end += key.len();
                key::cells(key, self.keys)
                    .enumerate()
                    .for_each(|(column, cell)| visit(column, Cell::Text(cell)));
                for (column, source) in self.sources.iter().enumerate().skip(self.keys) {
                    let value = source.value(rows, &summaries[index * fields..][..fields]);
                    visit(column, value.as_ref().map_or(Cell::Empty, Cell::Number));
                }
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

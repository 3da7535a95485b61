//! The unit in which a table is read.

use super::cell::{Cell, cells, split_cell};

/// Some consecutive rows of a table.
pub struct Batch {
    /// No row comes before it.
    pub is_first: bool,
    columns: usize,
    rows: Vec<u8>,
}

impl Batch {
    /// `rows` are whole rows of `columns` cells each, end to end.
    pub fn new(rows: Vec<u8>, columns: usize, is_first: bool) -> Self {
        Self { is_first, columns, rows }
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.rows.len()
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The cells of each row.
    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.rows[..];
        std::iter::from_fn(move || {
            let all = rest;
            (0..self.columns.max(1)).try_for_each(|_| split_cell(&mut rest).map(drop))?;
            Some(&all[..all.len() - rest.len()])
        })
    }

    /// Visits each cell, row by row, with the index of its column.
    #[inline(always)]
    pub fn for_each_cell<'a>(&'a self, mut visit: impl FnMut(usize, Cell<'a>)) {
        let mut column = 0;
        for cell in cells(&self.rows) {
            visit(column, cell);
            column = if column + 1 == self.columns { 0 } else { column + 1 };
        }
    }
}

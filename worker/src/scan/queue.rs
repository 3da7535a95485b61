//! Rows on their way into the general table.
//!
//! They go in a batch at a time, stage by stage, so that the cache misses of many rows overlap.

use brc_common::{Decimal, Fixed, Groups, LOOKUP_BATCH};

use super::Cell;

pub enum Value {
    Missing,
    Fixed(Fixed),
    Wide(Box<Decimal>),
}

pub struct Queue {
    fields: usize,
    rows: usize,
    keys: Vec<u8>,
    /// Row `i`'s key lies between bounds `i` and `i + 1`.
    bounds: [usize; LOOKUP_BATCH + 1],
    /// `fields` for each row.
    values: Vec<Value>,
}

impl Queue {
    pub fn new(fields: usize) -> Self {
        Self { fields, rows: 0, keys: Vec::new(), bounds: [0; _], values: Vec::new() }
    }

    #[inline(always)]
    pub fn push_value(&mut self, value: Value) {
        self.values.push(value);
    }

    #[inline(always)]
    pub fn push_key_cell(&mut self, cell: Cell, is_last: bool) {
        if !is_last {
            brc_common::key::push_length(&mut self.keys, cell.text().len());
        }
        cell.append_to(&mut self.keys);
    }

    /// Forgets what was pushed since the last row ended.
    #[cold]
    pub fn abandon_row(&mut self) {
        self.keys.truncate(self.bounds[self.rows]);
        self.values.truncate(self.rows * self.fields);
    }

    #[inline(always)]
    pub fn end_row(&mut self, groups: &mut Groups) {
        self.rows += 1;
        self.bounds[self.rows] = self.keys.len();
        if self.rows == LOOKUP_BATCH {
            self.flush(groups);
        }
    }

    pub fn flush(&mut self, groups: &mut Groups) {
        let ids =
            groups.look_up(self.rows, |row| &self.keys[self.bounds[row]..self.bounds[row + 1]]);
        let mut values = self.values.iter();
        for &id in &ids[..self.rows] {
            for (summary, value) in groups.add_rows(id, 1).iter_mut().zip(&mut values) {
                match value {
                    Value::Fixed(fixed) => summary.add_fixed(*fixed),
                    Value::Wide(wide) => summary.add(wide),
                    Value::Missing => {}
                }
            }
        }
        self.rows = 0;
        self.keys.clear();
        self.values.clear();
    }
}

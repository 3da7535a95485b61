//! Rows on their way into the general table.
//!
//! They go in a batch at a time, stage by stage, so that the cache misses of many rows overlap.

use brc_common::{Decimal, Fixed, Groups, LOOKUP_BATCH};

use super::Cell;
use super::spill::Spill;

/// With more groups than this, rows are spilled while there is room.
pub const CACHED_GROUPS: usize = if cfg!(any(test, fuzzing)) { 20 } else { 1 << 16 };

pub enum Value {
    Missing,
    Fixed(Fixed),
    Wide(Box<Decimal>),
}

pub struct Queue {
    pub spill: Spill,
    fields: usize,
    rows: usize,
    keys: Vec<u8>,
    /// Row `i`'s key lies between bounds `i` and `i + 1`.
    bounds: [usize; LOOKUP_BATCH + 1],
    /// `fields` for each row.
    values: Vec<Value>,
}

impl Queue {
    pub fn new(fields: usize, spill_bytes: usize) -> Self {
        Self {
            spill: Spill::new(spill_bytes),
            fields,
            rows: 0,
            keys: Vec::new(),
            bounds: [0; _],
            values: Vec::new(),
        }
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
        cell.append_to::<32>(&mut self.keys);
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
        let key = |row: usize| {
            Cell::within(&self.keys[self.bounds[row]..], self.bounds[row + 1] - self.bounds[row])
        };
        let values = |row: usize| &self.values[row * self.fields..][..self.fields];
        let mut hashes = [0; LOOKUP_BATCH];
        for (row, hash) in hashes[..self.rows].iter_mut().enumerate() {
            *hash = groups.hasher().hash(key(row).text());
        }
        let mut first = 0;
        if groups.len() > CACHED_GROUPS {
            first = (0..self.rows)
                .take_while(|&row| self.spill.push(hashes[row], key(row), values(row)))
                .count();
        }
        let ids = groups.look_up(&hashes[first..self.rows], |index| key(first + index).text());
        for (row, &id) in (first..self.rows).zip(&ids) {
            for (summary, value) in groups.add_rows(id, 1).iter_mut().zip(values(row)) {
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

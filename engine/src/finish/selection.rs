//! Picks from sorted rows those that are in the result: `DISTINCT`, the offset and the limit, also with `--per`.

use std::collections::HashSet;

use brc_common::plan::Order;
use brc_common::table::{Cell, Column, cells, write_value};
use brc_common::{Digits, Value};

pub struct Selection<'a> {
    order: &'a Order,
    /// For each column, how far its numbers will be rounded.
    digits: Vec<Digits>,
    /// With `--per`, the part of the sort key that the rows of the current run share.
    run: Vec<u8>,
    /// How many rows that run has had. Without `--per`, all rows are one run.
    count: u64,
    /// With `DISTINCT`, the rows so far.
    seen: HashSet<Vec<u8>>,
}

pub enum Verdict<'r> {
    /// With the row's cells.
    Keep(&'r [u8]),
    Skip,
    /// Neither this row nor any later one is in the result.
    End,
}

impl<'a> Selection<'a> {
    /// `DISTINCT` promises that no row is shown twice, so it compares numbers as they will be shown, with `digits`.
    pub fn new(order: &'a Order, columns: &[Column], digits: Digits) -> Self {
        let digits = columns.iter().map(|column| column.digits(digits)).collect();
        Self { order, digits, run: Vec::new(), count: 0, seen: HashSet::new() }
    }

    /// Takes each row in order, as a [`RowSorter`](super::RowSorter) was given it.
    #[inline(always)]
    pub fn judge<'r>(&mut self, sort_key: &[u8], mut row: &'r [u8]) -> Verdict<'r> {
        let order = self.order;
        let end = order.offset.saturating_add(order.limit.unwrap_or(u64::MAX));
        if order.per > 0
            && let Some((&length, cells)) = row.split_first_chunk()
        {
            let run = &sort_key[..usize::from_le_bytes(length)];
            if run != self.run {
                (self.run, self.count) = (run.into(), 0);
            }
            row = cells;
        } else if self.count >= end {
            return Verdict::End;
        }
        if order.is_distinct && !self.is_new(row) {
            return Verdict::Skip;
        }
        self.count += 1;
        if (order.offset..end).contains(&(self.count - 1)) {
            Verdict::Keep(row)
        } else {
            Verdict::Skip
        }
    }

    /// Equal numbers may differ in their bytes, as `1.0` and `1` do, or `2/4` and `1/2`. So each gets one form first.
    fn is_new(&mut self, row: &[u8]) -> bool {
        let mut shown = Vec::with_capacity(row.len());
        for (cell, &digits) in cells(row).zip(&self.digits) {
            let number = match cell {
                Cell::Number(number) => number.value().rounded(digits),
                // An interval is shown to the nanosecond.
                Cell::Interval(micros) => {
                    micros.value().rounded(Digits { places: Some(3), ..digits })
                }
                Cell::Null
                | Cell::Text(_)
                | Cell::List(_)
                | Cell::Truth(_)
                | Cell::Estimate(_)
                | Cell::Time(_) => {
                    cell.write(&mut shown);
                    continue;
                }
            };
            write_value(&Value::Exact(number.normalized()), &mut shown);
        }
        self.seen.insert(shown)
    }
}

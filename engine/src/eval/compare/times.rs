//! Compares a column of times with an instant.

use brc_common::time::{TimeFormat, TimeUnit};

use super::orders::Orders;
use crate::batch::{BadCell, RowSet};
use crate::eval::context::Context;
use crate::eval::times::TimeColumn;

pub struct TimeTest {
    times: TimeColumn,
    /// A second in UTC, and a nanosecond.
    operand: (i64, u32),
}

impl TimeTest {
    pub fn new(column: usize, format: &TimeFormat, operand: (i64, u32)) -> Self {
        Self {
            times: TimeColumn::new(column, format, TimeUnit::Year, BadCell::TestedTime),
            operand,
        }
    }

    pub fn order(&mut self, context: &mut Context, rows: RowSet, Orders(orders): &mut Orders) {
        let (_, timed) = self.times.read(context, rows);
        if let Some(zone) = context.zone {
            self.times.move_to_utc(zone, timed);
        }
        let ((second, nanosecond), cells) = (self.operand, context.batch.column(self.times.column));
        for row in timed {
            let order = self.times.seconds[row].cmp(&second);
            orders[row] =
                order.then_with(|| self.times.nanosecond(cells, row).cmp(&nanosecond)) as u8;
        }
    }
}

//! Names the buckets of a column of times.

use std::ops::Range;

use brc_common::time::calendar::{self, Minute};
use brc_common::time::{TimeError, TimeUnit};

use super::column::TimeColumn;
use crate::batch::{BadCell, Batch, ROWS, RowSet, Texts, Vector};
use crate::eval::context::Context;
use crate::eval::node::{Node, Nodes};

pub struct Buckets {
    times: TimeColumn,
    unit: TimeUnit,
    /// The bucket of the last row, which the next is likely to share.
    last: (Range<i64>, Minute),
    names: Texts,
    present: RowSet,
}

impl Buckets {
    pub fn new(times: TimeColumn, unit: TimeUnit) -> Self {
        Self { times, unit, last: (0..0, [0; _]), names: Texts::default(), present: RowSet::EMPTY }
    }

    fn read(&mut self, context: &mut Context, rows: RowSet) {
        let (mut rows, timed) = self.times.read(context, rows);
        if let Some(zone) = context.zone {
            self.times.move_to_zone(zone, timed);
            for row in timed.filter(|row| !calendar::SECONDS.contains(&self.times.seconds[row])) {
                context.findings.reject(
                    &mut rows,
                    row,
                    self.times.column,
                    BadCell::Time(TimeError::OutOfRange),
                );
            }
        }
        self.present = timed.and(rows);
        self.name(rows, self.present);
    }

    /// Rows with no time make up the group of the empty key.
    fn name(&mut self, rows: RowSet, timed: RowSet) {
        let Self {
            unit,
            times: TimeColumn { seconds, .. },
            last,
            names: Texts { arena, spans },
            ..
        } = self;
        let (room, mut used) = (arena.room((ROWS + 1) * size_of::<Minute>()), 0);
        room[..size_of::<Minute>()].copy_from_slice(&last.1);
        timed.each(
            #[inline(always)]
            |row| {
                if !last.0.contains(&seconds[row]) {
                    *last = unit.bucket_of(seconds[row]);
                    used += size_of::<Minute>();
                    room[used..][..size_of::<Minute>()].copy_from_slice(&last.1);
                }
                spans.set(row, used as u32, unit.length() as u32);
            },
        );
        rows.without(timed).into_iter().for_each(|row| spans.set(row, 0, 0));
    }
}

impl Node for Buckets {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        self.read(context, rows);
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Texts(self.names.cells(), self.present)
    }
}

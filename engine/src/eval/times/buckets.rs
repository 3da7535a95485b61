//! Names the buckets of a column of times.

use brc_common::plan::BucketLabel;
use brc_common::time::TimeUnit;

use super::column::TimeColumn;
use super::labels::Labels;
use crate::batch::{Batch, RowSet, Texts, Vector};
use crate::eval::context::Context;
use crate::eval::node::{Node, Nodes};

/// For a plan with no zone.
pub struct Buckets {
    times: TimeColumn,
    labels: Labels,
    names: Texts,
    present: RowSet,
}

impl Buckets {
    pub fn new(times: TimeColumn, unit: TimeUnit) -> Self {
        let labels = Labels::new(BucketLabel::Unit(unit).pattern()).expect("the pattern is plain");
        Self { times, labels, names: Texts::default(), present: RowSet::EMPTY }
    }
}

impl Node for Buckets {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        let timed = self.times.read_local(context, rows);
        // Rows with no time keep the empty cell, and so make up the group of the empty key.
        self.names.clear();
        let seconds = &self.times.reader.times.seconds;
        self.present = self.labels.write(timed, |row| seconds[row], &mut self.names);
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Texts(self.names.cells(), self.present)
    }
}

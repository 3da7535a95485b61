//! A result: typed columns, and rows of exact values that lie in sorted runs, in memory or spilled.

use brc_common::plan::{Order, Plan};
use brc_common::table::{Batch, Column};
use brc_common::time::Zone;
use brc_common::{Digits, Failure};
use brc_engine::finish::{Selection, Verdict};

use crate::sort::{Merged, Run, Runs};
use crate::state::Budget;

const BATCH_BYTES: usize = 128 << 10;

pub struct Table {
    pub columns: Vec<Column>,
    /// Its times are meant for the clocks of this zone. Without one, that is UTC.
    pub zone: Option<Zone>,
    /// Says which of the rows in the runs belong to the table.
    pub(super) order: Order,
    pub(super) runs: Runs,
}

/// The rows of a table, in its order.
pub struct Batches<'a> {
    /// `None` once no more rows are wanted.
    merged: Option<Merged<'a>>,
    selection: Selection<'a>,
    columns: usize,
    is_first: bool,
}

impl Table {
    /// The result of a plan that yields rows instead of groups. Any window functions must be evaluated already.
    pub(crate) fn of_rows(plan: &Plan, runs: Vec<Run>, budget: &Budget) -> Result<Self, Failure> {
        let mut columns = Column::of_plan(plan);
        columns.truncate(plan.window.as_ref().map_or(usize::MAX, |window| window.outputs.len()));
        let (order, runs) = (
            Order { per: 0, ..plan.order.clone() },
            Runs::new(runs, &budget.store, budget.part(12))?,
        );
        Ok(Self { columns, zone: plan.zone.clone(), order, runs })
    }

    /// Leaves out all but its first rows.
    pub fn truncate(&mut self, rows: u64) {
        self.order.limit = Some(self.order.limit.map_or(rows, |own| own.min(rows)));
    }

    /// Only the rows within an offset and a limit.
    pub(crate) fn within(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Reads it from its start, which can be done any number of times.
    ///
    /// No number is rounded here. `digits` says how the reader will round them, as `DISTINCT` compares rounded values.
    pub fn batches(&self, digits: Digits) -> Result<Batches<'_>, Failure> {
        Ok(Batches {
            merged: Some(self.runs.merged()?),
            selection: Selection::new(&self.order, &self.columns, digits),
            columns: self.columns.len(),
            is_first: true,
        })
    }
}

impl Batches<'_> {
    /// Returns whether more rows may follow.
    fn fill(&mut self, rows: &mut Vec<u8>) -> Result<bool, Failure> {
        let Some(merged) = &mut self.merged else { return Ok(false) };
        while rows.len() < BATCH_BYTES {
            let Some((sort_key, row)) = merged.next()? else { return Ok(false) };
            match self.selection.judge(sort_key, row) {
                Verdict::Keep(cells) => rows.extend_from_slice(cells),
                Verdict::Skip => {}
                Verdict::End => return Ok(false),
            }
        }
        Ok(true)
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Batch, Failure>;

    /// No batch is empty.
    fn next(&mut self) -> Option<Self::Item> {
        let mut rows = Vec::with_capacity(if self.is_first { 0 } else { BATCH_BYTES * 9 / 8 });
        let goes_on = self.fill(&mut rows);
        self.merged.take_if(|_| !matches!(goes_on, Ok(true)));
        let batch = Batch::new(rows, self.columns, std::mem::take(&mut self.is_first));
        goes_on.map(|_| Some(batch).filter(|batch| batch.size() > 0)).transpose()
    }
}

//! A run's result. The engine finishes the groups; this gives it threads, and room to sort and spill.

mod table;

use brc_common::plan::{Order, Plan};
use brc_common::table::Column;
use brc_common::{Digits, Note, Result, Tally};
use brc_engine::SinkContents;
use brc_engine::finish::{Finished, Finisher, Totals, description};
use brc_engine::state::Groups;
pub use table::{Batches, Table};

use crate::observer::Observer;
use crate::sort::{Runs, Sorter};
use crate::state::{Budget, Closed};

pub struct Answer {
    pub table: Table,
    has_finer_values: bool,
    groups: usize,
}

impl Answer {
    /// Finishes and sorts all groups, once they are shown to hold the rows that the scan counted.
    ///
    /// Every error of an expression shows here, before any row is printed.
    pub(crate) fn new(
        plan: &Plan,
        state: Closed,
        tally: &Tally,
        observer: &dyn Observer,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let totals = totals(plan, &state)?;
        let (runs, finished) = finish(plan, state, totals, observer)?;
        finished.prove(tally)?;
        Self::of_rows(plan, runs, &finished, notes)
    }

    pub(crate) fn of_rows(
        plan: &Plan,
        runs: Runs,
        finished: &Finished,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        notes.extend(finished.notes(plan)?);
        let table = Table {
            columns: Column::of_plan(plan),
            zone: plan.zone.clone(),
            order: plan.order.clone(),
            runs,
        };
        Ok(Self { table, has_finer_values: finished.has_finer_values(), groups: finished.groups() })
    }

    /// Turns the answer to a describing plan into one with the columns of [`Column::of_description`].
    pub(crate) fn into_description(
        self,
        fixed: &[String],
        budget: &Budget,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let batches: Vec<_> = self.table.batches(Digits::PRINTED)?.collect::<Result<_, _>>()?;
        let rows = description::rows(&batches, fixed, notes)?;
        let mut sorter = Sorter::new(&budget.store, budget.sort_room(1), usize::MAX);
        (0u64..).zip(&rows).try_for_each(|(place, row)| sorter.push(&place.to_be_bytes(), row))?;
        let runs = Runs::new(sorter.finish()?, &budget.store, budget.part(6))?;
        let table = Table {
            columns: Column::of_description(),
            order: Order::default(),
            runs,
            ..self.table
        };
        Ok(Self { table, has_finer_values: false, groups: rows.len() })
    }

    /// The number of groups, before any limit is applied.
    pub fn groups(&self) -> usize {
        self.groups
    }

    /// In the challenge's order, whether some value was written with more than one decimal.
    pub fn has_finer_values(&self) -> bool {
        self.has_finer_values
    }
}

/// Makes sorted rows of some groups. `totals` are those of all groups.
pub(crate) fn finish(
    plan: &Plan,
    state: Closed,
    totals: Totals,
    observer: &dyn Observer,
) -> Result<(Runs, Finished)> {
    let (budget, finisher) =
        (state.context.budget.clone(), Finisher::new(plan, &state.seen, totals));
    let (room, needed) = (budget.sort_room(state.lanes()), plan.order.rows_needed());
    let lanes = state.visit(
        || (Sorter::new(&budget.store, room, needed), Finished::new(plan)),
        |(sorter, finished), groups| finisher.finish(groups, sorter, finished),
        |done, count| observer.finished(done, count),
    )?;
    let (mut finished, mut runs) = (Finished::new(plan), Vec::new());
    for (sorter, of_lane) in lanes {
        runs.extend(sorter.finish()?);
        finished.add(of_lane);
    }
    Ok((Runs::new(runs, &budget.store, budget.part(6))?, finished))
}

/// Takes a pass of its own over all groups, if the plan needs any total.
fn totals(plan: &Plan, state: &Closed) -> Result<Totals> {
    let mut totals = Totals::new(plan);
    if totals.are_wanted() {
        let add = |totals: &mut Totals, groups: &mut Groups| {
            totals.add_groups(groups, plan);
            Ok(())
        };
        let lanes = state.clone().visit(|| Totals::new(plan), add, |_, _| {})?;
        lanes.iter().for_each(|of_lane| totals.add(of_lane));
    }
    Ok(totals)
}

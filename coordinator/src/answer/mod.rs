//! A run's result. Its readers see sorted batches of cells, and never a table of groups.

mod sorted;

use std::sync::Arc;

use brc_common::plan::{Order, Plan};
use brc_common::{Failure, Note, Result, Tally};
use brc_engine::SinkContents;
pub use brc_engine::finish::description::HEADER as DESCRIPTION;
pub use brc_engine::finish::{Batch, Cell, Rounding};
use brc_engine::finish::{Finished, Finisher, Totals, description};
use brc_engine::state::Groups;
pub use sorted::Batches;

use crate::observer::Observer;
use crate::sort::{Runs, Sorter};
use crate::state::{Closed, Context};

pub struct Answer {
    plan: Arc<Plan>,
    runs: Runs,
    has_finer_values: bool,
    groups: usize,
}

impl Answer {
    /// Finishes and sorts all groups, once they are shown to hold the rows that the scan counted.
    ///
    /// Every error of an expression shows here, before any row is printed.
    pub(crate) fn new(
        plan: Arc<Plan>,
        state: Closed,
        tally: &Tally,
        rounding: Rounding,
        observer: &dyn Observer,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let context = state.context.clone();
        let budget = &context.budget;
        let finisher = Finisher::new(&plan, &state.seen, totals(&plan, &state)?, rounding);
        let room = budget.sort_room(state.lanes());
        let lanes = state.visit(
            || (Sorter::new(&budget.store, room, wanted(&plan.order)), Finished::new(&plan)),
            |(sorter, finished), groups| finisher.finish(groups, sorter, finished),
            |done, count| observer.finished(done, count),
        )?;

        let (mut finished, mut runs) = (Finished::new(&plan), Vec::new());
        for (sorter, of_lane) in lanes {
            runs.extend(sorter.finish()?);
            finished.add(of_lane);
        }
        finished.prove(tally)?;
        notes.extend(finisher.notes(&finished)?);
        Ok(Self {
            plan: plan.clone(),
            runs: Runs::new(runs, &budget.store, budget.part(6))?,
            has_finer_values: finished.has_finer_values(),
            groups: finished.groups(),
        })
    }

    /// Turns the answer to a describing plan into one with the columns of [`DESCRIPTION`].
    pub(crate) fn into_description(
        self,
        fixed: &[String],
        context: &Context,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let batches: Vec<_> = self.batches()?.collect::<Result<_, _>>()?;
        let (rows, budget) = (description::rows(&batches, fixed, notes)?, &context.budget);
        let mut sorter = Sorter::new(&budget.store, budget.sort_room(1), usize::MAX);
        (0u64..).zip(&rows).try_for_each(|(place, row)| sorter.push(&place.to_be_bytes(), row))?;
        let runs = Runs::new(sorter.finish()?, &budget.store, budget.part(6))?;
        let plan =
            Plan { outputs: self.plan.outputs[..DESCRIPTION.len()].into(), ..Plan::default() };
        Ok(Self { has_finer_values: false, plan: plan.into(), runs, groups: rows.len() })
    }

    /// How many there are, whatever the limit.
    pub fn groups(&self) -> usize {
        self.groups
    }

    /// Reads it from its start.
    pub fn batches(&self) -> Result<Batches<'_>, Failure> {
        Ok(Batches::new(&self.plan, self.runs.merged()?))
    }

    /// In the challenge's order, whether some value was written with more than one decimal.
    pub fn has_finer_values(&self) -> bool {
        self.has_finer_values
    }
}

/// How many of the first rows settle what is printed.
fn wanted(order: &Order) -> usize {
    let limit = order.limit.filter(|_| !order.is_distinct && order.per == 0);
    usize::try_from(order.offset.saturating_add(limit.unwrap_or(u64::MAX))).unwrap_or(usize::MAX)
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

//! A run's result. Its readers see sorted batches of cells, and never a table of groups.

mod cells;
mod description;
mod facts;
mod finish;
mod order;
mod sorted;
mod values;

use std::sync::Arc;

use brc_common::plan::{Expr, Order, Plan};
use brc_common::scalar::{Datum, Refusal};
use brc_common::{Decimal, Failure, Note, Problem, Result, Shortfall};
use brc_engine::state::Groups;
pub use cells::{Batch, Cell};
pub use description::HEADER as DESCRIPTION;
use facts::Facts;
use finish::Finisher;
pub use finish::Rounding;
pub use sorted::Batches;

use crate::keys::Joined;
use crate::observer::Observer;
use crate::sort::{Run, Runs, Sorter};
use crate::state::{Closed, Context};

pub struct Answer {
    plan: Arc<Plan>,
    runs: Runs,
    facts: Facts,
    groups: usize,
}

/// What one thread has made of its partitions.
struct Lane<'a> {
    sorter: Sorter<'a>,
    joined: Joined,
    facts: Facts,
    refused: Option<Refusal>,
}

impl Answer {
    /// Finishes and sorts all groups, once they are shown to hold the `scanned` rows that were accepted.
    ///
    /// Every error of an expression shows here, before any row is printed.
    pub(crate) fn new(
        plan: Arc<Plan>,
        state: Closed,
        scanned: u64,
        rounding: Rounding,
        observer: &dyn Observer,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let (context, need_respelling) = (state.context.clone(), state.seen.need_respelling);
        let (budget, rules) = (&context.budget, &context.router.rules);
        let finisher = Finisher::new(&plan, &state.seen, totals(&plan, &state)?, rounding);
        let room = budget.sort_room(state.lanes());
        let start = || Lane {
            sorter: Sorter::new(&budget.store, room, wanted(&plan.order)),
            joined: Joined::default(),
            facts: Facts::new(&plan),
            refused: None,
        };
        let finish = |lane: &mut Lane, groups: &mut Groups| {
            rules.join(groups, need_respelling, &mut lane.joined);
            if !groups.is_whole() {
                return Err(Problem::Unproved(Shortfall::Statistics).into());
            }
            lane.facts.see(groups, &plan);
            Ok(finisher.finish(groups, &mut lane.sorter, &mut lane.refused)?)
        };
        let lanes = state.visit(start, finish, |done, count| observer.finished(done, count))?;

        let (Lane { mut joined, mut facts, mut refused, .. }, mut runs) =
            (start(), Vec::<Run>::new());
        for lane in lanes {
            runs.extend(lane.sorter.finish()?);
            joined.add(lane.joined);
            facts.add(lane.facts);
            refused = refused.into_iter().chain(lane.refused).min();
        }
        if facts.rows != scanned {
            return Err(Problem::Unproved(Shortfall::Rows { grouped: facts.rows, scanned }).into());
        }
        refused.map_or(Ok(()), Err)?;
        notes.extend(rules.notes(&joined).chain(facts.missing(&plan)));
        let runs = Runs::new(runs, &budget.store, budget.part(6))?;
        Ok(Self { plan: plan.clone(), runs, facts, groups: joined.groups })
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
        Ok(Self { facts: Facts::new(&plan), plan: plan.into(), runs, groups: rows.len() })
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
        self.facts.has_finer_values
    }

    /// Points out each column in which one value is the sum of all the others.
    pub fn totals(&self) -> Vec<Note> {
        self.facts.totals(&self.plan)
    }
}

/// How many of the first rows settle what is printed.
fn wanted(order: &Order) -> usize {
    let limit = order.limit.filter(|_| !order.is_distinct && order.per == 0);
    usize::try_from(order.offset.saturating_add(limit.unwrap_or(u64::MAX))).unwrap_or(usize::MAX)
}

/// For each call, its sum over all groups if that is used. It takes a pass of its own.
fn totals(plan: &Plan, state: &Closed) -> Result<Vec<Option<Decimal>>> {
    fn mark(expr: &Expr, totals: &mut [Option<Decimal>]) {
        if let Expr::Total(call) = *expr {
            totals[call] = Some(0.into());
        }
        expr.parts().iter().for_each(|part| mark(part, totals));
    }
    let mut totals = vec![None; plan.calls.len()];
    plan.outputs.iter().for_each(|output| mark(&output.expr, &mut totals));
    if totals.iter().all(Option::is_none) {
        return Ok(totals);
    }
    let add = |totals: &mut Vec<Option<Decimal>>, groups: &mut Groups| {
        for (total, &call) in totals.iter_mut().zip(&plan.calls) {
            if let Some(total) = total {
                groups
                    .filled()
                    .for_each(|id| *total += Datum::from(groups.finish(call, id)).parts().0);
            }
        }
        Ok(())
    };
    for lane in state.clone().visit(|| totals.clone(), add, |_, _| {})? {
        totals
            .iter_mut()
            .flatten()
            .zip(lane.iter().flatten())
            .for_each(|(total, part)| *total += part);
    }
    Ok(totals)
}

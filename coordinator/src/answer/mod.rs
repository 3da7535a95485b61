//! A run's result. Its readers see sorted batches of cells, and never a table of groups.

mod keys;
mod ranks;
mod sorted;
mod sorting;
mod totals;
mod values;

use std::sync::Arc;

use brc_common::plan::{Call, Expr, Function, Plan};
use brc_common::{Note, Result, Value};
use brc_engine::state::{Groups, State};
pub use sorted::{Cell, Sorted};
use values::Finisher;

pub struct Answer {
    plan: Arc<Plan>,
    state: State,
    groups: usize,
}

impl Answer {
    /// Joins the keys that spell the same text.
    pub(crate) fn new(plan: Arc<Plan>, mut state: State, notes: &mut Vec<Note>) -> Self {
        let groups = keys::apply(&mut state, &plan, notes);
        let answer = Self { plan, state, groups };
        notes.extend(answer.missing());
        answer
    }

    /// How many there are, whatever the limit.
    pub fn groups(&self) -> usize {
        self.groups
    }

    pub fn sorted(&self) -> Result<Sorted<'_>> {
        Ok(Sorted::new(Finisher::new(&self.plan, &self.state))?)
    }

    /// Whether some value of the first argument was written with more than so many decimals.
    pub fn has_more_decimals_than(&self, places: u32) -> bool {
        let has_more = |groups: &Groups| {
            if groups.summaries_of(0).is_some_and(|summaries| summaries.is_within(places)) {
                return false;
            }
            let calls = [Function::Min, Function::Sum].map(|function| Call::of(function, 0));
            // A sum of very long numbers has zeros of its own at its end.
            groups.filled().any(|id| {
                match calls.map(|call| groups.finish(call, id).and_then(Value::exact)) {
                    [Some(min), Some(sum)] => {
                        min.scale() > places
                            || (sum.scale() > places && sum.normalized().scale() > places)
                    }
                    _ => false,
                }
            })
        };
        self.state.map(has_more).contains(&true)
    }

    /// Points out each column in which one value is the sum of all the others.
    pub fn totals(&self) -> Vec<Note> {
        let total = |(index, argument)| {
            Some(Note::TotalAmongRows {
                value: totals::find(&self.state, index)?,
                column: self.plan.name_of(argument).into(),
            })
        };
        self.columns_of_numbers().filter_map(total).collect()
    }

    /// The arguments that are such columns as they stand, each with its index.
    fn columns_of_numbers(&self) -> impl Iterator<Item = (usize, &Expr)> {
        self.plan
            .arguments
            .iter()
            .enumerate()
            .filter(|(_, argument)| matches!(argument, Expr::Number(_)))
    }

    /// Says how many values each column of numbers lacks, if any does.
    fn missing(&self) -> Option<Note> {
        let counted = self.state.map(|groups| {
            let rows: u64 = groups.ids().map(|id| groups.rows(id)).sum();
            let missing = |argument| {
                groups.summaries_of(argument).map_or(0, |summaries| rows - summaries.values())
            };
            (0..self.plan.arguments.len()).map(missing).collect::<Vec<u64>>()
        });
        let total = |(index, argument)| {
            (self.plan.name_of(argument).into(), counted.iter().map(|missing| missing[index]).sum())
        };
        let lacking: Vec<(String, u64)> =
            self.columns_of_numbers().map(total).filter(|(_, missing)| *missing > 0).collect();
        (!lacking.is_empty()).then_some(Note::Missing(lacking))
    }
}

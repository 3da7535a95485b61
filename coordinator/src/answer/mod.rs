//! A run's result. Its readers see sorted batches of cells, and never a table of groups.

mod keys;
mod ranks;
mod sorting;
mod totals;

use std::ops::Range;
use std::sync::Arc;

use brc_common::plan::{Call, Function, Plan};
use brc_common::text::key;
use brc_common::{Note, Value};
use brc_engine::state::{Groups, State};
use ranks::Row;

pub struct Answer {
    plan: Arc<Plan>,
    state: State,
    groups: usize,
}

/// The rows of an answer, in the plan's order and within its limit.
pub struct Sorted<'a> {
    answer: &'a Answer,
    rows: Vec<Row>,
}

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    /// UTF-8.
    Text(&'a [u8]),
    Number(&'a Value),
    Empty,
}

impl Answer {
    /// Joins the keys that spell the same text.
    pub(crate) fn new(plan: Arc<Plan>, mut state: State, notes: &mut Vec<Note>) -> Self {
        let groups = keys::apply(&mut state, plan.keys.len(), plan.spelling, notes);
        let answer = Self { plan, state, groups };
        notes.extend(answer.missing());
        answer
    }

    /// How many there are, whatever the limit.
    pub fn groups(&self) -> usize {
        self.groups
    }

    pub fn sorted(&self) -> Sorted<'_> {
        Sorted { answer: self, rows: sorting::sorted_rows(&self.plan, self.state.partitions()) }
    }

    /// Whether some value of the first argument was written with more than so many decimals.
    pub fn has_more_decimals_than(&self, places: u32) -> bool {
        let has_more = |groups: &Groups| {
            if groups.summaries_of(0).is_some_and(|summaries| summaries.is_within(places)) {
                return false;
            }
            let calls =
                [Function::Min, Function::Sum].map(|function| Call { function, argument: Some(0) });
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
        self.plan.arguments.iter().enumerate().filter_map(total).collect()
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
        let lacking: Vec<(String, u64)> = self
            .plan
            .arguments
            .iter()
            .enumerate()
            .map(total)
            .filter(|(_, missing)| *missing > 0)
            .collect();
        (!lacking.is_empty()).then_some(Note::Missing(lacking))
    }
}

impl Sorted<'_> {
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// Visits each cell of a batch of rows in order, with its column.
    #[inline]
    pub fn for_each_cell(&self, rows: Range<usize>, mut visit: impl FnMut(usize, Cell)) {
        let (plan, groups) = (&*self.answer.plan, self.answer.state.partitions());
        for row in ranks::fetched(&self.rows[rows], groups) {
            key::cells(row.key(groups), plan.keys.len())
                .enumerate()
                .for_each(|(column, cell)| visit(column, Cell::Text(cell)));
            for (column, &call) in (plan.keys.len()..).zip(&plan.calls) {
                let value = row.value(groups, call);
                visit(
                    column,
                    match &value {
                        Some(Value::Text(text)) => Cell::Text(text.as_bytes()),
                        Some(number) => Cell::Number(number),
                        None => Cell::Empty,
                    },
                );
            }
        }
    }
}

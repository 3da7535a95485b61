//! What the finished statistics show of the input, for notes.

use brc_common::plan::{Call, Expr, Function, Plan};
use brc_common::{Note, Value};

use crate::state::Groups;

pub struct Facts {
    pub rows: u64,
    /// Some value of the first argument was written with more than one decimal.
    pub has_finer_values: bool,
    /// For each argument that is a column of numbers as it stands, its index and how many values it has.
    pub counts: Vec<(usize, u64)>,
}

impl Facts {
    pub fn new(plan: &Plan) -> Self {
        let numbers = (0..plan.arguments.len())
            .filter(|&index| matches!(plan.arguments[index], Expr::Number(_)));
        Self { rows: 0, has_finer_values: false, counts: numbers.map(|index| (index, 0)).collect() }
    }

    pub fn see(&mut self, groups: &Groups, plan: &Plan) {
        self.rows += groups.ids().map(|id| groups.rows(id)).sum::<u64>();
        self.has_finer_values |=
            plan.order.is_utf16 && !self.has_finer_values && has_more_decimals(groups, 1);
        for (argument, count) in &mut self.counts {
            *count += groups.summaries_of(*argument).map_or(0, |summaries| summaries.values());
        }
    }

    pub fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.has_finer_values |= other.has_finer_values;
        for ((_, ours), (_, theirs)) in self.counts.iter_mut().zip(other.counts) {
            *ours += theirs;
        }
    }

    /// Says how many values each column lacks, if any does.
    pub fn missing(&self, plan: &Plan) -> Option<Note> {
        let lacking = self.counts.iter().filter(|&&(_, count)| count < self.rows);
        let named = |&(argument, count): &(usize, u64)| {
            (plan.name_of(&plan.arguments[argument]).into(), self.rows - count)
        };
        let lacking: Vec<_> = lacking.map(named).collect();
        (!lacking.is_empty()).then_some(Note::Missing(lacking))
    }
}

fn has_more_decimals(groups: &Groups, places: u32) -> bool {
    if groups.summaries_of(0).is_none_or(|summaries| summaries.is_within(places)) {
        return false;
    }
    let calls = [Function::Min, Function::Sum].map(|function| Call::of(function, 0));
    groups.filled().any(|id| {
        match calls.map(|call| groups.finish(call, id).and_then(Value::exact)) {
            // A sum of very long numbers has zeros of its own at its end.
            [Some(min), Some(sum)] => {
                min.scale() > places || (sum.scale() > places && sum.normalized().scale() > places)
            }
            _ => false,
        }
    })
}

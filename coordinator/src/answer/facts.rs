//! What the finished statistics show of the input, for notes.

use brc_common::plan::{Call, Expr, Function, Plan};
use brc_common::{Decimal, Note, Value};
use brc_engine::state::Groups;

/// Fewer values add up to another by chance too often.
const LEAST_OTHERS: u64 = 4;

pub struct Facts {
    pub rows: u64,
    /// Some value of the first argument was written with more than one decimal.
    pub has_finer_values: bool,
    /// One for each argument that is a column of numbers as it stands, with its index.
    columns: Vec<(usize, Column)>,
}

struct Column {
    count: u64,
    /// The sum and the greatest, unless some value is negative.
    amounts: Option<(Decimal, Decimal)>,
}

impl Facts {
    pub fn new(plan: &Plan) -> Self {
        let numbers = (0..plan.arguments.len())
            .filter(|&index| matches!(plan.arguments[index], Expr::Number(_)));
        let columns =
            numbers.map(|index| (index, Column { count: 0, amounts: Some((0.into(), 0.into())) }));
        Self { rows: 0, has_finer_values: false, columns: columns.collect() }
    }

    pub fn see(&mut self, groups: &Groups, plan: &Plan) {
        self.rows += groups.ids().map(|id| groups.rows(id)).sum::<u64>();
        self.has_finer_values |=
            plan.order.is_utf16 && !self.has_finer_values && has_more_decimals(groups, 1);
        for (argument, column) in &mut self.columns {
            let Some(summaries) = groups.summaries_of(*argument) else { continue };
            let amounts = column.amounts.as_ref().and_then(|_| amounts(groups, *argument));
            column.add(Column { count: summaries.values(), amounts });
        }
    }

    pub fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.has_finer_values |= other.has_finer_values;
        self.columns
            .iter_mut()
            .zip(other.columns)
            .for_each(|((_, ours), (_, theirs))| ours.add(theirs));
    }

    fn named<'a>(&'a self, plan: &'a Plan) -> impl Iterator<Item = (String, &'a Column)> {
        self.columns
            .iter()
            .map(|(index, column)| (plan.name_of(&plan.arguments[*index]).into(), column))
    }

    /// Says how many values each column lacks, if any does.
    pub fn missing(&self, plan: &Plan) -> Option<Note> {
        let lacking = self.named(plan).map(|(name, column)| (name, self.rows - column.count));
        let lacking: Vec<_> = lacking.filter(|(_, missing)| *missing > 0).collect();
        (!lacking.is_empty()).then_some(Note::Missing(lacking))
    }

    /// Points out each column in which one value is the sum of all the others, and none is negative.
    pub fn totals(&self, plan: &Plan) -> Vec<Note> {
        let total = |(column, Column { count, amounts }): (String, &Column)| {
            let (sum, max) = amounts.as_ref()?;
            (*count > LEAST_OTHERS && max.sign().is_gt() && *sum == max + max)
                .then(|| Note::TotalAmongRows { value: max.normalized(), column })
        };
        self.named(plan).filter_map(total).collect()
    }
}

impl Column {
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.amounts =
            self.amounts.take().zip(other.amounts).map(|(ours, theirs)| joined(ours, theirs));
    }
}

fn joined(
    (our_sum, our_max): (Decimal, Decimal),
    (sum, max): (Decimal, Decimal),
) -> (Decimal, Decimal) {
    (&our_sum + &sum, our_max.max(max))
}

/// `None` at the first negative value.
fn amounts(groups: &Groups, argument: usize) -> Option<(Decimal, Decimal)> {
    let summaries = groups.summaries_of(argument)?;
    // The narrow parts of all groups have one scale, so they add up as integers.
    let ((narrow, scale), mut sum, mut max) = (summaries.narrow_parts(), 0, 0);
    for part in narrow {
        (sum, max) =
            (sum + i128::from(part.sum), max.max(Some(part.max).filter(|_| part.min >= 0)?));
    }
    let of_narrow = (Decimal::new(sum, scale.into()), Decimal::new(max.into(), scale.into()));
    let have_more = groups.ids().filter(|_| summaries.only_narrow_parts().is_none());
    have_more
        .filter_map(|id| summaries.wide_part(id))
        .try_fold(of_narrow, |all, [sum, min, max]| {
            min.sign().is_ge().then(|| joined(all, (sum, max)))
        })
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

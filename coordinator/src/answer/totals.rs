//! Finds a row of totals among the rows, from the finished statistics.

use brc_common::plan::{Call, Function};
use brc_common::{Decimal, Value};
use brc_engine::state::{Groups, State};

/// Fewer values add up to another by chance too often.
const LEAST_OTHERS: u64 = 4;

/// Of values that are not negative.
struct Summary {
    count: u64,
    sum: Decimal,
    max: Decimal,
}

/// The value of an argument that is the sum of all its others, if there is one and none is negative.
pub fn find(state: &State, argument: usize) -> Option<Decimal> {
    let mut all = Summary::empty();
    for part in state.map(|groups| Summary::of(groups, argument)) {
        let Summary { count, sum, max } = part?;
        all.add(count, &sum, max);
    }
    let Summary { count, sum, max } = all;
    (count > LEAST_OTHERS && max > Decimal::from(0) && sum == &max + &max).then(|| max.normalized())
}

impl Summary {
    fn empty() -> Self {
        Self { count: 0, sum: 0.into(), max: 0.into() }
    }

    fn add(&mut self, count: u64, sum: &Decimal, max: Decimal) {
        self.count += count;
        self.sum += sum;
        if max > self.max {
            self.max = max;
        }
    }

    /// `None` at the first negative value, or if the argument has no such statistics.
    fn of(groups: &Groups, argument: usize) -> Option<Self> {
        let (mut summary, zero) = (Self::empty(), Decimal::from(0));
        for id in groups.filled() {
            let finish = |function| groups.finish(Call { function, argument: Some(argument) }, id);
            let count = finish(Function::Count)?.count()?;
            if count > 0 {
                let exact = |function| finish(function).and_then(Value::exact);
                exact(Function::Min).filter(|min| *min >= zero)?;
                summary.add(count, &exact(Function::Sum)?, exact(Function::Max)?);
            }
        }
        Some(summary)
    }
}

//! Finds a row of totals among the rows, from the finished statistics.

use brc_common::Decimal;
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
        let (summaries, mut summary) = (groups.summaries_of(argument)?, Self::empty());
        // The narrow parts of all groups have one scale, so they add up as integers.
        let (mut count, mut sum, mut max, mut scale) = (0, 0, 0, 0);
        for id in groups.filled() {
            let (narrow, wide);
            (narrow, scale, wide) = summaries.parts(id);
            if narrow.min < 0 {
                return None;
            }
            (count, sum, max) =
                (count + narrow.count, sum + i128::from(narrow.sum), max.max(narrow.max));
            if let Some([sum, min, max]) = wide {
                if min < Decimal::from(0) {
                    return None;
                }
                summary.add(0, &sum, max);
            }
        }
        summary.add(
            count,
            &Decimal::new(sum, scale.into()),
            Decimal::new(max.into(), scale.into()),
        );
        Some(summary)
    }
}

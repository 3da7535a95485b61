//! Which accumulators a plan needs.

use std::collections::HashSet;
use std::ops::Range;

use brc_common::plan::{Call, Expr, Function, Plan};

use super::{Accumulator, Kind, Summaries};

use crate::side::Lookups;

/// What is kept for each group of a plan.
pub struct GroupLayout {
    pub plan: Plan,
    pub(crate) lookups: Lookups,
    /// The argument index and the kind of each accumulator, in ascending order.
    pub kinds: Vec<(usize, Kind)>,
    /// For each argument, where its kinds are.
    by_argument: Vec<Range<usize>>,
    /// The arguments of which nobody will ask the least or the greatest value.
    without_extremes: Vec<usize>,
}

impl GroupLayout {
    pub fn new(plan: &Plan) -> Self {
        let mut kinds: Vec<_> =
            plan.calls.iter().filter_map(|call| Some((call.argument?, Kind::of(*call)))).collect();
        // Some kinds need the count and the sum, and a column's notes do too.
        let leaning =
            kinds.iter().filter(|(_, kind)| matches!(kind, Kind::Squares | Kind::Frequencies));
        let columns = (0..plan.arguments.len())
            .filter(|&index| matches!(plan.arguments[index], Expr::Number(_)));
        let summarized: Vec<usize> =
            leaning.map(|&(argument, _)| argument).chain(columns).collect();
        kinds.extend(summarized.into_iter().map(|argument| (argument, Kind::Summary)));
        kinds.sort_unstable();
        kinds.dedup();
        let start = |argument| kinds.partition_point(|&(other, _)| other < argument);
        let by_argument = (0..plan.arguments.len())
            .map(|argument| start(argument)..start(argument + 1))
            .collect();
        Self {
            plan: plan.clone(),
            lookups: Lookups::default(),
            kinds,
            by_argument,
            without_extremes: Vec::new(),
        }
    }

    /// For groups that are printed and never saved. A saved state may later be asked for the extremes of what it sums.
    pub fn for_printing(plan: &Plan) -> Self {
        let is_extreme = |call: &&Call| matches!(call.function, Function::Min | Function::Max);
        let needed: HashSet<_> =
            plan.calls.iter().filter(is_extreme).map(|call| call.argument).collect();
        let spared =
            (0..plan.arguments.len()).filter(|&argument| !needed.contains(&Some(argument)));
        Self { without_extremes: spared.collect(), ..Self::new(plan) }
    }

    /// Whether some statistic needs to know where each row is in the input.
    pub fn needs_places(&self) -> bool {
        self.kinds.iter().any(|(_, kind)| kind.needs_places())
    }

    /// One for each kind.
    pub fn accumulators(&self) -> Vec<Box<dyn Accumulator>> {
        self.kinds
            .iter()
            .map(|&(argument, kind)| match kind {
                Kind::Summary if self.without_extremes.binary_search(&argument).is_ok() => {
                    Box::new(Summaries::without_extremes())
                }
                _ => kind.create(&self.plan, &self.plan.arguments[argument]),
            })
            .collect()
    }

    #[inline]
    pub fn find(&self, argument: usize, kind: Kind) -> Option<usize> {
        self.by_argument[argument].clone().find(|&index| self.kinds[index].1 == kind)
    }
}

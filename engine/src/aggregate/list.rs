//! The kinds of accumulator, and which of them a plan needs.

use std::ops::Range;

use brc_common::plan::{Expr, Function, Plan};

use super::contract::Accumulator;
use super::ends::Ends;
use super::frequencies::Frequencies;
use super::squares::Squares;
use super::summary::Summaries;

/// A partial has an argument's accumulators in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Summary,
    Squares,
    Frequencies,
    First,
    Last,
}

impl Kind {
    /// The one that finishes a function.
    #[inline]
    pub fn of(function: Function) -> Self {
        use Function::*;
        match function {
            Rows | Count | Missing | Sum | Min | Mean | Max => Self::Summary,
            Variance | Deviation => Self::Squares,
            Median | Percentile(_) => Self::Frequencies,
            First => Self::First,
            Last => Self::Last,
        }
    }

    fn create(self, plan: &Plan) -> Box<dyn Accumulator> {
        match self {
            Self::Summary => Box::<Summaries>::default(),
            Self::Squares => Box::<Squares>::default(),
            Self::Frequencies => Box::new(Frequencies::new(plan.precision)),
            Self::First => Box::new(Ends::first(plan.spelling)),
            Self::Last => Box::new(Ends::last(plan.spelling)),
        }
    }

    /// Whether it needs to know where each row is in the input.
    pub fn needs_places(self) -> bool {
        matches!(self, Self::First | Self::Last)
    }
}

/// What is kept for each group of a plan. Every argument that is a number has a summary.
pub struct Schema {
    pub plan: Plan,
    /// Each with its argument, in ascending order.
    pub kinds: Vec<(usize, Kind)>,
    /// For each argument, where its kinds are.
    by_argument: Vec<Range<usize>>,
}

impl Schema {
    pub fn new(plan: &Plan) -> Self {
        let numbers = plan
            .arguments
            .iter()
            .enumerate()
            .filter(|(_, argument)| matches!(argument, Expr::Number(_)));
        let called =
            plan.calls.iter().filter_map(|call| Some((call.argument?, Kind::of(call.function))));
        let mut kinds: Vec<_> =
            numbers.map(|(argument, _)| (argument, Kind::Summary)).chain(called).collect();
        kinds.sort_unstable();
        kinds.dedup();
        let start = |argument| kinds.partition_point(|&(other, _)| other < argument);
        let by_argument = (0..plan.arguments.len())
            .map(|argument| start(argument)..start(argument + 1))
            .collect();
        Self { plan: plan.clone(), kinds, by_argument }
    }

    /// One for each kind.
    pub fn accumulators(&self) -> Vec<Box<dyn Accumulator>> {
        self.kinds.iter().map(|(_, kind)| kind.create(&self.plan)).collect()
    }

    #[inline]
    pub fn find(&self, argument: usize, kind: Kind) -> Option<usize> {
        self.by_argument[argument].clone().find(|&index| self.kinds[index].1 == kind)
    }
}

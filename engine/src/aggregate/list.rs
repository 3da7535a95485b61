//! The kinds of accumulator, and which of them a plan needs.

use std::cmp::Ordering;
use std::ops::Range;

use brc_common::plan::{Call, Expr, Function, Plan};

use super::contract::Accumulator;
use super::distinct::Distinct;
use super::ends::Ends;
use super::frequencies::Frequencies;
use super::podium::Podium;
use super::sketch::Sketches;
use super::squares::Squares;
use super::summary::Summaries;

/// A partial has an argument's accumulators in this order. An [`Ordering`] says which end is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Summary,
    Squares,
    Frequencies,
    /// With the call's second argument.
    ByPlace(Ordering, Option<usize>),
    ByRank(Ordering, Option<usize>),
    Podium(Ordering, u32),
    Distinct,
    Mode,
    Sketch,
}

impl Kind {
    /// The one that finishes a call.
    #[inline]
    pub fn of(Call { function, second, .. }: Call) -> Self {
        use Function::*;
        match function {
            Rows | Count | Missing | Sum | Share | Min | Mean | Max => Self::Summary,
            Variance | Deviation | PopulationVariance | PopulationDeviation => Self::Squares,
            Median | Percentile(_) => Self::Frequencies,
            First => Self::ByPlace(Ordering::Less, second),
            Last => Self::ByPlace(Ordering::Greater, second),
            ArgMin => Self::ByRank(Ordering::Less, second),
            ArgMax => Self::ByRank(Ordering::Greater, second),
            Least(place) => Self::Podium(Ordering::Less, place),
            Greatest(place) => Self::Podium(Ordering::Greater, place),
            Distinct => Self::Distinct,
            Mode => Self::Mode,
            RoughDistinct => Self::Sketch,
        }
    }

    fn create(self, plan: &Plan, argument: &Expr) -> Box<dyn Accumulator> {
        let spelling = plan.spelling_of(argument);
        let of_cells =
            (matches!(argument, Expr::Text(_)) || !spelling.is_exact || spelling.ignores_case)
                .then_some(spelling);
        match self {
            Self::Summary => Box::<Summaries>::default(),
            Self::Squares => Box::<Squares>::default(),
            Self::Frequencies => Box::new(Frequencies::new(plan.precision)),
            Self::ByPlace(wins, _) => Box::new(Ends::by_place(wins, spelling)),
            Self::ByRank(wins, _) => Box::new(Ends::by_rank(wins, spelling)),
            Self::Podium(wins, places) => Box::new(Podium::new(wins, places, spelling)),
            Self::Distinct | Self::Mode => Box::new(Distinct::new(of_cells, self == Self::Mode)),
            Self::Sketch => Box::<Sketches>::default(),
        }
    }

    /// Whether it needs to know where each row is in the input.
    pub fn needs_places(self) -> bool {
        matches!(self, Self::ByPlace(..) | Self::ByRank(..) | Self::Mode)
    }

    /// Whether one group's share of it grows with the input.
    pub fn keeps_values(self) -> bool {
        matches!(self, Self::Frequencies | Self::Distinct | Self::Mode)
    }

    pub fn second(self) -> Option<usize> {
        if let Self::ByPlace(_, second) | Self::ByRank(_, second) = self { second } else { None }
    }
}

/// What is kept for each group of a plan.
pub struct Schema {
    pub plan: Plan,
    /// Each with its argument, in ascending order.
    pub kinds: Vec<(usize, Kind)>,
    /// For each argument, where its kinds are.
    by_argument: Vec<Range<usize>>,
}

impl Schema {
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
        Self { plan: plan.clone(), kinds, by_argument }
    }

    /// One for each kind.
    pub fn accumulators(&self) -> Vec<Box<dyn Accumulator>> {
        self.kinds
            .iter()
            .map(|&(argument, kind)| kind.create(&self.plan, &self.plan.arguments[argument]))
            .collect()
    }

    #[inline]
    pub fn find(&self, argument: usize, kind: Kind) -> Option<usize> {
        self.by_argument[argument].clone().find(|&index| self.kinds[index].1 == kind)
    }
}

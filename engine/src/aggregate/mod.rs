//! Statistics. Each kind of [`Accumulator`] has a file of its own, and a [`Kind`] below.

mod columns;
mod contract;
mod distinct;
mod ends;
mod frequencies;
mod gathered;
mod group_layout;
mod integers;
mod kept;
mod ordered;
mod podium;
mod rewriting;
mod sketch;
mod squares;
mod sum;
mod summary;
mod values;
mod wide;

use std::cmp::Ordering;

use brc_common::plan::{Call, Expr, Function, Plan};
pub use columns::Columns;
pub use contract::Accumulator;
pub(crate) use contract::Update;
use distinct::Distinct;
use ends::Ends;
pub use frequencies::Frequencies;
use gathered::Gathered;
pub use group_layout::GroupLayout;
pub use integers::Integers;
pub use ordered::{Walk, list_values};
use podium::Podium;
pub use rewriting::rewrite_kept_texts;
pub use sketch::MOST_HASHES;
use sketch::Sketches;
pub use squares::Squares;
pub use summary::{Narrow, Summaries};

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
    /// Whether its elements are distinct, and the second argument.
    Gathered(bool, Option<usize>),
}

impl Kind {
    /// The kind of accumulator that computes a call.
    #[inline]
    pub fn of(Call { function, second, .. }: Call) -> Self {
        use Function::*;
        match function {
            Rows | Count | Missing | Sum | Share | Min | Mean | Max => Self::Summary,
            Variance | Deviation | PopulationVariance | PopulationDeviation => Self::Squares,
            List | DistinctList => Self::Gathered(function == DistinctList, second),
            Median | Percentile(_) | DiscretePercentile(_) => Self::Frequencies,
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
            (matches!(argument, Expr::Spelling(_)) || !spelling.is_exact || spelling.ignores_case)
                .then_some(spelling);
        match self {
            Self::Summary => Box::<Summaries>::default(),
            Self::Squares => Box::<Squares>::default(),
            Self::Frequencies => Box::new(Frequencies::new(plan.precision)),
            Self::ByPlace(wins, _) => Box::new(Ends::by_place(wins, spelling)),
            Self::ByRank(wins, _) => Box::new(Ends::by_rank(wins, spelling)),
            Self::Podium(wins, places) => Box::new(Podium::new(wins, places, spelling)),
            Self::Distinct | Self::Mode => Box::new(Distinct::new(of_cells, self == Self::Mode)),
            Self::Gathered(is_distinct, _) => Box::new(Gathered::new(is_distinct)),
            Self::Sketch => Box::<Sketches>::default(),
        }
    }

    /// Whether it needs to know where each row is in the input.
    pub fn needs_places(self) -> bool {
        matches!(self, Self::ByPlace(..) | Self::ByRank(..) | Self::Mode | Self::Gathered(..))
    }

    /// Whether the state of a single group grows with the input.
    pub fn keeps_values(self) -> bool {
        matches!(self, Self::Frequencies | Self::Distinct | Self::Mode)
    }

    pub fn second(self) -> Option<usize> {
        if let Self::ByPlace(_, second) | Self::ByRank(_, second) | Self::Gathered(_, second) = self
        {
            second
        } else {
            None
        }
    }
}

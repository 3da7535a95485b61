//! What is worked out over the sorted rows of a stage, for each of them.
//!
//! The first [`Order::per`](super::Order::per) criteria tell the partitions apart. Rows that tie on all are peers.

use super::expr::Expr;
use crate::statistic::Function;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub calls: Vec<WindowCall>,
    /// One entry for each leading output of the plan: the expression that replaces that output, or `None` to keep it.
    /// The plan's further outputs only serve as arguments of the calls, and are dropped.
    pub outputs: Vec<Option<Expr>>,
}

/// Arguments are given by their index among the plan's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WindowCall {
    pub function: WindowFunction,
    pub frame: Frame,
    pub argument: Option<usize>,
    pub second: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WindowFunction {
    /// Of the rows in the frame.
    Aggregate(Function),
    RowNumber,
    Rank,
    DenseRank,
    /// `lead` and `lag`: the argument of the row this many rows later, or earlier if negative. If the partition has no
    /// such row, the value is the current row's second argument.
    Shifted(i64),
}

/// The rows that a window aggregate covers. Both ends are inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub start: Edge,
    pub end: Edge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edge {
    /// The first row of the partition, or its last.
    Partition,
    /// The first or the last of the current row's peers.
    Peers,
    /// The row this many rows after the current one, or before it if negative.
    Row(i64),
}

impl Frame {
    pub const USUAL: Self = Self { start: Edge::Partition, end: Edge::Peers };
    pub const WHOLE: Self = Self { start: Edge::Partition, end: Edge::Partition };
}

impl WindowCall {
    /// Whether its value depends on which rows tie in the order of the window.
    pub fn needs_peers(&self) -> bool {
        match self.function {
            WindowFunction::RowNumber | WindowFunction::Shifted(_) => false,
            WindowFunction::Rank | WindowFunction::DenseRank => true,
            WindowFunction::Aggregate(_) => {
                [self.frame.start, self.frame.end].contains(&Edge::Peers)
            }
        }
    }
}

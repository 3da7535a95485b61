//! What is worked out for each row.

use std::cmp::Ordering;

use crate::number::Decimal;
use crate::time::{TimeFormat, TimeUnit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// Whether a cell passes, given how it compares with the operand.
    #[inline(always)]
    pub fn accepts(self, order: Ordering) -> bool {
        // A bit each for greater, equal and less, so that no row causes a branch.
        let accepted: u8 = match self {
            Self::Equal => 0b010,
            Self::NotEqual => 0b101,
            Self::Less => 0b001,
            Self::LessOrEqual => 0b011,
            Self::Greater => 0b100,
            Self::GreaterOrEqual => 0b110,
        };
        accepted >> (order as i8 + 1) & 1 == 1
    }
}

/// Columns are given by their index among the plan's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    /// A cell as it is written. It is never missing.
    Cell(usize),
    /// A cell's text, unless it spells a missing value.
    Text(usize),
    Number(usize),
    Time(usize, TimeFormat),
    /// The name of a time's bucket, which is empty if the time is missing.
    Bucket(Box<Expr>, TimeUnit),
    /// A missing value fails every comparison.
    Compare(Box<Expr>, Comparison, Literal),
    /// Each is worked out for every row, so that their order cannot hide a bad cell.
    All(Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    Text(String),
    Number(Decimal),
    /// A second in UTC, and a nanosecond.
    Instant(i64, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Text that is never missing, as a key's must be.
    Name,
    Text,
    Number,
    Time,
    Truth,
}

impl Expr {
    /// Its type in a plan of so many columns, or `None` if its parts do not fit together.
    pub fn type_in(&self, columns: usize) -> Option<Type> {
        let is = |part: &Self, wanted| part.type_in(columns) == Some(wanted);
        let (holds, found) = match self {
            Self::Cell(column) => (*column < columns, Type::Name),
            Self::Text(column) => (*column < columns, Type::Text),
            Self::Number(column) => (*column < columns, Type::Number),
            Self::Time(column, _) => (*column < columns, Type::Time),
            Self::Bucket(time, _) => (is(time, Type::Time), Type::Name),
            Self::Compare(left, _, Literal::Number(_)) => (is(left, Type::Number), Type::Truth),
            Self::Compare(left, _, Literal::Instant(..)) => (is(left, Type::Time), Type::Truth),
            Self::Compare(left, _, Literal::Text(_)) => {
                (matches!(**left, Self::Cell(_)) && is(left, Type::Name), Type::Truth)
            }
            Self::All(parts) => (parts.iter().all(|part| is(part, Type::Truth)), Type::Truth),
        };
        holds.then_some(found)
    }

    /// The first column that it reads.
    pub fn column(&self) -> Option<usize> {
        match self {
            Self::Cell(column)
            | Self::Text(column)
            | Self::Number(column)
            | Self::Time(column, _) => Some(*column),
            Self::Bucket(inner, _) | Self::Compare(inner, ..) => inner.column(),
            Self::All(parts) => parts.iter().find_map(Self::column),
        }
    }
}

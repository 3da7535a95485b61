//! What is made of the groups: the columns of the result, and the order of its rows.

use super::expr::Expr;
use crate::scalar::Type;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub name: String,
    pub expr: Expr,
    pub of: Type,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Order {
    /// The sort criteria. The group keys come last, and break any tie.
    pub by: Vec<Criterion>,
    /// The single key is sorted by UTF-16 code units, as in the One Billion Row Challenge.
    pub is_utf16: bool,
    /// Of the rows that print alike, only the first is kept.
    pub is_distinct: bool,
    pub offset: u64,
    pub limit: Option<u64>,
    /// The limit applies separately to each run of rows that tie on the first `per` criteria.
    pub per: usize,
}

/// A key that is a cell goes by value if all of them are numbers, or if it is ordered as a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Criterion {
    pub expr: Expr,
    pub of: Type,
    pub is_descending: bool,
    /// Otherwise missing values come last, in either direction.
    pub has_nulls_first: bool,
}

impl Order {
    /// How many of the first rows in the order settle the result. A sort may drop all others.
    pub fn rows_needed(&self) -> usize {
        let limit = self.limit.filter(|_| !self.is_distinct && self.per == 0);
        usize::try_from(self.offset.saturating_add(limit.unwrap_or(u64::MAX))).unwrap_or(usize::MAX)
    }
}

impl Output {
    pub fn criterion(&self, is_descending: bool) -> Criterion {
        Criterion { expr: self.expr.clone(), of: self.of, is_descending, has_nulls_first: false }
    }
}

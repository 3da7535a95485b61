//! The order of rows, by the plan's criteria.

use std::cmp::Ordering;

use brc_common::plan::{self, Expr};
use brc_common::scalar::{Refusal, Storage, Type};
use brc_common::{NumberFormat, Value};
use brc_engine::state::GROUPS_TO_SHARE;
use rayon::prelude::*;

use super::ranks::{self, Row};
use super::values::{Finisher, Source};

/// Rows that tie on this many criteria are compared on all the rest at once, which bounds the recursion.
const CRITERIA_TO_RANK: usize = 8;

enum By<'a> {
    /// A key column, whose cells all start with the same `shared` bytes.
    Text { column: usize, shared: usize },
    /// The same for the one key of the `brc` formats, in the challenge's order.
    Utf16 { shared: usize },
    /// A key column that holds only numbers.
    Number { column: usize },
    /// Texts go by their bytes, unless they may be numbers.
    Value { source: Source<'a>, may_be_number: bool },
}

struct Criterion<'a> {
    by: By<'a>,
    is_descending: bool,
    has_nulls_first: bool,
    /// An empty key is a missing value, and no text.
    has_null_keys: bool,
}

pub struct Sorter<'a, 'f> {
    finisher: &'f Finisher<'a>,
    criteria: Vec<Criterion<'a>>,
}

impl<'a, 'f> Sorter<'a, 'f> {
    pub fn new(finisher: &'f Finisher<'a>, rows: &[Row]) -> Result<Self, Refusal> {
        let plan = finisher.plan;
        let criterion = |&plan::Criterion { ref expr, of, is_descending, has_nulls_first }: &'a plan::Criterion| {
            let has_null_keys = of != Type::Name || plan.storage_of(expr) == Storage::Number;
            let by = match finisher.source(expr) {
                Source::Key(_) if plan.order.is_utf16 => By::Utf16 { shared: ranks::shared_prefix(rows, |row| row.key(finisher.groups)) },
                Source::Key(column) => by_key(finisher, column, has_null_keys, rows),
                source => {
                    finisher.check(&source, rows)?;
                    By::Value { source, may_be_number: of == Type::Name }
                }
            };
            Ok(Criterion { by, is_descending, has_nulls_first, has_null_keys })
        };
        Ok(Self {
            finisher,
            criteria: plan.order.by.iter().map(criterion).collect::<Result<_, _>>()?,
        })
    }

    /// Only the first `wanted` need to be in order.
    pub fn sort(&self, rows: &mut [Row], wanted: usize) {
        self.sort_ties(rows, 0, wanted);
    }

    /// Whether two rows tie on the first so many criteria.
    pub fn tie_on(&self, count: usize, a: Row, b: Row) -> bool {
        self.criteria[..count].iter().all(|criterion| self.compare(criterion, a, b).is_eq())
    }

    /// Sorts rows that tie on the criteria before `level`.
    fn sort_ties(&self, mut rows: &mut [Row], level: usize, wanted: usize) {
        let Some(criterion) = self.criteria.get(level).filter(|_| rows.len() > 1 && wanted > 0)
        else {
            return;
        };
        if level == CRITERIA_TO_RANK {
            let orders = |a: Row, b: Row| {
                self.criteria[level..].iter().map(move |criterion| self.compare(criterion, a, b))
            };
            return rows.sort_unstable_by(|&a, &b| {
                orders(a, b).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
            });
        }
        ranks::set_ranks(rows, |row| self.rank(criterion, row));
        if wanted < rows.len() {
            rows = ranks::keep_least(rows, wanted);
        }
        ranks::sort(rows, |a, b| self.compare(criterion, a, b));
        if level + 1 == self.criteria.len() {
            return;
        }
        let is_tie = |a: &Row, b: &Row| a.ties_with(b) && self.compare(criterion, *a, *b).is_eq();
        let sort_ties = |ties: &mut [Row]| self.sort_ties(ties, level + 1, wanted);
        if rows.len() < GROUPS_TO_SHARE {
            rows.chunk_by_mut(is_tie).for_each(sort_ties);
        } else {
            rows.par_chunk_by_mut(is_tie).for_each(sort_ties);
        }
    }

    /// `None` if it is a missing value.
    #[inline]
    fn cell(&self, criterion: &Criterion, row: Row, column: usize) -> Option<&[u8]> {
        Some(self.finisher.cell(row, column))
            .filter(|cell| !cell.is_empty() || !criterion.has_null_keys)
    }

    /// A number that never contradicts [`Self::compare`], and seldom ties where that does not.
    #[inline]
    fn rank(&self, criterion: &Criterion<'a>, row: Row) -> u64 {
        let rank = match criterion.by {
            By::Text { column, shared } => self
                .cell(criterion, row, column)
                .map(|cell| ranks::rank_of_bytes(cell[shared..].iter().copied())),
            By::Utf16 { shared } => Some(ranks::rank_of_bytes(ranks::utf16_weights(
                &row.key(self.finisher.groups)[shared..],
            ))),
            By::Number { column } => self.cell(criterion, row, column).map(rank_of_number),
            By::Value { ref source, may_be_number } => {
                self.finisher.value(source, row).map(|value| {
                    let mut text = Vec::with_capacity(32);
                    value.write(None, &mut text);
                    // Texts that are no numbers come after all that are.
                    match value {
                        Value::Text(_)
                            if !may_be_number || NumberFormat::plain(&text).is_none() =>
                        {
                            1 << 63 | ranks::rank_of_bytes(text.into_iter()) >> 1
                        }
                        _ => rank_of_number(&text) >> 1,
                    }
                })
            }
        };
        match rank {
            Some(rank) if criterion.is_descending => !rank,
            Some(rank) => rank,
            None if criterion.has_nulls_first => 0,
            None => u64::MAX,
        }
    }

    fn compare(&self, criterion: &Criterion<'a>, a: Row, b: Row) -> Ordering {
        let cells = |column| [a, b].map(|row| self.cell(criterion, row, column));
        match criterion.by {
            By::Text { column, .. } => criterion.order(cells(column), |a, b| a.cmp(b)),
            By::Utf16 { shared } => {
                let weights =
                    |row: Row| Some(ranks::utf16_weights(&row.key(self.finisher.groups)[shared..]));
                criterion.order([a, b].map(weights), Iterator::cmp)
            }
            By::Number { column } => criterion.order(cells(column), |a, b| {
                let number =
                    |cell| NumberFormat::written(cell).or_else(|| NumberFormat::plain(cell));
                if a == b { Ordering::Equal } else { (number(a), a).cmp(&(number(b), b)) }
            }),
            By::Value { ref source, may_be_number } => {
                criterion.order([a, b].map(|row| self.finisher.value(source, row)), |a, b| {
                    match (&a, &b) {
                        (Value::Text(a), Value::Text(b)) if !may_be_number => a.cmp(b),
                        _ => a.compare(&b),
                    }
                })
            }
        }
    }
}

impl Criterion<'_> {
    #[inline]
    fn order<T>(&self, values: [Option<T>; 2], compare: impl FnOnce(T, T) -> Ordering) -> Ordering {
        let (order, is_reversed) = match values {
            [Some(a), Some(b)] => (compare(a, b), self.is_descending),
            [a, b] => (a.is_none().cmp(&b.is_none()), self.has_nulls_first),
        };
        if is_reversed { order.reverse() } else { order }
    }
}

/// Cells go by value if all are numbers. In a statement, a leading zero makes them text.
fn by_key<'a>(finisher: &Finisher<'a>, column: usize, has_nulls: bool, rows: &[Row]) -> By<'a> {
    let cell = |row| finisher.cell(row, column);
    let is_number = |cell: &[u8]| match cell {
        [] => has_nulls,
        [b'0', b'0'..=b'9', ..] if has_nulls => false,
        _ => NumberFormat::plain(cell).is_some(),
    };
    let goes_by_value = match &finisher.plan.keys[column] {
        Expr::Cell(_) => rows.iter().all(|&row| is_number(cell(row))),
        other => other.storage() == Storage::Number,
    };
    if goes_by_value {
        By::Number { column }
    } else {
        By::Text { column, shared: ranks::shared_prefix(rows, cell) }
    }
}

/// Rounding to a float keeps the order, and what it makes equal is then compared exactly.
fn rank_of_number(text: &[u8]) -> u64 {
    let float = str::from_utf8(text.trim_ascii()).ok().and_then(|text| text.parse::<f64>().ok());
    // Adding zero turns -0 into 0.
    let bits = (float.unwrap_or(0.0) + 0.0).to_bits();
    if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
}

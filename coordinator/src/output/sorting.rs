//! The order of rows: by the `--sort` column, then by each key column.

use std::cmp::Ordering;

use brc_common::{Decimal, Groups, NumberFormat, key};
use rayon::prelude::*;

use super::order::{self, Row};
use super::report::{Report, Source};
use crate::merge::GROUPS_TO_SHARE;

/// Rows that tie on this many columns are compared on all the rest at once, which bounds the recursion.
const COLUMNS_TO_RANK: usize = 8;

#[derive(Clone, Copy)]
enum By {
    /// A key column, whose cells all start with the same `shared` bytes.
    Text {
        column: usize,
        shared: usize,
    },
    /// The same for the one key of the `brc` formats, in the challenge's order.
    Utf16 {
        shared: usize,
    },
    /// A key column that holds only numbers.
    Number {
        column: usize,
    },
    Statistic(Source),
}

#[derive(Clone, Copy)]
struct Criterion {
    by: By,
    is_descending: bool,
}

struct Sorter<'a> {
    groups: &'a [Groups],
    keys: usize,
}

pub fn sorted_rows(report: &Report, groups: &[Groups]) -> Vec<Row> {
    let mut rows = order::rows(groups, |groups, id| report.keys == 0 || groups.rows(id) > 0);
    let sorter = Sorter { groups, keys: report.keys };
    let criterion = |source, is_descending| {
        let by = match source {
            Source::Key(_) if report.format.is_brc() => {
                By::Utf16 { shared: order::shared_prefix(&rows, |row| row.key(groups)) }
            }
            Source::Key(column) => sorter.by_key(column, &rows),
            _ => By::Statistic(source),
        };
        Criterion { by, is_descending }
    };
    let keys_descend = report.is_descending && report.sort.is_none();
    let asked = report.sort.map(|source| criterion(source, report.is_descending));
    let by_keys = (0..report.keys).map(|column| criterion(Source::Key(column), keys_descend));
    let criteria: Vec<Criterion> = asked.into_iter().chain(by_keys).collect();
    sorter.sort(&mut rows, &criteria, 0, report.limit);
    rows.truncate(report.limit);
    rows
}

impl Sorter<'_> {
    #[inline]
    fn cell(&self, row: Row, column: usize) -> &[u8] {
        key::cells(row.key(self.groups), self.keys).nth(column).unwrap_or_default()
    }

    fn by_key(&self, column: usize, rows: &[Row]) -> By {
        let cell = |row| self.cell(row, column);
        if rows.iter().all(|&row| number(cell(row)).is_some()) {
            By::Number { column }
        } else {
            By::Text { column, shared: order::shared_prefix(rows, cell) }
        }
    }

    /// Sorts rows that tie on the criteria before `level`. Only the first `wanted` need to be in order.
    fn sort(&self, mut rows: &mut [Row], criteria: &[Criterion], level: usize, wanted: usize) {
        let Some(&criterion) = criteria.get(level).filter(|_| rows.len() > 1 && wanted > 0) else {
            return;
        };
        if level == COLUMNS_TO_RANK {
            let orders = |a: Row, b: Row| {
                criteria[level..].iter().map(move |&criterion| self.compare(criterion, a, b))
            };
            return rows.sort_unstable_by(|&a, &b| {
                orders(a, b).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
            });
        }
        order::set_ranks(rows, |row| self.rank(criterion, row));
        if wanted < rows.len() {
            rows = order::keep_least(rows, wanted);
        }
        order::sort(rows, |a, b| self.compare(criterion, a, b));
        if level + 1 == criteria.len() {
            return;
        }
        let is_tie = |a: &Row, b: &Row| a.ties_with(b) && self.compare(criterion, *a, *b).is_eq();
        let sort_ties = |ties: &mut [Row]| self.sort(ties, criteria, level + 1, wanted);
        if rows.len() < GROUPS_TO_SHARE {
            rows.chunk_by_mut(is_tie).for_each(sort_ties);
        } else {
            rows.par_chunk_by_mut(is_tie).for_each(sort_ties);
        }
    }

    /// A number that never contradicts [`Self::compare`], and seldom ties where that does not.
    #[inline]
    fn rank(&self, Criterion { by, is_descending }: Criterion, row: Row) -> u64 {
        let rank = match by {
            By::Text { column, shared } => {
                order::rank_of_bytes(self.cell(row, column)[shared..].iter().copied())
            }
            By::Utf16 { shared } => {
                order::rank_of_bytes(order::utf16_weights(&row.key(self.groups)[shared..]))
            }
            By::Number { column } => rank_of_number(self.cell(row, column)),
            By::Statistic(source) => {
                let Some(value) = row.value(self.groups, source) else { return u64::MAX };
                let mut text = Vec::with_capacity(32);
                value.write(None, &mut text);
                rank_of_number(&text)
            }
        };
        if is_descending { !rank } else { rank }
    }

    fn compare(&self, Criterion { by, is_descending }: Criterion, a: Row, b: Row) -> Ordering {
        let order = match by {
            By::Text { column, .. } => self.cell(a, column).cmp(self.cell(b, column)),
            By::Utf16 { shared } => {
                let weights = |row: Row| order::utf16_weights(&row.key(self.groups)[shared..]);
                weights(a).cmp(weights(b))
            }
            By::Number { column } => match (self.cell(a, column), self.cell(b, column)) {
                (a, b) if a == b => Ordering::Equal,
                (a, b) => (number(a), a).cmp(&(number(b), b)),
            },
            By::Statistic(source) => {
                match (a.value(self.groups, source), b.value(self.groups, source)) {
                    (Some(a), Some(b)) => a.compare(&b),
                    // Empty cells come last, in either direction.
                    (a, b) => return a.is_none().cmp(&b.is_none()),
                }
            }
        };
        if is_descending { order.reverse() } else { order }
    }
}

/// The value of a key that is a number.
pub fn number(cell: &[u8]) -> Option<Decimal> {
    NumberFormat::default().parse(cell).ok()?
}

/// Rounding to a float keeps the order, and what it makes equal is then compared exactly.
fn rank_of_number(text: &[u8]) -> u64 {
    let float = str::from_utf8(text.trim_ascii()).ok().and_then(|text| text.parse::<f64>().ok());
    // Adding zero turns -0 into 0.
    let bits = (float.unwrap_or(0.0) + 0.0).to_bits();
    if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
}

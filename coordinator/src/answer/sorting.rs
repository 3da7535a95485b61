//! The order of rows: by the column that the plan names, then by each key column.

use std::cmp::Ordering;

use brc_common::plan::{Call, Order, Plan};
use brc_common::text::key;
use brc_common::{NumberFormat, Value};
use brc_engine::state::{GROUPS_TO_SHARE, Groups};
use rayon::prelude::*;

use super::ranks::{self, Row};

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
    Statistic(Call),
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

pub fn sorted_rows(plan: &Plan, groups: &[Groups]) -> Vec<Row> {
    let (keys, Order { by, is_descending, is_utf16, limit }) = (plan.keys.len(), plan.order);
    let mut rows = ranks::rows(groups, |groups, id| keys == 0 || groups.rows(id) > 0);
    let sorter = Sorter { groups, keys };
    let criterion = |column: usize, is_descending| {
        let by = match column.checked_sub(keys) {
            Some(call) => By::Statistic(plan.calls[call]),
            None if is_utf16 => {
                By::Utf16 { shared: ranks::shared_prefix(&rows, |row| row.key(groups)) }
            }
            None => sorter.by_key(column, &rows),
        };
        Criterion { by, is_descending }
    };
    let by_keys = (0..keys).map(|column| criterion(column, is_descending && by.is_none()));
    let criteria: Vec<Criterion> =
        by.map(|column| criterion(column, is_descending)).into_iter().chain(by_keys).collect();
    let limit = limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX);
    sorter.sort(&mut rows, &criteria, 0, limit);
    rows.truncate(limit);
    rows
}

impl Sorter<'_> {
    #[inline]
    fn cell(&self, row: Row, column: usize) -> &[u8] {
        key::cells(row.key(self.groups), self.keys).nth(column).unwrap_or_default()
    }

    fn by_key(&self, column: usize, rows: &[Row]) -> By {
        let cell = |row| self.cell(row, column);
        if rows.iter().all(|&row| NumberFormat::plain(cell(row)).is_some()) {
            By::Number { column }
        } else {
            By::Text { column, shared: ranks::shared_prefix(rows, cell) }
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
        ranks::set_ranks(rows, |row| self.rank(criterion, row));
        if wanted < rows.len() {
            rows = ranks::keep_least(rows, wanted);
        }
        ranks::sort(rows, |a, b| self.compare(criterion, a, b));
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
                ranks::rank_of_bytes(self.cell(row, column)[shared..].iter().copied())
            }
            By::Utf16 { shared } => {
                ranks::rank_of_bytes(ranks::utf16_weights(&row.key(self.groups)[shared..]))
            }
            By::Number { column } => rank_of_number(self.cell(row, column)),
            By::Statistic(call) => {
                let Some(value) = row.value(self.groups, call) else { return u64::MAX };
                let mut text = Vec::with_capacity(32);
                value.write(None, &mut text);
                // Texts that are no numbers come after all that are.
                match value {
                    Value::Text(_) if NumberFormat::plain(&text).is_none() => {
                        1 << 63 | ranks::rank_of_bytes(text.into_iter()) >> 1
                    }
                    _ => rank_of_number(&text) >> 1,
                }
            }
        };
        if is_descending { !rank } else { rank }
    }

    fn compare(&self, Criterion { by, is_descending }: Criterion, a: Row, b: Row) -> Ordering {
        let order = match by {
            By::Text { column, .. } => self.cell(a, column).cmp(self.cell(b, column)),
            By::Utf16 { shared } => {
                let weights = |row: Row| ranks::utf16_weights(&row.key(self.groups)[shared..]);
                weights(a).cmp(weights(b))
            }
            By::Number { column } => match (self.cell(a, column), self.cell(b, column)) {
                (a, b) if a == b => Ordering::Equal,
                (a, b) => (NumberFormat::plain(a), a).cmp(&(NumberFormat::plain(b), b)),
            },
            By::Statistic(call) => {
                match (a.value(self.groups, call), b.value(self.groups, call)) {
                    (Some(a), Some(b)) => a.compare(&b),
                    // Empty cells come last, in either direction.
                    (a, b) => return a.is_none().cmp(&b.is_none()),
                }
            }
        };
        if is_descending { order.reverse() } else { order }
    }
}

/// Rounding to a float keeps the order, and what it makes equal is then compared exactly.
fn rank_of_number(text: &[u8]) -> u64 {
    let float = str::from_utf8(text.trim_ascii()).ok().and_then(|text| text.parse::<f64>().ok());
    // Adding zero turns -0 into 0.
    let bits = (float.unwrap_or(0.0) + 0.0).to_bits();
    if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
}

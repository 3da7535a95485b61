//! `greatest`, `least`, and `IN` with a long list.

use std::collections::HashSet;
use std::hint::select_unpredictable;

use brc_common::scalar::Datum;
use rapidhash::fast::RandomState;

use super::contract::{Arguments, Prepared, Setup, kernel, prepared};
use super::operands::without_zeros;
use crate::batch::{Numbers, RowSet};
use crate::eval::column::Column;
use crate::eval::words::{accept, blend, factor_to, shared_scale};
use crate::simd::Simd;

pub fn extreme(is_greatest: bool) -> Prepared {
    prepared(Extreme { is_greatest })
}

/// `greatest` or `least` of numbers. `NULL` arguments are skipped.
struct Extreme {
    is_greatest: bool,
}

kernel!(Extreme);

impl Extreme {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (Column::Numbers(out), rows) = (out, arguments.rows) else { return RowSet::EMPTY };
        let parts: Vec<_> =
            arguments.vectors.iter().map(|vector| (vector.numbers(), rows)).collect();
        let Some(scale) = shared_scale(&parts) else { return self.by_rows(&parts, rows, out) };
        let (mut valued, is_greatest, best) = (RowSet::EMPTY, self.is_greatest, &mut out.mantissas);
        *best = [0; _];
        for (numbers, _) in parts {
            let (own, factor) = (rows.and(numbers.short), factor_to(numbers, scale));
            blend(numbers, own.without(valued), scale, best);
            own.and(valued).each_densely(
                #[inline(always)]
                |row, is_in| {
                    let value = numbers.mantissas[row].wrapping_mul(factor);
                    let wins = is_in & ((value > best[row]) == is_greatest);
                    best[row] = select_unpredictable(wins, value, best[row]);
                },
            );
            valued = valued.or(own);
        }
        accept(out, scale, valued);
        rows
    }

    fn by_rows(&self, parts: &[(&Numbers, RowSet)], mut rows: RowSet, out: &mut Numbers) -> RowSet {
        for (numbers, _) in parts {
            rows = rows.without(numbers.present().without(numbers.short));
        }
        for row in rows {
            let values =
                parts.iter().filter(|part| part.0.short.contains(row)).map(|part| part.0.get(row));
            if let Some(best) = if self.is_greatest { values.max() } else { values.min() } {
                out.set(row, best);
            }
        }
        rows
    }
}

pub fn is_among(setup: &Setup) -> Prepared {
    let mut list = List { texts: HashSet::default(), numbers: HashSet::default() };
    for index in 1..setup.constants.len() {
        if let Some(Datum::Text(text)) = &setup.constants[index] {
            list.texts.insert(text[..].into());
        } else {
            let number = setup.number(index)?;
            list.numbers.insert(without_zeros(number.mantissa.try_into().ok()?, number.scale));
        }
    }
    prepared(list)
}

/// The constants of an `IN` list, which are either all texts or all numbers.
struct List {
    texts: HashSet<Box<[u8]>, RandomState>,
    /// Mantissas and scales, [`without_zeros`].
    numbers: HashSet<(i64, i16), RandomState>,
}

kernel!(List);

impl List {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        if self.numbers.is_empty() {
            let (cells, rows) = (arguments.cells(0), arguments.rows);
            return out.judge(rows, rows.filter(|row| self.texts.contains(cells.get(row))));
        }
        let Numbers { mantissas, scales, short, .. } = arguments.numbers(0);
        let rows = arguments.rows.and(*short);
        out.judge(
            rows,
            rows.filter(|row| self.numbers.contains(&without_zeros(mantissas[row], scales[row]))),
        )
    }
}

//! Sums, differences and products: in words where a whole batch fits them, and else as wide as each row needs.

use brc_common::Scaled;

use super::contract::{Arguments, Prepared, Setup, kernel, prepared};
use super::operands::{each_row, product, raised, without_zeros};
use crate::batch::{Numbers, RowSet};
use crate::eval::column::Column;
use crate::eval::words::{accept, are_small, bound, power, scale_of};
use crate::simd::Simd;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Plus,
    Minus,
    Times,
}

pub fn of(sign: Sign, setup: &Setup) -> Prepared {
    let constant = |side: usize| {
        let Scaled { mantissa, scale } = setup.number(side)?;
        let (mantissa, scale) = without_zeros(mantissa.try_into().ok()?, scale);
        Some((1 - side, Scaled { mantissa: mantissa.into(), scale }))
    };
    prepared(Arithmetic { sign, constant: constant(1).or_else(|| constant(0)) })
}

struct Arithmetic {
    sign: Sign,
    /// If one side is a constant: the other side, and that constant without its last zeros.
    /// In `a / b * 100`, the 18 digits of the quotient then still fit in a word.
    constant: Option<(usize, Scaled)>,
}

kernel!(Arithmetic);

impl Arithmetic {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (sides, rows, out) =
            ([arguments.numbers(0), arguments.numbers(1)], arguments.rows, out.numbers());
        match (self.sign, self.constant) {
            (sign, _) if in_words(sign, sides, rows, out) => rows,
            (Sign::Times, Some((side, factor))) => each_row(
                [sides[side]],
                rows,
                out,
                #[inline(always)]
                |[number]| multiply(number, factor),
            ),
            (Sign::Times, None) => each_row(
                sides,
                rows,
                out,
                #[inline(always)]
                |[left, right]| multiply(left, right),
            ),
            (sign, _) => each_row(
                sides,
                rows,
                out,
                #[inline(always)]
                |[left, right]| add(sign, left, right),
            ),
        }
    }
}

#[inline(always)]
fn multiply(left: Scaled, right: Scaled) -> Option<Scaled> {
    Scaled::new(
        product(left.mantissa, right.mantissa)?,
        i64::from(left.scale) + i64::from(right.scale),
    )
}

#[inline(always)]
fn add(sign: Sign, left: Scaled, right: Scaled) -> Option<Scaled> {
    let (scale, apart) = (left.scale.max(right.scale), i32::from(right.scale - left.scale));
    let (left, right) = (raised(left.mantissa, apart)?, raised(right.mantissa, -apart)?);
    let sum = if sign == Sign::Plus { left.checked_add(right) } else { left.checked_sub(right) };
    Scaled::new(sum?, scale.into())
}

/// The fast path, in `i64` for the whole batch. Returns false, with nothing written, unless each side has a common
/// scale and the largest possible result is small.
#[inline(always)]
fn in_words(sign: Sign, [left, right]: [&Numbers; 2], rows: RowSet, out: &mut Numbers) -> bool {
    let Some((left_scale, right_scale)) = scale_of(left, rows).zip(scale_of(right, rows)) else {
        return false;
    };
    let (left, right, end) = (&left.mantissas, &right.mantissas, rows.end());
    let (left_bound, right_bound) = (bound(left, rows), bound(right, rows));
    if sign == Sign::Times {
        let scale = left_scale + right_scale;
        if !are_small(left_bound.saturating_mul(right_bound), scale) {
            return false;
        }
        for row in 0..end {
            out.mantissas[row] = left[row] * right[row];
        }
        accept(out, scale, rows);
        return true;
    }
    let scale = left_scale.max(right_scale);
    let (left_unit, right_unit) = (power(scale - left_scale), power(scale - right_scale));
    let bound =
        left_bound.saturating_mul(left_unit).saturating_add(right_bound.saturating_mul(right_unit));
    if !are_small(bound, scale) {
        return false;
    }
    let (left_unit, right_unit) = (
        left_unit as i64,
        if sign == Sign::Minus { -(right_unit as i64) } else { right_unit as i64 },
    );
    for row in 0..end {
        out.mantissas[row] = left[row] * left_unit + right[row] * right_unit;
    }
    accept(out, scale, rows);
    true
}

pub fn abs(_: &Setup) -> Prepared {
    prepared(Magnitude)
}

struct Magnitude;

kernel!(Magnitude);

impl Magnitude {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (numbers, rows, out) = (arguments.numbers(0), arguments.rows, out.numbers());
        let Some(scale) = scale_of(numbers, rows) else {
            return each_row([numbers], rows, out, |[own]| {
                Some(Scaled { mantissa: own.mantissa.abs(), ..own })
            });
        };
        for row in 0..rows.end() {
            out.mantissas[row] = numbers.mantissas[row].wrapping_abs();
        }
        accept(out, scale, rows);
        rows
    }
}

//! Division with a whole quotient. It gives `//`, `%` and bins, and all rounding, which is a division by one.
//!
//! It also gives `floor(a / b)`, `round(a / b, 2)` and `a / b > 0.5` without working out the 18 digits of `a / b`.

use brc_common::{Decimal, Rounding, Scaled};

use super::contract::{Arguments, Prepared, kernel, prepared};
use super::division::zeros;
use super::operands::{EXACT_IN_FLOATS, each_row, product, raised, to_float, to_integer};
use crate::batch::{Numbers, ROWS, RowSet};
use crate::eval::column::Column;
use crate::eval::words::{accept, bound, multiply, power, scale_of};
use crate::simd::Simd;

/// The reference rounds a quotient of integers `n / d` twice: to 18 digits, and then as the function says. The first
/// moves it by at most `n / d * 5e-18`, and it is at least `1 / 2d` from any whole or half number that it does not
/// equal. So for a dividend below this, the first rounding never changes what the second gives.
const ROUNDS_ONCE_BELOW: u128 = 10u128.pow(17);

#[derive(Clone, Copy)]
pub enum Outcome {
    Rounded(Rounding),
    Remainder,
    /// The divisor times the quotient that is rounded down.
    Bin,
    /// The quotient if it is whole, and otherwise the middle of the two whole numbers around it.
    /// So it compares with any whole number as the quotient does.
    Midway,
}

/// Of the first argument by the second.
pub fn division(outcome: Outcome) -> Prepared {
    prepared(WholeDivision { outcome, places: 0, one: None, is_rounded_twice: false })
}

/// Rounds the only argument or, if it `takes_quotient`, the first over the second.
pub fn to_places(rounding: Rounding, places: i64, takes_quotient: bool) -> Prepared {
    let places = (places.unsigned_abs() <= Scaled::MAX_DIGITS.into()).then_some(places as i32)?;
    let one = || {
        let mut one = Box::new(Numbers { mantissas: [1; _], ..Numbers::default() });
        accept(&mut one, 0, RowSet::before(ROWS));
        one
    };
    let (outcome, one) = (Outcome::Rounded(rounding), (!takes_quotient).then(one));
    prepared(WholeDivision { outcome, places, one, is_rounded_twice: takes_quotient })
}

/// Gives a number that compares with `operand` as the first argument over the second does.
pub fn compared_quotient(operand: &Decimal) -> Prepared {
    let places =
        Some(operand.normalized().scale()).filter(|&places| places <= Scaled::MAX_DIGITS)? as i32;
    prepared(WholeDivision { outcome: Outcome::Midway, places, one: None, is_rounded_twice: true })
}

struct WholeDivision {
    outcome: Outcome,
    /// The quotient counts units of this decimal place.
    places: i32,
    /// A column of ones, which is the divisor when the call has no divisor of its own, as in `round(x)`.
    one: Option<Box<Numbers>>,
    /// See [`ROUNDS_ONCE_BELOW`].
    is_rounded_twice: bool,
}

kernel!(WholeDivision);

impl WholeDivision {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (above, rows, out) = (arguments.numbers(0), arguments.rows, out.numbers());
        let has_few_decimals = above.common_scale.is_some_and(|own| i32::from(own) <= self.places);
        if self.one.is_some() && has_few_decimals && multiply(above, rows, (1, 0), out) {
            return rows;
        }
        let below = self.one.as_deref().unwrap_or_else(|| arguments.numbers(1));
        let zeros = zeros(below, rows);
        let valued = rows.without(zeros);
        if self.in_floats(above, below, valued, out) {
            return rows;
        }
        zeros.or(each_row(
            [above, below],
            valued,
            out,
            #[inline(always)]
            |[above, below]| self.of_row(above, below),
        ))
    }

    /// The fast path, in floats. Returns false unless each side has a common scale and every step is exact in floats.
    #[inline(always)]
    fn in_floats(&self, above: &Numbers, below: &Numbers, rows: RowSet, out: &mut Numbers) -> bool {
        let Some((above_scale, below_scale)) = scale_of(above, rows).zip(scale_of(below, rows))
        else {
            return false;
        };
        let shift = below_scale + self.places - above_scale;
        let (scale, unit) = match self.outcome {
            Outcome::Rounded(_) => (self.places.max(0), power(-self.places)),
            Outcome::Remainder | Outcome::Bin => (above_scale.max(below_scale), 1),
            Outcome::Midway => (self.places + 1, 10),
        };
        let (above, below) = (&above.mantissas, &below.mantissas);
        let greatest = (bound(above, rows).saturating_mul(power(shift)))
            .saturating_add(bound(below, rows).saturating_mul(power(-shift)));
        if greatest.saturating_mul(unit) >= EXACT_IN_FLOATS
            || scale > Numbers::MAX_COMMON_SCALE.into()
        {
            return false;
        }
        let sides =
            Sides { above, below, factors: [power(shift) as f64, power(-shift) as f64], rows };
        let (unit, results) = (unit as f64, &mut out.mantissas);
        match self.outcome {
            Outcome::Rounded(Rounding::Down) => sides.map(results, |n, d| (n / d).floor() * unit),
            Outcome::Rounded(Rounding::Up) => sides.map(results, |n, d| (n / d).ceil() * unit),
            Outcome::Rounded(Rounding::TowardZero) => {
                sides.map(results, |n, d| (n / d).trunc() * unit)
            }
            Outcome::Rounded(Rounding::Nearest) => {
                sides.map(results, |n, d| ((n + n + d.copysign(n)) / (d + d)).trunc() * unit)
            }
            Outcome::Remainder => sides.map(results, |n, d| n - (n / d).trunc() * d),
            Outcome::Bin => sides.map(results, |n, d| (n / d).floor() * d),
            Outcome::Midway => sides.map(results, |n, d| ((n / d).floor() + (n / d).ceil()) * 5.0),
        }
        accept(out, scale, rows);
        true
    }

    /// The divisor is not zero.
    #[inline(always)]
    fn of_row(&self, above: Scaled, below: Scaled) -> Option<Scaled> {
        let shift = i32::from(below.scale - above.scale) + self.places;
        if self.one.is_some() && shift >= 0 {
            return Some(above);
        }
        let (dividend, divisor) = (raised(above.mantissa, shift)?, raised(below.mantissa, -shift)?);
        if self.is_rounded_twice && dividend.unsigned_abs() >= ROUNDS_ONCE_BELOW {
            return None;
        }
        let (quotient, remainder): (i128, i128) =
            match (i64::try_from(dividend), i64::try_from(divisor)) {
                (Ok(dividend), Ok(divisor)) => {
                    (dividend.checked_div(divisor)?.into(), (dividend % divisor).into())
                }
                _ => (dividend / divisor, dividend % divisor),
            };
        // The step from `quotient` to the whole number on the other side of the true quotient.
        let away = remainder.signum() * divisor.signum();
        let (places, scale) = (self.places.into(), above.scale.max(below.scale).into());
        match self.outcome {
            Outcome::Rounded(Rounding::Down) => Scaled::new(quotient + away.min(0), places),
            Outcome::Rounded(Rounding::Up) => Scaled::new(quotient + away.max(0), places),
            Outcome::Rounded(Rounding::TowardZero) => Scaled::new(quotient, places),
            Outcome::Rounded(Rounding::Nearest) => {
                let is_halfway = 2 * remainder.unsigned_abs() >= divisor.unsigned_abs();
                Scaled::new(quotient + if is_halfway { away } else { 0 }, places)
            }
            Outcome::Remainder => Scaled::new(remainder, scale),
            Outcome::Bin => Scaled::new(product(quotient + away.min(0), divisor)?, scale),
            Outcome::Midway => Scaled::new(10 * quotient + 5 * away, places + 1),
        }
    }
}

/// The mantissas of both sides of a division, with what brings each to one scale.
#[derive(Clone, Copy)]
struct Sides<'a> {
    above: &'a [i64; ROWS],
    below: &'a [i64; ROWS],
    factors: [f64; 2],
    rows: RowSet,
}

impl Sides<'_> {
    #[inline(always)]
    fn map(self, out: &mut [i64; ROWS], divide: impl Fn(f64, f64) -> f64) {
        for (row, out) in out[..self.rows.end()].iter_mut().enumerate() {
            let dividend = to_float(self.above[row]) * self.factors[0];
            let divisor = to_float(self.below[row]) * self.factors[1];
            // A row with no result must still get a small number, or later steps would take the batch for large.
            *out = to_integer(divide(dividend, if divisor == 0.0 { 1.0 } else { divisor }));
        }
    }
}

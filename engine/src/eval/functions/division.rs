//! `a / b`, which has 18 significant digits.
//!
//! A constant such as 1000 or 1024 has a reciprocal that ends, so dividing by it is an exact multiplication. Any other
//! quotient takes one division of 128 bits by 64 for each row.

use brc_common::Scaled;

use super::contract::{Arguments, Prepared, Setup, kernel, prepared};
use super::operands::{each_row, without_zeros};
use crate::batch::{Numbers, RowSet};
use crate::eval::column::Column;
use crate::eval::words::{multiply, power};
use crate::simd::Simd;

const QUOTIENT_DIGITS: i32 = brc_common::scalar::QUOTIENT_DIGITS as i32;
/// The most digits that an `i64` mantissa can have.
const WORD_DIGITS: i32 = 19;

pub fn quotient(setup: &Setup) -> Prepared {
    prepared(Quotient { reciprocal: setup.number(1).and_then(reciprocal) })
}

/// `1 / divisor` as a mantissa and a scale, if it has few enough digits.
fn reciprocal(divisor: Scaled) -> Option<(i64, i32)> {
    let (mantissa, scale) = without_zeros(divisor.mantissa.try_into().ok()?, divisor.scale);
    let exponent =
        (0..WORD_DIGITS).find(|&own| (power(own) as i64).checked_rem(mantissa) == Some(0))?;
    Some((power(exponent) as i64 / mantissa, exponent - i32::from(scale)))
}

/// The rows whose divisors are zero, which makes their results `NULL`.
#[inline(always)]
pub fn zeros(divisors: &Numbers, rows: RowSet) -> RowSet {
    rows.and(divisors.short).filter_densely(|row| divisors.mantissas[row] == 0)
}

struct Quotient {
    reciprocal: Option<(i64, i32)>,
}

kernel!(Quotient);

impl Quotient {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (above, below) = (arguments.numbers(0), arguments.numbers(1));
        let (rows, out) = (arguments.rows, out.numbers());
        // A small product has fewer digits than a quotient may, so there is nothing to round.
        if let Some(reciprocal) = self.reciprocal
            && multiply(above, rows, reciprocal, out)
        {
            return rows;
        }
        let zeros = zeros(below, rows);
        zeros.or(each_row(
            [above, below],
            rows.without(zeros),
            out,
            #[inline(always)]
            |[above, below]| divide(above, below),
        ))
    }
}

#[inline(always)]
fn divide(above: Scaled, below: Scaled) -> Option<Scaled> {
    let (dividend, dividend_zeros) = padded(above.mantissa.try_into().ok()?);
    let (divisor, divisor_zeros) = padded(below.mantissa.try_into().ok()?);
    // Both have the same length now, so their ratio lies between 0.1 and 10, unless it is 0.
    let decimals = QUOTIENT_DIGITS - i32::from(dividend >= divisor);
    let rounded = (u128::from(dividend) * u128::from(power(decimals)) + u128::from(divisor / 2))
        .checked_div(divisor.into())? as i64;
    let is_negative = (above.mantissa < 0) != (below.mantissa < 0);
    let scale = decimals + dividend_zeros - divisor_zeros + i32::from(above.scale - below.scale);
    Scaled::new(if is_negative { -rounded } else { rounded }.into(), scale.into())
}

/// A magnitude with zeros appended until it has [`WORD_DIGITS`] digits, and how many that took.
#[inline(always)]
fn padded(mantissa: i64) -> (u64, i32) {
    let magnitude = mantissa.unsigned_abs();
    // 1233 / 4096 is just under the decimal logarithm of 2, so this is the number of digits or one too few.
    let fewest = (((u64::BITS - magnitude.leading_zeros()) * 1233) >> 12) as i32;
    let zeros = WORD_DIGITS - fewest - i32::from(magnitude >= power(fewest));
    (magnitude * power(zeros), zeros)
}

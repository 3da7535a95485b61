//! Numbers as kernels take them where a column has no common scale, or where its numbers stand for integers.

use brc_common::{POWERS_OF_TEN, Scaled};

use crate::batch::{Numbers, ROWS, RowSet};
use crate::eval::words::power;

/// Works out each row from its own mantissas and scales. Returns the rows for which `compute` gave a result.
#[inline(always)]
pub fn each_row<const N: usize>(
    inputs: [&Numbers; N],
    rows: RowSet,
    out: &mut Numbers,
    compute: impl Fn([Scaled; N]) -> Option<Scaled>,
) -> RowSet {
    let short = inputs.iter().fold(rows, |rows, input| rows.and(input.short));
    let taken = short.filter(
        #[inline(always)]
        |row| {
            let mut operands = [Scaled { mantissa: 0, scale: 0 }; N];
            for (operand, input) in operands.iter_mut().zip(inputs) {
                *operand = input.get(row);
            }
            let Some(result) = compute(operands) else { return false };
            out.set(row, result);
            true
        },
    );
    if short == rows {
        taken
    } else {
        taken.or(each_long_row(inputs, rows.without(short), out, &compute))
    }
}

/// The same for rows in which some number does not fit in a word.
#[inline(never)]
fn each_long_row<const N: usize>(
    inputs: [&Numbers; N],
    rows: RowSet,
    out: &mut Numbers,
    compute: &dyn Fn([Scaled; N]) -> Option<Scaled>,
) -> RowSet {
    let mut operands = [[Scaled { mantissa: 0, scale: 0 }; N]; ROWS];
    let mut known = rows;
    for (side, input) in inputs.into_iter().enumerate() {
        let mut own = rows.and(input.short);
        own.each(|row| operands[row][side] = input.get(row));
        for (row, number) in input.long_among(rows) {
            operands[row][side] = number;
            own.insert(row);
        }
        known = known.and(own);
    }
    known.filter(|row| compute(operands[row]).map(|result| out.set(row, result)).is_some())
}

/// `left * right`, if that fits. It is quick for two that fit in words.
#[inline(always)]
pub fn product(left: i128, right: i128) -> Option<i128> {
    match (i64::try_from(left), i64::try_from(right)) {
        (Ok(left), Ok(right)) => Some(i128::from(left) * i128::from(right)),
        _ => left.checked_mul(right),
    }
}

/// `mantissa * 10^exponent`, if that fits. A negative exponent changes nothing.
#[inline(always)]
pub fn raised(mantissa: i128, exponent: i32) -> Option<i128> {
    product(mantissa, *POWERS_OF_TEN.get(exponent.max(0) as usize)?)
}

/// The mantissa and the scale with no zeros at the end: 2.50 gives `(25, 1)`, and 300 gives `(3, -2)`.
#[inline(always)]
pub fn without_zeros(mut mantissa: i64, mut scale: i16) -> (i64, i16) {
    if mantissa == 0 {
        return (0, 0);
    }
    while mantissa % 10 == 0 {
        (mantissa, scale) = (mantissa / 10, scale - 1);
    }
    (mantissa, scale)
}

/// Numbers that are rounded down to integers.
pub struct Floors {
    pub values: [i64; ROWS],
    /// The rows that have one. The others have a number that does not fit in a word.
    pub rows: RowSet,
    /// Those of them that lost no fraction.
    pub exact: RowSet,
}

impl Floors {
    #[inline(always)]
    pub fn of(numbers: &Numbers, rows: RowSet) -> Self {
        let rows = rows.and(numbers.short);
        let mut floors = Self { values: numbers.mantissas, rows, exact: rows };
        if numbers.common_scale != Some(0) {
            floors.divide(numbers, rows.filter_densely(|row| numbers.scales[row] != 0));
        }
        floors
    }

    #[inline(never)]
    fn divide(&mut self, numbers: &Numbers, rows: RowSet) {
        let mut declined = RowSet::EMPTY;
        let inexact = rows.filter(|row| {
            let (mantissa, scale) = (numbers.mantissas[row], i32::from(numbers.scales[row]));
            let divided = |unit: i64| (mantissa.div_euclid(unit), mantissa % unit != 0);
            let (floor, has_fraction) = match scale {
                // Times with nanoseconds have this scale, and a constant divisor is much faster.
                3 => divided(1000),
                1..=18 => divided(power(scale) as i64),
                19.. => (-i64::from(mantissa < 0), mantissa != 0),
                ..=0 => match raised(mantissa.into(), -scale).map(i64::try_from) {
                    Some(Ok(integer)) => (integer, false),
                    Some(Err(_)) | None => {
                        declined.insert(row);
                        (0, true)
                    }
                },
            };
            self.values[row] = floor;
            has_fraction
        });
        (self.rows, self.exact) = (self.rows.without(declined), self.exact.without(inexact));
    }
}

/// Integers below this in magnitude can be divided as floats, and the quotient rounded, with an exact result.
///
/// A quotient `n / d` that is not whole is at least `1 / d` from any integer. Division in floats is off by at most
/// `n / d / 2^53`, which is less. So it never reaches or passes an integer that the true quotient does not.
/// CPUs have no vector instruction that divides integers, but they have one for floats.
pub const EXACT_IN_FLOATS: u64 = 1 << 51;

/// Adding this to a small integer puts that integer in the float's low bits. The trick is needed because AVX2 cannot
/// convert between `i64` and `f64`.
const PIVOT: f64 = (3u64 << 51) as f64;

/// For an integer below [`EXACT_IN_FLOATS`].
#[inline(always)]
pub fn to_float(integer: i64) -> f64 {
    f64::from_bits(PIVOT.to_bits().wrapping_add_signed(integer)) - PIVOT
}

/// For a whole float below [`EXACT_IN_FLOATS`].
#[inline(always)]
pub fn to_integer(float: f64) -> i64 {
    (float + PIVOT).to_bits().wrapping_sub(PIVOT.to_bits()) as i64
}

//! The float that is nearest to an exact number, for the outputs that have only floats: charts, and quotients in Arrow.

use num_bigint::Sign;
use num_integer::Integer;

use super::decimal::Decimal;

impl Decimal {
    /// The float nearest to `self / divisor`, where the divisor is positive.
    ///
    /// `None` if the quotient is too large for a float, or so small that a float would keep fewer of its digits.
    #[inline]
    pub fn quotient_to_float(&self, divisor: &Self) -> Option<f64> {
        let scale = self.scale().max(divisor.scale());
        let exactly = |number: &Self| {
            let mantissa = number.small_at(scale)?;
            (mantissa.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some(mantissa as i64 as f64)
        };
        match exactly(self).zip(exactly(divisor)) {
            // The processor rounds the quotient of two floats to the nearest.
            Some((above, below)) => Some(above / below),
            None => self.long_quotient_to_float(divisor, scale),
        }
    }

    fn long_quotient_to_float(&self, divisor: &Self, scale: u32) -> Option<f64> {
        let (sign, above) = self.big_at(scale).into_parts();
        let (_, below) = divisor.big_at(scale).into_parts();
        if sign == Sign::NoSign {
            return Some(0.0);
        }
        // After this shift the quotient has 64 or 65 bits, well more than a float keeps.
        let shift = i32::try_from(64 + below.bits() as i64 - above.bits() as i64).ok()?;
        let (quotient, remainder) = match shift {
            0.. => (above << shift).div_rem(&below),
            _ => above.div_rem(&(below << -shift)),
        };
        // A remainder sets the last bit, so that what lies just above a tie is not rounded as one.
        let rounded = (u128::try_from(quotient).ok()? | u128::from(remainder.bits() > 0)) as f64;
        // One power of two alone may be out of range where the result is not.
        let magnitude = rounded * 2f64.powi(-(shift / 2)) * 2f64.powi(shift / 2 - shift);
        magnitude.is_normal().then_some(if sign == Sign::Minus { -magnitude } else { magnitude })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_float_is_the_one_that_the_standard_library_reads() {
        let tie = (1i128 << 53) + 1;
        for mantissa in [0, 1, -7, 123_456_789, tie, tie + 2, -tie, tie * 1000 + 1, i128::MAX] {
            for scale in (-320..340).step_by(3).chain([0, 3]) {
                let want: f64 = format!("{mantissa}e{}", -scale).parse().unwrap();
                let want = Some(want).filter(|want| want.is_normal() || mantissa == 0);
                let number = Decimal::shifted(mantissa, scale);
                assert_eq!(number.quotient_to_float(&1.into()), want, "{number}");
                let tripled = &number * &3.into();
                assert_eq!(tripled.quotient_to_float(&3.into()), want, "{number}");
            }
        }
    }
}

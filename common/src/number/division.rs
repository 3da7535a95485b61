//! Divides one exact number by another, which is not zero.

use num_bigint::BigInt;
use num_integer::Integer;

use super::decimal::{Decimal, Mantissa, Tie, round_ratio, round_to_digits};

/// Which whole number stands for a quotient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    /// A tie goes away from zero.
    Nearest,
}

impl Decimal {
    pub fn whole_quotient(&self, divisor: &Self, rounding: Rounding) -> Self {
        let scale = self.scale().max(divisor.scale());
        // Half a word leaves room for the signs to change.
        let small = |number: &Self| {
            i64::try_from(number.small_at(scale)?).ok().filter(|word| word.unsigned_abs() < 1 << 62)
        };
        match small(self).zip(small(divisor)) {
            Some((above, below)) => Self::new(whole(above, below, rounding).into(), 0),
            None => Self::from_big(whole(self.big_at(scale), divisor.big_at(scale), rounding), 0),
        }
    }

    /// `self / divisor`, rounded to `places` decimals. A negative count rounds to tens, hundreds and so on.
    pub fn quotient_to_places(&self, divisor: &Self, places: i32) -> Self {
        let unit = Self::shifted(1, places);
        &self.whole_quotient(&(divisor * &unit), Rounding::Nearest) * &unit
    }

    /// `self / divisor` with 1 to 18 significant digits.
    pub fn quotient_to_digits(&self, divisor: &Self, digits: u32) -> Self {
        let sign = divisor.sign() as i128;
        let quotient = match divisor.mantissa {
            _ if self.sign().is_eq() => return 0.into(),
            Mantissa::Small(small) => self.divide_to_digits(small.unsigned_abs(), digits),
            Mantissa::Big(ref big) => {
                let (above, below) =
                    (self.big_at(self.scale()), BigInt::from(big.magnitude().clone()));
                let logarithm = |number: &BigInt| number.magnitude().to_string().len() as u32 - 1;
                let logarithms = (logarithm(&above), logarithm(&below));
                let (mantissa, shift) =
                    round_to_digits(above, below, logarithms, digits, |exponent| {
                        BigInt::from(10).pow(exponent)
                    });
                &Self::from_big(mantissa, self.scale()) * &Self::shifted(1, shift as i32)
            }
        };
        match (quotient.scale().checked_sub(divisor.scale()), quotient.small_at(quotient.scale())) {
            (Some(scale), Some(small)) => Self::new(sign * small, scale),
            _ => &quotient * &Self::shifted(sign, -(divisor.scale() as i32)),
        }
    }
}

fn whole<T: Integer + Clone>(above: T, below: T, rounding: Rounding) -> T {
    let (above, below) =
        if below < T::zero() { (T::zero() - above, T::zero() - below) } else { (above, below) };
    match rounding {
        Rounding::Down => above.div_floor(&below),
        Rounding::Up => Integer::div_ceil(&above, &below),
        Rounding::TowardZero => above / below,
        Rounding::Nearest => round_ratio(above, below, Tie::AwayFromZero),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::NumberFormat;

    #[test]
    fn quotients_of_any_size_and_sign() {
        let number = |text: &str| NumberFormat::plain(text.as_bytes()).unwrap();
        for zeros in ["", "e60", "e-60"] {
            let (above, below) = (number(&format!("2.5{zeros}")), number(&format!("-1.5{zeros}")));
            let roundings = [Rounding::Down, Rounding::Up, Rounding::TowardZero, Rounding::Nearest];
            assert_eq!(
                roundings.map(|way| above.whole_quotient(&below, way).to_string()),
                ["-2", "-1", "-1", "-2"]
            );
            assert_eq!(above.quotient_to_digits(&below, 18).to_string(), "-1.66666666666666667");
            assert_eq!(above.quotient_to_places(&below, 2).to_string(), "-1.67");
        }
        assert_eq!(number("1250").quotient_to_places(&1.into(), -2).to_string(), "1300");
        assert_eq!(number("7").quotient_to_digits(&number("1e-25"), 3), number("7e25"));
    }
}

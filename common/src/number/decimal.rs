//! Exact decimal numbers.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Add, AddAssign, Mul, Neg, Sub};

use num_bigint::{BigInt, Sign};
use num_integer::Integer;

use super::fixed::{Fixed, POWERS_OF_TEN};

/// `mantissa / 10^scale` of any size. Arithmetic never rounds, and allocates only beyond 128 bits.
#[derive(Clone, Debug)]
pub struct Decimal {
    pub(super) mantissa: Mantissa,
    scale: u32,
}

#[derive(Clone, Debug)]
pub(super) enum Mantissa {
    Small(i128),
    Big(BigInt),
}

/// Which way an exact half is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    TowardPositive,
    AwayFromZero,
}

impl Decimal {
    /// The most bytes of a mantissa, and the largest scale, of a number that comes from elsewhere. That is far beyond
    /// any sum of legal numbers, and small enough to keep arithmetic quick.
    pub const MAX_STORED_SIZE: usize = 2048;

    #[inline(always)]
    pub const fn new(mantissa: i128, scale: u32) -> Self {
        Self { mantissa: Mantissa::Small(mantissa), scale }
    }

    pub(crate) fn from_big(mantissa: BigInt, scale: u32) -> Self {
        let mantissa = i128::try_from(&mantissa).map_or(Mantissa::Big(mantissa), Mantissa::Small);
        Self { mantissa, scale }
    }

    /// From a little-endian two's complement mantissa that came from elsewhere, unless it is out of range.
    pub fn from_bytes(mantissa: &[u8], scale: u32) -> Option<Self> {
        (mantissa.len().max(scale as usize) <= Self::MAX_STORED_SIZE)
            .then(|| Self::from_big(BigInt::from_signed_bytes_le(mantissa), scale))
    }

    /// The mantissa in little-endian two's complement.
    pub fn mantissa_bytes(&self) -> Vec<u8> {
        self.big_at(self.scale).to_signed_bytes_le()
    }

    /// `mantissa / 10^scale`, where a negative scale appends zeros.
    #[inline]
    pub fn shifted(mantissa: i128, scale: i32) -> Self {
        match u32::try_from(scale) {
            Ok(scale) => Self::new(mantissa, scale),
            Err(_) => Self::from_big(Self::new(mantissa, 0).big_at(scale.unsigned_abs()), 0),
        }
    }

    /// The same number, with no zeros at the end of its decimals.
    #[inline]
    pub fn normalized(&self) -> Self {
        let word = self.small_at(self.scale).and_then(|small| i64::try_from(small).ok());
        let Some(mut mantissa) = word else { return self.long_normalized() };
        let mut scale = self.scale;
        while scale > 0 && mantissa % 10 == 0 {
            (mantissa, scale) = (mantissa / 10, scale - 1);
        }
        Self::new(mantissa.into(), scale)
    }

    fn long_normalized(&self) -> Self {
        let (mut mantissa, mut scale) = (self.big_at(self.scale), self.scale);
        while scale > 0 && (&mantissa % 10u32) == BigInt::ZERO {
            (mantissa, scale) = (mantissa / 10u32, scale - 1);
        }
        Self::from_big(mantissa, scale)
    }

    /// The greatest mantissa at `scale` that is not above this number, within the bounds of the type.
    #[inline]
    pub fn floor_at(&self, scale: u32) -> i128 {
        if let Some(small) = (scale >= self.scale).then(|| self.small_at(scale)).flatten() {
            return small;
        }
        let unit = BigInt::from(10).pow(self.scale.saturating_sub(scale));
        let floor = self.big_at(self.scale.max(scale)).div_floor(&unit);
        i128::try_from(&floor).unwrap_or(if floor.sign() == Sign::Minus {
            i128::MIN
        } else {
            i128::MAX
        })
    }

    #[inline(always)]
    pub fn scale(&self) -> u32 {
        self.scale
    }

    /// How it compares with zero.
    #[inline]
    pub fn sign(&self) -> Ordering {
        match &self.mantissa {
            Mantissa::Small(small) => small.cmp(&0),
            Mantissa::Big(big) => big.sign().cmp(&Sign::NoSign),
        }
    }

    /// The same number, unless it takes more than so many digits to write.
    #[inline]
    pub fn within_digits(self, most: u32) -> Option<Self> {
        if self.scale <= most && matches!(self.mantissa, Mantissa::Small(_)) {
            return Some(self);
        }
        let shortest = self.normalized();
        let digits = shortest.big_at(shortest.scale).magnitude().to_string().len() as u32;
        (shortest.scale.max(digits) <= most).then_some(shortest)
    }

    #[inline(always)]
    fn to_fixed(&self) -> Option<Fixed> {
        let scale = u8::try_from(self.scale).ok().filter(|&scale| scale <= Fixed::MAX_SCALE)?;
        Some(Fixed { mantissa: self.small_at(self.scale)?.try_into().ok()?, scale })
    }

    /// `self / divisor`, rounded to exactly `places` decimals. The divisor is not zero.
    #[inline]
    pub fn divide(&self, divisor: u128, places: u32, tie: Tie) -> Self {
        if divisor == 1 && places == self.scale {
            return self.clone();
        }
        let scale = self.scale.max(places);
        let small = || {
            let denominator =
                i64::try_from(divisor).ok()?.checked_mul(10i64.checked_pow(scale - places)?)?;
            let numerator = i64::try_from(self.small_at(scale)?).ok()?;
            Some(Self::new(round_ratio(numerator, denominator, tie).into(), places))
        };
        small().unwrap_or_else(|| {
            let denominator = BigInt::from(divisor) * BigInt::from(10).pow(scale - places);
            Self::from_big(round_ratio(self.big_at(scale), denominator, tie), places)
        })
    }

    /// `self / divisor`, rounded away from zero at a tie to `digits` significant digits: 1 to 18.
    pub fn divide_to_digits(&self, divisor: u128, digits: u32) -> Self {
        let (mantissa, shift) = match (self.to_fixed(), u64::try_from(divisor)) {
            _ if matches!(self.mantissa, Mantissa::Small(0)) => return Self::new(0, 0),
            (Some(Fixed { mantissa, .. }), Ok(divisor)) => {
                let lengths = (mantissa.unsigned_abs().ilog10(), divisor.ilog10());
                let power = |exponent| POWERS_OF_TEN[exponent as usize];
                let (mantissa, shift) =
                    round_to_digits(mantissa.into(), divisor.into(), lengths, digits, power);
                (Self::new(mantissa, 0), shift)
            }
            _ => {
                let big = self.big_at(self.scale);
                let lengths = (big.magnitude().to_string().len() as u32 - 1, divisor.ilog10());
                let power = |exponent| BigInt::from(10).pow(exponent);
                let (mantissa, shift) =
                    round_to_digits(big, divisor.into(), lengths, digits, power);
                (Self::from_big(mantissa, 0), shift)
            }
        };
        let scale = i64::from(self.scale) + shift;
        match u32::try_from(scale) {
            Ok(scale) => Self { scale, ..mantissa },
            Err(_) => Self::from_big(mantissa.big_at(-scale as u32), 0),
        }
    }

    /// The square root of `|self| / divisor`, cut off after more than `digits` digits and more than `places` decimals.
    ///
    /// Rounding that with ties away from zero gives what rounding the root itself would.
    pub fn root_of_ratio(&self, divisor: u128, digits: u32, places: u32) -> Self {
        let scale = ((self.scale + divisor.ilog10()) / 2 + 2 + digits).max(places + 1);
        let square = self.big_at(2 * scale).into_parts().1 / divisor;
        Self::from_big(square.sqrt().into(), scale)
    }

    /// Appends the number with all `scale` decimals, and no exponent.
    #[inline]
    pub fn write_padded(&self, out: &mut Vec<u8>) {
        if !self.to_fixed().is_some_and(|fixed| fixed.write(out, false)) {
            self.write_long(out);
        }
    }

    fn write_long(&self, out: &mut Vec<u8>) {
        let mut buffer = itoa::Buffer::new();
        let long;
        let (negative, digits) = match &self.mantissa {
            Mantissa::Small(small) => (*small < 0, buffer.format(small.unsigned_abs())),
            Mantissa::Big(big) => {
                long = big.magnitude().to_string();
                (big.sign() == Sign::Minus, long.as_str())
            }
        };
        let scale = self.scale as usize;
        let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale));
        out.extend(negative.then_some(b'-'));
        out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
        if scale > 0 {
            out.push(b'.');
            out.resize(out.len() + scale - fraction.len(), b'0');
            out.extend_from_slice(fraction);
        }
    }

    /// Appends the number without trailing zeros or exponent.
    #[inline]
    pub fn write_shortest(&self, out: &mut Vec<u8>) {
        if self.to_fixed().is_some_and(|fixed| fixed.write(out, true)) {
            return;
        }
        self.write_long(out);
        if self.scale > 0 {
            while out.pop_if(|last| *last == b'0').is_some() {}
            out.pop_if(|last| *last == b'.');
        }
    }

    /// The mantissa at a scale no smaller than ours, if it fits.
    #[inline(always)]
    pub fn small_at(&self, scale: u32) -> Option<i128> {
        match self.mantissa {
            Mantissa::Small(small) if scale == self.scale => Some(small),
            Mantissa::Small(small) => {
                small.checked_mul(*POWERS_OF_TEN.get((scale - self.scale) as usize)?)
            }
            Mantissa::Big(_) => None,
        }
    }

    /// The mantissa at a scale no smaller than ours.
    pub(super) fn big_at(&self, scale: u32) -> BigInt {
        let factor = BigInt::from(10).pow(scale - self.scale);
        match &self.mantissa {
            Mantissa::Small(small) => factor * small,
            Mantissa::Big(big) => factor * big,
        }
    }
}

/// The integer nearest to `numerator / denominator`, for a positive denominator.
pub(super) fn round_ratio<T: Integer + Clone>(numerator: T, denominator: T, tie: Tie) -> T {
    let (floor, below) = numerator.div_mod_floor(&denominator);
    let above = denominator - below.clone();
    let up = match below.cmp(&above) {
        Ordering::Equal => tie == Tie::TowardPositive || floor >= T::zero(),
        order => order.is_gt(),
    };
    if up { floor + T::one() } else { floor }
}

/// `numerator * 10^shift / denominator` as an integer of `digits` digits, with that shift.
///
/// `logarithms` are those of the numerator and the denominator, rounded down.
pub(super) fn round_to_digits<T: Integer + Clone>(
    numerator: T,
    denominator: T,
    logarithms: (u32, u32),
    digits: u32,
    power: impl Fn(u32) -> T,
) -> (T, i64) {
    let shifted = |shift: i64| match shift {
        0.. => (numerator.clone() * power(shift as u32), denominator.clone()),
        _ => (numerator.clone(), denominator.clone() * power(-shift as u32)),
    };
    // With both brought to one length, the ratio lies between 0.1 and 10.
    let to_one_length = i64::from(logarithms.1) - i64::from(logarithms.0);
    let (above, below) = shifted(to_one_length);
    let is_below_one = above < below && above + below > T::zero();
    let shift = to_one_length + i64::from(digits) - i64::from(!is_below_one);
    let (numerator, denominator) = shifted(shift);
    (round_ratio(numerator, denominator, Tie::AwayFromZero), shift)
}

impl From<u64> for Decimal {
    fn from(value: u64) -> Self {
        Self::new(value.into(), 0)
    }
}

impl Add for &Decimal {
    type Output = Decimal;

    fn add(self, other: Self) -> Decimal {
        let scale = self.scale.max(other.scale);
        let small = || {
            Some(Decimal::new(self.small_at(scale)?.checked_add(other.small_at(scale)?)?, scale))
        };
        small()
            .unwrap_or_else(|| Decimal::from_big(self.big_at(scale) + other.big_at(scale), scale))
    }
}

impl AddAssign<&Decimal> for Decimal {
    fn add_assign(&mut self, other: &Decimal) {
        *self = &*self + other;
    }
}

impl Sub for &Decimal {
    type Output = Decimal;

    fn sub(self, other: Self) -> Decimal {
        self + &-other
    }
}

impl Neg for &Decimal {
    type Output = Decimal;

    fn neg(self) -> Decimal {
        self * &Decimal::new(-1, 0)
    }
}

impl Mul for &Decimal {
    type Output = Decimal;

    #[expect(clippy::suspicious_arithmetic_impl, reason = "scales add when numbers multiply")]
    fn mul(self, other: Self) -> Decimal {
        let scale = self.scale + other.scale;
        let small = || {
            Some(Decimal::new(
                self.small_at(self.scale)?.checked_mul(other.small_at(other.scale)?)?,
                scale,
            ))
        };
        small().unwrap_or_else(|| {
            Decimal::from_big(self.big_at(self.scale) * other.big_at(other.scale), scale)
        })
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let scale = self.scale.max(other.scale);
        match (self.small_at(scale), other.small_at(scale)) {
            (Some(ours), Some(theirs)) => ours.cmp(&theirs),
            _ => self.big_at(scale).cmp(&other.big_at(scale)),
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.to_string().hash(state);
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write_shortest(&mut text);
        formatter.write_str(&String::from_utf8_lossy(&text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded(mantissa: i128, scale: u32, divisor: u128, tie: Tie) -> String {
        let mut text = Vec::new();
        Decimal::new(mantissa, scale).divide(divisor, 1, tie).write_padded(&mut text);
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn ties_round_as_asked_and_zero_has_no_sign() {
        assert_eq!(rounded(-15, 2, 1, Tie::TowardPositive), "-0.1");
        assert_eq!(rounded(-15, 2, 1, Tie::AwayFromZero), "-0.2");
        assert_eq!(rounded(3, 1, 2, Tie::TowardPositive), "0.2");
        assert_eq!(rounded(-1, 1, 3, Tie::TowardPositive), "0.0");
        assert_eq!(rounded(12, 0, 1, Tie::TowardPositive), "12.0");
        assert_eq!(rounded(-15 * 10i128.pow(30), 32, 1, Tie::TowardPositive), "-0.1");
    }

    #[test]
    fn quotients_keep_as_many_digits_as_asked() {
        for (mantissa, scale, divisor, want) in [
            (2, 0, 3, "0.667"),
            (-2000, 0, 3, "-667"),
            (-1235, 3, 1, "-1.24"),
            (9995, 0, 1, "10000"),
            (100, 0, 10, "10"),
            (0, 30, 7, "0"),
            (i64::MAX.into(), 0, u64::MAX.into(), "0.5"),
            (1, 0, u64::MAX.into(), "0.0000000000000000000542"),
            (10i128.pow(18), 0, 3 * 10u128.pow(20), "0.00333"),
            (10i128.pow(25), 2, 3, "33300000000000000000000"),
        ] {
            assert_eq!(
                Decimal::new(mantissa, scale).divide_to_digits(divisor, 3).to_string(),
                want
            );
        }
    }

    #[test]
    fn sums_pass_128_bits_and_come_back() {
        let (high, low) = (Decimal::new(i128::MAX, 0), Decimal::new(-i128::MAX, 0));
        let beyond = &high + &Decimal::new(5, 1);
        assert_eq!(beyond.to_string(), format!("{}.5", i128::MAX));
        assert!(beyond > high);
        assert_eq!((&beyond + &low).to_string(), "0.5");
        assert_eq!(Decimal::from_bytes(&beyond.mantissa_bytes(), beyond.scale()), Some(beyond));
    }

    #[test]
    fn shortest_form_keeps_whole_zeros() {
        assert_eq!(Decimal::new(10_000, 2).to_string(), "100");
        assert_eq!(Decimal::new(-50, 4).to_string(), "-0.005");
        assert_eq!(Decimal::new(0, 3).to_string(), "0");
    }
}

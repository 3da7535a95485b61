//! Numbers of up to 38 digits with any exponent, which are compared without big integers.

use std::cmp::Ordering;

use super::decimal::Decimal;
use super::fixed::POWERS_OF_TEN;

/// `mantissa / 10^scale`. A negative scale appends zeros.
#[derive(Clone, Copy, Debug)]
pub struct Scaled {
    pub mantissa: i128,
    pub scale: i16,
}

/// The digits that any 64-bit word can hold.
const WORD_DIGITS: u32 = 19;

impl Scaled {
    pub const MAX_DIGITS: u32 = 38;
    /// Beyond the scale of any number that can be written.
    pub const MAX_SCALE: i16 = 512;

    /// `None` if it has too many digits, or too large a scale.
    #[inline]
    pub fn new(mantissa: i128, scale: i64) -> Option<Self> {
        let fits = mantissa.unsigned_abs() < POWERS_OF_TEN[Self::MAX_DIGITS as usize] as u128
            && scale.unsigned_abs() <= Self::MAX_SCALE as u64;
        fits.then_some(Self { mantissa, scale: scale as i16 })
    }

    #[inline]
    pub fn of(number: &Decimal) -> Option<Self> {
        Self::new(number.small_at(number.scale())?, number.scale().into())
    }

    /// An integer that never contradicts the order of numbers, and ties only where some 15 digits agree.
    #[inline(always)]
    pub fn rank(self) -> i64 {
        match i64::try_from(self.mantissa) {
            Ok(mantissa) => Self::rank_of(mantissa, self.scale),
            Err(_) => {
                let digits = self.mantissa.unsigned_abs().ilog10() + 1;
                let leading = self.mantissa.unsigned_abs()
                    / POWERS_OF_TEN[(digits - WORD_DIGITS) as usize] as u128;
                rank(leading as u64, digits, self.scale) * self.mantissa.signum() as i64
            }
        }
    }

    /// [`Self::rank`] for a mantissa that fits in a word. It has no branch.
    #[inline(always)]
    pub fn rank_of(mantissa: i64, scale: i16) -> i64 {
        let magnitude = mantissa.unsigned_abs();
        // 1233 / 4096 is just under the decimal logarithm of 2, so this is right or one too few.
        let fewest = ((u64::BITS - (magnitude | 1).leading_zeros()) * 1233) >> 12;
        let digits = fewest + u32::from(magnitude >= POWERS_OF_TEN[fewest as usize] as u64);
        let leading = magnitude * POWERS_OF_TEN[WORD_DIGITS.saturating_sub(digits) as usize] as u64;
        rank(leading, digits, scale) * mantissa.signum()
    }

    /// Rounded to three significant digits, with ties away from zero.
    #[inline]
    pub fn shortened(self) -> Self {
        let (dropped, kept) = match u64::try_from(self.mantissa.unsigned_abs()) {
            Ok(..1000) => return self,
            Ok(magnitude) => {
                let dropped = magnitude.ilog10() - 2;
                (dropped, magnitude / POWERS_OF_TEN[dropped as usize - 1] as u64)
            }
            Err(_) => {
                let dropped = self.mantissa.unsigned_abs().ilog10() - 2;
                (dropped, (self.mantissa.abs() / POWERS_OF_TEN[dropped as usize - 1]) as u64)
            }
        };
        // One digit more was kept, which settles the rounding.
        Self {
            mantissa: i128::from((kept + 5) / 10) * self.mantissa.signum(),
            scale: self.scale - dropped as i16,
        }
    }

    /// The power of ten of the first digit, and the digits padded to the most that there can be.
    fn spread(self) -> (i32, i128) {
        let digits = self.mantissa.unsigned_abs().ilog10() + 1;
        (
            digits as i32 - i32::from(self.scale),
            self.mantissa.abs() * POWERS_OF_TEN[(Self::MAX_DIGITS - digits) as usize],
        )
    }
}

/// Packs a number's order into one integer: the power of ten of its first digit in the high bits, and below that the
/// top bits of its first [`WORD_DIGITS`] digits.
#[inline(always)]
fn rank(leading: u64, digits: u32, scale: i16) -> i64 {
    let power = i64::from(digits) - i64::from(scale) + 2 * i64::from(Scaled::MAX_SCALE);
    power << 52 | (leading >> 12) as i64
}

impl From<Scaled> for Decimal {
    #[inline]
    fn from(number: Scaled) -> Self {
        Self::shifted(number.mantissa, number.scale.into())
    }
}

impl Ord for Scaled {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let sign = self.mantissa.signum();
        if self.scale == other.scale || sign == 0 || sign != other.mantissa.signum() {
            return self.mantissa.cmp(&other.mantissa);
        }
        let by_magnitude = self.spread().cmp(&other.spread());
        if sign < 0 { by_magnitude.reverse() } else { by_magnitude }
    }
}

impl PartialOrd for Scaled {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Scaled {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Scaled {}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn number() -> impl Strategy<Value = Scaled> {
        let digits = prop_oneof![
            "-?[0-9]{1,38}",
            "-?10{0,37}",
            "-?9{1,38}",
            "-?92233720368547758(07|08|09)0{0,3}",
            "-?1235?0{0,30}"
        ];
        let scale = prop_oneof![-3..22i64, -400..=500i64];
        (digits, scale)
            .prop_map(|(digits, scale)| Scaled::new(digits.parse().unwrap(), scale).unwrap())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 5000, ..Default::default() })]

        #[test]
        fn order_and_rounding_are_those_of_big_integers(a in number(), b in number(), zeros in 0..20i16) {
            let padded = a.mantissa.checked_mul(POWERS_OF_TEN[zeros as usize]);
            let same = padded.and_then(|mantissa| Scaled::new(mantissa, (a.scale + zeros).into()));
            for b in [b].into_iter().chain(same) {
                let order = Decimal::from(a).cmp(&b.into());
                prop_assert_eq!(a.cmp(&b), order);
                prop_assert!([order, Ordering::Equal].contains(&a.rank().cmp(&b.rank())));
            }
            prop_assert_eq!(Decimal::from(a.shortened()), Decimal::from(a).divide_to_digits(1, 3));
        }
    }
}

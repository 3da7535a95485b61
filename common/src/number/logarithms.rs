//! Logarithms and powers of e, in integers alone, so that every CPU gives the same digits.
//!
//! A [`Real`] has so many more bits than are ever shown that rounding it once gives the digits of the true value.

use std::sync::LazyLock;

use num_bigint::{BigInt, Sign};

use super::decimal::Decimal;

/// Bits of precision beyond the argument's own bits, which the logarithm of a number near 1 can lose.
const SPARE_BITS: u64 = 160;
const MOST_BITS: u64 = 3600;
/// e to more than this has over 1,000 digits.
const MOST_EXPONENT: u32 = 2300;

static LN_2: LazyLock<BigInt> = LazyLock::new(|| ln_near_one(&2.into(), &1.into(), MOST_BITS));

/// `scaled / 2^bits`
pub struct Real {
    scaled: BigInt,
    bits: u64,
}

/// Two decimals as integers that have their ratio.
fn integers(above: &Decimal, below: &Decimal) -> (BigInt, BigInt) {
    let scale = above.scale().max(below.scale());
    (above.big_at(scale), below.big_at(scale))
}

/// `ln(above / below) = 2 (z + z³/3 + z⁵/5 + …)`, where `z = (above - below) / (above + below)`.
fn ln_near_one(above: &BigInt, below: &BigInt, bits: u64) -> BigInt {
    if above < below {
        return -ln_near_one(below, above, bits);
    }
    let mut power = ((above - below) << bits) / (above + below);
    let (square, mut sum, mut divisor) = ((&power * &power) >> bits, BigInt::ZERO, 1u32);
    while power.sign() == Sign::Plus {
        sum += &power / divisor;
        (power, divisor) = ((power * &square) >> bits, divisor + 2);
    }
    sum << 1
}

impl Real {
    pub fn of((above, below): (&Decimal, &Decimal)) -> Self {
        let (above, below) = integers(above, below);
        Self { scaled: (above << SPARE_BITS) / below, bits: SPARE_BITS }
    }

    /// The natural logarithm of a positive ratio.
    pub fn ln((above, below): (&Decimal, &Decimal)) -> Self {
        let (above, below) = integers(above, below);
        let bits = (SPARE_BITS + above.bits().max(below.bits())).min(MOST_BITS);
        let twos = above.bits() as i64 - below.bits() as i64;
        let rest = ln_near_one(&(above << (-twos).max(0)), &(below << twos.max(0)), bits);
        Self { scaled: rest + ((&*LN_2 * twos) >> (MOST_BITS - bits)), bits }
    }

    pub fn times(self, (above, below): (&Decimal, &Decimal)) -> Self {
        let (above, below) = integers(above, below);
        Self { scaled: self.scaled * above / below, ..self }
    }

    /// `None` for a divisor of zero.
    pub fn over(&self, divisor: &Self, digits: u32) -> Option<Decimal> {
        (divisor.scaled.sign() != Sign::NoSign)
            .then(|| rounded(&self.scaled << divisor.bits, &divisor.scaled << self.bits, digits))
    }

    /// e to the power of this number. Gives `None` if the result is too large, and 0 if it is too small.
    pub fn exp(self, digits: u32) -> Option<Decimal> {
        let Self { scaled, bits } = self;
        let (one, ln_2) = (BigInt::from(1) << bits, &*LN_2 >> (MOST_BITS - bits));
        if scaled.magnitude() > (&one * MOST_EXPONENT).magnitude() {
            return (scaled.sign() == Sign::Minus).then(|| 0.into());
        }
        let twos = i64::try_from(&scaled / &ln_2).ok()?;
        let (rest, mut term, mut sum) = (scaled - ln_2 * twos, one.clone(), BigInt::ZERO);
        for divisor in 1u32.. {
            sum += &term;
            term = ((term * &rest) >> bits) / divisor;
            if term.bits() <= 1 {
                break;
            }
        }
        Some(rounded(sum << twos.max(0), one << (-twos).max(0), digits))
    }
}

fn rounded(above: BigInt, below: BigInt, digits: u32) -> Decimal {
    let [above, below] =
        if below.sign() == Sign::Minus { [-above, -below] } else { [above, below] };
    Decimal::from_big(above, 0)
        .quotient_to_digits(&Decimal::from_big(below, 0), digits)
        .normalized()
}

//! A statistic as an exact number, which is rounded only when it is printed.

use std::cmp::Ordering;

use brc_common::{Decimal, Tie};

const SIGNIFICANT_DIGITS: u32 = 15;

pub enum Value {
    Count(u64),
    Exact(Decimal),
    /// A number over a divisor that is not zero.
    Ratio(Decimal, u128),
    /// The square root of such a ratio.
    Root(Decimal, u128),
}

impl Value {
    /// Appends the value, with exactly `places` decimals if that is given. A count stays whole.
    #[inline(always)]
    pub fn write(&self, places: Option<u32>, out: &mut Vec<u8>) {
        let mut write_ratio = |number: &Decimal, divisor| match places {
            Some(places) => number.divide(divisor, places, Tie::AwayFromZero).write_padded(out),
            None => number.divide_to_digits(divisor, SIGNIFICANT_DIGITS).write_shortest(out),
        };
        match self {
            Self::Count(count) => Decimal::from(*count).write_padded(out),
            Self::Exact(number) if places.is_none() => number.write_shortest(out),
            Self::Exact(number) => write_ratio(number, 1),
            Self::Ratio(number, divisor) => write_ratio(number, *divisor),
            Self::Root(number, divisor) => write_ratio(
                &number.root_of_ratio(*divisor, SIGNIFICANT_DIGITS, places.unwrap_or(0)),
                1,
            ),
        }
    }

    /// Orders two values of the same statistic.
    pub fn compare(&self, other: &Self) -> Ordering {
        let ((ours, our_divisor), (theirs, their_divisor)) = (self.to_ratio(), other.to_ratio());
        (&ours * &their_divisor).cmp(&(&theirs * &our_divisor))
    }

    /// A root gives its square, which has the same order.
    fn to_ratio(&self) -> (Decimal, Decimal) {
        match self {
            Self::Count(count) => ((*count).into(), 1.into()),
            Self::Exact(number) => (number.clone(), 1.into()),
            Self::Ratio(number, divisor) | Self::Root(number, divisor) => {
                (number.clone(), Decimal::new(*divisor as i128, 0))
            }
        }
    }
}

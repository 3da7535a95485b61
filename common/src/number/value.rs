//! A finished statistic. A number is exact, and is rounded only when it is printed.

use std::cmp::Ordering;

use super::decimal::{Decimal, Tie};
use super::format::NumberFormat;

const SIGNIFICANT_DIGITS: u32 = 15;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Count(u64),
    Exact(Decimal),
    /// A number over a divisor that is not zero.
    Ratio(Decimal, u128),
    /// The square root of such a ratio.
    Root(Decimal, u128),
    /// A number over another that is positive.
    Quotient(Box<[Decimal; 2]>),
    Text(String),
}

impl Value {
    pub fn count(self) -> Option<u64> {
        if let Self::Count(count) = self { Some(count) } else { None }
    }

    pub fn exact(self) -> Option<Decimal> {
        if let Self::Exact(number) = self { Some(number) } else { None }
    }

    /// Appends the value, with exactly `places` decimals if that is given. A count stays whole.
    #[inline(always)]
    pub fn write(&self, places: Option<u32>, out: &mut Vec<u8>) {
        let mut write_ratio = |number: &Decimal, divisor| match places {
            Some(places) => number.divide(divisor, places, Tie::AwayFromZero).write_padded(out),
            None => number.divide_to_digits(divisor, SIGNIFICANT_DIGITS).write_shortest(out),
        };
        match self {
            Self::Text(text) => out.extend_from_slice(text.as_bytes()),
            Self::Count(count) => Decimal::from(*count).write_padded(out),
            Self::Exact(number) if places.is_none() => number.write_shortest(out),
            Self::Exact(number) => write_ratio(number, 1),
            Self::Ratio(number, divisor) => write_ratio(number, *divisor),
            Self::Quotient(parts) => match places {
                Some(places) => {
                    parts[0].quotient_to_places(&parts[1], places as i32).write_padded(out)
                }
                None => {
                    parts[0].quotient_to_digits(&parts[1], SIGNIFICANT_DIGITS).write_shortest(out)
                }
            },
            Self::Root(number, divisor) => write_ratio(
                &number.root_of_ratio(*divisor, SIGNIFICANT_DIGITS, places.unwrap_or(0)),
                1,
            ),
        }
    }

    /// Orders two values of the same statistic. Texts that are numbers go by value, and before all others.
    pub fn compare(&self, other: &Self) -> Ordering {
        let by_number = match (self.to_ratio(), other.to_ratio()) {
            (Some((ours, our_divisor)), Some((theirs, their_divisor))) => {
                (&ours * &their_divisor).cmp(&(&theirs * &our_divisor))
            }
            (ours, theirs) => ours.is_none().cmp(&theirs.is_none()),
        };
        match (self, other) {
            (Self::Text(ours), Self::Text(theirs)) => by_number.then_with(|| ours.cmp(theirs)),
            _ => by_number,
        }
    }

    /// A root gives its square, which has the same order.
    fn to_ratio(&self) -> Option<(Decimal, Decimal)> {
        Some(match self {
            Self::Count(count) => ((*count).into(), 1.into()),
            Self::Exact(number) => (number.clone(), 1.into()),
            Self::Ratio(number, divisor) | Self::Root(number, divisor) => {
                (number.clone(), Decimal::new(*divisor as i128, 0))
            }
            Self::Quotient(parts) => (parts[0].clone(), parts[1].clone()),
            Self::Text(text) => (NumberFormat::plain(text.as_bytes())?, 1.into()),
        })
    }
}

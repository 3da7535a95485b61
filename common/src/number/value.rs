//! A finished statistic. A number is exact, and is rounded only when it is printed.

use super::decimal::{Decimal, Tie};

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
        self.write_rounded(places, SIGNIFICANT_DIGITS, out)
    }

    /// The same, where a quotient or a root otherwise has so many significant digits.
    #[inline(always)]
    pub fn write_rounded(&self, places: Option<u32>, digits: u32, out: &mut Vec<u8>) {
        let mut write_ratio = |number: &Decimal, divisor| match places {
            Some(places) => number.divide(divisor, places, Tie::AwayFromZero).write_padded(out),
            None => number.divide_to_digits(divisor, digits).write_shortest(out),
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
                None => parts[0].quotient_to_digits(&parts[1], digits).write_shortest(out),
            },
            Self::Root(number, divisor) => {
                write_ratio(&number.root_of_ratio(*divisor, digits, places.unwrap_or(0)), 1)
            }
        }
    }

    /// Appends bytes that sort as the numbers of one statistic do. A root gives its square. Text gives none.
    #[inline]
    pub fn write_order(&self, out: &mut Vec<u8>) {
        match self {
            Self::Count(count) => Decimal::from(*count).write_order(&1.into(), out),
            Self::Exact(number) => number.write_order(&1.into(), out),
            Self::Ratio(number, divisor) | Self::Root(number, divisor) => {
                number.write_order(&Decimal::new(*divisor as i128, 0), out)
            }
            Self::Quotient(parts) => parts[0].write_order(&parts[1], out),
            Self::Text(_) => {}
        }
    }
}

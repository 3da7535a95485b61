//! A finished statistic. A number is exact, and is rounded only when it is printed.

use super::decimal::{Decimal, Tie};

/// How far numbers are rounded when they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digits {
    /// Every number but a count has exactly so many decimals.
    pub places: Option<u32>,
    /// Without `places`, a quotient or a root has so many significant digits, and other numbers keep all of theirs.
    pub significant: u32,
}

impl Digits {
    pub const PRINTED: Self = Self { places: None, significant: 15 };
    /// Enough significant digits to find the nearest float.
    pub const OF_FLOATS: Self = Self { places: None, significant: 24 };
}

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
        match (self, places) {
            (Self::Text(text), _) => out.extend_from_slice(text.as_bytes()),
            (Self::Exact(number), None) => number.write_shortest(out),
            (_, None) => self.rounded(Digits::PRINTED).write_shortest(out),
            (_, Some(_)) => self.rounded(Digits { places, ..Digits::PRINTED }).write_padded(out),
        }
    }

    /// The number that is shown for it. A tie is rounded away from zero. A text gives 0.
    #[inline(always)]
    pub fn rounded(&self, Digits { places, significant }: Digits) -> Decimal {
        let of_ratio = |number: &Decimal, divisor| match places {
            Some(places) => number.divide(divisor, places, Tie::AwayFromZero),
            None => number.divide_to_digits(divisor, significant),
        };
        match self {
            Self::Text(_) => 0.into(),
            Self::Count(count) => Decimal::from(*count),
            Self::Exact(number) if places.is_none() => number.clone(),
            Self::Exact(number) => of_ratio(number, 1),
            Self::Ratio(number, divisor) => of_ratio(number, *divisor),
            Self::Quotient(parts) => match places {
                Some(places) => parts[0].quotient_to_places(&parts[1], places as i32),
                None => parts[0].quotient_to_digits(&parts[1], significant),
            },
            Self::Root(number, divisor) => {
                of_ratio(&number.root_of_ratio(*divisor, significant, places.unwrap_or(0)), 1)
            }
        }
    }

    /// The nearest float, unless the number is beyond the range of floats.
    #[inline]
    pub fn to_float(&self) -> Option<f64> {
        match self {
            Self::Ratio(number, divisor) => {
                number.quotient_to_float(&Decimal::new(*divisor as i128, 0))
            }
            Self::Quotient(parts) => parts[0].quotient_to_float(&parts[1]),
            Self::Count(_) | Self::Exact(_) | Self::Root(..) => {
                self.rounded(Digits::OF_FLOATS).quotient_to_float(&1.into())
            }
            Self::Text(_) => None,
        }
    }

    /// Appends bytes that sort in the order of one statistic's values. A root is written as its square, and text as
    /// nothing.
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

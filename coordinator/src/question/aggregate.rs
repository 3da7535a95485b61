//! The statistics that can be asked for, and how each is finished from a group's summary.

use std::cmp::Ordering;
use std::fmt;

use brc_common::{Decimal, Summary, Tie};
use clap::ValueEnum;

const SIGNIFICANT_DIGITS: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Aggregate {
    /// Values, without the missing ones
    Count,
    Sum,
    Min,
    Mean,
    Max,
    /// Rows with no value
    Missing,
}

impl Aggregate {
    pub const CHALLENGE: [Self; 3] = [Self::Min, Self::Mean, Self::Max];
    pub const USUAL: [Self; 4] = [Self::Count, Self::Min, Self::Mean, Self::Max];

    /// The statistic of one value column in a group of `rows` rows, unless it has no values to go by.
    #[inline]
    pub fn finish(self, rows: u64, summary: &Summary) -> Option<Value> {
        Some(match self {
            Self::Count => Value::Count(summary.count()),
            Self::Missing => Value::Count(rows - summary.count()),
            Self::Sum => Value::Exact(summary.finish()?.sum),
            Self::Min => Value::Exact(summary.finish()?.min),
            Self::Max => Value::Exact(summary.finish()?.max),
            Self::Mean => Value::Ratio(summary.finish()?.sum, summary.count()),
        })
    }
}

impl fmt::Display for Aggregate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// A statistic, not yet rounded.
pub enum Value {
    Count(u64),
    Exact(Decimal),
    /// A number over a divisor that is not zero.
    Ratio(Decimal, u64),
}

impl Value {
    /// Appends the value, with exactly `places` decimals if that is given. A count stays whole.
    #[inline]
    pub fn write(&self, places: Option<u32>, out: &mut Vec<u8>) {
        match (self, places) {
            (Self::Count(count), _) => Decimal::from(*count).write_padded(out),
            (Self::Exact(number), None) => number.write_shortest(out),
            (Self::Ratio(number, divisor), None) => {
                number.divide_to_digits(*divisor, SIGNIFICANT_DIGITS).write_shortest(out)
            }
            (_, Some(places)) => {
                let (number, divisor) = self.to_ratio();
                number.divide(divisor, places, Tie::AwayFromZero).write_padded(out)
            }
        }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let ((ours, our_divisor), (theirs, their_divisor)) = (self.to_ratio(), other.to_ratio());
        (&ours * &their_divisor.into()).cmp(&(&theirs * &our_divisor.into()))
    }

    fn to_ratio(&self) -> (Decimal, u64) {
        match self {
            Self::Count(count) => ((*count).into(), 1),
            Self::Exact(number) => (number.clone(), 1),
            Self::Ratio(number, divisor) => (number.clone(), *divisor),
        }
    }
}

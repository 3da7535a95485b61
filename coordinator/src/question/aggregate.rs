//! The statistics that can be asked for: what each needs workers to keep, and how it is finished.

use std::fmt;
use std::str::FromStr;

use brc_common::{Decimal, Summary};

use super::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregate {
    Count,
    Missing,
    Sum,
    Min,
    Mean,
    Max,
    Variance,
    Deviation,
    Median,
    Percentile(Percent),
}

const NAMES: [(&str, Aggregate); 9] = [
    ("count", Aggregate::Count),
    ("missing", Aggregate::Missing),
    ("sum", Aggregate::Sum),
    ("min", Aggregate::Min),
    ("mean", Aggregate::Mean),
    ("max", Aggregate::Max),
    ("var", Aggregate::Variance),
    ("stddev", Aggregate::Deviation),
    ("median", Aggregate::Median),
];

impl Aggregate {
    pub const CHALLENGE: [Self; 3] = [Self::Min, Self::Mean, Self::Max];
    pub const USUAL: [Self; 4] = [Self::Count, Self::Min, Self::Mean, Self::Max];

    pub fn needs_squares(self) -> bool {
        matches!(self, Self::Variance | Self::Deviation)
    }

    pub fn needs_counts(self) -> bool {
        matches!(self, Self::Median | Self::Percentile(_))
    }

    /// The statistic of one value column in a group of `rows` rows, unless it has too few values.
    #[inline(always)]
    pub fn finish(self, rows: u64, summary: &Summary) -> Option<Value> {
        Some(match self {
            Self::Count => Value::Count(summary.count()),
            Self::Missing => Value::Count(rows - summary.count()),
            Self::Sum => Value::Exact(summary.sum()?),
            Self::Min => Value::Exact(summary.min()?),
            Self::Max => Value::Exact(summary.max()?),
            Self::Mean => Value::Ratio(summary.sum()?, summary.count().into()),
            Self::Variance => variance(summary).map(|(over, under)| Value::Ratio(over, under))?,
            Self::Deviation => variance(summary).map(|(over, under)| Value::Root(over, under))?,
            Self::Median => Value::Exact(Percent::HALF.of(summary)?),
            Self::Percentile(percent) => Value::Exact(percent.of(summary)?),
        })
    }
}

/// Of a sample: `(n Σx² - (Σx)²) / n(n - 1)`. In exact arithmetic, nothing is lost to cancellation.
fn variance(summary: &Summary) -> Option<(Decimal, u128)> {
    let count = Some(summary.count()).filter(|&count| count > 1)?;
    let sum = summary.sum()?;
    let spread = &(&summary.squares()? * &count.into()) - &(&sum * &sum);
    Some((spread, u128::from(count) * u128::from(count - 1)))
}

impl FromStr for Aggregate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        if let Some((_, aggregate)) = NAMES.iter().find(|(name, _)| *name == text) {
            return Ok(*aggregate);
        }
        text.strip_prefix('p').and_then(Percent::parse).map(Self::Percentile).ok_or_else(|| {
            let names = NAMES.map(|(name, _)| name).join(", ");
            format!("expected {names}, or a percentile from p0 to p100, such as p99.9")
        })
    }
}

impl fmt::Display for Aggregate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Percentile(percent) = self {
            return write!(formatter, "p{percent}");
        }
        let (name, _) = NAMES.iter().find(|(_, named)| named == self).ok_or(fmt::Error)?;
        formatter.write_str(name)
    }
}

/// From 0 to 100. It prints as it was written, so that `p05` names the column `v_p05`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Percent {
    mantissa: u64,
    digits: u8,
    decimals: u8,
}

impl Percent {
    const HALF: Self = Self { mantissa: 50, digits: 2, decimals: 0 };
    const MAX_DIGITS: usize = 17;

    fn parse(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits = [whole, fraction].concat();
        if digits.len() > Self::MAX_DIGITS || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let (mantissa, decimals) = (digits.parse().ok()?, fraction.len() as u8);
        let percent = Self { mantissa, digits: digits.len() as u8, decimals };
        (u128::from(mantissa) <= percent.hundred()).then_some(percent)
    }

    /// The mantissa of 100%.
    fn hundred(self) -> u128 {
        10u128.pow(u32::from(self.decimals) + 2)
    }

    /// Interpolates linearly between the two values nearest to this share of the way from the least to the greatest.
    fn of(self, summary: &Summary) -> Option<Decimal> {
        let place = u128::from(summary.count().checked_sub(1)?) * u128::from(self.mantissa);
        let (below, above) = summary.neighbours((place / self.hundred()) as u64)?;
        let share = Decimal::new((place % self.hundred()) as i128, u32::from(self.decimals) + 2);
        Some(&below + &(&(&above - &below) * &share))
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = format!("{:01$}", self.mantissa, self.digits.into());
        match digits.split_at((self.digits - self.decimals).into()) {
            (whole, "") => formatter.write_str(whole),
            (whole, fraction) => write!(formatter, "{whole}.{fraction}"),
        }
    }
}

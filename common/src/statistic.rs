//! The statistics that can be asked for, and their names.

use std::fmt;
use std::str::FromStr;

use crate::number::{Decimal, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// The rows of the group. It alone has no argument.
    Rows,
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
    First,
    Last,
    Distinct,
    /// Only flags ask for a share. In a plan it becomes a sum divided by its total over all groups.
    Share,
    PopulationVariance,
    PopulationDeviation,
    RoughDistinct,
    Mode,
    ArgMin,
    ArgMax,
    /// The n-th smallest value, counted from 1.
    Least(u32),
    Greatest(u32),
    /// The smallest value such that at least this percentage of the values are less than or equal to it.
    DiscretePercentile(Percent),
    /// Its argument is an element as JSON, and its second a text that gives the order. Ties go by the input.
    List,
    DistinctList,
}

/// Those that flags can ask for.
const NAMES: [(&str, Function); 14] = [
    ("count", Function::Count),
    ("missing", Function::Missing),
    ("rows", Function::Rows),
    ("distinct", Function::Distinct),
    ("sum", Function::Sum),
    ("share", Function::Share),
    ("min", Function::Min),
    ("mean", Function::Mean),
    ("max", Function::Max),
    ("var", Function::Variance),
    ("stddev", Function::Deviation),
    ("median", Function::Median),
    ("first", Function::First),
    ("last", Function::Last),
];

const OTHER_NAMES: [(&str, Function); 8] = [
    ("list", Function::List),
    ("distinct list", Function::DistinctList),
    ("var_pop", Function::PopulationVariance),
    ("stddev_pop", Function::PopulationDeviation),
    ("approx_count_distinct", Function::RoughDistinct),
    ("mode", Function::Mode),
    ("arg_min", Function::ArgMin),
    ("arg_max", Function::ArgMax),
];

impl Function {
    pub const CHALLENGE: [Self; 3] = [Self::Min, Self::Mean, Self::Max];
    pub const USUAL: [Self; 4] = [Self::Count, Self::Min, Self::Mean, Self::Max];

    /// What flags can ask for, as the help and a message list it.
    pub fn choices() -> String {
        let names = NAMES.map(|(name, _)| name);
        format!("{}, or a percentile from p0 to p100, such as p99.9", names.join(", "))
    }

    /// Whether flags may ask it of a column of text.
    pub fn takes_text(self) -> bool {
        matches!(self, Self::First | Self::Last | Self::Distinct | Self::Rows)
    }

    /// Whether the result is made of the argument's own values, and so may be text.
    pub fn gives_argument(self) -> bool {
        use Function::*;
        matches!(
            self,
            First | Last | Mode | ArgMin | ArgMax | Least(_) | Greatest(_) | List | DistinctList
        )
    }

    /// Whether its value may depend on the order of the rows.
    pub fn follows_input(self) -> bool {
        use Function::*;
        matches!(self, First | Last | Mode | ArgMin | ArgMax | List | DistinctList)
    }

    /// Where a percentile lies among `count` sorted values: at a rank from 0, and a share of the way to the next.
    pub fn place_among(self, count: u64) -> Option<(u64, Decimal)> {
        match self {
            Self::Percentile(percent) => percent.place_among(count),
            Self::DiscretePercentile(percent) => {
                let rank =
                    (u128::from(count) * u128::from(percent.mantissa)).div_ceil(percent.hundred());
                (count > 0).then(|| ((rank as u64).saturating_sub(1), 0.into()))
            }
            _ => Percent::HALF.place_among(count),
        }
    }

    /// A variance or a deviation, from the sum of some numbers and that of their squares.
    pub fn of_squares(self, count: u64, sum: &Decimal, squares: &Decimal) -> Option<Value> {
        let lacking = u64::from(matches!(self, Self::Variance | Self::Deviation));
        let divisor = u128::from(count) * u128::from(count.checked_sub(lacking + 1)? + 1);
        let spread = &(squares * &count.into()) - &(sum * sum);
        Some(match self {
            Self::Variance | Self::PopulationVariance => Value::Ratio(spread, divisor),
            _ => Value::Root(spread, divisor),
        })
    }

    /// Any function, by the name that it prints.
    pub fn find(name: &str) -> Option<Self> {
        let place = |word: &str| name.strip_prefix(word)?.parse().ok();
        let other = OTHER_NAMES.iter().find(|(own, _)| *own == name).map(|&(_, function)| function);
        (other.or(place("least ").map(Self::Least)).or(place("greatest ").map(Self::Greatest)))
            .or_else(|| {
                Percent::parse(name.strip_prefix("discrete p")?).map(Self::DiscretePercentile)
            })
            .or_else(|| name.parse().ok())
    }
}

impl FromStr for Function {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        if let Some((_, function)) = NAMES.iter().find(|(name, _)| *name == text) {
            return Ok(*function);
        }
        text.strip_prefix('p')
            .and_then(Percent::parse)
            .map(Self::Percentile)
            .ok_or_else(|| format!("expected {}", Self::choices()))
    }
}

impl fmt::Display for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Percentile(percent) => return write!(formatter, "p{percent}"),
            Self::DiscretePercentile(percent) => return write!(formatter, "discrete p{percent}"),
            Self::Least(place) => return write!(formatter, "least {place}"),
            Self::Greatest(place) => return write!(formatter, "greatest {place}"),
            _ => {}
        }
        let (name, _) =
            NAMES.iter().chain(&OTHER_NAMES).find(|(_, named)| named == self).ok_or(fmt::Error)?;
        formatter.write_str(name)
    }
}

/// From 0 to 100. It prints as it was written, so that `p05` names the column `v_p05`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Percent {
    mantissa: u64,
    digits: u8,
    decimals: u8,
}

impl Percent {
    pub const HALF: Self = Self { mantissa: 50, digits: 2, decimals: 0 };
    const MAX_DIGITS: usize = 17;

    pub fn parse(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits = [whole, fraction].concat();
        if digits.len() > Self::MAX_DIGITS || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let (mantissa, decimals) = (digits.parse().ok()?, fraction.len() as u8);
        let percent = Self { mantissa, digits: digits.len() as u8, decimals };
        (u128::from(mantissa) <= percent.hundred()).then_some(percent)
    }

    /// Where it lies among `count` values in ascending order: at a rank from 0, and a share of the way to the next.
    pub fn place_among(self, count: u64) -> Option<(u64, Decimal)> {
        let place = u128::from(count.checked_sub(1)?) * u128::from(self.mantissa);
        let share = Decimal::new((place % self.hundred()) as i128, u32::from(self.decimals) + 2);
        Some(((place / self.hundred()) as u64, share))
    }

    /// The mantissa of 100%.
    fn hundred(self) -> u128 {
        10u128.pow(u32::from(self.decimals) + 2)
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

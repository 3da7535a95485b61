//! What follows the colon in `-g t:day` or `-g v:2.5`.

use crate::number::{Decimal, NumberFormat};
use crate::plan::{Expr, Literal, Operator};
use crate::scalar::MICROS;
use crate::time::calendar::{DAY, HOUR, MINUTE};
use crate::time::{TimeFormat, TimeUnit};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bucket {
    Unit(TimeUnit),
    Quarter,
    Weekday,
    /// So many seconds, with the pattern that names their start.
    Every(i64, &'static str),
    /// Numbers, in bins of this width.
    Bin(Decimal),
}

/// Each with its seconds, and the pattern that shows them.
const LENGTHS: [(char, i64, &str); 5] = [
    ('s', 1, "%Y-%m-%dT%H:%M:%S"),
    ('m', MINUTE, "%Y-%m-%dT%H:%M"),
    ('h', HOUR, "%Y-%m-%dT%H"),
    ('d', DAY, "%Y-%m-%d"),
    ('w', 7 * DAY, "%Y-%m-%d"),
];

impl Bucket {
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.trim_matches([' ', '\t']);
        let lowercase = name.to_ascii_lowercase();
        if let Some(&(_, unit)) = TimeUnit::NAMES.iter().find(|(known, _)| *known == lowercase) {
            return Some(Self::Unit(unit));
        }
        let length = match lowercase.as_str() {
            "quarter" => return Some(Self::Quarter),
            "weekday" => return Some(Self::Weekday),
            "week" => "1w",
            "second" => "1s",
            // `1M` may mean a month.
            _ => name,
        };
        let every = LENGTHS.iter().find_map(|&(letter, seconds, pattern)| {
            let count = length.strip_suffix(letter)?.parse::<u32>().ok()?;
            Some(Self::Every(i64::from(count) * seconds, pattern))
                .filter(|_| (1..=1_000_000).contains(&count))
        });
        every.or_else(|| {
            NumberFormat::plain(name.as_bytes()).filter(|width| width.sign().is_gt()).map(Self::Bin)
        })
    }

    pub fn is_of_times(&self) -> bool {
        !matches!(self, Self::Bin(_))
    }

    /// The key of a column.
    pub fn key(&self, column: usize, format: TimeFormat) -> Expr {
        let time = Expr::Time(column, format);
        let named = |start, pattern| Expr::apply("strftime", [start, Expr::text(pattern)]);
        match self {
            Self::Unit(unit) => Expr::Op(Operator::Bucket(*unit), vec![time]),
            Self::Quarter => {
                named(Expr::apply("(bucket of months)", [time, Expr::integer(3)]), "%Y-Q%q")
            }
            Self::Weekday => Expr::apply("isodow", [time]),
            Self::Every(seconds, pattern) => {
                named(Expr::apply("(bucket)", [time, Expr::integer(seconds * MICROS)]), pattern)
            }
            Self::Bin(width) => Expr::apply(
                "(bin)",
                [Expr::Number(column), Expr::Constant(Literal::Number(width.clone()))],
            ),
        }
    }
}

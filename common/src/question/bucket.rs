//! What follows the colon in `-g t:day` or `-g v:2.5`.

use crate::number::{Decimal, NumberFormat};
use crate::plan::BucketLabel;
use crate::time::TimeUnit;
use crate::time::calendar::{DAY, HOUR, MINUTE};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bucket {
    Unit(TimeUnit),
    Quarter,
    Weekday,
    /// So many seconds, named by their start.
    Every(i64, BucketLabel),
    /// Numbers, in bins of this width.
    Bin(Decimal),
}

/// Each with its seconds, and the label that shows them.
const LENGTHS: [(char, i64, BucketLabel); 5] = [
    ('s', 1, BucketLabel::Second),
    ('m', MINUTE, BucketLabel::Unit(TimeUnit::Minute)),
    ('h', HOUR, BucketLabel::Unit(TimeUnit::Hour)),
    ('d', DAY, BucketLabel::Unit(TimeUnit::Day)),
    ('w', 7 * DAY, BucketLabel::Unit(TimeUnit::Day)),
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
        let every = LENGTHS.iter().find_map(|&(letter, seconds, label)| {
            let count = length.strip_suffix(letter)?.parse::<u32>().ok()?;
            Some(Self::Every(i64::from(count) * seconds, label))
                .filter(|_| (1..=1_000_000).contains(&count))
        });
        every.or_else(|| {
            NumberFormat::plain(name.as_bytes()).filter(|width| width.sign().is_gt()).map(Self::Bin)
        })
    }

    pub fn is_of_times(&self) -> bool {
        !matches!(self, Self::Bin(_))
    }
}

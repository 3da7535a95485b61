//! The Gregorian calendar in plain integers: seconds count from 1970, and have no leap seconds.

use std::ops::Range;

/// A minute in UTC, as `2019-03-23T20:21`. Each of its buckets is a prefix.
pub type Minute = [u8; 16];

/// From the coarsest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TimeUnit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
}

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
/// The years 0 to 9999.
pub const SECONDS: Range<i64> = days_of(0, 1, 1) * DAY..days_of(10_000, 1, 1) * DAY;

/// Years are counted from 1 March of the year -400. None is then negative, and a leap day is the last of its year.
const DAYS_BEFORE_1970: i64 = 719_468 + 146_097;

/// Days since 1970. The month may be 13, and the day past its month's end.
#[inline(always)]
pub const fn days_of(year: u32, month: u32, day: u32) -> i64 {
    let (year, month) = if month < 3 { (year + 399, month + 9) } else { (year + 400, month - 3) };
    (365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day) as i64
        - 1
        - DAYS_BEFORE_1970
}

/// The year, the month and the day.
#[inline]
pub fn date_of(days: i64) -> (u32, u32, u32) {
    let quarters = 4 * (days + DAYS_BEFORE_1970) as u32 + 3;
    let (century, quarters) = (quarters / 146_097, (quarters % 146_097) | 3);
    let (year, day) = (100 * century + quarters / 1461, quarters % 1461 / 4);
    let month = (5 * day + 2) / 153;
    let day = day - (153 * month + 2) / 5 + 1;
    if month < 10 { (year - 400, month + 3, day) } else { (year - 399, month - 9, day) }
}

impl TimeUnit {
    pub const NAMES: [(&str, Self); 5] = [
        ("year", Self::Year),
        ("month", Self::Month),
        ("day", Self::Day),
        ("hour", Self::Hour),
        ("minute", Self::Minute),
    ];

    /// How much of a [`Minute`] names the bucket.
    #[inline]
    pub fn length(self) -> usize {
        4 + 3 * self as usize
    }

    /// The bucket of a second within [`SECONDS`]: all its seconds, and a minute whose name starts with the bucket's.
    #[inline]
    pub fn bucket_of(self, second: i64) -> (Range<i64>, Minute) {
        let (days, clock) = (second.div_euclid(DAY), second.rem_euclid(DAY));
        let (year, month, day) = date_of(days);
        let every = |length: i64| second - clock % length..second - clock % length + length;
        let seconds = match self {
            Self::Year => days_of(year, 1, 1) * DAY..days_of(year + 1, 1, 1) * DAY,
            Self::Month => days_of(year, month, 1) * DAY..days_of(year, month + 1, 1) * DAY,
            Self::Day => every(DAY),
            Self::Hour => every(HOUR),
            Self::Minute => every(MINUTE),
        };
        let mut name = *b"0000-00-00T00:00";
        let pairs = [
            year / 100,
            year % 100,
            month,
            day,
            (clock / HOUR) as u32,
            (clock % HOUR / MINUTE) as u32,
        ];
        for (at, pair) in [0, 2, 5, 8, 11, 14].into_iter().zip(pairs) {
            name[at] += pair as u8 / 10;
            name[at + 1] += pair as u8 % 10;
        }
        (seconds, name)
    }
}

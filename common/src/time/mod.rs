//! Reads times, and cuts them down to buckets.

mod form;
mod iso;
mod pattern;

pub use form::TimeForm;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use crate::record::trim_blanks;

/// A minute in UTC, as `2019-03-23T20:21`. Each of its buckets is a prefix.
pub type Minute = [u8; 16];

/// From the coarsest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum TimeUnit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
}

impl TimeUnit {
    /// How much of a [`Minute`] names the bucket.
    #[inline]
    pub fn length(self) -> usize {
        4 + 3 * self as usize
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum TimeFormat {
    #[default]
    Iso,
    EpochSeconds,
    EpochMilliseconds,
    /// As for `strptime`.
    Pattern(String),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TimeError {
    #[error("not an ISO 8601 time")]
    NotIso,
    #[error("no such date or time")]
    Impossible,
    #[error("not a time since the epoch")]
    NotEpoch,
    #[error("a time outside the years 0 to 9999")]
    OutOfRange,
    #[error("a time that is coarser than its bucket")]
    TooCoarse,
    #[error("a year of fewer than four digits")]
    ShortYear,
    #[error("a time that does not match --time-format ({0})")]
    Mismatch(String),
}

/// A time as it was written.
struct Written {
    time: DateTime,
    offset: Option<Offset>,
    /// The finest bucket that it settles. A date stands for its midnight.
    finest: TimeUnit,
}

impl std::str::FromStr for TimeFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text {
            "iso" => Self::Iso,
            "epoch" => Self::EpochSeconds,
            "epoch-ms" => Self::EpochMilliseconds,
            _ => pattern::check(text).map(|()| Self::Pattern(text.into()))?,
        })
    }
}

impl TimeFormat {
    /// The text that parses to this format.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Iso => "iso",
            Self::EpochSeconds => "epoch",
            Self::EpochMilliseconds => "epoch-ms",
            Self::Pattern(pattern) => pattern,
        }
    }

    /// A quick way to read times that are written like `sample`, if there is one.
    pub fn form_of(&self, sample: &[u8]) -> Option<TimeForm> {
        TimeForm::of(sample).filter(|_| *self == Self::Iso)
    }

    /// The minute of a time that is to go into buckets of `unit`.
    pub fn read(&self, text: &[u8], unit: TimeUnit) -> Result<Minute, TimeError> {
        let usual = if *self == Self::Iso { iso::read_usual(text) } else { None };
        usual.map_or_else(|| self.read_any(text, unit), Ok)
    }

    fn read_any(&self, text: &[u8], unit: TimeUnit) -> Result<Minute, TimeError> {
        // The readers take it for `str`, and the mapping that it lies in may change.
        let text = &trim_blanks(text).to_vec();
        let Written { time, offset, finest } = match self {
            Self::Iso => iso::read(text)?,
            Self::EpochSeconds => read_epoch(text, 1)?,
            Self::EpochMilliseconds => read_epoch(text, 1000)?,
            Self::Pattern(pattern) => pattern::read(pattern, text)?,
        };
        if unit > finest {
            return Err(TimeError::TooCoarse);
        }
        let in_utc = offset.map_or(Ok(time), |offset| {
            time.checked_sub(SignedDuration::from_secs(offset.seconds().into()))
        });
        in_utc.ok().filter(|time| time.year() >= 0).map(spell).ok_or(TimeError::OutOfRange)
    }
}

fn spell(time: DateTime) -> Minute {
    let mut minute = *b"0000-00-00T00:00";
    let (century, year) = ((time.year() / 100) as i8, (time.year() % 100) as i8);
    let pairs = [century, year, time.month(), time.day(), time.hour(), time.minute()];
    for (at, pair) in [0, 2, 5, 8, 11, 14].into_iter().zip(pairs) {
        minute[at] += pair as u8 / 10;
        minute[at + 1] += pair as u8 % 10;
    }
    minute
}

/// Reads a count of ticks, which may have a fraction.
fn read_epoch(text: &[u8], ticks_per_second: i64) -> Result<Written, TimeError> {
    let text = str::from_utf8(text).or(Err(TimeError::NotEpoch))?;
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let ticks = whole.parse::<i64>().ok().filter(|_| fraction.bytes().all(|b| b.is_ascii_digit()));
    // Before 1970, a fraction belongs to the tick before.
    let earlier = whole.starts_with('-') && fraction.bytes().any(|digit| digit != b'0');
    let ticks = ticks.ok_or(TimeError::NotEpoch)?.saturating_sub(earlier.into());
    let instant = Timestamp::from_second(ticks.div_euclid(ticks_per_second));
    Ok(instant.or(Err(TimeError::OutOfRange))?.into())
}

impl From<Timestamp> for Written {
    fn from(instant: Timestamp) -> Self {
        Self { time: Offset::UTC.to_datetime(instant), offset: None, finest: TimeUnit::Minute }
    }
}

#[cfg(test)]
mod tests;

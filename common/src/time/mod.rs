//! Reads times, and cuts them down to buckets.

pub mod calendar;
mod iso;
mod pattern;
mod written;

pub use calendar::TimeUnit;
use jiff::Timestamp;
use jiff::civil::date;
pub use written::TimeError;
use written::Written;

use crate::text::trim_blanks;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum TimeFormat {
    #[default]
    Iso,
    EpochSeconds,
    EpochMilliseconds,
    /// As for `strptime`.
    Pattern(String),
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

    /// The second in UTC of a time that is to go into buckets of `unit`. This is the reference reader of times.
    pub fn read(&self, text: &[u8], unit: TimeUnit) -> Result<i64, TimeError> {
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
        let since_1970 = time.date().duration_since(date(1970, 1, 1))
            + time.time().duration_since(jiff::civil::Time::midnight());
        let whole = since_1970.as_secs() - i64::from(since_1970.subsec_nanos() < 0);
        let second = whole - offset.map_or(0, |offset| offset.seconds().into());
        if calendar::SECONDS.contains(&second) { Ok(second) } else { Err(TimeError::OutOfRange) }
    }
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

#[cfg(test)]
mod tests;

//! Reads times, and cuts them down to buckets.

pub mod calendar;
mod iso;
mod pattern;
pub mod usual;
mod written;
mod zone;

pub use calendar::TimeUnit;
use jiff::Timestamp;
use jiff::civil::date;
pub use usual::DayOrder;
pub use written::TimeError;
use written::Written;
pub use zone::Zone;

use crate::text::trim_blanks;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum TimeFormat {
    #[default]
    Iso,
    /// ISO 8601, and the other forms that can mean only one thing once this order is known.
    Usual(Option<DayOrder>),
    EpochSeconds,
    EpochMilliseconds,
    /// Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size.
    Epoch,
    /// As for `strptime`.
    Pattern(String),
}

/// A time that has been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// In UTC if it is absolute, and otherwise as it was written.
    pub second: i64,
    pub nanosecond: u32,
    /// It had an offset, or counts from the epoch.
    pub is_absolute: bool,
}

impl Moment {
    /// Its second in UTC and its nanosecond, where a time with no offset is in `zone`.
    pub fn instant(self, zone: Option<&Zone>) -> (i64, u32) {
        let offset =
            zone.filter(|_| !self.is_absolute).map_or(0, |zone| zone.offset_at_local(self.second));
        (self.second - offset, self.nanosecond)
    }

    /// Its second on the clocks of `zone`.
    pub fn local_second(self, zone: Option<&Zone>) -> i64 {
        self.second
            + zone.filter(|_| self.is_absolute).map_or(0, |zone| zone.offset_at(self.second))
    }
}

impl std::str::FromStr for TimeFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text {
            "iso" => Self::Iso,
            "auto" => Self::Usual(None),
            "day-first" => Self::Usual(Some(DayOrder::DayFirst)),
            "month-first" => Self::Usual(Some(DayOrder::MonthFirst)),
            "epoch" => Self::EpochSeconds,
            "epoch-ms" => Self::EpochMilliseconds,
            "epoch-any" => Self::Epoch,
            _ => pattern::check(text).map(|()| Self::Pattern(text.into()))?,
        })
    }
}

impl TimeFormat {
    /// The text that parses to this format.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Iso => "iso",
            Self::Usual(None) => "auto",
            Self::Usual(Some(DayOrder::DayFirst)) => "day-first",
            Self::Usual(Some(DayOrder::MonthFirst)) => "month-first",
            Self::EpochSeconds => "epoch",
            Self::EpochMilliseconds => "epoch-ms",
            Self::Epoch => "epoch-any",
            Self::Pattern(pattern) => pattern,
        }
    }

    /// The second in UTC of a time that is to go into buckets of `unit`.
    pub fn read(&self, text: &[u8], unit: TimeUnit) -> Result<i64, TimeError> {
        Ok(self.moment(text, unit)?.second)
    }

    /// The reference reader of times. The text must settle a bucket of `unit`.
    pub fn moment(&self, text: &[u8], unit: TimeUnit) -> Result<Moment, TimeError> {
        let written = self.written(text)?;
        if unit > written.finest { Err(TimeError::TooCoarse) } else { moment_of(written) }
    }

    /// What the clock in a text shows, whatever offset follows it.
    pub fn clock(&self, text: &[u8]) -> Result<Moment, TimeError> {
        moment_of(Written { offset: None, ..self.written(text)? })
    }

    fn written(&self, text: &[u8]) -> Result<Written, TimeError> {
        // Parse a copy: the readers treat the text as `str`, and the mapped file may change underneath them.
        let text = &trim_blanks(text).to_vec();
        match self {
            Self::Iso => iso::read(text),
            Self::Usual(order) => match iso::read(text) {
                Err(TimeError::NotIso) => usual::read(text, *order),
                read => read,
            },
            Self::EpochSeconds => read_epoch(text, 1),
            Self::EpochMilliseconds => read_epoch(text, 1000),
            Self::Epoch => {
                let whole = text
                    .split(|&byte| byte == b'.')
                    .next()
                    .and_then(|own| str::from_utf8(own).ok()?.parse().ok());
                read_epoch(
                    text,
                    10i64.pow(whole.and_then(decimals_of_epoch).ok_or(TimeError::NotEpoch)?),
                )
            }
            Self::Pattern(pattern) => pattern::read(pattern, text),
        }
    }
}

/// Guesses the unit of a count since 1970: 0 for seconds, 3 for milliseconds, 6 for microseconds or 9 for nanoseconds.
/// `None` unless one of them gives a time from 1973 to 2128.
#[inline(always)]
pub fn decimals_of_epoch(count: i128) -> Option<u32> {
    [0, 3, 6, 9].into_iter().find(|&decimals| {
        let unit = 10i128.pow(decimals);
        (100_000_000 * unit..5_000_000_000 * unit).contains(&count)
    })
}

fn moment_of(Written { time, offset, .. }: Written) -> Result<Moment, TimeError> {
    let since_1970 = time.date().duration_since(date(1970, 1, 1))
        + time.time().duration_since(jiff::civil::Time::midnight());
    let whole = since_1970.as_secs() - i64::from(since_1970.subsec_nanos() < 0);
    let second = whole - offset.map_or(0, |offset| offset.seconds().into());
    let nanosecond = time.subsec_nanosecond() as u32;
    if calendar::SECONDS.contains(&second) {
        Ok(Moment { second, nanosecond, is_absolute: offset.is_some() })
    } else {
        Err(TimeError::OutOfRange)
    }
}

/// Reads a count of ticks, which may have a fraction.
fn read_epoch(text: &[u8], ticks_per_second: i64) -> Result<Written, TimeError> {
    // The cell may lie in a mapping that changes, so only a copy of it can be a `str`.
    let text = String::from_utf8(text.to_vec()).or(Err(TimeError::NotEpoch))?;
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let ticks = whole.parse::<i64>().ok().filter(|_| fraction.bytes().all(|b| b.is_ascii_digit()));
    let tick = 1_000_000_000 / i128::from(ticks_per_second);
    let (mut part, mut weight, mut has_finer) = (0, tick, false);
    for digit in fraction.bytes().map(|digit| i128::from(digit & 0xf)) {
        weight /= 10;
        part += digit * weight;
        has_finer |= weight == 0 && digit > 0;
    }
    // Digits finer than a nanosecond round down to the earlier nanosecond, which before 1970 is further from zero.
    let part = if whole.starts_with('-') { -part - i128::from(has_finer) } else { part };
    let nanoseconds = i128::from(ticks.ok_or(TimeError::NotEpoch)?) * tick + part;
    let second = nanoseconds.div_euclid(1_000_000_000).try_into().unwrap_or(i64::MAX);
    let instant = Timestamp::new(second, nanoseconds.rem_euclid(1_000_000_000) as i32);
    Ok(instant.or(Err(TimeError::OutOfRange))?.into())
}

#[cfg(test)]
mod tests;

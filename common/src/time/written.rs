//! A time as it was written, and why a text is none.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::calendar::TimeUnit;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
pub enum TimeError {
    #[error("not an ISO 8601 time")]
    NotIso,
    #[error("not a time in a known form")]
    Unknown,
    #[error("a date that leaves the order of day and month open")]
    OpenOrder,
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
pub struct Written {
    pub time: DateTime,
    pub offset: Option<Offset>,
    /// The finest bucket that it settles. A date stands for its midnight.
    pub finest: TimeUnit,
}

impl From<Timestamp> for Written {
    fn from(instant: Timestamp) -> Self {
        Self {
            time: Offset::UTC.to_datetime(instant),
            offset: Some(Offset::UTC),
            finest: TimeUnit::Minute,
        }
    }
}

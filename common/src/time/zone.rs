//! Time zones, in the plain seconds of the calendar.

use std::ops::Range;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::calendar::{DAY, SECONDS};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Zone(TimeZone);

impl FromStr for Zone {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let zone = TimeZone::get(name).ok().filter(|zone| zone.iana_name().is_some());
        zone.map(Self).ok_or("expected an IANA time zone, such as Europe/Berlin or UTC")
    }
}

impl Zone {
    pub fn name(&self) -> &str {
        self.0.iana_name().unwrap_or_default()
    }

    /// How many seconds its clocks are ahead at a second of UTC.
    pub fn offset_at(&self, second: i64) -> i64 {
        self.0.to_offset(timestamp(second)).seconds().into()
    }

    /// The span of UTC seconds around `second` in which the zone's offset does not change. Where there is no earlier or
    /// later change, the span ends just beyond the calendar.
    pub fn period_at(&self, second: i64) -> Range<i64> {
        let before = self.0.preceding(timestamp(second + 1)).next();
        let after = self.0.following(timestamp(second)).next();
        let start = before.map_or(SECONDS.start - 7 * DAY, |change| change.timestamp().as_second());
        start..after.map_or(SECONDS.end + 7 * DAY, |change| change.timestamp().as_second())
    }

    /// The offset at a second of local time. A time that the clocks skip or repeat has the offset from before the
    /// change.
    pub fn offset_at_local(&self, second: i64) -> i64 {
        let time = Offset::UTC.to_datetime(timestamp(second));
        let (AmbiguousOffset::Unambiguous { offset }
        | AmbiguousOffset::Gap { before: offset, .. }
        | AmbiguousOffset::Fold { before: offset, .. }) =
            self.0.to_ambiguous_timestamp(time).offset();
        offset.seconds().into()
    }
}

/// The calendar ends a day after the last timestamp.
fn timestamp(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or(Timestamp::MAX)
}

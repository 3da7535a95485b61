//! The parts of a time: taking one out, cutting a time down to one, and counting them between two times.

use super::clock::{MICROS, Time};
use super::contract::{Outcome, Routine, Setting};
use super::datum::Datum;
use crate::number::Decimal;
use crate::text::excerpt;
use crate::time::Zone;
use crate::time::calendar::{self, DAY, HOUR, MINUTE};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Decade,
    Year,
    IsoYear,
    Quarter,
    Month,
    Week,
    Day,
    DayFromSunday,
    DayFromMonday,
    DayOfYear,
    Hour,
    Minute,
    Second,
    Millisecond,
    Microsecond,
    Epoch,
}

/// Each may have an `s` after it.
const NAMES: [(&[&str], Part); 16] = [
    (&["decade"], Part::Decade),
    (&["year", "y", "yr"], Part::Year),
    (&["isoyear"], Part::IsoYear),
    (&["quarter"], Part::Quarter),
    (&["month", "mon"], Part::Month),
    (&["week", "w", "weekofyear"], Part::Week),
    (&["day", "d", "dayofmonth"], Part::Day),
    (&["dow", "dayofweek", "weekday"], Part::DayFromSunday),
    (&["isodow"], Part::DayFromMonday),
    (&["doy", "dayofyear"], Part::DayOfYear),
    (&["hour", "h", "hr"], Part::Hour),
    (&["millisecond", "ms", "msec"], Part::Millisecond),
    (&["microsecond", "us", "usec"], Part::Microsecond),
    (&["minute", "min", "m"], Part::Minute),
    (&["second", "sec", "s"], Part::Second),
    (&["epoch"], Part::Epoch),
];

/// How long a part of the calendar is.
#[derive(Clone, Copy)]
pub enum Length {
    Months(i64),
    Micros(i64),
}

impl Part {
    pub fn find(name: &str) -> Result<Self, String> {
        let lowercase = name.to_lowercase();
        let is_it = |own: &&str| *own == lowercase || lowercase.strip_suffix('s') == Some(own);
        let found = NAMES.iter().find(|(names, _)| names.iter().any(is_it));
        found.map(|&(_, part)| part).ok_or_else(|| {
            let known = NAMES.map(|(names, _)| names[0]).join(", ");
            format!("{} is no part of a time; those are {known}", excerpt(name.as_bytes()))
        })
    }

    pub fn length(self) -> Result<Length, String> {
        Ok(match self {
            Self::Decade => Length::Months(120),
            Self::Year => Length::Months(12),
            Self::Quarter => Length::Months(3),
            Self::Month => Length::Months(1),
            Self::Week => Length::Micros(7 * DAY * MICROS),
            Self::Day => Length::Micros(DAY * MICROS),
            Self::Hour => Length::Micros(HOUR * MICROS),
            Self::Minute => Length::Micros(MINUTE * MICROS),
            Self::Second => Length::Micros(MICROS),
            Self::Millisecond => Length::Micros(1000),
            Self::Microsecond => Length::Micros(1),
            _ => return Err("that part of a time is no length, as a day or an hour is".into()),
        })
    }

    /// Takes this part out of the last argument.
    pub fn routine(self, setting: &Setting) -> Result<Routine, String> {
        setting.zoned(move |arguments, zone| {
            let instant = &arguments[arguments.len() - 1];
            if self != Self::Epoch {
                return Ok(Datum::integer(self.of(Time::local(instant, zone)?)));
            }
            let time = Time::of(instant)?;
            let micros = time.micros();
            Ok(Datum::Number(match time.nanosecond {
                0 => Decimal::new(time.second.into(), 0),
                _ => Decimal::shifted(micros.mantissa, i32::from(micros.scale) + 6),
            }))
        })
    }

    #[inline]
    fn of(self, time: Time) -> i64 {
        let micros_in_minute =
            || time.clock() % MINUTE * MICROS + i64::from(time.nanosecond / 1000);
        match self {
            Self::Decade => time.months() / 120,
            Self::Year => time.months() / 12,
            Self::IsoYear => time.civil().iso_week_date().year().into(),
            Self::Quarter => time.months() % 12 / 3 + 1,
            Self::Month => time.months() % 12 + 1,
            Self::Week => time.civil().iso_week_date().week().into(),
            Self::Day => time.date().2.into(),
            // 1970 started on a Thursday.
            Self::DayFromSunday => (time.days() + 4).rem_euclid(7),
            Self::DayFromMonday => (time.days() + 3).rem_euclid(7) + 1,
            Self::DayOfYear => time.days() - calendar::days_of(time.date().0, 1, 0),
            Self::Hour => time.clock() / HOUR,
            Self::Minute => time.clock() % HOUR / MINUTE,
            Self::Second => time.clock() % MINUTE,
            Self::Millisecond => micros_in_minute() / 1000,
            Self::Microsecond => micros_in_minute(),
            Self::Epoch => time.second,
        }
    }
}

impl Length {
    /// Buckets of a fixed length start on this Monday, and those of months with its year.
    pub const ORIGIN: i64 = calendar::days_of(2000, 1, 3) * DAY * MICROS;
    pub const ORIGIN_MONTHS: i64 = 2000 * 12;

    /// The number of the bucket that a time is in. The length is positive.
    #[inline]
    fn bucket(self, time: Time) -> i64 {
        match self {
            Self::Months(months) => (time.months() - Self::ORIGIN_MONTHS).div_euclid(months),
            Self::Micros(micros) => (time.second * MICROS + i64::from(time.nanosecond / 1000)
                - Self::ORIGIN)
                .div_euclid(micros),
        }
    }

    /// The instant at which an instant's bucket starts, by the clocks of a zone.
    ///
    /// When the clocks go back and show 01:30 twice, the two minutes are different buckets.
    #[inline]
    pub fn start_of<'a>(self, instant: &Datum, zone: Option<&Zone>) -> Outcome<'a> {
        let local = Time::local(instant, zone)?;
        let start = self.floor(local)?;
        if let (Self::Micros(micros), Some(zone)) = (self, zone)
            && micros < DAY * MICROS
        {
            let offset = local.second - Time::of(instant)?.second;
            if zone.offset_at(start.second - offset) == offset {
                return Ok(Time::new(start.second - offset, start.nanosecond)?.datum());
            }
        }
        start.shown_in(zone)
    }

    /// The start of a time's bucket.
    #[inline]
    fn floor(self, time: Time) -> Result<Time, &'static str> {
        match self {
            Self::Months(months) => {
                Time::of_months(Self::ORIGIN_MONTHS + self.bucket(time) * months)
            }
            Self::Micros(micros) => Time::of(&Datum::integer(
                i128::from(Self::ORIGIN) + i128::from(self.bucket(time)) * i128::from(micros),
            )),
        }
    }
}

fn part(setting: &Setting) -> Result<Part, String> {
    Part::find(&setting.text(0, "the part")?)
}

pub fn named(setting: &Setting) -> Result<Routine, String> {
    part(setting)?.routine(setting)
}

pub fn truncate(setting: &Setting) -> Result<Routine, String> {
    let length = part(setting)?.length()?;
    setting.zoned(move |arguments, zone| length.start_of(&arguments[1], zone))
}

/// How many starts of the part lie between two times. Weeks are whole ones of seven days.
pub fn difference(setting: &Setting) -> Result<Routine, String> {
    let part = part(setting)?;
    let (length, per) =
        if part == Part::Week { (Part::Day.length()?, 7) } else { (part.length()?, 1) };
    setting.zoned(move |arguments, zone| {
        // Hours are those that passed, whatever the clocks did.
        let zone =
            zone.filter(|_| !matches!(length, Length::Micros(micros) if micros < DAY * MICROS));
        let (from, to) = (Time::local(&arguments[1], zone)?, Time::local(&arguments[2], zone)?);
        Ok(Datum::integer((length.bucket(to) - length.bucket(from)) / per))
    })
}

//! Times. One is held as its microseconds since 1970 in UTC, and only the calendar knows of the run's zone.

use jiff::civil::{self, DateTime};

use super::Type;
use super::contract::Outcome;
use super::datum::Datum;
use crate::number::{Decimal, Scaled};
use crate::time::calendar::{self, DAY};
use crate::time::{Moment, Zone};

/// Microseconds in a second.
pub const MICROS: i64 = 1_000_000;
pub const OUT_OF_RANGE: &str = "a time outside the years 0 to 9999";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// Within [`calendar::SECONDS`].
    pub second: i64,
    pub nanosecond: u32,
}

impl Time {
    #[inline]
    pub fn new(second: i64, nanosecond: u32) -> Result<Self, &'static str> {
        calendar::SECONDS
            .contains(&second)
            .then_some(Self { second, nanosecond })
            .ok_or(OUT_OF_RANGE)
    }

    /// In UTC.
    pub fn instant(moment: Moment, zone: Option<&Zone>) -> Result<Self, &'static str> {
        let (second, nanosecond) = moment.instant(zone);
        Self::new(second, nanosecond)
    }

    /// What the clocks of a zone show at an instant.
    #[inline]
    pub fn local(micros: &Datum, zone: Option<&Zone>) -> Result<Self, &'static str> {
        let time = Self::of(micros)?;
        zone.map_or(Ok(time), |zone| {
            Self::new(time.second + zone.offset_at(time.second), time.nanosecond)
        })
    }

    /// Like `local`, for a date. A day starts at midnight even where the zone's clocks skip midnight.
    pub fn local_date(micros: &Datum, zone: Option<&Zone>) -> Result<Self, &'static str> {
        let time = Self::local(micros, zone)?;
        let midnight = Self { second: time.days() * DAY, nanosecond: 0 };
        let starts_day = || midnight.shown_in(zone).is_ok_and(|own| own.compare(micros).is_eq());
        Ok(if time != midnight && starts_day() { midnight } else { time })
    }

    /// `local_date` for a date, and `local` for any other type.
    pub fn shown_as(of: Type, micros: &Datum, zone: Option<&Zone>) -> Result<Self, &'static str> {
        if of == Type::Date { Self::local_date(micros, zone) } else { Self::local(micros, zone) }
    }

    /// The instant at which the clocks of `zone` first show this time.
    #[inline]
    pub fn shown_in<'a>(self, zone: Option<&Zone>) -> Outcome<'a> {
        let Self { second, nanosecond } = self;
        Ok(Self::instant(Moment { second, nanosecond, is_absolute: false }, zone)?.datum())
    }

    #[inline]
    pub fn of(micros: &Datum) -> Result<Self, &'static str> {
        if let Datum::Number(number) = micros
            && number.scale() == 0
            && let Ok(micros) = i64::try_from(number.floor_at(0))
        {
            return Self::new(micros.div_euclid(MICROS), 1000 * micros.rem_euclid(MICROS) as u32);
        }
        let (nanos, unit) = (micros.floor_at(3), 1000 * i128::from(MICROS));
        Self::new(
            nanos.div_euclid(unit).try_into().or(Err(OUT_OF_RANGE))?,
            nanos.rem_euclid(unit) as u32,
        )
    }

    /// It has decimals only if it needs them.
    #[inline(always)]
    pub fn micros(self) -> Scaled {
        let whole = i128::from(self.second * MICROS + i64::from(self.nanosecond / 1000));
        match self.nanosecond % 1000 {
            0 => Scaled { mantissa: whole, scale: 0 },
            rest => Scaled { mantissa: whole * 1000 + i128::from(rest), scale: 3 },
        }
    }

    #[inline]
    pub fn datum<'a>(self) -> Datum<'a> {
        Datum::Number(Decimal::from(self.micros()))
    }

    pub fn days(self) -> i64 {
        self.second.div_euclid(DAY)
    }

    /// Seconds since midnight.
    pub fn clock(self) -> i64 {
        self.second.rem_euclid(DAY)
    }

    /// The year, the month and the day.
    pub fn date(self) -> (u32, u32, u32) {
        calendar::date_of(self.days())
    }

    /// Since January of the year 0.
    pub fn months(self) -> i64 {
        let (year, month, _) = self.date();
        i64::from(12 * year + month - 1)
    }

    /// The start of the month that [`Self::months`] counts.
    pub fn of_months(months: i64) -> Result<Self, &'static str> {
        let months =
            u32::try_from(months).ok().filter(|months| months / 12 < 10_000).ok_or(OUT_OF_RANGE)?;
        Self::new(calendar::days_of(months / 12, months % 12 + 1, 1) * DAY, 0)
    }

    pub fn civil(self) -> DateTime {
        let ((year, month, day), clock) = (self.date(), self.clock());
        let [hour, minute, second] =
            [clock / 3600, clock / 60 % 60, clock % 60].map(|part| part as i8);
        civil::date(year as i16, month as i8, day as i8).at(
            hour,
            minute,
            second,
            self.nanosecond as i32,
        )
    }
}

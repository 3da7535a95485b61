//! Makes times, moves them, and turns them into text and back.

use jiff::civil::DateTime;
use jiff::fmt::strtime;

use super::clock::{MICROS, OUT_OF_RANGE, Time};
use super::contract::{Outcome, Routine, Setting};
use super::datum::Datum;
use super::parts::Length;
use crate::number::Decimal;
use crate::text::excerpt;
use crate::time::calendar::{self, DAY, HOUR, MINUTE};
use crate::time::{TimeFormat, TimeUnit, Zone};

pub fn bucket(length: fn(i64) -> Length, setting: &Setting) -> Result<Routine, String> {
    setting.zoned(move |arguments, zone| {
        let width = i64::try_from(arguments[1].floor_at(0))
            .ok()
            .filter(|&width| (1..1 << 60).contains(&width));
        let length = length(width.ok_or("a bucket must have a positive length")?);
        length.start_of(&arguments[0], zone)
    })
}

/// Adds an interval to a time: first months and whole days by the calendar, then the remaining microseconds. A day that
/// the new month lacks becomes its last, so 31 March plus a month is 30 April.
pub fn later<'a, const IS_DATE: bool>(arguments: &'a [Datum], zone: Option<&Zone>) -> Outcome<'a> {
    let (months, nanos, day) =
        (arguments[1].count(), arguments[2].floor_at(3), i128::from(DAY * MICROS) * 1000);
    if Datum::integer(arguments[1].floor_at(0)).compare(&arguments[1]).is_ne() {
        return Err("a fraction of a month has no certain length, and cannot be added to a time");
    }
    let mut start = arguments[0].borrowed();
    if months != 0 || nanos / day != 0 {
        let time =
            if IS_DATE { Time::local_date(&start, zone) } else { Time::local(&start, zone) }?;
        let first = Time::of_months(time.months() + months)?;
        let days =
            i128::from(time.date().2.min(first.civil().days_in_month() as u32) - 1) + nanos / day;
        let second = i128::from(first.second + time.clock()) + days * i128::from(DAY);
        start =
            Time::new(second.try_into().or(Err(OUT_OF_RANGE))?, time.nanosecond)?.shown_in(zone)?;
    }
    let start = Decimal::from(Time::of(&start)?.micros());
    Ok(Time::of(&Datum::Number(&start + &Decimal::new(nanos % day, 3)))?.datum())
}

/// Adds microseconds of elapsed time, regardless of any change of the clocks.
pub fn after<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let nanos = arguments[0].floor_at(3).saturating_add(arguments[1].floor_at(3));
    Ok(Time::of(&Datum::Number(Decimal::new(nanos, 3)))?.datum())
}

/// From microseconds since 1970, or else from the year on down.
pub fn make_timestamp<'a>(arguments: &'a [Datum], zone: Option<&Zone>) -> Outcome<'a> {
    const IMPOSSIBLE: &str = "no such date or time";
    if let [micros] = arguments {
        return Ok(Time::of(micros)?.datum());
    }
    let whole = |index: usize| arguments.get(index).map_or(0, Datum::count);
    let small = |index: usize| i8::try_from(whole(index)).or(Err(IMPOSSIBLE));
    let year = i16::try_from(whole(0)).ok().filter(|&year| year >= 0).ok_or(OUT_OF_RANGE)?;
    DateTime::new(year, small(1)?, small(2)?, small(3)?, small(4)?, small(5)?, 0)
        .or(Err(IMPOSSIBLE))?;
    let days = calendar::days_of(year as u32, whole(1) as u32, whole(2) as u32);
    let nanosecond = arguments.get(5).map_or(0, |seconds| seconds.floor_at(9) % 1_000_000_000);
    let second = days * DAY + whole(3) * HOUR + whole(4) * MINUTE + whole(5);
    Time::new(second, nanosecond as u32)?.shown_in(zone)
}

/// From seconds since 1970.
pub fn to_timestamp<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let micros = match &arguments[0] {
        Datum::Number(seconds) => seconds * &Decimal::new(MICROS.into(), 0),
        ratio => Decimal::new(ratio.floor_at(6), 0),
    };
    Ok(Time::of(&Datum::Number(micros))?.datum())
}

/// Replaces the directives in which DuckDB differs from jiff.
fn translate(pattern: &str, own: &[(char, &str)]) -> String {
    let shared = [('c', "%Y-%m-%d %H:%M:%S"), ('x', "%Y-%m-%d"), ('X', "%H:%M:%S")];
    let (mut translated, mut letters) = (String::new(), pattern.chars());
    while let Some(letter) = letters.next() {
        let directive = (letter == '%').then(|| letters.next()).flatten();
        match own.iter().chain(&shared).find(|(known, _)| Some(*known) == directive) {
            Some((_, text)) => translated += text,
            None => translated.extend([letter].into_iter().chain(directive)),
        }
    }
    translated
}

pub fn formatter(pattern: &str, setting: &Setting) -> Result<Routine, String> {
    let translated = translate(pattern, &[('f', "%6f"), ('g', "%3f"), ('n', "%9f")]);
    let example = Time { second: 0, nanosecond: 0 }.civil();
    strtime::format(&translated, example).map_err(|error| {
        format!("the pattern {} cannot be used: {error}", excerpt(pattern.as_bytes()))
    })?;
    setting.zoned(move |arguments, zone| {
        let text = strtime::format(&translated, Time::local(&arguments[0], zone)?.civil());
        Ok(Datum::of_text(text.or(Err("a time that the pattern cannot show"))?.into_bytes()))
    })
}

pub fn strftime(setting: &Setting) -> Result<Routine, String> {
    formatter(&setting.text(1, "the pattern")?, setting)
}

/// For a pattern of `strptime`.
pub fn time_format(pattern: &str) -> Result<TimeFormat, String> {
    match translate(pattern, &[('g', "%f"), ('n', "%f")]).parse() {
        Ok(format @ TimeFormat::Pattern(_)) => Ok(format),
        Ok(_) => Err("a pattern needs directives, as '%d/%m/%Y' has".into()),
        Err(error) => {
            Err(format!("the pattern {} cannot be used: {error}", excerpt(pattern.as_bytes())))
        }
    }
}

pub fn strptime(setting: &Setting) -> Result<Routine, String> {
    reader(time_format(&setting.text(1, "the pattern")?)?, "not a time in that pattern", setting)
}

pub fn reader(
    format: TimeFormat,
    misfit: &'static str,
    setting: &Setting,
) -> Result<Routine, String> {
    setting.zoned(move |arguments, zone| {
        let moment = format.moment(arguments[0].text(), TimeUnit::Year).or(Err(misfit))?;
        Ok(Time::instant(moment, zone)?.datum())
    })
}

/// `AT TIME ZONE`. With `KEEPS_INSTANT`, gives the local time in the named zone at an instant. Otherwise gives the
/// instant at which that zone has a local time.
pub fn at_zone<const KEEPS_INSTANT: bool>(setting: &Setting) -> Result<Routine, String> {
    let other: Zone = setting.text(1, "the zone")?.parse()?;
    setting.zoned(move |arguments, zone| {
        let (from, to) = if KEEPS_INSTANT { (Some(&other), zone) } else { (zone, Some(&other)) };
        Time::local(&arguments[0], from)?.shown_in(to)
    })
}

pub fn last_day<'a>(arguments: &'a [Datum], zone: Option<&Zone>) -> Outcome<'a> {
    let first = Time::of_months(Time::local(&arguments[0], zone)?.months())?;
    Time::new(first.second + (i64::from(first.civil().days_in_month()) - 1) * DAY, 0)?
        .shown_in(zone)
}

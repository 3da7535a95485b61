//! Makes times, moves them, and turns them into text and back.

use jiff::civil::DateTime;
use jiff::fmt::strtime;

use super::clock::{MICROS, OUT_OF_RANGE, Time};
use super::contract::{Outcome, Routine, Setting, routine};
use super::datum::Datum;
use super::parts::Length;
use crate::number::Decimal;
use crate::text::excerpt;
use crate::time::calendar::{self, DAY, HOUR, MINUTE};
use crate::time::{Moment, TimeFormat, TimeUnit};

fn in_bucket<'a>(arguments: &[Datum], length: fn(i64) -> Length) -> Outcome<'a> {
    let width =
        i64::try_from(arguments[1].floor_at(0)).ok().filter(|&width| (1..1 << 60).contains(&width));
    Ok(length(width.ok_or("a bucket must have a positive length")?)
        .floor(Time::of(&arguments[0])?)?
        .datum())
}

pub fn bucket<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    in_bucket(arguments, Length::Micros)
}

pub fn bucket_of_months<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    in_bucket(arguments, Length::Months)
}

/// By months, and then by microseconds. A day that its new month lacks becomes the last.
pub fn later<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let mut time = Time::of(&arguments[0])?;
    let months = arguments[1].count();
    if months != 0 {
        let first = Time::of_months(time.months() + months)?;
        let day = time.date().2.min(first.civil().days_in_month() as u32);
        time.second = first.second + i64::from(day - 1) * DAY + time.clock();
    }
    let step = Decimal::new(arguments[2].floor_at(3), 3);
    Ok(Time::of(&Datum::Number(&Decimal::from(time.micros()) + &step))?.datum())
}

/// From microseconds since 1970, or else from the year on down.
pub fn make_timestamp<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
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
    Ok(Time::new(days * DAY + whole(3) * HOUR + whole(4) * MINUTE + whole(5), nanosecond as u32)?
        .datum())
}

/// From seconds since 1970 in UTC.
pub fn to_timestamp(setting: &Setting) -> Result<Routine, String> {
    let zone = setting.zone.cloned();
    routine(move |arguments| {
        let micros = match &arguments[0] {
            Datum::Number(seconds) => seconds * &Decimal::new(MICROS.into(), 0),
            ratio => Decimal::new(ratio.floor_at(6), 0),
        };
        let Time { second, nanosecond } = Time::of(&Datum::Number(micros))?;
        Ok(Time::local(Moment { second, nanosecond, is_absolute: true }, zone.as_ref())?.datum())
    })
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

pub fn formatter(pattern: &str) -> Result<Routine, String> {
    let translated = translate(pattern, &[('f', "%6f"), ('g', "%3f"), ('n', "%9f")]);
    let example = Time { second: 0, nanosecond: 0 }.civil();
    strtime::format(&translated, example).map_err(|error| {
        format!("the pattern {} cannot be used: {error}", excerpt(pattern.as_bytes()))
    })?;
    routine(move |arguments| {
        let text = strtime::format(&translated, Time::of(&arguments[0])?.civil());
        Ok(Datum::of_text(text.or(Err("a time that the pattern cannot show"))?.into_bytes()))
    })
}

pub fn strftime(setting: &Setting) -> Result<Routine, String> {
    formatter(&setting.text(1, "the pattern")?)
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
    let zone = setting.zone.cloned();
    routine(move |arguments| {
        let moment = format.moment(arguments[0].text(), TimeUnit::Year).or(Err(misfit))?;
        Ok(Time::local(moment, zone.as_ref())?.datum())
    })
}

//! Times in a `strftime` pattern.

use jiff::civil::{Date, date};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

use super::calendar::TimeUnit;
use super::written::{TimeError, Written};

/// Refuses a pattern that cannot read what it writes.
pub fn check(pattern: &str) -> Result<(), String> {
    let time = date(2019, 3, 23).at(20, 21, 9, 0);
    let mut sample = BrokenDownTime::from(time);
    sample.set_offset(Some(Offset::UTC));
    let text = sample.to_string(pattern).map_err(|error| error.to_string())?;
    let fields = BrokenDownTime::parse(pattern, &text).map_err(|error| error.to_string())?;
    let written = assemble(&fields).map_err(|problem| {
        format!("{problem}; give epoch, epoch-ms or a pattern such as '%d/%m/%Y %H:%M'")
    })?;
    match fields.hour() {
        Some(hour) if hour != time.hour() => Err("a 12-hour clock needs %p".into()),
        Some(_) if written.finest < TimeUnit::Day => Err("a time of day needs a day".into()),
        _ => Ok(()),
    }
}

pub fn read(pattern: &str, text: &[u8]) -> Result<Written, TimeError> {
    // `%z` stands for `+0200`, `+02:00` and `+02`, each of which has its own directive in jiff.
    let spelled = |directive| {
        move |error| match pattern.contains("%z") {
            true => BrokenDownTime::parse(pattern.replace("%z", directive), text).or(Err(error)),
            false => Err(error),
        }
    };
    let fields = BrokenDownTime::parse(pattern, text).or_else(spelled("%:z"));
    let fields = fields.or_else(spelled("%:::z")).map_err(|error| error.to_string());
    let written = fields.and_then(|fields| assemble(&fields)).map_err(TimeError::Mismatch)?;
    // `%Y` would take the 23 of `04/12/23` for a year of the first century.
    if written.time.year() < 1000 { Err(TimeError::ShortYear) } else { Ok(written) }
}

fn assemble(fields: &BrokenDownTime) -> Result<Written, String> {
    if let Some(instant) = fields.timestamp() {
        return Ok(instant.into());
    }
    if fields.iana_time_zone().is_some() && fields.offset().is_none() {
        return Err("a time zone needs its offset".into());
    }
    let weeks = [fields.iso_week(), fields.sunday_based_week(), fields.monday_based_week()];
    let has_day = fields.day().is_some() || fields.day_of_year().is_some() || weeks != [None; 3];
    let (date, finest) = match (fields.year(), fields.month()) {
        (Some(year), Some(month)) if !has_day => (Date::new(year, month, 1), TimeUnit::Month),
        (Some(year), None) if !has_day => (Date::new(year, 1, 1), TimeUnit::Year),
        _ => (fields.to_date(), TimeUnit::Minute),
    };
    let time = date.and_then(|date| Ok(date.to_datetime(fields.to_time()?)));
    Ok(Written { time: time.map_err(|error| error.to_string())?, offset: fields.offset(), finest })
}

//! From text to the other types, and back.

use std::io::Write;

use super::clock::{MICROS, Time};
use super::contract::{Outcome, Routine, Setting, routine};
use super::datum::{Datum, Type};
use super::times;
use crate::number::NumberFormat;
use crate::text::looks::{is_amount, is_code, is_unsortable_time};
use crate::time::calendar::{DAY, HOUR, MINUTE};
use crate::time::{TimeFormat, TimeUnit, Zone};

const NO_TIME: &str = "not a time such as 2024-01-31 12:00:00";

pub fn number<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let parsed = NumberFormat::default().parse(arguments[0].text());
    Ok(parsed.or(Err("not a number"))?.map_or(Datum::Null, Datum::Number))
}

pub fn duration<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let format = NumberFormat { reads_durations: true, ..NumberFormat::default() };
    Ok(format
        .parse(arguments[0].text())
        .or(Err("not a duration"))?
        .map_or(Datum::Null, Datum::Number))
}

/// What a text says, if it is one of the words for true and false that DuckDB knows.
pub fn truth_of(text: &[u8]) -> Option<bool> {
    let is_any = |words: [&str; 5]| {
        words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text.trim_ascii()))
    };
    let holds = is_any(["true", "t", "yes", "y", "1"]);
    (holds || is_any(["false", "f", "no", "n", "0"])).then_some(holds)
}

pub fn truth<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    truth_of(arguments[0].text()).map(Datum::integer).ok_or("neither true nor false")
}

pub fn time(setting: &Setting) -> Result<Routine, String> {
    times::reader(TimeFormat::Usual(None), NO_TIME, setting)
}

/// Its second argument is what `--time-format` takes.
pub fn time_in_format(setting: &Setting) -> Result<Routine, String> {
    times::reader(setting.text(1, "the format")?.parse()?, NO_TIME, setting)
}

/// Its further arguments are the decimal mark, that of thousands, and any signs of currency.
pub fn number_with_marks(setting: &Setting) -> Result<Routine, String> {
    let mark = |index| setting.text(index, "a mark").map(String::into_bytes);
    let format = NumberFormat {
        decimal_comma: mark(1)? == b",",
        thousands: mark(2)?,
        strip: (3..setting.constants.len()).map(mark).collect::<Result<_, _>>()?,
        has_lakhs: true,
        is_accounting: true,
        ..NumberFormat::default()
    };
    routine(move |arguments| {
        // Another file of the run may write its numbers plainly.
        format
            .parse(arguments[0].text())
            .map_or_else(|_| number(arguments), |own| Ok(own.map_or(Datum::Null, Datum::Number)))
    })
}

/// As DuckDB casts text to `DATE` or `TIMESTAMP`: the clock stands as it is written, and any offset is dropped.
pub fn time_without_offset(setting: &Setting) -> Result<Routine, String> {
    setting.zoned(|arguments, zone| {
        let clock = TimeFormat::Usual(None).clock(arguments[0].text()).or(Err(NO_TIME))?;
        Ok(Time::instant(clock, zone)?.datum())
    })
}

/// A number of microseconds, if an interval can be so long.
pub fn interval<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let fits = i64::try_from(arguments[0].floor_at(0)).is_ok();
    fits.then(|| arguments[0].borrowed()).ok_or("an interval of more than 290,000 years")
}

/// A sort key for a cell of unknown type that spells a number or a time. Keys start with `n` for numbers and `s` for
/// times, so both sort before other texts, whose keys start with `t`.
fn value_key(text: &[u8], zone: Option<&Zone>) -> Option<Vec<u8>> {
    let time = || Time::instant(TimeFormat::Iso.moment(text, TimeUnit::Day).ok()?, zone).ok();
    let (kind, value) = match NumberFormat::plain(text) {
        Some(number) => (b'n', number),
        None => (b's', time()?.micros().into()),
    };
    let (mut order, mut key) = (Vec::new(), vec![kind]);
    value.write_order(&1.into(), &mut order);
    order.iter().for_each(|byte| _ = write!(key, "{byte:02x}"));
    Some(key)
}

/// A text that sorts a cell of unknown type by its value: numbers, then times, then other texts.
pub fn order_key(setting: &Setting) -> Result<Routine, String> {
    setting.zoned(|arguments, zone| {
        let text = arguments[0].text();
        match value_key(text, zone) {
            Some(key) => Ok(Datum::of_text(key)),
            None if is_amount(text) || is_unsortable_time(text) => Err("an amount or a date would be ordered as text; a cast such as ::TEXT or ::TIMESTAMP says what is meant"),
            None => Ok(Datum::of_text([b"t", text].concat())),
        }
    })
}

/// A text that is the same for two cells of unknown type if they are equal: `9` and `9.0` are, `007` and `7` are not.
pub fn equality_key(setting: &Setting) -> Result<Routine, String> {
    setting.zoned(|arguments, zone| {
        let text = arguments[0].text();
        let truth = [&b"true"[..], b"false"].into_iter().find(|own| own.eq_ignore_ascii_case(text));
        let key = value_key(text, zone).filter(|_| !is_code(text));
        if key.is_none() && !is_code(text) && (is_amount(text) || is_unsortable_time(text)) {
            return Err("an amount or a date would be compared as text; a cast such as ::TEXT, ::DOUBLE or ::DATE says what is meant");
        }
        Ok(Datum::of_text(key.unwrap_or_else(|| [b"t", truth.unwrap_or(text)].concat())))
    })
}

pub fn text(from: Type, setting: &Setting) -> Result<Routine, String> {
    setting.zoned(move |arguments, zone| {
        let mut text = Vec::with_capacity(32);
        show(from, &arguments[0], zone, &mut text);
        Ok(Datum::of_text(text))
    })
}

/// A number with so many decimals.
pub fn decimal_text<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let (mut text, places) = (Vec::new(), arguments[1].count().try_into().ok());
    arguments[0].clone().into_value().iter().for_each(|number| number.write(places, &mut text));
    Ok(Datum::of_text(text))
}

/// Appends a value as DuckDB prints one of that type.
pub fn show(of: Type, value: &Datum, zone: Option<&Zone>, out: &mut Vec<u8>) {
    match (of, value) {
        (_, Datum::Null) => {}
        (_, Datum::Text(text)) => out.extend_from_slice(text),
        (Type::Truth, _) => {
            out.extend_from_slice(if value.truth() == Some(true) { b"true" } else { b"false" })
        }
        (Type::Interval, _) => show_interval(value.floor_at(3), out),
        _ => match of
            .is_time()
            .then(|| Time::of(value).ok().zip(Time::shown_as(of, value, zone).ok()))
            .flatten()
        {
            Some((instant, time)) => show_time(of, time, time.second - instant.second, out),
            None => value.clone().into_value().iter().for_each(|number| number.write(None, out)),
        },
    }
}

/// Writing to memory cannot fail.
fn show_time(of: Type, time: Time, offset: i64, out: &mut Vec<u8>) {
    let (year, month, day) = time.date();
    _ = write!(out, "{year:04}-{month:02}-{day:02}");
    // A column is a date only by its sample, so a later value may have a time of day. That is shown, not dropped.
    if of != Type::Date || (time.clock(), time.nanosecond) != (0, 0) {
        out.push(b' ');
        show_clock(time.clock(), time.nanosecond, out);
    }
    if of == Type::Instant {
        _ = write!(out, "{}{:02}", if offset < 0 { '-' } else { '+' }, offset.abs() / HOUR);
        if offset % HOUR != 0 {
            _ = write!(out, ":{:02}", offset.abs() % HOUR / MINUTE);
        }
    }
}

fn show_clock(second: i64, nanosecond: u32, out: &mut Vec<u8>) {
    _ = write!(out, "{:02}:{:02}:{:02}", second / HOUR, second % HOUR / MINUTE, second % MINUTE);
    if nanosecond != 0 {
        _ = write!(out, ".{}", format!("{nanosecond:09}").trim_end_matches('0'));
    }
}

fn show_interval(nanos: i128, out: &mut Vec<u8>) {
    let unit = 1000 * i128::from(MICROS);
    let (days, rest) = (nanos / (i128::from(DAY) * unit), nanos % (i128::from(DAY) * unit));
    if days != 0 {
        _ = write!(
            out,
            "{days} day{}{}",
            if days.abs() == 1 { "" } else { "s" },
            if rest == 0 { "" } else { " " }
        );
    }
    if days == 0 || rest != 0 {
        out.extend((rest < 0).then_some(b'-'));
        show_clock((rest.abs() / unit) as i64, (rest.abs() % unit) as u32, out);
    }
}

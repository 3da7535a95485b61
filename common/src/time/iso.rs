//! ISO 8601 times.

use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;

use super::calendar::TimeUnit;
use super::pattern;
use super::written::{TimeError, Written};

/// Forms that jiff's reader of ISO 8601 leaves out, with `0` for any digit, and their patterns.
const OTHER_FORMS: [(&[u8], &str); 6] = [
    (b"0000", "%Y"),
    (b"0000-00", "%Y-%m"),
    (b"0000-000", "%Y-%j"),
    (b"0000000", "%Y%j"),
    (b"0000-W00-0", "%G-W%V-%u"),
    (b"0000W000", "%GW%V%u"),
];

pub fn read(text: &[u8]) -> Result<Written, TimeError> {
    // A failure in jiff allocates, which a column of words would pay for in every cell.
    if text.len() < b"YYYY".len() || text[0].is_ascii_alphabetic() {
        return Err(TimeError::NotIso);
    }
    read_pieces(text).or_else(|| read_pieces(&regular(text))).map_or_else(|| read_other(text), Ok)
}

fn read_pieces(text: &[u8]) -> Option<Written> {
    // `24:00` is the midnight that ends a day.
    if let Some((date, [b'T' | b' ', b'2', b'4', b':', b'0', b'0', rest @ ..])) =
        text.split_at_checked(10)
    {
        let start = read_pieces(&[date, b"T00:00", rest].concat())?;
        let time = start.time.tomorrow().ok().filter(|time| time.time() == Time::midnight())?;
        return Some(Written { time, ..start });
    }
    let pieces = Pieces::parse(text).ok()?;
    let offset = pieces.to_numeric_offset();
    // A zone's name alone does not say what the offset was.
    (offset.is_some() || pieces.time_zone_annotation().is_none()).then(|| Written {
        time: pieces.date().to_datetime(pieces.time().unwrap_or_default()),
        offset,
        finest: TimeUnit::Minute,
    })
}

/// Mends what databases write: a blank before the offset, `UTC`, and more than nine decimals.
fn regular(text: &[u8]) -> Vec<u8> {
    let mut text = match text.strip_suffix(b"UTC") {
        Some(before) => [before, b"Z"].concat(),
        None => text.to_vec(),
    };
    if let Some(blank) = text.windows(2).position(|pair| matches!(pair, b" +" | b" -" | b" Z")) {
        text.remove(blank);
    }
    if let Some(mark) = text.iter().position(|byte| matches!(byte, b'.' | b',')) {
        let decimals = text[mark + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        text.drain(mark + 1 + decimals.min(9)..mark + 1 + decimals);
    }
    text
}

/// Reads an ordinal date or a week date, with any time after it, or a bare year or month.
fn read_other(text: &[u8]) -> Result<Written, TimeError> {
    let (date, clock) =
        text.split_at(text.iter().position(|byte| b"T ".contains(byte)).unwrap_or(text.len()));
    let has_form = |form: &[u8]| {
        form.iter().copied().eq(date.iter().map(|&b| if b.is_ascii_digit() { b'0' } else { b }))
    };
    let Some((_, pattern)) = OTHER_FORMS.iter().find(|(form, _)| has_form(form)) else {
        let with_real_date = [Date::default().to_string().as_bytes(), clock].concat();
        let is_date = has_form(b"0000-00-00") && read_pieces(&regular(&with_real_date)).is_some();
        return Err(if is_date { TimeError::Impossible } else { TimeError::NotIso });
    };
    let day = pattern::read(pattern, date).or(Err(TimeError::NotIso))?;
    if clock.is_empty() {
        return Ok(day);
    }
    let whole = regular(&[day.time.date().to_string().as_bytes(), clock].concat());
    read_pieces(&whole).filter(|_| day.finest > TimeUnit::Month).ok_or(TimeError::NotIso)
}

//! Finds the year of a traditional syslog, which writes none.

use std::sync::LazyLock;

use brc_common::Hints;
use brc_common::grammar::Years;
use brc_common::time::calendar::{self, DAY};
use bstr::ByteSlice;
use regex::bytes::{Regex, RegexBuilder};

use super::detect::Lines;
use crate::format::envelope::{prefixes, without_colours};

/// Lines may be a little out of order, and a file's time is in another zone than they are.
const DAYS_OF_SLACK: u16 = 2;
const DAYS_OF_JOINED_LOGS: u16 = 64;

/// A time with a year, in the form of ISO or of a web server.
static DATED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?:(\d{4})[-/]\d\d[-/](\d\d)[ T]|(\d\d)/[A-Z][a-z]{2}/(\d{4}):)\d\d(:\d\d:\d\d)";
    RegexBuilder::new(pattern).unicode(false).build().expect("it is a pattern")
});

/// The day of a line and its year, if its message repeats the line's own time. The hour may be that of another zone.
fn year_in_message(line: &[u8]) -> Option<(u16, u16)> {
    let parts = prefixes::syslog(line)?;
    let ((_, day), found) = (parts.date?, DATED.captures(parts.message)?);
    let number =
        |a, b| found.get(a).or(found.get(b))?.as_bytes().to_str().ok()?.parse::<u16>().ok();
    // A request may have begun some time before it was logged.
    let is_of_request = found.get(3).is_some();
    let is_same = number(2, 3)?.abs_diff(day.into()) <= 1
        && (is_of_request || parts.time?.get(2..8)? == &found[5]);
    parts.day().zip(number(1, 4)).filter(|&(_, year)| is_same && year >= 1970)
}

/// `end` is the end of the text if that can be seen, and `modified` the file's time in seconds since 1970.
/// `None` if the times of its lines have years. The flag is true if the year is a guess, made from the file's time.
pub fn of_log(
    first: &Lines,
    end: Option<&[u8]>,
    modified: i64,
    hints: &Hints,
) -> Option<(Years, bool)> {
    let day_of = |line: &[u8]| prefixes::syslog(without_colours(line, &mut Vec::new()))?.day();
    let lines = first.0.iter().copied().chain(end.unwrap_or_default().lines());
    let (first, last) = (
        first.0.iter().find_map(|line| day_of(line)),
        end.and_then(|end| end.lines().rev().find_map(day_of)),
    );
    let (year, month, day) = calendar::date_of(modified.clamp(0, calendar::SECONDS.end - 1) / DAY);
    let (year, today) = (year as u16, Years::day(month as u8, day as u8) + DAYS_OF_SLACK);
    let told =
        lines.filter_map(year_in_message).find(|&(_, own)| own <= year && hints.year.is_none());
    let (year, last_day) = match (hints.year, last, told) {
        // A file's time may be that of a copy, made years later.
        (_, Some(last), Some((day, year))) => {
            (year + u16::from(day > last + DAYS_OF_JOINED_LOGS), last + DAYS_OF_SLACK)
        }
        // With no end in sight, the log may go on for a year from its first line.
        (_, None, Some((day, told))) if told + u16::from(day > today) < year => {
            let first = first?;
            let (year, last_day) =
                (told + u16::from(first <= day), first.saturating_sub(DAYS_OF_JOINED_LOGS));
            return Some((Years { year, last_day, first_day: first - 2 * DAYS_OF_SLACK }, false));
        }
        (Some(year), Some(last), _) => (year, last + DAYS_OF_SLACK),
        (Some(year), None, _) => (year, first.map(|_| u16::MAX)?),
        (None, Some(last), _) => (year - u16::from(last > today), last + DAYS_OF_SLACK),
        (None, None, _) => (year, first.map(|_| today)?),
    };
    // A first line that is a little later than the last shows logs that were joined newest first, and no New Year.
    let is_trusted = |first: &u16| *first <= last_day || *first > last_day + DAYS_OF_JOINED_LOGS;
    let first_day =
        first.filter(is_trusted).map_or(0, |first| first.saturating_sub(2 * DAYS_OF_SLACK));
    Some((Years { year, last_day, first_day }, hints.year.is_none() && told.is_none()))
}

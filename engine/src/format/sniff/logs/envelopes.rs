//! Tells from the first lines of a log what stands around its records.

use brc_common::grammar::{Array, Envelope, InputFormat, Years};
use brc_common::time::calendar::{self, DAY};
use brc_common::{Hints, NumberFormat};
use bstr::ByteSlice;

use super::detect::Lines;
use crate::format::envelope::documents::{self, Search};
use crate::format::envelope::{ESCAPE, application, prefixes, without_colours};
use crate::simd::Kernel;

/// Lines may be a little out of order, and a file's time is in another zone than they are.
const DAYS_OF_SLACK: u16 = 2;

/// The prefix that most lines have. `bare` is the format that they have as they stand, if any.
pub fn detect(lines: &Lines, bare: Option<InputFormat>) -> Envelope {
    let plain: Vec<Vec<u8>> =
        lines.0.iter().map(|line| without_colours(line, &mut Vec::new()).into()).collect();
    let is_entry = |line: &&[u8]| {
        !line.starts_with(b"-- ") && !line.first().is_some_and(u8::is_ascii_whitespace)
    };
    let plain = Lines(plain.iter().map(Vec::as_slice).filter(is_entry).collect());
    // logfmt passes over a prefix, so it has read such a log whether or not each line has one.
    let holds = |test: &dyn Fn(&[u8]) -> bool| match bare {
        Some(InputFormat::Logfmt) => !plain.0.is_empty() && plain.count(test) == plain.0.len(),
        _ => plain.most(test),
    };
    let is_syslog = |line: &[u8]| {
        let has_level_for_host = |parts: &prefixes::Parts| {
            application::parts(line)
                .and_then(|own| own.level)
                .is_some_and(|level| parts.host.is_none_or(|host| host.contains_str(level)))
        };
        let is_tagged = |parts: &prefixes::Parts| {
            line.starts_with(b"<")
                || (parts.program.is_some() && !parts.host.is_some_and(|host| host.contains(&b'[')))
        };
        prefixes::syslog(line).is_some_and(|parts| is_tagged(&parts) && !has_level_for_host(&parts))
    };
    match bare {
        Some(other) if other != InputFormat::Logfmt => Envelope::None,
        _ if holds(&|line| prefixes::container(line).is_some()) => Envelope::Container,
        _ if holds(&is_syslog) => Envelope::Syslog(Years::default()),
        _ if holds(&|line| prefixes::service(line).is_some()) && are_of_services(&plain) => {
            Envelope::Service
        }
        Some(_) if lines.0.iter().any(|line| line.contains(&ESCAPE)) => Envelope::Colours,
        None if are_of_application(&plain) => Envelope::Application,
        _ => Envelope::None,
    }
}

/// A table may have ` | ` between its cells too, but has as many in each row, or a number in the last.
fn are_of_services(lines: &Lines) -> bool {
    let all: Vec<_> = lines.0.iter().filter_map(|line| prefixes::service(line)).collect();
    let messages = Lines(all.iter().map(|parts| parts.message).collect());
    let is_replica = |name: &[u8]| {
        name.starts_with(b"pod/")
            || matches!(name.trim_end_with(|last| last.is_ascii_digit()), start @ [_, .., b'-' | b'_'] if start.len() < name.len())
    };
    let has_cells =
        messages.0.iter().all(|text| text.contains(&b'|') || NumberFormat::plain(text).is_some());
    messages.format().is_some()
        || (!has_cells && all.iter().all(|parts| parts.service.is_some_and(is_replica)))
}

fn are_of_application(lines: &Lines) -> bool {
    let starts: Vec<_> = lines.0.iter().filter_map(|line| application::parts(line)).collect();
    2 * starts.iter().filter(|parts| parts.level.is_some()).count() > starts.len()
}

/// `end` is the end of the text if that can be seen, and `modified` the file's time in seconds since 1970.
/// `None` if the times of its lines have years.
pub fn years(first: &Lines, end: Option<&[u8]>, modified: i64, hints: &Hints) -> Option<Years> {
    let day_of = |line: &[u8]| prefixes::syslog(line)?.day();
    let (first, last) = (
        first.0.iter().find_map(|line| day_of(line)),
        end.and_then(|end| end.lines().rev().find_map(day_of)),
    );
    let (year, month, day) = calendar::date_of(modified.clamp(0, calendar::SECONDS.end - 1) / DAY);
    let (year, today) = (year as u16, Years::day(month as u8, day as u8) + DAYS_OF_SLACK);
    let (year, last_day, first_day) = match (hints.year, last) {
        (Some(year), Some(last)) => (year, last + DAYS_OF_SLACK, 0),
        (Some(year), None) => (year, u16::MAX, first?.saturating_sub(2 * DAYS_OF_SLACK)),
        (None, Some(last)) => (year - u16::from(last > today), last + DAYS_OF_SLACK, 0),
        (None, None) => (year, first.map(|_| today)?, 0),
    };
    Some(Years { year, last_day, first_day })
}

/// Where the records of some JSON are.
pub enum Place {
    /// More text is needed to tell.
    Unknown,
    Documents,
    /// With where its first element may start.
    Array(Array, usize),
    Absent,
}

/// `is_in_lines` if each line has an object. Then only a lone document stands for its elements.
pub fn place_of_records(text: &[u8], is_whole: bool, is_in_lines: bool, hints: &Hints) -> Place {
    let (kernel, start) = (Kernel::fastest(), documents::past_gaps(text, 0));
    let named = hints.records.as_deref().map(|path| path.trim_start_matches(['$', '.']));
    let array = match (named, text.get(start)) {
        (Some("") | None, Some(b'[')) => Array::default(),
        (Some(""), _) => return Place::Documents,
        (Some(path), _) => {
            Array { path: path.split('.').map(Into::into).collect(), is_guess: false }
        }
        (None, _) => match only_member(kernel, text, start, is_in_lines) {
            Ok(Some(name)) => Array { path: vec![name], is_guess: true },
            Err(Search::Cut) if !is_whole => return Place::Unknown,
            Ok(None) | Err(_) => return Place::Documents,
        },
    };
    match documents::enter(kernel, text, start, &array) {
        Search::Found(first) if first < text.len() => Place::Array(array, first),
        Search::Found(_) | Search::Cut if !is_whole => Place::Unknown,
        Search::Found(_) | Search::Cut | Search::Absent => Place::Absent,
    }
}

/// The name of a document's first member, if that is an array of objects, and the text shows no other.
fn only_member(
    kernel: Kernel,
    text: &[u8],
    start: usize,
    must_be_alone: bool,
) -> Result<Option<String>, Search> {
    text.get(start).filter(|&&first| first == b'{').ok_or(Search::Absent)?;
    let (name, value) = documents::member(text, documents::past_gaps(text, start + 1))?;
    let after = |at: usize| text.get(documents::past_gaps(text, at)).copied();
    if *text.get(value).ok_or(Search::Cut)? != b'['
        || !matches!(after(value + 1).ok_or(Search::Cut)?, b'{' | b']')
    {
        return Ok(None);
    }
    let is_alone = documents::value_end(kernel, text, value).is_none_or(|end| {
        let closing = documents::past_gaps(text, end);
        after(end)
            .is_none_or(|next| next == b'}' && !(must_be_alone && after(closing + 1).is_some()))
    });
    Ok(String::from_utf8(name).ok().filter(|_| is_alone))
}

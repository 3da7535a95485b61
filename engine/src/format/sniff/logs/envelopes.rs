//! Tells from the first lines of a log what stands around its records.

use brc_common::grammar::{Array, Envelope, InputFormat, Years};
use brc_common::{Hints, NumberFormat};
use bstr::ByteSlice;

use super::detect::Lines;
use crate::format::envelope::documents::{self, Search};
use crate::format::envelope::{ESCAPE, application, is_object, prefixes, without_colours};
use crate::format::line;
use crate::simd::Kernel;

/// The prefix that most lines have. `bare` is the format that they have as they stand, if any.
pub fn detect(lines: &Lines, bare: Option<InputFormat>) -> Envelope {
    let plain: Vec<Vec<u8>> =
        lines.0.iter().map(|line| without_colours(line, &mut Vec::new()).into()).collect();
    let is_entry = |line: &&[u8]| {
        !line.starts_with(b"-- ") && !line.first().is_some_and(u8::is_ascii_whitespace)
    };
    let plain = Lines(plain.iter().map(Vec::as_slice).filter(is_entry).collect());
    // logfmt skips a prefix by itself, so an envelope must not make bad rows of lines that logfmt can read. A line with
    // no pair is bad either way, and a syslog may have lines that name no program, such as `last message repeated`.
    let holds = |test: &dyn Fn(&[u8]) -> bool| {
        let loses_nothing =
            |line: &&[u8]| test(line) || !line.contains(&b'=') || prefixes::syslog(line).is_some();
        plain.most(test) && (bare != Some(InputFormat::Logfmt) || plain.0.iter().all(loses_nothing))
    };
    let is_syslog = |line: &[u8]| {
        let has_level_for_host = |parts: &prefixes::Parts| {
            parts.host.is_some_and(application::is_level)
                || application::parts(line)
                    .and_then(|own| own.level)
                    .is_some_and(|level| parts.host.is_none_or(|host| host.contains_str(level)))
        };
        let is_tagged = |parts: &prefixes::Parts| {
            line.starts_with(b"<")
                || parts.message.starts_with(b"last message repeated ")
                || (parts.program.is_some() && !parts.host.is_some_and(|host| host.contains(&b'[')))
        };
        prefixes::syslog(line).is_some_and(|parts| is_tagged(&parts) && !has_level_for_host(&parts))
    };
    let is_stamped = |line: &[u8]| {
        let parts = prefixes::with_timestamp(prefixes::Parts::of_message(line));
        let is_record = |text| {
            is_object(text)
                || line::is_of_server(text)
                || application::level_of_klog(text).is_some()
                || application::parts(text).is_some()
        };
        parts.time.is_some() && is_record(parts.message)
    };
    match bare {
        Some(other) if other != InputFormat::Logfmt => Envelope::None,
        _ if holds(&|line| prefixes::container(line).is_some()) => Envelope::Container,
        _ if holds(&is_syslog) => Envelope::Syslog(Years::default()),
        _ if holds(&|line| prefixes::service(line).is_some()) && are_of_services(&plain) => {
            Envelope::Service
        }
        None if holds(&is_stamped) => Envelope::Service,
        Some(_) if lines.0.iter().any(|line| line.contains(&ESCAPE)) => Envelope::Colours,
        None if are_of_application(&plain) => Envelope::Application,
        _ => Envelope::None,
    }
}

/// Whether the lines are Compose's `service | message`. A table may have ` | ` too, but then the rest of each row is
/// more cells or a number.
fn are_of_services(lines: &Lines) -> bool {
    let all: Vec<_> = lines
        .0
        .iter()
        .filter_map(|line| prefixes::service(line))
        .map(prefixes::with_timestamp)
        .collect();
    let messages = Lines(all.iter().map(|parts| parts.message).collect());
    let is_replica = |name: &[u8]| {
        name.starts_with(b"pod/")
            || matches!(name.trim_end_with(|last| last.is_ascii_digit()), start @ [_, .., b'-' | b'_'] if start.len() < name.len())
    };
    let has_cells =
        messages.0.iter().all(|text| text.contains(&b'|') || NumberFormat::plain(text).is_some());
    // Compose pads its names to one width. The first comes again, so it is no header.
    let is_padded = lines
        .0
        .iter()
        .any(|line| line.split_once_str("|").is_some_and(|(name, _)| name.ends_with(b"  ")))
        && all.iter().skip(1).any(|parts| parts.service == all[0].service);
    let is_announced = lines.0.first().is_some_and(|line| line.starts_with(b"Attaching to "));
    messages.format().is_some()
        || is_announced
        || (!has_cells && is_padded)
        || (!has_cells && all.iter().all(|parts| parts.service.is_some_and(is_replica)))
}

fn are_of_application(lines: &Lines) -> bool {
    // The level may be on a record's second line.
    let with_next: Vec<_> =
        (0..lines.0.len()).map(|at| lines.0[at..lines.0.len().min(at + 2)].join(&b'\n')).collect();
    let starts: Vec<_> = with_next.iter().filter_map(|text| application::parts(text)).collect();
    // A header has as many separators as the rows beneath it.
    let count = |line: &[u8], mark: u8| memchr::memchr_iter(mark, line).count();
    let heads_table = |top: &&[u8]| {
        let is_separator = |&mark: &u8| {
            count(top, mark) > 0 && lines.most(|line| count(line, mark) == count(top, mark))
        };
        application::parts(top).is_none() && b"|\t".iter().any(is_separator)
    };
    !lines.0.first().is_some_and(heads_table)
        && 2 * starts.iter().filter(|parts| parts.level.is_some()).count() > starts.len()
}

/// Where the records of some JSON are.
pub enum Located {
    /// More text is needed to tell.
    Unknown,
    Documents,
    /// With where its first element may start.
    Array(Array, usize),
    Absent,
}

/// Finds the array that holds the records, if any. `is_in_lines` says that each line has an object. An array is then
/// guessed only in a file of one document, or if it is CloudTrail's `Records`.
pub fn locate_records(text: &[u8], is_whole: bool, is_in_lines: bool, hints: &Hints) -> Located {
    let (kernel, start) = (Kernel::fastest(), documents::past_gaps(text, 0));
    let named = hints.records.as_deref().map(|path| path.trim_start_matches(['$', '.']));
    let array = match (named, text.get(start)) {
        (Some("") | None, Some(b'[')) => Array::default(),
        (Some(""), _) => return Located::Documents,
        (Some(path), _) => {
            Array { path: path.split('.').map(Into::into).collect(), is_guess: false }
        }
        (None, _) => match only_member(kernel, text, start, is_in_lines) {
            Ok(Some(name)) => Array { path: vec![name], is_guess: true },
            Err(Search::Cut) if !is_whole => return Located::Unknown,
            Ok(None) | Err(_) => return Located::Documents,
        },
    };
    match documents::enter(kernel, text, start, &array) {
        Search::Found(first) if first < text.len() => Located::Array(array, first),
        Search::Found(_) | Search::Cut if !is_whole => Located::Unknown,
        Search::Found(_) | Search::Cut | Search::Absent => Located::Absent,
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
    let must_be_alone = must_be_alone && name != b"Records";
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

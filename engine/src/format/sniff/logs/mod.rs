//! Works out how a log is read by name.

mod columns;
mod detect;
mod doubts;
mod envelopes;
mod names;
mod versions;
mod years;

use brc_common::grammar::{Envelope, Grammar, InputFormat, presets};
use brc_common::text::without_cr;
use brc_common::{Dialect, Error, Guess, Hints, Layout, Problem, Result};
use bstr::ByteSlice;
use detect::Lines;
use doubts::Doubt;
use envelopes::Located;
use names::Names;

use super::head::Head;
use super::sample::VOTERS;
use super::{hints, preamble};
use crate::format::envelope::documents::RECORD_SEPARATOR;
use crate::format::envelope::{Framer, Scratch, is_object};
use crate::format::named::without_lead;
use crate::format::record::BYTE_ORDER_MARK;
use crate::format::{footer, line, logfmt};
use crate::simd::Kernel;

/// This many lines are sampled for the names that a log has.
const NAMING_LINES: usize = 200;

/// What a head shows.
pub enum Found {
    Log(Box<Log>),
    NoLog,
}

pub struct Log {
    /// It has no places yet.
    layout: Result<Layout, Problem>,
    /// Its first whole lines.
    text: Vec<u8>,
    skipped_bytes: usize,
    skipped_lines: u64,
    names: Names,
    guesses: Vec<Guess>,
    /// The columns that may not be what their names say.
    doubts: Vec<Doubt>,
    /// It is a notice that lies among logs, and has no rows.
    is_notice: bool,
    /// Its first line could as well be the header of a table.
    pub may_have_header: bool,
}

/// The first messages of a text, out of their envelopes and each on one line.
fn messages(layout: &Layout, mut text: &[u8], most: usize) -> Vec<Vec<u8>> {
    let (framer, mut scratch, mut all) = (Framer::new(layout), Scratch::default(), Vec::new());
    while all.len() < most
        && !text.is_empty()
        && let Some((length, may_be_row)) = framer.frame(Kernel::fastest(), text, true)
    {
        let parts = framer
            .open(&text[..length], true, &mut scratch)
            .ok()
            .flatten()
            .filter(|_| may_be_row == Ok(true));
        all.extend(parts.map(|own| own.message.replace("\n", " ")));
        text = &text[length..];
    }
    all
}

/// The grammar that some lines have, with the doubts about it. `None` if they have none.
fn grammar_of(
    lines: &Lines,
    hints: &Hints,
    doubts: &mut Vec<Doubt>,
) -> Option<Result<Grammar, Problem>> {
    let Some(format) = hints.format.or_else(|| lines.format()) else {
        // Its lines can be counted, but none of its fields is known.
        doubts.extend(lines.line_of_server().map(Doubt::about_all));
        return None;
    };
    let grammar = lines.grammar(format, hints);
    if let (Ok(Grammar::Lines(templates)), InputFormat::Access, None) =
        (&grammar, format, hints.format)
    {
        *doubts = Doubt::of_access_log(templates, &lines.0);
    } else if (format, hints.format) == (InputFormat::Logfmt, None) {
        doubts.extend(Doubt::of_firewall_log(&lines.0));
    }
    Some(grammar)
}

/// The same for the messages in an envelope, among which a server's lines may be few.
fn grammar_within(
    messages: &[Vec<u8>],
    hints: &Hints,
    doubts: &mut Vec<Doubt>,
) -> Result<Grammar, Problem> {
    let (objects, others): (Vec<&[u8]>, Vec<_>) =
        messages.iter().map(Vec::as_slice).partition(|text| is_object(text));
    doubts.extend(Doubt::of_firewall_log(&others).filter(|_| hints.format.is_none()));
    let of_server = Lines(others.iter().copied().filter(|text| line::is_of_server(text)).collect());
    let others = if of_server.0.is_empty() { Lines(others) } else { of_server };
    let format = hints.format.or_else(|| others.format());
    Ok(match format {
        Some(InputFormat::Json) if hints.format.is_some() => Grammar::Json { is_array: false },
        Some(InputFormat::Logfmt) if hints.format.is_none() && objects.len() > others.0.len() => {
            Grammar::Json { is_array: false }
        }
        None | Some(InputFormat::Json | InputFormat::W3c | InputFormat::Ltsv) => {
            doubts.extend(
                others
                    .line_of_server()
                    .filter(|_| 2 * others.0.len() > messages.len())
                    .map(Doubt::about_all),
            );
            match hints.value_end {
                Some(_) => Grammar::Logfmt(hints.value_end),
                None if objects.is_empty() => Grammar::Plain,
                None => Grammar::Json { is_array: false },
            }
        }
        Some(_) => return grammar_of(&others, hints, doubts).unwrap_or(Ok(Grammar::Plain)),
    })
}

/// `None` if more of the file is needed.
pub fn find(head: &Head, text: &[u8], is_whole: bool, hints: &Hints) -> Result<Option<Found>> {
    let line_end = preamble::line_end(text, is_whole, None);
    let mut layout =
        Layout { dialect: Dialect { line_end, ..hints::dialect(hints)? }, ..Layout::default() };
    let unmarked = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let body = if is_whole { footer::without_padding(unmarked) } else { unmarked };
    let mut skipped = preamble::length_of_lines(body, hints.skip, line_end).unwrap_or(body.len());
    let body = &body[skipped..];
    let is_cut = !is_whole && body.len() <= layout.dialect.max_record_size;
    let whole = memchr::memrchr(line_end, body).filter(|_| is_cut).map_or(0, |end| end + 1);
    let mut rows = if is_cut { &body[..whole] } else { body };
    // A W3C log's own comments hold its names.
    let is_row = |line: &&[u8]| {
        !line.trim_ascii().is_empty()
            && (line.first() != hints.comment.as_ref() || presets::w3c_names(line).is_some())
    };
    let lines = move || {
        rows.split(move |&byte| byte == line_end).map(without_cr).map(without_lead).filter(is_row)
    };
    let first = Lines(lines().take(VOTERS).collect());
    let may_be_json = hints.line_format.is_none()
        && hints.pattern.is_none()
        && hints.record_start.is_none()
        && hints.format.is_none_or(|format| format == InputFormat::Json);
    // An array on one line need not be read to its end.
    let starts_documents = may_be_json
        && (hints.records.is_some()
            || body.starts_with(&[RECORD_SEPARATOR])
            || (first.0.is_empty() && body.starts_with(b"[{\"")));
    if is_cut && !starts_documents && first.0.iter().all(|line| line.trim_ascii().len() < 2) {
        return Ok(None);
    }
    if first.0.is_empty() && is_whole && hints.line_format.is_none() {
        return Ok(Some(Found::NoLog));
    }
    let (mut doubts, mut guesses) = (Vec::new(), Vec::new());
    let is_notice = hints.format != Some(InputFormat::Lines) && first.are_a_test_file();
    let (bare, end) = (first.format(), || if is_whole { Some(text.into()) } else { (head.tail)() });
    let is_json = starts_documents || (may_be_json && bare == Some(InputFormat::Json));
    layout.envelope = match (&hints.record_start, hints.format) {
        (Some(start), _) => Envelope::Records(start.clone()),
        _ if is_json => {
            let is_in_lines = !starts_documents && first.have_an_object_each();
            match envelopes::locate_records(body, is_whole, is_in_lines, hints) {
                Located::Unknown => return Ok(None),
                Located::Array(array, start)
                    if !is_in_lines || (array.is_guess && hints.format.is_none()) =>
                {
                    guesses.extend(
                        array.path.iter().filter(|_| array.is_guess).cloned().map(Guess::Records),
                    );
                    (skipped, rows) = (skipped + start, &body[start..]);
                    Envelope::Documents(Some(array))
                }
                _ if is_in_lines => Envelope::None,
                Located::Absent if hints.records.is_some() => {
                    let path = hints.records.clone().unwrap_or_default();
                    return Err(Error::in_file(head.name, Problem::NoSuchArray(path)));
                }
                Located::Documents | Located::Absent | Located::Array(..) => {
                    rows = body;
                    Envelope::Documents(None)
                }
            }
        }
        (None, Some(InputFormat::Lines | InputFormat::W3c | InputFormat::Ltsv)) => Envelope::None,
        _ if hints.line_format.is_some() || hints.pattern.is_some() => Envelope::None,
        (None, format) => {
            match envelopes::detect(&Lines(lines().take(NAMING_LINES).collect()), bare) {
                Envelope::Application if format.is_some() => Envelope::None,
                Envelope::Syslog(none) => {
                    let start = Lines(lines().collect());
                    let years = years::of_log(&start, end().as_deref(), head.modified, hints);
                    guesses.extend(
                        years
                            .filter(|&(_, is_guess)| is_guess)
                            .map(|(own, _)| Guess::Year(own.year)),
                    );
                    Envelope::Syslog(years.map_or(none, |(own, _)| own))
                }
                other => other,
            }
        }
    };
    let framer = Framer::new(&layout);
    let is_banner = |line: &&[u8]| {
        layout.envelope.has_open_ends() && framer.starts_record(line, true) == Some(false)
    };
    let banner: Vec<&[u8]> =
        rows.split_inclusive(|&byte| byte == line_end).take_while(is_banner).collect();
    // With `--record-start`, lines before the first record are a bad row.
    if hints.record_start.is_none() && banner.iter().any(|line| !line.trim_ascii().is_empty()) {
        let length = banner.concat().len();
        (skipped, rows) = (skipped + length, &rows[length..]);
        guesses.push(Guess::Banner(banner.len() as u64));
    }
    let most = if head.is_seen_in_depth() { NAMING_LINES } else { VOTERS };
    let opened = if layout.envelope == Envelope::None {
        Vec::new()
    } else {
        messages(&layout, rows, NAMING_LINES)
    };
    let whole_lines = || Ok(Grammar::Lines(vec![presets::line()]));
    let grammar = match (&hints.line_format, &hints.pattern, &layout.envelope) {
        (Some(template), ..) => Ok(Grammar::Lines(vec![template.clone()])),
        (_, Some(pattern), _) => Ok(Grammar::Pattern(pattern.clone())),
        (.., Envelope::Documents(_)) => Ok(Grammar::Json { is_array: false }),
        (.., Envelope::None | Envelope::Colours) => match grammar_of(&first, hints, &mut doubts) {
            Some(Ok(Grammar::Table)) => return Ok(Some(Found::NoLog)),
            Some(grammar) => grammar,
            None if is_notice || !doubts.is_empty() => whole_lines(),
            None => return Ok(Some(Found::NoLog)),
        },
        _ => grammar_within(&opened, hints, &mut doubts),
    };
    // An array that was cut at the end of a line has no bad row to show it.
    let is_unclosed =
        || end().is_some_and(|end| !footer::without_padding(&end).trim_ascii_end().ends_with(b"]"));
    let may_lack_end = hints.format.is_some() || hints.skip_footer.is_some();
    let layout = match grammar {
        Ok(Grammar::Json { is_array: true }) if !may_lack_end && is_unclosed() => {
            Err(Problem::UnclosedArray)
        }
        other => other.map(|grammar| Layout { grammar, ..layout }),
    };
    let naming: Vec<&[u8]> = match layout.as_ref().is_ok_and(|own| own.envelope == Envelope::None) {
        true => lines().take(most).collect(),
        false => opened.iter().map(Vec::as_slice).take(most).collect(),
    };
    let top = first.0.first().copied().unwrap_or_default();
    let may_have_header = match layout.as_ref().map(|own| (&own.envelope, &own.grammar)) {
        Ok((Envelope::None | Envelope::Colours, Grammar::Logfmt(_))) => {
            !top.is_empty() && !logfmt::is_mostly_pairs(top)
        }
        Ok((Envelope::None, Grammar::Json { .. })) => {
            !matches!(top.trim_ascii(), b"" | b"[") && !top.contains(&b'{')
        }
        Ok((Envelope::None, _)) | Err(_) => {
            doubts.iter().any(Doubt::is_about_all) && detect::may_be_header(top)
        }
        Ok((Envelope::Documents(_), _)) => false,
        Ok((Envelope::Service, _)) if top.starts_with(b"Attaching to ") => false,
        Ok(_) => !top.iter().any(u8::is_ascii_digit) && detect::may_be_header(top),
    };
    let skipped_bytes = text.len() - unmarked.len() + skipped;
    let log = Log {
        names: layout.as_ref().map(|own| Names::of(own, &first.0, &naming)).unwrap_or_default(),
        layout,
        text: rows.into(),
        skipped_bytes,
        skipped_lines: memchr::memchr_iter(line_end, &text[..skipped_bytes]).count() as u64,
        guesses,
        doubts,
        is_notice,
        may_have_header,
    };
    Ok(Some(Found::Log(log.into())))
}

impl Log {
    pub fn has(&self, name: &str) -> bool {
        self.names.all().iter().any(|own| own == name.trim())
    }

    /// The member of a document whose elements were taken for its records, with no flag.
    pub fn guessed_array(&self) -> Option<&str> {
        self.guesses
            .iter()
            .find_map(|own| if let Guess::Records(name) = own { Some(&name[..]) } else { None })
    }

    /// Whether a line before this position starts a record that may have several lines.
    pub fn has_record_before(&self, position: u64) -> bool {
        let has_open_ends = self.layout.as_ref().is_ok_and(|own| own.envelope.has_open_ends());
        has_open_ends && !self.may_have_header && (self.skipped_bytes as u64) < position
    }

    /// Why columns cannot be given by number.
    pub fn needs_names(self, head: &Head) -> Error {
        let problem = unknown_format(&self.doubts).or(self.layout.err());
        Error::in_file(head.name, problem.unwrap_or(Problem::NeedsNames(self.names.all())))
    }

    pub fn is_json(&self) -> bool {
        // Some name must have been seen, as a line like `{};1` is more likely a row of a table.
        !self.names.seen.is_empty()
            && self
                .layout
                .as_ref()
                .is_ok_and(|own| matches!(own.grammar, Grammar::Json { .. }) && !own.has_messages())
    }
}

/// Why no column can be read, if the log's format is none that is known.
fn unknown_format(doubts: &[Doubt]) -> Option<Problem> {
    doubts.iter().find(|doubt| doubt.is_about_all())?.refusal_of("")
}

//! Works out how a log is read by name.

mod detect;
mod doubts;
mod envelopes;
mod names;
mod versions;

use std::collections::BTreeSet;

use brc_common::grammar::Envelope;
use brc_common::grammar::{Grammar, InputFormat, presets};
use brc_common::question::{Columns, Question, Selection, Wanted};
use brc_common::text::without_cr;
use brc_common::{Column, Dialect, Error, Footer, Hints, Layout, Problem, Result};
use brc_common::{Guess, NumberFormat};
use bstr::ByteSlice;
use detect::Lines;
use doubts::Doubt;
use envelopes::Place;
use names::Names;

use super::evidence::Evidence;
use super::head::{Head, Reading, Sniffed};
use super::sample::VOTERS;
use super::{hints, outside, preamble};
use crate::format::envelope::documents::RECORD_SEPARATOR;
use crate::format::envelope::{Framer, Scratch, is_object};
use crate::format::list::format_of;
use crate::format::named::without_lead;
use crate::format::record::{BYTE_ORDER_MARK, Kind, Next, Record};
use crate::format::{footer, line, logfmt};
use crate::simd::Kernel;

/// So many lines show which names a log has.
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
            if objects.is_empty() { Grammar::Plain } else { Grammar::Json { is_array: false } }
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
            match envelopes::place_of_records(body, is_whole, is_in_lines, hints) {
                Place::Unknown => return Ok(None),
                Place::Array(array, start)
                    if !is_in_lines || (array.is_guess && hints.format.is_none()) =>
                {
                    guesses.extend(
                        array.path.iter().filter(|_| array.is_guess).cloned().map(Guess::Records),
                    );
                    (skipped, rows) = (skipped + start, &body[start..]);
                    Envelope::Documents(Some(array))
                }
                _ if is_in_lines => Envelope::None,
                Place::Absent if hints.records.is_some() => {
                    let path = hints.records.clone().unwrap_or_default();
                    return Err(Error::in_file(head.name, Problem::NoSuchArray(path)));
                }
                Place::Documents | Place::Absent | Place::Array(..) => {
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
                    let years = envelopes::years(&first, end().as_deref(), head.modified, hints);
                    guesses.extend(
                        years.filter(|_| hints.year.is_none()).map(|own| Guess::Year(own.year)),
                    );
                    Envelope::Syslog(years.unwrap_or(none))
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
        Ok((Envelope::None, Grammar::Json { .. })) => !top.is_empty() && !top.contains(&b'{'),
        Ok((Envelope::None, _)) | Err(_) => {
            doubts.iter().any(Doubt::is_about_all) && detect::may_be_header(top)
        }
        Ok((Envelope::Documents(_), _)) => false,
        Ok(_) => !top.iter().any(u8::is_ascii_digit) && detect::may_be_header(top),
    };
    let skipped_bytes = text.len() - unmarked.len() + skipped;
    let log = Log {
        names: layout.as_ref().map(|own| Names::of(own, &naming)).unwrap_or_default(),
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

    /// Why columns cannot be given by number.
    pub fn needs_names(self, head: &Head) -> Error {
        let problem = unknown_format(&self.doubts).or(self.layout.err());
        Error::in_file(head.name, problem.unwrap_or(Problem::NeedsNames(self.names.all())))
    }

    pub fn is_json(&self) -> bool {
        // `{};1` is rather a row of a table.
        !self.names.seen.is_empty()
            && self
                .layout
                .as_ref()
                .is_ok_and(|own| matches!(own.grammar, Grammar::Json { .. }) && !own.has_messages())
    }

    pub fn describe(self, head: &Head, question: &Question, hints: &Hints) -> Result<Sniffed> {
        if self.is_notice {
            return Ok(Sniffed::default());
        }
        let is_open = self.layout.as_ref().is_ok_and(Layout::is_open);
        let is_numbered = |name: &str| name.starts_with('#') && question.asks_by_position();
        if question.is_pair() || (is_open && question.names().any(is_numbered)) {
            return Err(self.needs_names(head));
        }
        let Self { layout, text, skipped_bytes, skipped_lines, names, mut guesses, doubts, .. } =
            self;
        let fail = |problem| Error::at(head.name, skipped_lines + 1, problem);
        let mut layout = layout.map_err(fail)?;
        let dialect = &mut layout.dialect;
        match layout.grammar {
            Grammar::Json { .. } => dialect.numbers.is_strict = true,
            Grammar::Lines(_) | Grammar::W3c(_) | Grammar::Ltsv => {
                dialect.numbers.missing.push(b"-".into())
            }
            _ => {}
        }
        if matches!(layout.grammar, Grammar::W3c(_)) {
            dialect.comment = Some(b'#');
        }

        // Its lines may well have a name that is optional.
        if let Some(problem) = unknown_format(&doubts).filter(|_| !question.optional.is_empty()) {
            return Err(fail(problem));
        }
        let from_path = outside::wanted(head.name, question);
        let (mut header, known) = (names.all(), names.all());
        let mut question = question.clone();
        if question.wants_all && !names.fixed.is_empty() {
            let open = |name: &String| Wanted { name: name.clone(), ..Wanted::default() };
            question.wanted = names.fixed.iter().map(open).collect();
        }
        if is_open {
            // No schema says that a name is not there.
            let unseen: BTreeSet<&str> = question.names().map(str::trim).collect();
            header
                .extend(unseen.into_iter().map(String::from).filter(|name| !known.contains(name)));
        } else {
            question.outside = from_path.iter().map(|(name, _)| name.clone()).collect();
        }
        let selection = question.select(&Columns::named(header));
        let selection = selection
            .map_err(|miss| Problem::UnknownColumn { miss, header: known })
            .map_err(|unknown| fail(unknown_format(&doubts).unwrap_or(unknown)))?;
        let is_of_envelope = |column: &Column| layout.envelope.names().contains(&&*column.name);
        for column in
            selection.columns().filter(|column| !column.is_outside() && !is_of_envelope(column))
        {
            if let Some(problem) = doubts.iter().find_map(|doubt| doubt.refusal_of(&column.name)) {
                return Err(Error::in_file(head.name, problem));
            }
        }

        layout.footer = Footer::Lines(hints.skip_footer.unwrap_or(0));
        number_fields(&mut layout, &selection);
        let takes: fn(&Column) -> bool = if is_open { |_| true } else { Column::is_outside };
        layout.constants = outside::constants(&layout.places, &from_path, takes);
        layout.check().map_err(|problem| Error::in_file(head.name, Problem::BadHints(problem)))?;

        layout.formats = duration_formats(&layout, &text, head.depth());
        guesses.retain(|own| {
            !matches!(own, Guess::Year(_)) || layout.places.iter().any(|own| own.name == "time")
        });
        guesses.extend(
            layout
                .formats
                .iter()
                .map(|(place, _)| Guess::Durations(layout.places[*place].name.clone())),
        );
        let rows = |visit: &mut dyn FnMut(&Record) -> bool| {
            visit_rows(&layout, &text, head.depth(), visit)
        };
        let origins = outside::origins(&rows, &layout, head.name);
        let evidence = Evidence::gather(&rows, &layout, question.time_format.as_ref());

        let header = selection.columns().map(|column| column.name.clone()).collect();
        let reading =
            Reading { layout: Some(layout), skipped_bytes: skipped_bytes as u64, skipped_lines };
        Ok(Sniffed {
            reading,
            header,
            selection,
            evidence,
            names: Some(names.seen),
            guesses,
            origins,
            ..Sniffed::default()
        })
    }
}

/// For the places whose first values are all durations. `500m` alone may as well be metres, or half a CPU.
fn duration_formats(layout: &Layout, text: &[u8], depth: usize) -> Vec<(usize, NumberFormat)> {
    let format = NumberFormat { reads_durations: true, ..layout.dialect.numbers.clone() };
    // For each place that may have them, whether it is sure to.
    let mut open: Vec<_> = (0..layout.places.len())
        .filter(|_| format.strip.is_empty())
        .map(|place| (place, false))
        .collect();
    visit_rows(layout, text, depth, &mut |record| {
        open.retain_mut(|(place, is_sure)| {
            let cell = record.cell(layout, *place);
            *is_sure |= !format.is_missing(cell) && cell.iter().any(|byte| b"sh".contains(byte));
            format.parse(cell).is_ok()
        });
        !open.is_empty()
    });
    open.into_iter()
        .filter(|&(_, is_sure)| is_sure)
        .map(|(place, _)| (place, format.clone()))
        .collect()
}

/// Why no column can be read, if the log's format is none that is known.
fn unknown_format(doubts: &[Doubt]) -> Option<Problem> {
    doubts.iter().find(|doubt| doubt.is_about_all())?.refusal_of("")
}

/// Gives the layout its places. A column that is asked for twice is one field.
fn number_fields(layout: &mut Layout, selection: &Selection) {
    let mut fields = Vec::new();
    for column in selection.columns() {
        let field = column.index;
        let known = fields.iter().position(|known| *known == field);
        let index = if column.is_outside() { column.index } else { known.unwrap_or(fields.len()) };
        fields.extend((index == fields.len()).then_some(field));
        layout.places.push(Column { index, name: column.name.clone() });
    }
    layout.columns = fields.len();
}

fn visit_rows(
    layout: &Layout,
    mut text: &[u8],
    depth: usize,
    visit: &mut dyn FnMut(&Record) -> bool,
) {
    let mut format = format_of(layout);
    for _ in 0..depth {
        let Next::Record { length, kind } = format.read(text, true) else { return };
        text = &text[length..];
        if kind == Kind::Fields && !visit(format.record()) {
            return;
        }
    }
}

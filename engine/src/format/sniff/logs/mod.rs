//! Works out how a log is read by name.

mod detect;
mod doubts;
mod versions;

use std::collections::BTreeSet;

use brc_common::grammar::{Grammar, InputFormat, Template, presets};
use brc_common::question::{Columns, Question, Selection, Wanted};
use brc_common::text::without_cr;
use brc_common::{Column, Dialect, Error, Footer, Hints, Layout, Problem, Result};
use detect::Lines;
use doubts::Doubt;

use super::evidence::Evidence;
use super::head::{Head, Reading, Sniffed};
use super::sample::VOTERS;
use super::{hints, outside, preamble};
use crate::format::line;
use crate::format::list::format_of;
use crate::format::named::without_lead;
use crate::format::record::{BYTE_ORDER_MARK, Kind, Next, Record};
use crate::format::{footer, json, logfmt};

/// So many lines show which names a log has.
const NAMING_LINES: usize = 200;

/// What a head shows.
pub enum Found {
    Log(Box<Log>),
    NoLog,
}

pub struct Log {
    grammar: Result<Grammar, Problem>,
    dialect: Dialect,
    /// Its first whole lines.
    text: Vec<u8>,
    skipped_bytes: usize,
    skipped_lines: u64,
    /// The columns that it has; in JSON and logfmt, those that its first lines have.
    names: Vec<String>,
    /// The columns that may not be what their names say.
    doubts: Vec<Doubt>,
    /// It is a notice that lies among logs, and has no rows.
    is_notice: bool,
    /// Its first line could as well be the header of a table.
    pub may_have_header: bool,
}

/// `None` if more of the file is needed.
pub fn find(head: &Head, text: &[u8], is_whole: bool, hints: &Hints) -> Result<Option<Found>> {
    let line_end = preamble::line_end(text, is_whole, None);
    let dialect = Dialect { line_end, ..hints::dialect(hints)? };
    let unmarked = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let body = if is_whole { footer::without_padding(unmarked) } else { unmarked };
    let skipped = preamble::length_of_lines(body, hints.skip, line_end).unwrap_or(body.len());
    let body = &body[skipped..];
    let is_cut = !is_whole && body.len() <= dialect.max_record_size;
    let whole = memchr::memrchr(line_end, body).filter(|_| is_cut).map_or(0, |end| end + 1);
    let rows = if is_cut { &body[..whole] } else { body };
    // A W3C log's own comments hold its names.
    let is_row = |line: &&[u8]| {
        !line.trim_ascii().is_empty()
            && (line.first() != hints.comment.as_ref() || presets::w3c_names(line).is_some())
    };
    let lines =
        || rows.split(|&byte| byte == line_end).map(without_cr).map(without_lead).filter(is_row);
    let first = Lines(lines().take(VOTERS).collect());
    if is_cut && first.0.iter().all(|line| line.trim_ascii().len() < 2) {
        return Ok(None);
    }
    let (mut doubts, is_notice) =
        (Vec::new(), hints.format != Some(InputFormat::Lines) && first.are_a_test_file());
    let whole_lines = || Ok(Grammar::Lines(vec![presets::line()]));
    let grammar = match (&hints.line_format, hints.format.or_else(|| first.format())) {
        (Some(template), _) => Ok(Grammar::Lines(vec![template.clone()])),
        (None, Some(InputFormat::Csv)) => return Ok(Some(Found::NoLog)),
        (None, Some(_)) if first.0.is_empty() && is_whole => return Ok(Some(Found::NoLog)),
        (None, Some(format)) => {
            let grammar = first.grammar(format, hints);
            if let (Ok(Grammar::Lines(templates)), InputFormat::Access, None) =
                (&grammar, format, hints.format)
            {
                doubts = Doubt::of_access_log(templates, &first.0);
            } else if (format, hints.format) == (InputFormat::Logfmt, None) {
                doubts.extend(Doubt::of_firewall_log(&first.0));
            }
            grammar
        }
        (None, None) if is_notice => whole_lines(),
        (None, None) => {
            // Its lines can be counted, but none of its fields is known.
            let Some(line) = first.line_of_server() else { return Ok(Some(Found::NoLog)) };
            doubts.push(Doubt::about_all(line));
            whole_lines()
        }
    };
    // An array that was cut at the end of a line has no bad row to show it.
    let is_unclosed = || {
        let end = if is_whole { Some(text.into()) } else { (head.tail)() };
        end.is_some_and(|end| !footer::without_padding(&end).trim_ascii_end().ends_with(b"]"))
    };
    let may_lack_end = hints.format.is_some() || hints.skip_footer.is_some();
    let grammar = match grammar {
        Ok(Grammar::Json { is_array: true }) if !may_lack_end && is_unclosed() => {
            Err(Problem::UnclosedArray)
        }
        other => other,
    };
    let naming = lines().take(if head.is_seen_in_depth() { NAMING_LINES } else { VOTERS });
    let names = grammar.as_ref().map_or(Vec::new(), |grammar| names(grammar, naming));
    let may_have_header = match grammar {
        Ok(Grammar::Logfmt(_)) => first.0.first().is_some_and(|line| !detect::is_logfmt(line)),
        Ok(Grammar::Json { .. }) => first.0.first().is_some_and(|line| !line.contains(&b'{')),
        _ => {
            doubts.iter().any(Doubt::is_about_all)
                && first.0.first().is_some_and(|line| detect::may_be_header(line))
        }
    };
    let skipped_bytes = text.len() - unmarked.len() + skipped;
    let skipped_lines = memchr::memchr_iter(line_end, &text[..skipped_bytes]).count() as u64;
    let log = Log {
        grammar,
        dialect,
        text: rows.into(),
        skipped_bytes,
        skipped_lines,
        names,
        doubts,
        is_notice,
        may_have_header,
    };
    Ok(Some(Found::Log(log.into())))
}

fn names<'a>(grammar: &Grammar, lines: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    let of_template = |template: &Template| -> Vec<String> {
        template.columns().into_iter().map(|(name, _)| name.into()).collect()
    };
    let all: Vec<String> = match grammar {
        Grammar::Table => Vec::new(),
        &Grammar::Json { is_array } => lines
            .filter_map(|line| json::object_in(line, is_array).ok())
            .flat_map(json::paths_in)
            .collect(),
        &Grammar::Logfmt(value_end) => {
            let lines = lines.filter_map(|line| logfmt::Line::read(line, value_end).ok());
            let names = |line: logfmt::Line| {
                let odd =
                    line.odd_names.iter().map(|name| String::from_utf8_lossy(name).into_owned());
                Vec::from_iter(line.pairs.iter().flat_map(|pair| pair.names()).chain(odd))
            };
            lines.flat_map(names).collect()
        }
        Grammar::Lines(templates) => templates.iter().flat_map(of_template).collect(),
        Grammar::W3c(template) => of_template(template),
    };
    let mut seen = BTreeSet::new();
    all.iter()
        .filter(|&name| seen.insert(name) && !name.is_empty())
        .take(Layout::MAX_COLUMNS)
        .cloned()
        .collect()
}

/// Of a format with variants, the names of those that the first lines have. Few access logs have a `vhost`.
fn names_in_use(layout: &Layout, text: &[u8]) -> Option<Vec<String>> {
    let Grammar::Lines(templates) = &layout.grammar else { return None };
    let lines = text.split(|&byte| byte == layout.dialect.line_end).map(without_cr).take(VOTERS);
    let fits = lines.filter_map(|own| line::fit(templates.iter(), without_lead(own)).ok());
    let used: BTreeSet<usize> = fits.map(|fit| fit.template).collect();
    let grammar = Grammar::Lines(used.iter().map(|&index| templates[index].clone()).collect());
    (!used.is_empty()).then(|| names(&grammar, std::iter::empty()))
}

impl Log {
    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name.trim())
    }

    /// Why columns cannot be given by number.
    pub fn needs_names(self, head: &Head) -> Error {
        let problem = unknown_format(&self.doubts).or(self.grammar.err());
        Error::in_file(head.name, problem.unwrap_or(Problem::NeedsNames(self.names)))
    }

    pub fn is_json(&self) -> bool {
        matches!(self.grammar, Ok(Grammar::Json { .. }))
    }

    pub fn describe(self, head: &Head, question: &Question, hints: &Hints) -> Result<Sniffed> {
        if self.is_notice {
            return Ok(Sniffed::default());
        }
        let is_open = self.grammar.as_ref().is_ok_and(Grammar::is_open);
        let is_numbered = |name: &str| name.starts_with('#') && question.asks_by_position();
        if question.is_pair() || (is_open && question.names().any(is_numbered)) {
            return Err(self.needs_names(head));
        }
        let Self {
            grammar, mut dialect, text, skipped_bytes, skipped_lines, names, doubts, ..
        } = self;
        let fail = |problem| Error::at(head.name, skipped_lines + 1, problem);
        let grammar = grammar.map_err(fail)?;
        match grammar {
            Grammar::Json { .. } => dialect.numbers.is_strict = true,
            Grammar::Lines(_) | Grammar::W3c(_) => dialect.numbers.missing.push(b"-".into()),
            _ => {}
        }
        if matches!(grammar, Grammar::W3c(_)) {
            dialect.comment = Some(b'#');
        }

        // Its lines may well have a name that is optional.
        if let Some(problem) = unknown_format(&doubts).filter(|_| !question.optional.is_empty()) {
            return Err(fail(problem));
        }
        let from_path = outside::wanted(head.name, question);
        let mut header = names.clone();
        let mut question = question.clone();
        if question.wants_all && !is_open {
            let open = |name: &String| Wanted { name: name.clone(), ..Wanted::default() };
            question.wanted = names.iter().map(open).collect();
        }
        if is_open {
            // No schema says that a name is not there.
            let unseen: BTreeSet<&str> = question.names().map(str::trim).collect();
            header
                .extend(unseen.into_iter().map(String::from).filter(|name| !names.contains(name)));
        } else {
            question.outside = from_path.iter().map(|(name, _)| name.clone()).collect();
        }
        let selection = question.select(&Columns::named(header));
        let selection = selection
            .map_err(|miss| Problem::UnknownColumn { miss, header: names.clone() })
            .map_err(|unknown| fail(unknown_format(&doubts).unwrap_or(unknown)))?;
        for column in selection.columns().filter(|column| !column.is_outside()) {
            if let Some(problem) = doubts.iter().find_map(|doubt| doubt.refusal_of(&column.name)) {
                return Err(Error::in_file(head.name, problem));
            }
        }

        let mut layout = Layout {
            grammar,
            dialect,
            footer: Footer::Lines(hints.skip_footer.unwrap_or(0)),
            ..Layout::default()
        };
        number_fields(&mut layout, &selection);
        let takes: fn(&Column) -> bool = if is_open { |_| true } else { Column::is_outside };
        layout.constants = outside::constants(&layout.places, &from_path, takes);
        layout.check().map_err(|problem| Error::in_file(head.name, Problem::BadHints(problem)))?;

        let rows = |visit: &mut dyn FnMut(&Record) -> bool| {
            visit_rows(&layout, &text, head.depth(), visit)
        };
        let origins = outside::origins(&rows, &layout, head.name);
        let evidence = Evidence::gather(&rows, &layout, question.time_format.as_ref());

        let header = selection.columns().map(|column| column.name.clone()).collect();
        let names = names_in_use(&layout, &text).unwrap_or(names);
        let reading =
            Reading { layout: Some(layout), skipped_bytes: skipped_bytes as u64, skipped_lines };
        Ok(Sniffed {
            reading,
            header,
            selection,
            evidence,
            names: Some(names),
            origins,
            ..Sniffed::default()
        })
    }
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

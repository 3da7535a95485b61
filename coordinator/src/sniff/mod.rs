//! Works out how each file is written, from its head. Workers then check every row against the guess.

mod filters;
mod findings;
mod flags;
#[cfg(any(test, feature = "harness"))]
pub mod fuzz;
mod header;
mod preamble;
mod sample;
mod table;
mod total;

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use brc_common::units::plural;
use brc_common::{Column, Separator};
pub use findings::Findings;
use findings::{Heading, Topic};
pub use flags::InputFlags;
use sample::Sample;
use table::{Candidates, Outcome, Survey, Table};
pub use total::tell_stream_totals;

use crate::error::{Error, Result};
use crate::input::{Head, Reading};
use crate::question::{Names, Question};

/// How far into a file the first row may start.
const MOST_BYTES_BEFORE_DATA: usize = 64 << 20;

pub struct Sniffer<'a> {
    question: &'a Question,
    flags: &'a InputFlags,
    findings: Mutex<Findings>,
}

/// What one file's head showed.
struct Sniffed {
    reading: Reading,
    heading: Option<Heading>,
    notes: Vec<(Topic, String)>,
}

impl<'a> Sniffer<'a> {
    pub fn new(question: &'a Question, flags: &'a InputFlags) -> Result<Self> {
        // Flags that contradict each other are refused before any file is opened.
        flags.dialect(b"")?;
        Ok(Self { question, flags, findings: Mutex::default() })
    }

    pub fn sniff(&self, head: Head) -> Result<Reading> {
        if let Some(problem) = preamble::foreign_format(head.bytes) {
            return Err(Error::Data(format!("{}:1: {problem}", head.name.display())));
        }
        let encoding = self.explain_encoding(&head)?;
        let Sniffed { reading, heading, mut notes } = self.sniff_growing(&head)?;
        notes.extend(encoding.map(|note| (Topic::Encoding, note)));
        let place = (head.index, head.name.into());
        self.findings.lock().unwrap_or_else(PoisonError::into_inner).add(&place, heading, notes);
        Ok(reading)
    }

    pub fn finish(self) -> Findings {
        self.findings.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// The note about a byte-order mark that decided the encoding, which the flag must then allow.
    fn explain_encoding(&self, head: &Head) -> Result<Option<String>> {
        let given = self.flags.multi_byte_encoding();
        let Some(marked) = head.transcoded_from.filter(|&marked| Some(marked) != given) else {
            return Ok(None);
        };
        let (name, marked) = (head.name.display(), marked.name());
        match self.flags.encoding() {
            Some(given) if given.is_single_byte() => Err(Error::Usage(format!(
                "{name} has the byte-order mark of {marked}, but --encoding says {}; leave that out",
                given.name()
            ))),
            _ => Ok(Some(format!("read as {marked}, by its byte-order mark"))),
        }
    }

    /// Reads more than the head only while that holds no header or row.
    fn sniff_growing(&self, head: &Head) -> Result<Sniffed> {
        let most = MOST_BYTES_BEFORE_DATA + self.flags.dialect(b"")?.max_record_size;
        let (mut text, mut is_whole) = (Cow::Borrowed(head.bytes), head.is_whole);
        loop {
            if let Some(sniffed) = self.sniff_text(head, &text, is_whole)? {
                return Ok(sniffed);
            }
            if text.len() >= most {
                return Err(Error::Data(format!(
                    "{}:1: no row starts in the first {} MiB, which is the limit",
                    head.name.display(),
                    MOST_BYTES_BEFORE_DATA >> 20
                )));
            }
            let length = (8 * text.len() + 1).min(most);
            text = Cow::Owned((head.longer)(length)?);
            is_whole = text.len() < length;
        }
    }

    /// `None` if more of the file is needed.
    fn sniff_text(&self, head: &Head, text: &[u8], is_whole: bool) -> Result<Option<Sniffed>> {
        let (name, mut notes) = (head.name, Vec::new());
        let mut dialect = self.flags.dialect(text)?;
        let body = text.strip_prefix(preamble::BYTE_ORDER_MARK).unwrap_or(text);
        dialect.line_end = preamble::line_end(body, is_whole, dialect.quote);
        let declared = preamble::declared_separator(body, dialect.line_end);
        if declared.is_some() && self.flags.skip == 0 {
            notes.push((
                Topic::SeparatorLine,
                "passed over line 1, which names the separator".into(),
            ));
        }
        let separator = self.flags.separator().or(declared.map(Separator::Byte));
        dialect.separator = separator.unwrap_or(dialect.separator);
        dialect
            .check()
            .map_err(|problem| Error::Data(format!("{}:1: {problem}", name.display())))?;

        let lines = self.flags.skip.max(declared.is_some().into());
        let skipped = preamble::length_of_lines(body, lines, dialect.line_end);
        let Some(skipped) = skipped.or(is_whole.then_some(body.len())) else { return Ok(None) };
        let skipped = skipped + preamble::length_of_filler(&body[skipped..], &dialect);
        let sample = Sample { dialect, text, is_whole, start: text.len() - body.len() + skipped };
        let candidates =
            if separator.is_some() { Candidates::only(&sample) } else { Candidates::all(&sample) };
        let survey = Survey { name, question: self.question, flags: self.flags, candidates };
        Ok(match survey.run()? {
            Outcome::Table(table) => Some(self.describe(head, &sample, *table, notes)?),
            Outcome::NoRows => {
                let reading = Reading { skipped_bytes: text.len() as u64, ..Reading::default() };
                Some(Sniffed { reading, heading: None, notes })
            }
            Outcome::NeedsLongerHead => None,
        })
    }

    /// Settles the decimal mark, and notes each guess.
    fn describe(
        &self,
        head: &Head,
        sample: &Sample,
        table: Table,
        mut notes: Vec<(Topic, String)>,
    ) -> Result<Sniffed> {
        let Table { mut layout, columns, start, guessed_header, titles, titles_resemble_rows } =
            table;
        if titles > 0 {
            let topic = if titles_resemble_rows { Topic::RowsLeftOut } else { Topic::Titles };
            notes.push((topic, format!("passed over {} above the header", plural(titles, "line"))));
        }
        if let Some(line) = guessed_header {
            notes.push((
                Topic::Header,
                format!("took line {line} as a header; --no-header reads it as data"),
            ));
        }
        let is_utf8 = |indexed: &Column| {
            indexed.name.is_ascii() || str::from_utf8(&sample.text[..start]).is_ok()
        };
        if self.flags.encoding().is_none() && !layout.wanted().all(is_utf8) {
            notes.push((Topic::HeaderEncoding, "the header is not UTF-8, so it was read as Windows-1252; --encoding overrides that".into()));
        }
        let data = sample.with_separator(layout.dialect.separator).starting_at(start);
        if self.flags.detects_decimal_mark() {
            if data.has_dotted_value(&layout) {
                let note = "reading a dot as the decimal mark, unlike in other files; --thousands . reads 1.234 as 1234";
                notes.push((Topic::DecimalPoint, note.into()));
            } else if data.has_decimal_comma(&layout) {
                layout.dialect.numbers.decimal_comma = true;
                notes.push((Topic::DecimalComma, "reading numbers with a decimal comma".into()));
            }
        }
        let doubt = filters::doubt(&data, &layout, self.question.has_time_format())
            .map_err(|problem| Error::Usage(format!("{}: {problem}", head.name.display())))?;
        notes.extend(doubt.map(|warning| (Topic::TextFilter, warning)));
        let tail = if sample.is_whole {
            Some(Cow::Borrowed(&sample.text[start.saturating_sub(1)..]))
        } else {
            (head.tail)().map(Cow::Owned)
        };
        if tail.is_some_and(|tail| total::ends_with_total(&tail, layout.dialect.line_end)) {
            notes.push((Topic::Total, total::NOTE.into()));
        }
        let names = |columns: &[Column]| columns.iter().map(|column| column.name.clone()).collect();
        let names = Names { keys: names(&layout.keys), fields: names(&layout.values) };
        let tested = layout.filters.iter().map(|filter| filter.column.name.clone()).collect();
        let heading = Some(Heading { header: columns.header().to_vec(), names, tested });
        let reading = Reading {
            layout: Some(layout),
            skipped_bytes: start as u64,
            skipped_lines: sample.line(start) - 1,
        };
        Ok(Sniffed { reading, heading, notes })
    }
}

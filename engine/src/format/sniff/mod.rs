//! Works out how a table is written, from its head. Workers then check every row against the guess.

mod cells;
mod head;
mod header;
mod hints;
mod numbers;
mod preamble;
mod readings;
mod recurring;
mod sample;
mod score;
mod subheader;
mod table;
mod times;
mod total;

use std::borrow::Cow;

use brc_common::question::{Filter, Question};
use brc_common::{Column, Error, Guess, Hints, NumberFormat, Problem, Result, Separator};
pub use head::{Head, Reading, Sniffed};
use numbers::Numbers;
use readings::Readings;
use sample::{Sample, VOTERS};
use table::{Outcome, Table};
pub use times::TimeEvidence;
pub use total::ends_with_total;

use super::asides::BYTE_ORDER_MARK;
use super::footer;

/// How far into a file the first row may start.
const MOST_BYTES_BEFORE_DATA: usize = 64 << 20;

/// So many rows may show how a file is written.
const DEPTH: usize = 4096;
/// Of any further files only the first few rows do, or thousands of small ones would be read twice.
const FILES_IN_DEPTH: usize = 16;

pub struct Sniffer<'a> {
    question: &'a Question,
    hints: &'a Hints,
}

impl<'a> Sniffer<'a> {
    /// Hints that contradict each other are refused before any file is opened.
    pub fn new(question: &'a Question, hints: &'a Hints) -> Result<Self> {
        hints::dialect(hints, b"")?;
        Ok(Self { question, hints })
    }

    /// How numbers are written where nothing is detected, with marks in UTF-8.
    pub fn numbers(&self) -> Result<NumberFormat> {
        Ok(hints::dialect(&Hints { encoding: None, ..self.hints.clone() }, b"")?.numbers)
    }

    pub fn sniff(&self, head: &Head) -> Result<Sniffed> {
        if let Some(foreign) = preamble::foreign_format(head.bytes) {
            return Err(Error::at(head.name, 1, Problem::Foreign(foreign)));
        }
        let encoding = self.explain_encoding(head)?;
        let mut sniffed = self.sniff_growing(head)?;
        sniffed.guesses.extend(encoding);
        Ok(sniffed)
    }

    /// Points out a byte-order mark that decided the encoding, which the hints must then allow.
    fn explain_encoding(&self, head: &Head) -> Result<Option<Guess>> {
        let given = self.hints.multi_byte_encoding();
        let Some(marked) = head.transcoded_from.filter(|&marked| Some(marked) != given) else {
            return Ok(None);
        };
        match self.hints.cell_encoding() {
            Some(given) if given.is_single_byte() => {
                Err(Error::in_file(head.name, Problem::ContradictedMark { marked, given }))
            }
            _ => Ok(Some(Guess::MarkedEncoding(marked))),
        }
    }

    /// Reads more than the head only while that holds no header or row.
    fn sniff_growing(&self, head: &Head) -> Result<Sniffed> {
        let most = MOST_BYTES_BEFORE_DATA + self.hints.max_record_size;
        let (mut text, mut is_whole) = (Cow::Borrowed(head.bytes), head.is_whole);
        loop {
            if let Some(sniffed) = self.sniff_text(head, &text, is_whole)? {
                return Ok(sniffed);
            }
            if text.len() >= most {
                return Err(Error::at(head.name, 1, Problem::NoRowWithin(MOST_BYTES_BEFORE_DATA)));
            }
            let length = (8 * text.len() + 1).min(most);
            text = Cow::Owned((head.longer)(length)?);
            is_whole = text.len() < length;
        }
    }

    /// `None` if more of the file is needed.
    fn sniff_text(&self, head: &Head, text: &[u8], is_whole: bool) -> Result<Option<Sniffed>> {
        let (name, mut guesses) = (head.name, Vec::new());
        let mut dialect = hints::dialect(self.hints, text)?;
        let body = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let (length, marked) = (text.len(), text.len() - body.len());
        dialect.line_end = preamble::line_end(body, is_whole, dialect.quote);
        dialect.has_doubled_returns = memchr::memmem::find(body, b"\r\r\n").is_some();
        let body = if is_whole { footer::without_padding(body) } else { body };
        let last_lines = self.hints.skip_footer.filter(|_| is_whole).unwrap_or(0);
        let body = &body[..footer::start_of_last(last_lines, body, dialect.line_end)];
        let text = &text[..marked + body.len()];

        let declared = preamble::declared_separator(body, dialect.line_end);
        if declared.is_some() && self.hints.skip == 0 {
            guesses.push(Guess::SeparatorLine);
        }
        let given = self.hints.separator.map(|_| dialect.separator);
        let separator = given.or(declared.map(Separator::Byte));
        dialect.separator = separator.unwrap_or(dialect.separator);
        dialect.check().map_err(|problem| Error::at(name, 1, Problem::BadDialect(problem)))?;

        let lines = self.hints.skip.max(declared.is_some().into());
        let skipped = preamble::length_of_lines(body, lines, dialect.line_end);
        let Some(skipped) = skipped.or(is_whole.then_some(body.len())) else { return Ok(None) };
        let comments = preamble::leading_comments(text, marked + skipped, dialect.line_end);
        let start = marked + skipped + preamble::length_of_filler(&body[skipped..], &dialect);
        let depth = if head.index < FILES_IN_DEPTH { DEPTH } else { VOTERS };
        let sample = Sample { dialect, text, is_whole, start, depth };

        let (question, hints, has_separator) = (self.question, self.hints, separator.is_some());
        Ok(
            match (Readings { name, question, hints, sample: &sample, has_separator, comments })
                .choose()?
            {
                // The rows of the header may go on.
                Outcome::Table(table)
                    if !is_whole
                        && hints.header_rows.is_some()
                        && score::data_of(&sample, &table).rows(table.start).next().is_none() =>
                {
                    None
                }
                Outcome::Table(table) => Some(self.describe(head, &sample, *table, guesses)),
                Outcome::NoRows => {
                    let reading = Reading { skipped_bytes: length as u64, ..Reading::default() };
                    Some(Sniffed { reading, guesses, ..Sniffed::default() })
                }
                Outcome::NeedsLongerHead => None,
            },
        )
    }

    /// Settles how numbers are written, and lists each guess.
    fn describe(
        &self,
        head: &Head,
        sample: &Sample,
        table: Table,
        mut guesses: Vec<Guess>,
    ) -> Sniffed {
        let data = score::data_of(sample, &table);
        let Table { mut layout, selection, columns, start, guesses: found, .. } = table;
        guesses.extend(found);
        let is_utf8 = |column: &Column| {
            column.name.is_ascii() || str::from_utf8(&sample.text[..start]).is_ok()
        };
        if self.hints.encoding.is_none()
            && self.hints.names.is_empty()
            && !layout.places.iter().all(is_utf8)
        {
            guesses.push(Guess::HeaderEncoding);
        }

        Numbers { data: &data, selection: &selection, hints: self.hints, guesses: &mut guesses }
            .settle(&mut layout);
        let times = TimeEvidence::gather(&data, &layout, &selection, self.question);
        let names_column = |filter: &&Filter| {
            let is_text = !filter.is_quoted && filter.number(&layout.dialect.numbers).is_none();
            is_text
                && filter.time().is_none()
                && columns
                    .header()
                    .iter()
                    .any(|name| name.trim().eq_ignore_ascii_case(&filter.operand))
        };
        guesses.extend(
            selection
                .filters
                .iter()
                .find(names_column)
                .map(|filter| Guess::OperandIsColumn(filter.operand.clone())),
        );
        let orders_numbers_as_text = |&index: &usize| {
            let filter = &selection.filters[index];
            filter.orders_text(&layout.dialect.numbers)
                && cells::is_column_of_numbers(
                    &data.voters(start),
                    filter.column.index,
                    &layout.dialect.numbers,
                )
        };
        let numbers_as_text = (0..selection.filters.len()).filter(orders_numbers_as_text).collect();

        let has_total = if sample.is_whole {
            ends_with_total(&data.text[start.saturating_sub(1)..], layout.dialect.line_end)
        } else {
            (head.tail)().is_some_and(|tail| {
                footer::ending(&layout, &tail).is_ok_and(|ending| {
                    ends_with_total(&tail[..ending.length], layout.dialect.line_end)
                })
            })
        };
        guesses.extend(has_total.then_some(Guess::Total));
        let reading = Reading {
            layout: Some(layout),
            skipped_bytes: start as u64,
            skipped_lines: sample.line(start) - 1,
        };
        Sniffed {
            reading,
            header: columns.header().to_vec(),
            selection,
            guesses,
            numbers_as_text,
            times,
        }
    }
}

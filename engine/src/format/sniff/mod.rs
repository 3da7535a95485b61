//! Works out how a table is written, from its head. Workers then check every row against the guess.

mod head;
mod header;
mod hints;
mod preamble;
mod sample;
mod table;
mod total;

use std::borrow::Cow;

use brc_common::question::Question;
use brc_common::{Column, Error, Guess, Hints, Layout, NumberFormat, Problem, Result, Separator};
pub use head::{Head, Reading, Sniffed};
use sample::Sample;
use table::{Candidates, Outcome, Survey, Table};
pub use total::ends_with_total;

/// How far into a file the first row may start.
const MOST_BYTES_BEFORE_DATA: usize = 64 << 20;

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
        let body = text.strip_prefix(preamble::BYTE_ORDER_MARK).unwrap_or(text);
        dialect.line_end = preamble::line_end(body, is_whole, dialect.quote);

        let declared = preamble::declared_separator(body, dialect.line_end);
        if declared.is_some() && self.hints.skip == 0 {
            guesses.push(Guess::SeparatorLine);
        }
        let separator = self.hints.separator.or(declared.map(Separator::Byte));
        dialect.separator = separator.unwrap_or(dialect.separator);
        dialect.check().map_err(|problem| Error::at(name, 1, Problem::BadDialect(problem)))?;

        let lines = self.hints.skip.max(declared.is_some().into());
        let skipped = preamble::length_of_lines(body, lines, dialect.line_end);
        let Some(skipped) = skipped.or(is_whole.then_some(body.len())) else { return Ok(None) };
        let skipped = skipped + preamble::length_of_filler(&body[skipped..], &dialect);
        let sample = Sample { dialect, text, is_whole, start: text.len() - body.len() + skipped };

        let candidates =
            if separator.is_some() { Candidates::only(&sample) } else { Candidates::all(&sample) };
        let survey = Survey { name, question: self.question, hints: self.hints, candidates };
        Ok(match survey.run()? {
            Outcome::Table(table) => Some(self.describe(head, &sample, *table, guesses)),
            Outcome::NoRows => {
                let reading = Reading { skipped_bytes: text.len() as u64, ..Reading::default() };
                Some(Sniffed { reading, guesses, ..Sniffed::default() })
            }
            Outcome::NeedsLongerHead => None,
        })
    }

    /// Settles the decimal mark, and lists each guess.
    fn describe(
        &self,
        head: &Head,
        sample: &Sample,
        table: Table,
        mut guesses: Vec<Guess>,
    ) -> Sniffed {
        let Table {
            mut layout,
            selection,
            columns,
            start,
            guessed_header,
            titles,
            titles_resemble_rows,
        } = table;
        if titles > 0 {
            guesses.push(if titles_resemble_rows {
                Guess::TitlesLikeRows(titles)
            } else {
                Guess::Titles(titles)
            });
        }
        guesses.extend(guessed_header.map(Guess::Header));
        let is_utf8 = |column: &Column| {
            column.name.is_ascii() || str::from_utf8(&sample.text[..start]).is_ok()
        };
        if self.hints.encoding.is_none() && !layout.places.iter().all(is_utf8) {
            guesses.push(Guess::HeaderEncoding);
        }

        let data = sample.with_separator(layout.dialect.separator).starting_at(start);
        if hints::detects_decimal_mark(self.hints) {
            let numeric = |layout: &Layout, decimal_comma| {
                let numbers = NumberFormat { decimal_comma, ..layout.dialect.numbers.clone() };
                let tested =
                    selection.filters.iter().filter(|filter| filter.number(&numbers).is_some());
                let values = selection.values.iter().filter(|_| self.question.needs_numbers());
                values.chain(tested.map(|filter| &filter.column)).collect::<Vec<_>>()
            };
            if data.has_dotted_value(&layout, &numeric(&layout, false)) {
                guesses.push(Guess::DecimalPoint);
            } else if data.has_decimal_comma(&layout, &numeric(&layout, true)) {
                layout.dialect.numbers.decimal_comma = true;
                guesses.push(Guess::DecimalComma);
            }
        }
        let orders_numbers_as_text = |&index: &usize| {
            let filter = &selection.filters[index];
            filter.orders_text(&layout.dialect.numbers)
                && data.holds_numbers(std::slice::from_ref(&filter.column))
        };
        let numbers_as_text = (0..selection.filters.len()).filter(orders_numbers_as_text).collect();

        let tail = if sample.is_whole {
            Some(Cow::Borrowed(&sample.text[start.saturating_sub(1)..]))
        } else {
            (head.tail)().map(Cow::Owned)
        };
        if tail.is_some_and(|tail| ends_with_total(&tail, layout.dialect.line_end)) {
            guesses.push(Guess::Total);
        }
        let reading = Reading {
            layout: Some(layout),
            skipped_bytes: start as u64,
            skipped_lines: sample.line(start) - 1,
        };
        Sniffed { reading, header: columns.header().to_vec(), selection, guesses, numbers_as_text }
    }
}

//! Works out how a table is written.

use std::borrow::Cow;

use brc_common::question::Question;
use brc_common::{Column, Error, Guess, Hints, Problem, Result, Separator};

use super::cells::may_be_number;
use super::evidence::Evidence;
use super::head::{Head, Reading, Sniffed};
use super::numbers::Numbers;
use super::outside::{self, PathColumns};
use super::readings::Readings;
use super::sample::Sample;
use super::survey::{Outcome, Table};
use super::total::ends_with_total;
use super::{hints, preamble, score, whole};
use crate::format::footer;
use crate::format::record::{BYTE_ORDER_MARK, Record};

pub struct Tables<'a> {
    pub question: &'a Question,
    pub hints: &'a Hints,
    pub from_path: &'a PathColumns,
}

impl Tables<'_> {
    /// `None` if more of the file is needed.
    pub fn sniff(&self, head: &Head, text: &[u8], is_whole: bool) -> Result<Option<Sniffed>> {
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
        let sample = Sample { dialect, text, is_whole, start, depth: head.depth() };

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
        let Table { mut layout, selection, columns, header, start, guesses: found } = table;
        guesses.extend(found);
        let mut question = Cow::Borrowed(self.question);
        if question.wants_all {
            whole::take_all(&mut layout, &data, |index| columns.name(index), columns.width());
            question = Cow::Owned(whole::of_all(&question, &layout));
        }
        let header_line = header.as_ref().map(|row| sample.line(row.bytes.start));
        layout.constants = outside::constants(&layout.places, self.from_path, Column::is_outside);

        if self.question.names().next().is_none()
            && !self.question.is_pair()
            && self.hints.has_header.is_none()
            && self.hints.names.is_empty()
            && !(question.wants_all && header.is_some())
        {
            guesses.retain(|guess| !matches!(guess, Guess::Header(_)));
            let is_words = |row: &Record| {
                !row.fields().any(|cell| may_be_number(cell, &layout.dialect.numbers))
            };
            let may_be_header =
                header.is_some() || data.voters(start).first().is_some_and(is_words);
            guesses.extend(may_be_header.then_some(Guess::DoubtfulHeader(header.is_some())));
        }
        Numbers {
            question: &question,
            data: &data,
            selection: &selection,
            hints: self.hints,
            guesses: &mut guesses,
        }
        .settle(&mut layout);
        let rows = |visit: &mut dyn FnMut(&Record) -> bool| {
            data.visit_rows(&layout, |_, record| visit(record))
        };
        let evidence = Evidence::gather(&rows, &layout, question.time_format.as_ref());
        let mut hashed = header.filter(|row| {
            preamble::has_lone_mark(data.text_of(row))
                && data.dialect.separator == Separator::Whitespace
        });
        if hashed.is_none() && !layout.passes_comments && self.hints.comment.is_none() {
            data.visit_rows(&layout, |row, record| {
                let is_counted =
                    preamble::has_lone_mark(data.text_of(row)) && record.has_numbers(&layout);
                hashed = is_counted.then(|| row.clone());
                !is_counted
            });
        }
        guesses.extend(hashed.map(|row| Guess::HashedRow(sample.line(row.bytes.start))));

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
            evidence,
            names: None,
            header_line,
        }
    }
}

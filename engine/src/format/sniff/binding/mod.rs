//! Matches a question against a file's [`Schema`]. This is the only part of sniffing that sees the question.
//!
//! The question settles what it proves: naming a column proves a header, and the challenge's question needs two
//! columns. Where readings remain that would give it different answers, it is refused.

mod choice;
mod names;
mod places;

use brc_common::question::{Miss, Question};
use brc_common::{Error, Hints, Problem, Result};
use bstr::ByteSlice;

use super::head::{Head, Sniffed};
use super::outside;
use super::sample::VOTERS;
use super::schema::Schema;
use choice::Choice;

pub struct Binding<'a> {
    pub head: &'a Head<'a>,
    pub question: &'a Question,
    pub hints: &'a Hints,
}

impl Binding<'_> {
    /// A log is read as a table wherever the question fits that and could have meant it.
    pub fn bind(&self, mut schema: Schema) -> Result<Sniffed> {
        let Self { head, question, hints } = *self;
        let Some(log) = schema.log.take() else {
            return self.bind_table(&schema).map_err(|error| self.explain_prose(error));
        };
        let is_within = |name: &str, member| {
            name.strip_prefix(member)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        if log
            .guessed_array()
            .is_some_and(|member| question.names().any(|name| is_within(name, member)))
        {
            let hints = &Hints { records: Some(String::new()), ..hints.clone() };
            return Binding { hints, ..*self }.bind(Schema::of(head, hints)?);
        }
        if question.wants_all {
            let is_table =
                !hints.names_format() && (hints.is_about_tables() || log.may_have_header);
            return if is_table {
                self.bind_table(&schema)
            } else {
                log.describe(head, question, hints)
            };
        }
        let has_all =
            log.is_json() && !question.is_pair() && question.names().all(|name| log.has(name));
        if hints.names_format() || (has_all && !log.may_have_header) {
            return log.describe(head, question, hints);
        }
        if question.asks_by_position() {
            return match self.bind_table(&schema) {
                table if hints.is_about_tables() => table,
                Ok(table) if !(log.is_json() && question.is_pair()) => Ok(table),
                _ => Err(log.needs_names(head)),
            };
        }
        let has_none = !question.names().any(|name| log.has(name));
        if has_none && log.may_have_header && !log.is_json() {
            return self.bind_table(&schema);
        }
        let from_path = outside::wanted(head.name, question);
        let needs_header =
            question.names().any(|name| from_path.iter().all(|(own, _)| own != name.trim()));
        let may_be_table =
            hints.is_about_tables() || (needs_header && (has_none || log.may_have_header));
        let table = may_be_table.then(|| self.bind_table(&schema).ok()).flatten();
        // A line of a stack trace may happen to have the question's names. That does not make it a header.
        let table = table.filter(|table| {
            hints.is_about_tables() || !log.has_record_before(table.reading.skipped_bytes)
        });
        table.map_or_else(|| log.describe(head, question, hints), Ok)
    }

    /// Replaces an error about a table's columns, which would mislead, if the file is prose: its lines are sentences,
    /// and no separator occurs equally often in most of them.
    fn explain_prose(&self, error: Error) -> Error {
        let lines: Vec<&[u8]> = self
            .head
            .bytes
            .lines()
            .filter(|line| !line.trim_ascii().is_empty())
            .take(VOTERS)
            .collect();
        let is_regular = |mark: &u8| {
            let counts: Vec<_> =
                lines.iter().map(|line| memchr::memchr_iter(*mark, line).count()).collect();
            counts.iter().any(|&own| {
                own > 0 && 2 * counts.iter().filter(|&&other| other == own).count() > lines.len()
            })
        };
        let is_about_columns = matches!(
            *error.problem,
            Problem::UnknownColumn { .. } | Problem::NotAPair { .. } | Problem::Doubt(_)
        );
        let is_prose = 2 * lines
            .iter()
            .filter(|line| line.fields_with(char::is_whitespace).nth(3).is_some())
            .count()
            > lines.len()
            && !b",;|\t".iter().any(is_regular)
            && lines[0].iter().any(|byte| byte.is_ascii_digit() || b".:".contains(byte))
            && !lines[0].starts_with(b"#");
        match is_about_columns
            && is_prose
            && !self.hints.is_about_tables()
            && !self.hints.names_format()
            && !self.question.asks_by_position()
        {
            true => Error::in_file(self.head.name, Problem::UnknownText(lines[0].into())),
            false => error,
        }
    }

    /// Reads the file as a table. A column is taken from the file's path only once the header is known to lack it.
    fn bind_table(&self, schema: &Schema) -> Result<Sniffed> {
        let Self { head, hints, .. } = *self;
        let from_path = &outside::wanted(head.name, self.question);
        let names = from_path.iter().map(|(name, _)| name.clone());
        let (mut perhaps_own, outside): (Vec<_>, _) =
            names.partition(|name| outside::occurs(name, head.bytes));
        let mut question = Question { outside, ..self.question.clone() };
        loop {
            let sniffed = schema.as_table(|table| {
                let choice = Choice { name: head.name, schema: table, question: &question, hints };
                let Some(chosen) = choice.choose()? else { return Ok(None) };
                places::lay_out(head, table, chosen, &question, hints, from_path).map(Some)
            });
            let lacking = match sniffed.as_ref().map_err(|error| &*error.problem) {
                Err(Problem::UnknownColumn { miss: Miss::Unknown(name), .. }) => {
                    perhaps_own.iter().position(|own| own == name.trim())
                }
                _ => None,
            };
            let Some(lacking) = lacking else { return sniffed };
            question.outside.push(perhaps_own.remove(lacking));
        }
    }
}

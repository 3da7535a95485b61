//! Works out how a file is written, from its head. Workers then check every row against the guess.

mod cells;
mod column;
mod encoding;
mod evidence;
mod head;
mod header;
mod hints;

mod logs;
mod numbers;
mod outside;
mod preamble;
mod readings;
mod recurring;
mod sample;
mod score;
mod subheader;
mod survey;
mod tables;
mod times;
mod total;
mod whole;

use std::borrow::Cow;

use brc_common::grammar::InputFormat;
use brc_common::question::{Miss, Question};
use brc_common::{Error, Hints, NumberFormat, Problem, Result};
pub use column::ColumnEvidence;
pub use evidence::Evidence;
pub use head::{Head, Reading, Sniffed};

use logs::Found;
use tables::Tables;
pub use times::TimeEvidence;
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
        encoding::sniff_in_encoding(head, (self.question, self.hints), |hints| {
            Sniffer { hints, ..*self }.sniff_any(head)
        })
    }

    /// A log is read as a table wherever the question fits that and could have meant it.
    fn sniff_any(&self, head: &Head) -> Result<Sniffed> {
        let Self { question, hints } = *self;
        let found = match hints.format {
            Some(InputFormat::Csv) => Found::NoLog,
            _ => self.growing(head, |text, is_whole| logs::find(head, text, is_whole, hints))?,
        };
        let Found::Log(log) = found else { return self.sniff_table(head) };
        if question.wants_all {
            let is_table = hints.format.is_none()
                && hints.line_format.is_none()
                && (hints.is_about_tables() || log.may_have_header);
            return if is_table {
                self.sniff_table(head)
            } else {
                log.describe(head, question, hints)
            };
        }
        let has_all =
            log.is_json() && !question.is_pair() && question.names().all(|name| log.has(name));
        if hints.format.is_some()
            || hints.line_format.is_some()
            || (has_all && !log.may_have_header)
        {
            return log.describe(head, question, hints);
        }
        if question.asks_by_position() {
            return match self.sniff_table(head) {
                table if hints.is_about_tables() => table,
                Ok(table) if !(log.is_json() && question.is_pair()) => Ok(table),
                _ => Err(log.needs_names(head)),
            };
        }
        let has_none = !question.names().any(|name| log.has(name));
        if has_none && log.may_have_header && !log.is_json() {
            return self.sniff_table(head);
        }
        let from_path = outside::wanted(head.name, question);
        let needs_header =
            question.names().any(|name| from_path.iter().all(|(own, _)| own != name.trim()));
        let may_be_table =
            hints.is_about_tables() || (needs_header && (has_none || log.may_have_header));
        let table = may_be_table.then(|| self.sniff_table(head).ok()).flatten();
        table.map_or_else(|| log.describe(head, question, hints), Ok)
    }

    /// A column comes from the path once the header is known to lack it.
    fn sniff_table(&self, head: &Head) -> Result<Sniffed> {
        let from_path = &outside::wanted(head.name, self.question);
        let names = from_path.iter().map(|(name, _)| name.clone());
        let (mut perhaps_own, outside): (Vec<_>, _) =
            names.partition(|name| outside::occurs(name, head.bytes));
        let mut question = Question { outside, ..self.question.clone() };
        loop {
            let tables = Tables { question: &question, hints: self.hints, from_path };
            let sniffed = self.growing(head, |text, is_whole| tables.sniff(head, text, is_whole));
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

    /// Reads more than the head only while `look` finds nothing in that.
    fn growing<T>(
        &self,
        head: &Head,
        look: impl Fn(&[u8], bool) -> Result<Option<T>>,
    ) -> Result<T> {
        let most = MOST_BYTES_BEFORE_DATA + self.hints.max_record_size;
        let (mut text, mut is_whole) = (Cow::Borrowed(head.bytes), head.is_whole);
        loop {
            if let Some(found) = look(&text, is_whole)? {
                return Ok(found);
            }
            if text.len() >= most {
                return Err(Error::at(head.name, 1, Problem::NoRowWithin(MOST_BYTES_BEFORE_DATA)));
            }
            let length = (8 * text.len() + 1).min(most);
            text = Cow::Owned((head.longer)(length)?);
            is_whole = text.len() < length;
        }
    }
}

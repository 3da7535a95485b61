//! The schema of a table: how it is written, as far as its head and the reading flags show. No question is seen here.
//!
//! Most heads can be read in one way. Where a head leaves something open, such as whether the first of its rows of
//! words is a header, the schema lists each [`Table`] that it could be.

mod dots;
mod header;
mod numbers;
mod quoting;
mod reading;
mod recurring;
mod separators;
mod subheader;
mod survey;
mod top;
mod total;

use brc_common::{Dialect, Error, Guess, Hints, Problem, Result, Separator};
pub use header::{has_table_above, is_full_row};
pub use numbers::spell_columns;
pub use reading::Table;
pub use survey::Survey;
pub use total::settle_total;

use super::head::Head;
use super::sample::Sample;
use super::{hints, preamble};
use crate::format::footer;
use crate::format::record::BYTE_ORDER_MARK;

pub struct TableSchema<'a> {
    /// The head, from the first line that no flag passes over.
    pub head: Sample<'a>,
    /// The length of all that was read of the file.
    pub length: usize,
    /// Each way of reading it that is as good as any other, the usual one first. Empty if it has no whole row.
    pub readings: Vec<Table>,
    /// The head under each separator that it could have, the likeliest first.
    pub surveys: Vec<Survey<'a>>,
    /// The guesses that hold for every reading.
    pub guesses: Vec<Guess>,
}

impl<'a> TableSchema<'a> {
    /// `text` is the start of the file, and may be longer than its head. `None` if more of it is needed.
    pub fn of(
        head: &Head,
        text: &'a [u8],
        is_whole: bool,
        hints: &'a Hints,
    ) -> Result<Option<Self>> {
        let mut guesses = Vec::new();
        let mut dialect = hints::dialect(hints)?;
        let body = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let (length, marked) = (text.len(), text.len() - body.len());
        dialect.line_end = preamble::line_end(body, is_whole, dialect.quote);
        dialect.has_doubled_returns = memchr::memmem::find(body, b"\r\r\n").is_some();
        let body = without_last_lines(body, is_whole, &dialect, hints);
        let text = &text[..marked + body.len()];

        let declared = preamble::declared_separator(body, dialect.line_end);
        if declared.is_some() && hints.skip == 0 {
            guesses.push(Guess::SeparatorLine);
        }
        let given = hints.separator.map(|_| dialect.separator);
        let separator = given.or(declared.map(Separator::Byte));
        dialect.separator = separator.unwrap_or(dialect.separator);
        dialect.check().map_err(|problem| Error::at(head.name, 1, Problem::BadDialect(problem)))?;

        let lines = hints.skip.max(declared.is_some().into());
        let skipped = preamble::length_of_lines(body, lines, dialect.line_end);
        let Some(skipped) = skipped.or(is_whole.then_some(body.len())) else { return Ok(None) };
        let comments = preamble::leading_comments(text, marked + skipped, dialect.line_end);
        let start = marked + skipped + preamble::length_of_filler(&body[skipped..], &dialect);
        let sample = Sample { dialect, text, is_whole, start, depth: head.depth() };

        let usual = Survey { sample: sample.clone(), hints, comments };
        let (surveys, readings) = quoting::choose(usual, separator.is_some());
        Ok(Some(Self { head: sample, length, readings, surveys, guesses }))
    }
}

/// Takes off what follows the rows whatever the separator: padding, and the lines of `--skip-footer`.
fn without_last_lines<'a>(
    text: &'a [u8],
    is_whole: bool,
    dialect: &Dialect,
    hints: &Hints,
) -> &'a [u8] {
    if !is_whole {
        return text;
    }
    let text = footer::without_padding(text);
    &text[..footer::start_of_last(hints.skip_footer.unwrap_or(0), text, dialect.line_end)]
}

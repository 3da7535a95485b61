//! Chooses how quotes are read. RFC 4180 stands whenever the sample bears it out.

use brc_common::{Escape, Guess, Separator};
use memchr::{memchr, memmem};

use super::reading::Table;
use super::separators;
use super::survey::Survey;
use crate::format::asides::Aside;
use crate::format::record::Record;
use crate::format::sniff::sample::{Sample, VOTERS};

/// The surveys of each separator, and the readings that those which are likeliest give.
type Found<'a> = (Vec<Survey<'a>>, Vec<Table>);

pub fn choose(usual: Survey, has_separator: bool) -> Found {
    let others = other_ways(&usual);
    let found = separators::choose(usual.clone(), has_separator);
    if others.is_empty() {
        return found;
    }
    let to_beat = found.1.first().map(|table| Score::of(&usual.sample, table));
    if to_beat.is_some_and(|score| score.misshapen == 0 && !score.is_stuck && !score.has_row_names)
    {
        return found;
    }
    let better = others.into_iter().filter_map(|(survey, guess)| {
        let (surveys, mut readings) = separators::choose(survey, has_separator);
        let table = readings.first()?;
        let score = Score::of(&usual.sample, table);
        let is_sound = 2 * score.misshapen < score.rows && score.misquoted == 0 && !score.is_stuck;
        let is_better = to_beat.is_none_or(|usual| {
            usual.is_stuck
                || (score.misshapen, score.has_row_names) < (usual.misshapen, usual.has_row_names)
        });
        let is_meant = guess != Guess::PlainQuotes
            || (table.layout.dialect.separator == Separator::Byte(b'\t')
                && score.misshapen == 0
                && to_beat.is_none_or(|usual| usual.misquoted > 0 || usual.is_stuck)
                && !quotes_whole_fields(&table.data(&usual.sample)));
        readings.iter_mut().for_each(|table| table.guesses.push(guess.clone()));
        (is_sound && is_better && is_meant).then_some((score.misshapen, (surveys, readings)))
    });
    better.min_by_key(|(misshapen, _)| *misshapen).map_or(found, |(_, better)| better)
}

/// The other ways to read quotes that the head gives some reason for, and that no flag rules out.
fn other_ways<'a>(usual: &Survey<'a>) -> Vec<(Survey<'a>, Guess)> {
    let (Sample { text, dialect, .. }, hints) = (&usual.sample, usual.hints);
    let is_open = hints.quote.is_none() && hints.escape.is_none() && dialect.quote.is_some();
    let mut ways = Vec::new();
    if !is_open || memchr(b'"', text).is_none() {
        return ways;
    }
    if memmem::find(text, b"\\\"").is_some() {
        let mut survey = usual.clone();
        survey.sample.dialect.escape = Some(Escape::InQuotes);
        ways.push((survey, Guess::EscapedQuotes));
    }
    if memchr(b'\t', text).is_some() {
        let mut survey = usual.clone();
        survey.sample.dialect.quote = None;
        ways.push((survey, Guess::PlainQuotes));
    }
    ways.retain(|(survey, _)| survey.sample.dialect.check().is_ok());
    ways
}

/// How well the rows of the sample bear out a reading.
#[derive(Clone, Copy, Default)]
struct Score {
    rows: usize,
    /// Those whose width or quotes are wrong.
    misshapen: usize,
    /// Those of them whose quotes are.
    misquoted: usize,
    /// A quote is still open where the head ends, many lines later.
    is_stuck: bool,
    /// The rows have a field more than the header, as they do if a quote ends too early.
    has_row_names: bool,
}

impl Score {
    fn of(head: &Sample, table: &Table) -> Self {
        let (data, layout) = (table.data(head), &table.layout);
        let (mut score, mut at, mut record) = (Self::default(), data.start, Record::default());
        score.has_row_names = table.guesses.contains(&Guess::RowNames);
        if table.header.as_ref().is_some_and(|header| header.width.is_none()) {
            (score.misshapen, score.misquoted) = (1, 1);
        }
        for _ in 0..data.depth {
            let Some(row) = data.next_row(&mut at, &mut record) else {
                let mut lines = data.text[at..].split(|&byte| byte == data.dialect.line_end);
                score.is_stuck = lines.nth(VOTERS).is_some();
                break;
            };
            if row.width.is_some() && record.fits(layout) {
                score.rows += 1;
            } else if Aside::of(layout, data.text_of(&row)).is_none() {
                score.rows += 1;
                score.misshapen += 1;
                score.misquoted += usize::from(row.width.is_none());
            }
        }
        score
    }
}

/// Whether most rows have a field with quotes at both ends, as when the writer meant them.
fn quotes_whole_fields(data: &Sample) -> bool {
    let rows = data.voters(data.start);
    let quoted =
        rows.iter().filter(|row| row.fields().any(|cell| matches!(cell, [b'"', .., b'"'])));
    2 * quoted.count() > rows.len()
}

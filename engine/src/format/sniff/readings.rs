//! Chooses among the ways to read a head.
//!
//! A [`Candidate`] is one choice each of quoting, separator, top and shape. The usual one stands whenever the sample
//! bears it out. Otherwise each other is surveyed and [scored](Score), and the one with the fewest faults wins.

use std::path::Path;

use brc_common::question::Question;
use brc_common::{Dialect, Escape, Guess, Hints, Result, Separator};
use memchr::{memchr, memmem};

use super::cells::is_plain_number;
use super::hints::SEPARATORS;
use super::preamble::{self, Comments};
use super::sample::{Sample, VOTERS};
use super::score::{self, Score};
use super::survey::{Candidates, Outcome, Shape, Survey, Table};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    Usual,
    Backslashes,
    None,
}

/// What the comments above the table are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Top {
    /// Lines like any other.
    Usual,
    /// The one that starts here has the names.
    Names(usize),
    Comments,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Candidate {
    quoting: Quoting,
    splits_at_blank: bool,
    top: Top,
    shape: Shape,
}

const USUAL: Candidate = Candidate {
    quoting: Quoting::Usual,
    splits_at_blank: false,
    top: Top::Usual,
    shape: Shape::Even,
};

pub struct Readings<'a> {
    pub name: &'a Path,
    pub question: &'a Question,
    pub hints: &'a Hints,
    pub sample: &'a Sample<'a>,
    /// The sample's separator is not a guess.
    pub has_separator: bool,
    pub comments: Option<Comments>,
}

impl Readings<'_> {
    pub fn choose(&self) -> Result<Outcome> {
        let mut usual = self.survey(USUAL);
        let scored = match &mut usual {
            Ok(Outcome::Table(table)) => {
                let score = Score::of(self.sample, table);
                if score.faults == 0 && !self.takes_comments_for_table(table) {
                    table
                        .guesses
                        .extend(self.may_have_row_names(table).then_some(Guess::PerhapsRowNames));
                    return usual;
                }
                Some((&**table, score))
            }
            Ok(_) => return usual,
            Err(_) => None,
        };
        let to_beat = scored
            .filter(|(table, _)| !self.takes_comments_for_table(table))
            .map(|(_, score)| score.faults);
        let others =
            self.candidates(scored.map(|(table, _)| table)).into_iter().filter_map(|candidate| {
                let Ok(Outcome::Table(table)) = self.survey(candidate) else { return None };
                let score = Score::of(self.sample, &table);
                // With no table to improve on, only a reading in which every row has its shape is believed.
                let is_better =
                    to_beat.map_or(score.misshapen == 0, |faults| score.faults < faults);
                let is_sound = 2 * score.faults < score.rows && !score.is_stuck;
                (is_better && is_sound && self.admits(candidate, &table, score, scored))
                    .then_some((score.faults, candidate, table))
            });
        match others.min_by_key(|(faults, ..)| *faults) {
            Some((_, candidate, mut table)) => {
                self.explain(candidate, &mut table);
                Ok(Outcome::Table(table))
            }
            None => usual,
        }
    }

    /// Those that the head gives some reason for and no hint rules out. A tie goes to the earlier one.
    fn candidates(&self, usual: Option<&Table>) -> Vec<Candidate> {
        let (Sample { text, dialect, .. }, hints) = (self.sample, self.hints);
        let guesses_quoting =
            hints.quote.is_none() && hints.escape.is_none() && dialect.quote.is_some();
        let quotings = [
            Some(Quoting::Usual),
            (guesses_quoting && memmem::find(text, b"\\\"").is_some())
                .then_some(Quoting::Backslashes),
            (guesses_quoting && memchr(b'\t', text).and(memchr(b'"', text)).is_some())
                .then_some(Quoting::None),
        ];
        let below_comments =
            self.comments.as_ref().map_or(self.sample.start, |comments| comments.end);
        let mut first_line = text[below_comments..]
            .split(|&byte| byte == dialect.line_end)
            .filter(|line| !line.trim_ascii().is_empty());
        let is_unsplit = first_line
            .next()
            .is_some_and(|line| !line.iter().any(|byte| SEPARATORS.contains(byte)));
        let blanks = [Some(false), (!self.has_separator && is_unsplit).then_some(true)];

        let may_have_names = hints.has_header != Some(false) && hints.names.is_empty();
        let header = usual.and_then(|table| table.header.as_ref()).map(|header| header.bytes.start);
        let last = self.comments.as_ref().map(|comments| comments.last);
        let tops = [
            Some(Top::Usual),
            header.filter(|&start| text[start] == b'#' && may_have_names).map(Top::Names),
            last.filter(|_| may_have_names && self.question.asks_by_name()).map(Top::Names),
            last.filter(|_| hints.comment.is_none()).map(|_| Top::Comments),
        ];
        let shapes = [
            Some(Shape::Even),
            (dialect.separator != Separator::Whitespace).then_some(Shape::Trailing),
            (may_have_names && self.question.asks_by_name()).then_some(Shape::RowNames),
        ];
        let mut all = Vec::new();
        for quoting in quotings.into_iter().flatten() {
            for splits_at_blank in blanks.into_iter().flatten() {
                for top in tops.into_iter().flatten() {
                    all.extend(shapes.into_iter().flatten().map(|shape| Candidate {
                        quoting,
                        splits_at_blank,
                        top,
                        shape,
                    }));
                }
            }
        }
        all.retain(|&candidate| candidate != USUAL);
        all
    }

    fn survey(
        &self,
        Candidate { quoting, splits_at_blank, top, shape }: Candidate,
    ) -> Result<Outcome> {
        let (mut sample, mut has_header) = (self.sample.clone(), self.hints.has_header);
        match quoting {
            Quoting::Usual => {}
            Quoting::Backslashes => sample.dialect.escape = Some(Escape::InQuotes),
            Quoting::None => sample.dialect.quote = None,
        }
        if splits_at_blank {
            sample.dialect.separator = Separator::Byte(b' ');
        }
        match (top, &self.comments) {
            (Top::Names(line), _) => {
                (sample.start, has_header) =
                    (line + preamble::length_of_mark(&sample.text[line..]), Some(true));
            }
            (Top::Comments, Some(comments)) => sample.start = comments.end,
            _ => {}
        }
        // Between runs of blanks any line has the shape of a row, so no fault would show a later comment.
        if top != Top::Usual && sample.dialect.separator == Separator::Whitespace {
            sample.dialect.comment.get_or_insert(b'#');
        }
        if sample.dialect.check().is_err() {
            return Ok(Outcome::NoRows);
        }
        let candidates = if self.has_separator || splits_at_blank {
            Candidates::only(&sample)
        } else {
            Candidates::all(&sample)
        };
        Survey {
            name: self.name,
            question: self.question,
            hints: self.hints,
            candidates,
            shape,
            has_header,
        }
        .run()
    }

    /// What each choice needs beside a good score, so that it is not made for a file that means something else.
    fn admits(
        &self,
        candidate: Candidate,
        table: &Table,
        score: Score,
        usual: Option<(&Table, Score)>,
    ) -> bool {
        let data = score::data_of(self.sample, table);
        let quoting = match candidate.quoting {
            Quoting::Usual => true,
            Quoting::Backslashes => score.misquoted == 0,
            Quoting::None => {
                table.layout.dialect.separator == Separator::Byte(b'\t')
                    && score.misshapen == 0
                    && usual.is_none_or(|(_, score)| score.misquoted > 0)
                    && !quotes_whole_fields(&data)
            }
        };
        let top = match candidate.top {
            Top::Usual => true,
            Top::Names(line) => table.header.as_ref().is_some_and(|header| {
                let has_names = self.question.asks_by_name()
                    || header.width == Some(data.vote(data.start).width);
                has_names && data.line(header.bytes.start) == data.line(line)
            }),
            Top::Comments => {
                let mut has_row = false;
                let above = Sample {
                    start: self.sample.start,
                    text: &data.text[..table.start],
                    dialect: Dialect { comment: None, ..data.dialect.clone() },
                    ..data
                };
                above.visit_rows(&table.layout, |row, record| {
                    let text = above.text_of(row);
                    has_row = text.starts_with(b"#")
                        && !preamble::is_surely_comment(text)
                        && record.has_numbers(&table.layout);
                    !has_row
                });
                !has_row
            }
        };
        let shape = match candidate.shape {
            Shape::Even => true,
            Shape::Trailing => table.layout.spare_fields > 0,
            Shape::RowNames => {
                let is_row_name = |cell: &[u8]| is_plain_number(cell) && !cell.contains(&b'.');
                let starts_with_name = |row| {
                    data.text_of(&row).starts_with(b"\"") || is_row_name(data.fields(&row).field(0))
                };
                has_one_field_more(&data, table)
                    && data.rows(data.start).take(VOTERS).all(starts_with_name)
                    && !score::fits_when_shifted(&data, table, self.question, -1)
            }
        };
        quoting
            && top
            && shape
            && (!candidate.splits_at_blank || (score.misshapen == 0 && table.layout.columns > 1))
    }

    fn explain(
        &self,
        Candidate { quoting, splits_at_blank, top, shape }: Candidate,
        table: &mut Table,
    ) {
        let guesses = [
            (quoting == Quoting::Backslashes).then_some(Guess::EscapedQuotes),
            (quoting == Quoting::None).then_some(Guess::PlainQuotes),
            splits_at_blank.then_some(Guess::BlankSeparator),
            match (top, &self.comments) {
                (Top::Names(line), _) => Some(Guess::CommentedHeader(self.sample.line(line))),
                (Top::Comments, Some(comments)) => Some(Guess::LeadingComments(comments.count)),
                _ => None,
            },
            (shape == Shape::Trailing).then_some(Guess::TrailingSeparators),
            (shape == Shape::RowNames).then_some(Guess::RowNames),
        ];
        table.guesses.extend(guesses.into_iter().flatten());
    }

    /// Between runs of blanks no row is too wide, so a comment's mark can pass for a name, or a comment for a row.
    fn takes_comments_for_table(&self, table: &Table) -> bool {
        let data = score::data_of(self.sample, table);
        let Some(header) = &table.header else {
            let is_comment = |comments: &Comments| {
                table.start < comments.end
                    && preamble::is_surely_comment(&self.sample.text[comments.last..])
            };
            return data.dialect.separator == Separator::Whitespace
                && self.hints.has_header.is_none()
                && self.comments.as_ref().is_some_and(is_comment);
        };
        let splits_at_blanks =
            matches!(data.dialect.separator, Separator::Whitespace | Separator::Byte(b' '));
        // `# name score` may stand above ranks.
        let names_ranks = || {
            data.fields(header).field(0) == b"#"
                && data
                    .voters(data.start)
                    .iter()
                    .all(|row| Some(row.len()) == header.width && is_plain_number(row.field(0)))
        };
        splits_at_blanks
            && self.hints.names.is_empty()
            && preamble::is_surely_comment(data.text_of(header))
            && !names_ranks()
    }

    /// Whether rows between runs of blanks could as well start with a name that the header lacks.
    fn may_have_row_names(&self, table: &Table) -> bool {
        let data = score::data_of(self.sample, table);
        data.dialect.separator == Separator::Whitespace
            && self.question.asks_by_name()
            && self.hints.names.is_empty()
            && has_one_field_more(&data, table)
            && score::fits_when_shifted(&data, table, self.question, 1)
    }
}

/// Whether there are rows, and each has one field more than the header.
fn has_one_field_more(data: &Sample, table: &Table) -> bool {
    let wider = table.header.as_ref().and_then(|header| Some(header.width? + 1));
    let mut rows = data.rows(data.start).take(data.depth).peekable();
    wider.is_some() && rows.peek().is_some() && rows.all(|row| row.width == wider)
}

/// Whether most rows have a field with quotes at both ends, as when the writer meant them.
fn quotes_whole_fields(data: &Sample) -> bool {
    let rows = data.voters(data.start);
    let quoted =
        rows.iter().filter(|row| row.fields().any(|cell| matches!(cell, [b'"', .., b'"'])));
    2 * quoted.count() > rows.len()
}

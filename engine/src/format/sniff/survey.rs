//! Works out a file's separator, header and width, and where the question's columns are.

use std::cell::LazyCell;
use std::path::Path;

use brc_common::question::{Columns, Question, Selection};
use brc_common::text::trim_blanks;
use brc_common::{Column, Error, Footer, Guess, Hints, Layout, Problem, Result, Separator};

use super::cells::is_name;
use super::header::stands_above_numbers;
use super::hints::SEPARATORS;
use super::recurring::{has_hashed_row, headings};
use super::sample::{Row, Sample, VOTERS};
use super::{header, subheader, whole};
use crate::format::record::Record;

/// A number this large that is past the last column is tried as a name, as in `-f 2019`.
const YEAR_LIKE: usize = 1000;
/// A first row of another width than this many rows below it is the bad row, not they.
const OUTVOTING_ROWS: usize = 3;

pub struct Table {
    pub layout: Layout,
    pub selection: Selection,
    pub columns: Columns,
    pub header: Option<Row>,
    /// Where the data starts.
    pub start: usize,
    pub guesses: Vec<Guess>,
}

/// How the fields of the rows stand to the columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Even,
    /// The rows, or the header, end in separators.
    Trailing,
    /// Each row starts with a name of its own, as R writes them.
    RowNames,
}

/// One file's head, with what is asked of it.
pub struct Survey<'a> {
    pub name: &'a Path,
    pub question: &'a Question,
    pub hints: &'a Hints,
    pub candidates: Candidates<'a>,
    pub shape: Shape,
    /// The first row is a header, or is none, whatever it looks like.
    pub has_header: Option<bool>,
}

/// The head under each separator that it may have.
pub struct Candidates<'a> {
    /// In the order that breaks ties.
    samples: Vec<Sample<'a>>,
    /// So many of the first may split a row.
    splitting: usize,
}

pub enum Outcome {
    Table(Box<Table>),
    NoRows,
    NeedsLongerHead,
}

impl<'a> Candidates<'a> {
    pub fn only(sample: &Sample<'a>) -> Self {
        Self { samples: vec![sample.clone()], splitting: 1 }
    }

    /// Each separator that occurs in the head, and one that does not, for a single column.
    pub fn all(sample: &Sample<'a>) -> Self {
        let is_free =
            |&byte: &u8| sample.with_separator(Separator::Byte(byte)).dialect.check().is_ok();
        let occurs = |&byte: &u8| memchr::memchr(byte, &sample.text[sample.start..]).is_some();
        let (present, absent): (Vec<u8>, Vec<u8>) =
            SEPARATORS.into_iter().filter(is_free).partition(occurs);
        let separators = present.iter().chain(absent.first());
        let samples = separators.map(|&byte| sample.with_separator(Separator::Byte(byte)));
        Self { samples: samples.collect(), splitting: present.len() }
    }

    /// The place of the one on whose width most rows agree.
    fn elect(&self) -> usize {
        let votes = |&index: &usize| self.samples[index].vote(self.samples[index].start).rows;
        match self.splitting {
            0 | 1 => 0,
            count => (0..count).rev().max_by_key(votes).unwrap_or(0),
        }
    }
}

impl Survey<'_> {
    pub fn run(&self) -> Result<Outcome> {
        let has_names = !self.hints.names.is_empty();
        let by_name = self.question.asks_by_name() && self.has_header != Some(false) && !has_names;
        if by_name
            && let Some(found) =
                header::find(&self.candidates.samples, self.question, self.hints.cell_encoding())
        {
            return self.below_header(found.sample, &found.row).map(Box::new).map(Outcome::Table);
        }
        let sample = self.likeliest();
        let mut end = sample.start;
        let Some(first) = sample.next_row(&mut end, &mut Record::default()) else {
            return self.without_rows(sample, end);
        };
        if has_names {
            return self.with_names(sample, &first).map(Box::new).map(Outcome::Table);
        }
        if !by_name {
            return self.by_position(sample, &first).map(Box::new).map(Outcome::Table);
        }
        let may_search_on =
            !sample.is_whole && sample.text.len() - sample.start < header::MOST_TITLE_BYTES;
        if may_search_on && sample.rows(sample.start).nth(header::MOST_TITLES).is_none() {
            return Ok(Outcome::NeedsLongerHead);
        }
        // The names are nowhere. The error lists the row that is likeliest to be the header.
        if let Some((sample, row)) = header::nearest(
            &self.candidates.samples,
            sample,
            self.question,
            self.hints.cell_encoding(),
        ) {
            return self.below_header(sample, &row).map(Box::new).map(Outcome::Table);
        }
        let width = Some(sample.vote(sample.start).width);
        let is_likely = |row: &Row| row.width.is_none_or(|own| Some(own) >= width);
        let likely = sample.rows(sample.start).take(VOTERS).find(is_likely).unwrap_or(first);
        self.below_header(sample, &likely).map(Box::new).map(Outcome::Table)
    }

    fn likeliest(&self) -> &Sample<'_> {
        let (samples, best) = (&self.candidates.samples, self.candidates.elect());
        let sample = &samples[best];
        let has_given_width =
            |sample: &&Sample| sample.vote(sample.start).width == self.hints.names.len();
        if !self.hints.names.is_empty() {
            return [sample].into_iter().chain(samples).find(has_given_width).unwrap_or(sample);
        }
        let Ok(wanted) = self.question.select(&Columns::numbered(Layout::MAX_COLUMNS)) else {
            return sample;
        };
        let widths = || sample.rows(sample.start).take(VOTERS).map(|row| row.width);
        if wanted.width() == 1
            && widths().next() == Some(Some(1))
            && 2 * sample.vote(sample.start).rows <= widths().count()
        {
            return samples.last().unwrap_or(sample);
        }
        // One bad row among `a;1,5` rows must not hand the file to the comma.
        let preferred = samples[..best].iter().find(|sample| sample.holds_numbers(&wanted.values));
        preferred.unwrap_or(sample)
    }

    /// The head has no whole row; `end` is where its whole records end.
    fn without_rows(&self, sample: &Sample, end: usize) -> Result<Outcome> {
        let (rest, limit) = (&sample.text[end..], sample.dialect.max_record_size);
        if rest.len() > limit {
            return Err(self.at(
                sample,
                end,
                Problem::RecordTooLong { limit, start: rest[..limit].to_vec() },
            ));
        }
        Ok(if sample.is_whole { Outcome::NoRows } else { Outcome::NeedsLongerHead })
    }

    fn with_names(&self, sample: &Sample, first: &Row) -> Result<Table> {
        if self.has_header == Some(true) {
            return self.below_header(sample, first);
        }
        let mut table =
            self.table(sample, first, Columns::named(self.hints.names.clone()), sample.start)?;
        if self.has_header.is_none() && stands_above_numbers(sample, first, &[]) {
            table.guesses.push(Guess::HeaderAsData);
        }
        Ok(table)
    }

    fn by_position(&self, sample: &Sample, first: &Row) -> Result<Table> {
        if self.has_header == Some(true) {
            return self.below_header(sample, first);
        }
        if self.question.wants_all
            && self.has_header.is_none()
            && let Some((header, is_in_doubt)) = whole::header(sample)
        {
            let mut table = self.below_header(sample, &header)?;
            table.guesses.extend(is_in_doubt.then_some(Guess::DoubtfulHeader(true)));
            return Ok(table);
        }
        let wanted = self.question.select(&Columns::numbered(Layout::MAX_COLUMNS));
        if self.has_header != Some(false) && self.is_header(sample, first, wanted.as_ref().ok()) {
            let mut table = self.below_header(sample, first)?;
            table.guesses.push(Guess::Header(sample.line(first.bytes.start)));
            return Ok(table);
        }
        let columns =
            Columns::numbered(self.width(sample, first, wanted.map_or(1, |wanted| wanted.width())));
        self.table(sample, first, columns, sample.start)
    }

    fn is_header(&self, sample: &Sample, first: &Row, wanted: Option<&Selection>) -> bool {
        let Some(width) = first.width else { return false };
        match wanted.filter(|wanted| wanted.width() <= width.max(YEAR_LIKE - 1)) {
            Some(wanted) => {
                let record = sample.fields(first);
                let is_name =
                    |column: &Column| is_name(record.field(column.index), &sample.dialect.numbers);
                // `a;b;1.0` above rows of two fields is a bad row, not a header of three.
                let is_bad_pair = self.question.is_pair() && self.width(sample, first, 2) != width;
                // Where values may be text, a name stands out only above numbers.
                let stands_out = || {
                    self.question.needs_numbers()
                        || sample.clone().starting_at(first.bytes.end).holds_numbers(&wanted.values)
                };
                let names_values = || {
                    !wanted.values.is_empty() && wanted.values.iter().all(is_name) && stands_out()
                };
                wanted.width() <= width
                    && !is_bad_pair
                    && (names_values() || stands_above_numbers(sample, first, &wanted.values))
            }
            None => {
                self.question.select(&sample.as_header(first, self.hints.cell_encoding())).is_ok()
            }
        }
    }

    /// The width of a table that has no header, and whose question reads `needed` fields.
    fn width(&self, sample: &Sample, first: &Row, needed: usize) -> usize {
        let (vote, is_pair) =
            (LazyCell::new(|| sample.vote(sample.start)), self.question.is_pair());
        match first.width {
            _ if sample.dialect.separator == Separator::Whitespace && !is_pair => needed,
            Some(2) if is_pair => 2,
            _ if is_pair
                && sample
                    .rows(sample.start)
                    .take(VOTERS)
                    .filter(|row| row.width == Some(2))
                    .count()
                    >= vote.rows.max(1) =>
            {
                2
            }
            Some(width) if width >= needed && vote.rows < OUTVOTING_ROWS => width,
            Some(_) => vote.width,
            // The worker will say what is wrong with the quotes.
            None => vote.width.max(needed),
        }
    }

    fn below_header(&self, sample: &Sample, header: &Row) -> Result<Table> {
        let line = sample.text[header.bytes.clone()].trim_ascii_end();
        let fail = |problem| Err(self.at(sample, header.bytes.start, problem));
        if header.width.is_none() {
            return fail(Problem::MisquotedHeader(line.into()));
        }
        // Otherwise rows that end in CR would pass for more names.
        if line.contains(&b'\r') && !sample.dialect.quote.is_some_and(|quote| line.contains(&quote))
        {
            return fail(Problem::HeaderWithReturns(line.into()));
        }
        let columns = match (&self.hints.names[..], self.shape) {
            ([], Shape::RowNames) => Columns::named(
                [&[String::new()], sample.as_header(header, self.hints.cell_encoding()).header()]
                    .concat(),
            ),
            ([], _) => sample.as_header(header, self.hints.cell_encoding()),
            (names, _) => Columns::named(names.into()),
        };
        let under: Vec<Row> = match self.hints.header_rows {
            Some(rows) => {
                sample.rows(header.bytes.end).take(rows.saturating_sub(1) as usize).collect()
            }
            None => subheader::find(sample, header.bytes.end),
        };
        let mut table =
            self.table(sample, header, columns, under.last().unwrap_or(header).bytes.end)?;
        table.header = Some(header.clone());
        let has_names = self.has_header.is_none()
            || (self.question.asks_by_name() && self.hints.names.is_empty());
        table.layout.headings =
            headings(sample, header, &under, &table.layout, self.hints, has_names);
        if let (Some(first), None) = (under.first(), self.hints.header_rows) {
            table.guesses.push(Guess::UnderHeader {
                line: sample.line(first.bytes.start),
                rows: under.len() as u64,
            });
        }
        let titles: Vec<Row> = sample
            .rows(sample.start)
            .take_while(|row| row.bytes.start < header.bytes.start)
            .collect();
        if !titles.is_empty() {
            let lines = sample.line(header.bytes.start) - sample.line(sample.start);
            let resemble_rows =
                titles.iter().any(|title| header::is_full_row(sample, title, header));
            table.guesses.push(if resemble_rows {
                Guess::TitlesLikeRows(lines)
            } else {
                Guess::Titles(lines)
            });
        }
        Ok(table)
    }

    /// The table whose first row, header or not, is `first`, and whose data begins at `start`.
    fn table(&self, sample: &Sample, first: &Row, columns: Columns, start: usize) -> Result<Table> {
        let at_first = |problem| self.at(sample, first.bytes.start, problem);
        if let Some(width) =
            first.width.max(Some(columns.width())).filter(|&width| width > Layout::MAX_COLUMNS)
        {
            return Err(at_first(Problem::TooManyColumns(width)));
        }
        let is_trailing = self.shape == Shape::Trailing;
        let filled = |record: Record| {
            (0..record.len())
                .rfind(|&index| !trim_blanks(record.field(index)).is_empty())
                .map_or(0, |last| last + 1)
        };
        let width = match columns.header() {
            [] if is_trailing && self.question.is_pair() => columns.width().min(2),
            [_, ..] if is_trailing && self.hints.names.is_empty() => filled(sample.fields(first)),
            _ => columns.width(),
        };
        if self.question.is_pair() && width != 2 {
            return Err(self.not_a_pair(sample, columns.width()));
        }
        let selection = self.question.select(&columns).map_err(|miss| {
            let header = match columns.header() {
                [] => sample.as_header(first, self.hints.cell_encoding()).header().to_vec(),
                names => names.to_vec(),
            };
            at_first(Problem::UnknownColumn { miss, header })
        })?;
        let width = if sample.dialect.separator == Separator::Whitespace {
            selection.width()
        } else {
            width.max(selection.width())
        };
        let widest = || sample.vote(start).width.clamp(columns.width(), Layout::MAX_COLUMNS);
        let mut layout = Layout {
            dialect: sample.dialect.clone(),
            columns: width,
            places: selection.columns().cloned().collect(),
            numeric: self.question.numeric(&selection),
            spare_fields: if is_trailing { widest().saturating_sub(width) } else { 0 },
            is_ragged: self.hints.is_ragged,
            doubts_quotes: self.hints.quote.is_none(),
            footer: self.hints.skip_footer.map_or(Footer::Detected, Footer::Lines),
            ..Layout::default()
        };
        layout.passes_comments = self.hints.comment.is_none()
            && !has_hashed_row(&sample.clone().starting_at(start), &layout);
        Ok(Table { layout, selection, columns, header: None, start, guesses: Vec::new() })
    }

    /// Lists the columns, and picks two that would work.
    fn not_a_pair(&self, sample: &Sample, width: usize) -> Error {
        let mut rows =
            sample.rows(sample.start).take(VOTERS).filter(|row| row.width == Some(width));
        let first = rows.next().unwrap_or(Row { bytes: sample.start..sample.start, width: None });
        let listed = sample.as_header(&first, self.hints.cell_encoding());
        let numbers = |row: &Row| -> Vec<bool> {
            sample
                .fields(row)
                .fields()
                .map(|cell| matches!(sample.dialect.numbers.parse(cell), Ok(Some(_))))
                .collect()
        };
        let is_number = numbers(&rows.next().unwrap_or(first.clone()));
        let has_names = is_number.contains(&true) && !numbers(&first).contains(&true);
        let argument = |index: usize| {
            let name = listed.name(index);
            let is_plain = name.len() <= 40
                && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
            if has_names && is_plain { name } else { (index + 1).to_string() }
        };
        let key = is_number.iter().position(|is_number| !is_number).unwrap_or(0);
        let value = (0..is_number.len()).rfind(|&index| is_number[index] && index != key);
        let problem = Problem::NotAPair {
            header: listed.header().to_vec(),
            width,
            key: argument(key),
            value: value.map(argument),
        };
        self.at(sample, first.bytes.start, problem)
    }

    fn at(&self, sample: &Sample, position: usize, problem: Problem) -> Error {
        Error::at(self.name, sample.line(position), problem)
    }
}

//! Picks the reading of a table that a question can be put to.

use std::path::Path;

use brc_common::question::{Columns, Miss, Question, Selection};
use brc_common::{Column, Doubt, Error, Guess, Hints, Layout, Problem, Result, Separator};

use super::names;
use crate::format::record::Record;
use crate::format::sniff::cells::may_be_value;
use crate::format::sniff::sample::{Row, Sample, VOTERS};
use crate::format::sniff::table::{Survey, Table, TableSchema, has_table_above, is_full_row};

/// A number this large that is past the last column is tried as a name, as in `-f 2019`.
const YEAR_LIKE: usize = 1000;

pub struct Choice<'a> {
    pub name: &'a Path,
    pub schema: &'a TableSchema<'a>,
    pub question: &'a Question,
    pub hints: &'a Hints,
}

/// A reading that has the question's columns.
pub struct Answering {
    pub table: Table,
    pub selection: Selection,
}

pub enum Chosen {
    Table(Box<Answering>),
    NoRows,
}

/// Whether the question has one of the names of the table's header.
pub fn proves_header(question: &Question, table: &Table) -> bool {
    table.header.is_some() && question.names_among(&table.columns) > 0
}

impl Choice<'_> {
    /// `None` if more of the file is needed.
    pub fn choose(&self) -> Result<Option<Chosen>> {
        let TableSchema { head, readings, .. } = self.schema;
        let Some(usual) = readings.first() else { return self.without_rows() };
        // With `--header-rows`, the header may go on past the head, so more of the file is needed.
        let is_bare = || usual.data(head).rows(usual.start).next().is_none();
        if !head.is_whole && self.hints.header_rows.is_some() && is_bare() {
            return Ok(None);
        }
        let mut found = self.fitting(readings.iter().cloned());
        let has_others = |survey: &Survey| survey.comments.is_some() || survey.guesses_blank();
        if self.schema.surveys.iter().any(has_others) && !found.iter().any(|own| self.is_sound(own))
        {
            let mut proved = self.less_likely().map(|tables| self.fitting(tables));
            let is_believed = |own: &Answering| self.is_sound(own) && self.has_shape(&own.table);
            found = proved.find(|found| found.iter().any(is_believed)).unwrap_or(found);
        }
        if found.is_empty() && self.may_name_header() {
            let encoding = self.hints.cell_encoding();
            if let Some((survey, row)) = names::find(&self.schema.surveys, self.question, encoding)
            {
                found = self.below_titles(survey, &row)?;
            } else if !head.is_whole && names::may_lie_further(&self.schema.surveys[0].sample) {
                return Ok(None);
            }
        }
        if found.is_empty() {
            return Err(self.explain_misfit(usual));
        }
        let chosen = self.only_one(found)?;
        self.check_header(&chosen.table)?;
        Ok(Some(Chosen::Table(chosen.into())))
    }

    /// Whether the question has a name, which only a header can give.
    fn may_name_header(&self) -> bool {
        let is_past_columns = || self.question.select(&Columns::numbered(YEAR_LIKE - 1)).is_err();
        self.hints.has_header != Some(false)
            && self.hints.names.is_empty()
            && (self.question.asks_by_name() || is_past_columns())
    }

    /// The readings to try only if the question fits no usual one: blank-separated words, and a header in a comment.
    fn less_likely(&self) -> impl Iterator<Item = Vec<Table>> {
        let TableSchema { surveys, readings, .. } = self.schema;
        let may_have_names = move |survey: &&Survey| {
            let is_below = |table: &Table| {
                let comments = survey.comments.zip(table.header.as_ref());
                comments.is_some_and(|(comments, header)| header.bytes.start >= comments.end)
            };
            self.may_name_header() && !readings.iter().all(is_below)
        };
        let commented = surveys.iter().filter(may_have_names).flat_map(Survey::commented_readings);
        surveys
            .iter()
            .filter(|survey| survey.guesses_blank())
            .map(Survey::readings)
            .chain(commented)
    }

    fn fitting(&self, tables: impl IntoIterator<Item = Table>) -> Vec<Answering> {
        let fit = |mut table: Table| {
            let selection = self.select(&mut table).ok()?;
            Some(Answering { table, selection })
        };
        tables.into_iter().filter_map(fit).collect()
    }

    /// Finds the question's columns, and makes the table as wide as they show it to be.
    fn select(&self, table: &mut Table) -> Result<Selection, Option<Miss>> {
        if self.question.is_pair() && table.layout.columns != 2 && !self.narrow_to_pair(table) {
            return Err(None);
        }
        let selection = match table.has_any_width {
            true => {
                self.question.select(&Columns::numbered(table.columns.width().max(YEAR_LIKE - 1)))
            }
            false => self.question.select(&table.columns),
        }?;
        let layout = &mut table.layout;
        layout.columns = match layout.dialect.separator {
            Separator::Whitespace if self.question.wants_all => layout.columns,
            Separator::Whitespace => selection.width(),
            Separator::Byte(_) => layout.columns.max(selection.width()),
        };
        layout.spare_fields =
            layout.spare_fields.min(Layout::MAX_COLUMNS.saturating_sub(layout.columns));
        Ok(selection)
    }

    /// Tries to read a table as a key and a value. That works for `a|1|`, and for rows of two
    /// fields below a bad first row.
    fn narrow_to_pair(&self, table: &mut Table) -> bool {
        let data = table.data(&self.schema.head);
        let (rows, layout) = (data.voters(data.start), &mut table.layout);
        let is_empty_past_pair =
            |row: &Record| row.fields().skip(2).all(|cell| cell.trim_ascii().is_empty());
        let pairs = rows.iter().filter(|row| row.len() == 2).count();
        let ends_in_separators = layout.columns > 2
            && is_empty_past_pair(&data.fields(&table.top))
            && 2 * rows.iter().filter(|row| is_empty_past_pair(row)).count() > rows.len();
        if ends_in_separators {
            layout.spare_fields += layout.columns - 2;
            table.guesses.push(Guess::TrailingSeparators);
        } else if table.header.is_some() || (2 * pairs < rows.len() && table.top.width.is_some()) {
            return false;
        } else {
            table.columns = Columns::numbered(2);
        }
        layout.columns = 2;
        true
    }

    /// Whether at least half of the first rows have numbers where the question needs them.
    fn is_sound(&self, Answering { table, selection }: &Answering) -> bool {
        let (data, columns) = (table.data(&self.schema.head), Vec::from_iter(selection.columns()));
        let numeric = self.question.numeric(selection);
        let has_values = |row: &&Record| {
            let is_value =
                |column: &Column| may_be_value(row.field(column.index), &data.dialect.numbers);
            numeric.iter().all(|&place| is_value(columns[place]))
        };
        let rows = data.voters(data.start);
        2 * rows.iter().filter(has_values).count() >= rows.len()
    }

    /// Whether all of the first rows have the table's width, but for comments.
    fn has_shape(&self, table: &Table) -> bool {
        let data = table.data(&self.schema.head);
        let fits = |row: &Record| row.fits(&table.layout) || row.field(0).starts_with(b"#");
        data.voters(data.start).iter().all(fits)
    }

    /// The table below a row that has the question's names. Fails if the lines skipped above it may be data.
    fn below_titles(&self, survey: &Survey, header: &Row) -> Result<Vec<Answering>> {
        let (sample, tables) = (&survey.sample, survey.with_header(survey.sample.start, header));
        let is_like_a_row = |title: &Row| {
            let (layout, record) = (&tables[0].layout, sample.fields(title));
            let is_adjacent = title.bytes.end == header.bytes.start;
            is_full_row(sample, title, header)
                && !sample.text_of(title).starts_with(b"#")
                && if layout.number_columns.is_empty() {
                    is_adjacent
                } else {
                    record.has_numbers(layout)
                }
        };
        if tables[0].titles.iter().any(is_like_a_row) {
            return Err(self.doubt_titles(header));
        }
        let miss = self.question.select(&tables[0].columns).err();
        let header_names = tables[0].columns.header().to_vec();
        match miss {
            Some(miss) => {
                Err(self.at(header, Problem::UnknownColumn { miss, header: header_names }))
            }
            None => Ok(self.fitting(tables)),
        }
    }

    /// Narrows the readings down to one by the question. Fails if those that remain would answer it differently.
    fn only_one(&self, mut found: Vec<Answering>) -> Result<Answering> {
        let mut prefer = |is_better: &dyn Fn(&Answering) -> bool| {
            if found.len() > 1 && found.iter().any(is_better) {
                found.retain(is_better);
            }
        };
        prefer(&|own| self.hints.names.is_empty() && proves_header(self.question, &own.table));
        prefer(&|own| self.is_sound(own));
        // A user who gives a column by number has seen the rows, so unlikely readings are dropped. A bare count keeps
        // them, as it would count a header as a row without showing it.
        if self.question.asks_by_position() {
            prefer(&|own| !own.table.is_unlikely);
        }
        let chosen = found.remove(0);
        // `c2` is the name of a column that has none, but does not prove that the first row is data.
        let has_default_names = self.hints.names.is_empty()
            && chosen.table.header.is_none()
            && self.question.asks_by_name();
        let mut headed = self
            .schema
            .readings
            .iter()
            .filter(|other| other.header.is_some() && !other.is_unlikely);
        let rival =
            found.iter().find(|other| !self.agree(&chosen, other)).map(|other| &other.table);
        match rival
            .or_else(|| headed.find(|other| has_default_names && other.start != chosen.table.start))
        {
            Some(rival) => Err(self.doubt(&chosen.table, rival)),
            None => Ok(chosen),
        }
    }

    /// Whether two readings give this question the same cells.
    fn agree(&self, one: &Answering, other: &Answering) -> bool {
        let cells = |own: &Answering| {
            let wanted = own.selection.columns().filter(|column| !column.is_outside());
            let indexes: Vec<usize> = match self.question.wants_all {
                true => (0..own.table.layout.columns).collect(),
                false => wanted.map(|column| column.index).collect(),
            };
            (!indexes.is_empty()).then_some((own.table.layout.dialect.separator, indexes))
        };
        one.table.start == other.table.start && cells(one) == cells(other)
    }

    fn doubt(&self, one: &Table, other: &Table) -> Error {
        let separator = |table: &Table| match table.layout.dialect.separator {
            Separator::Byte(byte) => (byte, table.columns.width()),
            Separator::Whitespace => (b' ', table.columns.width()),
        };
        let (head, headed) = (&self.schema.head, if one.header.is_some() { one } else { other });
        let row = head.text_of(&headed.top).trim_ascii_end().to_vec();
        let doubt = if one.layout.dialect.separator != other.layout.dialect.separator {
            Doubt::Separator { row, ways: [separator(one), separator(other)] }
        } else if one.header.is_some() && other.header.is_some() {
            return self.at(
                &head.rows(one.start).next().unwrap_or(one.top.clone()),
                Problem::Doubt(Doubt::NamelessField),
            );
        } else if one.top.bytes.start != other.top.bytes.start {
            return self.doubt_titles(&headed.top);
        } else {
            let titles =
                if headed.titles.is_empty() { 0 } else { head.line(headed.top.bytes.start) - 1 };
            Doubt::Header { row, titles }
        };
        self.at(&headed.top, Problem::Doubt(doubt))
    }

    fn doubt_titles(&self, header: &Row) -> Error {
        let head = &self.schema.head;
        let (row, titles) =
            (head.text_of(header).trim_ascii_end().into(), head.line(header.bytes.start) - 1);
        self.at(header, Problem::Doubt(Doubt::Titles { row, titles }))
    }

    /// The head has no whole row.
    fn without_rows(&self) -> Result<Option<Chosen>> {
        let sample = &self.schema.surveys[0].sample;
        let mut end = sample.start;
        while sample.next_row(&mut end, &mut Record::default()).is_some() {}
        let (rest, limit) = (&sample.text[end..], sample.dialect.max_record_size);
        if rest.len() > limit {
            let problem = Problem::RecordTooLong { limit, start: rest[..limit].to_vec() };
            return Err(Error::at(self.name, sample.line(end), problem));
        }
        Ok(sample.is_whole.then_some(Chosen::NoRows))
    }

    fn check_header(&self, table: &Table) -> Result<()> {
        let fail = |problem| Err(self.at(&table.top, problem));
        let width = table.top.width.unwrap_or(0).max(table.columns.width());
        if width > Layout::MAX_COLUMNS {
            return fail(Problem::TooManyColumns(width));
        }
        let row = self.schema.head.text_of(&table.top).trim_ascii_end();
        let is_aligned = || {
            self.schema
                .head
                .with_separator(table.layout.dialect.separator)
                .fields(&table.top)
                .fields()
                .take(table.layout.columns)
                .any(<[u8]>::is_empty)
        };
        if table.guesses.contains(&Guess::BlankSeparator) && is_aligned() {
            return fail(Problem::Doubt(Doubt::Blanks { row: row.into() }));
        }
        let Some(header) = &table.header else { return Ok(()) };
        let line = self.schema.head.text_of(header).trim_ascii_end();
        if has_table_above(&table.data(&self.schema.head), &table.titles, header) {
            let titles = self.schema.head.line(header.bytes.start) - 1;
            return fail(Problem::Doubt(Doubt::TwoTables { row: line.into(), titles }));
        }
        if header.width.is_none() {
            return fail(Problem::MisquotedHeader(line.into()));
        }
        // Otherwise rows that end in CR would pass for more names.
        let quote = table.layout.dialect.quote;
        if line.contains(&b'\r') && !quote.is_some_and(|quote| line.contains(&quote)) {
            return fail(Problem::HeaderWithReturns(line.into()));
        }
        Ok(())
    }

    /// Why no reading has the question's columns. The error lists those of the likeliest header.
    fn explain_misfit(&self, usual: &Table) -> Error {
        let encoding = self.hints.cell_encoding();
        let nearest = self
            .may_name_header()
            .then(|| names::nearest(&self.schema.surveys, self.question, encoding));
        let mut table = match nearest.flatten() {
            Some((survey, row)) => survey.with_header(survey.sample.start, &row).remove(0),
            None => usual.clone(),
        };
        let as_header =
            Table { header: self.may_name_header().then(|| table.top.clone()), ..table.clone() };
        if let Err(error) = self.check_header(&as_header) {
            return error;
        }
        let sample = table.data(&self.schema.head).starting_at(table.top.bytes.start);
        let Err(Some(miss)) = self.select(&mut table) else {
            return self.not_a_pair(&sample, table.columns.width());
        };
        let header = match table.columns.header() {
            [] => sample.as_header(&table.top, encoding).header().to_vec(),
            names => names.to_vec(),
        };
        self.at(&table.top, Problem::UnknownColumn { miss, header })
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
        self.at(&first, problem)
    }

    fn at(&self, row: &Row, problem: Problem) -> Error {
        Error::at(self.name, self.schema.head.line(row.bytes.start), problem)
    }
}

//! Reads a head under one separator: where its table starts, whether that has a header, and how wide it is.

use std::collections::HashSet;

use brc_common::question::Columns;
use brc_common::text::is_blank;
use brc_common::{Footer, Guess, Hints, Layout, Separator};

use super::header::{Verdict, judge};
use super::reading::Table;
use super::top::{self, Top, filled_width};
use super::{recurring, subheader};
use crate::format::record::Record;
use crate::format::sniff::cells::{is_column_of_numbers, is_plain_number, may_be_number};
use crate::format::sniff::preamble::{self, Comments};
use crate::format::sniff::sample::{Row, Sample, VOTERS};

/// If this many rows agree on a width that the first row does not have, the first row is the bad one.
const OUTVOTING_ROWS: usize = 3;

#[derive(Clone)]
pub struct Survey<'a> {
    pub sample: Sample<'a>,
    pub hints: &'a Hints,
    /// The lines at the start that begin with `#`. Some may turn out to be a header or rows.
    pub comments: Option<Comments>,
}

impl Survey<'_> {
    pub fn with_separator(&self, separator: u8) -> Self {
        Self { sample: self.sample.with_separator(Separator::Byte(separator)), ..*self }
    }

    /// Where the first line is that does not start with `#`, if any such holds a row.
    pub fn below_comments(&self) -> usize {
        let below = self.comments.map(|comments| comments.end.max(self.sample.start));
        below.filter(|&at| self.sample.rows(at).next().is_some()).unwrap_or(self.sample.start)
    }

    /// The width of most rows. Where the first few disagree, as below many titles, all of the sample votes.
    fn usual_width(&self) -> usize {
        let from = self.below_comments();
        let vote = self.sample.vote(from);
        let mut first = self.sample.rows(from).take(VOTERS);
        // A separator that never occurs leaves nothing to vote on.
        let is_unsplit = || match self.sample.dialect.separator {
            Separator::Byte(byte) => memchr::memchr(byte, &self.sample.text[from..]).is_none(),
            Separator::Whitespace => false,
        };
        if 2 * vote.rows > VOTERS || first.nth(VOTERS - 1).is_none() || is_unsplit() {
            vote.width
        } else {
            self.sample.vote_among(from, self.sample.depth).width
        }
    }

    /// The ways to read the head that are as good as any other. Empty if it has no whole row.
    pub fn readings(&self) -> Vec<Table> {
        let width = self.usual_width();
        let start = self.end_of_comments(width);
        let Some(Top { row, verdict, is_contested }) = top::find(&self.sample, start, width) else {
            return Vec::new();
        };
        let first = self.sample.rows(start).next().unwrap_or_else(|| row.clone());
        let with_header = || self.with_header(start, &row);
        let without_header = |row: &Row| vec![self.without_header(start, row)];
        let commented = (verdict != Verdict::Header).then(|| self.names_in_comment(start, width));
        let commented = commented.flatten();

        match (self.hints.has_header, verdict) {
            (Some(false), _) => without_header(&first),
            (Some(true), _) if is_contested => self.with_header(start, &first),
            (Some(true), _) => match commented.filter(|_| self.hints.comment.is_none()) {
                Some(line) => self.with_names_in(line, start, true),
                None => with_header(),
            },
            (None, _) if !self.hints.names.is_empty() && self.has_given_names(&row) => {
                with_header()
            }
            // Names are given for a file that has none, so only a clear header raises a doubt.
            (None, Verdict::Open | Verdict::LikelyData | Verdict::Data)
                if !self.hints.names.is_empty() =>
            {
                without_header(&first)
            }
            (None, Verdict::Header) if is_contested || !self.hints.names.is_empty() => {
                [without_header(&first), with_header()].concat()
            }
            (None, Verdict::Header) => with_header(),
            (None, Verdict::Open) => [with_header(), without_header(&row)].concat(),
            (None, Verdict::LikelyData) => {
                let unlikely =
                    with_header().into_iter().map(|own| Table { is_unlikely: true, ..own });
                without_header(&row).into_iter().chain(unlikely).collect()
            }
            (None, Verdict::Data) => match commented.filter(|&line| self.is_plain_header(line)) {
                Some(line) => self.with_names_in(line, start, true),
                None => without_header(&first),
            },
        }
    }

    /// The readings that take their names from a comment above the rows. Only a name that is asked for proves one.
    pub fn commented_readings(&self) -> Vec<Vec<Table>> {
        let Some(comments) = self.comments else { return Vec::new() };
        let start = comments.end.max(self.sample.start);
        let lines = self.comment_lines().into_iter().rev().take(VOTERS);
        let both =
            |line| [true, false].map(|keeps_mark| self.with_names_in(line, start, keeps_mark));
        lines.flat_map(both).collect()
    }

    /// Whether the separator is a blank that no flag named.
    pub fn guesses_blank(&self) -> bool {
        self.hints.separator.is_none() && self.sample.dialect.separator == Separator::Byte(b' ')
    }

    fn splits_at_blanks(&self) -> bool {
        matches!(self.sample.dialect.separator, Separator::Whitespace | Separator::Byte(b' '))
    }

    /// Where each of the leading lines with `#` starts.
    fn comment_lines(&self) -> Vec<usize> {
        let Some(Comments { start, end }) = self.comments else { return Vec::new() };
        let (text, line_end) = (self.sample.text, self.sample.dialect.line_end);
        let starts = memchr::memchr_iter(line_end, &text[start..end - 1]).map(|at| start + at + 1);
        [start].into_iter().chain(starts).filter(|&at| text[at] == b'#').collect()
    }

    /// The one line that starts at `at` as a row, even if a flag makes it a comment.
    fn line_at(&self, at: usize) -> Option<Row> {
        let mut sample = self.sample.clone();
        let length = memchr::memchr(sample.dialect.line_end, &sample.text[at..])? + 1;
        (sample.text, sample.is_whole) = (&sample.text[..at + length], true);
        sample.dialect.comment = None;
        sample.rows(at).next()
    }

    /// The head, with no line taken for a comment.
    fn uncommented(&self) -> Sample<'_> {
        let mut sample = self.sample.clone();
        sample.dialect.comment = None;
        sample
    }

    /// Where the table starts: below the leading lines with `#`, or at one of them such as `#ff0000,1` or `#id,name`.
    fn end_of_comments(&self, width: usize) -> usize {
        let (sample, below) = (&self.sample, self.below_comments());
        if self.comments.is_none() || self.hints.comment.is_some() || self.hints.has_no_comments {
            return sample.start;
        }
        let has_header_below =
            || sample.rows(below).next().is_some_and(|row| judge(sample, &row) == Verdict::Header);
        let is_in_table = |&at: &usize| {
            let Some(row) = self.line_at(at) else { return false };
            let is_row = || !self.splits_at_blanks() || judge(sample, &row) == Verdict::Data;
            !preamble::is_surely_comment(sample.text_of(&row))
                && row.width == Some(width)
                && is_row()
        };
        match self.comment_lines().into_iter().find(is_in_table) {
            Some(at) if below == sample.start || !has_header_below() => at,
            _ => self.comments.map_or(below, |comments| comments.end.max(below)),
        }
    }

    /// The last comment above `start` that has a word for each of the rows' fields.
    fn names_in_comment(&self, start: usize, width: usize) -> Option<usize> {
        let (sample, numbers) = (self.uncommented(), &self.sample.dialect.numbers);
        let has_names = |&at: &usize| {
            let names = self.line_at(at + preamble::length_of_mark(&sample.text[at..]));
            names.is_some_and(|names| {
                names.width == Some(width)
                    && !sample.fields(&names).fields().any(|cell| may_be_number(cell, numbers))
            })
        };
        self.comment_lines().into_iter().rev().filter(|&at| at < start).take(VOTERS).find(has_names)
    }

    /// Whether a comment such as `# city,rain` is a header even if the question names none of its columns. Never where
    /// blanks separate, as any sentence would split into names.
    fn is_plain_header(&self, line: usize) -> bool {
        let width = self.line_at(line).and_then(|row| row.width);
        !self.splits_at_blanks() && self.hints.comment.is_none() && width > Some(1)
    }

    /// The table below `start`, with the names in the comment at `line`.
    fn with_names_in(&self, line: usize, start: usize, keeps_mark: bool) -> Vec<Table> {
        let sample = self.uncommented();
        let unmarked = line + preamble::length_of_mark(&sample.text[line..]);
        let stands_alone =
            self.splits_at_blanks() && preamble::is_surely_comment(&sample.text[line..]);
        let (marked, rows) = (self.line_at(line), self.sample.voters(start));
        // In `# name score` above `1 Ann 20`, the mark is the name of the ranks.
        let is_rank = |row: &Record| {
            Some(row.len()) == marked.as_ref().and_then(|own| own.width)
                && is_plain_number(row.field(0))
        };
        let names_ranks = preamble::has_lone_mark(&sample.text[line..]) && rows.iter().all(is_rank);
        let may_keep_mark = keeps_mark && !preamble::has_fields_label(&sample.text[line..]);
        let from = if may_keep_mark && (!stands_alone || names_ranks) { line } else { unmarked };
        let Some(header) = self.line_at(from) else { return Vec::new() };
        let mut tables = self.headed(&header, start.max(header.bytes.end));
        for table in &mut tables {
            table.guesses.push(Guess::CommentedHeader(sample.line(line)));
        }
        if from == line && stands_alone {
            tables.extend(self.with_names_in(line, start, false));
        }
        tables
    }

    fn has_given_names(&self, row: &Row) -> bool {
        let (names, record) = (&self.hints.names, self.sample.fields(row));
        record.fields().map(<[u8]>::trim_ascii).eq(names.iter().map(|name| name.trim().as_bytes()))
    }

    /// The table that `header` names. Lines from `start` up to the header are titles, and those
    /// above `start` are comments.
    pub fn with_header(&self, start: usize, header: &Row) -> Vec<Table> {
        let mut tables = self.headed(header, header.bytes.end);
        tables.iter_mut().for_each(|table| self.pass_over_top(table, start));
        tables
    }

    fn without_header(&self, start: usize, first: &Row) -> Table {
        let (sample, names) = (&self.sample, &self.hints.names);
        let vote = sample.vote(first.bytes.start);
        let widths = || sample.rows(first.bytes.start).take(VOTERS).filter_map(|row| row.width);
        let width = match first.width {
            _ if !names.is_empty() => names.len(),
            _ if self.hints.is_ragged => widths().max().unwrap_or(1),
            Some(width) if width > 1 && vote.rows < OUTVOTING_ROWS => width,
            _ => vote.width,
        };
        let columns = match names.is_empty() {
            true => Columns::numbered(width),
            false => Columns::named(names.clone()),
        };
        let mut table = self.table(first, columns, width, first.bytes.start);
        // If the first row is misquoted, the workers will say so.
        table.has_any_width =
            names.is_empty() && (first.width.is_none() || !sample.dialect.has_fixed_width());
        self.pass_over_top(&mut table, start);
        table
    }

    fn pass_over_top(&self, table: &mut Table, start: usize) {
        let (sample, top) = (&self.sample, table.top.bytes.start);
        let comments =
            self.comment_lines().into_iter().filter(|&at| at >= sample.start && at < start);
        let comments = comments.count() as u64;
        table.guesses.extend((comments > 0).then_some(Guess::LeadingComments(comments)));
        table.titles = sample.rows(start).take_while(|row| row.bytes.start < top).collect();
        if !table.titles.is_empty() {
            table.guesses.push(Guess::Titles(sample.line(top) - sample.line(start)));
        }
    }

    /// The readings of the rows from `below` on with this header: two, if it may lack the first name or the last.
    fn headed(&self, header: &Row, below: usize) -> Vec<Table> {
        let (sample, hints) = (&self.sample, self.hints);
        let under: Vec<Row> = match hints.header_rows {
            Some(rows) => sample.rows(below).take(rows.saturating_sub(1) as usize).collect(),
            None => subheader::find(sample, below),
        };
        let start = under.last().map_or(below, |row| row.bytes.end);
        let own = self.uncommented().as_header(header, hints.cell_encoding());
        let finish = |columns: Columns, width: usize| {
            let mut table = self.table(header, columns, width, start);
            table.header = Some(header.clone());
            table.layout.headings = recurring::headings(&self.uncommented(), header, &under, hints);
            table.layout.doubts_headings =
                hints.has_header.is_none() && width == 1 && table.layout.number_columns.is_empty();
            if hints.header_rows.is_none() {
                table.doubtful_rows = subheader::doubtful(sample, &table.layout, start);
                table.guesses.extend(under.first().map(|first| Guess::UnderHeader {
                    line: sample.line(first.bytes.start),
                    rows: under.len() as u64,
                }));
            }
            table
        };
        if !hints.names.is_empty() {
            return vec![finish(Columns::named(hints.names.clone()), hints.names.len())];
        }
        // The header may end in separators that the rows lack.
        let is_narrower = |row: Row| row.width.is_some_and(|width| width < own.width());
        let width = match sample.rows(start).take(VOTERS).any(is_narrower) {
            true => filled_width(&self.uncommented().fields(header)).max(1),
            false => own.width(),
        };
        let usual = finish(own.clone(), width);
        let Some(are_sure) =
            self.row_names(header, start).filter(|_| usual.layout.spare_fields == 0)
        else {
            return vec![usual];
        };
        let mut shifted =
            finish(Columns::named([&[String::new()], own.header()].concat()), own.width() + 1);
        shifted.guesses.push(Guess::RowNames);
        if are_sure { vec![shifted] } else { vec![shifted, usual] }
    }

    /// `Some` if each row may start with a name that the header has no column for, as R writes.
    /// `Some(true)` if that is sure.
    fn row_names(&self, header: &Row, start: usize) -> Option<bool> {
        let sample = &self.sample;
        let wider = Some(header.width? + 1);
        sample.rows(start).next().filter(|row| row.width == wider)?;
        let rows: Vec<Row> = sample.rows(start).take(sample.depth).collect();
        let names: Vec<Vec<u8>> =
            rows.iter().map(|row| sample.fields(row).field(0).into()).collect();
        let are_quoted = rows.iter().all(|row| sample.text_of(row).starts_with(b"\""));
        let are_whole = names.iter().all(|name| name.iter().all(u8::is_ascii_digit));
        let are_counted = (1..)
            .zip(&names)
            .all(|(number, name): (usize, _)| *name == number.to_string().as_bytes());
        let may_be_names = rows.iter().all(|row| row.width == wider)
            && names.iter().collect::<HashSet<_>>().len() == names.len()
            && (are_quoted || are_whole || !sample.dialect.has_fixed_width());
        may_be_names.then_some(are_quoted && are_counted)
    }

    /// The table whose rows have `width` fields, and begin at `start`.
    fn table(&self, top: &Row, columns: Columns, width: usize, start: usize) -> Table {
        let (mut data, hints) = (self.sample.clone().starting_at(start), self.hints);
        let is_by_blanks = !data.dialect.has_fixed_width();
        // With runs of blanks as the separator, a comment looks like a row. So leading comments
        // make `#` the comment mark.
        if is_by_blanks
            && self.comments.is_some_and(|own| own.end <= start)
            && !hints.has_no_comments
        {
            data.dialect.comment.get_or_insert(b'#');
        }
        let rows = data.voters(start);
        let mut layout = Layout {
            dialect: data.dialect.clone(),
            columns: width,
            is_ragged: hints.is_ragged,
            doubts_quotes: hints.quote.is_none(),
            footer: match hints.skip_footer {
                Some(lines) => Footer::Lines(lines),
                None if is_double_spaced(&data) => Footer::default(),
                None => Footer::Detected,
            },
            ..Layout::default()
        };
        let mut guesses = Vec::new();
        let widest = rows.iter().filter(|row| filled_width(row) <= width).map(Record::len).max();
        let widest = widest.unwrap_or(0).max(columns.width()).min(Layout::MAX_COLUMNS);
        let ends_in_separators = |row: &&Record| row.len() > width && filled_width(row) <= width;
        // One row that is too wide is a bad row, even if its last field is empty.
        if !is_by_blanks
            && (columns.width() > width
                || 2 * rows.iter().filter(ends_in_separators).count() > rows.len())
        {
            layout.spare_fields = widest.saturating_sub(width);
            guesses.push(Guess::TrailingSeparators);
        }
        if self.guesses_blank() {
            guesses.push(Guess::BlankSeparator);
        }

        let is_row =
            |row: &Record| (is_by_blanks || row.fits(&layout)) && !row.field(0).starts_with(b"# ");
        let rows: Vec<Record> = rows.into_iter().filter(is_row).collect();
        let fields = rows.iter().map(Record::len).max().unwrap_or(0).min(Layout::MAX_COLUMNS);
        let has_numbers =
            |&index: &usize| is_column_of_numbers(&rows, index, &data.dialect.numbers);
        layout.number_columns = (0..fields).filter(has_numbers).collect();
        layout.dialect.skips_blanks = !self.splits_at_blanks() && has_blank_after_separators(&data);
        layout.passes_comments = hints.comment.is_none()
            && !hints.has_no_comments
            && !recurring::has_hashed_row(&data, &layout);
        Table {
            layout,
            columns,
            header: None,
            top: top.clone(),
            start,
            is_unlikely: false,
            has_any_width: false,
            doubtful_rows: Vec::new(),
            titles: Vec::new(),
            guesses,
        }
    }
}

/// Whether blank lines part the first rows, so that one does not mark a footer.
fn is_double_spaced(data: &Sample) -> bool {
    let rows: Vec<Row> = data.rows(data.start).take(3).collect();
    let is_parted = |pair: &[Row]| {
        let between = &data.text[pair[0].bytes.end..pair[1].bytes.start];
        !between.is_empty() && pair[0].width == pair[1].width
    };
    rows.len() == 3 && rows.windows(2).all(is_parted)
}

/// Whether the first rows are written as `1, a, 2`.
fn has_blank_after_separators(data: &Sample) -> bool {
    let mut has_any = false;
    let is_padded = |row: Row| {
        let (record, text) = (data.fields(&row), data.text_of(&row));
        let later = || record.fields().skip(1).filter(|cell| !cell.is_empty());
        let padded = later().filter(|cell| is_blank(cell[0])).count();
        // A cell in quotes has lost its blank already.
        let quoted = data
            .dialect
            .quote
            .map_or(0, |quote| memchr::memmem::find_iter(text, &[b' ', quote]).count());
        has_any |= padded > 0;
        text.starts_with(b"#") || record.len() == 1 || padded + quoted >= later().count()
    };
    data.rows(data.start).take(VOTERS).all(is_padded) && has_any
}

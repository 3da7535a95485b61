//! The head of a file, read as rows with one candidate separator.

use std::ops::Range;

use brc_common::question::Columns;
use brc_common::text::spelling::decode_lossily;
use brc_common::{Dialect, Layout, Separator};
use encoding_rs::Encoding;

use crate::format::asides::repeats_heading;
use crate::format::list::read_record;
use crate::format::record::{Hashed, Kind, Next, Record};

/// This many rows vote on the separator and on the table's width.
pub const VOTERS: usize = 24;
/// At most this many rows are sampled to learn how a file is written.
pub const DEPTH: usize = 4096;

/// A record that is neither blank nor a comment.
#[derive(Clone)]
pub struct Row {
    pub bytes: Range<usize>,
    /// `None` if its quotes are wrong.
    pub width: Option<usize>,
}

/// How many fields most rows have, and how many rows agree.
#[derive(Clone, Copy)]
pub struct Vote {
    pub width: usize,
    pub rows: usize,
}

#[derive(Clone)]
pub struct Sample<'a> {
    pub dialect: Dialect,
    pub text: &'a [u8],
    pub is_whole: bool,
    /// Where the first line that is not skipped starts.
    pub start: usize,
    /// How many rows to sample for checks that gain from more than the first few.
    pub depth: usize,
}
impl Sample<'_> {
    pub fn starting_at(self, start: usize) -> Self {
        Self { start, ..self }
    }

    pub fn with_separator(&self, separator: Separator) -> Self {
        Self { dialect: Dialect { separator, ..self.dialect.clone() }, ..*self }
    }

    /// Reads the next row from `at` on into `record`. At the sample's end, `at` is past all whole records.
    pub fn next_row(&self, at: &mut usize, record: &mut Record) -> Option<Row> {
        loop {
            let start = *at;
            let Next::Record { length, kind } =
                read_record(record, &self.dialect, &self.text[start..], self.is_whole)
            else {
                return None;
            };
            *at += length;
            if !matches!(kind, Kind::Nothing | Kind::BareSeparators) {
                return Some(Row {
                    bytes: start..*at,
                    width: (kind == Kind::Fields).then(|| record.len()),
                });
            }
        }
    }

    pub fn rows(&self, mut from: usize) -> impl Iterator<Item = Row> {
        let mut record = Record::default();
        std::iter::from_fn(move || self.next_row(&mut from, &mut record))
    }

    /// Visits the first rows that fit a layout, for as long as `visit` returns true.
    pub fn visit_rows(&self, layout: &Layout, mut visit: impl FnMut(&Row, &Record) -> bool) {
        let (mut at, mut record) = (self.start, Record::default());
        for _ in 0..self.depth {
            let Some(row) = self.next_row(&mut at, &mut record) else { return };
            let is_row = row.width.is_some()
                && record.fits(layout)
                && record.hashed(layout).is_none_or(|own| own == Hashed::Row)
                && !repeats_heading(layout, self.text_of(&row));
            if is_row && !visit(&row, &record) {
                return;
            }
        }
    }

    pub fn text_of(&self, row: &Row) -> &[u8] {
        &self.text[row.bytes.clone()]
    }

    /// The fields of the first rows from `from` on.
    pub fn voters(&self, from: usize) -> Vec<Record> {
        self.rows(from).take(VOTERS).map(|row| self.fields(&row)).collect()
    }

    pub fn fields(&self, row: &Row) -> Record {
        let mut record = Record::default();
        read_record(&mut record, &self.dialect, &self.text[row.bytes.clone()], true);
        record
    }

    pub fn as_header(&self, row: &Row, encoding: Option<&'static Encoding>) -> Columns {
        let name = |cell| decode_lossily(cell, encoding);
        Columns::named(self.fields(row).fields().map(name).collect())
    }

    /// The physical line, from 1, that holds a position.
    pub fn line(&self, at: usize) -> u64 {
        memchr::memchr_iter(self.dialect.line_end, &self.text[..at]).count() as u64 + 1
    }

    /// The commonest width above one among the first rows. A tie goes to the earlier row.
    pub fn vote(&self, from: usize) -> Vote {
        self.vote_among(from, VOTERS)
    }

    pub fn vote_among(&self, from: usize, voters: usize) -> Vote {
        let mut votes = Vec::<Vote>::new();
        for width in
            self.rows(from).take(voters).filter_map(|row| row.width).filter(|&width| width > 1)
        {
            match votes.iter_mut().find(|vote| vote.width == width) {
                Some(vote) => vote.rows += 1,
                None => votes.push(Vote { width, rows: 1 }),
            }
        }
        votes.into_iter().rev().max_by_key(|vote| vote.rows).unwrap_or(Vote { width: 1, rows: 0 })
    }

    /// A quick look that spares most files the reading of every row in the head.
    pub fn may_have_comma_in_cell(&self) -> bool {
        let has = |byte| memchr::memchr(byte, &self.text[self.start..]).is_some();
        has(b',')
            && (self.dialect.separator != Separator::Byte(b',')
                || self.dialect.quote.is_some_and(has))
    }
}

//! What a sniffer is shown of a file, and what it finds.

use std::borrow::Cow;
use std::path::Path;

use brc_common::question::Selection;
use brc_common::{Doubt, Error, Guess, Hints, Layout, Problem, Result};
use encoding_rs::Encoding;

use super::evidence::Evidence;
use super::outside::Origin;
use super::sample::{DEPTH, VOTERS};
use super::spelled::Spelled;

/// How far into a file the first row may start.
const MOST_BYTES_BEFORE_DATA: usize = 64 << 20;
/// Files after this many have only their first few rows sampled, or thousands of small files would be read twice.
const FILES_IN_DEPTH: usize = 16;

pub struct Head<'a> {
    /// Its place among all files.
    pub index: usize,
    pub name: &'a Path,
    /// When it was last written, in seconds since 1970.
    pub modified: i64,
    pub bytes: &'a [u8],
    /// The file ends with these bytes.
    pub is_whole: bool,
    /// The multi-byte encoding from which they were turned into UTF-8.
    pub transcoded_from: Option<&'static Encoding>,
    /// Reads this many bytes from the start, or all if there are fewer: for a header past `bytes`.
    pub longer: &'a dyn Fn(usize) -> Result<Vec<u8>>,
    /// The end of the text, if it can be had without reading all of it.
    pub tail: &'a dyn Fn() -> Option<Vec<u8>>,
}

impl Head<'_> {
    pub fn is_seen_in_depth(&self) -> bool {
        self.index < FILES_IN_DEPTH
    }

    /// How many rows to sample for checks that gain from more than the first few.
    pub(super) fn depth(&self) -> usize {
        if self.is_seen_in_depth() { DEPTH } else { VOTERS }
    }

    /// Calls `look` with the head and whether that is the whole file. Retries with a longer head
    /// while it returns `None`.
    pub(super) fn growing<T>(
        &self,
        hints: &Hints,
        look: impl Fn(&[u8], bool) -> Result<Option<T>>,
    ) -> Result<T> {
        let most = MOST_BYTES_BEFORE_DATA + hints.max_record_size;
        let (mut text, mut is_whole) = (Cow::Borrowed(self.bytes), self.is_whole);
        loop {
            if let Some(found) = look(&text, is_whole)? {
                return Ok(found);
            }
            if text.len() >= most {
                return Err(Error::at(self.name, 1, Problem::NoRowWithin(MOST_BYTES_BEFORE_DATA)));
            }
            let length = (8 * text.len() + 1).min(most);
            text = Cow::Owned((self.longer)(length)?);
            is_whole = text.len() < length;
        }
    }
}

/// How a file is to be read.
#[derive(Default)]
pub struct Reading {
    /// `None` when lines are only counted, or the file has no data.
    pub layout: Option<Layout>,
    /// The bytes and the lines before the first row of data.
    pub skipped_bytes: u64,
    pub skipped_lines: u64,
}

#[derive(Default)]
pub struct Sniffed {
    pub reading: Reading,
    /// Empty if there is none.
    pub header: Vec<String>,
    pub header_line: Option<u64>,
    /// The layout's places, by their part in the question.
    pub selection: Selection,
    pub guesses: Vec<Guess>,
    pub evidence: Evidence,
    /// Of a table, how each place writes its numbers.
    pub numbers: Vec<Spelled>,
    pub doubtful_rows: Option<DoubtfulRows>,
    /// For the places that a `name=value` folder has a cell for.
    pub origins: Vec<(usize, Origin)>,
    /// Of a log, some of the columns that it has.
    pub names: Option<Vec<String>>,
}

/// Rows right under the header that may belong to it.
pub struct DoubtfulRows {
    pub line: u64,
    pub doubt: Doubt,
    /// The places where the first such row has a word. If one is read as a number, the bad row's
    /// message explains the doubt.
    pub places_of_words: Vec<usize>,
}

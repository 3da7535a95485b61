//! What a sniffer is shown of a file, and what it finds.

use std::path::Path;

use brc_common::question::Selection;
use brc_common::{Guess, Layout, Result};
use encoding_rs::Encoding;

use super::evidence::Evidence;
use super::sample::VOTERS;

/// So many rows may show how a file is written.
const DEPTH: usize = 4096;
/// Of any further files only the first few rows do, or thousands of small ones would be read twice.
const FILES_IN_DEPTH: usize = 16;

pub struct Head<'a> {
    /// Its place among all files.
    pub index: usize,
    pub name: &'a Path,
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

    /// So many rows are looked at where more than the first few may show something.
    pub(super) fn depth(&self) -> usize {
        if self.is_seen_in_depth() { DEPTH } else { VOTERS }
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
    /// Of a log, some of the columns that it has.
    pub names: Option<Vec<String>>,
}

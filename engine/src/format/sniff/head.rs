//! What a sniffer is shown of a file, and what it finds.

use std::path::Path;

use brc_common::question::Selection;
use brc_common::{Guess, Layout, Result};
use encoding_rs::Encoding;

use super::times::TimeEvidence;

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
    /// The layout's places, by their part in the question.
    pub selection: Selection,
    pub guesses: Vec<Guess>,
    /// The filters that order text, though their columns hold numbers.
    pub numbers_as_text: Vec<usize>,
    /// By place.
    pub times: Vec<(usize, TimeEvidence)>,
}

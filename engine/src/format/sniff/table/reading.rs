//! One way to read a table.

use brc_common::question::Columns;
use brc_common::{Footer, Guess, Layout};

use crate::format::footer;
use crate::format::sniff::sample::{Row, Sample};

#[derive(Clone)]
pub struct Table {
    /// It has no places yet, as those are the question's.
    pub layout: Layout,
    pub columns: Columns,
    pub header: Option<Row>,
    /// The header, or else the first row.
    pub top: Row,
    /// Where the data starts.
    pub start: usize,
    /// The head speaks against its header, without ruling it out.
    pub is_unlikely: bool,
    /// Nothing limits which columns there are, as between runs of blanks with no header.
    pub has_any_width: bool,
    /// Rows of words right under the header. They are read as rows, but may be units.
    pub doubtful_rows: Vec<Row>,
    /// The rows above the header that were passed over.
    pub titles: Vec<Row>,
    pub guesses: Vec<Guess>,
}

impl Table {
    /// Its rows in a head, without any footer that the head shows.
    pub fn data<'a>(&self, head: &Sample<'a>) -> Sample<'a> {
        let shows_footer = head.is_whole && self.layout.footer == Footer::Detected;
        let rows = &head.text[self.start..];
        let length =
            if shows_footer { footer::before_footer(&self.layout, rows) } else { rows.len() };
        let text = &head.text[..self.start + length];
        Sample { dialect: self.layout.dialect.clone(), text, start: self.start, ..*head }
    }
}

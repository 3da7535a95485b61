//! What the user has said about how the input is written.

use encoding_rs::{Encoding, UTF_8};

use crate::grammar::{InputFormat, Template, ValueEnd};
use crate::layout::{Dialect, Separator};

/// Each overrides a guess.
#[derive(Clone, Debug)]
pub struct Hints {
    pub format: Option<InputFormat>,
    pub line_format: Option<Template>,
    pub pattern: Option<String>,
    pub record_start: Option<String>,
    /// The path of the array of JSON that has the records. If it is empty, each document is one.
    pub records: Option<String>,
    /// The year of the last line, for logs whose times have no year.
    pub year: Option<u16>,
    pub value_end: Option<ValueEnd>,
    pub separator: Option<Separator>,
    pub separator_tail: Vec<u8>,
    pub has_header: Option<bool>,
    /// Counted from the row with the names.
    pub header_rows: Option<u64>,
    /// Names for the columns, in place of those in any header.
    pub names: Vec<String>,
    /// Lines to pass over at the end of each file.
    pub skip_footer: Option<u64>,
    pub is_ragged: bool,
    pub escape: Option<u8>,
    /// Lines to pass over at the start of each file.
    pub skip: u64,
    pub comment: Option<u8>,
    /// A line that starts with `#` is a row like any other.
    pub has_no_comments: bool,
    /// A last row that is labelled as a total is read as data, and not left out.
    pub keeps_totals: bool,
    /// `Some(None)` says that there are no quotes.
    pub quote: Option<Option<u8>>,
    pub encoding: Option<&'static Encoding>,
    pub max_record_size: usize,
    pub has_decimal_comma: Option<bool>,
    pub thousands: Option<char>,
    pub strip: Vec<char>,
    pub missing: Vec<String>,
    /// Two of those markers that were typed as `999,9`, and so may be one number with a decimal comma.
    pub split_marker: Option<[String; 2]>,
    pub is_accounting: bool,
}

impl Default for Hints {
    fn default() -> Self {
        Self {
            format: None,
            line_format: None,
            pattern: None,
            record_start: None,
            records: None,
            year: None,
            value_end: None,
            separator: None,
            separator_tail: Vec::new(),
            has_header: None,
            header_rows: None,
            names: Vec::new(),
            skip_footer: None,
            is_ragged: false,
            escape: None,
            skip: 0,
            comment: None,
            has_no_comments: false,
            keeps_totals: false,
            quote: None,
            encoding: None,
            max_record_size: Dialect::default().max_record_size,
            has_decimal_comma: None,
            thousands: None,
            strip: Vec::new(),
            missing: Vec::new(),
            split_marker: None,
            is_accounting: false,
        }
    }
}

impl Hints {
    /// Whether it says which kind of input there is.
    pub fn names_format(&self) -> bool {
        let patterns = [&self.pattern, &self.record_start, &self.records];
        self.format.is_some()
            || self.line_format.is_some()
            || patterns.iter().any(|own| own.is_some())
    }

    /// Whether it says something that only a table can have.
    pub fn is_about_tables(&self) -> bool {
        self.separator.is_some()
            || self.has_header.is_some()
            || !self.names.is_empty()
            || self.is_ragged
            || self.escape.is_some()
            || self.quote.is_some()
    }

    /// The encoding of cells as they are scanned, unless it is left to detection.
    pub fn cell_encoding(&self) -> Option<&'static Encoding> {
        self.multi_byte_encoding().map(|_| UTF_8).or(self.encoding)
    }

    /// The encoding that was given, if its text must become UTF-8 before it can be split.
    pub fn multi_byte_encoding(&self) -> Option<&'static Encoding> {
        self.encoding.filter(|&encoding| encoding != UTF_8 && !encoding.is_single_byte())
    }
}

//! How a file is written, and where the wanted columns are.

use encoding_rs::{Encoding, UTF_8};

use crate::number::NumberFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    /// Runs of blanks. There is no quoting, and rows may have any number of fields.
    Whitespace,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub separator: Separator,
    /// LF, which takes a CR before it along, or CR.
    pub line_end: u8,
    pub quote: Option<u8>,
    /// Lines that start with this byte are passed over.
    pub comment: Option<u8>,
    pub numbers: NumberFormat,
    /// The most bytes that a record may have, without its last line end.
    pub max_record_size: usize,
}

impl Default for Dialect {
    fn default() -> Self {
        Self {
            separator: Separator::Byte(b';'),
            line_end: b'\n',
            quote: Some(b'"'),
            comment: None,
            numbers: NumberFormat::default(),
            max_record_size: 16 << 20,
        }
    }
}

impl Dialect {
    /// A key's length travels as 32 bits.
    pub const RECORD_SIZE_LIMIT: usize = 1 << 30;

    pub fn check(&self) -> Result<(), &'static str> {
        let separator = match self.separator {
            Separator::Byte(byte) => Some(byte),
            Separator::Whitespace if self.quote.is_some() => {
                return Err("whitespace-separated fields have no quotes");
            }
            Separator::Whitespace => None,
        };
        let marks: Vec<u8> = [separator, self.quote, self.comment].into_iter().flatten().collect();
        if (1..marks.len()).any(|at| marks[..at].contains(&marks[at])) {
            return Err("the separator, the quote and the comment mark must differ");
        }
        if !matches!(self.line_end, b'\n' | b'\r')
            || marks.iter().any(|mark| matches!(mark, b'\n' | b'\r'))
        {
            return Err("only LF or CR can end a line, and they can do nothing else");
        }
        // Kernels rely on this: a plain number means what it says.
        let decimal_mark = self.numbers.decimal_mark();
        let is_in_numbers =
            |byte: &u8| byte.is_ascii_digit() || *byte == b'-' || *byte == decimal_mark;
        if self
            .numbers
            .thousands
            .iter()
            .chain(self.numbers.strip.iter().flatten())
            .any(is_in_numbers)
        {
            return Err(
                "a digit, a minus sign or the decimal mark cannot group thousands or be stripped",
            );
        }
        if self.numbers.strip.iter().any(|mark| matches!(mark[..], [b'(' | b')'])) {
            return Err(
                "parentheses cannot be stripped, as (7) may mean -7; write those with a minus sign",
            );
        }
        if !(1..=Self::RECORD_SIZE_LIMIT).contains(&self.max_record_size) {
            return Err("the record size limit must be between 1 byte and 1 GiB");
        }
        Ok(())
    }
}

/// A wanted column of one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// From 0.
    pub index: usize,
    /// For messages.
    pub name: String,
}

/// How one file is written, and where it has a plan's columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub dialect: Dialect,
    /// The fields that each row has; with [`Separator::Whitespace`], the least it may have.
    pub columns: usize,
    /// One for each column of the plan. Several may have the same index.
    pub places: Vec<Column>,
}

impl Layout {
    pub const MAX_COLUMNS: usize = 65_536;

    /// `key;value`, in any dialect.
    pub fn pair(dialect: Dialect) -> Self {
        let column = |index: usize| Column { index, name: format!("c{}", index + 1) };
        Self { dialect, columns: 2, places: vec![column(0), column(1)] }
    }

    /// Whether a row may have this many fields.
    pub fn fits(&self, fields: usize) -> bool {
        fields == self.columns
            || (self.dialect.separator == Separator::Whitespace && fields > self.columns)
    }

    pub fn check(&self) -> Result<(), &'static str> {
        let in_range = self.places.iter().all(|column| column.index < self.columns);
        if !in_range || !(1..=Self::MAX_COLUMNS).contains(&self.columns) {
            return Err("a column is out of range");
        }
        self.dialect.check()
    }
}

/// What the user has said about how the input is written. Each overrides a guess.
#[derive(Clone, Debug)]
pub struct Hints {
    pub separator: Option<Separator>,
    pub has_header: Option<bool>,
    /// Lines to pass over at the start of each file.
    pub skip: u64,
    pub comment: Option<u8>,
    /// `Some(None)` says that there are no quotes.
    pub quote: Option<Option<u8>>,
    pub encoding: Option<&'static Encoding>,
    pub max_record_size: usize,
    pub has_decimal_comma: Option<bool>,
    pub thousands: Option<char>,
    pub strip: Vec<char>,
    pub missing: Vec<String>,
}

impl Default for Hints {
    fn default() -> Self {
        Self {
            separator: None,
            has_header: None,
            skip: 0,
            comment: None,
            quote: None,
            encoding: None,
            max_record_size: Dialect::default().max_record_size,
            has_decimal_comma: None,
            thousands: None,
            strip: Vec::new(),
            missing: Vec::new(),
        }
    }
}

impl Hints {
    /// The encoding of cells as they are scanned, unless it is left to detection.
    pub fn cell_encoding(&self) -> Option<&'static Encoding> {
        self.multi_byte_encoding().map(|_| UTF_8).or(self.encoding)
    }

    /// The encoding that was given, if its text must become UTF-8 before it can be split.
    pub fn multi_byte_encoding(&self) -> Option<&'static Encoding> {
        self.encoding.filter(|&encoding| encoding != UTF_8 && !encoding.is_single_byte())
    }
}

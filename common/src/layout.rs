//! How a file is written, and where the wanted columns are.

use crate::grammar::Template;
use crate::grammar::{Envelope, Grammar, path, regex_of};
use crate::number::NumberFormat;
use crate::text::encoding::TextEncoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    /// Runs of blanks. There is no quoting, and rows may have any number of fields.
    Whitespace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escape {
    /// Between quotes, `\"` is a quote and `\\` a backslash.
    InQuotes,
    /// This byte makes the next one plain, wherever it stands.
    Anywhere(u8),
}

impl Escape {
    pub fn byte(self) -> u8 {
        match self {
            Self::InQuotes => b'\\',
            Self::Anywhere(byte) => byte,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub separator: Separator,
    /// The bytes after the first, of a separator that has several.
    pub separator_tail: Vec<u8>,
    /// The byte that ends a line: LF or CR. A CR just before an LF is part of the line end.
    pub line_end: u8,
    /// Any number of CRs before an LF are part of the line end.
    pub has_doubled_returns: bool,
    /// Blanks may stand around a quoted field. One that has them before it must close on its line.
    pub quote: Option<u8>,
    /// Blanks after a separator belong to it, as in `1, a, 2`.
    pub skips_blanks: bool,
    pub escape: Option<Escape>,
    /// Lines that start with this byte are passed over.
    pub comment: Option<u8>,
    /// As the flags give it. A column may have [its own](Layout::numbers_in).
    pub numbers: NumberFormat,
    /// The most bytes that a record may have, without its last line end.
    pub max_record_size: usize,
}

impl Default for Dialect {
    fn default() -> Self {
        Self {
            separator: Separator::Byte(b';'),
            separator_tail: Vec::new(),
            line_end: b'\n',
            has_doubled_returns: false,
            quote: Some(b'"'),
            skips_blanks: false,
            escape: None,
            comment: None,
            numbers: NumberFormat::default(),
            max_record_size: 16 << 20,
        }
    }
}

impl Dialect {
    /// The upper bound of `max_record_size`, since a key's length is sent as 32 bits.
    pub const RECORD_SIZE_LIMIT: usize = 1 << 30;
    const MAX_SEPARATOR_BYTES: usize = 16;

    /// Whether every separator and line end outside quotes really ends a field, and is a single byte or CRLF.
    pub fn has_plain_breaks(&self) -> bool {
        self.separator_tail.is_empty() && self.escape.is_none() && !self.has_doubled_returns
    }

    /// Whether every row has the same number of fields. Otherwise a row needs only those that are wanted.
    #[inline]
    pub fn has_fixed_width(&self) -> bool {
        match self.separator {
            Separator::Byte(_) => true,
            Separator::Whitespace => false,
        }
    }

    pub fn check(&self) -> Result<(), &'static str> {
        let separator = match self.separator {
            Separator::Byte(byte) => Some(byte),
            Separator::Whitespace if self.quote.is_some() || self.escape.is_some() => {
                return Err("whitespace-separated fields have no quotes or escapes");
            }
            Separator::Whitespace => None,
        };
        let others = [self.quote, self.comment, self.escape.map(Escape::byte)];
        let mut marks: Vec<u8> = separator.into_iter().chain(self.separator_tail.clone()).collect();
        for mark in others.into_iter().flatten() {
            if marks.contains(&mark) {
                return Err(
                    "the separator, the quote, the escape and the comment mark must differ",
                );
            }
            marks.push(mark);
        }
        if self.separator_tail.len() >= Self::MAX_SEPARATOR_BYTES {
            return Err("a separator may have at most 16 bytes");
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
            .chain(&self.numbers.other_thousands)
            .chain(self.numbers.strip.iter().flatten())
            .any(is_in_numbers)
        {
            return Err(
                "a digit, a minus sign or the decimal mark cannot group thousands or be stripped",
            );
        }
        if self.numbers.strip.iter().any(|mark| matches!(mark[..], [b'(' | b')'])) {
            return Err(
                "parentheses cannot be stripped, as they may mean a minus; --accounting reads (7) as -7",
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
    /// From 0. Where columns go by name, the wanted ones are numbered in turn.
    pub index: usize,
    pub name: String,
}

impl Column {
    /// The first index of the columns that a file's path gives, and its records lack.
    pub const OUTSIDE: usize = 1 << 30;

    pub fn is_outside(&self) -> bool {
        self.index >= Self::OUTSIDE
    }
}

/// What is left out at the end of a file, beside any Ctrl-Z and NULs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footer {
    /// A few lines that are no rows, after a blank one.
    Detected,
    Lines(u64),
}

impl Default for Footer {
    fn default() -> Self {
        Self::Lines(0)
    }
}

/// What becomes of a last row that is labelled as a total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Totals {
    /// It is a row like any other.
    #[default]
    Kept,
    /// It was seen to be the sum of the others.
    LeftOut,
    /// It ends the run.
    Doubted,
}

/// How one file is written, and where it has a plan's columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub grammar: Grammar,
    pub envelope: Envelope,
    pub encoding: TextEncoding,
    pub dialect: Dialect,
    /// The fields that each row has; with [`Separator::Whitespace`], the least it may have.
    pub columns: usize,
    /// One for each column of the plan. Several may have the same index.
    pub places: Vec<Column>,
    /// Cells that come from the file's path, each with its index in `places`. They fill in for rows that lack the cell.
    pub constants: Vec<(usize, Vec<u8>)>,
    /// Of a table, the indexes of all fields that hold numbers in the sample, wanted or not. They tell a row from a
    /// comment or a footer.
    pub number_columns: Vec<usize>,
    /// The places whose numbers are written otherwise than the dialect says, in ascending order.
    pub formats: Vec<(usize, NumberFormat)>,
    /// A row may have up to so many more fields, if they are blank.
    pub spare_fields: usize,
    /// A row may have fewer fields. The others are then empty.
    pub is_ragged: bool,
    /// The lines of the header, without their ends. They are no rows if they come again.
    pub headings: Vec<Vec<u8>>,
    /// A line that starts with `#` is a comment if it cannot be read as a row.
    pub passes_comments: bool,
    /// A quoted field that holds whole rows ends the run.
    pub doubts_quotes: bool,
    /// A header line that comes again among the rows ends the run, as it might be data.
    pub doubts_headings: bool,
    pub footer: Footer,
    pub totals: Totals,
}

impl Layout {
    pub const MAX_COLUMNS: usize = 65_536;

    /// `key;value`, in any dialect.
    pub fn pair(dialect: Dialect) -> Self {
        let column = |index: usize| Column { index, name: format!("c{}", index + 1) };
        Self { dialect, columns: 2, places: vec![column(0), column(1)], ..Self::default() }
    }

    /// Whether each message in its envelope is read by the format that it looks like.
    pub fn has_messages(&self) -> bool {
        !self.envelope.names().is_empty() && !matches!(self.grammar, Grammar::Pattern(_))
    }

    /// Whether a record may name columns of its own.
    pub fn is_open(&self) -> bool {
        self.grammar.is_open() || self.has_messages()
    }

    /// How the numbers in one of the places are written.
    pub fn numbers_in(&self, place: usize) -> &NumberFormat {
        let found = self.formats.binary_search_by_key(&place, |(own, _)| *own);
        found.map_or(&self.dialect.numbers, |index| &self.formats[index].1)
    }

    /// The byte that starts a comment line, or a line that may be a comment.
    #[inline]
    pub fn comment_mark(&self) -> Option<u8> {
        self.dialect.comment.or(self.passes_comments.then_some(b'#'))
    }

    /// The encoding of the cells at this index of `places`. A cell from the file's path is not in the file's encoding.
    pub fn encoding_of(&self, place: usize) -> TextEncoding {
        if self.places[place].is_outside() { TextEncoding::Escaped } else { self.encoding }
    }

    pub fn constant(&self, place: usize) -> Option<&[u8]> {
        self.constants.iter().find(|(own, _)| *own == place).map(|(_, cell)| cell.as_slice())
    }

    /// For each wanted field of a record, the first index in `places` that refers to it. They come in field order.
    pub fn fields(&self) -> Vec<usize> {
        let mut places: Vec<usize> =
            (0..self.places.len()).filter(|&place| !self.places[place].is_outside()).collect();
        places.sort_by_key(|&place| self.places[place].index);
        places.dedup_by_key(|place| self.places[*place].index);
        places
    }

    /// The names of [`Self::fields`].
    pub fn field_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields().into_iter().map(|place| self.places[place].name.as_str())
    }

    pub fn check(&self) -> Result<(), &'static str> {
        let mut marked =
            self.formats.iter().map(|own| &own.0).chain(self.constants.iter().map(|own| &own.0));
        let has_cells = |(place, column): (usize, &Column)| {
            column.index < self.columns || (column.is_outside() && self.constant(place).is_some())
        };
        let is_whole = match self.grammar {
            Grammar::Table => self.columns > 0,
            _ => self.fields().len() == self.columns,
        };
        let in_range = self.places.iter().enumerate().all(has_cells)
            && marked.all(|&place| place < self.places.len())
            && self.formats.is_sorted_by(|earlier, later| earlier.0 < later.0)
            && self.columns.saturating_add(self.spare_fields) <= Self::MAX_COLUMNS;
        if !in_range || !is_whole {
            return Err("a column is out of range");
        }
        let is_long = |column: &Column| path::step_ends(&column.name).len() > path::MAX_STEPS;
        match &self.grammar {
            Grammar::Json { .. } if self.places.iter().any(is_long) => {
                return Err("a path may have at most 100 steps");
            }
            Grammar::Lines(templates) => templates.iter().try_for_each(Template::check)?,
            Grammar::W3c(template) => template.check()?,
            Grammar::Pattern(pattern) => {
                _ = regex_of(pattern).or(Err("a pattern that cannot be used"))?
            }
            _ => {}
        }
        match (&self.envelope, &self.grammar) {
            (Envelope::None, _) => {}
            (_, Grammar::Table | Grammar::W3c(_)) => return Err("a table has no envelope"),
            (Envelope::Records(start), _) => {
                _ = regex_of(start).or(Err("a pattern that cannot be used"))?
            }
            _ => {}
        }
        for (_, numbers) in &self.formats {
            Dialect { numbers: numbers.clone(), ..self.dialect.clone() }.check()?;
        }
        self.dialect.check()
    }
}

//! One record, as a reference reader finds it.

use brc_common::{Dialect, Layout};
use memchr::memchr;

use crate::batch::Flaw;

/// What stands at the start of some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// A whole record of `length` bytes, its line end included.
    Record { length: usize, kind: Kind },
    /// A record that goes on past these bytes, or no bytes at all.
    Incomplete,
    /// A record longer than the dialect allows. Where it ends is unknown.
    TooLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Fields,
    /// A blank line or a comment.
    Nothing,
    /// Separators and nothing else, as spreadsheets save an empty row.
    BareSeparators,
    Flawed(Flaw),
}

impl Next {
    /// Makes a flaw of a record of `fields` fields, unless they `fit`.
    pub(super) fn checking_width(self, fields: usize, fit: bool) -> Self {
        match self {
            Self::Record { length, kind: Kind::Fields } if !fit => {
                Self::Record { length, kind: Kind::Flawed(Flaw::Width(fields)) }
            }
            _ => self,
        }
    }
}

/// The fields of the record that was read last, without their quotes.
#[derive(Default)]
pub struct Record {
    pub(super) text: Vec<u8>,
    ends: Vec<usize>,
    fields: usize,
}

impl Record {
    /// Keeps to the dialect's size limit and its comments. `split` reads any other record, unless it is incomplete.
    pub(super) fn read_with(
        &mut self,
        dialect: &Dialect,
        data: &[u8],
        at_end: bool,
        split: impl FnOnce(&mut Self, &[u8], bool) -> Option<(usize, Kind)>,
    ) -> Next {
        self.text.clear();
        self.ends.clear();
        self.fields = 0;
        let over_limit = data.len() > dialect.max_record_size;
        let (data, at_end) =
            (&data[..data.len().min(dialect.max_record_size + 1)], at_end && !over_limit);
        let found = match data.first() {
            None => None,
            Some(&first) if Some(first) == dialect.comment => {
                read_line(dialect, data, at_end, |_| Kind::Nothing)
            }
            Some(_) => split(self, data, at_end),
        };
        match found {
            Some((length, kind)) => Next::Record { length, kind },
            None if over_limit => Next::TooLong,
            None => Next::Incomplete,
        }
    }

    /// How many fields there are. Only the first [`Layout::MAX_COLUMNS`] are kept.
    pub fn len(&self) -> usize {
        self.fields
    }

    pub fn is_empty(&self) -> bool {
        self.fields == 0
    }

    pub fn field(&self, index: usize) -> &[u8] {
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    pub fn fields(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.ends.len()).map(|index| self.field(index))
    }

    pub(super) fn end_field(&mut self) {
        self.fields += 1;
        if self.ends.len() < Layout::MAX_COLUMNS {
            self.ends.push(self.text.len());
        }
    }
}

/// The length of a record that is one line, and what `judge` makes of that line without its end.
pub(super) fn read_line(
    dialect: &Dialect,
    data: &[u8],
    at_end: bool,
    judge: impl FnOnce(&[u8]) -> Kind,
) -> Option<(usize, Kind)> {
    let end = memchr(dialect.line_end, data).or(at_end.then_some(data.len()))?;
    let has_stray = dialect.line_end == b'\r' && data[..end].contains(&b'\n');
    Some((
        data.len().min(end + 1),
        if has_stray { Kind::Flawed(Flaw::StrayLineFeed) } else { judge(&data[..end]) },
    ))
}

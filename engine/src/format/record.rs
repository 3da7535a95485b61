//! One record, as a reference reader finds it.

use brc_common::text::trim_blanks;
use brc_common::{Dialect, Layout, RowDoubt};
use memchr::memchr;

use super::amounts::{may_be_number, may_be_value};
use crate::batch::{Flaw, Shapes};

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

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
    /// Marks a table's record as flawed if its fields do not fit the layout, or if it may be a comment.
    pub(crate) fn checking_shape(self, record: &Record, layout: &Layout) -> Self {
        let Self::Record { length, kind: Kind::Fields } = self else { return self };
        let flaw = match record.hashed(layout) {
            Some(Hashed::Doubtful) => Flaw::Doubt(RowDoubt::Comment),
            Some(Hashed::Comment) => Flaw::Width(record.len()),
            Some(Hashed::Row) | None if !record.fits(layout) => Flaw::Width(record.len()),
            Some(Hashed::Row) | None => return self,
        };
        Self::Record { length, kind: Kind::Flawed(flaw) }
    }
}

/// What a value of JSON is, where its text alone does not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// `""`, whose cell is as empty as that of `null`.
    EmptyText,
    /// Any other string, even one that holds a number.
    Text,
    /// An array, and not a string that looks like one.
    List,
}

impl Shape {
    #[inline(always)]
    pub(super) fn note(self, shapes: &mut Shapes, row: usize) {
        match self {
            Self::EmptyText => shapes.empty_texts.insert(row),
            Self::Text => {}
            Self::List => shapes.lists.insert(row),
        }
    }
}

/// What a line that starts with `#` is, when no flag says that `#` starts a comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hashed {
    Comment,
    /// A row such as `#ff0000,1`, or a bad row such as `#ff0000,oops`.
    Row,
    /// `# a,1` has all that a row has, but the mark of a comment too.
    Doubtful,
}

/// The fields of the record that was read last, without their quotes.
#[derive(Default)]
pub struct Record {
    pub(super) text: Vec<u8>,
    ends: Vec<usize>,
    fields: usize,
    /// The wanted fields that it does not name, by ascending index.
    lacking: Vec<usize>,
    /// The wanted fields that have a shape, by their index.
    pub(super) shapes: Vec<(usize, Shape)>,
    /// It starts with `#`.
    is_hashed: bool,
    /// It starts with `# ` or `##`.
    has_lone_hash: bool,
    /// It has blanks around a quoted field.
    pub(super) is_padded: bool,
}

impl Record {
    /// Reads a record, applying the dialect's size limit and comments. `split` reads the fields, or gives `None` if the
    /// record is incomplete.
    pub(super) fn read_with(
        &mut self,
        dialect: &Dialect,
        data: &[u8],
        at_end: bool,
        split: impl FnOnce(&mut Self, &[u8], bool) -> Option<(usize, Kind)>,
    ) -> Next {
        self.read_any(dialect, data, at_end, |record, data, at_end| {
            if data.first() == dialect.comment.as_ref() {
                read_line(dialect, data, at_end, |_| Kind::Nothing)
            } else {
                split(record, data, at_end)
            }
        })
    }

    /// The same, where `split` reads the comments too.
    pub(super) fn read_any(
        &mut self,
        dialect: &Dialect,
        data: &[u8],
        at_end: bool,
        split: impl FnOnce(&mut Self, &[u8], bool) -> Option<(usize, Kind)>,
    ) -> Next {
        self.text.clear();
        self.ends.clear();
        self.lacking.clear();
        self.shapes.clear();
        (self.fields, self.is_hashed, self.is_padded) = (0, data.first() == Some(&b'#'), false);
        self.has_lone_hash = matches!(data, [b'#', b' ' | b'#', ..]);
        let over_limit = data.len() > dialect.max_record_size;
        let (data, at_end) =
            (&data[..data.len().min(dialect.max_record_size + 1)], at_end && !over_limit);
        let found = if data.is_empty() { None } else { split(self, data, at_end) };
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

    /// Whether a row of the layout may have these fields.
    pub fn fits(&self, layout: &Layout) -> bool {
        match self.fields.checked_sub(layout.columns) {
            None => layout.is_ragged && !(layout.passes_comments && self.is_hashed),
            Some(_) if !layout.dialect.has_fixed_width() => true,
            Some(more) => {
                more <= layout.spare_fields
                    && (layout.columns..self.fields)
                        .all(|index| trim_blanks(self.field(index)).is_empty())
            }
        }
    }

    /// Whether it has what rows have in the table's columns of numbers: a number in some, or a missing value in all.
    pub fn has_numbers(&self, layout: &Layout) -> bool {
        let numbers = &layout.dialect.numbers;
        let cells = || layout.number_columns.iter().map(|&index| (index, self.field(index)));
        cells().any(|(_, cell)| may_be_number(cell, numbers))
            || cells().all(|(index, cell)| index < self.fields && may_be_value(cell, numbers))
    }

    /// Judges a line that starts with `#`, if the layout looks for comments. Which columns are wanted does not matter.
    pub fn hashed(&self, layout: &Layout) -> Option<Hashed> {
        if !self.is_hashed || !layout.passes_comments {
            return None;
        }
        let is_by_blanks = !layout.dialect.has_fixed_width();
        let is_marked = self.has_lone_hash || (is_by_blanks && layout.number_columns.is_empty());
        let is_misshapen = !is_by_blanks && !self.fits(layout);
        Some(if is_misshapen || ((is_marked || is_by_blanks) && !self.has_numbers(layout)) {
            Hashed::Comment
        } else if is_marked {
            Hashed::Doubtful
        } else {
            Hashed::Row
        })
    }

    /// A field past the last is empty.
    pub fn field(&self, index: usize) -> &[u8] {
        let Some(&end) = self.ends.get(index) else { return &[] };
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    /// A field, unless fields go by name and the record lacks it.
    pub fn own_field(&self, index: usize) -> Option<&[u8]> {
        self.lacking.binary_search(&index).is_err().then(|| self.field(index))
    }

    pub fn shape(&self, index: usize) -> Option<Shape> {
        self.shapes.iter().find(|(own, _)| *own == index).map(|&(_, shape)| shape)
    }

    /// Its cell for one of a layout's places.
    pub fn cell<'a>(&'a self, layout: &'a Layout, place: usize) -> &'a [u8] {
        let column = &layout.places[place];
        let own = self.own_field(column.index).filter(|_| !column.is_outside());
        own.or_else(|| layout.constant(place)).unwrap_or_default()
    }

    pub fn fields(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.ends.len()).map(|index| self.field(index))
    }

    pub(super) fn lack_field(&mut self) {
        self.lacking.push(self.fields);
        self.end_field();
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

/// Strips the CR that belongs to a line's end, or all of them if the dialect has doubled CRs.
pub(super) fn without_returns<'a>(dialect: &Dialect, mut line: &'a [u8]) -> &'a [u8] {
    while let Some(shorter) = line.strip_suffix(b"\r") {
        line = shorter;
        if !dialect.has_doubled_returns {
            break;
        }
    }
    line
}

//! The cells of finished rows, end to end. Each is a byte for its kind and its length, and then its text.

use brc_common::text::append;

/// All are UTF-8.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Text(&'a [u8]),
    /// A number, `true` or `false`.
    Literal(&'a [u8]),
    /// A time or an interval.
    Time(&'a [u8]),
    Empty,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    Literal,
    Time,
    Empty,
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub fn text(self) -> &'a [u8] {
        match self {
            Self::Text(text) | Self::Literal(text) | Self::Time(text) => text,
            Self::Empty => &[],
        }
    }

    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Text(_) => Kind::Text,
            Self::Literal(_) => Kind::Literal,
            Self::Time(_) => Kind::Time,
            Self::Empty => Kind::Empty,
        }
    }
}

const KIND_BITS: u8 = 2;
/// In place of a length, which then follows.
const LONG: usize = u8::MAX as usize >> KIND_BITS;

/// Appends the cell whose text `write` appends. Only text can be of no bytes and not empty.
#[inline(always)]
pub(super) fn write_cell(out: &mut Vec<u8>, kind: Kind, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.push(0);
    write(out);
    let length = out.len() - start - 1;
    let kind = if length > 0 || matches!(kind, Kind::Text) { kind } else { Kind::Empty };
    out[start] = (length.min(LONG) as u8) << KIND_BITS | kind as u8;
    if length >= LONG {
        out.splice(start + 1..start + 1, (length as u32).to_le_bytes());
    }
}

#[inline(always)]
pub(super) fn copy_cell(out: &mut Vec<u8>, kind: Kind, text: &[u8]) {
    write_cell(
        out,
        kind,
        #[inline(always)]
        |out| append(out, text),
    );
}

/// Some consecutive rows of an answer.
pub struct Batch {
    /// No row comes before it.
    pub is_first: bool,
    pub columns: usize,
    pub cells: Vec<u8>,
}

impl Batch {
    /// About that of its text.
    pub fn size(&self) -> usize {
        self.cells.len()
    }

    /// Visits each cell in order, with its column.
    #[inline(always)]
    pub fn for_each_cell<'a>(&'a self, mut visit: impl FnMut(usize, Cell<'a>)) {
        let (mut rest, mut column) = (&self.cells[..], 0);
        while let Some(cell) = read_cell(&mut rest) {
            visit(column, cell);
            column = if column + 1 == self.columns { 0 } else { column + 1 };
        }
    }
}

#[inline(always)]
fn read_cell<'a>(bytes: &mut &'a [u8]) -> Option<Cell<'a>> {
    let head = *bytes.split_off_first()?;
    let length = match usize::from(head >> KIND_BITS) {
        LONG => u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?) as usize,
        short => short,
    };
    let text = bytes.split_off(..length)?;
    Some(
        match [Kind::Text, Kind::Literal, Kind::Time, Kind::Empty]
            [usize::from(head) % (1 << KIND_BITS)]
        {
            Kind::Text => Cell::Text(text),
            Kind::Literal => Cell::Literal(text),
            Kind::Time => Cell::Time(text),
            Kind::Empty => Cell::Empty,
        },
    )
}

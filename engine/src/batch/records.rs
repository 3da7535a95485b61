//! The records of a batch, with the cells that are wanted of them.

use brc_common::Layout;

use super::cells::{Arena, Cells, MARGIN, Spans};
use super::rows::{ROWS, RowSet};

/// A batch ends with the first record that reaches this far, so that it stays in the cache.
pub const BATCH_BYTES: usize = 32 << 10;
/// Flags a span's start as an offset into the arena, not the input. Closing the batch removes the flag.
pub const IN_ARENA: u32 = 1 << 31;

/// Where a row is in the input. Earlier rows have lesser places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: u64,
    /// The row's byte offset in the file's text.
    pub offset: u64,
}

/// The places of a batch's rows.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub first: Place,
    pub offsets: &'a [u32; ROWS + 1],
}

impl Places<'_> {
    #[inline(always)]
    pub fn of(self, row: usize) -> Place {
        Place { offset: self.first.offset + u64::from(self.offsets[row]), ..self.first }
    }
}

/// A batch that a format is filling. Every record takes a row, even a blank line, so rows keep the input's order.
pub struct Records {
    pub count: usize,
    /// Where each record starts, followed by where the last one ends.
    pub starts: [u32; ROWS + 1],
    /// How many records a kernel saw to be one line each.
    pub single_lines: usize,
    /// The records that have cells.
    pub rows: RowSet,
    /// The rows that lack their last fields.
    pub short: RowSet,
    /// The rows in which a kernel saw that no quoted field holds a whole row.
    pub cleared: RowSet,
    /// Each wanted field once, by ascending index.
    pub fields: Vec<(usize, Spans)>,
    /// For each of `fields`, the records that do not have that name. Their cells are empty.
    pub lacking: Vec<RowSet>,
    /// For each field, the records whose JSON value cannot be told from the cell's text alone.
    pub shapes: Vec<Shapes>,
    pub arena: Arena,
    constants: Vec<Constant>,
    /// For each column of the plan, where it is among the fields and then the constants.
    slots: Vec<usize>,
    /// A copy of the batch's text, for when the input cannot be used in place. See `close`.
    copy: Vec<u8>,
}

#[derive(Clone, Copy, Default)]
pub struct Shapes {
    /// The rows whose value is `""`. Their cells are empty, as those of `null` are.
    pub empty_texts: RowSet,
    pub lists: RowSet,
}

/// A column whose cell comes from the file's path, except in rows that have a field of that name.
struct Constant {
    cell: Vec<u8>,
    /// The index in `fields` of the field that overrides the constant, if there is one.
    own: Option<usize>,
    spans: Spans,
}

#[derive(Clone, Copy)]
pub struct Batch<'a> {
    text: &'a [u8],
    records: &'a Records,
}

impl Records {
    pub fn new(layout: &Layout) -> Self {
        let wanted: Vec<usize> =
            layout.fields().into_iter().map(|place| layout.places[place].index).collect();
        let (mut slots, mut constants) = (Vec::new(), Vec::new());
        for (place, column) in layout.places.iter().enumerate() {
            let own = wanted.binary_search(&column.index).ok();
            let constant = layout.constant(place);
            slots
                .push(own.filter(|_| constant.is_none()).unwrap_or(wanted.len() + constants.len()));
            constants.extend(constant.map(|cell| Constant {
                cell: cell.into(),
                own,
                spans: Spans::EMPTY,
            }));
        }
        Self {
            count: 0,
            single_lines: 0,
            starts: [0; _],
            rows: RowSet::EMPTY,
            short: RowSet::EMPTY,
            cleared: RowSet::EMPTY,
            lacking: vec![RowSet::EMPTY; wanted.len()],
            shapes: vec![Shapes::default(); wanted.len()],
            fields: wanted.into_iter().map(|index| (index, Spans::EMPTY)).collect(),
            arena: Arena::default(),
            constants,
            slots,
            copy: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        (self.count, self.rows, self.short) = (0, RowSet::EMPTY, RowSet::EMPTY);
        (self.cleared, self.single_lines) = (RowSet::EMPTY, 0);
        self.lacking.fill(RowSet::EMPTY);
        self.shapes.fill(Shapes::default());
        self.arena.clear();
    }

    /// The length in bytes of the records so far.
    #[inline(always)]
    pub fn length(&self) -> usize {
        self.starts[self.count] as usize
    }

    pub fn is_full(&self) -> bool {
        self.count == ROWS || self.length() >= BATCH_BYTES
    }

    /// Ends the batch that starts at `start` in `data`.
    ///
    /// All cells must lie in one text with margins. So the records are copied if they are too near an edge of `data`,
    /// or if some cells are in the arena.
    pub fn close<'a>(&'a mut self, data: &'a [u8], start: usize) -> Batch<'a> {
        self.fill_constants();
        let (length, extra) = (self.length(), self.arena.used());
        let in_place =
            start.checked_sub(MARGIN).and_then(|first| data.get(first..start + length + MARGIN));
        if let Some(text) = in_place.filter(|_| extra.is_empty()) {
            return Batch { text, records: self };
        }
        self.copy.clear();
        for part in [&[0; MARGIN], &data[start..start + length], extra, &[0; MARGIN]] {
            self.copy.extend_from_slice(part);
        }
        let constants = self.constants.iter_mut().map(|constant| &mut constant.spans);
        for spans in self.fields.iter_mut().map(|(_, spans)| spans).chain(constants) {
            for start in &mut spans.starts[..self.count] {
                *start =
                    if *start >= IN_ARENA { *start - IN_ARENA + length as u32 } else { *start };
            }
        }
        Batch { text: &self.copy, records: self }
    }

    /// A batch whose cells lie in the text of another.
    pub fn within<'a>(&'a self, cells: Cells<'a>) -> Batch<'a> {
        Batch { text: cells.text, records: self }
    }

    fn fill_constants(&mut self) {
        for Constant { cell, own, spans } in &mut self.constants {
            let start = if cell.is_empty() { 0 } else { IN_ARENA | self.arena.push(cell) };
            *spans = Spans { starts: [start; _], lengths: [cell.len() as u32; _] };
            let Some(slot) = *own else { continue };
            let (_, own) = &self.fields[slot];
            for row in self.rows.without(self.lacking[slot]) {
                spans.set(row, own.starts[row], own.lengths[row]);
            }
        }
    }

    /// Gives a row the cells that the reference reader found.
    pub fn put<'a>(&mut self, row: usize, cell: impl Fn(usize) -> Option<&'a [u8]>) {
        self.rows.insert(row);
        for ((index, spans), lacking) in self.fields.iter_mut().zip(&mut self.lacking) {
            let cell = cell(*index);
            if cell.is_some() {
                lacking.remove(row)
            } else {
                lacking.insert(row)
            }
            match cell.unwrap_or_default() {
                [] => spans.set(row, 0, 0),
                text => spans.set(row, IN_ARENA | self.arena.push(text), text.len() as u32),
            }
        }
    }

    /// Says that a record has no cells.
    pub fn put_nothing(&mut self, row: usize) {
        self.fields.iter_mut().for_each(|(_, spans)| spans.set(row, 0, 0));
    }
}

impl<'a> Batch<'a> {
    /// The records that have cells. Spans past the last record mean nothing.
    pub fn rows(self) -> RowSet {
        self.records.rows
    }

    /// The rows that lack their last fields.
    pub fn short_rows(self) -> RowSet {
        self.records.short
    }

    /// The rows in which a quoted field may hold a whole row.
    pub fn suspect_rows(self) -> RowSet {
        self.records.rows.without(self.records.cleared)
    }

    /// Where each record starts, followed by where the last one ends.
    pub fn starts(self) -> &'a [u32] {
        &self.records.starts[..=self.records.count]
    }

    /// What the cells of every column lie in.
    pub fn text(self) -> &'a [u8] {
        self.text
    }

    #[inline]
    pub fn column(self, column: usize) -> Cells<'a> {
        let (Records { fields, constants, .. }, slot) = (self.records, self.records.slots[column]);
        let spans =
            fields.get(slot).map_or_else(|| &constants[slot - fields.len()].spans, |own| &own.1);
        Cells { text: self.text, spans }
    }

    /// The records that have a column, even if its cell is empty.
    pub fn having(self, column: usize) -> RowSet {
        let lacking = self.records.lacking.get(self.records.slots[column]);
        self.rows().without(lacking.copied().unwrap_or_default())
    }

    pub fn shapes(self, column: usize) -> Shapes {
        let (Records { fields, constants, shapes, .. }, slot) =
            (self.records, self.records.slots[column]);
        let field =
            slot.checked_sub(fields.len()).map_or(Some(slot), |constant| constants[constant].own);
        field.map_or_else(Shapes::default, |field| shapes[field])
    }

    pub fn places(self, first: Place) -> Places<'a> {
        Places { first, offsets: &self.records.starts }
    }

    /// The input from the start of one record to that of another.
    pub fn input(self, from: usize, to: usize) -> &'a [u8] {
        &self.text[MARGIN..][self.records.starts[from] as usize..self.records.starts[to] as usize]
    }

    /// How many lines it has, if that is known without counting.
    pub fn lines(self) -> Option<u64> {
        (self.records.single_lines == self.records.count).then_some(self.records.count as u64)
    }

    pub fn whole_input(self) -> &'a [u8] {
        self.input(0, self.records.count)
    }
}

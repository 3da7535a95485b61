//! Makes cells of the parts of keys, and joins those as [`brc_common::text::key`] defines.

use brc_common::Decimal;
use brc_common::text::key;

use crate::batch::{Cells, MARGIN, Numbers, ROWS, RowSet, Spans, Texts, Vector};

/// Room for the parts that are numbers, in the form that is quickest to make.
#[derive(Default)]
pub struct NumberCells(Vec<Texts>);

impl NumberCells {
    /// The cells of each part, and those of `rows` that have such cells. Equal cells mean equal values, but `2.5`
    /// and `2.50` have different ones.
    pub fn cells<'a>(
        &'a mut self,
        parts: &[Vector<'a>],
        mut rows: RowSet,
    ) -> (Vec<Cells<'a>>, RowSet) {
        for (numbers, out) in numbers_among(parts, &mut self.0) {
            write_words(numbers, rows.end(), out);
            rows = rows.without(numbers.present().without(numbers.short));
        }
        (cells_of(parts, &self.0), rows)
    }
}

#[derive(Default)]
pub struct Joiner {
    /// For each part, its cells if it is a number.
    numbers: Vec<Texts>,
    written: Vec<u8>,
    joined: Texts,
}

impl Joiner {
    /// The keys of some rows, as a table holds them.
    pub fn join<'a>(&'a mut self, parts: &[Vector<'a>], rows: RowSet) -> Cells<'a> {
        for (numbers, out) in numbers_among(parts, &mut self.numbers) {
            write_numbers(numbers, rows, &mut self.written, out);
        }
        let cells = cells_of(parts, &self.numbers);
        if let [only] = cells[..] {
            return only;
        }
        if !join_short(&cells, rows, &mut self.joined) {
            join_any(&cells, rows, &mut self.joined);
        }
        self.joined.cells()
    }
}

/// Each part that is a number, with the room for its cells.
fn numbers_among<'a>(
    parts: &'a [Vector<'a>],
    rooms: &'a mut Vec<Texts>,
) -> impl Iterator<Item = (&'a Numbers, &'a mut Texts)> {
    rooms.resize_with(parts.len(), Texts::default);
    parts.iter().zip(rooms).filter_map(|(part, room)| match part {
        Vector::Numbers(numbers) => Some((*numbers, room)),
        Vector::Texts(..) | Vector::Truths(_) => None,
    })
}

fn cells_of<'a>(parts: &[Vector<'a>], numbers: &'a [Texts]) -> Vec<Cells<'a>> {
    let cells = |(part, own): (&Vector<'a>, &'a Texts)| match part {
        Vector::Numbers(_) => own.cells(),
        Vector::Texts(..) | Vector::Truths(_) => part.cells(),
    };
    parts.iter().zip(numbers).map(cells).collect()
}

/// Gives each short number before row `end` its mantissa and its scale as its cell, and any other an empty one.
fn write_words(numbers: &Numbers, end: usize, Texts { arena, spans }: &mut Texts) {
    const ROOM: usize = 16;
    const LENGTH: usize = size_of::<i64>() + size_of::<i16>();
    static SPANS: Spans = {
        let (mut starts, mut row) = ([0; ROWS], 0);
        while row < ROWS {
            starts[row] = (row * ROOM) as u32;
            row += 1;
        }
        Spans { starts, lengths: [LENGTH as u32; _] }
    };
    arena.clear();
    let rooms = &mut arena.room(ROWS * ROOM).as_chunks_mut::<ROOM>().0[..end];
    for ((room, mantissa), scale) in rooms.iter_mut().zip(&numbers.mantissas).zip(&numbers.scales) {
        room[..size_of::<i64>()].copy_from_slice(&mantissa.to_le_bytes());
        room[size_of::<i64>()..LENGTH].copy_from_slice(&scale.to_le_bytes());
    }
    spans.clone_from(&SPANS);
    RowSet::before(end).without(numbers.short).each(|row| spans.lengths[row] = 0);
}

/// Gives each number of `rows` the cell that it has in a key. A missing one has the empty cell.
fn write_numbers(numbers: &Numbers, rows: RowSet, written: &mut Vec<u8>, out: &mut Texts) {
    out.clear();
    written.clear();
    let mut write = |row: usize, number: &Decimal| {
        let start = written.len();
        key::write_number(number, written);
        out.spans.set(row, start as u32, (written.len() - start) as u32);
    };
    rows.and(numbers.short).each(|row| write(row, &numbers.get(row).into()));
    numbers.long_among(rows).for_each(|(row, number)| write(row, &number.into()));
    numbers.huge_among(rows).for_each(|(row, number)| write(row, number));
    out.arena.push(written);
}

/// Joins cells that are all short, in rooms of one size, if most rows are wanted. Returns whether it did.
fn join_short(parts: &[Cells], rows: RowSet, Texts { arena, spans }: &mut Texts) -> bool {
    const CELL: usize = 16;
    const ROOM: usize = 64;
    let end = rows.end();
    let is_short = |part: &Cells| {
        part.spans.lengths[..end].iter().fold(0, |longest, &length| length.max(longest))
            <= CELL as u32
    };
    if parts.len() * (CELL + 1) > ROOM || 2 * rows.size() < end || !parts.iter().all(is_short) {
        return false;
    }
    let rooms = &mut arena.room(ROWS * ROOM).as_chunks_mut::<ROOM>().0[..ROWS];
    *spans = Spans { starts: std::array::from_fn(|row| (row * ROOM) as u32), lengths: [0; _] };
    for (number, cells) in (1..).zip(parts) {
        let prefix = u32::from(number < parts.len());
        for (row, room) in rooms[..end].iter_mut().enumerate() {
            let out = &mut room[(spans.lengths[row] as usize).min(ROOM - CELL - 1)..];
            out[0] = cells.length(row) as u8;
            out[prefix as usize..][..CELL].copy_from_slice(cells.head::<CELL>(row));
        }
        for (length, added) in spans.lengths[..end].iter_mut().zip(&cells.spans.lengths) {
            *length += prefix + added;
        }
    }
    true
}

/// Gives each row room for its key, and then fills those a column at a time.
fn join_any(parts: &[Cells], rows: RowSet, Texts { arena, spans }: &mut Texts) {
    let (mut sizes, mut total) = ([0; ROWS], 0);
    for cells in parts {
        for (size, &length) in sizes.iter_mut().zip(&cells.spans.lengths) {
            *size = length.wrapping_add(*size);
        }
    }
    // Copies run past their ends, but not into the next key.
    let spare = parts.len() * key::MAX_LENGTH_BYTES + MARGIN / 2;
    spans.lengths = [0; _];
    rows.each(|row| {
        spans.starts[row] = total as u32;
        total += sizes[row] as usize + spare;
    });
    let room = arena.room(total);
    for (number, cells) in (1..).zip(parts) {
        let is_last = number == parts.len();
        rows.each(
            #[inline(always)]
            |row| {
                let out = &mut room[(spans.starts[row] + spans.lengths[row]) as usize..];
                let prefix = if is_last { 0 } else { key::write_length(out, cells.length(row)) };
                cells.copy_to(row, &mut out[prefix..]);
                spans.lengths[row] += (prefix + cells.length(row)) as u32;
            },
        );
    }
}

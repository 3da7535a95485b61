//! Makes each row's key: the cells of its key columns, as [`brc_common::text::key`] joins them.

use brc_common::Dialect;
use brc_common::text::key;

use super::context::Context;
use super::node::{Nodes, evaluate};
use crate::batch::{Batch, Cells, Fault, Flaw, MARGIN, ROWS, RowSet, Spans, Texts};

pub struct Keys {
    /// By their nodes.
    parts: Vec<usize>,
    /// Not used for one part, which is a key as it stands.
    joined: Texts,
}

impl Keys {
    pub fn new(parts: Vec<usize>) -> Self {
        Self { parts, joined: Texts::default() }
    }

    /// Returns the rows that have a key.
    pub fn make(&mut self, nodes: &mut Nodes, context: &mut Context, rows: RowSet) -> RowSet {
        let rows = self.parts.iter().fold(rows, |rows, &part| evaluate(nodes, part, context, rows));
        if self.parts.len() < 2 {
            return rows;
        }
        let parts: Vec<Cells> =
            self.parts.iter().map(|&part| nodes[part].vector(context.batch).cells()).collect();
        if self.join_short(&parts, rows) { rows } else { self.join(&parts, context, rows) }
    }

    pub fn cells<'a>(&'a self, nodes: &'a Nodes, batch: Batch<'a>) -> Cells<'a> {
        match self.parts[..] {
            [only] => nodes[only].vector(batch).cells(),
            _ => self.joined.cells(),
        }
    }

    /// Joins cells that are all short, in rooms of one size. Returns whether they were.
    fn join_short(&mut self, parts: &[Cells], rows: RowSet) -> bool {
        const CELL: usize = 16;
        const ROOM: usize = 64;
        let end = rows.end();
        let is_short = |part: &Cells| {
            part.spans.lengths[..end].iter().fold(0, |longest, &length| length.max(longest))
                <= CELL as u32
        };
        if parts.len() * (CELL + 1) > ROOM || !parts.iter().all(is_short) {
            return false;
        }
        let Texts { arena, spans } = &mut self.joined;
        let rooms = &mut arena.room(ROWS * ROOM).as_chunks_mut::<ROOM>().0[..ROWS];
        *spans = Spans { starts: std::array::from_fn(|row| (row * ROOM) as u32), lengths: [0; _] };
        for (number, part) in (1..).zip(parts) {
            let (cells, prefix) = (part, u32::from(number < parts.len()));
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
    fn join(&mut self, parts: &[Cells], context: &mut Context, mut rows: RowSet) -> RowSet {
        let (end, mut sizes) = (rows.end(), [0u64; ROWS]);
        for part in parts {
            for (size, &length) in sizes[..end].iter_mut().zip(&part.spans.lengths) {
                *size += u64::from(length) + key::MAX_LENGTH_BYTES as u64;
            }
        }
        let (Texts { arena, spans }, mut total) = (&mut self.joined, 0);
        for (row, &size) in sizes[..end].iter().enumerate() {
            spans.set(row, total as u32, 0);
            if size <= Dialect::RECORD_SIZE_LIMIT as u64 {
                // Copies run past their ends, but not into the next key.
                total += size as usize + MARGIN / 2;
            } else if rows.contains(row) {
                rows.remove(row);
                context.findings.add(row, Fault::Record(Flaw::KeyTooLong));
            }
        }
        let room = arena.room(total);
        for (number, part) in (1..).zip(parts) {
            let (cells, is_last) = (part, number == parts.len());
            rows.each(
                #[inline(always)]
                |row| {
                    let out = &mut room[(spans.starts[row] + spans.lengths[row]) as usize..];
                    let prefix =
                        if is_last { 0 } else { key::write_length(out, cells.length(row)) };
                    cells.copy_to(row, &mut out[prefix..]);
                    spans.lengths[row] += (prefix + cells.length(row)) as u32;
                },
            );
        }
        rows
    }
}

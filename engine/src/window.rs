//! Works out the calls of a window, over rows that are sorted by its partitions and its order.
//!
//! No partition is held in memory. Each edge of a frame is a cursor of its own, which only ever moves forward:
//!
//! ```text
//! rows     a a a a a a b b b
//!            ^   ^ ^   ^
//!            |   | |   the scout has found where the partition ends
//!            |   | rows enter the frame here
//!            |   the row whose values are worked out
//!            rows leave the frame here
//! ```

use std::borrow::Cow;
use std::ops::Range;

use brc_common::plan::{Edge, Expr, Given, Program, Window, WindowCall, WindowFunction};
use brc_common::scalar::{Datum, Refusal, Running};
use brc_common::table::records::read_record;
use brc_common::table::{Cell, cells, raw_cells, write_value};
use brc_common::text::append;
use brc_common::time::Zone;
use brc_common::{Holding, Problem, Result, Value};

/// The key of each record: whether its row starts a new partition, starts a new set of peers, or continues the last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Break {
    Partition,
    Peers,
    None,
}

/// Reads the block with an index, or gives `None` past the last. Blocks have whole records.
pub type ReadBlock<'a> = &'a dyn Fn(usize) -> Result<Option<Cow<'a, [u8]>>>;

struct Cursor<'a> {
    blocks: ReadBlock<'a>,
    next_block: usize,
    block: Cow<'a, [u8]>,
    /// The row whose record starts at `at`, or at the start of the next block.
    row: u64,
    at: usize,
}

impl<'a> Cursor<'a> {
    fn new(blocks: ReadBlock<'a>) -> Self {
        Self { blocks, next_block: 0, block: Cow::default(), row: 0, at: 0 }
    }

    /// The key and the cells of a row that is not before the last one asked for. Past the end, both are empty.
    #[inline(always)]
    fn seek(&mut self, row: u64) -> Result<(&[u8], &[u8])> {
        loop {
            match read_record(&self.block[self.at..]).map(|(.., length)| length) {
                Some(_) if self.row >= row => break,
                Some(length) => (self.row, self.at) = (self.row + 1, self.at + length),
                None => {
                    let Some(block) = (self.blocks)(self.next_block)? else { break };
                    (self.block, self.at, self.next_block) = (block, 0, self.next_block + 1);
                }
            }
        }
        let (key, cells, _) = read_record(&self.block[self.at..]).unwrap_or_default();
        Ok((key, cells))
    }

    /// The first row from `row` on that starts a break of kind `least` or a stronger one. A partition is the strongest.
    fn find(&mut self, mut row: u64, least: Break) -> Result<u64> {
        while self.seek(row)?.0.first().is_some_and(|&own| own > least as u8) {
            row += 1;
        }
        Ok(row)
    }
}

#[inline(always)]
fn argument(row: &[u8], column: Option<usize>) -> Option<Datum<'_>> {
    column.map(|column| cells(row).nth(column).map_or(Datum::Null, Cell::datum))
}

/// Where a row is.
struct Position {
    row: u64,
    partition: Range<u64>,
    peers: Range<u64>,
    dense_rank: u64,
}

struct CallState<'a> {
    call: WindowCall,
    entering: Cursor<'a>,
    leaving: Cursor<'a>,
    /// The rows in the current frame, and their running statistic. `value` is its result.
    frame: Option<(Range<u64>, Running)>,
    value: Option<Value>,
    /// For `lag` and `lead`, the cell of the other row, which is used instead of `value`.
    shifted: Vec<u8>,
}

impl CallState<'_> {
    /// `cells` are the row's own.
    #[inline(always)]
    fn advance(&mut self, at: &Position, cells: &[u8], room: usize) -> Result<()> {
        let WindowCall { function, frame, argument: first, second } = self.call;
        let Position { row, partition, peers, dense_rank } = at;
        let function = match function {
            WindowFunction::Aggregate(function) => function,
            WindowFunction::RowNumber => return self.count(row - partition.start + 1),
            WindowFunction::Rank => return self.count(peers.start - partition.start + 1),
            WindowFunction::DenseRank => return self.count(*dense_rank),
            WindowFunction::Shifted(rows) => {
                let (cells, column) =
                    match row.checked_add_signed(rows).filter(|other| partition.contains(other)) {
                        Some(other) => (self.entering.seek(other)?.1, first),
                        None => (cells, second),
                    };
                self.shifted.clear();
                match column.and_then(|column| raw_cells(cells).nth(column)) {
                    Some(cell) => append(&mut self.shifted, cell),
                    None => Cell::Null.write(&mut self.shifted),
                }
                return Ok(());
            }
        };
        let edge = |edge, of: fn(&Range<u64>) -> u64, past: i64| match edge {
            Edge::Partition => of(partition),
            Edge::Peers => of(peers),
            Edge::Row(rows) => row
                .saturating_add_signed(rows.saturating_add(past))
                .clamp(partition.start, partition.end),
        };
        let start = edge(frame.start, |rows| rows.start, 0);
        let end = edge(frame.end, |rows| rows.end, 1).max(start);
        self.frame.take_if(|(held, _)| *row == partition.start || held.end < start);
        if self.frame.as_ref().is_some_and(|(held, _)| *held == (start..end)) {
            return Ok(());
        }
        let slides = frame.start != Edge::Partition;
        let (held, running) =
            self.frame.get_or_insert_with(|| (start..start, Running::new(function, slides)));
        for other in held.start..start {
            let (_, cells) = self.leaving.seek(other)?;
            running.remove(
                &argument(cells, first).unwrap_or(Datum::Null),
                argument(cells, second).as_ref(),
            );
        }
        for other in held.end..end {
            let (_, cells) = self.entering.seek(other)?;
            running.add(
                &argument(cells, first).unwrap_or(Datum::Null),
                argument(cells, second).as_ref(),
            );
            if running.bytes() > room {
                return Err(
                    Problem::TooLargeToHold { what: Holding::Frame, limit: room as u64 }.into()
                );
            }
        }
        (*held, self.value) = (start..end, running.value());
        Ok(())
    }

    fn datum(&self) -> Datum<'_> {
        cells(&self.shifted).next().map_or_else(|| self.value.clone().into(), Cell::datum)
    }

    #[inline(always)]
    fn write(&self, out: &mut Vec<u8>) {
        match &self.value {
            Some(value) => write_value(value, out),
            None if self.shifted.is_empty() => Cell::Null.write(out),
            None => append(out, &self.shifted),
        }
    }

    fn count(&mut self, count: u64) -> Result<()> {
        self.value = Some(Value::Count(count));
        Ok(())
    }
}

/// Hands each row of some whole partitions to `emit`, with the window's outputs. Its frames may take `room` bytes.
pub fn evaluate<'a>(
    window: &Window,
    zone: Option<&Zone>,
    blocks: ReadBlock<'a>,
    room: usize,
    emit: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let state = |&call| CallState {
        call,
        entering: Cursor::new(blocks),
        leaving: Cursor::new(blocks),
        frame: None,
        value: None,
        shifted: Vec::new(),
    };
    let mut states: Vec<_> = window.calls.iter().map(state).collect();
    let program = |expr| Program::new(expr, zone).expect("the plan has passed its check");
    let outputs: Vec<_> = window.outputs.iter().map(|own| own.as_ref().map(program)).collect();
    let [mut current, mut partitions, mut peers] = [(); _].map(|()| Cursor::new(blocks));
    let (mut at, mut out) =
        (Position { row: 0, partition: 0..0, peers: 0..0, dense_rank: 0 }, Vec::new());
    let has_peers = window.calls.iter().any(WindowCall::needs_peers);
    let room = room / states.len().max(1);
    while let ([_, ..], own) = current.seek(at.row)? {
        if at.row == at.partition.end {
            (at.partition, at.dense_rank) =
                (at.row..partitions.find(at.row + 1, Break::Partition)?, 0);
        }
        if at.row == at.peers.end {
            let end =
                if has_peers { peers.find(at.row + 1, Break::Peers)? } else { at.partition.end };
            (at.peers, at.dense_rank) = (at.row..end, at.dense_rank + 1);
        }
        states.iter_mut().try_for_each(|state| state.advance(&at, own, room))?;
        let state_of = |expr: &Expr| match *expr {
            Expr::Given(Given::Window { call, .. }) => Some(&states[call]),
            _ => None,
        };
        out.clear();
        for (cell, output) in raw_cells(own).zip(&outputs) {
            match output.as_ref().map(|program| (program, state_of(program.expr))) {
                None => append(&mut out, cell),
                Some((_, Some(state))) => state.write(&mut out),
                Some((program, None)) => {
                    let leaf = |leaf: &Expr| {
                        Ok(state_of(leaf).map_or(Datum::Null, |own| own.datum().into_owned()))
                    };
                    match program.run::<Refusal>(&leaf)?.into_value() {
                        Some(value) => write_value(&value, &mut out),
                        None => Cell::Null.write(&mut out),
                    }
                }
            }
        }
        emit(&out)?;
        at.row += 1;
    }
    Ok(())
}

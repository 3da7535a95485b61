//! What the formats share whose records are lines, and whose columns go by name.

mod index;
mod members;
mod names;
mod quotes;
mod unescape;

use brc_common::text::without_cr;
use brc_common::{Dialect, Layout};
use index::LineIndex;
pub use index::{Marked, Marker, Marks, MarksLeft, Surroundings};
pub use members::Members;
pub use names::{Ending, EndingFilter, NameLists};
pub use quotes::{Lag, Quotes, string_end};
pub use unescape::{Escapes, unescape};

use super::contract::Format;
use super::record::{BYTE_ORDER_MARK, Kind, Next, Record, read_line};
use crate::batch::{Arena, IN_ARENA, Records, RowSet, Spans};
use crate::simd::{Kernel, Routine, Simd};

pub trait LineSyntax: Send + 'static {
    type Marker: Marker;

    /// The reference reader. Puts each wanted field of a line that is not empty into `record`.
    fn read(&mut self, line: &[u8], record: &mut Record) -> Kind;

    /// Judges a comment line. Most formats ignore it, but a W3C log checks its `#Fields:` lines.
    fn read_comment(&self, _line: &[u8]) -> Kind {
        Kind::Nothing
    }

    /// A new marker, in the state for the start of a line.
    fn marker(&self) -> Self::Marker;

    /// The kernel. Gives cells to those of `rows` that it can prove well-formed, and returns them.
    /// It must be `#[inline(always)]`.
    fn fill<S: Simd>(
        &mut self,
        simd: S,
        marked: Marked,
        rows: RowSet,
        records: &mut Records,
    ) -> RowSet;
}

pub struct Named<L> {
    syntax: L,
    dialect: Dialect,
    record: Record,
    index: LineIndex,
}

impl<L: LineSyntax> Named<L> {
    pub fn boxed(layout: &Layout, syntax: L) -> Box<dyn Format> {
        let dialect = layout.dialect.clone();
        Box::new(Self { syntax, dialect, record: Record::default(), index: LineIndex::default() })
    }
}

impl<L: LineSyntax> Format for Named<L> {
    fn read(&mut self, data: &[u8], at_end: bool) -> Next {
        let Self { syntax, dialect, record, .. } = self;
        record.read_any(dialect, data, at_end, |record, data, at_end| {
            read_line(dialect, data, at_end, |line| match without_cr(without_lead(line)) {
                [] => Kind::Nothing,
                line if line.first() == dialect.comment.as_ref() => syntax.read_comment(line),
                line => syntax.read(line, record),
            })
        })
    }

    fn record(&self) -> &Record {
        &self.record
    }

    fn scan(&mut self, kernel: Kernel, text: &[u8], records: &mut Records) -> RowSet {
        // The markers know only LF, as hardly any log has CR alone.
        if self.dialect.line_end != b'\n' {
            return RowSet::EMPTY;
        }
        kernel.run(Scan { kernel, format: self, text, records }).unwrap_or_default()
    }
}

struct Scan<'a, L> {
    kernel: Kernel,
    format: &'a mut Named<L>,
    text: &'a [u8],
    records: &'a mut Records,
}

impl<L: LineSyntax> Routine for Scan<'_, L> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self { kernel, format: Named { syntax, dialect, index, .. }, text, records } = self;
        let first = records.count;
        index.find_lines(simd, syntax.marker(), dialect, text, records);
        let found = first..records.count;
        records.single_lines += found.len();
        let usual = index.settle(simd, dialect, text, first, records);
        let rows = syntax.fill(simd, index.marked(kernel, text), usual, records);
        records.rows = records.rows.or(rows);
        RowSet::within(found).without(rows)
    }
}

/// Strips what may precede a file's first line: a byte-order mark, or the NULs that truncation left. Any line may have
/// them, as files get concatenated.
pub fn without_lead(line: &[u8]) -> &[u8] {
    let line = &line[line.iter().take_while(|&&byte| byte == 0).count()..];
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)
}

/// Gives a row a cell that is not in the input as it stands.
pub fn put_in_arena(arena: &mut Arena, spans: &mut Spans, row: usize, cell: &[u8]) {
    let start = if cell.is_empty() { 0 } else { IN_ARENA | arena.push(cell) };
    spans.set(row, start, cell.len() as u32);
}

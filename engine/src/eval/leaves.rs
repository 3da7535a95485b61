//! The nodes that use no other: columns, and constants.

use brc_common::NumberError;
use brc_common::plan::Literal;
use brc_common::scalar::{Storage, Time};
use brc_common::text::looks::{has_leading_zero, is_code};
use brc_common::text::spelling::{Spelling, decode};
use brc_common::text::trim_blanks;
use brc_common::time::TimeError;
use encoding_rs::UTF_8;

use super::context::Context;
use super::node::{Node, Nodes};
use super::numbers::NumberColumn;
use super::times::TimeColumn;
use crate::batch::{BadCell, Batch, Cells, Fault, Numbers, ROWS, RowSet, Texts, Vector};
use crate::simd::{CHUNK, Routine, Simd};

/// Cells as they are written.
pub struct TextLeaf {
    column: usize,
    spelling: Spelling,
    may_be_missing: bool,
    present: RowSet,
}

impl TextLeaf {
    pub fn new(column: usize, spelling: Spelling, may_be_missing: bool) -> Self {
        Self { column, spelling, may_be_missing, present: RowSet::EMPTY }
    }
}

impl Node for TextLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        let cells = context.batch.column(self.column);
        self.present = if self.may_be_missing { context.parser.present(cells, rows) } else { rows };
        if self.spelling.encoding.is_some() {
            for row in self.present.filter(|row| !self.spelling.can_decode(cells.get(row))) {
                context.findings.add(row, Fault::Cell(self.column, BadCell::Encoding));
            }
        }
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        Vector::Texts(batch.column(self.column), self.present)
    }
}

/// Cells in UTF-8. They are copied only if some are written otherwise.
pub struct FilledLeaf {
    column: usize,
    spelling: Spelling,
    present: RowSet,
    decoded: Texts,
    is_decoded: bool,
}

impl FilledLeaf {
    pub fn new(column: usize, spelling: Spelling) -> Self {
        Self {
            column,
            spelling,
            present: RowSet::EMPTY,
            decoded: Texts::default(),
            is_decoded: false,
        }
    }
}

/// Finds the rows whose cells are not empty, and those of them that may not be ASCII.
struct Classify<'a>(Cells<'a>, RowSet);

impl Routine for Classify<'_> {
    type Output = (RowSet, RowSet);

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let (Self(cells, rows), mut classes) = (self, [0; ROWS]);
        rows.each(
            #[inline(always)]
            |row| {
                let (length, plain) =
                    (cells.length(row), simd.non_ascii(cells.head(row)).trailing_zeros() as usize);
                let is_odd = plain < length && (plain < CHUNK || !cells.get(row).is_ascii());
                classes[row] = u8::from(length > 0) + u8::from(is_odd);
            },
        );
        (rows.without(RowSet::matching(simd, &classes, 0)), RowSet::matching(simd, &classes, 2))
    }
}

impl Node for FilledLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        let (cells, encoding) = (context.batch.column(self.column), self.spelling.encoding);
        let slowly = || {
            (
                rows.filter(|row| cells.length(row) > 0),
                rows.filter(|row| !cells.get(row).is_ascii()),
            )
        };
        let odd;
        (self.present, odd) =
            context.parser.kernel.run(Classify(cells, rows)).unwrap_or_else(slowly);
        if !self.spelling.is_exact {
            // As a key, a cell of blanks is the empty one.
            self.present = self.present.filter(
                #[inline(always)]
                |row| !trim_blanks(cells.get(row)).is_empty(),
            );
        }
        self.present = self.present.or(rows.and(context.batch.shapes(self.column).empty_texts));
        let may_be_utf8 = encoding.is_none_or(|encoding| encoding == UTF_8);
        let odd = odd.filter(|row| !may_be_utf8 || str::from_utf8(cells.get(row)).is_err());
        self.is_decoded = !odd.is_empty();
        if self.is_decoded {
            self.decoded.clear();
            self.present.without(odd).each(|row| self.decoded.copy(row, cells));
            for row in odd {
                match decode(cells.get(row), encoding) {
                    Some(text) => self.decoded.set(row, text.as_bytes()),
                    None => context.findings.add(row, Fault::Cell(self.column, BadCell::Encoding)),
                }
            }
        }
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        Vector::Texts(
            if self.is_decoded { self.decoded.cells() } else { batch.column(self.column) },
            self.present,
        )
    }
}

/// The cells of JSON that are arrays.
pub struct ListLeaf(pub usize);

impl Node for ListLeaf {
    fn run(&mut self, _: &mut Context, _: &mut Nodes, _: RowSet) {}

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        Vector::Texts(batch.column(self.0), batch.shapes(self.0).lists)
    }
}

pub struct NumberLeaf {
    numbers: NumberColumn,
    refuses_codes: bool,
}

impl NumberLeaf {
    pub fn new(column: usize, describe: fn(NumberError) -> BadCell) -> Self {
        Self { numbers: NumberColumn::new(column, describe), refuses_codes: false }
    }

    /// For a column that only its sample made one of numbers, which a cell such as `01234` shows to be text.
    pub fn refusing_codes(self) -> Self {
        Self { refuses_codes: true, ..self }
    }
}

impl Node for NumberLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        let (column, read) = (self.numbers.column, context.read_numbers(&mut self.numbers, rows));
        if self.refuses_codes {
            let cells = context.batch.column(column);
            let has_zero = read.filter(
                #[inline(always)]
                |row| has_leading_zero(cells.head::<2>(row)),
            );
            for row in
                has_zero.and(self.numbers.numbers.present()).filter(|row| is_code(cells.get(row)))
            {
                context.findings.add(row, Fault::Cell(column, BadCell::LeadingZero));
            }
        }
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Numbers(&self.numbers.numbers)
    }
}

/// Microseconds since 1970 in UTC.
pub struct TimeLeaf {
    times: TimeColumn,
    micros: Numbers,
}

impl TimeLeaf {
    pub fn new(times: TimeColumn) -> Self {
        Self { times, micros: Numbers::default() }
    }
}

impl Node for TimeLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        let (_, timed) = self.times.read(context, rows);
        if let Some(zone) = context.zone {
            self.times.move_to_utc(zone, timed);
        }
        self.micros.clear();
        let cells = context.batch.column(self.times.column);
        timed.each(
            #[inline(always)]
            |row| match Time::new(self.times.seconds[row], self.times.nanosecond(cells, row)) {
                Ok(time) => self.micros.set(row, time.micros()),
                Err(_) => context
                    .findings
                    .add(row, Fault::Cell(self.times.column, BadCell::Time(TimeError::OutOfRange))),
            },
        );
        self.micros.settle(context.parser.kernel);
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Numbers(&self.micros)
    }
}

/// A column whose bad cells are missing values.
pub struct Attempt<N>(pub N);

impl<N: Node> Node for Attempt<N> {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        let known = context.findings.faults.len();
        self.0.run(context, earlier, rows);
        context.findings.pardon(known);
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        self.0.vector(batch)
    }
}

/// The same value in every row.
pub enum Constant {
    Number(Box<Numbers>),
    Text(Box<Texts>, RowSet),
}

impl Constant {
    pub fn new(literal: &Literal) -> Self {
        let (mut numbers, mut texts) = (Box::<Numbers>::default(), Box::<Texts>::default());
        match literal {
            Literal::Null(Storage::Text) => return Self::Text(texts, RowSet::EMPTY),
            Literal::Text(text) => {
                texts.arena.push(text.as_bytes());
                texts.spans.lengths = [text.len() as u32; _];
                return Self::Text(texts, RowSet::before(ROWS));
            }
            Literal::Number(number) => {
                (0..ROWS).for_each(|row| numbers.set_any(row, number.clone()))
            }
            Literal::Null(Storage::Number) => {}
        }
        numbers.align();
        Self::Number(numbers)
    }
}

impl Node for Constant {
    fn run(&mut self, _: &mut Context, _: &mut Nodes, _: RowSet) {}

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        match self {
            Self::Number(numbers) => Vector::Numbers(numbers),
            Self::Text(texts, present) => Vector::Texts(texts.cells(), *present),
        }
    }
}

//! The nodes that use no other: columns, and constants.

use brc_common::NumberError;
use brc_common::plan::Literal;
use brc_common::scalar::Storage;
use brc_common::text::looks::{has_leading_zero, is_code};
use brc_common::text::trim_blanks;

use super::context::Context;
use super::decoding::Decoder;
use super::node::{Node, Nodes};
use super::numbers::NumberColumn;
use super::times::TimeColumn;
use crate::batch::{BadCell, Batch, Cells, Fault, Numbers, ROWS, RowSet, Texts, Vector};
use crate::simd::{Routine, Simd};

/// Cells in UTF-8.
pub struct TextLeaf {
    column: usize,
    decoder: Decoder,
    may_be_missing: bool,
    present: RowSet,
}

impl TextLeaf {
    pub fn new(column: usize, may_be_missing: bool) -> Self {
        Self { column, decoder: Decoder::new(column), may_be_missing, present: RowSet::EMPTY }
    }
}

impl Node for TextLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        let cells = context.batch.column(self.column);
        self.present = rows;
        if self.may_be_missing {
            // A cell that starts with a digit is no word, and no usual marker either.
            let others = rows.filter(
                #[inline(always)]
                |row| (cells.length(row) == 0) | !cells.head::<1>(row)[0].is_ascii_digit(),
            );
            let suspects = if context.parser.has_own_markers() { rows } else { others };
            let missing = suspects.without(context.parser.present(cells, suspects));
            self.present = rows.without(missing);
            let sightings = &mut context.findings.sightings;
            if missing.into_iter().any(|row| !trim_blanks(cells.get(row)).is_empty()) {
                sightings.with_markers.insert(self.column);
            }
            let is_word = |row| !cells.get(row).iter().any(u8::is_ascii_digit);
            if others.without(missing).into_iter().any(is_word) {
                sightings.with_words.insert(self.column);
            }
        }
        self.decoder.run(context, self.present);
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        Vector::Texts(self.decoder.cells(batch), self.present)
    }
}

/// Cells in UTF-8, of which the empty ones are missing.
pub struct FilledLeaf {
    column: usize,
    decoder: Decoder,
    /// Blanks around a text do not count.
    trims: bool,
    /// Whether the column is only guessed to be text. If so, the kinds of its cells are recorded, to check the guess.
    is_guess: bool,
    present: RowSet,
}

impl FilledLeaf {
    pub fn new(column: usize, trims: bool, is_guess: bool) -> Self {
        Self { column, decoder: Decoder::new(column), trims, is_guess, present: RowSet::EMPTY }
    }
}

/// Finds the rows whose cells are not empty.
struct NotEmpty<'a>(Cells<'a>, RowSet);

impl Routine for NotEmpty<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let (Self(cells, rows), mut marks) = (self, [0; ROWS]);
        for (mark, &length) in marks.iter_mut().zip(&cells.spans.lengths) {
            *mark = u8::from(length > 0);
        }
        RowSet::matching(simd, &marks, 1).and(rows)
    }
}

impl Node for FilledLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        let cells = context.batch.column(self.column);
        let slowly = || rows.filter(|row| cells.length(row) > 0);
        self.present = context.parser.kernel.run(NotEmpty(cells, rows)).unwrap_or_else(slowly);
        if self.trims {
            // As a key, a cell of blanks is the empty one.
            self.present = self.present.filter(
                #[inline(always)]
                |row| !trim_blanks(cells.get(row)).is_empty(),
            );
        }
        self.present = self.present.or(rows.and(context.batch.shapes(self.column).empty_texts));
        if self.is_guess && !context.findings.sightings.with_words.contains(&self.column) {
            let (format, sightings) = (&context.parser.format, &mut context.findings.sightings);
            for row in self.present {
                match format.parse(cells.get(row)) {
                    Ok(None) => _ = sightings.with_markers.insert(self.column),
                    Ok(Some(_)) => _ = sightings.with_numbers.insert(self.column),
                    Err(_) => {
                        sightings.with_words.insert(self.column);
                        break;
                    }
                }
            }
        }
        self.decoder.run(context, self.present);
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        Vector::Texts(self.decoder.cells(batch), self.present)
    }
}

/// The cells of JSON that are arrays.
pub struct ListLeaf {
    column: usize,
    decoder: Decoder,
}

impl ListLeaf {
    pub fn new(column: usize) -> Self {
        Self { column, decoder: Decoder::new(column) }
    }
}

impl Node for ListLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        self.decoder.run(context, rows.and(context.batch.shapes(self.column).lists));
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        Vector::Texts(self.decoder.cells(batch), batch.shapes(self.column).lists)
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

    /// Makes a cell such as `01234` a fault. This is for a column that was typed as numbers only from a sample, since a
    /// leading zero shows that it holds codes.
    pub fn refusing_codes(self) -> Self {
        Self { refuses_codes: true, ..self }
    }
}

impl Node for NumberLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        let (column, read) = (self.numbers.column, context.read_numbers(&mut self.numbers, rows));
        if self.refuses_codes && self.numbers.may_have_leading_zeros() {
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
        self.times.read_instants(context, rows, &mut self.micros);
        if self.micros.common_scale.is_none() {
            self.micros.settle(context.parser.kernel);
        }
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

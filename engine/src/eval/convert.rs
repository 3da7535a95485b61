//! Nodes that hold another's values in a form that a key or a statistic takes.

use brc_common::scalar::{Datum, Storage};
use brc_common::text::key;
use brc_common::{Decimal, Scaled};

use super::context::Context;
use super::node::{Node, Nodes, evaluate};
use crate::batch::{Batch, Numbers, RowSet, Texts, Vector};
use crate::simd::Kernel;

/// Values that are put together a row, or some rows, at a time.
pub enum Column {
    Numbers(Box<Numbers>),
    Texts(Box<Texts>, RowSet),
}

impl Column {
    pub fn new(storage: Storage) -> Self {
        match storage {
            Storage::Number => Self::Numbers(Box::default()),
            Storage::Text => Self::Texts(Box::default(), RowSet::EMPTY),
        }
    }

    pub fn clear(&mut self) {
        match self {
            Self::Numbers(numbers) => numbers.clear(),
            Self::Texts(texts, present) => {
                texts.clear();
                *present = RowSet::EMPTY;
            }
        }
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, value: &Datum) {
        match (self, value) {
            (Self::Numbers(numbers), Datum::Number(number)) => match Scaled::of(number) {
                Some(scaled) => numbers.set(row, scaled),
                None => numbers.huge.push((row, number.clone())),
            },
            (Self::Texts(texts, present), Datum::Text(text)) => {
                texts.set(row, text);
                present.insert(row);
            }
            _ => {}
        }
    }

    pub fn copy(&mut self, other: Vector, rows: RowSet) {
        match self {
            Self::Numbers(numbers) => numbers.copy(other.numbers(), rows),
            Self::Texts(texts, present) => {
                let (cells, rows) = (other.cells(), rows.and(other.present()));
                rows.each(|row| texts.copy(row, cells));
                *present = present.or(rows);
            }
        }
    }

    /// Once all rows have their values.
    pub fn settle(&mut self, kernel: Kernel) {
        if let Self::Numbers(numbers) = self {
            numbers.settle(kernel);
        }
    }

    pub fn vector(&self) -> Vector<'_> {
        match self {
            Self::Numbers(numbers) => Vector::Numbers(numbers),
            Self::Texts(texts, present) => Vector::Texts(texts.cells(), *present),
        }
    }
}

/// 1 where a test holds, and 0 where it fails.
pub struct TruthNumbers {
    test: usize,
    numbers: Numbers,
}

impl TruthNumbers {
    pub fn new(test: usize) -> Self {
        Self { test, numbers: Numbers { common_scale: Some(0), ..Numbers::default() } }
    }
}

impl Node for TruthNumbers {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        let rows = evaluate(earlier, self.test, context, rows);
        let test = earlier[self.test].vector(context.batch);
        let holds = test.truths().holds;
        self.numbers.mantissas = std::array::from_fn(|row| holds.contains(row).into());
        self.numbers.short = rows.and(test.present());
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Numbers(&self.numbers)
    }
}

/// Numbers as cells, where equal numbers have equal bytes. A missing one has the empty cell.
struct NumberCells<Write> {
    number: usize,
    /// Appends the cell of one number.
    write: Write,
    texts: Texts,
    present: RowSet,
    written: Vec<u8>,
}

/// The numbers of a node as they are printed.
pub fn number_text(number: usize) -> impl Node {
    NumberCells::new(number, Decimal::write_shortest)
}

impl<Write> NumberCells<Write> {
    fn new(number: usize, write: Write) -> Self {
        Self { number, write, texts: Texts::default(), present: RowSet::EMPTY, written: Vec::new() }
    }
}

impl<Write: Fn(&Decimal, &mut Vec<u8>) + Send> Node for NumberCells<Write> {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        let rows = evaluate(earlier, self.number, context, rows);
        let numbers = earlier[self.number].vector(context.batch).numbers();
        let (texts, written) = (&mut self.texts, &mut self.written);
        texts.clear();
        written.clear();
        self.present = rows.and(numbers.present());
        let (mut last, mut start) = (None, 0);
        for row in self.present {
            let short =
                numbers.short.contains(row).then(|| (numbers.mantissas[row], numbers.scales[row]));
            // Neighbours often share an hour or a day.
            if short.is_none() || short != last {
                (last, start) = (short, written.len());
                numbers.any(row).iter().for_each(|number| (self.write)(number, written));
            }
            texts.spans.set(row, start as u32, (written.len() - start) as u32);
        }
        texts.arena.push(written);
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Texts(self.texts.cells(), self.present)
    }
}

/// Texts as the cells of a key, where only a missing one is empty.
pub struct KeyText {
    text: usize,
    texts: Texts,
}

impl KeyText {
    pub fn new(text: usize) -> Self {
        Self { text, texts: Texts::default() }
    }
}

impl Node for KeyText {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        let rows = evaluate(earlier, self.text, context, rows);
        let values = earlier[self.text].vector(context.batch);
        let (cells, texts) = (values.cells(), &mut self.texts);
        texts.clear();
        rows.and(values.present()).each(
            #[inline(always)]
            |row| match key::needs_mark(cells.get(row)) {
                true => texts.set(row, &[&[0], cells.get(row)].concat()),
                false => texts.copy(row, cells),
            },
        );
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Texts(self.texts.cells(), RowSet::EMPTY)
    }
}

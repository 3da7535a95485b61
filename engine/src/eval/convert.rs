//! Nodes that convert the values of another node into the form that a key or a statistic needs.

use brc_common::text::key;

use super::column::TextColumn;
use super::context::Context;
use super::node::{Node, Nodes, evaluate};
use crate::batch::{Batch, Numbers, RowSet, Texts, Vector};
use crate::simd::vectorized;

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
        let (holds, mantissas) = (test.truths().holds, &mut self.numbers.mantissas);
        *mantissas = [0; _];
        vectorized!(
            context.parser.kernel,
            holds.each_densely(|row, holds| mantissas[row] = holds.into())
        );
        self.numbers.short = rows.and(test.present());
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Numbers(&self.numbers)
    }
}

/// Numbers as they are printed.
pub struct NumberTexts {
    number: usize,
    texts: Texts,
    present: RowSet,
    written: Vec<u8>,
}

impl NumberTexts {
    pub fn new(number: usize) -> Self {
        Self { number, texts: Texts::default(), present: RowSet::EMPTY, written: Vec::new() }
    }
}

impl Node for NumberTexts {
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
            // Reuse the last text if the number is the same. Adjacent rows often share a value,
            // such as an hour or a day.
            if short.is_none() || short != last {
                (last, start) = (short, written.len());
                numbers.any(row).iter().for_each(|number| number.write_shortest(written));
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
    cells: TextColumn,
}

impl KeyText {
    pub fn new(text: usize) -> Self {
        Self { text, cells: TextColumn::default() }
    }
}

impl Node for KeyText {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        let (rows, batch) = (evaluate(earlier, self.text, context, rows), context.batch);
        let values = earlier[self.text].vector(batch);
        let (cells, rows, out) = (values.cells(), rows.and(values.present()), &mut self.cells);
        out.clear();
        rows.each(
            #[inline(always)]
            |row| {
                if key::needs_mark(&cells.head::<1>(row)[..cells.length(row).min(1)]) {
                    let room = out.own.arena.room(1 + cells.length(row));
                    room[0] = 0;
                    cells.copy_to(row, &mut room[1..]);
                    out.own.keep(row, 1 + cells.length(row));
                    out.present.insert(row);
                }
            },
        );
        vectorized!(context.parser.kernel, out.take(batch, cells, rows.without(out.present)));
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        self.cells.vector(batch)
    }
}

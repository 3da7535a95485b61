//! Rounds or compares a quotient straight from the two sides of the division, as in `floor(a / b)`.

use super::column::Column;
use super::context::Context;
use super::functions::{Arguments, Function};
use super::node::{Node, Nodes, evaluate};
use crate::batch::{Batch, RowSet, Vector};

pub struct UnevaluatedQuotient {
    kernel: Box<dyn Function>,
    sides: [usize; 2],
    /// The node that goes by way of the quotient's digits. It runs only for the rows that the kernel leaves.
    evaluated: usize,
    values: Column,
}

impl UnevaluatedQuotient {
    pub fn new(kernel: Box<dyn Function>, sides: [usize; 2], evaluated: usize) -> Self {
        Self { kernel, sides, evaluated, values: Column::Numbers(Box::default()) }
    }
}

impl Node for UnevaluatedQuotient {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        let (batch, kernel) = (context.batch, context.parser.kernel);
        let rows =
            self.sides.iter().fold(rows, |rows, &side| evaluate(earlier, side, context, rows));
        let vectors = &self.sides.map(|side| earlier[side].vector(batch));
        let rows = rows.and(vectors[0].present()).and(vectors[1].present());
        self.values.clear();
        let left = rows.without(self.kernel.run(
            kernel,
            Arguments { vectors, rows, batch },
            &mut self.values,
        ));
        if !left.is_empty() {
            let left = evaluate(earlier, self.evaluated, context, left);
            self.values.reopen(batch);
            self.values.numbers().copy(earlier[self.evaluated].vector(batch).numbers(), left);
        }
        self.values.settle(kernel);
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        self.values.vector(batch)
    }
}

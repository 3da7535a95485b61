//! Compares a column with a constant, or with another column.

mod numbers;
mod orders;
mod spelled;
mod texts;

use brc_common::Decimal;
use brc_common::plan::Comparison;
use brc_common::text::spelling::Spelling;

use numbers::NumberTest;
use orders::{Orders, UNKNOWN};
use spelled::SpelledTest;

use super::context::Context;
use super::node::{Node, Nodes, evaluate};
use crate::batch::{Batch, RowSet, Truths, Vector};
use crate::simd::Kernel;

pub struct Compare {
    comparison: Comparison,
    test: Test,
    truths: Truths,
}

/// What is compared. Each `usize` is the index of the node that computes a side.
pub enum Test {
    Number(usize, Box<NumberTest>),
    Text(usize, Vec<u8>),
    Pair(usize, usize),
    Spelled(Box<SpelledTest>),
}

impl Test {
    pub fn number(left: usize, operand: &Decimal) -> Self {
        Self::Number(left, NumberTest::new(operand).into())
    }

    pub fn text(left: usize, operand: &str) -> Self {
        Self::Text(left, operand.into())
    }

    /// Compares a column's cells under the spelling rules for keys, such as trimming and Unicode composition.
    pub fn spelled(column: usize, operand: &str, spelling: Spelling) -> Self {
        Self::Spelled(SpelledTest::new(column, operand, spelling).into())
    }
}

impl Compare {
    pub fn new(comparison: Comparison, test: Test) -> Self {
        Self { comparison, test, truths: Truths::default() }
    }
}

impl Node for Compare {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        let (comparison, batch, kernel) = (self.comparison, context.batch, context.parser.kernel);
        self.truths = match &mut self.test {
            Test::Number(left, test) => {
                let rows = evaluate(earlier, *left, context, rows);
                test.judge(kernel, comparison, earlier[*left].vector(batch).numbers(), rows)
            }
            Test::Text(left, operand) => {
                let rows = evaluate(earlier, *left, context, rows);
                let left = earlier[*left].vector(batch);
                texts::judge(kernel, comparison, left.cells(), rows.and(left.present()), operand)
            }
            &mut Test::Pair(left, right) => {
                let rows = [left, right]
                    .into_iter()
                    .fold(rows, |rows, side| evaluate(earlier, side, context, rows));
                judge_pair(
                    kernel,
                    comparison,
                    [left, right].map(|side| earlier[side].vector(batch)),
                    rows,
                )
            }
            Test::Spelled(test) => {
                let mut orders = Orders([UNKNOWN; _]);
                test.order(context, rows, &mut orders);
                orders.judged(kernel, comparison, rows)
            }
        };
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Truths(self.truths)
    }
}

fn judge_pair(
    kernel: Kernel,
    comparison: Comparison,
    [left, right]: [Vector; 2],
    rows: RowSet,
) -> Truths {
    let rows = rows.and(left.present()).and(right.present());
    if let (Vector::Numbers(left), Vector::Numbers(right)) = (left, right) {
        return numbers::judge_pair(kernel, comparison, [left, right], rows);
    }
    let (left, right) = (left.cells(), right.cells());
    Orders::of(rows, |row| left.get(row).cmp(right.get(row))).judged(kernel, comparison, rows)
}

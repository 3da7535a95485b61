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

pub struct Compare {
    comparison: Comparison,
    test: Test,
    truths: Truths,
}

/// Sides are given by their nodes.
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

    /// Of a cell as it is written, under the rules for keys.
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
        let (mut orders, batch, kernel) =
            (Orders([UNKNOWN; _]), context.batch, context.parser.kernel);
        match &mut self.test {
            Test::Number(left, test) => {
                let rows = evaluate(earlier, *left, context, rows);
                test.order(earlier[*left].vector(batch).numbers(), rows, &mut orders);
            }
            Test::Text(left, operand) => {
                let rows = evaluate(earlier, *left, context, rows);
                let left = earlier[*left].vector(batch);
                texts::order(kernel, left.cells(), rows.and(left.present()), operand, &mut orders);
            }
            &mut Test::Pair(left, right) => {
                let rows = [left, right]
                    .into_iter()
                    .fold(rows, |rows, side| evaluate(earlier, side, context, rows));
                order_pair(
                    earlier[left].vector(batch),
                    earlier[right].vector(batch),
                    rows,
                    &mut orders,
                );
            }
            Test::Spelled(test) => test.order(context, rows, &mut orders),
        }
        self.truths = orders.judged(kernel, self.comparison, rows);
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Truths(self.truths)
    }
}

fn order_pair(left: Vector, right: Vector, rows: RowSet, Orders(orders): &mut Orders) {
    let mut rows = rows.and(left.present()).and(right.present());
    if let (Vector::Numbers(left), Vector::Numbers(right)) = (left, right) {
        let short = rows.and(left.short).and(right.short);
        let has_one_scale = left.common_scale.is_some() && left.common_scale == right.common_scale;
        short.each(|row| {
            let order = if has_one_scale {
                left.mantissas[row].cmp(&right.mantissas[row])
            } else {
                left.get(row).cmp(&right.get(row))
            };
            orders[row] = order as u8;
        });
        rows = rows.without(short);
    }
    rows.each(|row| orders[row] = left.datum(row).compare(&right.datum(row)) as u8);
}

//! Tests the rows of a batch.

mod numbers;
mod orders;
mod texts;
mod times;

use brc_common::plan::{Comparison, Expr, Literal, Plan};
use numbers::NumberTest;
use orders::{Orders, UNKNOWN};
use texts::TextTest;
use times::TimeTest;

use super::context::Context;
use crate::batch::RowSet;

/// All of its tests must hold.
pub struct Filter(Vec<(Comparison, Test)>);

enum Test {
    Number(Box<NumberTest>),
    Text(Box<TextTest>),
    Time(Box<TimeTest>),
}

impl Filter {
    pub fn new(plan: &Plan) -> Self {
        let mut filter = Self(Vec::new());
        plan.filter.iter().for_each(|expr| filter.add(expr, plan));
        filter
    }

    fn add(&mut self, expr: &Expr, plan: &Plan) {
        match expr {
            Expr::All(parts) => parts.iter().for_each(|part| self.add(part, plan)),
            Expr::Compare(left, comparison, operand) => self.0.push((
                *comparison,
                match (&**left, operand) {
                    (Expr::Number(column), Literal::Number(operand)) => {
                        Test::Number(NumberTest::new(*column, operand).into())
                    }
                    (Expr::Cell(column), Literal::Text(operand)) => {
                        Test::Text(TextTest::new(*column, operand, plan.spelling).into())
                    }
                    (Expr::Time(column, format), &Literal::Instant(second, nanosecond)) => {
                        Test::Time(TimeTest::new(*column, format, (second, nanosecond)).into())
                    }
                    _ => unreachable!("both sides have one type"),
                },
            )),
            _ => unreachable!("a filter is true or false"),
        }
    }

    /// Returns the rows that pass, and those that do not. A row with a bad cell is in neither.
    pub fn apply(&mut self, context: &mut Context, mut rows: RowSet) -> (RowSet, RowSet) {
        let mut passed = rows;
        for (comparison, test) in &mut self.0 {
            let mut orders = Orders([UNKNOWN; _]);
            rows = match test {
                Test::Number(test) => test.order(context, rows, &mut orders),
                Test::Time(test) => test.order(context, rows, &mut orders),
                Test::Text(test) => test.order(context, rows, &mut orders),
            };
            passed = passed.and(rows).and(orders.accepted(context.parser.kernel, *comparison));
        }
        (passed, rows.without(passed))
    }
}

//! `AND`, `OR`, `NOT`, `IS NULL` and `CASE`. A part is worked out only for the rows that it can still decide.

use brc_common::plan::Operator;
use brc_common::scalar::Storage;

use super::context::Context;
use super::convert::Column;
use super::node::{Node, Nodes, evaluate};
use crate::batch::{Batch, RowSet, Truths, Vector};

pub struct Junction {
    operator: Operator,
    parts: Vec<usize>,
    truths: Truths,
}

impl Junction {
    pub fn new(operator: Operator, parts: Vec<usize>) -> Self {
        Self { operator, parts, truths: Truths::default() }
    }
}

impl Node for Junction {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        // The rows that one part has decided, and those for which all have said the opposite.
        let (mut decided, mut unanimous) = (RowSet::EMPTY, rows);
        for &part in &self.parts {
            let open = if self.operator == Operator::All { rows } else { rows.without(decided) };
            let tested = evaluate(earlier, part, context, open);
            let Truths { holds, fails } = earlier[part].vector(context.batch).truths();
            let (deciding, opposite) =
                if self.operator == Operator::Or { (holds, fails) } else { (fails, holds) };
            (decided, unanimous) =
                (decided.or(deciding.and(tested)), unanimous.and(opposite).and(tested));
        }
        self.truths = match self.operator {
            Operator::Or => Truths { holds: decided, fails: unanimous },
            _ => Truths { holds: unanimous, fails: decided },
        };
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Truths(self.truths)
    }
}

pub struct Negation(usize, Truths);

impl Negation {
    pub fn new(part: usize) -> Self {
        Self(part, Truths::default())
    }
}

impl Node for Negation {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        evaluate(earlier, self.0, context, rows);
        let Truths { holds, fails } = earlier[self.0].vector(context.batch).truths();
        self.1 = Truths { holds: fails, fails: holds };
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Truths(self.1)
    }
}

/// It holds where a value is missing.
pub struct Presence(usize, Truths);

impl Presence {
    pub fn new(part: usize) -> Self {
        Self(part, Truths::default())
    }
}

impl Node for Presence {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        let rows = evaluate(earlier, self.0, context, rows);
        let present = earlier[self.0].vector(context.batch).present();
        self.1 = Truths { holds: rows.without(present), fails: rows.and(present) };
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Truths(self.1)
    }
}

pub struct Case {
    /// Each a test and a value.
    branches: Vec<(usize, usize)>,
    last: usize,
    values: Column,
}

impl Case {
    pub fn new(branches: Vec<(usize, usize)>, last: usize, storage: Storage) -> Self {
        Self { branches, last, values: Column::new(storage) }
    }
}

impl Node for Case {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, mut rows: RowSet) {
        self.values.clear();
        let branches = self.branches.iter().map(|&(test, value)| (Some(test), value));
        for (test, value) in branches.chain([(None, self.last)]) {
            let taken = test.map_or(rows, |test| {
                evaluate(earlier, test, context, rows)
                    .and(earlier[test].vector(context.batch).truths().holds)
            });
            let valued = evaluate(earlier, value, context, taken);
            self.values.copy(earlier[value].vector(context.batch), valued);
            rows = rows.without(taken);
        }
        self.values.settle(context.parser.kernel);
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        self.values.vector()
    }
}

//! `AND`, `OR`, `NOT`, `IS NULL` and `CASE`. A part is worked out only for the rows that it can still decide.

use brc_common::plan::Operator;
use brc_common::scalar::Storage;

use super::column::Column;
use super::context::Context;
use super::node::{Node, Nodes, evaluate};
use super::words::{accept, blend, shared_scale};
use crate::batch::{Batch, Numbers, RowSet, Truths, Vector};
use crate::simd::vectorized;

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
        // For `AND`, `decided` has the rows where some part is false, and `unanimous` those where all are true. For
        // `OR`, it is the other way round.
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

/// `IS NULL`: true where a value is missing.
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
        let (batch, kernel) = (context.batch, context.parser.kernel);
        let branches = self.branches.iter().map(|&(test, value)| (Some(test), value));
        let choose = |(test, value): (Option<usize>, usize)| {
            let taken = test.map_or(rows, |test| {
                evaluate(earlier, test, context, rows)
                    .and(earlier[test].vector(batch).truths().holds)
            });
            rows = rows.without(taken);
            (value, evaluate(earlier, value, context, taken))
        };
        let chosen: Vec<_> = branches.chain([(None, self.last)]).map(choose).collect();
        let chosen = chosen.into_iter().map(|(value, rows)| (earlier[value].vector(batch), rows));
        self.values.clear();
        if let Column::Texts(out) = &mut self.values {
            for (values, rows) in chosen {
                let (out, cells, rows) = (&mut **out, values.cells(), rows.and(values.present()));
                vectorized!(kernel, out.take(batch, cells, rows));
            }
        } else {
            let parts: &[_] =
                &chosen.map(|(values, rows)| (values.numbers(), rows)).collect::<Vec<_>>();
            let out = self.values.numbers();
            vectorized!(kernel, merge(parts, out));
            self.values.settle(kernel);
        }
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        self.values.vector(batch)
    }
}

/// Takes the numbers that some rows have in each of several columns.
#[inline(always)]
fn merge(parts: &[(&Numbers, RowSet)], out: &mut Numbers) {
    let Some(scale) = shared_scale(parts) else {
        return parts.iter().for_each(|&(numbers, rows)| out.copy(numbers, rows));
    };
    let mut valued = RowSet::EMPTY;
    out.mantissas = [0; _];
    for &(numbers, rows) in parts {
        blend(numbers, rows.and(numbers.short), scale, &mut out.mantissas);
        valued = valued.or(rows.and(numbers.short));
    }
    accept(out, scale, valued);
}

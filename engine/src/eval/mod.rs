//! Works out a plan's expressions for a batch, a column at a time.
//!
//! Each reader of cells and each common function has a kernel for the ordinary cases, and leaves
//! the rest to the reference in `brc_common`.

mod call;
mod column;
mod compare;
mod compile;
mod context;
mod convert;
mod decoding;
mod encodings;
mod functions;
mod given;
mod joins;
mod keys;
mod leaves;
mod logic;
mod node;
mod numbers;
mod quotient;
mod search;
mod sieve;
mod times;
mod words;

use std::sync::Arc;

use brc_common::Layout;
use brc_common::plan::Plan;
use compile::Compiler;
use context::Readers;

use joins::{Emit, Pairing};
use keys::Keys;
use node::{Slot, evaluate};
use numbers::Parser;

use crate::batch::{Batch, Findings, RowSet, Vector};
use crate::side::{Paired, Side};
use crate::simd::Kernel;

pub struct Evaluator {
    nodes: Vec<Slot>,
    filter: Option<usize>,
    joins: Vec<Pairing>,
    arguments: Vec<usize>,
    keys: Keys,
    readers: Readers,
}

impl Evaluator {
    /// The plan must have passed its check.
    pub fn new(plan: &Plan, layout: &Layout, kernel: Kernel) -> Self {
        let mut compiler = Compiler::new(plan, layout);
        Self {
            filter: plan.filter.as_ref().map(|filter| compiler.test(filter)),
            joins: plan.joins.iter().map(|join| Pairing::new(join, &mut compiler)).collect(),
            arguments: plan.for_sink().map(|argument| compiler.value(argument)).collect(),
            keys: Keys::new(plan.keys.iter().map(|key| compiler.key(key)).collect()),
            nodes: compiler.finish(),
            readers: Readers {
                parser: Parser::new(&layout.dialect.numbers, kernel),
                unit_parsers: layout
                    .formats
                    .iter()
                    .map(|(place, own)| (*place, Parser::new(own, kernel)))
                    .collect(),
                encodings: encodings::of_columns(plan, layout),
                paired: (0..=plan.joins.len()).map(|_| Paired::default()).collect(),
                lines_before: 0,
            },
        }
    }

    /// For a plan that has no joins. Returns the rows that have a key and arguments, and those that failed the filter.
    /// All others have a fault.
    pub fn run(&mut self, batch: Batch, rows: RowSet, findings: &mut Findings) -> (RowSet, RowSet) {
        let mut passed = RowSet::EMPTY;
        self.run_all(batch, rows, 0, findings, &mut |_, rows| passed = rows);
        (passed, rows.without(passed).without(findings.faulty))
    }

    /// Emits each row that passes, once for each way in which the joins pair it.
    pub fn run_all(
        &mut self,
        batch: Batch,
        rows: RowSet,
        lines_before: u64,
        findings: &mut Findings,
        emit: Emit,
    ) {
        self.readers.lines_before = lines_before;
        self.nodes.iter_mut().for_each(Slot::forget);
        let rows = self.passing(self.filter, batch, rows, findings);
        self.join(0, batch, rows, findings, emit);
    }

    /// Where the rows of an earlier result are put, if those are the source.
    pub fn source(&mut self) -> &mut Side {
        Arc::make_mut(&mut self.readers.paired[0].side)
    }

    /// Has the rows of the next batch stand for those of the source, from `first` on.
    pub fn read_source_from(&mut self, first: u32, rows: RowSet) {
        let paired = &mut self.readers.paired[0];
        (paired.rows, paired.ids) = (rows, std::array::from_fn(|row| first + row as u32));
    }

    fn passing(
        &mut self,
        test: Option<usize>,
        batch: Batch,
        rows: RowSet,
        findings: &mut Findings,
    ) -> RowSet {
        let Some(test) = test else { return rows };
        let tested =
            evaluate(&mut self.nodes, test, &mut self.readers.context(batch, findings), rows);
        tested.and(self.nodes[test].vector(batch).truths().holds)
    }

    /// Returns the rows that have a key and arguments.
    fn complete(&mut self, batch: Batch, mut rows: RowSet, findings: &mut Findings) -> RowSet {
        let context = &mut self.readers.context(batch, findings);
        for &argument in &self.arguments {
            rows = evaluate(&mut self.nodes, argument, context, rows);
        }
        self.keys.make(&mut self.nodes, context, rows)
    }

    /// A vector for each part of the key, for the batch that was run last.
    pub fn keys<'a>(&'a self, batch: Batch<'a>) -> Vec<Vector<'a>> {
        self.keys.vectors(&self.nodes, batch)
    }

    pub fn arguments<'a>(&'a self, batch: Batch<'a>) -> Vec<Vector<'a>> {
        self.arguments.iter().map(|&argument| self.nodes[argument].vector(batch)).collect()
    }
}

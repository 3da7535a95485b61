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

use brc_common::Layout;
use brc_common::plan::Plan;
use brc_common::text::encoding::TextEncoding;
use compile::Compiler;
use context::Context;
use keys::Keys;
use node::{Slot, evaluate};
use numbers::Parser;

use crate::batch::{Batch, Findings, RowSet, Vector};
use crate::simd::Kernel;

pub struct Evaluator {
    nodes: Vec<Slot>,
    filter: Option<usize>,
    arguments: Vec<usize>,
    keys: Keys,
    parser: Box<Parser>,
    unit_parsers: Vec<(usize, Box<Parser>)>,
    encodings: Vec<TextEncoding>,
}

impl Evaluator {
    /// The plan must have passed its check.
    pub fn new(plan: &Plan, layout: &Layout, kernel: Kernel) -> Self {
        let mut compiler = Compiler::new(plan, layout);
        Self {
            filter: plan.filter.as_ref().map(|filter| compiler.test(filter)),
            arguments: plan.arguments.iter().map(|argument| compiler.value(argument)).collect(),
            keys: Keys::new(plan.keys.iter().map(|key| compiler.key(key)).collect()),
            nodes: compiler.finish(),
            parser: Parser::new(&layout.dialect.numbers, kernel),
            unit_parsers: layout
                .formats
                .iter()
                .map(|(place, own)| (*place, Parser::new(own, kernel)))
                .collect(),
            encodings: encodings::of_columns(plan, layout),
        }
    }

    /// Returns the rows that have a key and arguments, and those that failed the filter. All others have a fault.
    pub fn run(
        &mut self,
        batch: Batch,
        mut rows: RowSet,
        findings: &mut Findings,
    ) -> (RowSet, RowSet) {
        let Self { nodes, parser, unit_parsers, .. } = self;
        let context =
            &mut Context { batch, findings, parser, unit_parsers, encodings: &self.encodings };
        nodes.iter_mut().for_each(Slot::forget);
        let mut filtered = RowSet::EMPTY;
        if let Some(filter) = self.filter {
            let tested = evaluate(nodes, filter, context, rows);
            rows = tested.and(nodes[filter].vector(batch).truths().holds);
            filtered = tested.without(rows);
        }
        if rows.is_empty() {
            return (rows, filtered);
        }
        for &argument in &self.arguments {
            rows = evaluate(nodes, argument, context, rows);
        }
        (self.keys.make(nodes, context, rows), filtered)
    }

    /// Of the batch that was run last.
    pub fn keys<'a>(&'a self, batch: Batch<'a>) -> Vec<Vector<'a>> {
        self.keys.vectors(&self.nodes, batch)
    }

    pub fn arguments<'a>(&'a self, batch: Batch<'a>) -> Vec<Vector<'a>> {
        self.arguments.iter().map(|&argument| self.nodes[argument].vector(batch)).collect()
    }
}

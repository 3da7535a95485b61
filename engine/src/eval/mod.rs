//! Works out a plan's expressions for a batch, a column at a time.
//!
//! Each reader of cells has a kernel for the ordinary spellings, and leaves the rest to the reference in `brc_common`.

mod context;
mod filter;
mod keys;
mod numbers;
mod texts;
mod times;

use brc_common::Layout;
use brc_common::plan::{Expr, Plan};
use brc_common::text::spelling::Spelling;
use brc_common::time::Zone;
use context::Context;
use filter::Filter;
use keys::Keys;
use numbers::{NumberColumn, Parser};
use texts::TextColumn;

use crate::batch::{BadCell, Batch, Cells, Findings, RowSet, Vector};
use crate::simd::Kernel;

pub struct Evaluator {
    filter: Filter,
    arguments: Vec<Argument>,
    keys: Keys,
    parser: Box<Parser>,
    unit_parsers: Vec<(usize, Box<Parser>)>,
    spelling: Spelling,
    zone: Option<Zone>,
}

enum Argument {
    Number(Box<NumberColumn>),
    Text(TextColumn),
}

impl Evaluator {
    /// The plan must have passed its check.
    pub fn new(plan: &Plan, layout: &Layout, kernel: Kernel) -> Self {
        let argument = |expr: &Expr| match *expr {
            Expr::Number(column) => {
                Argument::Number(NumberColumn::new(column, BadCell::Value).into())
            }
            Expr::Text(column) => Argument::Text(TextColumn::new(column)),
            _ => unreachable!("an argument is a number or a text"),
        };
        Self {
            filter: Filter::new(plan),
            arguments: plan.arguments.iter().map(argument).collect(),
            keys: Keys::new(&plan.keys),
            parser: Parser::new(&layout.dialect.numbers, kernel),
            unit_parsers: layout
                .units
                .iter()
                .map(|&(place, _)| (place, Parser::new(&layout.numbers_in(place), kernel)))
                .collect(),
            zone: plan.zone.clone(),
            spelling: plan.spelling,
        }
    }

    /// Returns the rows that have a key and arguments, and those that failed the filter. All others have a fault.
    pub fn run(&mut self, batch: Batch, rows: RowSet, findings: &mut Findings) -> (RowSet, RowSet) {
        let context = &mut Context {
            batch,
            findings,
            parser: &mut self.parser,
            unit_parsers: &mut self.unit_parsers,
            spelling: self.spelling,
            zone: self.zone.as_ref(),
        };
        let (mut rows, filtered) = self.filter.apply(context, rows);
        if rows.is_empty() {
            return (rows, filtered);
        }
        for argument in &mut self.arguments {
            rows = match argument {
                Argument::Number(column) => context.read_numbers(column, rows),
                Argument::Text(column) => column.read(context, rows),
            };
        }
        (self.keys.make(context, rows), filtered)
    }

    /// Of the batch that was run last.
    pub fn keys<'a>(&'a self, batch: Batch<'a>) -> Cells<'a> {
        self.keys.cells(batch)
    }

    pub fn arguments<'a>(&'a self, batch: Batch<'a>) -> Vec<Vector<'a>> {
        let vector = |argument: &'a Argument| match argument {
            Argument::Number(column) => Vector::Numbers(&column.numbers),
            Argument::Text(column) => Vector::Texts(batch.column(column.column), column.present),
        };
        self.arguments.iter().map(vector).collect()
    }
}

//! The middle of the pipeline: from the records of a batch to the rows that a sink takes.

use brc_common::Layout;

use crate::batch::{Batch, Findings, Places, RowSet};
use crate::eval::Evaluator;
use crate::sink::{Evaluated, Sink};

/// Some records of a batch.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub layout: &'a Layout,
    pub batch: Batch<'a>,
    pub rows: RowSet,
    pub places: Places<'a>,
}

/// What became of the records. Each of the others has a fault among the findings.
pub struct Outcome {
    /// The sink got a row for each of these.
    pub passed: RowSet,
    pub filtered: RowSet,
    /// How many more rows the sink got, where a record is expanded into several.
    pub added_rows: u64,
}

pub trait Transform: Send {
    fn run(&mut self, input: Input, sink: &mut dyn Sink, findings: &mut Findings) -> Outcome;
}

/// One row for each record that passes the filter.
impl Transform for Evaluator {
    fn run(&mut self, input: Input, sink: &mut dyn Sink, findings: &mut Findings) -> Outcome {
        let Input { batch, places, .. } = input;
        let (rows, filtered) = Evaluator::run(self, batch, input.rows, findings);
        if !rows.is_empty() {
            let arguments = &self.arguments(batch);
            sink.add(Evaluated { rows, keys: &self.keys(batch), arguments, places });
        }
        Outcome { passed: rows, filtered, added_rows: 0 }
    }
}

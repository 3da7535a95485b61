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
    /// The line ends between the start of the scan and the batch.
    pub lines_before: u64,
}

/// What became of the records. One that neither passed nor was filtered out has a fault among the findings.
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

/// One row for each record that passes the filter, or for each pair that the joins make of it.
impl Transform for Evaluator {
    fn run(&mut self, input: Input, sink: &mut dyn Sink, findings: &mut Findings) -> Outcome {
        let (Input { batch, places, rows, lines_before, .. }, mut passed, mut count) =
            (input, RowSet::EMPTY, 0);
        self.run_all(batch, rows, lines_before, findings, &mut |evaluator, rows| {
            (passed, count) = (passed.or(rows), count + rows.size());
            sink.add(Evaluated {
                rows,
                keys: &evaluator.keys(batch),
                arguments: &evaluator.arguments(batch),
                places,
            });
        });
        let filtered = rows.without(passed).without(findings.faulty);
        Outcome { passed, filtered, added_rows: (count - passed.size()) as u64 }
    }
}

//! Where the rows of a stage end. The pipeline knows only this contract, and not what is made of the rows.

use brc_common::{Problem, Result, Shortfall, Tally};

use crate::batch::{Places, RowSet, Vector};

/// The rows of one batch that passed the filter, with the plan's expressions worked out for them.
pub(crate) struct Evaluated<'a> {
    /// Which rows are meant. The other fields may have values for more.
    pub rows: RowSet,
    /// A vector for each part of the key. Of a text, only the cells count: a missing one has the empty cell.
    pub keys: &'a [Vector<'a>],
    /// A vector for each of the plan's arguments.
    pub arguments: &'a [Vector<'a>],
    /// Where each row is in the input, for what depends on their order.
    pub places: Places<'a>,
}

/// Takes the rows of one thread.
pub(crate) trait Sink {
    fn add(&mut self, rows: Evaluated);

    /// Ends a batch, whose rows may have come in several rounds. The scan does not get past row `end`.
    fn close_batch(&mut self, _end: usize) {}

    /// Whether no later row can change the result.
    fn has_enough(&self) -> bool {
        false
    }
}

/// The merged contents of all sinks of a stage.
pub trait SinkContents {
    /// How many rows the contents stand for. This must be counted from the contents and not from the input, or `prove`
    /// could not detect a lost row.
    fn rows_held(&self) -> u64;

    /// Proves that it holds each row that the scan handed to a sink: none was lost on the way, and none came twice.
    fn prove(&self, tally: &Tally) -> Result<()> {
        let (grouped, scanned) = (self.rows_held(), tally.grouped());
        if grouped == scanned {
            Ok(())
        } else {
            Err(Problem::Unproved(Shortfall::Rows { grouped, scanned }).into())
        }
    }
}

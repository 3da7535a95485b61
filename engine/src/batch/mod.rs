//! Some hundreds of rows, column by column: what a format makes, and expressions and statistics take.

mod cells;
mod fault;
mod numbers;
mod records;
mod rows;

pub use cells::{Arena, Cells, MARGIN, Spans, Tails, Texts};
pub use fault::{BadCell, Fault, Findings, Flaw, Syntax};
pub use numbers::Numbers;
pub use records::{BATCH_BYTES, Batch, IN_ARENA, Place, Places, Records};
pub use rows::{ROWS, RowSet};

/// The values of one expression.
#[derive(Clone, Copy)]
pub enum Vector<'a> {
    Numbers(&'a Numbers),
    /// With the rows that have a value.
    Texts(Cells<'a>, RowSet),
}

//! Some hundreds of rows, column by column: what a format makes, and expressions and statistics take.

mod cells;
mod fault;
mod numbers;
mod records;
mod rows;
mod vector;

pub use cells::{Arena, Cells, MARGIN, Spans, Tails, Texts};
pub use fault::{BadCell, Fault, Findings, Flaw, Syntax};
pub use numbers::Numbers;
pub use records::{BATCH_BYTES, Batch, IN_ARENA, Place, Places, Records, Shapes};
pub use rows::{ROWS, RowSet, Vectors};
pub use vector::{Truths, Vector};

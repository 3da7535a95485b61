//! The parts of a result: typed columns, and batches of rows whose cells are exact values.
//!
//! Nothing here is rounded or printed: a mean is still a sum over a count, and a time is an instant. Only the writers
//! in `cli` make text. Rows are plain bytes, so that they can be sorted and spilled as they are.

mod batch;
mod cell;
mod column;
pub mod records;

pub use batch::Batch;
pub use cell::{Cell, Number, cells, raw_cells, write_exact, write_value};
pub use column::Column;

//! Binds a question to its input, schedules the workers, and merges and orders their results.
//!
//! A run goes `bind` (over the `input`) → `driver` (the `scheduler`, connected to the `cluster`) → `merge` → `answer`.
//! Nothing here prints: errors and notes are values, and an [`Observer`] hears of those that cannot wait.

pub mod answer;
mod bind;
pub mod cluster;
mod driver;
mod input;
mod merge;
mod observer;
mod run;
mod saved;
mod scheduler;
mod sort;
mod state;
mod stats;

pub use bind::{Bound, Doubts, bind, bind_after, bind_stage};
pub use driver::{Placement, block_on};
pub use input::{Followed, Input, Lookout, Options, Pipes, Saving, Spool, is_pipe};
pub use merge::{BadRowPolicy, Rejects};
pub use observer::Observer;
pub use run::{
    Checkpoints, GUEST_MEMORY_LIMIT, Gathered, Merging, Outcome, Product, Resuming, RowsSoFar, Run,
    Stages, open_steadily,
};
pub use saved::{FinishedRows, Held, SavedState, Snapshot};
pub use scheduler::Settings;
pub use stats::{RunStats, WorkerStats};

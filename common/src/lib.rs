//! What every other crate speaks of: plans, numbers, text, times, errors and notes. Nothing here does I/O.

mod blanks;
pub mod checksum;
mod doubt;
mod error;
mod failure;
mod fault;
mod files;
mod foreign;
pub mod grammar;
mod hints;
pub mod hosted;
mod job;
mod layout;
mod note;
mod number;
mod passage;
pub mod plan;
pub mod question;
mod report;
mod room;
pub mod saved;
pub mod scalar;
mod statistic;
pub mod table;
pub mod text;
pub mod time;

pub use doubt::{Doubt, RowDoubt};
pub use error::{
    Absence, Disagreement, Error, Holding, Obstacle, Problem, Reason, Result, Shortfall, Suspect,
};
pub use failure::{Cause, Failure, FailureKind, Trouble};
pub use fault::{BadCell, Fault, FaultyRow, Flaw, Syntax};
pub use files::Files;
pub use foreign::Foreign;
pub use hints::Hints;
pub use job::{HugePages, IoMode, Job, KernelKind, OnError, Task, Tuning, WorkerInfo};
pub use layout::{Column, Dialect, Escape, Footer, Layout, Separator, Totals};
pub use note::{Guess, Note, Omission};
pub use number::{
    Decimal, Digits, MINUS_SIGN, NumberError, NumberFormat, POWERS_OF_TEN, Rounding, Scaled, Tie,
    Value, Watch, invert,
};
pub use passage::Passage;
pub use report::{BadRow, RangeSummary, Sightings, Spot, Tally};
pub use room::{Need, NoRoom};
pub use saved::{Misfit, Shard};

/// The size of a transparent huge page. Ranges and windows are aligned to it.
pub const HUGE_PAGE: u64 = 2 << 20;

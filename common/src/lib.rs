//! Types and rules that the coordinator and the workers share. Nothing here knows about gRPC.

pub mod cut;
mod decimal;
mod dialect;
pub mod file;
mod groups;
mod job;
pub mod key;
pub mod logging;
pub mod memory;
mod number;
mod partial;
mod query;
pub mod record;
mod report;
mod summary;
pub mod topology;
pub mod units;

pub use decimal::{Decimal, Fixed, Tie};
pub use dialect::{Column, Dialect, Layout, Separator};
pub use groups::{Groups, KeyHasher, LOOKUP_BATCH, PARTITIONS};
pub use job::{HugePages, IoMode, Job, KernelKind, Segment, Task, Tuning, WorkerInfo};
pub use number::{NumberError, NumberFormat};
pub use partial::{FieldColumns, Partial, Trimmed};
pub use query::{OnError, Query};
pub use report::{BadRow, Failure, FailureKind, RangeResult, RangeSummary, Tally, excerpt};
pub use summary::{Narrow, Summary, Wide};

/// The size of a transparent huge page. Ranges and windows are aligned to it.
pub const HUGE_PAGE: u64 = 2 << 20;

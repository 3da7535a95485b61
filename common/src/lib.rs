//! Types and rules that the coordinator and the workers share. Nothing here knows about gRPC.

pub mod cut;
mod decimal;
pub mod decode;
mod dialect;
pub mod file;
mod filter;
mod fixed;
mod groups;
mod integers;
mod job;
pub mod key;
pub mod logging;
pub mod memory;
mod number;
mod partial;
mod query;
pub mod record;
mod report;
mod source;
pub mod spelling;
mod summary;
#[allow(unsafe_code)]
pub mod sys;
pub mod time;
pub mod topology;
pub mod units;

pub use decimal::{Decimal, Tie};
pub use dialect::{Column, Dialect, Layout, Separator};
pub use filter::{Comparison, Filter};
pub use fixed::Fixed;
pub use groups::{Groups, KeyHasher, LOOKUP_BATCH, PARTITIONS};
pub use integers::Integers;
pub use job::{HugePages, IoMode, Job, KernelKind, Task, Tuning, WorkerInfo};
pub use number::{NumberError, NumberFormat};
pub use partial::{CountColumns, FieldColumns, Partial, Trimmed};
pub use query::{Extras, OnError, Precision, Query};
pub use report::{BadRow, Failure, FailureKind, RangeResult, RangeSummary, Tally, excerpt};
pub use source::{Block, Location, Object, Packed, Segment, Source};
pub use summary::{Narrow, Summary, Wide};

/// The size of a transparent huge page. Ranges and windows are aligned to it.
pub const HUGE_PAGE: u64 = 2 << 20;

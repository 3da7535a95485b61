//! The flags that several commands share. Each group turns into a library's settings once.

mod bad_rows;
mod execution;
mod input;
mod output;
mod question;

pub use execution::{DialingArgs, ExecutionArgs, new_job_id, read_hosts};
pub use output::OutputFlags;
pub use question::QuestionArgs;

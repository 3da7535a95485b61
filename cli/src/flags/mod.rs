//! The flags that several commands share. Each group turns into a library's settings once.

mod bad_rows;
mod each_host;
mod execution;
mod input;
mod order;
mod output;
mod question;
mod reading;
mod saving;
mod temp_dir;

pub use bad_rows::BadRowFlags;
pub use each_host::EachHostFlags;
pub use execution::{DialingArgs, ExecutionArgs, new_job_id, read_hosts};
pub use order::OrderFlags;
pub use output::OutputFlags;
pub use question::{QuestionArgs, unsuited_to_brc};
pub use reading::ReadingArgs;
pub use saving::SavingFlags;
pub use temp_dir::TempDir;

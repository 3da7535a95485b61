//! Saved states: their files, what they cover, and how today's input compares with that.

mod alike;
mod apart;
mod cover;
mod encodings;
mod file;
mod finished;
mod held;
mod landmarks;
mod last_lines;
mod meanings;
mod proof;
mod question;
mod recognize;
mod snapshot;
mod still_there;
mod trace;

pub(crate) use apart::check_apart;
pub(crate) use cover::{append_shards, append_whole, shown_name};
pub(crate) use encodings::align_encodings;
pub use file::SavedState;
pub use finished::FinishedRows;
pub(crate) use finished::check_parts;
pub use held::Held;
pub(crate) use last_lines::keep_last_lines;
pub(crate) use question::{common_plan, other_question, plan_to_go_on};
pub(crate) use recognize::{Recognized, check_claims, recognize};
pub use snapshot::Snapshot;
pub(crate) use trace::Trace;

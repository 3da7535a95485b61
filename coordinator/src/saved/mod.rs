//! Saved states: their files, what they cover, and how today's input compares with that.

mod cover;
mod file;
mod held;
mod question;
mod recognize;
mod trace;

pub(crate) use cover::{append_shards, append_whole, check_apart, shown_name};
pub use file::SavedState;
pub use held::Held;
pub(crate) use question::{common_plan, plan_to_go_on};
pub(crate) use recognize::recognize;
pub(crate) use trace::Trace;

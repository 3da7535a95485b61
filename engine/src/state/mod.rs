//! Groups: a thread's while it scans, the partials in which they travel, and the merged state.

mod grouper;
mod groups;
mod partial;
mod partitions;
mod staging;
#[cfg(test)]
mod tests;

pub use crate::table::KeyHasher;
pub(crate) use grouper::{CACHED_GROUPS, Grouper};
pub use groups::Groups;
pub use partial::{Partial, RangeResult};
pub use partitions::{GROUPS_TO_SHARE, State};
pub use staging::Staged;

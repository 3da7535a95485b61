//! Groups: a thread's while it scans, the partials in which they travel, and the merged state.

mod grouper;
mod groups;
mod hasher;
mod keys;
mod partial;
mod partitions;
mod recent;
mod staging;
#[cfg(test)]
mod tests;

pub(crate) use grouper::{CACHED_GROUPS, Grouper};
pub use groups::Groups;
pub use hasher::KeyHasher;
pub(crate) use keys::KeyTable;
pub use partial::{Partial, RangeResult};
pub use partitions::{GROUPS_TO_SHARE, State};
pub use staging::Staged;

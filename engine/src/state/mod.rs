//! Groups: the tables that hold them, and the partials in which they travel.

mod grouper;
mod groups;
mod partial;
mod printed_keys;
mod staging;
#[cfg(test)]
mod tests;

pub use crate::table::{KeyHasher, PARTITIONS};
pub(crate) use grouper::{CACHED_GROUPS, Grouper};
pub use groups::Groups;
pub use partial::Partial;
pub use staging::Staged;

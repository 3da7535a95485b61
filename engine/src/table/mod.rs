//! Gives each distinct text an id: the keys of groups, and the values that statistics and functions have seen.

mod hasher;
mod hot;
mod keys;
mod parts;

pub use hasher::{KeyHasher, PARTITIONS};
pub use keys::KeyTable;
pub use parts::Joiner;

//! Gives each distinct text an id: the keys of groups, and the values that statistics and functions have seen.

mod hasher;
mod keys;
mod recent;

pub use hasher::{KeyHasher, PARTITIONS};
pub use keys::KeyTable;

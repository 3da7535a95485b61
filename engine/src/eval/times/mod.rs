//! Reads a column of times, and names their buckets.

mod buckets;
mod column;
mod epochs;
mod form;
mod pattern;
#[cfg(test)]
mod tests;

pub use buckets::Buckets;
pub use column::TimeColumn;

//! Reads times from cells, and writes their labels.

mod buckets;
mod column;
mod epochs;
mod form;
mod labels;
mod lanes;
mod offsets;
mod pattern;
mod reader;
#[cfg(test)]
mod tests;

pub use buckets::Buckets;
pub use column::TimeColumn;
pub use labels::Labels;
pub use offsets::Offsets;
pub use reader::TimeReader;

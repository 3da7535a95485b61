//! Statistics. Each kind of [`Accumulator`] has a file of its own, and a line in the list.

mod columns;
mod contract;
mod distinct;
mod ends;
mod frequencies;
mod integers;
mod kept;
mod list;
mod ordered;
mod podium;
mod rewriting;
mod sketch;
mod squares;
mod sum;
mod summary;
mod values;
mod wide;

pub use columns::Columns;
pub use contract::Accumulator;
pub(crate) use contract::Update;
pub use frequencies::Frequencies;
pub use integers::Integers;
pub use list::{Kind, Schema};
pub use ordered::{Walk, list_values};
pub use rewriting::rewrite_kept_texts;
pub use sketch::MOST_HASHES;
pub use squares::Squares;
pub use summary::{Narrow, Summaries};

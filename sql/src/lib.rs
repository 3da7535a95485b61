//! Turns a question into a plan, whether it is put in SQL or with flags.
//!
//! Both become a [`Select`]: `parse` and `lower` read a statement in DuckDB's dialect, and `flags` writes the one
//! that the flags stand for. The `binder` gives its terms their types, and `planning` puts the clauses together.
//! A statement is bound twice: first to learn which columns it reads, and then with what their samples show.

mod binder;
mod flags;
mod lifting;
mod lower;
mod parse;
mod planning;
mod ranking;
mod select;
mod term;

pub use parse::Statement;
pub use planning::Planned;
pub use ranking::ranks_of_key;
pub use select::Select;

/// Why a question cannot be answered, in words for its author.
pub type Result<T> = std::result::Result<T, String>;

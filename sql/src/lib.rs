//! Turns one `SELECT`, in DuckDB's dialect, into a plan.
//!
//! `parse` checks what is supported, and `lower` makes each expression a `term`. The `binder` gives those their
//! types twice: first to learn which columns are wanted, and then with what the samples show of them.

mod binder;
mod lower;
mod parse;
mod select;
mod term;

pub use parse::Statement;

/// Why a statement cannot be run, in words for its author.
pub type Result<T> = std::result::Result<T, String>;

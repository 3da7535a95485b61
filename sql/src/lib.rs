//! Turns a question into plans, whether it is put in SQL or with flags.
//!
//! Both become a [`Select`]: `syntax` reads a statement in DuckDB's dialect, and `flags` writes the one that the
//! flags stand for. The `binder` gives its terms their types, and `planning` puts the clauses together.
//! A select is bound twice: first to learn which columns it reads, and then with what their samples show.
//!
//! A statement that is more than one grouping of one table takes two further steps. `resolve` finds what each name
//! stands for, and splits it into selects that each read one another. `staging` makes a stage of each.

mod binder;
mod catalog;
mod flags;
mod lifting;
mod planning;
mod query;
mod ranking;
mod resolve;
mod select;
mod staging;
mod statement;
mod syntax;
mod term;

pub use catalog::{Catalog, Opened, Setting, Table};
pub use planning::Planned;
pub use ranking::ranks_of_key;
pub use select::Select;
pub use statement::Statement;
pub use syntax::by_time_buckets;

/// Why a question cannot be answered, in words for its author.
pub type Result<T> = std::result::Result<T, String>;

//! How text is split into records and cells. A format knows nothing of numbers, filters or groups.

mod amounts;
pub mod asides;
mod blanks;
mod contract;
pub mod cut;
mod delimited;
mod envelope;
pub mod footer;
mod grid;
pub mod json;
mod line;
mod list;
mod logfmt;
mod named;
mod reader;
mod record;
pub mod sniff;
pub(crate) mod swallowing;
mod totals;

pub(crate) use envelope::documents::trimmed as value_of_document;
pub(crate) use list::{format_of, list_members};
pub use list::{may_name, read_record};
pub(crate) use named::Members;
pub(crate) use reader::Reader;
pub use record::{Kind, Next, Record};

//! How text is split into records and cells. A format knows nothing of numbers, filters or groups.

mod blanks;
mod contract;
pub mod cut;
mod delimited;
mod index;
mod list;
mod reader;
mod record;
pub mod sniff;

pub use list::read_record;
pub(crate) use reader::Reader;
pub use record::{Kind, Next, Record};

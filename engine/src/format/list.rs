//! The formats that there are.

use brc_common::{Dialect, Layout, Separator};

use super::blanks::{self, Blanks};
use super::contract::Format;
use super::delimited::{self, Delimited};
use super::record::{Next, Record};

pub fn format_of(layout: &Layout) -> Box<dyn Format> {
    match layout.dialect.separator {
        Separator::Byte(separator) => Box::new(Delimited::new(layout, separator)),
        Separator::Whitespace => Box::new(Blanks::new(layout)),
    }
}

/// Reads the record at the start of `data` by its reference reader, however many fields it has.
pub fn read_record(record: &mut Record, dialect: &Dialect, data: &[u8], at_end: bool) -> Next {
    match dialect.separator {
        Separator::Byte(separator) => delimited::read(record, dialect, separator, data, at_end),
        Separator::Whitespace => blanks::read(record, dialect, data, at_end),
    }
}

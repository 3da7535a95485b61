//! The formats that there are.

use brc_common::grammar::Grammar;
use brc_common::{Dialect, Layout, Separator};

use super::blanks::{self, Blanks};
use super::contract::Format;
use super::delimited::{self, Delimited};
use super::json::{self, Json};
use super::line::Lines;
use super::logfmt::{self, Logfmt};
use super::named::{Members, Named, without_lead};
use super::record::{Next, Record};
use crate::batch::Flaw;

pub fn format_of(layout: &Layout) -> Box<dyn Format> {
    match (&layout.grammar, layout.dialect.separator) {
        (Grammar::Table, Separator::Byte(separator)) => Box::new(Delimited::new(layout, separator)),
        (Grammar::Table, Separator::Whitespace) => Box::new(Blanks::new(layout)),
        (&Grammar::Json { is_array }, _) => Named::boxed(layout, Json::new(layout, is_array)),
        (&Grammar::Logfmt(value_end), _) => Named::boxed(layout, Logfmt::new(layout, value_end)),
        (Grammar::Lines(templates), _) => Named::boxed(layout, Lines::new(layout, templates)),
        (Grammar::W3c(template), _) => {
            Named::boxed(layout, Lines::new(layout, std::slice::from_ref(template)))
        }
    }
}

/// Reads a table's record at the start of `data` by its reference reader, however many fields it has.
pub fn read_record(record: &mut Record, dialect: &Dialect, data: &[u8], at_end: bool) -> Next {
    match dialect.separator {
        Separator::Byte(separator) => delimited::read(record, dialect, separator, data, at_end),
        Separator::Whitespace => blanks::read(record, dialect, data, at_end),
    }
}

/// Whether a record may have a column of this name, though the first records do not.
pub fn may_name(grammar: &Grammar, name: &str) -> bool {
    match grammar {
        Grammar::Json { .. } => true,
        Grammar::Logfmt(_) => logfmt::is_name(name.as_bytes()),
        Grammar::Table | Grammar::Lines(_) | Grammar::W3c(_) => false,
    }
}

/// Lists all that a record names itself. One of fixed columns names nothing.
pub fn list_members(grammar: &Grammar, record: &[u8], members: &mut Members) -> Result<(), Flaw> {
    let line = without_lead(record).trim_ascii_end();
    members.start_line();
    match *grammar {
        Grammar::Json { is_array } => json::members::list(line, is_array, members),
        Grammar::Logfmt(value_end) => logfmt::list(line, value_end, members),
        Grammar::Table | Grammar::Lines(_) | Grammar::W3c(_) => Ok(()),
    }
}

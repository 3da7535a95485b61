//! The formats that there are.

use std::borrow::Cow;

use brc_common::grammar::{Envelope, Grammar};
use brc_common::{Dialect, Layout, Separator};
use bstr::ByteSlice;

use super::blanks::{self, Blanks};
use super::contract::Format;
use super::delimited::{self, Delimited};
use super::envelope::{Enveloped, Framer, Inner, Kinds, Scratch, ltsv};
use super::json::{self, Json};
use super::line::Lines;
use super::logfmt::{self, Logfmt};
use super::named::{Members, Named, without_lead};
use super::record::{Next, Record};
use crate::batch::Flaw;

pub fn format_of(layout: &Layout) -> Box<dyn Format> {
    let enveloped = || Box::new(Enveloped::new(layout, format_of));
    match (&layout.grammar, layout.dialect.separator) {
        _ if layout.envelope != Envelope::None => enveloped(),
        (Grammar::Ltsv | Grammar::Pattern(_) | Grammar::Plain, _) => enveloped(),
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
pub fn may_name(layout: &Layout, name: &str) -> bool {
    match layout.grammar {
        Grammar::Logfmt(_) if !layout.has_messages() => logfmt::is_name(name.as_bytes()),
        _ => layout.is_open(),
    }
}

/// Lists the names and cells of a record that names its own fields, as JSON does. Fixed columns list nothing.
pub fn list_members(layout: &Layout, record: &[u8], members: &mut Members) -> Result<(), Flaw> {
    let (kinds, mut scratch) = (Kinds::of(layout), Scratch::default());
    let mut line = Cow::Borrowed(without_lead(record).trim_ascii_end());
    if layout.envelope != Envelope::None {
        let message =
            Framer::new(layout).open(record, true, &mut scratch)?.unwrap_or_default().message;
        line = message.replace("\n", " ").into();
    }
    members.start_line();
    let (inner, listed) = match (kinds.inner_of(&line, true), &layout.grammar) {
        (Some(Inner::Json), grammar) => (
            Inner::Json,
            json::members::list(&line, *grammar == Grammar::Json { is_array: true }, members),
        ),
        (Some(inner @ (Inner::Logfmt | Inner::Prose)), grammar) => {
            let value_end = if let &Grammar::Logfmt(own) = grammar { own } else { None };
            (inner, logfmt::list(&line, value_end, layout.has_messages(), members))
        }
        (None, Grammar::Ltsv) => return ltsv::list(&line, members),
        (Some(Inner::Template) | None, _) => return Ok(()),
    };
    listed.or_else(|flaw| if kinds.is_other_text(inner, flaw, &line) { Ok(()) } else { Err(flaw) })
}

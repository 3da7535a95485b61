//! What a file is, from its head and the reading flags alone. No question is seen here.

use brc_common::grammar::InputFormat;
use brc_common::{Hints, Result};

use super::head::Head;
use super::logs::{self, Found, Log};
use super::table::TableSchema;

/// The formats that a file may have. Any text can be read as a table, if only of one column, so that is always open.
pub struct Schema<'a> {
    /// The log that its lines look like, or that a flag says it is.
    pub log: Option<Box<Log>>,
    head: &'a Head<'a>,
    hints: &'a Hints,
}

impl<'a> Schema<'a> {
    pub fn of(head: &'a Head<'a>, hints: &'a Hints) -> Result<Self> {
        let found = match hints.format {
            Some(InputFormat::Csv) => Found::NoLog,
            _ => head.growing(hints, |text, is_whole| logs::find(head, text, is_whole, hints))?,
        };
        let log = match found {
            Found::Log(log) => Some(log),
            Found::NoLog => None,
        };
        Ok(Self { log, head, hints })
    }

    /// Shows `look` the file as a table, with more and more of its start until that gives something.
    ///
    /// It is worked out only here, so that a log does not pay for it.
    pub fn as_table<T>(&self, look: impl Fn(&TableSchema) -> Result<Option<T>>) -> Result<T> {
        self.head.growing(self.hints, |text, is_whole| {
            TableSchema::of(self.head, text, is_whole, self.hints)?
                .map_or(Ok(None), |own| look(&own))
        })
    }
}

//! What is asked: which columns, and which statistics of them.

mod aggregate;
mod columns;

pub use aggregate::{Aggregate, Value};
pub use columns::{Columns, Miss, Selection};

use crate::error::{Error, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "The question")]
pub struct Question {
    /// Key columns, by name or by number from 1. Alone, it counts rows
    #[arg(short, long, value_name = "COLS")]
    group: Vec<String>,
    /// Value columns. Without -g, all rows are one group
    #[arg(short, long, value_name = "COLS")]
    fields: Vec<String>,
    /// Statistics of each value column [default: count,min,mean,max]
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', ignore_case = true)]
    agg: Vec<Aggregate>,
}

/// The names of the columns that were read, as the output gives them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Names {
    pub keys: Vec<String>,
    pub fields: Vec<String>,
}

impl Question {
    pub fn check(&self) -> Result<()> {
        let has_no_values = self.fields.is_empty() && !self.is_pair();
        match self.agg.iter().find(|&&aggregate| aggregate != Aggregate::Count) {
            Some(aggregate) if has_no_values => {
                Err(Error::Usage(format!("-a {aggregate} needs a value column; name one with -f")))
            }
            _ => Ok(()),
        }
    }

    /// No column is given, so the file must have two: a key and a value.
    pub fn is_pair(&self) -> bool {
        self.group.is_empty() && self.fields.is_empty()
    }

    /// The challenge's question, which no flag has changed.
    pub fn is_default(&self) -> bool {
        self.is_pair() && self.agg.is_empty()
    }

    /// Whether the `brc` formats can show the statistics that were asked for.
    pub fn suits_brc_format(&self) -> bool {
        self.agg.is_empty() || self.agg == Aggregate::CHALLENGE
    }

    pub fn aggregates(&self) -> &[Aggregate] {
        match self.agg.as_slice() {
            [] if self.is_pair() => &Aggregate::CHALLENGE,
            [] => &Aggregate::USUAL,
            asked => asked,
        }
    }

    pub fn asks_by_name(&self) -> bool {
        has_name(&self.group) || self.asks_value_by_name()
    }

    pub fn asks_value_by_name(&self) -> bool {
        has_name(&self.fields)
    }

    /// Finds the question's columns among those of a file.
    pub fn select(&self, columns: &Columns) -> Result<Selection, Miss> {
        if self.is_pair() {
            return Ok(Selection { keys: columns.find("#1")?, values: columns.find("#2")? });
        }
        let find_all = |arguments: &[String]| {
            let found = arguments.iter().map(|argument| columns.find(argument));
            Ok(found.collect::<Result<Vec<_>, _>>()?.concat())
        };
        Ok(Selection { keys: find_all(&self.group)?, values: find_all(&self.fields)? })
    }

    /// The names to print when no file has any columns.
    pub fn names_as_asked(&self) -> Names {
        let name =
            |part: &str| columns::position(part).map_or_else(|| part.into(), columns::unnamed);
        let names = |arguments| parts(arguments).map(name).collect();
        if self.is_pair() {
            Names { keys: vec![name("1")], fields: vec![name("2")] }
        } else {
            Names { keys: names(&self.group), fields: names(&self.fields) }
        }
    }
}

fn parts(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().flat_map(|argument| argument.split(','))
}

fn has_name(arguments: &[String]) -> bool {
    parts(arguments).any(|part| columns::position(part).is_none())
}

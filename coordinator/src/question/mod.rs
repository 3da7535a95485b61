//! What is asked: which columns, and which statistics of them.

mod aggregate;
mod columns;
mod condition;
mod value;

pub use aggregate::Aggregate;
use brc_common::spelling::Spelling;
use brc_common::time::TimeFormat;
use brc_common::{Column, Extras, OnError, Precision, Query};
pub use columns::{Columns, Miss, Selection};
use condition::Condition;
pub use value::Value;

use crate::error::{Error, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "The question")]
pub struct Question {
    /// Key columns, by name or by number from 1. Alone, it counts rows. COL:year, :month, :day, :hour or :minute is a time bucket
    #[arg(short, long, value_name = "COLS")]
    group: Vec<String>,
    /// Value columns. Without -g, all rows are one group
    #[arg(short, long, value_name = "COLS")]
    fields: Vec<String>,
    /// Statistics of each value column: count, missing, sum, min, mean, max, var, stddev, median, or a percentile such as p99.9 [default: count,min,mean,max]
    #[arg(short, long, value_name = "LIST", value_delimiter = ',')]
    agg: Vec<Aggregate>,
    /// Take percentiles of values rounded to three significant digits, which bounds their memory
    #[arg(long)]
    approx: bool,
    /// Keep only rows that pass, as in 'status >= 500', with =, !=, <, <=, > or >=. It repeats, and all must hold
    #[arg(long = "where", value_name = "COL OP VALUE")]
    conditions: Vec<Condition>,
    /// How the times in a time bucket are written: a strftime pattern such as '%d/%m/%Y', epoch or epoch-ms [default: ISO 8601]
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<TimeFormat>,
}

/// The names of the columns that were read, as the output gives them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Names {
    pub keys: Vec<String>,
    pub fields: Vec<String>,
}

impl Question {
    pub fn check(&self) -> Result<()> {
        if self.time_format.is_some()
            && parts(&self.group).all(|part| columns::bucketed(part).is_none())
        {
            return Err(Error::Usage(
                "--time-format needs a time bucket, as in -g time:day".into(),
            ));
        }
        let has_no_values = self.fields.is_empty() && !self.is_pair();
        match self.agg.iter().find(|&&aggregate| aggregate != Aggregate::Count) {
            Some(aggregate) if has_no_values => {
                Err(Error::Usage(format!("-a {aggregate} needs a value column; name one with -f")))
            }
            _ => Ok(()),
        }
    }

    /// What workers are asked. They keep only what some statistic needs.
    pub fn query(&self, names: &Names, spelling: Spelling, on_error: OnError) -> Query {
        let needs = |need: fn(Aggregate) -> bool| self.agg.iter().copied().any(need);
        let precision = if self.approx { Precision::ThreeDigits } else { Precision::Exact };
        let extras = Extras {
            squares: needs(Aggregate::needs_squares),
            counts: needs(Aggregate::needs_counts).then_some(precision),
        };
        let time_format = self.time_format.clone().unwrap_or_default();
        Query {
            keys: names.keys.len(),
            fields: names.fields.len(),
            extras,
            time_format,
            spelling,
            on_error,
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

    pub fn has_time_format(&self) -> bool {
        self.time_format.is_some()
    }

    pub fn asks_by_name(&self) -> bool {
        self.key_names().any(is_name)
            || self.asks_value_by_name()
            || self.conditions.iter().any(Condition::asks_by_name)
    }

    pub fn asks_value_by_name(&self) -> bool {
        parts(&self.fields).any(is_name)
    }

    /// Finds the question's columns among those of a file.
    pub fn select(&self, columns: &Columns) -> Result<Selection, Miss> {
        let find_all =
            |arguments: &[String], find: fn(&Columns, &str) -> Result<Vec<Column>, Miss>| {
                let found = arguments.iter().map(|argument| find(columns, argument));
                Ok(found.collect::<Result<Vec<_>, _>>()?.concat())
            };
        let (keys, values) = if self.is_pair() {
            (columns.find("#1")?, columns.find("#2")?)
        } else {
            (find_all(&self.group, Columns::find_keys)?, find_all(&self.fields, Columns::find)?)
        };
        let filters = self.conditions.iter().map(|condition| condition.select(columns));
        Ok(Selection { keys, values, filters: filters.collect::<Result<_, _>>()? })
    }

    /// The names to print when no file has any columns.
    pub fn names_as_asked(&self) -> Names {
        let name =
            |part: &str| columns::position(part).map_or_else(|| part.into(), columns::unnamed);
        if self.is_pair() {
            Names { keys: vec![name("1")], fields: vec![name("2")] }
        } else {
            Names {
                keys: self.key_names().map(name).collect(),
                fields: parts(&self.fields).map(name).collect(),
            }
        }
    }

    fn key_names(&self) -> impl Iterator<Item = &str> {
        parts(&self.group).map(|part| columns::bucketed(part).unwrap_or(part))
    }
}

fn parts(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().flat_map(|argument| argument.split(','))
}

fn is_name(part: &str) -> bool {
    columns::position(part).is_none()
}

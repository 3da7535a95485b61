//! The kinds of input, and what must be known to read each.

mod apache;
mod config;
mod envelope;
mod field;
pub mod path;
pub mod presets;
mod template;
mod variables;

use std::str::FromStr;

pub use envelope::{Array, Envelope, Years, regex_of};
pub use field::{Escapes, Field, Meaning, Shape};
pub use template::{Part, Source, Template};

/// How the records of a file hold their cells. In all but a table, columns go by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Grammar {
    /// Fields between separators, as the dialect says.
    #[default]
    Table,
    /// `is_array` allows brackets and commas around the objects.
    Json { is_array: bool },
    /// Pairs such as `status=200`. Unless the user has said where values end, one that is in doubt is a bad row.
    Logfmt(Option<ValueEnd>),
    /// A line is read by the first template that it fits.
    Lines(Vec<Template>),
    /// Lines that are read by one template, which is made from the names in `#Fields:`.
    W3c(Template),
    /// Pairs such as `status:200`, between tabs.
    Ltsv,
    /// Each named group of this pattern is a column.
    Pattern(String),
    /// The messages in an envelope, of which the sample has none in a known format.
    Plain,
}

impl Grammar {
    /// Whether each record names its own columns.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Json { .. } | Self::Logfmt(_) | Self::Ltsv)
    }
}

/// Where a value of logfmt ends, if it has no quotes. In `msg=disk full ok=1`, `full` may be a flag or a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueEnd {
    Blank,
    NextPair,
}

impl ValueEnd {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Blank => "blank",
            Self::NextPair => "next-pair",
        }
    }
}

impl FromStr for ValueEnd {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let found = [Self::Blank, Self::NextPair].into_iter().find(|own| own.as_str() == text);
        found.ok_or("expected blank or next-pair")
    }
}

/// A kind of input, as users name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputFormat {
    Csv,
    Json,
    Logfmt,
    Access,
    Alb,
    W3c,
    Ltsv,
    Haproxy,
    Envoy,
    S3,
    Elb,
    Nlb,
    Lines,
}

impl InputFormat {
    const NAMES: [(&str, Self); 13] = [
        ("csv", Self::Csv),
        ("json", Self::Json),
        ("logfmt", Self::Logfmt),
        ("access", Self::Access),
        ("alb", Self::Alb),
        ("w3c", Self::W3c),
        ("ltsv", Self::Ltsv),
        ("haproxy", Self::Haproxy),
        ("envoy", Self::Envoy),
        ("s3", Self::S3),
        ("elb", Self::Elb),
        ("nlb", Self::Nlb),
        ("lines", Self::Lines),
    ];
}

impl FromStr for InputFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::NAMES.iter().find(|(name, _)| *name == text);
        let expected = || format!("expected {}", Self::NAMES.map(|(name, _)| name).join(", "));
        found.map(|&(_, format)| format).ok_or_else(expected)
    }
}

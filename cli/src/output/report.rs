//! What is printed, and how.

use brc_common::{Decimal, Tie, Value};
use brc_coordinator::answer::Cell;
use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// {key=min/mean/max, ...}
    Brc,
    /// The same, with one key on each line
    BrcLines,
    Csv,
    Tsv,
    /// Aligned columns
    Table,
    /// An array of objects
    Json,
    /// One object on each line
    #[value(alias = "ndjson")]
    Jsonl,
}

impl Format {
    pub fn is_brc(self) -> bool {
        matches!(self, Self::Brc | Self::BrcLines)
    }
}

pub struct Report {
    pub format: Format,
    pub header: Vec<String>,
    /// For each column, whether it holds text.
    pub is_text: Vec<bool>,
    pub places: Option<u32>,
    /// Keeps spreadsheets from running text.
    pub guards_formulas: bool,
}

impl Report {
    /// Whether values are cut to one decimal, which no flag asked for.
    pub fn rounds_unasked(&self) -> bool {
        self.format.is_brc() && self.places.is_none()
    }

    /// Appends a number as its format prints it.
    #[inline]
    pub fn round(&self, value: &Value, out: &mut Vec<u8>) {
        let mut as_in_challenge = |number: &Decimal, divisor| {
            number.divide(divisor, self.places.unwrap_or(1), Tie::TowardPositive).write_padded(out)
        };
        match value {
            Value::Exact(number) if self.format.is_brc() => as_in_challenge(number, 1),
            Value::Ratio(sum, count) if self.format.is_brc() => as_in_challenge(sum, *count),
            _ => value.write(self.places, out),
        }
    }

    pub(super) fn header_cells(&self) -> impl Iterator<Item = (usize, Cell<'_>)> {
        self.header.iter().map(|name| Cell::Text(name.as_bytes())).enumerate()
    }

    pub(super) fn is_last(&self, column: usize) -> bool {
        column + 1 == self.header.len()
    }
}

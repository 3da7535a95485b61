//! What is printed, and how.

use brc_common::{Decimal, Tie, Value};
use brc_coordinator::answer::Cell;
use clap::ValueEnum;

use super::column::Column;

/// They settle the nearest float.
const FLOAT_DIGITS: u32 = 24;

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
    /// A bar for each row, of the first statistic or the one that is sorted by
    Bars,
    /// The same as a picture, with lines if the first key is a time
    Svg,
    /// Arrow IPC: a file with -o, and otherwise a stream
    Arrow,
    Parquet,
}

impl Format {
    pub fn is_brc(self) -> bool {
        matches!(self, Self::Brc | Self::BrcLines)
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Arrow | Self::Parquet)
    }
}

pub struct Report {
    pub format: Format,
    pub columns: Vec<Column>,
    /// The one that a chart shows.
    pub drawn: usize,
    #[cfg_attr(not(feature = "arrow"), expect(dead_code))]
    pub is_to_file: bool,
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
            _ if self.format.is_binary() => value.write_rounded(self.places, FLOAT_DIGITS, out),
            _ => value.write(self.places, out),
        }
    }

    pub(super) fn header_cells(&self) -> impl Iterator<Item = (usize, Cell<'_>)> {
        self.columns.iter().map(|column| Cell::Text(column.name.as_bytes())).enumerate()
    }

    pub(super) fn is_last(&self, column: usize) -> bool {
        column + 1 == self.columns.len()
    }
}

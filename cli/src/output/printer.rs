//! The one place where the values of a table become text. The writer of each format puts that text in its frame.

use std::io::{self, Write};

use brc_common::plan::ColumnType;
use brc_common::scalar::{self, Datum, Time, Type};
use brc_common::table::{Batch, Cell, Column, Number};
use brc_common::text::append;
use brc_common::{Decimal, Digits, Tie, Value};
use brc_coordinator::answer::Table;

use super::report::Report;

/// A table, with the way in which it is to be shown.
pub struct Printer<'a> {
    pub report: &'a Report,
    pub columns: &'a [Column],
    /// If set, every format must escape the control characters that a terminal would obey.
    pub is_to_terminal: bool,
    table: &'a Table,
    asked: Digits,
    /// What `asked` comes to in each column.
    digits: Vec<Digits>,
}

/// How the text of a cell is framed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// A string in JSON. It may be shortened to fit a terminal.
    Text,
    /// An array in JSON, and otherwise a text.
    List,
    /// A time or an interval: a string in JSON, but never shortened.
    Time,
    /// A number, `true` or `false`.
    Literal,
    Null,
}

impl<'a> Printer<'a> {
    pub fn new(report: &'a Report, table: &'a Table, is_to_terminal: bool) -> Self {
        let digits = if report.format.is_binary() { Digits::OF_FLOATS } else { Digits::PRINTED };
        let asked = Digits { places: report.places, ..digits };
        let digits = table.columns.iter().map(|column| column.digits(asked)).collect();
        Self { report, columns: &table.columns, is_to_terminal, table, asked, digits }
    }

    /// Reads the table from its start.
    pub fn batches(&self) -> io::Result<impl Iterator<Item = io::Result<Batch>> + Send> {
        let batches = self.table.batches(self.asked).map_err(io::Error::other)?;
        Ok(batches.map(|batch| batch.map_err(io::Error::other)))
    }

    pub fn header_cells(&self) -> impl Iterator<Item = (usize, Cell<'a>)> + use<'a> {
        self.columns.iter().map(|column| Cell::Text(column.name.as_bytes())).enumerate()
    }

    #[inline(always)]
    pub fn is_last(&self, column: usize) -> bool {
        column + 1 == self.columns.len()
    }

    #[inline(always)]
    pub fn look(&self, column: usize, cell: Cell) -> Look {
        let Column { of, is_key, .. } = &self.columns[column];
        match cell {
            // A key from `-g` is always text, even if it spells a number. A missing one is the empty string.
            _ if *is_key && matches!(of, ColumnType::Name | ColumnType::Bucket(_)) => Look::Text,
            Cell::Text(_) | Cell::Estimate(_) => Look::Text,
            Cell::List(_) => Look::List,
            Cell::Time(_) | Cell::Interval(_) => Look::Time,
            Cell::Number(_) | Cell::Truth(_) => Look::Literal,
            Cell::Null => Look::Null,
        }
    }

    /// Appends the text of a cell, with no quotes or escapes. `NULL` has none.
    #[inline(always)]
    pub fn print(&self, column: usize, cell: Cell, out: &mut Vec<u8>) {
        match cell {
            Cell::Null => {}
            Cell::Text(text) | Cell::List(text) => append(out, text),
            Cell::Number(number) => self.print_number(column, &number.value(), out),
            Cell::Truth(holds) => out.extend_from_slice(if holds { b"true" } else { b"false" }),
            // Writing to memory cannot fail.
            Cell::Estimate(count) => _ = write!(out, "~{count}"),
            Cell::Time(time) => self.print_time(column, time, out),
            Cell::Interval(micros) => {
                scalar::show(Type::Interval, &Datum::from(Some(micros.value())), None, out)
            }
        }
    }

    /// The text of a cell. `buffer` holds it, unless the cell is a text already.
    pub fn text<'t>(&self, column: usize, cell: Cell<'t>, buffer: &'t mut Vec<u8>) -> &'t [u8] {
        if let Cell::Text(text) | Cell::List(text) = cell {
            return text;
        }
        buffer.clear();
        self.print(column, cell, buffer);
        buffer
    }

    #[inline(always)]
    fn print_number(&self, column: usize, value: &Value, out: &mut Vec<u8>) {
        let places = self.digits[column].places;
        let is_of_challenge = self.report.format.is_brc() && !self.columns[column].is_key;
        let mut as_in_challenge = |number: &Decimal, divisor| {
            number.divide(divisor, places.unwrap_or(1), Tie::TowardPositive).write_padded(out)
        };
        match value {
            Value::Exact(number) if is_of_challenge => as_in_challenge(number, 1),
            Value::Ratio(sum, count) if is_of_challenge => as_in_challenge(sum, *count),
            _ => value.write(places, out),
        }
    }

    fn print_time(&self, column: usize, time: Time, out: &mut Vec<u8>) {
        use ColumnType::*;
        let of = match &self.columns[column].of {
            Bucket(label) => return label.write(time, out),
            Timestamp => Type::Timestamp,
            Instant => Type::Instant,
            // `Type::Date` also prints the time of day unless it is midnight, so it suits the times that `describe`
            // puts in its text columns.
            Date | Text | Name | List | Integer | Decimal { .. } | Quotient | Truth | Interval => {
                Type::Date
            }
        };
        scalar::show(of, &time.datum(), self.table.zone.as_ref(), out);
    }

    /// The decimals that all numbers of a column are given, if a flag or its type says so.
    #[cfg(feature = "arrow")]
    pub fn places(&self, column: usize) -> Option<u32> {
        self.digits[column].places
    }

    /// A number as it is shown: its scale is the count of decimals that are printed.
    #[inline]
    pub fn rounded(&self, column: usize, number: Number) -> Decimal {
        let digits = self.digits[column];
        let rounded = number.value().rounded(digits);
        if digits.places.is_some() { rounded } else { rounded.normalized() }
    }

    /// The float nearest to the number that is shown. `None` if the cell is no number, or beyond the range of floats.
    pub fn float(&self, column: usize, cell: Cell) -> Option<f64> {
        let Cell::Number(number) = cell else { return None };
        self.rounded(column, number).quotient_to_float(&1.into())
    }

    /// A time for an axis or a typed file: an instant in UTC, and any other as the local clocks show it.
    pub fn time(&self, column: usize, cell: Cell) -> Option<Time> {
        let Cell::Time(time) = cell else { return None };
        let zone = self.table.zone.as_ref();
        match self.columns[column].of {
            ColumnType::Instant | ColumnType::Bucket(_) => Some(time),
            ColumnType::Date => Time::local_date(&time.datum(), zone).ok(),
            _ => Time::local(&time.datum(), zone).ok(),
        }
    }
}

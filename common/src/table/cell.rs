//! One value of a result, and its bytes in a row.
//!
//! A cell is a byte for its kind, the length of its content, and the content. The length is one byte, or 255 and then
//! four bytes. Finished parts store rows, so this form is a part of the format of states.

use crate::number::{Decimal, Digits, Value};
use crate::scalar::{Datum, QUOTIENT_DIGITS, Time};
use crate::text::append;

#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Null,
    /// UTF-8.
    Text(&'a [u8]),
    /// An array, as JSON.
    List(&'a [u8]),
    Truth(bool),
    Number(Number<'a>),
    /// A count that is only about right, such as that of many distinct values in `describe`.
    Estimate(u64),
    /// An instant. In a column of buckets, it is the bucket's start on the local clocks instead.
    Time(Time),
    /// So many microseconds.
    Interval(Number<'a>),
}

/// An exact number that still lies in its row: a count, a decimal, a quotient or a root.
#[derive(Clone, Copy, Debug)]
pub struct Number<'a> {
    kind: u8,
    content: &'a [u8],
}

const NULL: u8 = 0;
const TEXT: u8 = 1;
const LIST: u8 = 2;
const TRUTH: u8 = 3;
const ESTIMATE: u8 = 4;
const TIME: u8 = 5;
/// Its content is another cell, which is a number.
const INTERVAL: u8 = 6;
const COUNT: u8 = 7;
const EXACT: u8 = 8;
/// The content of these three is the divisor as a cell, and then the number that it divides.
const RATIO: u8 = 9;
const ROOT: u8 = 10;
const QUOTIENT: u8 = 11;

/// Stands in place of a length that needs more than one byte.
const LONG: u8 = u8::MAX;

impl Number<'_> {
    /// It is never [`Value::Text`].
    #[inline(always)]
    pub fn value(self) -> Value {
        let whole = |bytes| Decimal::of_binary(bytes).small_at(0).unwrap_or_default() as u128;
        match self.kind {
            EXACT => Value::Exact(Decimal::of_binary(self.content)),
            COUNT => Value::Count(whole(self.content) as u64),
            kind => {
                let mut rest = self.content;
                let (_, divisor) = split_cell(&mut rest).unwrap_or_default();
                let number = Decimal::of_binary(rest);
                match kind {
                    RATIO => Value::Ratio(number, whole(divisor)),
                    ROOT => Value::Root(number, whole(divisor)),
                    _ => Value::Quotient([number, Decimal::of_binary(divisor)].into()),
                }
            }
        }
    }
}

impl<'a> Cell<'a> {
    /// The cell's value as a later stage reads it. A quotient is rounded to as many digits as a division within a row
    /// has.
    #[inline(always)]
    pub fn datum(self) -> Datum<'a> {
        match self {
            Self::Null => Datum::Null,
            Self::Text(text) | Self::List(text) => Datum::of_text(text),
            Self::Truth(holds) => Datum::integer(holds),
            Self::Estimate(count) => Datum::integer(count),
            Self::Time(time) => time.datum(),
            Self::Number(number) | Self::Interval(number) => Datum::Number(match number.kind {
                EXACT | COUNT => Decimal::of_binary(number.content),
                _ => number
                    .value()
                    .rounded(Digits { places: None, significant: QUOTIENT_DIGITS })
                    .normalized(),
            }),
        }
    }

    /// Appends it to a row.
    #[inline(always)]
    pub fn write(self, row: &mut Vec<u8>) {
        match self {
            Self::Null => copy_cell(row, NULL, &[]),
            Self::Text(text) => copy_cell(row, TEXT, text),
            Self::List(json) => copy_cell(row, LIST, json),
            Self::Truth(holds) => copy_cell(row, TRUTH, &[holds.into()]),
            Self::Number(Number { kind, content }) => copy_cell(row, kind, content),
            Self::Estimate(count) => copy_cell(row, ESTIMATE, &count.to_le_bytes()),
            Self::Time(Time { second, nanosecond }) => write_cell(row, TIME, |row| {
                row.extend_from_slice(&second.to_le_bytes());
                row.extend_from_slice(&nanosecond.to_le_bytes());
            }),
            Self::Interval(Number { kind, content }) => {
                write_cell(row, INTERVAL, |row| copy_cell(row, kind, content))
            }
        }
    }

    /// Appends an interval of so many microseconds to a row.
    pub fn write_interval(micros: &Value, row: &mut Vec<u8>) {
        write_cell(row, INTERVAL, |row| write_value(micros, row));
    }
}

/// Appends a number or a text to a row.
#[inline(always)]
pub fn write_value(value: &Value, row: &mut Vec<u8>) {
    let whole = |number: u128| Decimal::new(number as i128, 0);
    match value {
        Value::Text(text) => copy_cell(row, TEXT, text.as_bytes()),
        Value::Count(count) => write_decimal(row, COUNT, &Decimal::from(*count)),
        Value::Exact(number) => write_decimal(row, EXACT, number),
        Value::Ratio(number, divisor) => write_divided(row, RATIO, number, &whole(*divisor)),
        Value::Root(number, divisor) => write_divided(row, ROOT, number, &whole(*divisor)),
        Value::Quotient(parts) => write_divided(row, QUOTIENT, &parts[0], &parts[1]),
    }
}

/// The same for an exact number.
#[inline(always)]
pub fn write_exact(number: &Decimal, row: &mut Vec<u8>) {
    write_decimal(row, EXACT, number);
}

#[inline(always)]
fn write_decimal(row: &mut Vec<u8>, kind: u8, number: &Decimal) {
    write_cell(
        row,
        kind,
        #[inline(always)]
        |row| number.write_binary(row),
    );
}

#[inline(always)]
fn write_divided(row: &mut Vec<u8>, kind: u8, number: &Decimal, divisor: &Decimal) {
    write_cell(
        row,
        kind,
        #[inline(always)]
        |row| {
            write_decimal(row, EXACT, divisor);
            number.write_binary(row);
        },
    );
}

#[inline(always)]
fn copy_cell(row: &mut Vec<u8>, kind: u8, content: &[u8]) {
    write_cell(
        row,
        kind,
        #[inline(always)]
        |row| append(row, content),
    );
}

/// Appends the cell whose content `write` appends.
#[inline(always)]
fn write_cell(row: &mut Vec<u8>, kind: u8, write: impl FnOnce(&mut Vec<u8>)) {
    row.extend_from_slice(&[kind, LONG]);
    let start = row.len();
    write(row);
    match row.len() - start {
        length if length < LONG.into() => row[start - 1] = length as u8,
        length => insert_length(row, start, length),
    }
}

#[cold]
fn insert_length(row: &mut Vec<u8>, at: usize, length: usize) {
    row.splice(at..at, (length as u32).to_le_bytes());
}

/// The cells of some rows.
#[inline(always)]
pub fn cells(mut rows: &[u8]) -> impl Iterator<Item = Cell<'_>> {
    std::iter::from_fn(
        #[inline(always)]
        move || read_cell(&mut rows),
    )
}

/// The same, each as its bytes.
#[inline(always)]
pub fn raw_cells(mut rows: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let all = rows;
            split_cell(&mut rows).map(|_| &all[..all.len() - rows.len()])
        },
    )
}

#[inline(always)]
fn read_cell<'a>(rows: &mut &'a [u8]) -> Option<Cell<'a>> {
    let (kind, mut content) = split_cell(rows)?;
    Some(match kind {
        NULL => Cell::Null,
        TEXT => Cell::Text(content),
        LIST => Cell::List(content),
        TRUTH => Cell::Truth(content == [1]),
        ESTIMATE => Cell::Estimate(u64::from_le_bytes(*content.first_chunk()?)),
        TIME => Cell::Time(Time {
            second: i64::from_le_bytes(*content.first_chunk()?),
            nanosecond: u32::from_le_bytes(*content.last_chunk()?),
        }),
        INTERVAL => {
            let (kind, content) = split_cell(&mut content)?;
            Cell::Interval(Number { kind, content })
        }
        COUNT.. => Cell::Number(Number { kind, content }),
    })
}

/// Takes the first cell off `bytes`, and returns its kind and its content.
#[inline(always)]
pub(super) fn split_cell<'a>(bytes: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let &[kind, length] = bytes.split_off(..2)?.first_chunk()?;
    let length = match length {
        LONG => u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?) as usize,
        short => short.into(),
    };
    Some((kind, bytes.split_off(..length)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_come_back_exactly() {
        let (small, huge) = (Decimal::new(-250, 2), Decimal::shifted(7, -900));
        let values = [
            Value::Count(u64::MAX),
            Value::Exact(small.clone()),
            Value::Exact(huge.clone()),
            Value::Ratio(small.clone(), 3),
            Value::Root(huge.clone(), u128::from(u64::MAX) * 1000),
            Value::Quotient([small, huge].into()),
        ];
        let mut row = Vec::new();
        values.iter().for_each(|value| write_value(value, &mut row));
        let read = |cell| if let Cell::Number(number) = cell { Some(number.value()) } else { None };
        assert_eq!(cells(&row).map(read).collect::<Vec<_>>(), values.map(Some));
    }

    #[test]
    fn other_cells_come_back_and_an_empty_text_is_not_null() {
        let long = [b'x'; 70_000];
        let written = [
            Cell::Null,
            Cell::Text(b""),
            Cell::Text(&long[..254]),
            Cell::Text(&long[..255]),
            Cell::List(&long),
            Cell::Truth(false),
            Cell::Truth(true),
            Cell::Estimate(51_230),
            Cell::Time(Time { second: -1, nanosecond: 999_999_999 }),
            Cell::Interval(Number { kind: EXACT, content: &[1, 25] }),
        ];
        let mut row = Vec::new();
        written.iter().for_each(|cell| cell.write(&mut row));
        assert_eq!(format!("{:?}", cells(&row).collect::<Vec<_>>()), format!("{written:?}"));
    }
}

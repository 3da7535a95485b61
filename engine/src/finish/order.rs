//! Writes a group's place by each of the plan's criteria, as bytes that sort as it does.

use brc_common::plan::{self, BucketLabel, Expr, Plan};
use brc_common::scalar::order::{NUMBER, write_text};
use brc_common::scalar::{Refusal, Storage, Type};
use brc_common::text::{append, key};
use brc_common::{Decimal, NumberFormat, Value, invert};

use super::routing::KeysSeen;
use super::values::{Group, Source};

enum By<'a> {
    Text(usize),
    /// The one key of the `brc` formats, in the challenge's order.
    Utf16,
    /// A key column that holds only digits, with no leading zero.
    Digits(usize),
    /// A key column of cells as written, which are all numbers.
    Number(usize),
    /// A key column that is ordered as numbers, though some cells are words. The words sort where `NULL` does.
    NumberOrWord(usize),
    /// A key column of numbers in binary.
    Binary(usize),
    /// Texts go by their bytes, unless they may be numbers.
    Value {
        source: Source<'a>,
        may_be_number: bool,
    },
}

pub struct Criterion<'a> {
    by: By<'a>,
    is_descending: bool,
    has_nulls_first: bool,
    /// An empty key is a missing value, and no text.
    has_null_keys: bool,
}

impl<'a> Criterion<'a> {
    pub fn new(plan: &Plan, criterion: &'a plan::Criterion, seen: &KeysSeen) -> Self {
        let &plan::Criterion { ref expr, of, is_descending, has_nulls_first } = criterion;
        let has_null_keys = of != Type::Name || plan.storage_of(expr) == Storage::Number;
        let are_numbers = |column: usize| {
            matches!(plan.keys[column], Expr::Cell(_) | Expr::Given(_))
                && seen.are_numbers(column, has_null_keys)
        };
        let by = match Source::new(plan, expr) {
            Source::Key(_) if plan.order.is_utf16 => By::Utf16,
            Source::Key(column) if plan.storage_of(expr) == Storage::Number => By::Binary(column),
            // An element of a list, whose type no sample has shown.
            source @ Source::Key(column)
                if of == Type::Name
                    && !matches!(plan.keys[column], Expr::Cell(_))
                    && BucketLabel::written_by(&plan.keys[column]).is_none() =>
            {
                By::Value { source, may_be_number: true }
            }
            Source::Key(column) if are_numbers(column) && seen.are_digits(column) => {
                By::Digits(column)
            }
            Source::Key(column) if are_numbers(column) => By::Number(column),
            Source::Key(column) if of == Type::Number => By::NumberOrWord(column),
            Source::Key(column) => By::Text(column),
            source => By::Value { source, may_be_number: of == Type::Name },
        };
        Self { by, is_descending, has_nulls_first, has_null_keys }
    }

    pub fn may_fail(&self) -> bool {
        matches!(self.by, By::Value { source: Source::Computed(_), .. })
    }

    #[inline(always)]
    pub fn write(&self, group: &Group, out: &mut Vec<u8>) -> Result<(), Refusal> {
        let start = out.len();
        match self.by {
            By::Text(column) | By::Digits(column) | By::Number(column)
                if self.has_null_keys && group.cells[column].is_empty() => {}
            By::Text(column) => write_text(None, group.cells[column], out),
            By::Number(column) => {
                write_text(number_in(group.cells[column]), group.cells[column], out)
            }
            By::NumberOrWord(column) => {
                let (cell, number) = (group.cells[column], number_in(group.cells[column]));
                if number.is_none() {
                    out.push(if self.has_nulls_first { 0 } else { u8::MAX });
                    write_text(None, cell, out);
                    return Ok(());
                }
                write_text(number, cell, out)
            }
            By::Digits(column) => {
                out.push(group.cells[column].len() as u8);
                append(out, group.cells[column]);
            }
            By::Binary(column) => {
                if let Some(number) = key::number(group.cells[column]) {
                    out.push(NUMBER);
                    number.write_order(&1.into(), out);
                }
            }
            // The challenge's format sorts even a number by its digits.
            By::Utf16 if !group.has_text_key(0) => {
                key::number(group.cells[0]).inspect(|number| number.write_shortest(out));
                out.push(0);
            }
            By::Utf16 => {
                // UTF-16 order differs from UTF-8 order only in that U+E000 to U+FFFF come after the surrogate pairs.
                // So raise their lead bytes.
                let weight = |&byte: &u8| {
                    if matches!(byte, 0xee | 0xef) { byte + 8 } else { byte.saturating_add(1) }
                };
                out.extend(group.cells[0].iter().map(weight).chain([0]));
            }
            By::Value { ref source, may_be_number } => group.show(
                source,
                #[inline(always)]
                |value| match value {
                    Some(Value::Text(text)) => write_text(
                        may_be_number.then(|| NumberFormat::plain(text.as_bytes())).flatten(),
                        text.as_bytes(),
                        out,
                    ),
                    Some(number) => {
                        out.push(NUMBER);
                        number.write_order(out);
                    }
                    None => {}
                },
            )?,
        }
        if out.len() == start {
            out.push(if self.has_nulls_first { 0 } else { u8::MAX });
        } else if self.is_descending {
            invert(&mut out[start..]);
        }
        Ok(())
    }
}

fn number_in(cell: &[u8]) -> Option<Decimal> {
    NumberFormat::written(cell).or_else(|| NumberFormat::plain(cell))
}

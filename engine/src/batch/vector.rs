//! The values of one expression.

use brc_common::scalar::Datum;

use super::cells::Cells;
use super::numbers::Numbers;
use super::rows::RowSet;

/// A column of values. It may have values for more rows than were asked for.
#[derive(Clone, Copy)]
pub enum Vector<'a> {
    Numbers(&'a Numbers),
    /// The cells, and the rows that are not NULL.
    Texts(Cells<'a>, RowSet),
    Truths(Truths),
}

#[derive(Clone, Copy, Default)]
pub struct Truths {
    pub holds: RowSet,
    pub fails: RowSet,
}

impl<'a> Vector<'a> {
    /// The rows that have a value.
    pub fn present(self) -> RowSet {
        match self {
            Self::Numbers(numbers) => numbers.present(),
            Self::Texts(_, present) => present,
            Self::Truths(Truths { holds, fails }) => holds.or(fails),
        }
    }

    #[inline(always)]
    pub fn datum(self, row: usize) -> Datum<'a> {
        match self {
            Self::Numbers(numbers) => numbers.any(row).map_or(Datum::Null, Datum::Number),
            Self::Texts(cells, present) if present.contains(row) => Datum::of_text(cells.get(row)),
            Self::Truths(Truths { holds, fails }) if holds.or(fails).contains(row) => {
                Datum::integer(holds.contains(row))
            }
            _ => Datum::Null,
        }
    }

    /// Like `cells` and `truths`, this panics on a vector of another type. The plan's check rules that out.
    pub fn numbers(self) -> &'a Numbers {
        let Self::Numbers(numbers) = self else { unreachable!("it is a number") };
        numbers
    }

    pub fn cells(self) -> Cells<'a> {
        let Self::Texts(cells, _) = self else { unreachable!("it is a text") };
        cells
    }

    pub fn truths(self) -> Truths {
        let Self::Truths(truths) = self else { unreachable!("it is a test") };
        truths
    }
}

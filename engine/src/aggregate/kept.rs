//! One value that a group keeps.

use std::cmp::Ordering;

use brc_common::text::spelling::Spelling;
use brc_common::{Decimal, Scaled, Value};

use super::columns::{Blob, Columns};
use crate::batch::{Place, Vector};

pub enum Kept {
    Null,
    Number(Scaled),
    Huge(Box<Decimal>),
    /// As it is written.
    Text(Vec<u8>),
}

impl Kept {
    /// Copies the value of a row, and reuses the allocation of `old` if it can.
    #[inline(always)]
    pub fn of(values: Vector, row: usize, old: Self) -> Self {
        match values {
            Vector::Texts(cells, present) if present.contains(row) => {
                let mut text = if let Self::Text(text) = old { text } else { Vec::new() };
                cells.get(row).clone_into(&mut text);
                Self::Text(text)
            }
            Vector::Numbers(numbers) => match numbers.scaled(row) {
                Some(number) => Self::Number(number),
                None => numbers.any(row).map_or(Self::Null, |number| Self::Huge(number.into())),
            },
            _ => Self::Null,
        }
    }

    /// How a row's value compares with it.
    #[inline(always)]
    pub fn place_of(&self, values: Vector, row: usize) -> Ordering {
        match (values, self) {
            (Vector::Texts(cells, _), Self::Text(text)) => cells.get(row).cmp(text),
            _ => Self::of(values, row, Self::Null).compare(self),
        }
    }

    #[inline(always)]
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(ours), Self::Number(theirs)) => ours.cmp(theirs),
            (Self::Text(ours), Self::Text(theirs)) => ours.cmp(theirs),
            _ => self.number().cmp(&other.number()),
        }
    }

    fn number(&self) -> Option<Decimal> {
        match self {
            Self::Number(number) => Some((*number).into()),
            Self::Huge(number) => Some(Decimal::clone(number)),
            Self::Null | Self::Text(_) => None,
        }
    }

    pub fn value(&self, spelling: Spelling) -> Option<Value> {
        match self {
            Self::Text(text) => Some(Value::Text(spelling.show(text))),
            _ => self.number().map(Value::Exact),
        }
    }

    /// The heap memory that the value takes.
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        const HUGE_BYTES: usize = 512;
        match self {
            Self::Text(text) => text.capacity(),
            Self::Huge(_) => HUGE_BYTES,
            _ => 0,
        }
    }

    pub fn write(&self, out: &mut Columns) {
        match self {
            Self::Number(number) => {
                out.put(0);
                out.put_scaled(*number);
            }
            Self::Huge(number) => {
                out.put(1);
                out.put_decimal(number);
            }
            Self::Text(text) => {
                out.put(2);
                out.put_bytes(text);
            }
            Self::Null => out.put(3),
        }
    }

    pub fn read(blob: &mut Blob) -> Option<Self> {
        Some(match blob.integer()? {
            0 => Self::Number(blob.scaled()?),
            1 => Self::Huge(blob.decimal()?.into()),
            2 => Self::Text(blob.bytes()?.into()),
            3 => Self::Null,
            _ => return None,
        })
    }
}

pub fn write_place(place: Place, out: &mut Columns) {
    out.put(place.file);
    out.put(place.offset);
}

pub fn read_place(blob: &mut Blob) -> Option<Place> {
    Some(Place { file: blob.integer()?, offset: blob.integer()? })
}

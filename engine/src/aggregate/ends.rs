//! The first or the last value of each group, in the order of the input.
//!
//! Each value is kept with its row's place, so it does not matter in which order rows and partials arrive.

use std::cmp::Ordering;

use brc_common::plan::Function;
use brc_common::text::spelling::Spelling;
use brc_common::{Decimal, Scaled, Value};

use super::columns::{Blob, Columns};
use super::contract::{Accumulator, Sibling, Update};
use crate::batch::{Place, Vector};

pub struct Ends {
    /// How the place of a new value compares with that of the one which it replaces.
    wins: Ordering,
    spelling: Spelling,
    groups: Vec<Option<(Place, Kept)>>,
    text_bytes: usize,
}

enum Kept {
    Number(Scaled),
    Huge(Box<Decimal>),
    /// As it is written.
    Text(Vec<u8>),
}

impl Kept {
    fn bytes(&self) -> usize {
        if let Self::Text(text) = self { text.capacity() } else { 0 }
    }
}

impl Ends {
    pub fn first(spelling: Spelling) -> Self {
        Self { wins: Ordering::Less, spelling, groups: Vec::new(), text_bytes: 0 }
    }

    pub fn last(spelling: Spelling) -> Self {
        Self { wins: Ordering::Greater, ..Self::first(spelling) }
    }

    /// Keeps a value if its place wins. `value` is given the one that it replaces, whose memory it may use.
    #[inline(always)]
    fn offer(&mut self, group: u32, place: Place, value: impl FnOnce(Option<Kept>) -> Kept) {
        let held = &mut self.groups[group as usize];
        if held.as_ref().is_none_or(|(other, _)| place.cmp(other) == self.wins) {
            let old = held.take().map(|(_, kept)| kept);
            self.text_bytes -= old.as_ref().map_or(0, Kept::bytes);
            self.text_bytes += held.insert((place, value(old))).1.bytes();
        }
    }

    fn read(mut blob: Blob) -> Option<(Place, Kept)> {
        let place = Place { file: blob.integer()?, offset: blob.integer()? };
        let kept = match blob.integer()? {
            0 => Kept::Number(blob.scaled()?),
            1 => Kept::Huge(blob.decimal()?.into()),
            2 => Kept::Text(blob.bytes()?.into()),
            _ => return None,
        };
        blob.is_empty().then_some((place, kept))
    }
}

impl Accumulator for Ends {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, || None);
    }

    fn clear(&mut self) {
        self.groups.clear();
        self.text_bytes = 0;
    }

    fn update(&mut self, &Update { rows, groups, places }: &Update, values: Vector) {
        match values {
            Vector::Numbers(numbers) => {
                let short = rows.and(numbers.short).into_iter().map(|row| (row, numbers.get(row)));
                for (row, number) in short.chain(numbers.long_among(rows)) {
                    self.offer(groups[row], places.of(row), |_| Kept::Number(number));
                }
                for (row, number) in numbers.huge_among(rows) {
                    self.offer(groups[row], places.of(row), |_| Kept::Huge(number.clone().into()));
                }
            }
            Vector::Texts(cells, present) => {
                for row in rows.and(present) {
                    self.offer(groups[row], places.of(row), |old| {
                        let mut text =
                            if let Some(Kept::Text(text)) = old { text } else { Vec::new() };
                        cells.get(row).clone_into(&mut text);
                        Kept::Text(text)
                    });
                }
            }
        }
    }

    fn export(&mut self, group: u32, out: &mut Columns, _room: usize) -> bool {
        let Some((place, kept)) = self.groups[group as usize].take() else { return false };
        self.text_bytes -= kept.bytes();
        out.put(place.file);
        out.put(place.offset);
        match &kept {
            Kept::Number(number) => {
                out.put(0);
                out.put_scaled(*number);
            }
            Kept::Huge(number) => {
                out.put(1);
                out.put_decimal(number);
            }
            Kept::Text(text) => {
                out.put(2);
                out.put_bytes(text);
            }
        }
        false
    }

    fn accepts(&self, columns: &Columns, index: usize, rows: u64) -> bool {
        columns.blob(index).is_empty() || (rows > 0 && Self::read(columns.blob(index)).is_some())
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        for (index, &group) in (first..).zip(groups) {
            if let Some((place, kept)) = Self::read(columns.blob(index)) {
                self.offer(group, place, |_| kept);
            }
        }
    }

    fn finish(&self, _function: Function, group: u32, _sibling: Sibling) -> Option<Value> {
        Some(match &self.groups[group as usize].as_ref()?.1 {
            Kept::Number(number) => Value::Exact((*number).into()),
            Kept::Huge(number) => Value::Exact(Decimal::clone(number)),
            Kept::Text(text) => Value::Text(self.spelling.show(text)),
        })
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.groups[..]) + self.text_bytes
    }
}

//! The few least, or greatest, values of each group.

use std::cmp::Ordering;

use brc_common::Value;
use brc_common::plan::Function;
use brc_common::text::spelling::Spelling;
use prefetch_index::prefetch_index;

use super::columns::Columns;
use super::contract::{Accumulator, Sibling, Update};
use super::kept::Kept;
use crate::batch::Vector;
use crate::simd::fetch;

pub struct Podium {
    /// How a value compares with those that come after it.
    wins: Ordering,
    places: usize,
    spelling: Spelling,
    /// The best first.
    groups: Vec<Vec<Kept>>,
    kept_bytes: usize,
}

impl Podium {
    pub fn new(wins: Ordering, places: u32, spelling: Spelling) -> Self {
        Self { wins, places: places as usize, spelling, groups: Vec::new(), kept_bytes: 0 }
    }

    #[inline(always)]
    fn insert(&mut self, group: u32, value: Kept) {
        let held = &mut self.groups[group as usize];
        let place = held.partition_point(|other| value.compare(other) != self.wins);
        if place == self.places {
            return;
        }
        if held.is_empty() {
            held.reserve_exact(self.places.min(4));
        }
        if held.len() == self.places {
            self.kept_bytes -= held.pop().map_or(0, |last| size_of::<Kept>() + last.bytes());
        }
        self.kept_bytes += size_of::<Kept>() + value.bytes();
        held.insert(place, value);
    }
}

impl Accumulator for Podium {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, Vec::new);
    }

    fn clear(&mut self) {
        self.groups.clear();
        self.kept_bytes = 0;
    }

    fn update(&mut self, update: &Update, values: Vector) {
        for row in update.rows {
            prefetch_index(&self.groups[update.groups[row] as usize], self.places - 1);
        }
        for row in update.rows.and(values.present()) {
            let last = self.groups[update.groups[row] as usize].get(self.places - 1);
            if last.is_none_or(|last| last.place_of(values, row) == self.wins) {
                self.insert(update.groups[row], Kept::of(values, row, Kept::Null));
            }
        }
    }

    fn export(&mut self, group: u32, out: &mut Columns, room: usize) -> bool {
        let (held, end) = (&mut self.groups[group as usize], out.blobs.len() + room);
        while let Some(value) = held.pop_if(|_| out.blobs.len() < end) {
            self.kept_bytes -= size_of::<Kept>() + value.bytes();
            value.write(out);
        }
        !held.is_empty()
    }

    fn accepts(&self, columns: &Columns, index: usize, _rows: u64) -> bool {
        columns.blob(index).holds_only(Kept::read)
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        for (index, &group) in (first..).zip(groups) {
            let mut blob = columns.blob(index);
            while let Some(value) = Kept::read(&mut blob) {
                self.insert(group, value);
            }
        }
    }

    fn finish(&self, _function: Function, group: u32, _sibling: Sibling) -> Option<Value> {
        self.groups[group as usize].get(self.places - 1)?.value(self.spelling)
    }

    fn fetch(&self, group: u32) {
        fetch(&self.groups, group as usize);
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.groups[..]) + self.kept_bytes
    }
}

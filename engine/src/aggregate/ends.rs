//! The value of one row of each group: the first or the last, or the one in which another value is least or greatest.
//!
//! Each value is kept with its row's place, so it does not matter in which order rows and partials arrive.

use std::cmp::Ordering;

use brc_common::Value;
use brc_common::plan::Function;
use brc_common::text::spelling::Spelling;

use super::columns::{Blob, Columns};
use super::contract::{Accumulator, Sibling, Update};
use super::kept::{Kept, read_place, write_place};
use crate::batch::{Place, ROWS, RowSet, Vector};

pub struct Ends {
    /// Which row wins if the ranks tie: `Less` keeps the earlier row of the input, and `Greater` the later one.
    place_wins: Ordering,
    /// Whether the least or the greatest rank wins. `None` for `first` and `last`, which have no ranks.
    rank_wins: Option<Ordering>,
    spelling: Spelling,
    groups: Vec<Option<Chosen>>,
    kept_bytes: usize,
}

struct Chosen {
    place: Place,
    rank: Kept,
    value: Kept,
}

impl Chosen {
    fn bytes(&self) -> usize {
        self.rank.bytes() + self.value.bytes()
    }

    fn read(mut blob: Blob) -> Option<Self> {
        let chosen = Self {
            place: read_place(&mut blob)?,
            rank: Kept::read(&mut blob)?,
            value: Kept::read(&mut blob)?,
        };
        blob.is_empty().then_some(chosen)
    }
}

impl Ends {
    pub fn by_place(wins: Ordering, spelling: Spelling) -> Self {
        Self { place_wins: wins, rank_wins: None, spelling, groups: Vec::new(), kept_bytes: 0 }
    }

    /// A tie goes to the earlier row.
    pub fn by_rank(wins: Ordering, spelling: Spelling) -> Self {
        Self { rank_wins: Some(wins), ..Self::by_place(Ordering::Less, spelling) }
    }

    /// Keeps a row if it wins. `make` is given the rank and the value that it replaces, whose memory it may use.
    #[inline(always)]
    fn offer(
        &mut self,
        group: u32,
        place: Place,
        order: impl FnOnce(&Kept) -> Ordering,
        make: impl FnOnce([Kept; 2]) -> [Kept; 2],
    ) {
        let held = &mut self.groups[group as usize];
        let wins = held.as_ref().is_none_or(|held| {
            match self.rank_wins.map(|wins| (order(&held.rank), wins)) {
                Some((order, wins)) if order.is_ne() => order == wins,
                _ => place.cmp(&held.place) == self.place_wins,
            }
        });
        if wins {
            self.kept_bytes -= held.as_ref().map_or(0, Chosen::bytes);
            let [rank, value] =
                make(held.take().map_or([Kept::Null, Kept::Null], |old| [old.rank, old.value]));
            self.kept_bytes += held.insert(Chosen { place, rank, value }).bytes();
        }
    }
}

/// The rows that may be the first (or last) of their group. If all rows are in one group, only one row can be.
fn contenders(rows: RowSet, groups: &[u32; ROWS], wins: Ordering) -> RowSet {
    let Some(first) = rows.into_iter().next() else { return rows };
    let mut differences = 0;
    rows.each(
        #[inline(always)]
        |row| differences |= groups[row] ^ groups[first],
    );
    let only = if wins == Ordering::Less { first } else { rows.end() - 1 };
    if differences == 0 { RowSet::within(only..only + 1) } else { rows }
}

impl Accumulator for Ends {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, || None);
    }

    fn clear(&mut self) {
        self.groups.clear();
        self.kept_bytes = 0;
    }

    fn update(&mut self, &Update { rows, groups, places, second, .. }: &Update, values: Vector) {
        let ranks = second.filter(|_| self.rank_wins.is_some());
        let rows = rows.and(second.unwrap_or(values).present());
        let rows = match (ranks, self.place_wins) {
            (Some(_), _) => rows.and(values.present()),
            (None, wins) => contenders(rows, groups, wins),
        };
        for row in rows {
            self.offer(
                groups[row],
                places.of(row),
                |held| ranks.map_or(Ordering::Equal, |ranks| held.place_of(ranks, row)),
                |[rank, value]| {
                    [
                        ranks.map_or(Kept::Null, |ranks| Kept::of(ranks, row, rank)),
                        Kept::of(values, row, value),
                    ]
                },
            );
        }
    }

    fn export(&mut self, group: u32, out: &mut Columns, _room: usize) -> bool {
        let Some(chosen) = self.groups[group as usize].take() else { return false };
        self.kept_bytes -= chosen.bytes();
        write_place(chosen.place, out);
        chosen.rank.write(out);
        chosen.value.write(out);
        false
    }

    fn accepts(&self, columns: &Columns, index: usize, rows: u64) -> bool {
        columns.blob(index).is_empty() || (rows > 0 && Chosen::read(columns.blob(index)).is_some())
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        for (index, &group) in (first..).zip(groups) {
            if let Some(Chosen { place, rank, value }) = Chosen::read(columns.blob(index)) {
                let order = self.groups[group as usize]
                    .as_ref()
                    .map_or(Ordering::Equal, |held| rank.compare(&held.rank));
                self.offer(group, place, |_| order, |_| [rank, value]);
            }
        }
    }

    fn renumber(&self, mut blob: Blob, file: &dyn Fn(u64) -> u64, out: &mut Columns) {
        if let Some(place) = read_place(&mut blob) {
            write_place(Place { file: file(place.file), ..place }, out);
            out.blobs.extend_from_slice(blob.rest());
        }
    }

    fn finish(&self, _function: Function, group: u32, _sibling: Sibling) -> Option<Value> {
        self.groups[group as usize].as_ref()?.value.value(self.spelling)
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.groups[..]) + self.kept_bytes
    }
}

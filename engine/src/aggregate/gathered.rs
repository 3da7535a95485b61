//! The elements of a list for each group. Each is kept with its row's place, so they may arrive in any order.

use std::collections::HashMap;

use brc_common::Value;
use brc_common::plan::Function;
use brc_common::scalar::lists::{self, MAX_GATHERED_BYTES};

use super::columns::{Blob, Columns};
use super::contract::{Accumulator, Sibling, Update};
use super::kept::{read_place, write_place};
use crate::batch::{Place, Vector};

/// What an element takes beside its text and its rank.
const ENTRY_BYTES: usize = 2 * size_of::<Element>();

pub struct Gathered {
    is_distinct: bool,
    groups: Vec<Group>,
    kept_bytes: usize,
}

#[derive(Default)]
struct Group {
    elements: Vec<Element>,
    /// For a distinct list, the index of each text in `elements`.
    #[expect(clippy::box_collection, reason = "most groups have none, and stay small")]
    seen: Option<Box<HashMap<Box<[u8]>, usize>>>,
    /// The length of the list in bytes. Once it exceeds the limit, no more elements are kept, as
    /// the run will fail anyway.
    length: usize,
}

struct Element {
    rank: Box<[u8]>,
    place: Place,
    text: Box<[u8]>,
}

impl Element {
    fn bytes(&self) -> usize {
        ENTRY_BYTES + self.rank.len() + 2 * self.text.len()
    }
}

fn read<'a>(blob: &mut Blob<'a>) -> Option<(Place, &'a [u8], &'a [u8])> {
    Some((read_place(blob)?, blob.bytes()?, blob.bytes()?))
}

impl Gathered {
    pub fn new(is_distinct: bool) -> Self {
        Self { is_distinct, groups: Vec::new(), kept_bytes: 0 }
    }

    fn add(&mut self, group: u32, place: Place, rank: &[u8], text: &[u8]) {
        let Group { elements, seen, length } = &mut self.groups[group as usize];
        if let Some(&index) = seen.as_ref().and_then(|seen| seen.get(text)) {
            let held = &mut elements[index];
            if (rank, place) < (&held.rank[..], held.place) {
                self.kept_bytes = self.kept_bytes + rank.len() - held.rank.len();
                (held.rank, held.place) = (rank.into(), place);
            }
        } else if *length <= MAX_GATHERED_BYTES {
            if self.is_distinct {
                seen.get_or_insert_default().insert(text.into(), elements.len());
            }
            let element = Element { rank: rank.into(), place, text: text.into() };
            (*length, self.kept_bytes) =
                (*length + text.len() + 1, self.kept_bytes + element.bytes());
            elements.push(element);
        }
    }
}

impl Accumulator for Gathered {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, Group::default);
    }

    fn clear(&mut self) {
        self.groups.clear();
        self.kept_bytes = 0;
    }

    fn update(&mut self, &Update { rows, groups, places, second, .. }: &Update, values: Vector) {
        for row in rows.and(values.present()) {
            let rank = second.map(|ranks| ranks.datum(row));
            self.add(
                groups[row],
                places.of(row),
                rank.as_ref().map_or(&[], |rank| rank.text()),
                values.cells().get(row),
            );
        }
    }

    /// Ignores `room` and exports the whole group. Elements that a join made of one row share a place, so splitting
    /// them among partials could change their order.
    fn export(&mut self, group: u32, out: &mut Columns, _room: usize) -> bool {
        for element in std::mem::take(&mut self.groups[group as usize]).elements {
            self.kept_bytes -= element.bytes();
            write_place(element.place, out);
            out.put_bytes(&element.rank);
            out.put_bytes(&element.text);
        }
        false
    }

    fn accepts(&self, columns: &Columns, index: usize, _rows: u64) -> bool {
        columns.blob(index).holds_only(read)
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        for (index, &group) in (first..).zip(groups) {
            let mut blob = columns.blob(index);
            while let Some((place, rank, text)) = read(&mut blob) {
                self.add(group, place, rank, text);
            }
        }
    }

    fn renumber(&self, mut blob: Blob, file: &dyn Fn(u64) -> u64, out: &mut Columns) {
        while let Some((place, rank, text)) = read(&mut blob) {
            write_place(Place { file: file(place.file), ..place }, out);
            out.put_bytes(rank);
            out.put_bytes(text);
        }
    }

    fn finish(&self, _function: Function, group: u32, _sibling: Sibling) -> Option<Value> {
        let mut elements: Vec<_> = self.groups[group as usize].elements.iter().collect();
        elements.sort_by_key(|element| element.place);
        let ranked: Vec<_> = elements.iter().map(|own| (&own.rank[..], &own.text[..])).collect();
        (!ranked.is_empty()).then(|| lists::of_ranked(ranked, false))
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.groups[..]) + self.kept_bytes
    }
}

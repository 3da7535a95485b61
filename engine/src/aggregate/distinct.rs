//! The texts of each group, from which the number of distinct ones and the commonest are made.
//!
//! A group keeps a list of its texts in their exported encoding, which may have duplicates until the group is finished.
//! During a scan, one hash table for all groups keeps duplicates out of the lists. That table is dropped if it finds
//! too few duplicates to be worth its cost.

use std::cmp::Reverse;
use std::hash::{BuildHasher, RandomState};

use brc_common::Value;
use brc_common::plan::Function;
use brc_common::text::spelling::{Spelling, decode_lossily};

use super::columns::{Blob, Columns, put_bytes};
use super::contract::{Accumulator, Sibling, Update};
use crate::batch::{Place, ROWS, RowSet, Texts, Vector};
use crate::table::{KeyHasher, KeyTable};

const ID_BYTES: usize = size_of::<u32>();

pub struct Distinct {
    /// The rules that normalize a cell, such as trimming. `None` if the values need no normalizing.
    spelling: Option<Spelling>,
    /// Whether each text in a list is followed by a [`Tally`], which the mode needs.
    counts: bool,
    hasher: KeyHasher,
    lists: Vec<Vec<u8>>,
    list_bytes: usize,
    /// The table that filters out duplicates. `None` after it has found too few to be worth its cost.
    seen: Option<Box<Seen>>,
    /// Whether the lists were merged from other lists. If so, duplicates are removed before the next export.
    has_merged: bool,
    /// The list that is being exported, and how much of it has gone.
    leaving: (Vec<u8>, usize),
}

/// The texts that each group already has. A key is the group's id followed by the text.
struct Seen {
    table: KeyTable,
    /// For each key, where its tally is in its list.
    tallies: Vec<usize>,
    repeats: usize,
    /// A buffer for the keys of the current batch.
    keys: Texts,
}

/// How often a text came, and where first.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    count: u64,
    first: Place,
}

impl Tally {
    const BYTES: usize = 24;

    /// Decodes a tally. An empty slice, as in a list without tallies, gives the default.
    pub fn read(bytes: &[u8]) -> Self {
        let read = || {
            let (count, rest) = bytes.split_first_chunk()?;
            let (file, rest) = rest.split_first_chunk()?;
            let first = Place {
                file: u64::from_le_bytes(*file),
                offset: u64::from_le_bytes(*rest.first_chunk()?),
            };
            Some(Self { count: u64::from_le_bytes(*count), first })
        };
        read().unwrap_or_default()
    }

    fn write(self, out: &mut [u8]) {
        out[..8].copy_from_slice(&self.count.to_le_bytes());
        out[8..16].copy_from_slice(&self.first.file.to_le_bytes());
        out[16..Self::BYTES].copy_from_slice(&self.first.offset.to_le_bytes());
    }

    pub fn joined(self, other: Self) -> Self {
        Self { count: self.count.saturating_add(other.count), first: self.first.min(other.first) }
    }

    /// A sort key whose minimum is the mode: the most frequent text, and among ties the one that came first.
    pub fn standing(self) -> (Reverse<u64>, Place) {
        (Reverse(self.count), self.first)
    }
}

/// The next text of a list, and the bytes of its tally.
#[inline(always)]
pub fn read_text<'a>(blob: &mut Blob<'a>, counts: bool) -> Option<(&'a [u8], &'a [u8])> {
    Some((blob.bytes()?, blob.take(if counts { Tally::BYTES } else { 0 })?))
}

#[inline(always)]
fn append(list: &mut Vec<u8>, text: &[u8], tally: Option<Tally>) {
    put_bytes(list, text);
    if let Some(tally) = tally {
        let start = list.len();
        list.resize(start + Tally::BYTES, 0);
        tally.write(&mut list[start..]);
    }
}

impl Seen {
    fn new(hasher: KeyHasher) -> Option<Box<Self>> {
        let table = KeyTable::new(hasher);
        Some(Self { table, tallies: Vec::new(), repeats: 0, keys: Texts::default() }.into())
    }

    /// Whether the table still finds enough repeats to be worth its size. The bar rises as it outgrows each CPU cache.
    fn pays(&self) -> bool {
        [(1 << 17, 32), (1 << 21, 1)].iter().all(|&(keys, per_repeat)| {
            self.table.len() < keys || self.table.len() < per_repeat * self.repeats
        })
    }
}

impl Distinct {
    pub fn new(spelling: Option<Spelling>, counts: bool) -> Self {
        let hasher = KeyHasher::new(RandomState::new().hash_one(0));
        let (lists, leaving) = Default::default();
        Self {
            spelling,
            counts,
            hasher,
            lists,
            list_bytes: 0,
            seen: Seen::new(hasher),
            has_merged: false,
            leaving,
        }
    }

    #[inline(always)]
    fn with_plain<T>(spelling: Option<Spelling>, cell: &[u8], take: impl FnOnce(&[u8]) -> T) -> T {
        let (decoded, plain);
        take(match spelling {
            None => cell,
            Some(spelling) if cell.is_ascii() && !spelling.ignores_case => {
                spelling.trim_ascii(cell)
            }
            Some(spelling) => {
                decoded = decode_lossily(cell, None);
                plain = spelling.plain(&decoded);
                plain.as_bytes()
            }
        })
    }

    #[inline(always)]
    fn change(&mut self, group: u32, change: impl FnOnce(&mut Vec<u8>)) {
        let list = &mut self.lists[group as usize];
        self.list_bytes -= list.capacity();
        change(list);
        self.list_bytes += list.capacity();
    }

    fn forget_seen(&mut self) {
        if self.seen.as_ref().is_none_or(|seen| seen.table.len() > 0) {
            self.seen = Seen::new(self.hasher);
        }
    }

    fn add_unless_seen(&mut self, seen: &mut Seen, update: &Update, values: Vector) {
        let (rows, cells, mut ids) = (update.rows.and(values.present()), values.cells(), [0; ROWS]);
        seen.keys.clear();
        for row in rows {
            Self::with_plain(self.spelling, cells.get(row), |text| {
                let room = seen.keys.arena.room(ID_BYTES + text.len());
                room[..ID_BYTES].copy_from_slice(&update.groups[row].to_le_bytes());
                room[ID_BYTES..][..text.len()].copy_from_slice(text);
                seen.keys.keep(row, ID_BYTES + text.len());
            });
        }
        let mut known = seen.table.len() as u32;
        seen.table.look_up(update.kernel, seen.keys.cells(), rows, &mut ids);
        seen.repeats += rows.size() - (seen.table.len() - known as usize);
        for row in rows {
            let (group, tally) = (update.groups[row], self.tally(update, row));
            // New keys get their ids in the order of their rows.
            if ids[row] == known {
                known += 1;
                self.change(group, |list| {
                    append(list, &seen.keys.cells().get(row)[ID_BYTES..], tally);
                    seen.tallies.extend(tally.map(|_| list.len() - Tally::BYTES));
                });
            } else if let Some(tally) = tally {
                let own = &mut self.lists[group as usize][seen.tallies[ids[row] as usize]..];
                Tally::read(own).joined(tally).write(own);
            }
        }
    }

    #[inline(always)]
    fn tally(&self, update: &Update, row: usize) -> Option<Tally> {
        self.counts.then(|| Tally { count: 1, first: update.places.of(row) })
    }

    fn sorted<'a>(&self, list: &'a [u8]) -> SortedTexts<'a> {
        SortedTexts::new(list, self.counts, self.hasher)
    }
}

/// The texts of a list, with equal ones together. Unlike a hash table, a sort stays fast past the size of the cache.
struct SortedTexts<'a> {
    list: &'a [u8],
    counts: bool,
    /// Each has where a text starts in its low bits, and the text's hash in the others.
    entries: Vec<u64>,
    start_mask: u64,
}

impl<'a> SortedTexts<'a> {
    fn new(list: &'a [u8], counts: bool, hasher: KeyHasher) -> Self {
        let start_mask = list.len().next_power_of_two() as u64 - 1;
        let (mut blob, mut entries) = (Blob::new(list), Vec::with_capacity(list.len() / 8));
        while let (start, Some((text, _))) = (list.len() - blob.len(), read_text(&mut blob, counts))
        {
            entries.push(hasher.hash_long(text) & !start_mask | start as u64);
        }
        entries.sort_unstable();
        let sorted = Self { list, counts, entries: Vec::new(), start_mask };
        // Different texts may share a hash, so sort such runs by text. In a run of two, equal texts
        // are adjacent anyway.
        for ties in entries.chunk_by_mut(|a, b| sorted.tie(*a, *b)).filter(|ties| ties.len() > 2) {
            ties.sort_unstable_by_key(|&entry| sorted.read(entry).0);
        }
        Self { entries, ..sorted }
    }

    #[inline(always)]
    fn tie(&self, a: u64, b: u64) -> bool {
        a ^ b <= self.start_mask
    }

    #[inline(always)]
    fn read(&self, entry: u64) -> (&'a [u8], &'a [u8]) {
        let mut blob = Blob::new(&self.list[(entry & self.start_mask) as usize..]);
        read_text(&mut blob, self.counts).unwrap_or_default()
    }

    /// The entries of each text.
    fn runs(&self) -> impl Iterator<Item = &[u64]> {
        self.entries.chunk_by(|&a, &b| self.tie(a, b) && self.read(a).0 == self.read(b).0)
    }

    fn tallies(&self) -> impl Iterator<Item = (&'a [u8], Tally)> {
        self.runs().map(|run| {
            let tallies = run.iter().map(|&entry| Tally::read(self.read(entry).1));
            (self.read(run[0]).0, tallies.reduce(Tally::joined).unwrap_or_default())
        })
    }
}

impl Accumulator for Distinct {
    fn grow(&mut self, groups: usize) {
        self.lists.resize_with(groups, Vec::new);
    }

    fn clear(&mut self) {
        self.lists.clear();
        (self.list_bytes, self.has_merged) = (0, false);
        self.forget_seen();
    }

    fn update(&mut self, update: &Update, values: Vector) {
        if let Some(mut seen) = self.seen.take() {
            self.add_unless_seen(&mut seen, update, values);
            self.seen = seen.pays().then_some(seen);
            return;
        }
        let (cells, rows): (_, RowSet) = (values.cells(), update.rows.and(values.present()));
        for row in rows {
            let (spelling, tally) = (self.spelling, self.tally(update, row));
            self.change(update.groups[row], |list| {
                Self::with_plain(spelling, cells.get(row), |text| append(list, text, tally))
            });
        }
    }

    fn export(&mut self, group: u32, out: &mut Columns, room: usize) -> bool {
        self.forget_seen();
        let mut list = Vec::new();
        self.change(group, |own| list = std::mem::take(own));
        if self.has_merged && !list.is_empty() {
            let mut unique = Vec::new();
            for (text, tally) in self.sorted(&list).tallies() {
                append(&mut unique, text, self.counts.then_some(tally));
            }
            list = unique;
        }
        if !list.is_empty() {
            self.leaving = (list, 0);
        }
        let rest = &self.leaving.0[self.leaving.1..];
        let mut left = Blob::new(if rest.len() <= room { &[] } else { rest });
        while rest.len() - left.len() < room && read_text(&mut left, self.counts).is_some() {}
        let (taken, has_more) = (rest.len() - left.len(), !left.is_empty());
        out.blobs.extend_from_slice(&rest[..taken]);
        self.leaving.1 += taken;
        if !has_more {
            self.leaving = Default::default();
        }
        has_more
    }

    fn accepts(&self, columns: &Columns, index: usize, _rows: u64) -> bool {
        columns.blob(index).holds_only(|blob| read_text(blob, self.counts))
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        self.has_merged = true;
        for (index, &group) in (first..).zip(groups) {
            self.change(group, |list| list.extend_from_slice(columns.blob(index).rest()));
        }
    }

    fn renumber(&self, mut blob: Blob, file: &dyn Fn(u64) -> u64, out: &mut Columns) {
        while let Some((text, tally)) = read_text(&mut blob, self.counts) {
            let mut tally = Tally::read(tally);
            tally.first.file = file(tally.first.file);
            append(&mut out.blobs, text, self.counts.then_some(tally));
        }
    }

    fn finish(&self, function: Function, group: u32, _sibling: Sibling) -> Option<Value> {
        let sorted = self.sorted(&self.lists[group as usize]);
        if function == Function::Distinct {
            return Some(Value::Count(sorted.runs().count() as u64));
        }
        let (text, _) = sorted.tallies().min_by_key(|(_, tally)| tally.standing())?;
        Some(Value::Text(String::from_utf8_lossy(text).into()))
    }

    fn bytes(&self) -> usize {
        let seen = self
            .seen
            .as_ref()
            .map_or(0, |seen| seen.table.bytes() + size_of_val(&seen.tallies[..]));
        // Merged lists count three times, because removing their duplicates needs extra memory.
        size_of_val(&self.lists[..]) + seen + self.list_bytes * if self.has_merged { 3 } else { 1 }
    }
}

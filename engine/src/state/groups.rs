//! A table of groups: their keys, their rows, and an accumulator for each statistic.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use brc_common::Value;
use brc_common::plan::{Call, Function};
use prefetch_index::prefetch_index;

use super::partial::{BLOB_WEIGHT, Partial};
use crate::aggregate::{Accumulator, Columns, Integers, Kind, Narrow, Schema, Summaries, Update};
use crate::batch::{Cells, Places, ROWS, RowSet, Texts, Vector};
use crate::table::KeyTable;
use crate::table::{KeyHasher, PARTITIONS};

/// Groups are split among partials by partition, as far as each partial gets about this many.
const GROUPS_PER_PARTIAL: usize = 1 << 10;
/// The statistics of more groups are worth fetching ahead of their update.
const NEAR_GROUPS: usize = 1 << 12;
/// A partial is closed at about this size, which makes it one message.
pub const PARTIAL_BYTES: usize = 1 << 20;

/// A group's id is its place in the order of arrival. One that was moved out stays behind with no rows.
pub struct Groups {
    schema: Arc<Schema>,
    hasher: KeyHasher,
    keys: KeyTable,
    rows: Vec<u64>,
    /// Made with the first group, as most of a small result's partitions stay empty.
    accumulators: Vec<Box<dyn Accumulator>>,
}

/// A batch of keys, with their hashes.
pub(super) struct Hashed<'a> {
    pub keys: Cells<'a>,
    pub hashes: &'a [u64; ROWS],
}

impl Groups {
    pub fn new(schema: Arc<Schema>, hasher: KeyHasher) -> Self {
        Self {
            schema,
            hasher,
            keys: KeyTable::new(hasher),
            rows: Vec::new(),
            accumulators: Vec::new(),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn ids(&self) -> Range<u32> {
        0..self.len() as u32
    }

    /// The groups that have rows.
    pub fn filled(&self) -> impl Iterator<Item = u32> {
        self.ids().filter(|&id| self.rows(id) > 0)
    }

    #[inline(always)]
    pub fn key(&self, id: u32) -> &[u8] {
        self.keys.key(id)
    }

    #[inline]
    pub fn rows(&self, id: u32) -> u64 {
        self.rows[id as usize]
    }

    /// The id of a key's group, which starts with no rows if it is new.
    pub fn id(&mut self, key: &[u8]) -> u32 {
        let id = self.keys.id(self.hasher.hash(key), key);
        self.grow();
        id
    }

    fn grow(&mut self) {
        if self.rows.len() < self.keys.len() {
            if self.accumulators.is_empty() {
                self.accumulators = self.schema.accumulators();
            }
            self.rows.resize(self.keys.len(), 0);
            self.accumulators.iter_mut().for_each(|accumulator| accumulator.grow(self.keys.len()));
        }
    }

    /// Adds rows of a batch, which has a vector for each of the plan's arguments.
    pub(super) fn add(
        &mut self,
        keys: Cells,
        hashes: Option<&[u64; ROWS]>,
        rows: RowSet,
        arguments: &[Vector],
        places: Places,
    ) {
        let mut groups = [0; ROWS];
        match hashes {
            Some(hashes) => self.keys.look_up_hashed(keys, rows, hashes, &mut groups),
            None => self.keys.look_up(keys, rows, &mut groups),
        }
        self.grow();
        if self.len() > NEAR_GROUPS {
            self.accumulators
                .iter()
                .for_each(|accumulator| accumulator.prefetch_all(rows, &groups));
        }
        let counts = self.rows.as_mut_slice();
        rows.each(
            #[inline(always)]
            |row| counts[groups[row] as usize] += 1,
        );
        for (accumulator, &(argument, kind)) in self.accumulators.iter_mut().zip(&self.schema.kinds)
        {
            let second = kind.second().map(|second| arguments[second]);
            accumulator
                .update(&Update { rows, groups: &groups, places, second }, arguments[argument]);
        }
    }

    /// Adds rows that the pair kernel has summed, for a plan that has one summary and nothing else.
    pub(crate) fn add_summed(&mut self, id: u32, values: Narrow, scale: u8) {
        self.rows[id as usize] += values.count;
        let summaries = (&mut *self.accumulators[0] as &mut dyn Any).downcast_mut::<Summaries>();
        summaries.expect("the pair kernel suits the plan").add(id, values, scale);
    }

    /// Merges some consecutive `rows` of a batch of a partial's groups, which starts at `first`.
    pub(super) fn merge_run(
        &mut self,
        partial: &Partial,
        first: usize,
        Hashed { keys, hashes }: &Hashed,
        rows: Range<usize>,
    ) {
        let mut ids = [0; ROWS];
        self.keys.look_up_hashed(*keys, RowSet::within(rows.clone()), hashes, &mut ids);
        self.grow();
        let (first, ids) = (first + rows.start, &ids[rows]);
        for (index, &id) in (first..).zip(ids) {
            self.rows[id as usize] += partial.rows.get(index) as u64;
        }
        for (accumulator, columns) in self.accumulators.iter_mut().zip(&partial.accumulated) {
            accumulator.merge(columns, first, ids);
        }
    }

    pub fn merge(&mut self, partial: &Partial) {
        for_each_batch(partial, self.hasher, |first, batch, count| {
            self.merge_run(partial, first, batch, 0..count)
        });
    }

    /// Moves all statistics out. The keys stay, and so do their ids.
    ///
    /// When there are many groups, each partial holds those of one partition.
    pub fn drain(&mut self) -> Vec<Partial> {
        let partitions = self.keys.partitions();
        let is_one_partition = partitions.iter().all(|&partition| partition == partitions[0]);
        let wanted = if is_one_partition { 1 } else { self.len() / GROUPS_PER_PARTIAL };
        let lanes = wanted.next_power_of_two().min(PARTITIONS);
        let mut exports: Vec<_> =
            (0..lanes).map(|_| Export::expecting(self.len().div_ceil(lanes) * 17 / 16)).collect();
        for id in self.ids() {
            if self.rows(id) > 0 {
                let lane = usize::from(self.keys.partitions()[id as usize]) * lanes / PARTITIONS;
                self.move_out(id, None, &mut exports[lane]);
            }
        }
        exports.into_iter().flat_map(Export::finish).collect()
    }

    /// Empties a group into `export`, under another key if one is given.
    #[inline]
    pub(super) fn move_out(&mut self, id: u32, new_key: Option<&[u8]>, export: &mut Export) {
        let key = new_key.unwrap_or(self.keys.key(id));
        loop {
            let partial = export.open(&self.accumulators);
            partial.keys.extend_from_slice(key);
            partial.key_lengths.push(key.len() as i64);
            partial.rows.push(std::mem::take(&mut self.rows[id as usize]) as i64);
            let mut has_more = false;
            for (accumulator, columns) in self.accumulators.iter_mut().zip(&mut partial.accumulated)
            {
                has_more |= accumulator.export(id, columns, PARTIAL_BYTES / BLOB_WEIGHT);
                columns.end_group();
            }
            if partial.bytes() >= PARTIAL_BYTES {
                export.full.extend(export.open.take());
            }
            if !has_more {
                return;
            }
        }
    }

    /// Those of an argument, unless no statistic of it needs them.
    pub fn summaries_of(&self, argument: usize) -> Option<&Summaries> {
        let accumulator: &dyn Any =
            &*self.accumulators[self.schema.find(argument, Kind::Summary)?];
        accumulator.downcast_ref()
    }

    /// A statistic of a group, unless it has too few values.
    #[inline]
    pub fn finish(&self, call: Call, id: u32) -> Option<Value> {
        let Some(argument) = call.argument.filter(|_| call.function != Function::Rows) else {
            return Some(Value::Count(self.rows(id)));
        };
        let accumulator = &self.accumulators[self.schema.find(argument, Kind::of(call))?];
        accumulator
            .finish(call.function, id, &|function| self.finish(Call::of(function, argument), id))
    }

    /// Whether the statistics of each group agree with each other, as they must once all is merged.
    pub(super) fn is_whole(&self) -> bool {
        self.accumulators.iter().zip(&self.schema.kinds).all(|(accumulator, &(argument, _))| {
            self.ids().all(|id| {
                accumulator.is_whole(id, &|function| self.finish(Call::of(function, argument), id))
            })
        })
    }

    /// Starts to fetch a group's statistics, and the bounds of its key.
    #[inline]
    pub fn prefetch(&self, id: u32) {
        self.keys.prefetch_bounds(id);
        prefetch_index(&self.rows, id as usize);
        self.accumulators.iter().for_each(|accumulator| accumulator.prefetch(id));
    }

    /// Starts to fetch a group's key. It waits for the bounds, so it should follow [`Self::prefetch`].
    #[inline]
    pub fn prefetch_key(&self, id: u32) {
        self.keys.prefetch_key(id);
    }

    pub(super) fn reserve(&mut self, groups: usize, key_bytes: usize) {
        self.keys.reserve(groups, key_bytes);
        self.rows.reserve(groups.saturating_sub(self.len()));
    }

    /// Forgets every key, and keeps the memory.
    pub fn clear(&mut self) {
        self.keys.clear();
        self.rows.clear();
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.clear());
    }

    /// The memory in use, for the memory limit.
    pub fn bytes(&self) -> usize {
        let accumulated: usize =
            self.accumulators.iter().map(|accumulator| accumulator.bytes()).sum();
        self.keys.bytes() + size_of_val(&self.rows[..]) + accumulated
    }
}

/// Partials that groups are being moved into.
pub(super) struct Export {
    expected_groups: usize,
    open: Option<Partial>,
    full: Vec<Partial>,
}

impl Export {
    pub fn expecting(groups: usize) -> Self {
        Self { expected_groups: groups, open: None, full: Vec::new() }
    }

    #[inline]
    fn open(&mut self, accumulators: &[Box<dyn Accumulator>]) -> &mut Partial {
        self.open.get_or_insert_with(|| {
            let groups =
                self.expected_groups.min(PARTIAL_BYTES / (16 + 24 * accumulators.len()) + 1);
            Partial {
                keys: Vec::with_capacity(groups * 12),
                key_lengths: Integers::with_capacity(groups),
                rows: Integers::with_capacity(groups),
                accumulated: accumulators
                    .iter()
                    .map(|accumulator| Columns::new(accumulator.integers(), groups))
                    .collect(),
            }
        })
    }

    pub fn finish(self) -> impl Iterator<Item = Partial> {
        self.full.into_iter().chain(self.open)
    }
}

/// Shows `visit` a partial's keys a batch at a time, each with the index of its first group and their number.
pub(super) fn for_each_batch(
    partial: &Partial,
    hasher: KeyHasher,
    mut visit: impl FnMut(usize, &Hashed, usize),
) {
    let (mut texts, mut hashes, mut rest) = (Texts::default(), [0; ROWS], partial.keys.as_slice());
    for first in (0..partial.groups()).step_by(ROWS) {
        let (count, mut end) = (ROWS.min(partial.groups() - first), 0);
        for row in 0..count {
            let length = partial.key_lengths.get(first + row) as u32;
            texts.spans.set(row, end, length);
            end += length;
        }
        texts.arena.clear();
        texts.arena.push(rest.split_off(..end as usize).unwrap_or_default());
        hasher.hash_all(texts.cells(), RowSet::before(count), &mut hashes);
        visit(first, &Hashed { keys: texts.cells(), hashes: &hashes }, count);
    }
}

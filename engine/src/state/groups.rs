//! A table of groups: their keys, their rows, and an accumulator for each statistic.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use brc_common::Value;
use brc_common::plan::{Call, Function};
use brc_common::text::append;

use super::partial::{BLOB_WEIGHT, Partial};
use crate::aggregate::{
    Accumulator, Columns, GroupLayout, Integers, Kind, Narrow, Summaries, Update,
};
use crate::batch::{Cells, Places, ROWS, RowSet, Texts, Vector};
use crate::simd::Kernel;
use crate::table::{KeyHasher, KeyTable, PARTITIONS};

/// From this many groups on, a drained table is split into separate partials for each partition.
const GROUPS_TO_SPLIT: usize = 1 << 15;
/// The statistics of more groups are worth fetching ahead of their update.
const NEAR_GROUPS: usize = 1 << 12;
/// A partial is closed at about this size, which makes it one message.
pub const PARTIAL_BYTES: usize = 1 << 20;

/// A group's id is its place in the order of arrival. One that was moved out stays behind with no rows.
pub struct Groups {
    schema: Arc<GroupLayout>,
    hasher: KeyHasher,
    keys: KeyTable,
    rows: Vec<u64>,
    /// Whether `rows` is incomplete. If the first accumulator is a summary, a row with a number for it is counted only
    /// there, which saves a memory access. Draining adds those counts to `rows`.
    has_uncounted_rows: bool,
    /// Made with the first group.
    accumulators: Vec<Box<dyn Accumulator>>,
    /// For a table of a single group, results that were computed elsewhere from values that the table does not hold.
    settled: Vec<(Call, Option<Value>)>,
}

/// A batch of keys, with their hashes.
pub(super) struct Hashed<'a> {
    pub keys: Cells<'a>,
    pub hashes: &'a [u64; ROWS],
}

pub(super) enum Keys<'a> {
    /// A vector for each part.
    Parts(&'a [Vector<'a>]),
    Hashed(Hashed<'a>),
}

impl Groups {
    pub fn new(schema: Arc<GroupLayout>, hasher: KeyHasher) -> Self {
        Self {
            schema,
            hasher,
            keys: KeyTable::new(hasher),
            rows: Vec::new(),
            has_uncounted_rows: false,
            accumulators: Vec::new(),
            settled: Vec::new(),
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

    /// Adds rows of a batch, which has a vector for each of the plan's arguments. A table that takes rows
    /// must be drained before anything else is asked of it.
    pub(super) fn add(
        &mut self,
        kernel: Kernel,
        keys: Keys,
        rows: RowSet,
        arguments: &[Vector],
        places: Places,
    ) {
        let mut groups = [0; ROWS];
        match keys {
            Keys::Hashed(Hashed { keys, hashes }) => {
                self.keys.look_up_hashed(keys, rows, hashes, &mut groups)
            }
            Keys::Parts(parts) => self.keys.look_up_parts(kernel, parts, rows, &mut groups),
        }
        self.grow();
        if self.len() > NEAR_GROUPS {
            self.accumulators
                .iter()
                .for_each(|accumulator| accumulator.prefetch_all(rows, &groups));
        }
        let summarized =
            match self.schema.kinds.first().map(|&(argument, kind)| (arguments[argument], kind)) {
                Some((Vector::Numbers(numbers), Kind::Summary)) => numbers.present(),
                _ => RowSet::EMPTY,
            };
        self.has_uncounted_rows = true;
        let counts = self.rows.as_mut_slice();
        rows.without(summarized).each(
            #[inline(always)]
            |row| counts[groups[row] as usize] += 1,
        );
        for (accumulator, &(argument, kind)) in self.accumulators.iter_mut().zip(&self.schema.kinds)
        {
            let second = kind.second().map(|second| arguments[second]);
            accumulator.update(
                &Update { kernel, rows, groups: &groups, places, second },
                arguments[argument],
            );
        }
    }

    /// Adds rows that the pair kernel has summed, for a plan that has one summary and nothing else.
    pub(crate) fn add_summed(&mut self, id: u32, values: Narrow, scale: u8) {
        self.has_uncounted_rows = true;
        let summaries = (&mut *self.accumulators[0] as &mut dyn Any).downcast_mut::<Summaries>();
        summaries.expect("the pair kernel suits the plan").add(id, values, scale);
    }

    /// Adds the rows that only the first summary has counted.
    fn count_all_rows(&mut self) {
        let first = self.accumulators.first().map(|first| &**first as &dyn Any);
        if std::mem::take(&mut self.has_uncounted_rows)
            && let Some(summaries) = first.and_then(|first| first.downcast_ref::<Summaries>())
        {
            self.rows.iter_mut().zip(summaries.counts()).for_each(|(rows, count)| *rows += count);
        }
    }

    pub fn merge(&mut self, partial: &Partial) {
        debug_assert!(!self.has_uncounted_rows);
        let (mut texts, mut hashes, mut ids) = (Texts::default(), [0; ROWS], [0; ROWS]);
        let mut rest = partial.keys.as_slice();
        for first in (0..partial.groups()).step_by(ROWS) {
            let (count, mut end) = (ROWS.min(partial.groups() - first), 0);
            for row in 0..count {
                let length = partial.key_lengths.get(first + row) as u32;
                texts.spans.set(row, end, length);
                end += length;
            }
            texts.arena.clear();
            texts.arena.push(rest.split_off(..end as usize).unwrap_or_default());
            self.hasher.hash_all(texts.cells(), RowSet::before(count), &mut hashes);
            self.keys.look_up_hashed(texts.cells(), RowSet::before(count), &hashes, &mut ids);
            self.grow();
            for (index, &id) in (first..).zip(&ids[..count]) {
                self.rows[id as usize] += partial.rows.get(index) as u64;
            }
            for (accumulator, columns) in self.accumulators.iter_mut().zip(&partial.accumulated) {
                accumulator.merge(columns, first, &ids[..count]);
            }
        }
    }

    /// Moves each group that `new_key` gives another key, and joins those that then have the same.
    ///
    /// All leave before any arrives, as one key's new bytes may be another's old ones.
    pub fn rekey(&mut self, mut new_key: impl FnMut(&[u8], u64) -> Option<Vec<u8>>) {
        let mut export = Export::expecting(0);
        for id in self.ids() {
            if self.rows(id) > 0
                && let Some(key) = new_key(self.key(id), self.rows(id))
            {
                self.move_out(id, Some(&key), &mut export);
            }
        }
        export.finish().for_each(|partial| self.merge(&partial));
    }

    /// Sets the result of a call. This is for a table of one group that was merged without the
    /// values that the call needs.
    pub fn settle(&mut self, call: Call, value: Option<Value>) {
        self.settled.push((call, value));
    }

    /// Moves out all groups and their keys, which are of one partition.
    pub fn take_partition(&mut self) -> Vec<Partial> {
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.settle());
        self.count_all_rows();
        let partials = self.export_runs().unwrap_or_else(|| self.drain());
        self.clear();
        partials
    }

    /// A fast export that copies all groups a column at a time. `None` if some group has a blob, a huge key or no rows.
    fn export_runs(&self) -> Option<Vec<Partial>> {
        let longest = self.ids().map(|id| self.key(id).len()).max()?;
        let step = PARTIAL_BYTES / (longest + 16 + 32 * self.accumulators.len());
        let run = |first: usize| {
            let run = first..self.len().min(first + step);
            let accumulated = self
                .accumulators
                .iter()
                .map(|own| own.export_run(run.clone()))
                .collect::<Option<_>>()?;
            let (keys, lengths) = self.keys.run(run.clone());
            let rows = Integers::of(self.rows[run].iter().map(|&rows| rows as i64));
            Some(Partial {
                keys: keys.into(),
                key_lengths: Integers::of(lengths),
                rows,
                accumulated,
            })
        };
        (step > 0 && !self.rows.contains(&0))
            .then(|| (0..self.len()).step_by(step).map(run).collect())?
    }

    /// Moves all statistics out. The keys stay, and so do their ids.
    ///
    /// When there are many groups, each partial holds those of one partition.
    pub fn drain(&mut self) -> Vec<Partial> {
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.settle());
        self.count_all_rows();
        let partitions = self.keys.partitions();
        let is_one_partition = partitions.iter().all(|&partition| partition == partitions[0]);
        let lanes = if is_one_partition || self.len() < GROUPS_TO_SPLIT { 1 } else { PARTITIONS };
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
    fn move_out(&mut self, id: u32, new_key: Option<&[u8]>, export: &mut Export) {
        let key = new_key.unwrap_or(self.keys.key(id));
        loop {
            let partial = export.open(&self.accumulators);
            append(&mut partial.keys, key);
            partial.key_lengths.push(key.len() as i64);
            partial.rows.push(std::mem::take(&mut self.rows[id as usize]) as i64);
            // Measuring the partial costs as much as adding a small group, so with small groups do
            // it only every 32nd time.
            let (mut has_more, mut may_be_full) = (
                false,
                key.len() > 64
                    || self.accumulators.len() > 64
                    || partial.groups().is_multiple_of(32),
            );
            for (accumulator, columns) in self.accumulators.iter_mut().zip(&mut partial.accumulated)
            {
                has_more |= accumulator.export(id, columns, PARTIAL_BYTES / BLOB_WEIGHT);
                columns.end_group();
                may_be_full |= !columns.blobs.is_empty();
            }
            if may_be_full && partial.bytes() >= PARTIAL_BYTES {
                export.full.extend(export.open.take());
            }
            if !has_more {
                return;
            }
        }
    }

    /// The summaries of an argument, or `None` if no statistic of it needs them.
    pub fn summaries_of(&self, argument: usize) -> Option<&Summaries> {
        let accumulator: &dyn Any =
            &**self.accumulators.get(self.schema.find(argument, Kind::Summary)?)?;
        accumulator.downcast_ref()
    }

    /// A statistic of a group, unless it has too few values.
    #[inline]
    pub fn finish(&self, call: Call, id: u32) -> Option<Value> {
        let Some(argument) = call.argument.filter(|_| call.function != Function::Rows) else {
            return Some(Value::Count(self.rows(id)));
        };
        if let Some((_, value)) = self.settled.iter().find(|(own, _)| *own == call) {
            return value.clone();
        }
        let accumulator = &self.accumulators[self.schema.find(argument, Kind::of(call))?];
        accumulator
            .finish(call.function, id, &|function| self.finish(Call::of(function, argument), id))
    }

    /// Whether the statistics of each group agree with each other, as they must once all is merged.
    pub fn is_whole(&self) -> bool {
        self.accumulators.iter().zip(&self.schema.kinds).all(|(accumulator, &(argument, kind))| {
            (kind.keeps_values() && !self.settled.is_empty())
                || self.ids().all(|id| {
                    accumulator
                        .is_whole(id, &|function| self.finish(Call::of(function, argument), id))
                })
        })
    }

    /// Forgets every key, and keeps the memory.
    pub fn clear(&mut self) {
        self.keys.clear();
        self.rows.clear();
        self.settled.clear();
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
struct Export {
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

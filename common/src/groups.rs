//! The general group table: any number of keys, of any length.

use hashbrown::HashTable;
use prefetch_index::prefetch_index;
use rapidhash::v3::{RapidSecrets, rapidhash_v3_nano_inline};

use crate::{Decimal, Extras, Fixed, Partial, Summary};

/// Large results are merged in this many independent parts, each small enough for a core's cache.
pub const PARTITIONS: usize = 256;

/// How many keys [`Groups::look_up`] takes at once.
pub const LOOKUP_BATCH: usize = 64;

/// Beyond this many groups, keys are worth fetching ahead of their comparison.
const CACHED_GROUPS: usize = 1 << 12;
/// Groups are split among partials by partition, as far as each partial gets about this many.
const GROUPS_PER_PARTIAL: usize = 1 << 10;
/// A partial is closed at about this size, which makes it one message.
const PARTIAL_BYTES: usize = 1 << 20;

/// Hashes whole keys. The same seed gives the same partitions on every machine.
#[derive(Clone, Copy)]
pub struct KeyHasher(RapidSecrets);

impl KeyHasher {
    pub fn new(seed: u64) -> Self {
        Self(RapidSecrets::seed(seed))
    }

    #[inline(always)]
    pub fn hash(&self, key: &[u8]) -> u64 {
        rapidhash_v3_nano_inline::<true, false>(key, &self.0)
    }

    /// Uses bits that hashbrown does not, so a partition's table is as even as a whole one.
    #[inline]
    pub fn partition(hash: u64) -> usize {
        (hash >> 40) as usize % PARTITIONS
    }
}

/// Groups by key. A group's id is its place in the order of arrival.
pub struct Groups {
    hasher: KeyHasher,
    index: HashTable<Slot>,
    /// Every key, end to end.
    keys: Vec<u8>,
    /// One for each group, and one for the next.
    entries: Vec<Entry>,
    partitions: Vec<u8>,
    /// `fields` summaries for each group.
    summaries: Vec<Summary>,
    fields: usize,
    /// What the summaries hold beyond their own size.
    heap_bytes: usize,
}

/// Holds enough of the hash that a probe seldom meets a wrong key, and growing reads none.
#[derive(Clone, Copy)]
struct Slot {
    tag: u32,
    id: u32,
}

/// hashbrown takes the bucket from a hash's low bits and a second tag from its top ones.
#[inline(always)]
fn spread(tag: u32) -> u64 {
    u64::from(tag) << 32 | u64::from(tag)
}

/// Compares without a call to `memcmp`, which costs more than short keys do.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk::<N>())
            & (a.last_chunk::<N>() == b.last_chunk::<N>())
    }
    a.len() == b.len()
        && match a.len() {
            4..=8 => ends::<4>(a, b),
            9..=16 => ends::<8>(a, b),
            17..=32 => ends::<16>(a, b),
            _ => a == b,
        }
}

/// The two are nearly always read together.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// The key ends where the next entry's starts.
    key_start: usize,
    rows: u64,
}

impl Groups {
    pub fn new(hasher: KeyHasher, fields: usize) -> Self {
        Self {
            hasher,
            index: HashTable::new(),
            keys: vec![],
            entries: vec![Entry::default()],
            partitions: vec![],
            summaries: vec![],
            fields,
            heap_bytes: 0,
        }
    }

    #[inline]
    pub fn hasher(&self) -> &KeyHasher {
        &self.hasher
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.partitions.len()
    }

    pub fn is_empty(&self) -> bool {
        self.partitions.is_empty()
    }

    pub fn ids(&self) -> std::ops::Range<u32> {
        0..self.len() as u32
    }

    /// The id of a key's group, which starts with no rows if it is new.
    pub fn id(&mut self, key: &[u8]) -> u32 {
        self.id_by_hash(self.hasher.hash(key), key)
    }

    /// The ids of at most [`LOOKUP_BATCH`] keys, given their hashes.
    ///
    /// Each stage is a short loop over all of them, so that their cache misses overlap.
    #[inline]
    pub fn look_up<'k>(
        &mut self,
        hashes: &[u64],
        key: impl Fn(usize) -> &'k [u8],
    ) -> [u32; LOOKUP_BATCH] {
        const ABSENT: u32 = u32::MAX;
        let mut ids = [ABSENT; LOOKUP_BATCH];
        for (id, &hash) in ids.iter_mut().zip(hashes) {
            *id = self
                .index
                .find(spread(hash as u32), |slot| slot.tag == hash as u32)
                .map_or(ABSENT, |slot| slot.id);
        }
        if self.len() > CACHED_GROUPS {
            let found = || ids[..hashes.len()].iter().copied().filter(|&id| id != ABSENT);
            found().for_each(|id| self.prefetch(id));
            found().for_each(|id| self.prefetch_key(id));
        }
        for (index, (id, &hash)) in ids.iter_mut().zip(hashes).enumerate() {
            if *id == ABSENT || !same(self.key(*id), key(index)) {
                *id = self.id_by_hash(hash, key(index));
            }
        }
        ids
    }

    /// Starts to fetch a group's statistics, and the bounds of its key.
    #[inline(always)]
    pub fn prefetch(&self, id: u32) {
        let id = id as usize;
        // Either may end on the next cache line.
        prefetch_index(&self.entries, id);
        prefetch_index(&self.entries, id + 1);
        prefetch_index(&self.summaries, id * self.fields);
        prefetch_index(&self.summaries, (id + 1) * self.fields);
    }

    /// Starts to fetch a group's key. It waits for the bounds, so it should follow [`Self::prefetch`].
    #[inline(always)]
    pub fn prefetch_key(&self, id: u32) {
        prefetch_index(&self.keys, self.entries[id as usize].key_start);
        prefetch_index(&self.keys, self.entries[id as usize + 1].key_start);
    }

    #[inline]
    pub fn id_by_hash(&mut self, hash: u64, key: &[u8]) -> u32 {
        self.find(hash, key).unwrap_or_else(|| self.insert(hash, key))
    }

    #[inline]
    pub fn find(&self, hash: u64, key: &[u8]) -> Option<u32> {
        let is_it = |slot: &Slot| slot.tag == hash as u32 && same(self.key(slot.id), key);
        self.index.find(spread(hash as u32), is_it).map(|slot| slot.id)
    }

    fn insert(&mut self, hash: u64, key: &[u8]) -> u32 {
        let slot = Slot { tag: hash as u32, id: self.len() as u32 };
        self.keys.extend_from_slice(key);
        self.entries.push(Entry { key_start: self.keys.len(), rows: 0 });
        self.partitions.push(KeyHasher::partition(hash) as u8);
        (0..self.fields).for_each(|_| self.summaries.push(Summary::default()));
        self.index.insert_unique(spread(slot.tag), slot, |slot| spread(slot.tag));
        slot.id
    }

    #[inline(always)]
    pub fn key(&self, id: u32) -> &[u8] {
        &self.keys[self.entries[id as usize].key_start..self.entries[id as usize + 1].key_start]
    }

    #[inline]
    pub fn rows(&self, id: u32) -> u64 {
        self.entries[id as usize].rows
    }

    #[inline]
    pub fn summaries(&self, id: u32) -> &[Summary] {
        &self.summaries[id as usize * self.fields..][..self.fields]
    }

    /// Counts `rows` more rows, and returns the summaries that their values go to.
    #[inline(always)]
    pub fn add_rows(&mut self, id: u32, rows: u64) -> &mut [Summary] {
        self.entries[id as usize].rows += rows;
        &mut self.summaries[id as usize * self.fields..][..self.fields]
    }

    /// Counts one more row for each id.
    #[inline(always)]
    pub fn count_rows(&mut self, ids: impl Iterator<Item = u32>) {
        let entries = self.entries.as_mut_slice();
        for id in ids {
            entries[id as usize].rows += 1;
        }
    }

    /// Adds values of one column, each to the group whose id comes with it. Their rows are counted apart.
    #[inline(always)]
    pub fn add_values(
        &mut self,
        field: usize,
        extras: Extras,
        values: impl Iterator<Item = (u32, Fixed)>,
    ) {
        let (summaries, fields) = (self.summaries.as_mut_slice(), self.fields);
        if extras == Extras::NONE {
            return values
                .for_each(|(id, value)| summaries[id as usize * fields + field].add_fixed(value));
        }
        for (id, value) in values {
            let summary = &mut summaries[id as usize * fields + field];
            summary.add_fixed(value);
            self.heap_bytes += summary.add_extras(value, extras);
        }
    }

    /// The same for one value of any size.
    pub fn add_wide(&mut self, field: usize, extras: Extras, id: u32, value: &Decimal) {
        let summary = &mut self.summaries[id as usize * self.fields + field];
        let before = summary.heap_bytes();
        summary.add(value, extras);
        self.heap_bytes += summary.heap_bytes() - before;
    }

    /// Empties a group, and returns its rows and summaries.
    pub fn take(&mut self, id: u32) -> (u64, Vec<Summary>) {
        let summaries = self.add_rows(id, 0).iter_mut().map(std::mem::take).collect();
        (std::mem::take(&mut self.entries[id as usize].rows), summaries)
    }

    /// Merges consecutive groups of a partial, from `first` on, into the groups `ids`.
    pub fn merge_at(&mut self, partial: &Partial, first: usize, ids: &[u32]) {
        let mut grown = 0;
        for (index, &id) in (first..).zip(ids) {
            let rows = partial.rows.get(index) as u64;
            for (summary, field) in self.add_rows(id, rows).iter_mut().zip(&partial.fields) {
                let before = summary.heap_bytes();
                field.merge_into(index, rows, summary);
                grown += summary.heap_bytes() - before;
            }
        }
        self.heap_bytes += grown;
    }

    pub fn merge(&mut self, partial: &Partial) {
        let ids: Vec<u32> = partial.keys().map(|key| self.id(key)).collect();
        self.merge_at(partial, 0, &ids);
    }

    /// Moves all statistics out. The keys stay, and so do their ids.
    ///
    /// When there are many groups, each partial holds those of one partition.
    pub fn drain(&mut self) -> Vec<Partial> {
        let is_one_partition =
            self.partitions.iter().all(|&partition| partition == self.partitions[0]);
        let wanted = if is_one_partition { 1 } else { self.len() / GROUPS_PER_PARTIAL };
        let lanes = wanted.next_power_of_two().min(PARTITIONS);
        let expected =
            (self.len().div_ceil(lanes) * 17 / 16).min(PARTIAL_BYTES / (12 + 24 * self.fields) + 1);
        let (mut open, mut partials) = (vec![Partial::default(); lanes], Vec::new());
        for id in self.ids() {
            if self.rows(id) == 0 {
                continue;
            }
            let partial = &mut open[usize::from(self.partitions[id as usize]) * lanes / PARTITIONS];
            if partial.groups() == 0 {
                *partial = Partial::with_capacity(expected, self.fields);
            }
            self.move_group(id, partial, &mut partials);
            if partial.bytes() >= PARTIAL_BYTES {
                partials.push(std::mem::take(partial));
            }
        }
        self.heap_bytes = 0;
        partials.extend(open.into_iter().filter(|partial| partial.groups() > 0));
        partials
    }

    #[inline]
    fn move_group(&mut self, id: u32, partial: &mut Partial, full: &mut Vec<Partial>) {
        let rows = std::mem::take(&mut self.entries[id as usize].rows);
        let (key, summaries) = (self.key(id), self.summaries(id));
        partial.push(key, rows, summaries);
        if summaries.iter().any(|summary| summary.more.is_some()) {
            partial.push_counts(key, summaries, PARTIAL_BYTES, full);
        }
        self.add_rows(id, 0).fill_with(Summary::default);
    }

    /// Makes room for `groups` in all, so that a table that is filled at once is not copied as it grows.
    pub fn reserve(&mut self, groups: usize, key_bytes: usize) {
        let more = groups.saturating_sub(self.len());
        self.index.reserve(more, |slot| spread(slot.tag));
        self.keys.reserve(key_bytes.saturating_sub(self.keys.len()));
        self.entries.reserve(more);
        self.partitions.reserve(more);
        self.summaries.reserve(more * self.fields);
    }

    /// Forgets every key, and keeps the memory.
    pub fn clear(&mut self) {
        self.index.clear();
        self.keys.clear();
        self.entries.clear();
        self.entries.push(Entry::default());
        self.partitions.clear();
        self.summaries.clear();
        self.heap_bytes = 0;
    }

    /// The memory in use, for the memory limit.
    pub fn bytes(&self) -> usize {
        let per_group = size_of::<Entry>() + 1 + self.fields * size_of::<Summary>();
        self.index.allocation_size() + self.keys.len() + self.len() * per_group + self.heap_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Precision;

    #[test]
    fn the_counts_of_one_large_group_travel_in_several_partials() {
        let [mut groups, mut merged] = [1, 2].map(|seed| Groups::new(KeyHasher::new(seed), 1));
        let (id, rows) = (groups.id(b"k"), 100_000);
        let values = (0..rows).map(|mantissa| (id, Fixed { mantissa, scale: 0 }));
        groups.add_rows(id, rows as u64);
        groups.add_values(0, Extras { squares: false, counts: Some(Precision::Exact) }, values);
        assert!(groups.bytes() > 16 * rows as usize);
        for partial in groups.drain() {
            assert_eq!(partial.check(1), Ok(()));
            assert!(partial.bytes() < PARTIAL_BYTES + 4096);
            merged.merge(&partial);
        }
        let summary = &merged.summaries(0)[0];
        assert_eq!([merged.rows(0), summary.count(), summary.counted()], [rows as u64; 3]);
        assert_eq!(summary.neighbours(77_777), Some((77_777.into(), 77_778.into())));
        assert!(merged.bytes() > 16 * rows as usize);
    }

    #[test]
    fn drained_partials_are_valid_bounded_and_merge_back_to_the_same_groups() {
        let hasher = KeyHasher::new(7);
        let mut groups = Groups::new(hasher, 2);
        let value =
            |n: u32| Decimal::new(i128::from(n) << if n % 5000 == 1 { 90 } else { 0 }, n % 3);
        for n in 0..50_000u32 {
            let id = groups.id(n.to_string().as_bytes());
            groups.add_rows(id, 1)[n as usize % 2].add(&value(n), Extras::NONE);
        }
        let partials = groups.drain();
        assert!(partials.len() > 1 && groups.drain().is_empty());

        let mut merged = Groups::new(hasher, 2);
        for partial in &partials {
            assert_eq!(partial.check(2), Ok(()));
            assert!(partial.bytes() < PARTIAL_BYTES + 4096);
            merged.merge(partial);
        }
        assert_eq!(merged.len(), 50_000);
        for n in 0..50_000u32 {
            let id = merged.id(n.to_string().as_bytes());
            let summaries = merged.summaries(id);
            assert_eq!(summaries[n as usize % 2].finish().unwrap().sum, value(n));
            assert_eq!(summaries[(n as usize + 1) % 2].finish(), None);
        }
    }
}

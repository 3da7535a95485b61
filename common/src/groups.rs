//! The general group table: any number of keys, of any length.

use hashbrown::HashTable;
use rapidhash::v3::{RapidSecrets, rapidhash_v3_nano_inline};

use crate::{Partial, Summary};

/// Large results are merged in this many independent parts, each small enough for a core's cache.
pub const PARTITIONS: usize = 256;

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
    index: HashTable<u32>,
    keys: Keys,
    partitions: Vec<u8>,
    rows: Vec<u64>,
    /// `fields` summaries for each group.
    summaries: Vec<Summary>,
    fields: usize,
}

struct Keys {
    bytes: Vec<u8>,
    /// Key `id` lies between bounds `id` and `id + 1`.
    bounds: Vec<usize>,
}

impl Keys {
    #[inline(always)]
    fn get(&self, id: u32) -> &[u8] {
        &self.bytes[self.bounds[id as usize]..self.bounds[id as usize + 1]]
    }
}

impl Groups {
    pub fn new(hasher: KeyHasher, fields: usize) -> Self {
        let keys = Keys { bytes: Vec::new(), bounds: vec![0] };
        Self {
            hasher,
            index: HashTable::new(),
            keys,
            partitions: vec![],
            rows: vec![],
            summaries: vec![],
            fields,
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn ids(&self) -> std::ops::Range<u32> {
        0..self.len() as u32
    }

    /// The id of a key's group, which starts with no rows if it is new.
    #[inline(always)]
    pub fn id(&mut self, key: &[u8]) -> u32 {
        self.id_by_hash(self.hasher.hash(key), key)
    }

    #[inline(always)]
    pub fn id_by_hash(&mut self, hash: u64, key: &[u8]) -> u32 {
        self.find(hash, key).unwrap_or_else(|| self.insert(hash, key))
    }

    #[inline(always)]
    pub fn find(&self, hash: u64, key: &[u8]) -> Option<u32> {
        self.index.find(hash, |&id| self.keys.get(id) == key).copied()
    }

    fn insert(&mut self, hash: u64, key: &[u8]) -> u32 {
        let id = self.len() as u32;
        self.keys.bytes.extend_from_slice(key);
        self.keys.bounds.push(self.keys.bytes.len());
        self.partitions.push(KeyHasher::partition(hash) as u8);
        self.rows.push(0);
        self.summaries.resize_with(self.summaries.len() + self.fields, Summary::default);
        if self.index.len() == self.index.capacity() {
            self.grow_index();
        }
        self.index.insert_unique(hash, id, |&id| self.hasher.hash(self.keys.get(id)));
        id
    }

    /// Rebuilds in the order of the keys, where hashbrown would visit them at random.
    #[cold]
    fn grow_index(&mut self) {
        let hash_of = |id: &u32| self.hasher.hash(self.keys.get(*id));
        let indexed = self.index.len();
        self.index = HashTable::with_capacity(indexed * 3 + 8);
        for id in 0..indexed as u32 {
            self.index.insert_unique(hash_of(&id), id, hash_of);
        }
    }

    #[inline]
    pub fn key(&self, id: u32) -> &[u8] {
        self.keys.get(id)
    }

    #[inline]
    pub fn rows(&self, id: u32) -> u64 {
        self.rows[id as usize]
    }

    #[inline]
    pub fn summaries(&self, id: u32) -> &[Summary] {
        &self.summaries[id as usize * self.fields..][..self.fields]
    }

    /// Counts `rows` more rows, and returns the summaries that their values go to.
    #[inline(always)]
    pub fn add_rows(&mut self, id: u32, rows: u64) -> &mut [Summary] {
        self.rows[id as usize] += rows;
        &mut self.summaries[id as usize * self.fields..][..self.fields]
    }

    /// Empties a group, and returns its rows and summaries.
    pub fn take(&mut self, id: u32) -> (u64, Vec<Summary>) {
        let summaries = self.add_rows(id, 0).iter_mut().map(std::mem::take).collect();
        (std::mem::take(&mut self.rows[id as usize]), summaries)
    }

    /// Merges consecutive groups of a partial, from `first` on, into the groups `ids`.
    pub fn merge_at(&mut self, partial: &Partial, first: usize, ids: &[u32]) {
        for (index, &id) in (first..).zip(ids) {
            let rows = partial.rows[index];
            for (summary, field) in self.add_rows(id, rows).iter_mut().zip(&partial.fields) {
                field.merge_into(index, rows, summary);
            }
        }
    }

    pub fn merge(&mut self, partial: &Partial) {
        let ids: Vec<u32> = partial.keys().map(|key| self.id(key)).collect();
        self.merge_at(partial, 0, &ids);
    }

    /// Moves all statistics out, ordered by partition. The keys stay, and so do their ids.
    pub fn drain(&mut self) -> Vec<Partial> {
        let order = self.ids_by_partition();
        let mut partials = Vec::new();
        let mut rest = order.as_slice();
        while !rest.is_empty() {
            let most = rest.len().min(PARTIAL_BYTES / (24 + 24 * self.fields) + 1);
            let mut partial = Partial::with_capacity(most, self.fields);
            for &id in &rest[..most] {
                self.move_group(id, &mut partial);
                if partial.bytes() >= PARTIAL_BYTES {
                    break;
                }
            }
            rest = &rest[partial.groups()..];
            partials.push(partial);
        }
        partials
    }

    #[inline]
    fn move_group(&mut self, id: u32, partial: &mut Partial) {
        let key = self.keys.get(id);
        partial.keys.extend_from_slice(key);
        partial.key_lengths.push(key.len() as u32);
        let rows = std::mem::take(&mut self.rows[id as usize]);
        partial.rows.push(rows);
        for (summary, field) in self.add_rows(id, 0).iter_mut().zip(&mut partial.fields) {
            field.push(rows, std::mem::take(summary));
        }
    }

    /// The groups that have rows, by counting sort.
    fn ids_by_partition(&self) -> Vec<u32> {
        let used = || {
            self.ids()
                .filter(|&id| self.rows(id) > 0)
                .map(|id| (id, self.partitions[id as usize] as usize))
        };
        let mut next = [0; PARTITIONS];
        used().for_each(|(_, partition)| next[partition] += 1);
        let total = next.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
        let mut order = vec![0; total];
        for (id, partition) in used() {
            order[next[partition]] = id;
            next[partition] += 1;
        }
        order
    }

    /// Forgets every key, and keeps the memory.
    pub fn clear(&mut self) {
        self.index.clear();
        self.keys.bytes.clear();
        self.keys.bounds.truncate(1);
        self.partitions.clear();
        self.rows.clear();
        self.summaries.clear();
    }

    /// The memory in use, for the memory limit.
    pub fn bytes(&self) -> usize {
        let per_group = 17 + self.fields * size_of::<Summary>();
        self.index.allocation_size() + self.keys.bytes.len() + self.len() * per_group
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Decimal;

    #[test]
    fn drained_partials_are_valid_bounded_and_merge_back_to_the_same_groups() {
        let hasher = KeyHasher::new(7);
        let mut groups = Groups::new(hasher, 2);
        let value = |n: u32| {
            Decimal::new(i128::from(n) << (n % 5000 == 1).then_some(90).unwrap_or(0), n % 3)
        };
        for n in 0..50_000u32 {
            let id = groups.id(n.to_string().as_bytes());
            groups.add_rows(id, 1)[n as usize % 2].add(&value(n));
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

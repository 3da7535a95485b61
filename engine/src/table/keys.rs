//! Gives each distinct key an id: its place in the order of arrival. There may be any number, of any length.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use prefetch_index::prefetch_index;

use super::hasher::{KeyHasher, SHORT_KEY, VERY_SHORT_KEY, are_very_short, words};
use super::hot::{self, HotKeys};
use super::parts::{Joiner, NumberCells};
use crate::batch::{Cells, ROWS, RowSet, Vector};
use crate::simd::{Kernel, at};

/// Beyond this many keys, they are worth fetching ahead of their comparison.
const CACHED_KEYS: usize = 1 << 12;
const ABSENT: u32 = u32::MAX;

pub struct KeyTable {
    hasher: KeyHasher,
    /// Made for the first batch that is not hashed already.
    front: Option<Box<Front>>,
    index: HashTable<Slot>,
    /// Every key, end to end, and then padding, so that any can be read as a short one.
    bytes: Vec<u8>,
    /// Key `i` lies between bounds `i` and `i + 1`.
    bounds: Vec<usize>,
    partitions: Vec<u8>,
}

/// The fast path that a batch of keys goes through before the general index.
struct Front {
    words: NumberCells,
    hot: HotKeys,
    joiner: Joiner,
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

impl KeyTable {
    pub fn new(hasher: KeyHasher) -> Self {
        Self {
            hasher,
            front: None,
            index: HashTable::new(),
            bytes: vec![0; SHORT_KEY],
            bounds: vec![0],
            partitions: Vec::new(),
        }
    }

    pub fn hasher(&self) -> KeyHasher {
        self.hasher
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.partitions.len()
    }

    #[inline(always)]
    pub fn key(&self, id: u32) -> &[u8] {
        &self.bytes[self.bounds[id as usize]..self.bounds[id as usize + 1]]
    }

    /// Some keys end to end, and their lengths.
    pub fn run(&self, ids: std::ops::Range<usize>) -> (&[u8], impl Iterator<Item = i64> + Clone) {
        let lengths =
            self.bounds[ids.start..=ids.end].windows(2).map(|ends| (ends[1] - ends[0]) as i64);
        (&self.bytes[self.bounds[ids.start]..self.bounds[ids.end]], lengths)
    }

    /// The partition of each key, by id.
    pub fn partitions(&self) -> &[u8] {
        &self.partitions
    }

    /// Finds or adds the keys of some rows, which are likely to come again. New keys get their ids in the order of
    /// the rows. The ids of other rows may be overwritten.
    pub fn look_up(&mut self, kernel: Kernel, keys: Cells, rows: RowSet, ids: &mut [u32; ROWS]) {
        self.look_up_parts(kernel, &[Vector::Texts(keys, rows)], rows, ids);
    }

    /// The same for keys of any number of parts, which must be the same for each batch.
    pub fn look_up_parts(
        &mut self,
        kernel: Kernel,
        parts: &[Vector],
        rows: RowSet,
        ids: &mut [u32; ROWS],
    ) {
        if parts.is_empty() {
            return ids.fill(self.id(self.hasher.hash(&[]), &[]));
        }
        let mut front = self.front.take().unwrap_or_else(|| {
            let hot = HotKeys::new(self.hasher, parts.len());
            Box::new(Front { words: NumberCells::default(), hot, joiner: Joiner::default() })
        });
        let (Front { words, hot, joiner }, old_keys) = (&mut *front, self.len());
        let (cells, mut offered) = words.cells(parts, rows);
        if old_keys > hot::MAX_KEYS {
            offered = RowSet::EMPTY;
        }
        let missed = rows.without(hot.find(kernel, &cells, offered, ids));
        if !missed.is_empty() {
            let (keys, mut hashes) = (joiner.join(parts, missed), [0; ROWS]);
            self.hasher.hash_all(keys, missed, &mut hashes);
            self.look_up_hashed(keys, missed, &hashes, ids);
            hot.learn(&cells, offered.size(), missed.and(offered), ids, old_keys);
        }
        self.front = Some(front);
    }

    /// The same for whole keys that are hashed already.
    ///
    /// Each stage is a short loop over all of them, so that their cache misses overlap.
    pub fn look_up_hashed(
        &mut self,
        keys: Cells,
        rows: RowSet,
        hashes: &[u64; ROWS],
        ids: &mut [u32; ROWS],
    ) {
        rows.each(
            #[inline(always)]
            |row| {
                let tag = hashes[row] as u32;
                ids[row] = self
                    .index
                    .find(spread(tag), |slot| slot.tag == tag)
                    .map_or(ABSENT, |slot| slot.id);
            },
        );
        // Whether a key is new is unpredictable, so filter once and keep that branch out of the later stages.
        let found = rows.filter(|row| ids[row] != ABSENT);
        if self.len() > CACHED_KEYS {
            found.each(|row| self.prefetch_bounds(ids[row]));
            found.each(|row| self.prefetch_key(ids[row]));
        }
        let missed = if are_very_short(keys, rows) {
            self.compare::<VERY_SHORT_KEY>(keys, found, ids)
        } else {
            self.compare::<SHORT_KEY>(keys, found, ids)
        };
        for row in missed.or(rows.without(found)) {
            ids[row] = self.id_with_head(hashes[row], keys.get(row), Some(keys.head(row)));
        }
    }

    /// Returns the rows whose keys are not those of their ids.
    #[inline(always)]
    fn compare<const WIDTH: usize>(&self, keys: Cells, rows: RowSet, ids: &[u32; ROWS]) -> RowSet {
        let (bounds, bytes, mut missed) = (&self.bounds[..], &self.bytes[..], RowSet::EMPTY);
        rows.each(
            #[inline(always)]
            |row| {
                let (id, length) = (ids[row] as usize, keys.length(row));
                let is_same = match bounds.get(id..id + 2) {
                    Some(&[start, end]) if length <= WIDTH => {
                        let (ours, theirs) = (
                            words::<WIDTH>(at(bytes, start), length),
                            words::<WIDTH>(keys.head(row), length),
                        );
                        (end - start == length)
                            & (ours
                                .iter()
                                .zip(theirs)
                                .fold(0, |any, (ours, theirs)| any | (ours ^ theirs))
                                == 0)
                    }
                    Some(&[start, end]) => bytes[start..end] == *keys.get(row),
                    _ => false,
                };
                if !is_same {
                    missed.insert(row);
                }
            },
        );
        missed
    }

    /// Finds or adds one key.
    #[inline]
    pub fn id(&mut self, hash: u64, key: &[u8]) -> u32 {
        self.id_with_head(hash, key, None)
    }

    /// `head`, if given, is a fixed-size buffer that starts with the key. Copying it is faster than
    /// a copy of variable length.
    #[inline(always)]
    fn id_with_head(&mut self, hash: u64, key: &[u8], head: Option<&[u8; SHORT_KEY]>) -> u32 {
        let (new, Self { index, bytes, bounds, .. }) =
            (Slot { tag: hash as u32, id: self.len() as u32 }, &mut *self);
        let is_it = |slot: &Slot| {
            slot.tag == new.tag
                && bytes[bounds[slot.id as usize]..bounds[slot.id as usize + 1]] == *key
        };
        match index.entry(spread(new.tag), is_it, |slot| spread(slot.tag)) {
            Entry::Occupied(slot) => return slot.get().id,
            Entry::Vacant(place) => _ = place.insert(new),
        }
        let start = bytes.len() - SHORT_KEY;
        match head.filter(|_| key.len() <= SHORT_KEY) {
            Some(head) => bytes[start..].copy_from_slice(head),
            None => {
                bytes.truncate(start);
                bytes.extend_from_slice(key);
            }
        }
        bytes.extend_from_slice(&[0; SHORT_KEY]);
        bytes.truncate(start + key.len() + SHORT_KEY);
        bounds.push(start + key.len());
        self.partitions.push(KeyHasher::partition(hash) as u8);
        new.id
    }

    #[inline(always)]
    fn prefetch_bounds(&self, id: u32) {
        // The second may be on the next cache line.
        prefetch_index(&self.bounds, id as usize);
        prefetch_index(&self.bounds, id as usize + 1);
    }

    /// It waits for the bounds, so it should follow [`Self::prefetch_bounds`].
    #[inline(always)]
    fn prefetch_key(&self, id: u32) {
        prefetch_index(&self.bytes, self.bounds[id as usize]);
        prefetch_index(&self.bytes, self.bounds[id as usize + 1]);
    }

    /// Forgets every key, and keeps the memory.
    pub fn clear(&mut self) {
        self.index.clear();
        self.front.iter_mut().for_each(|front| front.hot.clear());
        self.bytes.truncate(SHORT_KEY);
        self.bounds.truncate(1);
        self.partitions.clear();
    }

    pub fn bytes(&self) -> usize {
        self.index.allocation_size() + self.bytes.len() - SHORT_KEY
            + self.len() * (size_of::<usize>() + 1)
            + self.front.as_ref().map_or(0, |front| front.hot.bytes())
    }
}

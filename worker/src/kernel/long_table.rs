//! A hot table for keys that do not fit in an entry.

use brc_common::Groups;

use super::hot_table::{self, Entry, HotTable};
use super::simd::{CHUNK, Simd};

/// The lengths that this table takes, separator included.
const LENGTHS: std::ops::RangeInclusive<usize> = 17..=2 * CHUNK;

/// With more key bytes than this, a key is prefetched so many rows before it is compared.
const CACHED_BYTES: usize = 8 << 10;
const LOOKAHEAD: usize = 6;

/// An entry holds a key's length and its offset in `keys`.
pub struct LongTable {
    pub table: HotTable,
    /// Two chunks of padding end it, so that any key can be read whole chunks at a time.
    keys: Vec<u8>,
    /// Of the rows being added. A row without a long key keeps whatever slot was here.
    slots: Vec<usize>,
    seeds: [u64; 2],
}

/// A key and whatever follows it.
#[derive(Clone, Copy)]
pub struct LongKey<'a> {
    padded: &'a [u8; 2 * CHUNK],
    length: usize,
}

impl<'a> LongKey<'a> {
    #[inline(always)]
    pub fn new(text: &'a [u8], length: usize) -> Option<Self> {
        Some(Self { padded: text.first_chunk().filter(|_| LENGTHS.contains(&length))?, length })
    }

    /// Whether `text`, which has two chunks, starts with this key.
    #[inline(always)]
    fn starts<S: Simd>(self, simd: S, text: &[u8]) -> bool {
        let (ours, theirs) = (self.padded.as_chunks().0, text[..2 * CHUNK].as_chunks().0);
        let mut alike = simd.differences(&ours[0], &theirs[0]).trailing_zeros() as usize;
        if self.length > CHUNK && alike == CHUNK {
            alike += simd.differences(&ours[1], &theirs[1]).trailing_zeros() as usize;
        }
        alike >= self.length
    }

    /// Mixes the first, middle and last 16 bytes, with no branch on the length.
    ///
    /// Keys that differ only elsewhere share a hash. All but the first of them then stay in the general table.
    #[inline(always)]
    fn hash(self, seeds: [u64; 2]) -> u32 {
        let fold = |at: usize, seed: u64| {
            let sixteen =
                self.padded[at..].first_chunk().map_or(0, |bytes| u128::from_le_bytes(*bytes));
            let product =
                u128::from(sixteen as u64 ^ seed) * u128::from((sixteen >> 64) as u64 ^ !seed);
            product as u64 ^ (product >> 64) as u64
        };
        let last = self.length - 16;
        let hash = fold(0, seeds[0]) ^ fold(last / 2, seeds[1]) ^ fold(last, !seeds[0]);
        hash as u32 ^ last as u32
    }
}

impl LongTable {
    pub fn new(seeds: [u64; 2]) -> Self {
        Self { table: HotTable::new(), keys: vec![0; 2 * CHUNK], slots: Vec::new(), seeds }
    }

    /// Adds the deltas of `rows`. Those without an entry are moved to the front, and their number is returned.
    ///
    /// It goes over the rows in stages, so that their cache misses overlap.
    #[inline(always)]
    pub fn add<'a, S: Simd>(
        &mut self,
        simd: S,
        rows: &mut [u16],
        key_of: impl Fn(usize) -> Option<LongKey<'a>>,
        mantissas: &[u32],
    ) -> usize {
        if self.slots.len() < rows.len() {
            self.slots.resize(rows.len(), 0);
        }
        for (slot, &row) in self.slots.iter_mut().zip(&*rows) {
            if let Some(key) = key_of(row.into()) {
                *slot = self.table.slot(key.hash(self.seeds));
                simd.prefetch(std::ptr::from_mut(self.table.entry(*slot)).cast());
            }
        }
        let (mut missed, may_prefetch) = (0, self.keys.len() > CACHED_BYTES);
        for index in 0..rows.len() {
            if may_prefetch && let Some(&ahead) = self.slots.get(index + LOOKAHEAD) {
                let key = self.keys.as_ptr().wrapping_add(extent(self.table.entry(ahead)).1);
                simd.prefetch(key);
                simd.prefetch(key.wrapping_add(CHUNK - 1));
            }
            let (row, entry) = (rows[index], self.table.entry(self.slots[index]));
            let (length, offset) = extent(entry);
            match key_of(row.into()) {
                Some(key) if key.length == length && key.starts(simd, &self.keys[offset..]) => {
                    simd.accumulate(
                        &mut entry.statistics,
                        hot_table::delta(mantissas[usize::from(row)] as i32),
                    );
                }
                _ => (rows[missed], missed) = (row, missed + 1),
            }
        }
        missed
    }

    pub fn admit(&mut self, key: LongKey, group: u32, groups: &mut Groups, scale: u8) {
        let offset = self.keys.len() - 2 * CHUNK;
        if self.table.admit(
            key.hash(self.seeds),
            (key.length as u128 | (offset as u128) << 64).to_le_bytes(),
            group,
            groups,
            scale,
        ) {
            self.keys.splice(offset..offset, key.padded[..key.length].iter().copied());
        }
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.slots.clear();
        self.keys.truncate(2 * CHUNK);
    }
}

/// The length and offset of an entry's key. A free entry has a length that no key has.
#[inline(always)]
fn extent(entry: &Entry) -> (usize, usize) {
    let extent = u128::from_le_bytes(entry.key);
    (extent as usize, (extent >> 64) as usize)
}

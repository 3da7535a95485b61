//! A hot table for keys that do not fit in an entry.

use brc_common::Groups;

use super::delta;
use super::hot_table::{Entry, HotTable};
use crate::kernel::simd::{CHUNK, Simd, at};

/// The lengths that this table takes, separator included.
const LENGTHS: std::ops::RangeInclusive<usize> = 17..=2 * CHUNK;
/// So many rows go through each stage together, so that their cache misses overlap.
const STAGE_ROWS: usize = 64;

/// An entry holds a key's length and its offset in `keys`.
pub struct LongTable {
    pub table: HotTable,
    /// Two chunks of padding end it, so that any key can be read whole chunks at a time.
    keys: Vec<u8>,
    seeds: [u64; 4],
}

/// A key and whatever follows it.
#[derive(Clone, Copy)]
pub struct LongKey<'a> {
    padded: &'a [u8; 2 * CHUNK],
    length: usize,
}

impl<'a> LongKey<'a> {
    /// No entry has its length.
    const NONE: Self = Self { padded: &[0; _], length: usize::MAX };

    #[inline(always)]
    pub fn new(text: &'a [u8], length: usize) -> Option<Self> {
        Some(Self { padded: text.first_chunk().filter(|_| LENGTHS.contains(&length))?, length })
    }

    /// Compares the first chunk and the last, which may be the same: a branch would cost more.
    #[inline(always)]
    fn starts<S: Simd>(self, simd: S, text: &[u8; 2 * CHUNK]) -> bool {
        let last = self.length.clamp(CHUNK, 2 * CHUNK) - CHUNK;
        let differences = simd.differences(at(self.padded, 0), at(text, 0))
            | simd.differences(at(self.padded, last), at(text, last));
        differences.trailing_zeros() as usize + last >= self.length
    }

    /// Mixes the first, middle and last 16 bytes, with no branch on the length.
    ///
    /// Keys that differ only elsewhere share a hash. All but the first of them then stay in the general table.
    #[inline(always)]
    fn hash(self, seeds: &[u64; 4]) -> u32 {
        let fold = |index: usize, seed: u64| {
            let sixteen = u128::from_le_bytes(*at(self.padded, index));
            let product =
                u128::from(sixteen as u64 ^ seed) * u128::from((sixteen >> 64) as u64 ^ seeds[3]);
            product as u64 ^ (product >> 64) as u64
        };
        let last = self.length - 16;
        let hash =
            fold(0, seeds[0] ^ last as u64) ^ fold(last / 2, seeds[1]) ^ fold(last, seeds[2]);
        (hash ^ hash >> 32) as u32
    }
}

impl LongTable {
    pub fn new(seeds: [u64; 2]) -> Self {
        let seeds = [seeds[0], seeds[0].rotate_left(21), seeds[0].rotate_left(42), seeds[1]];
        Self { table: HotTable::new(), keys: vec![0; 2 * CHUNK], seeds }
    }

    /// Adds the values of `rows`. Those without an entry are moved to the front, and their number is returned.
    #[inline(always)]
    pub fn add<'a, S: Simd>(
        &mut self,
        simd: S,
        rows: &mut [u16],
        key_of: impl Fn(usize) -> Option<LongKey<'a>>,
        mantissas: &[u32],
    ) -> usize {
        let ((directory, entries), keys, seeds) = (self.table.parts(), &self.keys[..], self.seeds);
        let (mut staged, mut missed) = ([(LongKey::NONE, 0); STAGE_ROWS], 0);
        for first in (0..rows.len()).step_by(STAGE_ROWS) {
            let staged = &mut staged[..STAGE_ROWS.min(rows.len() - first)];
            for (staged, &row) in staged.iter_mut().zip(&rows[first..]) {
                *staged = key_of(row.into())
                    .map_or((LongKey::NONE, 0), |key| (key, directory.slot(key.hash(&seeds))));
                simd.prefetch(entries.as_ptr().wrapping_add(staged.1).cast());
            }
            for &(_, slot) in &*staged {
                let key = keys.as_ptr().wrapping_add(extent(&entries[slot]).1);
                simd.prefetch(key);
                simd.prefetch(key.wrapping_add(CHUNK - 1));
            }
            for (index, &(key, slot)) in (first..).zip(&*staged) {
                let entry = &mut entries[slot];
                let ((length, offset), row) = (extent(entry), rows[index]);
                if key.length == length && key.starts(simd, at(keys, offset)) {
                    let delta = delta::of(mantissas[usize::from(row)] as i32);
                    simd.accumulate(&mut entry.statistics, delta);
                } else {
                    (rows[missed], missed) = (row, missed + 1);
                }
            }
        }
        missed
    }

    pub fn admit(&mut self, key: LongKey, group: u32, groups: &mut Groups, scale: u8) {
        let offset = self.keys.len() - 2 * CHUNK;
        let extent = (key.length as u128 | (offset as u128) << 64).to_le_bytes();
        if self.table.admit(key.hash(&self.seeds), extent, group, groups, scale) {
            self.keys.splice(offset..offset, key.padded[..key.length].iter().copied());
        }
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.keys.truncate(2 * CHUNK);
    }
}

/// The length and offset of an entry's key. A free entry has a length that no key has.
#[inline(always)]
fn extent(entry: &Entry) -> (usize, usize) {
    let extent = u128::from_le_bytes(entry.key);
    (extent as usize, (extent >> 64) as usize)
}

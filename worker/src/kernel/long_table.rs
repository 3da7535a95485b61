//! A hot table for keys that do not fit in an entry.

use std::mem::MaybeUninit;

use brc_common::Groups;

use super::hot_table::{HotTable, ShortKey};
use super::simd::{CHUNK, Simd};

/// The lengths that this table takes, separator included.
pub const LENGTHS: std::ops::RangeInclusive<usize> = 17..=2 * CHUNK;

/// An entry holds a key's length and its offset in `keys`.
pub struct LongTable {
    pub table: HotTable,
    /// Two chunks of padding end it, so that any key can be read whole chunks at a time.
    keys: Vec<u8>,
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

    /// Mixes the first, middle and last 16 bytes, with no branch on the length.
    ///
    /// Keys that differ only elsewhere share a digest. All but the first of them then stay in the general table.
    #[inline(always)]
    fn digest(self) -> ShortKey {
        let fold = |at: usize, seed: u64| {
            let sixteen =
                self.padded[at..].first_chunk().map_or(0, |bytes| u128::from_le_bytes(*bytes));
            let product =
                u128::from(sixteen as u64 ^ seed) * u128::from((sixteen >> 64) as u64 ^ !seed);
            product as u64 ^ (product >> 64) as u64
        };
        let last = self.length - 16;
        [
            fold(0, 0x9e37_79b9_7f4a_7c15) ^ fold(last / 2, 0xc2b2_ae3d_27d4_eb4f),
            fold(last, 0x94d0_49bb_1331_11eb) ^ last as u64,
        ]
    }
}

impl LongTable {
    pub fn new(seeds: [u64; 2]) -> Self {
        Self { table: HotTable::new(seeds), keys: vec![0; 2 * CHUNK] }
    }

    /// Adds the deltas of the rows that have a bit in `rows`, and returns a bit for each that has no entry.
    ///
    /// It goes over the rows three times, so that their cache misses overlap.
    #[inline(always)]
    pub fn add<'a, S: Simd>(
        &mut self,
        simd: S,
        mut rows: u64,
        row: impl Fn(usize) -> Option<(LongKey<'a>, u64)>,
    ) -> u64 {
        let (mut missed, mut count) = (0, 0);
        let mut found = [const { MaybeUninit::uninit() }; 64];
        while rows != 0 {
            let (index, bit) = (rows.trailing_zeros() as usize, rows & rows.wrapping_neg());
            rows ^= bit;
            let Some((key, delta)) = row(index) else {
                missed |= bit;
                continue;
            };
            let slot = self.table.slot(key.digest());
            simd.prefetch(std::ptr::from_mut(self.table.entry(slot)).cast());
            found[count % 64].write((slot, key, delta, bit));
            count += 1;
        }
        // SAFETY: the first `count` were just written. Clearing all 64 would cost more than the few that are usual.
        let found = unsafe { found[..count].assume_init_ref() };
        for &(slot, ..) in found {
            let key = self.keys.as_ptr().wrapping_add(self.table.entry(slot).key[1] as usize);
            simd.prefetch(key);
            simd.prefetch(key.wrapping_add(CHUNK - 1));
        }
        for &(slot, key, delta, bit) in found {
            let entry = self.table.entry(slot);
            let [length, offset] = entry.key.map(|word| word as usize);
            let (ours, theirs) =
                (self.keys[offset..][..2 * CHUNK].as_chunks().0, key.padded.as_chunks().0);
            let mut alike = simd.differences(&ours[0], &theirs[0]).trailing_zeros() as usize;
            if key.length > CHUNK && alike == CHUNK {
                alike += simd.differences(&ours[1], &theirs[1]).trailing_zeros() as usize;
            }
            if length == key.length && alike >= length {
                simd.accumulate(&mut entry.statistics, delta);
            } else {
                missed |= bit;
            }
        }
        missed
    }

    pub fn admit(&mut self, key: LongKey, group: u32, groups: &mut Groups, scale: u8) {
        let offset = self.keys.len() - 2 * CHUNK;
        if self.table.admit(key.digest(), [key.length as u64, offset as u64], group, groups, scale)
        {
            self.keys.splice(offset..offset, key.padded[..key.length].iter().copied());
        }
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.keys.truncate(2 * CHUNK);
    }
}

//! A hot table for keys that do not fit in an entry. Rows go through four stages together: hash, find the entry,
//! fetch its key, compare and add. A key is compared in two pieces, so its length causes no branch:
//!
//! ```text
//! key      Las Palmas de Gran Canaria;
//! first    Las Palmas de Gr
//! last                de Gran Canaria;
//! ```

use prefetch_index::prefetch_index;

use crate::state::Groups;

use super::delta;
use super::hot_table::{Entry, HotTable};
use super::short_keys::SHORT_KEY;
use crate::simd::{Block, CHUNK, Simd, at};

/// The longest key that this table holds, with its separator.
const LONG_KEY: usize = 2 * CHUNK;
const BLOCK: usize = size_of::<Block>();
const TWO_BLOCKS: usize = 2 * BLOCK;
/// So many rows go through each stage together, so that their cache misses overlap.
const STAGE_ROWS: usize = 64;

/// An entry holds a key's length and its offset in `keys`.
pub struct LongTable {
    pub table: HotTable,
    /// Padding ends it, so that any key can be read whole chunks at a time.
    keys: Vec<u8>,
    /// The length of the longest key admitted. No comparison need be wider.
    longest: usize,
    seeds: [u64; 4],
}

/// A key of any length, and whatever follows it.
#[derive(Clone, Copy)]
pub struct LongKey<'a> {
    padded: &'a [u8; LONG_KEY],
    length: usize,
}

impl<'a> LongKey<'a> {
    /// `text` starts at a row of a batch, so it has the batch's margin.
    #[inline(always)]
    pub fn new(text: &'a [u8], length: usize) -> Self {
        Self { padded: at(text, 0), length }
    }

    /// Whether `text` starts with this key, which has more than a block and at most `WIDTH` bytes.
    ///
    /// Compares a first piece and a last, which may overlap or be the same: a branch would cost more.
    #[inline(always)]
    fn starts<S: Simd, const WIDTH: usize>(self, simd: S, text: &[u8; LONG_KEY]) -> bool {
        debug_assert!((SHORT_KEY + 1..=WIDTH).contains(&self.length));
        if WIDTH == TWO_BLOCKS {
            let differences = |index| block(self.padded, index) ^ block(text, index);
            return differences(0) | differences(self.last_block()) == 0;
        }
        let last = self.length.clamp(CHUNK, LONG_KEY) - CHUNK;
        let differences = simd.differences(at(self.padded, 0), at(text, 0))
            | simd.differences(at(self.padded, last), at(text, last));
        differences.trailing_zeros() as usize + last >= self.length
    }

    /// Mixes the first, middle and last block, with no branch on the length.
    ///
    /// Keys that differ only elsewhere share a hash. All but the first of them then stay in the general table.
    #[inline(always)]
    fn hash(self, seeds: &[u64; 4]) -> u32 {
        let fold = |index: usize, seed: u64| {
            let block = block(self.padded, index);
            let product =
                u128::from(block as u64 ^ seed) * u128::from((block >> 64) as u64 ^ seeds[3]);
            product as u64 ^ (product >> 64) as u64
        };
        let last = self.last_block();
        let hash =
            fold(0, seeds[0] ^ last as u64) ^ fold(last / 2, seeds[1]) ^ fold(last, seeds[2]);
        (hash ^ hash >> 32) as u32
    }

    /// A key that is too short or too long gets some readable block, and then matches no entry's length.
    #[inline(always)]
    fn last_block(self) -> usize {
        self.length.wrapping_sub(BLOCK).min(LONG_KEY - BLOCK)
    }
}

impl LongTable {
    pub fn new(seeds: [u64; 2]) -> Self {
        let seeds = [seeds[0], seeds[0].rotate_left(21), seeds[0].rotate_left(42), seeds[1]];
        Self { table: HotTable::new(), keys: vec![0; LONG_KEY], longest: 0, seeds }
    }

    /// Adds the values of `rows`. Those without an entry are moved to the front, and their number is returned.
    #[inline(always)]
    pub fn add<'a, S: Simd>(
        &mut self,
        simd: S,
        rows: &mut [u16],
        key_of: impl Fn(usize) -> LongKey<'a>,
        mantissas: &[u32],
    ) -> usize {
        match self.longest {
            0 => rows.len(),
            length if length <= TWO_BLOCKS => {
                self.add_within::<S, TWO_BLOCKS>(simd, rows, key_of, mantissas)
            }
            _ => self.add_within::<S, LONG_KEY>(simd, rows, key_of, mantissas),
        }
    }

    #[inline(always)]
    fn add_within<'a, S: Simd, const WIDTH: usize>(
        &mut self,
        simd: S,
        rows: &mut [u16],
        key_of: impl Fn(usize) -> LongKey<'a>,
        mantissas: &[u32],
    ) -> usize {
        let ((directory, entries), keys, seeds) = (self.table.parts(), &self.keys[..], self.seeds);
        let (mut slots, mut missed) = ([0; STAGE_ROWS], 0);
        for first in (0..rows.len()).step_by(STAGE_ROWS) {
            let slots = &mut slots[..STAGE_ROWS.min(rows.len() - first)];
            // `slots` holds hashes until the next stage.
            for (hash, &row) in slots.iter_mut().zip(&rows[first..]) {
                *hash = key_of(row.into()).hash(&seeds);
            }
            for slot in &mut *slots {
                *slot = directory.slot(*slot) as u32;
                prefetch_index(&*entries, *slot as usize);
            }
            for &slot in &*slots {
                let (_, offset) = extent(&entries[slot as usize]);
                prefetch_index(keys, offset);
                prefetch_index(keys, offset.wrapping_add(WIDTH.min(CHUNK) - 1));
            }
            for (index, &slot) in (first..).zip(&*slots) {
                let (entry, row) = (&mut entries[slot as usize], rows[index]);
                let ((length, offset), key) = (extent(entry), key_of(row.into()));
                if key.length == length && key.starts::<S, WIDTH>(simd, at(keys, offset)) {
                    let delta = delta::of(mantissas[usize::from(row)] as i32);
                    simd.accumulate(&mut entry.statistics, delta);
                } else {
                    (rows[missed], missed) = (row, missed + 1);
                }
            }
        }
        missed
    }

    /// Whether a key of this length, with its separator, may be admitted.
    #[inline(always)]
    pub fn accepts(&self, length: usize) -> bool {
        (SHORT_KEY + 1..=LONG_KEY).contains(&length) && !self.table.is_full()
    }

    /// The table must [accept](Self::accepts) the key's length.
    pub fn admit(&mut self, key: LongKey, group: u32, groups: &mut Groups, scale: u8) {
        let offset = self.keys.len() - LONG_KEY;
        let extent = (key.length as u128 | (offset as u128) << 64).to_le_bytes();
        if self.table.admit(key.hash(&self.seeds), extent, group, groups, scale) {
            self.keys.splice(offset..offset, key.padded[..key.length].iter().copied());
            self.longest = self.longest.max(key.length);
        }
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.keys.truncate(LONG_KEY);
        self.longest = 0;
    }
}

#[inline(always)]
fn block(text: &[u8; LONG_KEY], index: usize) -> u128 {
    u128::from_le_bytes(*at(text, index))
}

/// The length and offset of an entry's key. A free entry has a length that no key has.
#[inline(always)]
fn extent(entry: &Entry) -> (usize, usize) {
    let extent = u128::from_le_bytes(entry.key);
    (extent as usize, (extent >> 64) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Kernel;
    use crate::simd::Routine;

    struct ChangeEachByte<const WIDTH: usize>;

    impl<const WIDTH: usize> Routine for ChangeEachByte<WIDTH> {
        type Output = ();

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) {
            let text = [b'k'; LONG_KEY];
            for length in SHORT_KEY + 1..=WIDTH {
                for changed in 0..LONG_KEY {
                    let mut other = text;
                    other[changed] = b'K';
                    let is_equal = LongKey::new(&text, length).starts::<S, WIDTH>(simd, &other);
                    assert_eq!(is_equal, changed >= length, "byte {changed} of {length}");
                }
            }
        }
    }

    #[test]
    fn every_byte_of_a_key_is_compared_and_none_after_it() {
        for kernel in Kernel::available() {
            kernel.run(ChangeEachByte::<TWO_BLOCKS>);
            kernel.run(ChangeEachByte::<LONG_KEY>);
        }
    }
}

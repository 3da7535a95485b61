//! Hashes keys. The same seed gives the same partitions on every machine.
//!
//! A short key is read with whatever follows it, which a mask then drops. So no branch depends on its length.

use rapidhash::v3::{RapidSecrets, rapidhash_v3_micro_inline};

use crate::batch::{Cells, ROWS, RowSet};

/// Large results are merged in this many independent parts, each small enough for a core's cache.
pub const PARTITIONS: usize = 256;
pub const SHORT_KEY: usize = 32;
pub const VERY_SHORT_KEY: usize = 16;

/// For each length, ones over so many bytes.
static MASKS: [[u64; SHORT_KEY / 8]; SHORT_KEY + 1] = {
    let (mut masks, mut index) = ([[0; _]; _], 0);
    while index < masks.len() * 4 {
        let (length, word) = (index / 4, index % 4);
        masks[length][word] = !u64::MAX.unbounded_shl(8 * length.saturating_sub(8 * word) as u32);
        index += 1;
    }
    masks
};

/// The words of the first `length` bytes of `head`, and then zeros. `length` is at most `WIDTH`.
#[inline(always)]
pub fn words<const WIDTH: usize>(head: &[u8; WIDTH], length: usize) -> [u64; SHORT_KEY / 8] {
    let word =
        |index: usize| head.as_chunks().0.get(index).map_or(0, |&bytes| u64::from_le_bytes(bytes));
    std::array::from_fn(|index| word(index) & MASKS[length][index])
}

/// Whether the keys of a batch all have at most [`VERY_SHORT_KEY`] bytes. Rows between them count too.
#[inline(always)]
pub fn are_very_short(keys: Cells, rows: RowSet) -> bool {
    keys.spans.lengths[..rows.end()]
        .iter()
        .fold(true, |all, &length| all & (length as usize <= VERY_SHORT_KEY))
}

#[derive(Clone, Copy)]
pub struct KeyHasher(RapidSecrets);

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

impl KeyHasher {
    pub fn new(seed: u64) -> Self {
        Self(RapidSecrets::seed(seed))
    }

    /// Hashes the first `length` bytes of `text`. This is faster than `hash` if `text` has spare bytes after the key.
    #[inline(always)]
    pub fn hash_start(&self, text: &[u8], length: usize) -> u64 {
        match text.first_chunk::<SHORT_KEY>() {
            Some(head) if length <= SHORT_KEY => self.hash_short(words(head, length), length),
            _ => self.hash(&text[..length]),
        }
    }

    pub fn hash(&self, key: &[u8]) -> u64 {
        let mut head = [0; SHORT_KEY];
        let Some(start) = head.get_mut(..key.len()) else { return self.hash_long(key) };
        start.copy_from_slice(key);
        self.hash_short(words(&head, key.len()), key.len())
    }

    #[inline(always)]
    fn hash_short(&self, [a, b, c, d]: [u64; 4], length: usize) -> u64 {
        let secrets = &self.0.secrets;
        let mixed = fold(a ^ secrets[0], b ^ secrets[1]) ^ fold(c ^ secrets[2], d ^ secrets[3]);
        fold(mixed ^ length as u64, 0x9e37_79b9_7f4a_7c15)
    }

    #[inline(always)]
    pub(crate) fn hash_long(&self, key: &[u8]) -> u64 {
        rapidhash_v3_micro_inline::<true, false>(key, &self.0)
    }

    pub(crate) fn hash_all(self, keys: Cells, rows: RowSet, hashes: &mut [u64; ROWS]) {
        if are_very_short(keys, rows) {
            self.hash_within::<VERY_SHORT_KEY>(keys, rows, hashes)
        } else {
            self.hash_within::<SHORT_KEY>(keys, rows, hashes)
        }
    }

    #[inline(always)]
    fn hash_within<const WIDTH: usize>(self, keys: Cells, rows: RowSet, hashes: &mut [u64; ROWS]) {
        rows.each(
            #[inline(always)]
            |row| {
                hashes[row] = match keys.length(row) {
                    length if length <= WIDTH => {
                        self.hash_short(words::<WIDTH>(keys.head(row), length), length)
                    }
                    _ => self.hash_long(keys.get(row)),
                }
            },
        );
    }

    /// The partition of a hash. It uses bits that the hash tables do not, so keys still spread
    /// evenly within a partition.
    #[inline]
    pub fn partition(hash: u64) -> usize {
        (hash >> 40) as usize % PARTITIONS
    }
}

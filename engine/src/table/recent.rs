//! Finds short keys that were seen before, with one probe and no branch on their lengths.
//!
//! It stands in front of a table of few keys, and leaves to that whatever it does not know.

use crate::batch::{Cells, ROWS, RowSet};
use crate::simd::CHUNK;

const WORD: usize = size_of::<u64>();
const SLOTS: usize = 1 << u16::BITS;
/// With more keys, too many would share a slot, or leave the cache.
pub const MAX_KEYS: usize = SLOTS / 4;
/// A key and a byte for its length fit in a chunk.
const LONGEST: usize = CHUNK - 1;

/// From the byte `CHUNK - n` on, it has ones over `n` bytes.
static MASKS: [[u8; CHUNK]; 2] = [[u8::MAX; CHUNK], [0; CHUNK]];

pub struct Recent {
    /// Ids, by hash. A slot that is free leads to some other key, or to none.
    slots: Vec<u16>,
    /// By id: the words of each key, with zeros after it and its length in the last byte.
    keys: Vec<u64>,
    /// How many words each has. It is even, and grows with the longest key.
    words: usize,
    seeds: [u64; CHUNK / WORD],
}

/// Calls a method with the number of words as its constant.
macro_rules! with_words {
    ($recent:ident.$method:ident($($argument:expr),*)) => {
        match $recent.words {
            2 => $recent.$method::<2, 16>($($argument),*),
            4 => $recent.$method::<4, 32>($($argument),*),
            6 => $recent.$method::<6, 48>($($argument),*),
            _ => $recent.$method::<8, 64>($($argument),*),
        }
    };
}

impl Recent {
    pub fn new(seeds: [u64; CHUNK / WORD]) -> Self {
        Self { slots: Vec::new(), keys: Vec::new(), words: 2, seeds }
    }

    pub fn clear(&mut self) {
        self.keys.clear();
    }

    /// Writes the ids of the keys that it knows, and returns the other rows.
    pub fn find(&self, keys: Cells, rows: RowSet, ids: &mut [u32; ROWS]) -> RowSet {
        with_words!(self.find_within(keys, rows, ids))
    }

    /// Learns the ids of some rows' keys.
    pub fn learn(&mut self, keys: Cells, rows: RowSet, ids: &[u32; ROWS]) {
        for row in rows
            .into_iter()
            .filter(|&row| keys.length(row) <= LONGEST && (ids[row] as usize) < MAX_KEYS)
        {
            if keys.length(row) >= self.words * WORD {
                self.words = (keys.length(row) + 1).next_multiple_of(2 * WORD) / WORD;
                self.clear();
            }
            with_words!(self.learn_within(keys, row, ids[row] as u16));
        }
    }

    #[inline(never)]
    fn find_within<const WORDS: usize, const BYTES: usize>(
        &self,
        keys: Cells,
        rows: RowSet,
        ids: &mut [u32; ROWS],
    ) -> RowSet {
        let Some(slots) = self.slots.first_chunk::<SLOTS>().filter(|_| !self.keys.is_empty())
        else {
            return rows;
        };
        let (known, seeds, mut missed) =
            (self.keys.as_chunks::<WORDS>().0, self.seeds, RowSet::EMPTY);
        rows.each(
            #[inline(always)]
            |row| {
                if keys.length(row) < BYTES {
                    let key = pack::<WORDS, BYTES>(keys, row);
                    let id = slots[slot(&key, &seeds)];
                    if known
                        .get(usize::from(id))
                        .is_some_and(|known| known.iter().zip(&key).all(|(a, b)| a == b))
                    {
                        return ids[row] = id.into();
                    }
                }
                missed.insert(row);
            },
        );
        missed
    }

    /// The first key to have a slot keeps it.
    fn learn_within<const WORDS: usize, const BYTES: usize>(
        &mut self,
        keys: Cells,
        row: usize,
        id: u16,
    ) {
        let key = pack::<WORDS, BYTES>(keys, row);
        self.slots.resize(SLOTS, u16::MAX);
        // No key has the length that these words end in.
        self.keys.resize(self.keys.len().max((usize::from(id) + 1) * WORDS), u64::MAX);
        let (known, at) = (self.keys.as_chunks_mut::<WORDS>().0, slot(&key, &self.seeds));
        let is_taken = |holder: &[u64; WORDS]| {
            holder[WORDS - 1] != u64::MAX && slot(holder, &self.seeds) == at
        };
        if !known.get(usize::from(self.slots[at])).is_some_and(is_taken) {
            (self.slots[at], known[usize::from(id)]) = (id, key);
        }
    }
}

/// For a key of fewer than `BYTES` bytes.
#[inline(always)]
fn pack<const WORDS: usize, const BYTES: usize>(keys: Cells, row: usize) -> [u64; WORDS] {
    let (length, text) = (keys.length(row), keys.head::<BYTES>(row).as_chunks::<WORD>().0);
    let mask = MASKS.as_flattened()[CHUNK - length..][..BYTES].as_chunks::<WORD>().0;
    let mut words = [0; WORDS];
    for (index, word) in words.iter_mut().enumerate() {
        *word = u64::from_le_bytes(text[index]) & u64::from_le_bytes(mask[index]);
    }
    words[WORDS - 1] |= (length as u64) << 56;
    words
}

#[inline(always)]
fn slot<const WORDS: usize>(key: &[u64; WORDS], seeds: &[u64; CHUNK / WORD]) -> usize {
    let mut hash = 0;
    for index in (0..WORDS).step_by(2) {
        let product =
            u128::from(key[index] ^ seeds[index]) * u128::from(key[index + 1] ^ seeds[index + 1]);
        hash ^= product as u64 ^ (product >> 64) as u64;
    }
    (hash >> 32) as usize % SLOTS
}

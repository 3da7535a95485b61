//! Rows set aside by the hash of their key, when there are too many keys for a table in the cache.
//!
//! Appending to a few hundred buffers, and then grouping one partition at a time, is several times
//! faster than one large table, in which every row misses every cache.

use brc_common::{Fixed, Groups, KeyHasher, PARTITIONS, Partial, Query};
use rayon::prelude::*;

use super::{Batch, Cell, Values};

const BLOCK_BYTES: usize = 32 << 10;
/// Rows are written and read a whole word or key at a time, and may overshoot by this much.
const SLACK: usize = 64;
const MAX_KEY_BYTES: usize = u8::MAX as usize;
const MAX_FIELDS: usize = 256;
const MISSING: u8 = u8::MAX;

/// A row is its key's length and bytes, then for each value a tag and a mantissa.
/// The tag is [`MISSING`], or the scale times 8 plus the mantissa's bytes less one.
pub struct Spill {
    /// For each partition. Rows go into the last block.
    blocks: Vec<Vec<Vec<u8>>>,
    room: usize,
}

impl Spill {
    /// Takes about `room` bytes at most.
    pub fn new(room: usize) -> Self {
        Self { blocks: Vec::new(), room }
    }

    /// Returns whether it took the row.
    #[inline]
    pub fn push(&mut self, hash: u64, key: Cell, values: &[Values], row: usize) -> bool {
        let length = key.text().len();
        if length > MAX_KEY_BYTES
            || values.len() > MAX_FIELDS
            || values.iter().any(|values| !values.wide.is_empty())
        {
            return false;
        }
        let Some(block) =
            self.block_with_room(KeyHasher::partition(hash), length + 9 * values.len() + 2 * SLACK)
        else {
            return false;
        };
        block.push(length as u8);
        key.append_to::<16>(block);
        for values in values {
            if !values.narrow.contains(row) {
                block.push(MISSING);
                continue;
            }
            let Fixed { mantissa, scale } = values.fixed(row);
            let extra_bytes = (64 - (mantissa ^ mantissa >> 63).leading_zeros()) as u8 / 8;
            block.push(scale * 8 + extra_bytes);
            block.extend_from_slice(&mantissa.to_le_bytes());
            block.truncate(block.len() - 7 + usize::from(extra_bytes));
        }
        true
    }

    #[inline(always)]
    fn block_with_room(&mut self, partition: usize, bytes: usize) -> Option<&mut Vec<u8>> {
        let last = self.blocks.get(partition).and_then(|blocks| blocks.last());
        if last.is_none_or(|block| block.len() + bytes > BLOCK_BYTES) {
            self.room = self.room.checked_sub(BLOCK_BYTES)?;
            self.blocks.resize_with(PARTITIONS, Vec::new);
            self.blocks[partition].push(Vec::with_capacity(BLOCK_BYTES));
        }
        self.blocks[partition].last_mut()
    }

    /// Takes out the rows, and leaves the room that they took.
    pub fn take(&mut self) -> Spilled {
        self.room += self.blocks.iter().map(Vec::len).sum::<usize>() * BLOCK_BYTES;
        Spilled(std::mem::take(&mut self.blocks))
    }
}

/// The blocks of each partition, or nothing at all.
#[derive(Default)]
pub struct Spilled(Vec<Vec<Vec<u8>>>);

impl Spilled {
    pub fn append(&mut self, other: Self) {
        self.0.resize_with(self.0.len().max(other.0.len()), Vec::new);
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| ours.extend(theirs));
    }

    /// Groups the rows, a partition at a time on each thread of the current pool.
    pub fn aggregate(self, hasher: KeyHasher, query: &Query) -> Vec<Partial> {
        let tables = || (Groups::new(hasher, query.fields), Batch::new(query.fields));
        let partitions = self.0.into_par_iter().map_init(tables, |(groups, batch), blocks| {
            groups.clear();
            let mut flush = |batch: &mut Batch| batch.flush(groups, query.extras, None);
            blocks.into_iter().for_each(|block| replay(block, batch, &mut flush));
            flush(batch);
            groups.drain()
        });
        partitions.flatten_iter().collect()
    }
}

fn replay(mut block: Vec<u8>, batch: &mut Batch, flush: &mut impl FnMut(&mut Batch)) {
    let (mut at, end) = (0, block.len());
    block.extend_from_slice(&[0; SLACK]);
    while at < end {
        let (row, length) = (batch.next_row(), usize::from(block[at]));
        batch.keys.push_cell(Cell::within(&block[at + 1..], length), true);
        at += 1 + length;
        for values in &mut batch.values {
            let tag = block[at];
            at += 1;
            if tag == MISSING {
                continue;
            }
            let word = block[at..].first_chunk().map_or(0, |word| i64::from_le_bytes(*word));
            let unused_bits = 56 - tag % 8 * 8;
            values.set_fixed(
                row,
                Fixed { mantissa: word << unused_bits >> unused_bits, scale: tag / 8 },
            );
            at += usize::from(tag % 8) + 1;
        }
        if batch.end_row() {
            flush(batch);
        }
    }
}

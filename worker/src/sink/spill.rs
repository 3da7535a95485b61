//! Rows set aside by the hash of their key, when there are too many keys for a table in the cache.
//!
//! Appending to a few hundred buffers, and then grouping one partition at a time, is several times
//! faster than one large table, in which every row misses every cache.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use brc_common::{Failure, Fixed, Groups, KeyHasher, PARTITIONS, Partial, Query};
use prefetch_index::prefetch_index;
use rayon::prelude::*;

use super::{Batch, Cell, Values};

const BLOCK_BYTES: usize = 32 << 10;
/// Rows are written and read a whole word or key at a time, and may overshoot by this much.
const SLACK: usize = 32;
const VALUE_BYTES: usize = 1 + size_of::<i64>();
const MAX_KEY_BYTES: usize = u8::MAX as usize;
const MAX_FIELDS: usize = 256;
const MISSING: u8 = u8::MAX;

/// A row is its key's length and bytes, then for each value a tag and a mantissa.
/// The tag is [`MISSING`], or the scale times 8 plus the mantissa's bytes less one.
pub struct Spill {
    /// For each partition, the block that rows go into.
    open: Box<[Block; PARTITIONS]>,
    full: Spilled,
    room: usize,
}

#[derive(Default)]
struct Block {
    /// Zeroed in advance, so that a row is written with no care for where its last word ends.
    bytes: Box<[u8]>,
    used: usize,
}

impl Spill {
    /// Takes about `room` bytes at most.
    pub fn new(room: usize) -> Self {
        Self {
            open: Box::new(std::array::from_fn(|_| Block::default())),
            full: Spilled::default(),
            room,
        }
    }

    /// Whether rows with these values can be spilled.
    pub fn suits(values: &[Values]) -> bool {
        values.len() <= MAX_FIELDS && values.iter().all(|values| values.wide.is_empty())
    }

    /// Starts to fetch where a row will go. There are too many blocks for the CPU to foresee that.
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        let Block { bytes, used } = &self.open[KeyHasher::partition(hash)];
        prefetch_index(bytes, *used);
        prefetch_index(bytes, used + SLACK);
    }

    /// Returns whether it took the row.
    #[inline(always)]
    pub fn push(&mut self, hash: u64, key: Cell, values: &[Values], row: usize) -> bool {
        let (partition, length) = (KeyHasher::partition(hash), key.length());
        let most = 1 + length + VALUE_BYTES * values.len() + SLACK;
        let has_room = self.open[partition].used + most <= self.open[partition].bytes.len();
        if length > MAX_KEY_BYTES || !(has_room || self.start_block(partition)) {
            return false;
        }
        let Block { bytes, used } = &mut self.open[partition];
        let out = &mut bytes[*used..];
        out[0] = length as u8;
        key.copy_to::<16>(&mut out[1..]);
        let mut at = 1 + length;
        for values in values {
            let Fixed { mantissa, scale } = values.fixed(row);
            let extra_bytes = (64 - (mantissa ^ mantissa >> 63).leading_zeros()) as u8 / 8;
            let (tag, size) = match values.narrow.contains(row) {
                true => (scale * 8 + extra_bytes, 2 + extra_bytes),
                false => (MISSING, 1),
            };
            let out = &mut out[at..at + VALUE_BYTES];
            out[0] = tag;
            out[1..].copy_from_slice(&mantissa.to_le_bytes());
            at += usize::from(size);
        }
        *used += at;
        true
    }

    #[cold]
    fn start_block(&mut self, partition: usize) -> bool {
        // Blocks fill at one pace. Were they all in step, their ends would crowd the same sets of the cache.
        let is_first = self.open[partition].bytes.is_empty();
        let size =
            BLOCK_BYTES - if is_first { partition * BLOCK_BYTES / 2 / PARTITIONS } else { 0 };
        let Some(room) = self.room.checked_sub(size) else { return false };
        self.close_block(partition);
        (self.open[partition].bytes, self.room) = (vec![0; size].into(), room);
        true
    }

    fn close_block(&mut self, partition: usize) {
        let block = std::mem::take(&mut self.open[partition]);
        if !block.bytes.is_empty() {
            self.full.0.resize_with(PARTITIONS, Vec::new);
            self.full.0[partition].push(block);
        }
    }

    /// Takes out the rows, and leaves the room that they took.
    pub fn take(&mut self) -> Spilled {
        (0..PARTITIONS).for_each(|partition| self.close_block(partition));
        self.room += self.full.0.iter().flatten().map(|block| block.bytes.len()).sum::<usize>();
        std::mem::take(&mut self.full)
    }
}

/// The blocks of each partition, or nothing at all.
#[derive(Default)]
pub struct Spilled(Vec<Vec<Block>>);

impl Spilled {
    pub fn append(&mut self, other: Self) {
        self.0.resize_with(self.0.len().max(other.0.len()), Vec::new);
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| ours.extend(theirs));
    }

    /// Groups the rows, a partition at a time on each thread of the current pool.
    ///
    /// `charge` is told the size of the result as it grows, and can end the work.
    pub fn aggregate(
        self,
        hasher: KeyHasher,
        query: &Query,
        charge: impl Fn(usize) -> Result<(), Failure> + Sync,
    ) -> Result<Vec<Partial>, Failure> {
        let total = AtomicUsize::new(0);
        let tables = || (Groups::new(hasher, query.fields), Batch::new(query.fields));
        let partitions = self.0.into_par_iter().map_init(tables, |(groups, batch), blocks| {
            groups.clear();
            let mut flush = |batch: &mut Batch| batch.flush(groups, query.extras, None);
            blocks.into_iter().for_each(|block| replay(block, batch, &mut flush));
            flush(batch);
            let partials = groups.drain();
            let bytes = partials.iter().map(Partial::bytes).sum();
            charge(total.fetch_add(bytes, Relaxed) + bytes).map(|()| partials)
        });
        Ok(partitions.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }
}

fn replay(
    Block { bytes: block, used: end }: Block,
    batch: &mut Batch,
    flush: &mut impl FnMut(&mut Batch),
) {
    let mut at = 0;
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

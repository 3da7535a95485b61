//! Rows set aside by the hash of their key, when there are too many keys for a table in the cache.
//!
//! Appending to a few hundred buffers, and then grouping one partition at a time, is several times
//! faster than one large table, in which every row misses every cache.

use std::sync::Arc;

use brc_common::Scaled;
use prefetch_index::prefetch_index;
use rayon::prelude::*;

use super::groups::{Groups, Hashed, Keys};
use super::partial::Partial;
use crate::aggregate::GroupLayout;
use crate::batch::{MARGIN, Numbers, Place, Places, ROWS, RowSet, Texts, Vector};
use crate::simd::Kernel;
use crate::table::{KeyHasher, PARTITIONS};

/// The largest size of a block. `MIN_BLOCK_BYTES` is the smallest, which still holds any row.
const BLOCK_BYTES: usize = 32 << 10;
const MIN_BLOCK_BYTES: usize = 6 << 10;
const TAG_BYTES: usize = size_of::<i16>();
const VALUE_BYTES: usize = TAG_BYTES + size_of::<i64>();
const MAX_KEY_BYTES: usize = u8::MAX as usize;
const MAX_ARGUMENTS: usize = 256;
const MISSING: i16 = i16::MAX;

/// A row is its key's length and bytes, then for each number a tag and a mantissa.
/// The tag is [`MISSING`], or the scale times 8 plus the mantissa's bytes less one.
///
/// Its place follows, if some statistic needs that. Only short numbers are staged. Other rows go straight to the table.
pub struct Staging {
    /// For each partition, the block that rows go into.
    open: Box<[Block; PARTITIONS]>,
    full: Staged,
    /// The size of a new block. Zero turns staging off.
    block_bytes: usize,
    keeps_places: bool,
    bytes: usize,
}

#[derive(Default)]
struct Block {
    /// Zeroed in advance, so that a row is written with no care for where its last word ends.
    bytes: Box<[u8]>,
    used: usize,
}

impl Staging {
    /// Its blocks suit a thread that has `room` bytes for its groups.
    pub fn new(schema: &GroupLayout, room: usize) -> Self {
        let suits = schema.plan.arguments.len() <= MAX_ARGUMENTS;
        Self {
            open: Box::new(std::array::from_fn(|_| Block::default())),
            full: Staged::default(),
            keeps_places: schema.needs_places(),
            block_bytes: if suits && room >= PARTITIONS * MIN_BLOCK_BYTES {
                (room / PARTITIONS / 8).clamp(MIN_BLOCK_BYTES, BLOCK_BYTES)
            } else {
                0
            },
            bytes: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Returns the rows that it did not take.
    pub(super) fn push(
        &mut self,
        batch: &Hashed,
        rows: RowSet,
        arguments: &[Vector],
        places: Places,
    ) -> RowSet {
        if self.block_bytes == 0 {
            return rows;
        }
        let (mut columns, mut left) = (Vec::new(), RowSet::EMPTY);
        for argument in arguments {
            let Vector::Numbers(numbers) = argument else { return rows };
            numbers.long_among(rows).for_each(|(row, _)| left.insert(row));
            numbers.huge_among(rows).for_each(|(row, _)| left.insert(row));
            columns.push(*numbers);
        }
        // Prefetch by hand, as there are too many blocks for the CPU to predict where a row will go.
        for row in rows {
            let Block { bytes, used } = &self.open[KeyHasher::partition(batch.hashes[row])];
            prefetch_index(bytes, *used);
            prefetch_index(bytes, used + MARGIN / 2);
        }
        for row in rows.without(left) {
            if !self.push_row(batch, row, &columns, places) {
                left.insert(row);
            }
        }
        left
    }

    #[inline(always)]
    fn push_row(
        &mut self,
        Hashed { keys, hashes }: &Hashed,
        row: usize,
        columns: &[&Numbers],
        places: Places,
    ) -> bool {
        let (partition, length) = (KeyHasher::partition(hashes[row]), keys.length(row));
        let most = 1 + length + VALUE_BYTES * columns.len() + size_of::<Place>() + MARGIN;
        let has_room = self.open[partition].used + most <= self.open[partition].bytes.len();
        if length > MAX_KEY_BYTES {
            return false;
        } else if !has_room {
            self.start_block(partition);
        }
        let Block { bytes, used } = &mut self.open[partition];
        let out = &mut bytes[*used..];
        out[0] = length as u8;
        keys.copy_to(row, &mut out[1..]);
        let mut at = 1 + length;
        for numbers in columns {
            let mantissa = numbers.mantissas[row];
            let extra_bytes = (64 - (mantissa ^ mantissa >> 63).leading_zeros()) as usize / 8;
            let (tag, size) = match numbers.short.contains(row) {
                true => (numbers.scales[row] * 8 + extra_bytes as i16, 1 + extra_bytes),
                false => (MISSING, 0),
            };
            let out = &mut out[at..at + VALUE_BYTES];
            out[..TAG_BYTES].copy_from_slice(&tag.to_le_bytes());
            out[TAG_BYTES..].copy_from_slice(&mantissa.to_le_bytes());
            at += TAG_BYTES + size;
        }
        if self.keeps_places {
            let Place { file, offset } = places.of(row);
            let place = u128::from(file) << u64::BITS | u128::from(offset);
            out[at..at + size_of::<Place>()].copy_from_slice(&place.to_le_bytes());
            at += size_of::<Place>();
        }
        *used += at;
        true
    }

    #[cold]
    fn start_block(&mut self, partition: usize) {
        // All blocks fill at about the same rate. Give the first ones different sizes, so that their write positions do
        // not compete for the same cache sets.
        let is_first = self.open[partition].bytes.is_empty();
        let size = self.block_bytes
            - if is_first { partition * self.block_bytes / 2 / PARTITIONS } else { 0 };
        self.close_block(partition);
        (self.open[partition].bytes, self.bytes) = (vec![0; size].into(), self.bytes + size);
    }

    fn close_block(&mut self, partition: usize) {
        let block = std::mem::take(&mut self.open[partition]);
        if !block.bytes.is_empty() {
            self.full.0.resize_with(PARTITIONS, Vec::new);
            self.full.0[partition].push(block);
        }
    }

    pub fn take(&mut self) -> Staged {
        (0..PARTITIONS).for_each(|partition| self.close_block(partition));
        self.bytes = 0;
        std::mem::take(&mut self.full)
    }
}

/// The blocks of each partition, or nothing at all.
#[derive(Default)]
pub struct Staged(Vec<Vec<Block>>);

impl Staged {
    pub fn append(&mut self, other: Self) {
        self.0.resize_with(self.0.len().max(other.0.len()), Vec::new);
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| ours.extend(theirs));
    }

    /// Groups the rows a partition at a time, and returns what `keep` makes of each partial.
    ///
    /// With `in_parallel`, the threads of the current pool share the work, and this one may do other work meanwhile.
    pub fn aggregate<T: Send, E: Send>(
        self,
        schema: &Arc<GroupLayout>,
        hasher: KeyHasher,
        in_parallel: bool,
        keep: impl Fn(Partial) -> Result<T, E> + Sync,
    ) -> Result<Vec<T>, E> {
        let tables = || (Groups::new(schema.clone(), hasher), Replay::new(schema, hasher));
        let group = |(groups, replay): &mut (Groups, Replay), blocks: Vec<Block>| {
            blocks.into_iter().for_each(|block| replay.block(&block, groups));
            groups.take_partition().into_iter().map(&keep).collect::<Result<Vec<T>, E>>()
        };
        let kept: Result<Vec<_>, E> = if in_parallel {
            self.0.into_par_iter().map_init(tables, group).collect()
        } else {
            let mut own = None;
            self.0.into_iter().map(|blocks| group(own.get_or_insert_with(tables), blocks)).collect()
        };
        Ok(kept?.into_iter().flatten().collect())
    }
}

/// Turns staged rows into batches again.
struct Replay {
    hasher: KeyHasher,
    keys: Texts,
    hashes: [u64; ROWS],
    columns: Vec<Numbers>,
    /// If rows have places: the place of the batch's first row, and each row's offset from it.
    places: Option<(Place, [u32; ROWS + 1])>,
}

impl Replay {
    fn new(schema: &GroupLayout, hasher: KeyHasher) -> Self {
        Self {
            hasher,
            keys: Texts::default(),
            hashes: [0; _],
            columns: vec![Numbers::default(); schema.plan.arguments.len()],
            places: schema.needs_places().then_some((Place::default(), [0; _])),
        }
    }

    fn block(&mut self, Block { bytes, used }: &Block, groups: &mut Groups) {
        self.keys.arena.clear();
        self.keys.arena.push(&bytes[..*used]);
        let mut at = 0;
        while at < *used {
            self.columns.iter_mut().for_each(Numbers::clear);
            let mut count = 0;
            while count < ROWS && at < *used {
                let end = self.read_row(bytes, at, count);
                // If the row's place does not fit this batch, end the batch. The next one reads the row again.
                let Some(end) = self.read_place(bytes, end, count) else { break };
                (at, count) = (end, count + 1);
            }
            self.columns.iter_mut().for_each(Numbers::align);
            let (keys, rows) = (self.keys.cells(), RowSet::before(count));
            self.hasher.hash_all(keys, rows, &mut self.hashes);
            let arguments: Vec<_> = self.columns.iter().map(Vector::Numbers).collect();
            let (first, offsets) =
                self.places.as_ref().unwrap_or(&(Place { file: 0, offset: 0 }, [0; _]));
            let places = Places { first: *first, offsets };
            // Only keys that are not hashed yet, and texts, have a use for a kernel.
            let keys = Keys::Hashed(Hashed { keys, hashes: &self.hashes });
            groups.add(Kernel::Scalar, keys, rows, &arguments, places);
        }
    }

    /// Reads a row's place, and returns where the next row starts. `None` if the place cannot join this batch: it is in
    /// another file, before the previous row, or too far on for a 32-bit offset.
    #[inline(always)]
    fn read_place(&mut self, bytes: &[u8], at: usize, row: usize) -> Option<usize> {
        let Some((first, offsets)) = &mut self.places else { return Some(at) };
        let place = u128::from_le_bytes(*crate::simd::at(bytes, at));
        let place = Place { file: (place >> u64::BITS) as u64, offset: place as u64 };
        if row == 0 {
            *first = place;
        }
        let offset = u32::try_from(place.offset.checked_sub(first.offset)?).ok()?;
        offsets[row] = offset;
        (place.file == first.file && offset >= offsets[row.saturating_sub(1)])
            .then_some(at + size_of::<Place>())
    }

    /// Returns where its numbers end.
    #[inline(always)]
    fn read_row(&mut self, bytes: &[u8], mut at: usize, row: usize) -> usize {
        self.keys.spans.set(row, at as u32 + 1, bytes[at].into());
        at += 1 + usize::from(bytes[at]);
        for numbers in &mut self.columns {
            let value = crate::simd::at::<_, VALUE_BYTES>(bytes, at);
            let tag = i16::from_le_bytes([value[0], value[1]]);
            at += TAG_BYTES;
            if tag != MISSING {
                let (word, unused_bits) =
                    (i64::from_le_bytes(*crate::simd::at(value, TAG_BYTES)), 56 - (tag & 7) * 8);
                numbers.set(
                    row,
                    Scaled {
                        mantissa: (word << unused_bits >> unused_bits).into(),
                        scale: tag >> 3,
                    },
                );
                at += (tag & 7) as usize + 1;
            }
        }
        at
    }
}

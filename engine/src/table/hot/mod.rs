//! Finds keys that were seen before, a vector of rows at a time, with no branch on any of them.
//!
//! It stands in front of a [`KeyTable`](super::KeyTable), and leaves to that whatever it does not know. A key may have
//! several parts, which are never joined here. Each is padded to whole blocks with a byte that tells its length, so
//! two keys are equal if their blocks are:
//!
//! ```text
//! parts     Oslo                Las Palmas de Gran
//! blocks    Oslo444444444444    Las Palmas de Gr    anIIIIIIIIIIIIII     4 and I stand for 4 and 18
//! ```
//!
//! A hash of the blocks picks a slot, which holds an id, and one comparison shows whether that id is the key's. There
//! are enough slots to make collisions rare. A key that collides takes one of the next slots (linear probing).

#[allow(unsafe_code)]
mod kernel;
#[cfg(test)]
mod tests;

use kernel::{Find, Packed};

use super::hasher::KeyHasher;
use crate::batch::{Cells, ROWS, RowSet};
use crate::simd::{Block, Kernel};

const BLOCK: usize = size_of::<Block>();
/// A table of more keys goes without this one, as most of its keys are too rare to stay in any cache.
pub const MAX_KEYS: usize = 1 << 17;
const MAX_KEY_BYTES: usize = 8 << 20;
/// The length of a part must fit in the byte that pads it.
const MAX_PART_BLOCKS: usize = 15;
/// Fills the blocks of ids that are not learned yet. It matches no key, as no part is long enough to have this padding.
const UNKNOWN: Block = [kernel::padding(u8::MAX); _];
const FEWEST_SLOTS: usize = 1 << 12;
/// More slots than this do not fit in the L2 cache.
const NEAR_SLOTS: usize = 1 << 17;
/// A key that finds so many slots taken stays unknown.
const PROBES: usize = 6;
/// A row that is left to the general table costs about as much as one more block for so many rows.
const ROWS_PER_MISS: usize = 96;

pub struct HotKeys {
    hasher: KeyHasher,
    parts: Vec<Part>,
    /// The number of blocks in a whole key.
    blocks: usize,
    /// Ids, by hash. Their number is a power of two, or they are not made yet.
    ///
    /// A free slot holds 0. That is an id too, which does no harm: the key is compared all the same.
    slots: Vec<u32>,
    taken_slots: usize,
    /// The blocks of each id in turn. Every id in a slot has them, and so has 0.
    known: Vec<Block>,
    /// The keys of the batch that was looked up last.
    packed: Packed,
}

#[derive(Clone)]
struct Part {
    blocks: usize,
    /// The recent cost of cells that were too long for this part, minus what more blocks would have cost. The part is
    /// widened once this is large.
    loss: usize,
}

impl HotKeys {
    pub fn new(hasher: KeyHasher, parts: usize) -> Self {
        let parts = vec![Part { blocks: 1, loss: 0 }; parts];
        let (slots, known, packed) = Default::default();
        Self { hasher, parts, blocks: 0, slots, taken_slots: 0, known, packed }
    }

    pub fn clear(&mut self) {
        self.slots.clear();
        self.known.clear();
    }

    /// The memory in use. The smallest array of slots is left out, as it is too small to matter.
    pub fn bytes(&self) -> usize {
        self.slots.len().saturating_sub(FEWEST_SLOTS) * size_of::<u32>()
            + size_of_val(&self.known[..])
    }

    /// Writes the ids of the keys that it knows, and returns their rows. Any other id may be overwritten.
    pub fn find(
        &mut self,
        kernel: Kernel,
        parts: &[Cells],
        rows: RowSet,
        ids: &mut [u32; ROWS],
    ) -> RowSet {
        self.packed.rows = RowSet::EMPTY;
        if self.slots.is_empty() || rows.is_empty() {
            return RowSet::EMPTY;
        }
        let mut found = kernel.run(Find { table: self, parts, rows, ids }).unwrap_or_default();
        // Each step is a loop of its own over the rows, so that their cache misses overlap.
        let mut open = self.packed.rows.without(found);
        for step in 1..PROBES {
            open = open.filter(|row| ids[row] != 0);
            if open.is_empty() {
                break;
            }
            open.each(|row| ids[row] = self.slots[self.slot(row, step)]);
            let hits = open.filter(|row| self.packed.is(row, self.key(ids[row])));
            (found, open) = (found.or(hits), open.without(hits));
        }
        found
    }

    /// Learns the ids of the rows that [`Self::find`] has just missed, out of so many `rows`.
    ///
    /// Only ids below `old_keys` are learned, since a key that has come once may well never come again.
    pub fn learn(
        &mut self,
        parts: &[Cells],
        rows: usize,
        missed: RowSet,
        ids: &[u32; ROWS],
        old_keys: usize,
    ) {
        let repeated = missed.filter(|row| (ids[row] as usize) < old_keys);
        if repeated.is_empty() {
            return;
        }
        let (has_widened, slots) = (self.widen(parts, rows, repeated), slots_for(old_keys));
        // A number that has several forms takes a slot for each, and so can crowd a table of few keys.
        if has_widened || slots > self.slots.len() || self.taken_slots > self.slots.len() / 3 {
            return self.start_anew(slots);
        }
        for row in repeated.and(self.packed.rows) {
            let (id, start) = (ids[row], ids[row] as usize * self.blocks);
            let mut probed = (0..PROBES).map(|step| self.slot(row, step));
            let slot = probed.find(|&slot| [0, id].contains(&self.slots[slot]));
            let Some(slot) = slot.filter(|_| start * BLOCK < MAX_KEY_BYTES) else { continue };
            self.known.resize(self.known.len().max(start + self.blocks), UNKNOWN);
            self.packed.copy(row, &mut self.known[start..start + self.blocks]);
            self.taken_slots += usize::from(self.slots[slot] != id);
            self.slots[slot] = id;
        }
    }

    /// Gives more blocks to each part whose cells are too long often enough. Returns whether any got some.
    fn widen(&mut self, parts: &[Cells], rows: usize, missed: RowSet) -> bool {
        let mut has_widened = false;
        for (part, cells) in self.parts.iter_mut().zip(parts) {
            let lengths = part.blocks * BLOCK..MAX_PART_BLOCKS * BLOCK;
            let too_long = missed.filter(|row| lengths.contains(&cells.length(row)));
            let lacking_blocks = |row| cells.length(row) / BLOCK + 1 - part.blocks;
            let loss: usize =
                too_long.into_iter().map(|row| ROWS_PER_MISS / lacking_blocks(row)).sum();
            part.loss = (part.loss + loss).saturating_sub(rows);
            if part.loss > 4 * ROWS {
                // Widen to the median of the long cells, so that one very long cell does not slow down all rows.
                let mut lengths: Vec<_> =
                    too_long.into_iter().map(|row| cells.length(row)).collect();
                lengths.sort_unstable();
                *part = Part { blocks: lengths[lengths.len() / 2] / BLOCK + 1, loss: 0 };
                has_widened = true;
            }
        }
        has_widened
    }

    /// Forgets every key. They are soon learned again.
    #[cold]
    fn start_anew(&mut self, slots: usize) {
        self.clear();
        self.blocks = self.parts.iter().map(|part| part.blocks).sum();
        self.known.resize(self.blocks, UNKNOWN);
        self.slots.resize(slots, 0);
        self.taken_slots = 0;
        self.packed.resize(self.blocks, self.hasher);
    }

    /// The slot that is so many steps from a row's own.
    #[inline(always)]
    fn slot(&self, row: usize, step: usize) -> usize {
        (self.packed.slots[row] as usize + step) & (self.slots.len() - 1)
    }

    #[inline(always)]
    fn key(&self, id: u32) -> &[Block] {
        &self.known[id as usize * self.blocks..][..self.blocks]
    }
}

/// A small table has many slots for each key, as only the taken ones are ever read. A large one must spare the cache.
fn slots_for(keys: usize) -> usize {
    (128 * keys).clamp(FEWEST_SLOTS, NEAR_SLOTS).max(4 * keys).next_power_of_two()
}

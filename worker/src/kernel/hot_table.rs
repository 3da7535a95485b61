//! A collision-free table of short keys, in front of the general one.
//!
//! A key's hash picks a bucket and a base slot. Each bucket has a pilot, which is XORed into the
//! base slots of its keys, and is chosen so that no two keys share a slot. A lookup is thus one
//! probe and one comparison of the whole key.

use brc_common::{Groups, Narrow};

use super::simd::{Lanes, MAX_LANES, Simd, Statistics};

/// A key with its separator, padded with zeros.
pub type ShortKey = [u64; 2];

/// Added to every value, which has at most seven digits, to make it positive.
const BIAS: u64 = 1 << 24;
/// A running total is the count from this bit up, and the biased sum below.
const COUNT_SHIFT: u64 = 44;
/// So many biased values, each below `2 * BIAS`, cannot carry from the sum into the count.
pub const ROWS_PER_FLUSH: usize = ((1 << COUNT_SHIFT) / (2 * BIAS)) as usize;

const MIN_SLOTS: usize = 256;
const MAX_SLOTS: usize = 1 << 15;
const SLOTS_PER_BUCKET: usize = 4;
const PILOT_TRIES: usize = 256;

#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub struct Entry {
    /// A short key itself, or where to find a long one. Zero if the slot is free.
    pub key: ShortKey,
    pub statistics: Statistics,
}

const ENTRY_BYTES: usize = size_of::<Entry>();

/// A vector's worth of rows, ready to be added.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Rows {
    pub keys: [[u64; MAX_LANES]; 2],
    pub places: [u64; MAX_LANES],
}

/// A key that the table holds.
#[derive(Clone, Copy)]
struct Member {
    digest: ShortKey,
    bucket: u16,
    base: u16,
    group: u32,
}

pub struct HotTable {
    /// The slots, then a spare entry for each lane, whose key stays zero.
    entries: Vec<Entry>,
    /// For each bucket, in bytes; then a zero that leads to the spare entries.
    pilots: Vec<u32>,
    /// The base slots of each bucket's keys.
    buckets: Vec<Vec<usize>>,
    occupied: Vec<bool>,
    /// In the order of arrival, which is that of their groups.
    members: Vec<Member>,
    /// The bits of a hash that make a place.
    mask: u64,
    seeds: [u64; 2],
}

/// Turns keys into places, in lanes. A place is a bucket in the high half and a base slot, in bytes, in the low.
pub struct Locator<V> {
    seeds: [V; 2],
    mask: V,
    /// Where rows go that the table is not to count. They are spread out so that none waits for another.
    pub spare: V,
}

impl<V: Lanes> Locator<V> {
    /// The same arithmetic as [`HotTable::locate`].
    #[inline(always)]
    pub fn locate<S: Simd<Lanes = V>>(&self, simd: S, key: [V; 2]) -> V {
        let half = simd.splat(32);
        let (first, second) = (key[0] ^ self.seeds[0], key[1] ^ self.seeds[1]);
        let hash = first.multiply_halves(first.shift_right(half))
            + second.multiply_halves(second.shift_right(half));
        (hash ^ hash.shift_right(half)) & self.mask
    }
}

/// Packs a value into one word that serves all four statistics.
///
/// With `x` a count of one and the biased value, it is `x * (1 - 2^32)`. Its low half rises with the
/// value and its high half falls, so their maxima give both extremes. And a sum of such words, times
/// `1 + 2^32`, is the sum of the `x`.
#[inline(always)]
pub fn delta<S: Simd>(simd: S, mantissa: S::Lanes) -> S::Lanes {
    let counted = mantissa + simd.splat(1 << COUNT_SHIFT | BIAS);
    counted - counted.shift_left(simd.splat(32))
}

/// The mantissa that a delta was made from.
#[inline(always)]
pub fn mantissa(delta: u64) -> i64 {
    i64::from(delta as u32) - BIAS as i64
}

/// The count and the statistics of the deltas that were accumulated.
fn unpack(Statistics([sum, maxima]): Statistics, scale: u8) -> (u64, Narrow) {
    let total = sum.wrapping_add(sum << 32);
    let count = total >> COUNT_SHIFT;
    let sum = (total % (1 << COUNT_SHIFT)) as i64 - (count * BIAS) as i64;
    let min = mantissa((1u64 << (COUNT_SHIFT - 32)).wrapping_sub(maxima >> 32));
    (count, Narrow { sum, min, max: mantissa(maxima), scale })
}

impl HotTable {
    pub fn new(seeds: [u64; 2]) -> Self {
        Self::with_slots(MIN_SLOTS, seeds)
    }

    fn with_slots(slots: usize, seeds: [u64; 2]) -> Self {
        let buckets = slots / SLOTS_PER_BUCKET;
        Self {
            entries: vec![Entry::default(); slots + MAX_LANES],
            pilots: vec![0; buckets + 1],
            buckets: vec![Vec::new(); buckets],
            occupied: vec![false; slots],
            members: Vec::new(),
            mask: ((buckets as u64 - 1) << 32) | ((slots - 1) * ENTRY_BYTES) as u64,
            seeds,
        }
    }

    fn slots(&self) -> usize {
        self.occupied.len()
    }

    #[inline(always)]
    pub fn locator<S: Simd>(&self, simd: S) -> Locator<S::Lanes> {
        const LANE_OFFSETS: [u64; MAX_LANES] = [0, 32, 64, 96, 128, 160, 192, 224];
        let first_spare = ((self.buckets.len() as u64) << 32) | (self.slots() * ENTRY_BYTES) as u64;
        Locator {
            seeds: [simd.splat(self.seeds[0]), simd.splat(self.seeds[1])],
            mask: simd.splat(self.mask),
            spare: simd.splat(first_spare) + simd.load(&LANE_OFFSETS),
        }
    }

    /// A key's bucket and base slot.
    #[inline(always)]
    fn locate(&self, key: ShortKey) -> (usize, usize) {
        let product = |word: u64| (word & u64::from(u32::MAX)) * (word >> 32);
        let hash = product(key[0] ^ self.seeds[0]).wrapping_add(product(key[1] ^ self.seeds[1]));
        let place = (hash ^ hash >> 32) & self.mask;
        ((place >> 32) as usize, place as u32 as usize / ENTRY_BYTES)
    }

    /// Adds each delta to its key's entry. Sets a bit in `missed` for each row whose key has none.
    ///
    /// # Safety
    /// Each place must come from a [`Locator`] of this table, made since its last `admit` or `clear`.
    #[inline(always)]
    pub unsafe fn add<S: Simd>(
        &mut self,
        simd: S,
        vectors: &[Rows],
        deltas: &[u64; 64],
        missed: &mut u64,
    ) {
        let (entries, pilots) = (self.entries.as_mut_ptr(), self.pilots.as_ptr());
        for (index, (rows, deltas)) in vectors.iter().zip(deltas.chunks_exact(S::LANES)).enumerate()
        {
            for (lane, &delta) in deltas.iter().enumerate() {
                // SAFETY: a place is two little-endian halves; loading each is cheaper than splitting it.
                // A masked place has a bucket and a slot in range, and so has any pilot, so their XOR
                // is a slot. A spare place has the zero pilot and a spare entry.
                let entry = unsafe {
                    let place = (&raw const rows.places[lane]).cast::<u32>();
                    &mut *entries.byte_add((*place ^ *pilots.add(*place.add(1) as usize)) as usize)
                };
                if entry.key[0] == rows.keys[0][lane] && entry.key[1] == rows.keys[1][lane] {
                    simd.accumulate(&mut entry.statistics, delta);
                } else {
                    set_bit(missed, index * S::LANES + lane);
                }
            }
        }
    }

    /// The one slot that a digest can have, until the next `admit` or `clear`.
    #[inline(always)]
    pub fn slot(&self, digest: ShortKey) -> usize {
        let (bucket, base) = self.locate(digest);
        base ^ self.pilot(bucket)
    }

    #[inline(always)]
    pub fn entry(&mut self, slot: usize) -> &mut Entry {
        &mut self.entries[slot]
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.slots() == MAX_SLOTS && self.is_crowded()
    }

    #[inline]
    fn is_crowded(&self) -> bool {
        self.members.len() * 8 >= self.slots() * 5
    }

    /// Gives a key an entry, found by `digest`, and returns whether it could. Its rows go to `group` when flushed.
    pub fn admit(
        &mut self,
        digest: ShortKey,
        key: ShortKey,
        group: u32,
        groups: &mut Groups,
        scale: u8,
    ) -> bool {
        if self.is_crowded() && !self.is_full() {
            self.flush(groups, scale);
            self.grow();
        }
        !self.is_full() && self.place(digest, key, group)
    }

    /// A key finds no place if its bucket already has its base slot; it then stays in the general table.
    fn place(&mut self, digest: ShortKey, key: ShortKey, group: u32) -> bool {
        let (bucket, base) = self.locate(digest);
        let is_taken = self.buckets[bucket].contains(&base);
        if is_taken || (self.occupied[base ^ self.pilot(bucket)] && !self.move_bucket(bucket, base))
        {
            return false;
        }
        let slot = base ^ self.pilot(bucket);
        (self.entries[slot].key, self.occupied[slot]) = (key, true);
        self.buckets[bucket].push(base);
        self.members.push(Member { digest, bucket: bucket as u16, base: base as u16, group });
        true
    }

    #[inline(always)]
    fn pilot(&self, bucket: usize) -> usize {
        self.pilots[bucket] as usize / ENTRY_BYTES
    }

    /// Looks for a pilot that gives free slots to a bucket's keys and to one more at `base`.
    fn move_bucket(&mut self, bucket: usize, base: usize) -> bool {
        let (old, bases) = (self.pilot(bucket), &self.buckets[bucket]);
        let is_free = |pilot: &usize| {
            !self.occupied[base ^ pilot] && bases.iter().all(|base| !self.occupied[base ^ pilot])
        };
        let mut pilots = (1..=PILOT_TRIES).map(|step| (old + step * 0x9e37) % self.occupied.len());
        let Some(new) = pilots.find(is_free) else { return false };
        for base in bases {
            self.entries.swap(base ^ old, base ^ new);
            self.occupied.swap(base ^ old, base ^ new);
        }
        self.pilots[bucket] = (new * ENTRY_BYTES) as u32;
        true
    }

    /// Doubles the slots of a table that was just flushed.
    fn grow(&mut self) {
        let old = std::mem::replace(self, Self::with_slots(self.slots() * 2, self.seeds));
        for member in &old.members {
            self.place(member.digest, old.entries[old.slot(member.digest)].key, member.group);
        }
    }

    /// Moves all statistics into their groups.
    pub fn flush(&mut self, groups: &mut Groups, scale: u8) {
        for member in &self.members {
            let slot = usize::from(member.base) ^ self.pilot(member.bucket.into());
            let (count, narrow) = unpack(std::mem::take(&mut self.entries[slot].statistics), scale);
            if count > 0 {
                groups.add_rows(member.group, count)[0].add_narrow(count, narrow);
            }
        }
    }

    pub fn clear(&mut self) {
        *self = Self::with_slots(MIN_SLOTS, self.seeds);
    }
}

/// Out of line, so that the loop around it spends nothing on it.
#[cold]
#[inline(never)]
fn set_bit(bits: &mut u64, bit: usize) {
    *bits |= 1 << bit;
}

//! A collision-free table of short keys, in front of the general one.
//!
//! A key's hash picks a bucket and a base slot. Each bucket has a pilot, which is XORed into the
//! base slots of its keys, and is chosen so that no two keys share a slot. A lookup is thus one
//! probe and one comparison of the whole key.

use brc_common::{Groups, Narrow};

use super::shape::BIAS;
use super::simd::{Lanes, MAX_LANES, Pair, Simd};

/// The first word of an entry's statistics is the count above this bit, and the biased sum below.
const COUNT_SHIFT: u64 = 44;
/// So many biased values, each below `2 * BIAS`, cannot carry from the sum into the count.
pub const ROWS_PER_FLUSH: usize = ((1 << COUNT_SHIFT) / (2 * BIAS)) as usize;

const MIN_SLOTS: usize = 256;
const MAX_SLOTS: usize = 1 << 16;
const SLOTS_PER_BUCKET: usize = 4;
const PILOT_TRIES: usize = 256;

/// Keys are padded with zeros. The statistics' second word is the maximum and the inverted minimum.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct Entry {
    key: Pair,
    statistics: Pair,
}

const ENTRY_BYTES: usize = size_of::<Entry>();

/// A key that the table holds.
#[derive(Clone, Copy)]
struct Member {
    base: usize,
    group: u32,
}

pub struct HotTable {
    /// The slots, then a spare entry for each lane, whose key stays zero.
    entries: Vec<Entry>,
    /// For each bucket, in bytes; then a zero that leads to the spare entries.
    pilots: Vec<u32>,
    buckets: Vec<Vec<Member>>,
    occupied: Vec<bool>,
    members: usize,
    seeds: Pair,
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

/// What each biased value adds to an entry's statistics.
#[inline(always)]
pub fn deltas<S: Simd>(simd: S, biased: S::Lanes) -> [S::Lanes; 2] {
    [
        biased | simd.splat(1 << COUNT_SHIFT),
        biased | (biased ^ simd.splat(u64::MAX)).shift_left(simd.splat(32)),
    ]
}

/// The mantissa that a delta was made from.
#[inline(always)]
pub fn mantissa(delta: &Pair) -> i64 {
    i64::from(delta.0[1] as u32) - BIAS as i64
}

impl HotTable {
    pub fn new(seeds: [u64; 2]) -> Self {
        Self::with_slots(MIN_SLOTS, Pair(seeds))
    }

    fn with_slots(slots: usize, seeds: Pair) -> Self {
        let buckets = slots / SLOTS_PER_BUCKET;
        Self {
            entries: vec![Entry::default(); slots + MAX_LANES],
            pilots: vec![0; buckets + 1],
            buckets: vec![Vec::new(); buckets],
            occupied: vec![false; slots],
            members: 0,
            seeds,
        }
    }

    fn slots(&self) -> usize {
        self.occupied.len()
    }

    fn mask(&self) -> u64 {
        ((self.buckets.len() as u64 - 1) << 32) | ((self.slots() - 1) * ENTRY_BYTES) as u64
    }

    #[inline(always)]
    pub fn locator<S: Simd>(&self, simd: S) -> Locator<S::Lanes> {
        const LANE_OFFSETS: [u64; MAX_LANES] = [0, 32, 64, 96, 128, 160, 192, 224];
        let first_spare = ((self.buckets.len() as u64) << 32) | (self.slots() * ENTRY_BYTES) as u64;
        Locator {
            seeds: [simd.splat(self.seeds.0[0]), simd.splat(self.seeds.0[1])],
            mask: simd.splat(self.mask()),
            spare: simd.splat(first_spare) + simd.load(&LANE_OFFSETS),
        }
    }

    /// A key's bucket and base slot.
    fn locate(&self, key: Pair) -> (usize, usize) {
        let product = |word: u64| (word & u64::from(u32::MAX)) * (word >> 32);
        let hash =
            product(key.0[0] ^ self.seeds.0[0]).wrapping_add(product(key.0[1] ^ self.seeds.0[1]));
        let place = (hash ^ hash >> 32) & self.mask();
        ((place >> 32) as usize, place as u32 as usize / ENTRY_BYTES)
    }

    /// Adds each delta to its key's entry. Returns a bit for each of the rows, 64 at most, that has none.
    ///
    /// # Safety
    /// Each place must come from a [`Locator`] of this table, made since its last `admit` or `clear`.
    #[inline(always)]
    pub unsafe fn add<S: Simd>(
        &mut self,
        simd: S,
        places: &[u64],
        keys: &[Pair],
        deltas: &[Pair],
    ) -> u64 {
        let (entries, pilots) = (self.entries.as_mut_ptr(), self.pilots.as_ptr());
        let groups = places.as_chunks::<MAX_LANES>().0.iter().zip(keys.as_chunks::<MAX_LANES>().0);
        let mut missed = 0;
        for (group, ((places, keys), deltas)) in
            groups.zip(deltas.as_chunks::<MAX_LANES>().0).enumerate()
        {
            for lane in 0..MAX_LANES {
                let (bucket, base) = ((places[lane] >> 32) as usize, places[lane] as u32);
                // SAFETY: a masked place has a bucket and a slot in range, and so has any pilot, so
                // their XOR is a slot. A spare place has the zero pilot and a spare entry.
                let entry =
                    unsafe { &mut *entries.byte_add((base ^ *pilots.add(bucket)) as usize) };
                if simd.pairs_equal(&entry.key, &keys[lane]) {
                    simd.accumulate(&mut entry.statistics, &deltas[lane]);
                } else {
                    missed |= miss(group * MAX_LANES + lane);
                }
            }
        }
        missed
    }

    /// Gives a key an entry, if it can have one. Its rows are counted in `group` when flushed.
    #[inline]
    pub fn admit(&mut self, key: Pair, group: u32, groups: &mut Groups, scale: u8) {
        if self.members * 8 < self.slots() * 5 {
            self.place(key, group);
        } else if self.slots() < MAX_SLOTS {
            self.flush(groups, scale);
            self.grow();
        }
    }

    /// A key finds no place if its bucket already has its base slot; it then stays in the general table.
    fn place(&mut self, key: Pair, group: u32) {
        let (bucket, base) = self.locate(key);
        if self.buckets[bucket].iter().any(|member| member.base == base) {
            return;
        }
        if self.occupied[base ^ self.pilot(bucket)] && !self.move_bucket(bucket, base) {
            return;
        }
        let slot = base ^ self.pilot(bucket);
        (self.entries[slot].key, self.occupied[slot]) = (key, true);
        self.buckets[bucket].push(Member { base, group });
        self.members += 1;
    }

    fn pilot(&self, bucket: usize) -> usize {
        self.pilots[bucket] as usize / ENTRY_BYTES
    }

    /// Looks for a pilot that gives free slots to a bucket's keys and to one more at `base`.
    fn move_bucket(&mut self, bucket: usize, base: usize) -> bool {
        let (old, members) = (self.pilot(bucket), &self.buckets[bucket]);
        let is_free = |pilot: &usize| {
            !self.occupied[base ^ pilot]
                && members.iter().all(|member| !self.occupied[member.base ^ pilot])
        };
        let mut pilots = (1..=PILOT_TRIES).map(|step| (old + step * 0x9e37) % self.occupied.len());
        let Some(new) = pilots.find(is_free) else { return false };
        for member in members {
            self.entries.swap(member.base ^ old, member.base ^ new);
            self.occupied.swap(member.base ^ old, member.base ^ new);
        }
        self.pilots[bucket] = (new * ENTRY_BYTES) as u32;
        true
    }

    /// Doubles the slots of a table that was just flushed.
    fn grow(&mut self) {
        let old = std::mem::replace(self, Self::with_slots(self.slots() * 2, self.seeds));
        for (bucket, members) in old.buckets.iter().enumerate() {
            for member in members {
                self.place(old.entries[member.base ^ old.pilot(bucket)].key, member.group);
            }
        }
    }

    /// Moves all statistics into their groups.
    pub fn flush(&mut self, groups: &mut Groups, scale: u8) {
        for (members, pilot) in self.buckets.iter().zip(&self.pilots) {
            for member in members {
                let entry = &mut self.entries[member.base ^ (*pilot as usize / ENTRY_BYTES)];
                let Pair([totals, extremes]) = std::mem::take(&mut entry.statistics);
                let count = totals >> COUNT_SHIFT;
                if count > 0 {
                    let sum = (totals % (1 << COUNT_SHIFT)) as i64 - (count * BIAS) as i64;
                    let [min, max] = [!extremes >> 32, extremes]
                        .map(|half| i64::from(half as u32) - BIAS as i64);
                    groups.add_rows(member.group, count)[0]
                        .add_narrow(count, Narrow { sum, min, max, scale });
                }
            }
        }
    }

    pub fn clear(&mut self) {
        *self = Self::with_slots(MIN_SLOTS, self.seeds);
    }
}

#[cold]
fn miss(row: usize) -> u64 {
    1 << row
}

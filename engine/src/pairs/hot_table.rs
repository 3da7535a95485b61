//! A collision-free table, in front of the general one.
//!
//! A key's hash picks a bucket and a base slot. Each bucket has a pilot, which is XORed into the
//! base slots of its keys, and is chosen so that no two keys share a slot. A lookup is thus one
//! probe and one comparison of the whole key.
//!
//! ```text
//! key     bucket  base  pilot  slot
//! Oslo    0       5     0      5
//! Lima    1       5     3      6      with a pilot of 0, it would meet Oslo
//! ```

use crate::state::Groups;

use super::delta;
use crate::simd::{Block, Lanes, MAX_LANES, Simd, Statistics};

/// No line has this byte, so no key is mistaken for one that is padded with it.
pub const PADDING: u8 = b'\n';

const MIN_SLOTS: usize = 256;
const MAX_SLOTS: usize = 1 << 15;
const SLOTS_PER_BUCKET: usize = 4;
const PILOT_TRIES: usize = 4096;
/// What [`PILOT_TRIES`] in vain add to a table's wasted work.
const FAILED_SEARCH_WORK: usize = 64;
const GOLDEN_RATIO: u32 = 0x9e37_79b9;

#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Entry {
    /// A short key itself, or where to find a long one.
    pub key: Block,
    pub statistics: Statistics,
}

const FREE: Entry = Entry { key: [PADDING; _], statistics: Statistics([0; 2]) };

/// Places and pilots are measured in 8-byte words, because the CPU multiplies an index by 8 for free in an address.
const ENTRY_WORDS: usize = size_of::<Entry>() / size_of::<u64>();
/// The limit for base slots, so that one fits in the low 16 bits of a place. Higher slots are reached through pilots.
const BASES: usize = (1 << 16) / ENTRY_WORDS;

/// A key that the table holds.
#[derive(Clone, Copy)]
struct Member {
    hash: u32,
    group: u32,
}

pub struct HotTable {
    /// The slots, then a spare entry for each lane, which stays free.
    entries: Vec<Entry>,
    /// One for each bucket, then one that leads to the spare entries.
    pilots: Vec<u32>,
    /// The base slots of each bucket's keys.
    buckets: Vec<Vec<usize>>,
    occupied: Vec<bool>,
    /// In the order of arrival, which is that of their groups.
    members: Vec<Member>,
    scatter: Scatter,
    /// The work spent on keys that could not be placed. In the same unit, a rebuild costs about one for each slot.
    wasted_work: usize,
}

/// Turns a hash into a place: a bucket in the high half, and a base slot in the low.
#[derive(Clone, Copy)]
struct Scatter {
    multiplier: u32,
    mask: u32,
}

impl Scatter {
    #[inline(always)]
    fn bucket_and_base(self, hash: u32) -> (usize, usize) {
        let place = hash.wrapping_mul(self.multiplier) & self.mask;
        ((place >> 16) as usize, usize::from(place as u16) / ENTRY_WORDS)
    }
}

/// A [`Scatter`] in lanes.
pub struct Locator<V> {
    multiplier: V,
    mask: V,
    /// The place of a spare entry for each lane. They differ, so that the updates of unwanted rows
    /// do not wait for each other.
    spare: V,
}

impl<V: Lanes> Locator<V> {
    /// Rows that are not `wanted` go to a spare entry, whose statistics are never read.
    #[inline(always)]
    pub fn places(&self, hashes: V, wanted: V) -> V {
        wanted.select((hashes * self.multiplier) & self.mask, self.spare)
    }
}

/// Tells where entries are.
#[derive(Clone, Copy)]
pub struct Directory<'a> {
    scatter: Scatter,
    pilots: &'a [u32],
}

impl Directory<'_> {
    /// The one slot that a hash can have.
    #[inline(always)]
    pub fn slot(self, hash: u32) -> usize {
        let (bucket, base) = self.scatter.bucket_and_base(hash);
        base ^ (self.pilots[bucket] as usize / ENTRY_WORDS)
    }

    /// # Safety
    /// `entries` must point to the table's entries, and the place must come from a [`Locator`] of
    /// the table, made since its last `admit` or `clear`.
    #[inline(always)]
    pub unsafe fn entry(self, entries: *mut Entry, place: &u32) -> *mut Entry {
        // SAFETY: a place is two little-endian halves; loading each is cheaper than splitting it.
        // A masked place has a bucket and a slot in range, and so has any pilot, so their XOR is a
        // slot. A spare place has the last pilot and a lane, which make a spare entry.
        unsafe {
            let halves = std::ptr::from_ref(place).cast::<u16>();
            let words =
                u32::from(*halves) ^ *self.pilots.get_unchecked(usize::from(*halves.add(1)));
            entries.cast::<u64>().add(words as usize).cast()
        }
    }
}

impl HotTable {
    pub fn new() -> Self {
        Self::with_slots(MIN_SLOTS, GOLDEN_RATIO)
    }

    fn with_slots(slots: usize, multiplier: u32) -> Self {
        let buckets = slots / SLOTS_PER_BUCKET;
        let mut pilots = vec![0; buckets + 1];
        pilots[buckets] = (slots * ENTRY_WORDS) as u32;
        let mask = (((buckets - 1) << 16) | ((slots.min(BASES) - 1) * ENTRY_WORDS)) as u32;
        Self {
            entries: vec![FREE; slots + MAX_LANES],
            pilots,
            buckets: vec![Vec::new(); buckets],
            occupied: vec![false; slots],
            members: Vec::new(),
            scatter: Scatter { multiplier, mask },
            wasted_work: 0,
        }
    }

    fn slots(&self) -> usize {
        self.occupied.len()
    }

    #[inline(always)]
    pub fn locator<S: Simd>(&self, simd: S) -> Locator<S::Lanes> {
        let bases =
            simd.load(&std::array::from_fn::<_, MAX_LANES, _>(|lane| (lane * ENTRY_WORDS) as u32));
        Locator {
            multiplier: simd.splat(self.scatter.multiplier),
            mask: simd.splat(self.scatter.mask),
            spare: simd.splat((self.buckets.len() as u32) << 16) | bases,
        }
    }

    #[inline(always)]
    pub fn parts(&mut self) -> (Directory<'_>, &mut [Entry]) {
        (Directory { scatter: self.scatter, pilots: &self.pilots }, &mut self.entries)
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.slots() == MAX_SLOTS && self.is_crowded()
    }

    #[inline]
    fn is_crowded(&self) -> bool {
        self.members.len() * 8 >= self.slots() * 5
    }

    /// Gives a key an entry, found by `hash`, and returns whether it could. Its rows go to `group` when flushed.
    pub fn admit(
        &mut self,
        hash: u32,
        key: Block,
        group: u32,
        groups: &mut Groups,
        scale: u8,
    ) -> bool {
        if self.is_full() {
            return false;
        }
        // Rebuild once the wasted work exceeds the cost of a rebuild. That at most doubles the waste, and may end it.
        if self.is_crowded() || self.wasted_work > self.slots() {
            self.flush(groups, scale);
            self.rebuild(if self.is_crowded() { 2 * self.slots() } else { self.slots() });
        }
        self.place(hash, key, group)
    }

    /// A key that finds no place stays in the general table.
    fn place(&mut self, hash: u32, key: Block, group: u32) -> bool {
        let (bucket, base) = self.scatter.bucket_and_base(hash);
        if self.buckets[bucket].contains(&base) {
            self.wasted_work += 1;
            return false;
        }
        if self.occupied[base ^ self.pilot(bucket)] && !self.move_bucket(bucket, base) {
            self.wasted_work += FAILED_SEARCH_WORK;
            return false;
        }
        let slot = base ^ self.pilot(bucket);
        (self.entries[slot].key, self.occupied[slot]) = (key, true);
        self.buckets[bucket].push(base);
        self.members.push(Member { hash, group });
        true
    }

    fn pilot(&self, bucket: usize) -> usize {
        self.pilots[bucket] as usize / ENTRY_WORDS
    }

    /// Looks for a pilot that gives free slots to a bucket's keys and to one more at `base`.
    fn move_bucket(&mut self, bucket: usize, base: usize) -> bool {
        let (old, bases) = (self.pilot(bucket), &self.buckets[bucket]);
        let is_free = |pilot: &usize| {
            !self.occupied[base ^ pilot] && bases.iter().all(|base| !self.occupied[base ^ pilot])
        };
        let mut pilots =
            (1..=PILOT_TRIES).map(|step| (old + step * 0x9e37) & (self.occupied.len() - 1));
        let Some(new) = pilots.find(is_free) else { return false };
        for base in bases {
            self.entries.swap(base ^ old, base ^ new);
            self.occupied.swap(base ^ old, base ^ new);
        }
        self.pilots[bucket] = (new * ENTRY_WORDS) as u32;
        true
    }

    /// Places all keys again with a new hash multiplier. The table must have just been flushed.
    fn rebuild(&mut self, slots: usize) {
        let new = Self::with_slots(slots, self.scatter.multiplier.wrapping_mul(GOLDEN_RATIO));
        let mut old = std::mem::replace(self, new);
        let members = std::mem::take(&mut old.members);
        let (directory, entries) = old.parts();
        for member in members {
            self.place(member.hash, entries[directory.slot(member.hash)].key, member.group);
        }
    }

    /// The highest row count of any one key since the last flush.
    pub fn most_rows(&self) -> usize {
        let entries = self.entries[..self.slots()].iter();
        entries.map(|entry| delta::unpack(entry.statistics).count).max().unwrap_or(0) as usize
    }

    /// Moves all statistics into their groups.
    pub fn flush(&mut self, groups: &mut Groups, scale: u8) {
        let directory = Directory { scatter: self.scatter, pilots: &self.pilots };
        for member in &self.members {
            let statistics = &mut self.entries[directory.slot(member.hash)].statistics;
            let values = delta::unpack(std::mem::take(statistics));
            if values.count > 0 {
                groups.add_summed(member.group, values, scale);
            }
        }
    }

    pub fn clear(&mut self) {
        *self = Self::new();
    }
}

//! A collision-free table, in front of the general one.
//!
//! A key's hash picks a bucket and a base slot. Each bucket has a pilot, which is XORed into the
//! base slots of its keys, and is chosen so that no two keys share a slot. A lookup is thus one
//! probe and one comparison of the whole key.

use brc_common::{Groups, Narrow};

use super::simd::{Block, Lanes, MAX_LANES, Simd, Statistics};

/// No line has this byte, so no key is mistaken for one that is padded with it.
pub const PADDING: u8 = b'\n';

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

#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Entry {
    /// A short key itself, or where to find a long one.
    pub key: Block,
    pub statistics: Statistics,
}

const FREE: Entry = Entry { key: [PADDING; _], statistics: Statistics([0; 2]) };

/// Places and pilots count in words, which an address can scale for nothing.
const ENTRY_WORDS: usize = size_of::<Entry>() / size_of::<u64>();
/// Base slots go up to here, so that they fit in half a place. Pilots reach the rest.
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
    /// The bits of a hash that make a place: a bucket in the high half, and a base slot in the low.
    mask: u32,
}

/// Turns hashes into places, in lanes.
pub struct Locator<V> {
    mask: V,
    /// Spread out, so that no row waits for another.
    spare: V,
}

impl<V: Lanes> Locator<V> {
    /// Rows that are not `wanted` go to a spare entry, whose statistics are never read.
    #[inline(always)]
    pub fn locate(&self, hashes: V, wanted: V) -> V {
        wanted.select(hashes & self.mask, self.spare)
    }
}

/// Packs a value into one word that serves all four statistics.
///
/// With `x` a count of one and the biased value, it is `x * (1 - 2^32)`. Its low half rises with the
/// value and its high half falls, so their maxima give both extremes. And a sum of such words, times
/// `1 + 2^32`, is the sum of the `x`.
#[inline(always)]
pub fn delta(mantissa: i32) -> u64 {
    let counted = (1u64 << COUNT_SHIFT | BIAS).wrapping_add_signed(mantissa.into());
    counted.wrapping_sub(counted << 32)
}

/// The [`delta`] of each lane. A block's first two are in the first vector, and its others in the second.
#[inline(always)]
pub fn deltas<S: Simd>(simd: S, mantissas: S::Lanes) -> [S::Lanes; 2] {
    let zero = delta(0);
    (simd.splat(zero as u32) + mantissas).interleave(simd.splat((zero >> 32) as u32) - mantissas)
}

/// The mantissa that a delta was made from.
fn mantissa(delta: u64) -> i64 {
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
    pub fn new() -> Self {
        Self::with_slots(MIN_SLOTS)
    }

    fn with_slots(slots: usize) -> Self {
        let buckets = slots / SLOTS_PER_BUCKET;
        let mut pilots = vec![0; buckets + 1];
        pilots[buckets] = (slots * ENTRY_WORDS) as u32;
        Self {
            entries: vec![FREE; slots + MAX_LANES],
            pilots,
            buckets: vec![Vec::new(); buckets],
            occupied: vec![false; slots],
            members: Vec::new(),
            mask: (((buckets - 1) << 16) | ((slots.min(BASES) - 1) * ENTRY_WORDS)) as u32,
        }
    }

    fn slots(&self) -> usize {
        self.occupied.len()
    }

    #[inline(always)]
    pub fn locator<S: Simd>(&self, simd: S) -> Locator<S::Lanes> {
        let bases = simd.load(&std::array::from_fn(|lane| (lane * ENTRY_WORDS) as u32));
        let bucket = simd.splat((self.buckets.len() as u32) << 16);
        Locator { mask: simd.splat(self.mask), spare: bucket | bases }
    }

    /// A hash's bucket and base slot.
    #[inline(always)]
    fn locate(&self, hash: u32) -> (usize, usize) {
        let place = hash & self.mask;
        ((place >> 16) as usize, usize::from(place as u16) / ENTRY_WORDS)
    }

    /// The entries, until the table is next used.
    #[inline(always)]
    pub fn view(&mut self) -> View {
        View { entries: self.entries.as_mut_ptr(), pilots: self.pilots.as_ptr() }
    }

    /// The one slot that a hash can have, until the next `admit` or `clear`.
    #[inline(always)]
    pub fn slot(&self, hash: u32) -> usize {
        let (bucket, base) = self.locate(hash);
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

    /// Gives a key an entry, found by `hash`, and returns whether it could. Its rows go to `group` when flushed.
    pub fn admit(
        &mut self,
        hash: u32,
        key: Block,
        group: u32,
        groups: &mut Groups,
        scale: u8,
    ) -> bool {
        if self.is_crowded() && !self.is_full() {
            self.flush(groups, scale);
            self.grow();
        }
        !self.is_full() && self.place(hash, key, group)
    }

    /// A key finds no place if its bucket already has its base slot; it then stays in the general table.
    fn place(&mut self, hash: u32, key: Block, group: u32) -> bool {
        let (bucket, base) = self.locate(hash);
        let is_taken = self.buckets[bucket].contains(&base);
        if is_taken || (self.occupied[base ^ self.pilot(bucket)] && !self.move_bucket(bucket, base))
        {
            return false;
        }
        let slot = base ^ self.pilot(bucket);
        (self.entries[slot].key, self.occupied[slot]) = (key, true);
        self.buckets[bucket].push(base);
        self.members.push(Member { hash, group });
        true
    }

    #[inline(always)]
    fn pilot(&self, bucket: usize) -> usize {
        self.pilots[bucket] as usize / ENTRY_WORDS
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
        self.pilots[bucket] = (new * ENTRY_WORDS) as u32;
        true
    }

    /// Doubles the slots of a table that was just flushed.
    fn grow(&mut self) {
        let old = std::mem::replace(self, Self::with_slots(self.slots() * 2));
        for member in &old.members {
            self.place(member.hash, old.entries[old.slot(member.hash)].key, member.group);
        }
    }

    /// Moves all statistics into their groups.
    pub fn flush(&mut self, groups: &mut Groups, scale: u8) {
        for member in &self.members {
            let slot = self.slot(member.hash);
            let (count, narrow) = unpack(std::mem::take(&mut self.entries[slot].statistics), scale);
            if count > 0 {
                groups.add_rows(member.group, count)[0].add_narrow(count, narrow);
            }
        }
    }

    pub fn clear(&mut self) {
        *self = Self::new();
    }
}

/// Finds entries with no check of bounds.
#[derive(Clone, Copy)]
pub struct View {
    entries: *mut Entry,
    pilots: *const u32,
}

impl View {
    /// # Safety
    /// The place must come from a [`Locator`] of this table, made since its last `admit` or `clear`.
    #[inline(always)]
    pub unsafe fn entry(self, place: &u32) -> *mut Entry {
        // SAFETY: a place is two little-endian halves; loading each is cheaper than splitting it.
        // A masked place has a bucket and a slot in range, and so has any pilot, so their XOR is a
        // slot. A spare place has the last pilot and a lane, which make a spare entry.
        unsafe {
            let halves = std::ptr::from_ref(place).cast::<u16>();
            let words = u32::from(*halves) ^ *self.pilots.add(usize::from(*halves.add(1)));
            self.entries.cast::<u64>().add(words as usize).cast()
        }
    }
}

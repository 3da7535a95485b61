//! How often each distinct value occurs, from which percentiles are made.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hashbrown::HashTable;

use crate::{Decimal, Fixed};

/// What a distinct value takes in memory, with its share of a table's free room and of the sorted list.
pub const NARROW_BYTES: usize = 48;
const WIDE_BYTES: usize = 160;
const ODD_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// One value may be here under several scales, which costs a little memory and changes no percentile.
#[derive(Clone, Debug)]
pub struct Counts {
    narrow: HashTable<Entry>,
    /// Differs between tables: filling one in the order of another with the same seed is quadratic.
    seed: u64,
    wide: BTreeMap<Decimal, u64>,
    /// Made when the first percentile is asked for.
    sorted: OnceLock<Box<[Entry]>>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    mantissa: i64,
    /// The count, above a byte for the scale.
    tally: u64,
}

impl Entry {
    #[inline(always)]
    fn value(&self) -> Fixed {
        Fixed { mantissa: self.mantissa, scale: self.tally as u8 }
    }

    fn count(&self) -> u64 {
        self.tally >> 8
    }
}

#[inline(always)]
fn hash(seed: u64, value: Fixed) -> u64 {
    let word = value.mantissa as u64 ^ u64::from(value.scale) << 56 ^ seed;
    let product = u128::from(word) * u128::from(ODD_MULTIPLIER);
    product as u64 ^ (product >> 64) as u64
}

impl Default for Counts {
    fn default() -> Self {
        static TABLES: AtomicU64 = AtomicU64::new(1);
        let seed = TABLES.fetch_add(1, Relaxed).wrapping_mul(ODD_MULTIPLIER);
        Self { narrow: HashTable::new(), seed, wide: BTreeMap::new(), sorted: OnceLock::new() }
    }
}

impl Counts {
    /// No count is larger.
    pub const MAX: u64 = u64::MAX >> 8;

    /// Returns whether the value is new.
    #[inline(always)]
    pub fn add_fixed(&mut self, value: Fixed, count: u64) -> bool {
        self.sorted.take();
        match self.narrow.find_mut(hash(self.seed, value), |entry| entry.value() == value) {
            Some(entry) => {
                entry.tally = entry.tally.wrapping_add(count << 8);
                false
            }
            None => {
                self.insert(value, count);
                true
            }
        }
    }

    #[inline(never)]
    fn insert(&mut self, value: Fixed, count: u64) {
        let entry = Entry { mantissa: value.mantissa, tally: count << 8 | u64::from(value.scale) };
        let hash = |entry: &Entry| hash(self.seed, entry.value());
        self.narrow.insert_unique(hash(&entry), entry, hash);
    }

    pub fn add(&mut self, value: &Decimal, count: u64) {
        if let Some(fixed) = value.to_fixed() {
            self.add_fixed(fixed, count);
        } else {
            let total = self.wide.entry(value.clone()).or_default();
            *total = total.saturating_add(count);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.narrow().for_each(|(value, count)| _ = self.add_fixed(value, count));
        other.wide().for_each(|(value, count)| self.add(value, count));
    }

    pub fn narrow(&self) -> impl Iterator<Item = (Fixed, u64)> {
        self.narrow.iter().map(|entry| (entry.value(), entry.count()))
    }

    pub fn wide(&self) -> impl Iterator<Item = (&Decimal, u64)> {
        self.wide.iter().map(|(value, &count)| (value, count))
    }

    /// How many values were counted.
    pub fn total(&self) -> u64 {
        let counts = self.narrow.iter().map(Entry::count).chain(self.wide.values().copied());
        counts.fold(0, u64::saturating_add)
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.narrow.len() * NARROW_BYTES + self.wide.len() * WIDE_BYTES
    }

    /// The value at `rank` from 0 in ascending order, and the one after it, or itself if it is the last.
    pub fn neighbours(&self, mut rank: u64) -> Option<(Decimal, Decimal)> {
        let mut values = self.ascending();
        loop {
            let (value, count) = values.next()?;
            if rank < count {
                let next = if rank + 1 == count { values.next() } else { None };
                return Some((value.clone(), next.map_or(value, |(next, _)| next)));
            }
            rank -= count;
        }
    }

    fn ascending(&self) -> impl Iterator<Item = (Decimal, u64)> {
        let sorted = self.sorted.get_or_init(|| {
            let mut entries: Box<[Entry]> = self.narrow.iter().copied().collect();
            entries.sort_unstable_by_key(|entry| entry.value().comparable());
            entries
        });
        let narrow = sorted.iter().map(|entry| (Decimal::from(entry.value()), entry.count()));
        let (mut narrow, mut wide) = (narrow.peekable(), self.wide().peekable());
        std::iter::from_fn(move || {
            let is_next = |(value, _): &_| wide.peek().is_none_or(|(wide, _)| value <= *wide);
            narrow
                .next_if(is_next)
                .or_else(|| wide.next().map(|(wide, count)| (wide.clone(), count)))
        })
    }
}

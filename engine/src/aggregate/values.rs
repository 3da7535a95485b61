//! The values of one group, for its percentiles: a plain list, until they turn out to repeat, and then counts.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use brc_common::{Decimal, POWERS_OF_TEN, Scaled};
use hashbrown::HashTable;

/// What a counted value takes in memory, with its share of a table's free room and of the sorted list.
const SHORT_BYTES: usize = 48;
const LONG_BYTES: usize = 160;
const ODD_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
pub const MAX_COUNT: u64 = u64::MAX >> u16::BITS;
/// In place of a list's scale, when each value has its own.
const MIXED: i16 = i16::MIN;
/// A shorter list is not looked at for repeats.
const LEAST_TO_COUNT: usize = 512;

#[derive(Default)]
pub struct Values {
    /// Mantissas.
    listed: Vec<i64>,
    scale: i16,
    rare: Option<Box<Rare>>,
}

/// One value may be counted under several scales, which costs a little memory and changes no percentile.
struct Rare {
    /// The scale of each listed value, if the list's scale is `MIXED`.
    scales: Vec<i16>,
    /// New values are counted, and not listed.
    is_counting: bool,
    short: HashTable<Entry>,
    /// Differs between tables: filling one in the order of another with the same seed is quadratic.
    seed: u64,
    long: BTreeMap<Decimal, u64>,
    /// The listed values and those in `short`, sorted. It is built when the first percentile is asked for.
    sorted: OnceLock<Box<[Entry]>>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    mantissa: i64,
    /// The count in the upper 48 bits, and the scale in the lower 16.
    tally: u64,
}

impl Entry {
    #[inline(always)]
    pub fn new(mantissa: i64, scale: i16, count: u64) -> Self {
        Self { mantissa, tally: count << u16::BITS | u64::from(scale as u16) }
    }

    #[inline(always)]
    pub fn value(&self) -> Scaled {
        Scaled { mantissa: self.mantissa.into(), scale: self.tally as i16 }
    }

    #[inline(always)]
    pub fn count(&self) -> u64 {
        self.tally >> u16::BITS
    }

    #[inline(always)]
    fn hash(&self, seed: u64) -> u64 {
        let product =
            u128::from(self.mantissa as u64 ^ self.tally << 48 ^ seed) * u128::from(ODD_MULTIPLIER);
        product as u64 ^ (product >> 64) as u64
    }

    #[inline(always)]
    fn compare(&self, other: &Self) -> Ordering {
        match (self.value(), other.value()) {
            (a, b) if a.scale == b.scale => self.mantissa.cmp(&other.mantissa),
            (a, b) => a.rank().cmp(&b.rank()).then_with(|| a.cmp(&b)),
        }
    }
}

impl Default for Rare {
    fn default() -> Self {
        static TABLES: AtomicU64 = AtomicU64::new(1);
        Self {
            scales: Vec::new(),
            is_counting: false,
            short: HashTable::new(),
            seed: TABLES.fetch_add(1, Relaxed).wrapping_mul(ODD_MULTIPLIER),
            long: BTreeMap::new(),
            sorted: OnceLock::new(),
        }
    }
}

impl Rare {
    /// Returns whether the value was there to be counted once more.
    #[inline(always)]
    fn count_again(&mut self, new: Entry) -> bool {
        let is_same = |entry: &Entry| {
            entry.mantissa == new.mantissa && entry.tally as u16 == new.tally as u16
        };
        let found = self.short.find_mut(new.hash(self.seed), is_same);
        found
            .map(|entry| entry.tally = entry.tally.wrapping_add(new.count() << u16::BITS))
            .is_some()
    }

    fn count(&mut self, new: Entry) {
        if !self.count_again(new) {
            self.short.insert_unique(new.hash(self.seed), new, |entry| entry.hash(self.seed));
        }
    }
}

fn times_ten_to(exponent: i32, mantissa: i64) -> Option<i64> {
    mantissa.checked_mul((*POWERS_OF_TEN.get(usize::try_from(exponent).ok()?)?).try_into().ok()?)
}

/// No value may be added once a percentile has been asked for.
impl Values {
    /// Returns whether it could add the value with no more memory.
    #[inline(always)]
    pub fn add_in_place(&mut self, mantissa: i64, scale: i16) -> bool {
        if self.listed.len() < self.listed.capacity() && scale == self.scale {
            self.listed.push(mantissa);
            return true;
        }
        self.rare.as_mut().is_some_and(|rare| {
            rare.is_counting && rare.count_again(Entry::new(mantissa, scale, 1))
        })
    }

    pub fn add(&mut self, entry: Entry) {
        // Check for repeats only when the list is full and about to double, which keeps the check cheap.
        if entry.count() == 1 && self.listed.len() == self.listed.capacity() {
            self.count_if_they_repeat();
        }
        if entry.count() > 1 || self.is_counting() {
            return self.rare().count(entry);
        }
        let scale = entry.value().scale;
        match self.at_own_scale(entry.mantissa, scale) {
            Some(mantissa) => self.listed.push(mantissa),
            None => {
                let (count, old) = (self.listed.len(), std::mem::replace(&mut self.scale, MIXED));
                let scales = &mut self.rare().scales;
                scales.resize(count, old);
                scales.push(scale);
                self.listed.push(entry.mantissa);
            }
        }
    }

    pub fn add_all(&mut self, mantissas: impl ExactSizeIterator<Item = i64>, scale: i16) {
        if self.listed.len() + mantissas.len() > self.listed.capacity() {
            self.count_if_they_repeat();
        }
        if !self.is_counting() && self.at_own_scale(0, scale).is_some() && scale == self.scale {
            return self.listed.extend(mantissas);
        }
        mantissas.for_each(|mantissa| self.add(Entry::new(mantissa, scale, 1)));
    }

    pub fn add_long(&mut self, value: Decimal, count: u64) {
        let total = self.rare().long.entry(value).or_default();
        *total = total.saturating_add(count);
    }

    fn rare(&mut self) -> &mut Rare {
        self.rare.get_or_insert_default()
    }

    fn is_counting(&self) -> bool {
        self.rare.as_ref().is_some_and(|rare| rare.is_counting)
    }

    /// Converts a mantissa to the list's scale. If the new scale is finer, the whole list is rescaled instead. `None`
    /// if the scales are mixed or a value would overflow.
    fn at_own_scale(&mut self, mantissa: i64, scale: i16) -> Option<i64> {
        let finer_by = i32::from(scale) - i32::from(self.scale);
        if self.scale == MIXED {
            return None;
        } else if finer_by <= 0 && !self.listed.is_empty() {
            return times_ten_to(-finer_by, mantissa);
        }
        self.listed.iter().try_for_each(|&own| times_ten_to(finer_by, own).map(drop))?;
        self.listed.iter_mut().for_each(|own| *own *= POWERS_OF_TEN[finer_by as usize] as i64);
        self.scale = scale;
        Some(mantissa)
    }

    fn listed_at(&self, index: usize) -> Entry {
        let own = self.rare.as_ref().and_then(|rare| rare.scales.get(index));
        Entry::new(self.listed[index], own.copied().unwrap_or(self.scale), 1)
    }

    /// The listed values, and then the counted ones.
    fn entries(&self) -> impl Iterator<Item = Entry> {
        let counted = self.rare.iter().flat_map(|rare| rare.short.iter().copied());
        (0..self.listed.len()).map(|index| self.listed_at(index)).chain(counted)
    }

    /// Switches from a list to counts if a sample shows many repeats. If `n` values have `d` distinct ones, a sample of
    /// `4√n` has about `8n / d` repeats.
    fn count_if_they_repeat(&mut self) {
        let count = self.listed.len();
        if count < LEAST_TO_COUNT {
            return;
        }
        let mut sample: Vec<i64> = self.listed.iter().step_by(count.isqrt() / 4).copied().collect();
        sample.sort_unstable();
        if sample.windows(2).filter(|pair| pair[0] == pair[1]).count() < 40 {
            return;
        }
        let mut counted = Rare { is_counting: true, ..Rare::default() };
        for entry in self.entries() {
            counted.count(entry);
            // The sample may have hit a few common values among many rare ones. Keep the list in that case.
            if counted.short.len() > count / 3 {
                return;
            }
        }
        counted.long = std::mem::take(&mut self.rare().long);
        *self = Self { rare: Some(counted.into()), ..Self::default() };
    }

    /// The list with its scale, unless that is mixed; the other short values; and the long ones.
    pub fn into_parts(mut self) -> (Vec<i64>, i16, Vec<Entry>, BTreeMap<Decimal, u64>) {
        let listed =
            if self.scale == MIXED { Vec::new() } else { std::mem::take(&mut self.listed) };
        let entries = self.entries().collect();
        (listed, self.scale, entries, self.rare.map(|rare| rare.long).unwrap_or_default())
    }

    pub fn count(&self) -> u64 {
        let counts = self.rare.iter().flat_map(|rare| {
            rare.short.iter().map(Entry::count).chain(rare.long.values().copied())
        });
        counts.fold(self.listed.len() as u64, u64::saturating_add)
    }

    /// The value at `rank` from 0 in ascending order, and the next, which is the same for the last.
    pub fn at_and_after(&self, rank: u64) -> Option<[Decimal; 2]> {
        match &self.rare {
            None => select(self.listed.clone(), rank, i64::cmp).map(|pair| {
                pair.map(|mantissa| Entry::new(mantissa, self.scale, 1).value().into())
            }),
            Some(rare) if rare.short.is_empty() && rare.long.is_empty() => {
                select(self.entries().collect(), rank, Entry::compare)
                    .map(|pair| pair.map(|entry| entry.value().into()))
            }
            Some(rare) => {
                let below = self.at_rank(rare, rank)?;
                Some([below.clone(), self.at_rank(rare, rank + 1).unwrap_or(below)])
            }
        }
    }

    fn at_rank(&self, rare: &Rare, mut rank: u64) -> Option<Decimal> {
        let mut holds_rank = |count: u64| rank.checked_sub(count).map(|rest| rank = rest).is_none();
        let mut short: &[Entry] = rare.sorted.get_or_init(|| {
            let mut entries: Box<[Entry]> = self.entries().collect();
            entries.sort_unstable_by(Entry::compare);
            entries
        });
        for (long, &count) in &rare.long {
            let before = short.split_off(
                ..short.partition_point(|entry| Decimal::from(entry.value()) <= *long),
            )?;
            match before.iter().find(|entry| holds_rank(entry.count())) {
                Some(entry) => return Some(entry.value().into()),
                None if holds_rank(count) => return Some(long.clone()),
                None => {}
            }
        }
        short.iter().find(|entry| holds_rank(entry.count())).map(|entry| entry.value().into())
    }

    /// The heap memory that the values take.
    #[inline]
    pub fn bytes(&self) -> usize {
        let rare = |rare: &Rare| {
            size_of::<Rare>()
                + size_of::<Entry>() * rare.scales.len()
                + SHORT_BYTES * rare.short.len()
                + LONG_BYTES * rare.long.len()
        };
        size_of::<i64>() * self.listed.capacity() + self.rare.as_deref().map_or(0, rare)
    }
}

#[inline]
fn select<T: Copy>(
    mut all: Vec<T>,
    rank: u64,
    compare: impl Fn(&T, &T) -> Ordering,
) -> Option<[T; 2]> {
    let rank = usize::try_from(rank).ok().filter(|&rank| rank < all.len())?;
    let (_, &mut at, greater) = all.select_nth_unstable_by(rank, &compare);
    Some([at, greater.iter().copied().min_by(&compare).unwrap_or(at)])
}

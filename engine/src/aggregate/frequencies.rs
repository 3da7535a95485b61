//! How often each distinct value occurs, from which percentiles are made.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use brc_common::plan::{Function, Percent, Precision};
use brc_common::{Decimal, Scaled, Value};
use hashbrown::HashTable;

use super::columns::{Blob, Columns};
use super::contract::{Accumulator, Sibling, Sparse, Update};
use crate::batch::Vector;

/// What a distinct value takes in memory, with its share of a table's free room and of the sorted list.
const SHORT_BYTES: usize = 48;
const LONG_BYTES: usize = 160;
const ODD_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
const MAX_COUNT: u64 = u64::MAX >> u16::BITS;

pub struct Frequencies {
    precision: Precision,
    groups: Sparse<Counts>,
    value_bytes: usize,
    /// What is left of the group that is being exported.
    leaving: (Vec<Entry>, BTreeMap<Decimal, u64>),
}

/// One value may be here under several scales, which costs a little memory and changes no percentile.
struct Counts {
    short: HashTable<Entry>,
    /// Differs between tables: filling one in the order of another with the same seed is quadratic.
    seed: u64,
    long: BTreeMap<Decimal, u64>,
    /// Made when the first percentile is asked for.
    sorted: OnceLock<Box<[Entry]>>,
}

#[derive(Clone, Copy)]
struct Entry {
    mantissa: i64,
    /// The count, above the scale.
    tally: u64,
}

/// A value as it travels.
enum Counted {
    Short(Entry),
    Long(Decimal, u64),
}

impl Entry {
    #[inline(always)]
    fn new(mantissa: i64, scale: i16, count: u64) -> Self {
        Self { mantissa, tally: count << u16::BITS | u64::from(scale as u16) }
    }

    #[inline(always)]
    fn value(&self) -> Scaled {
        Scaled { mantissa: self.mantissa.into(), scale: self.tally as i16 }
    }

    #[inline(always)]
    fn count(&self) -> u64 {
        self.tally >> u16::BITS
    }

    #[inline(always)]
    fn hash(&self, seed: u64) -> u64 {
        let product =
            u128::from(self.mantissa as u64 ^ self.tally << 48 ^ seed) * u128::from(ODD_MULTIPLIER);
        product as u64 ^ (product >> 64) as u64
    }
}

impl Default for Counts {
    fn default() -> Self {
        static TABLES: AtomicU64 = AtomicU64::new(1);
        let seed = TABLES.fetch_add(1, Relaxed).wrapping_mul(ODD_MULTIPLIER);
        Self { short: HashTable::new(), seed, long: BTreeMap::new(), sorted: OnceLock::new() }
    }
}

impl Counts {
    #[inline(never)]
    fn insert(&mut self, entry: Entry) {
        self.short.insert_unique(entry.hash(self.seed), entry, |entry| entry.hash(self.seed));
    }

    fn sorted(&self) -> &[Entry] {
        self.sorted.get_or_init(|| {
            let mut entries: Box<[Entry]> = self.short.iter().copied().collect();
            entries.sort_unstable_by(|a, b| match (a.value(), b.value()) {
                (a, b) if a.scale == b.scale => a.cmp(&b),
                (a, b) => a.rank().cmp(&b.rank()).then_with(|| a.cmp(&b)),
            });
            entries
        })
    }

    /// The value at `rank` from 0 in ascending order.
    fn at_rank(&self, mut rank: u64) -> Option<Decimal> {
        let mut holds_rank = |count: u64| rank.checked_sub(count).map(|rest| rank = rest).is_none();
        let mut short = self.sorted();
        for (long, &count) in &self.long {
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
}

impl Frequencies {
    pub fn new(precision: Precision) -> Self {
        Self { precision, groups: Sparse::default(), value_bytes: 0, leaving: Default::default() }
    }

    #[inline(always)]
    fn add_short(&mut self, group: u32, new: Entry) {
        let counts = self.groups.make(group);
        counts.sorted.take();
        let is_same = |entry: &Entry| {
            entry.mantissa == new.mantissa && entry.tally as u16 == new.tally as u16
        };
        match counts.short.find_mut(new.hash(counts.seed), is_same) {
            Some(entry) => entry.tally = entry.tally.wrapping_add(new.count() << u16::BITS),
            None => {
                counts.insert(new);
                self.value_bytes += SHORT_BYTES;
            }
        }
    }

    fn add_long(&mut self, group: u32, value: Decimal, count: u64) {
        let total = self.groups.make(group).long.entry(value).or_default();
        self.value_bytes += if *total == 0 { LONG_BYTES } else { 0 };
        *total = total.saturating_add(count);
    }

    #[inline(always)]
    fn add(&mut self, group: u32, value: Scaled) {
        let value = if self.precision == Precision::Exact { value } else { value.shortened() };
        match value.mantissa.try_into() {
            Ok(mantissa) => self.add_short(group, Entry::new(mantissa, value.scale, 1)),
            Err(_) => self.add_long(group, value.into(), 1),
        }
    }

    /// Each distinct value of a group, with its count.
    pub fn values(&self, group: u32) -> impl Iterator<Item = (Decimal, u64)> {
        self.groups.get(group).into_iter().flat_map(|counts| {
            let short = counts.short.iter().map(|entry| (entry.value().into(), entry.count()));
            short.chain(counts.long.iter().map(|(value, &count)| (value.clone(), count)))
        })
    }

    /// The count of a long value is written with a minus.
    #[inline(always)]
    fn read(blob: &mut Blob) -> Option<Counted> {
        match blob
            .integer::<i64>()
            .filter(|count| (1..=MAX_COUNT).contains(&count.unsigned_abs()))?
        {
            count @ ..0 => Some(Counted::Long(blob.decimal()?, count.unsigned_abs())),
            count => {
                let Scaled { mantissa, scale } = blob.scaled()?;
                Some(Counted::Short(Entry::new(mantissa.try_into().ok()?, scale, count as u64)))
            }
        }
    }
}

impl Accumulator for Frequencies {
    fn grow(&mut self, _groups: usize) {}

    fn clear(&mut self) {
        *self = Self::new(self.precision);
    }

    fn update(&mut self, update: &Update, values: Vector) {
        let Vector::Numbers(numbers) = values else { return };
        for row in update.rows.and(numbers.short) {
            self.add(update.groups[row], numbers.get(row));
        }
        numbers
            .long_among(update.rows)
            .for_each(|(row, number)| self.add(update.groups[row], number));
        for (row, number) in numbers.huge_among(update.rows) {
            let value = if self.precision == Precision::Exact {
                number.clone()
            } else {
                number.divide_to_digits(1, 3)
            };
            self.add_long(update.groups[row], value, 1);
        }
    }

    fn export(&mut self, group: u32, out: &mut Columns, room: usize) -> bool {
        if let Some(counts) = self.groups.take(group) {
            self.value_bytes -= counts.short.len() * SHORT_BYTES + counts.long.len() * LONG_BYTES;
            self.leaving = (counts.short.into_iter().collect(), counts.long);
        }
        let ((short, long), end) = (&mut self.leaving, out.blobs.len() + room);
        while out.blobs.len() < end {
            if let Some(entry) = short.pop() {
                out.put(entry.count());
                out.put_scaled(entry.value());
            } else if let Some((value, count)) = long.pop_first() {
                out.put(-i128::from(count));
                out.put_decimal(&value);
            } else {
                break;
            }
        }
        !short.is_empty() || !long.is_empty()
    }

    fn accepts(&self, columns: &Columns, index: usize, _rows: u64) -> bool {
        columns.blob(index).holds_only(Self::read)
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        for (index, &group) in (first..).zip(groups) {
            let mut blob = columns.blob(index);
            while let Some(counted) = Self::read(&mut blob) {
                match counted {
                    Counted::Short(entry) => self.add_short(group, entry),
                    Counted::Long(value, count) => self.add_long(group, value, count),
                }
            }
        }
    }

    /// Interpolates linearly between the two nearest values.
    fn finish(&self, function: Function, group: u32, sibling: Sibling) -> Option<Value> {
        let percent =
            if let Function::Percentile(percent) = function { percent } else { Percent::HALF };
        let (rank, share) = percent.place_among(sibling(Function::Count)?.count()?)?;
        let counts = self.groups.get(group)?;
        let below = counts.at_rank(rank)?;
        let above = counts.at_rank(rank + 1).unwrap_or_else(|| below.clone());
        Some(Value::Exact(&below + &(&(&above - &below) * &share)))
    }

    fn is_whole(&self, group: u32, sibling: Sibling) -> bool {
        let total = |counts: &Counts| {
            counts
                .short
                .iter()
                .map(Entry::count)
                .chain(counts.long.values().copied())
                .fold(0, u64::saturating_add)
        };
        sibling(Function::Count) == Some(Value::Count(self.groups.get(group).map_or(0, total)))
    }

    fn bytes(&self) -> usize {
        self.groups.bytes() + self.value_bytes
    }
}

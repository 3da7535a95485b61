//! Finds the groups of short keys that were seen before, with no branch on their lengths.
//!
//! A key is checked when it first goes to the general table, and an exact match inherits that.

use brc_common::{Column, NumberFormat};

use super::cells::Cells;
use crate::kernel::simd::{CHUNK, Simd};
use crate::sink::{BATCH_ROWS, CACHED_GROUPS, RowSet, Rules};

/// With more groups, too few look-ups here would succeed, or stay in the cache.
pub const MAX_GROUPS: usize = CACHED_GROUPS / 2;
const SLOTS: usize = 1 << u16::BITS;
const FREE: u16 = u16::MAX;
const _: () = assert!(MAX_GROUPS <= FREE as usize);
/// A key that finds no slot in this many steps stays with the general table.
const MAX_PROBES: u16 = 8;

/// Each cell after its length, then zeros. As no key starts with another, a comparison may stop at either's end.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Packed([u8; CHUNK]);

/// A key, with room for copies that run past its end.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Draft([u8; 3 * CHUNK]);

pub struct KnownKeys {
    /// Group ids, by hash.
    slots: Box<[u16; SLOTS]>,
    /// By group id.
    keys: Vec<Packed>,
    /// Of each word of a key, in its hash.
    weights: [u64; CHUNK / 8],
    /// The current batch's keys, and their lengths.
    drafts: Box<[Draft; BATCH_ROWS]>,
    lengths: [u8; BATCH_ROWS],
    /// The rows of that batch that have a draft.
    drafted: RowSet,
}

/// The key columns of a batch.
pub struct KeyColumns<'a> {
    pub columns: &'a [Column],
    /// Where each is among the cells.
    pub places: &'a [usize],
    pub cells: &'a [Cells],
    pub data: &'a [u8],
    pub rules: &'a Rules,
    pub numbers: &'a NumberFormat,
}

impl KeyColumns<'_> {
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (&Column, &Cells)> {
        self.columns.iter().zip(self.places.iter().map(|&place| &self.cells[place]))
    }
}

impl KnownKeys {
    pub fn new(weights: [u64; CHUNK / 8]) -> Self {
        Self {
            slots: Box::new([FREE; _]),
            keys: Vec::new(),
            weights: weights.map(|weight| weight | 1),
            drafts: Box::new([Draft([0; _]); _]),
            lengths: [0; _],
            drafted: RowSet(0),
        }
    }

    /// Forgets every key, as the groups have.
    pub fn clear(&mut self) {
        self.slots.fill(FREE);
        self.keys.clear();
    }

    /// Writes the group of each row whose key is known, and returns those rows.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        columns: &KeyColumns,
        rows: RowSet,
        ids: &mut [u32; BATCH_ROWS],
    ) -> RowSet {
        const TOO_LONG: u8 = CHUNK as u8 + 1;
        let mut lengths = [0u8; BATCH_ROWS];
        for (column, cells) in columns.iter() {
            let bucket = column.bucket.map(|unit| [unit.length() as u16; BATCH_ROWS]);
            for (total, &length) in
                lengths.iter_mut().zip(bucket.as_ref().unwrap_or(&cells.lengths))
            {
                *total = (*total + 1 + length.min(TOO_LONG.into()) as u8).min(TOO_LONG);
            }
        }
        self.drafted = rows.without(RowSet(simd.matches(&lengths, TOO_LONG)));
        // The longest key settles how many bytes are copied, hashed and compared.
        let fit_in = |width: u8| {
            let excess = lengths.map(|length| length.saturating_sub(width));
            self.drafted.without(RowSet(simd.matches(&excess, 0))).is_empty()
        };
        match (fit_in(16), fit_in(32)) {
            (true, _) => self.find_within::<16>(columns, ids),
            (_, true) => self.find_within::<32>(columns, ids),
            _ => self.find_within::<CHUNK>(columns, ids),
        }
    }

    #[inline(always)]
    fn find_within<const WIDTH: usize>(
        &mut self,
        columns: &KeyColumns,
        ids: &mut [u32; BATCH_ROWS],
    ) -> RowSet {
        self.draft::<WIDTH>(columns);
        let (mut found, keys, weights) = (self.drafted, self.keys.as_slice(), self.weights);
        for row in self.drafted {
            let key = &self.drafts[row].0[..WIDTH];
            let first = hash(key, &weights);
            let mut slot = first;
            loop {
                let id = self.slots[usize::from(slot)];
                match keys.get(usize::from(id)) {
                    Some(known) if known.0[..WIDTH] == *key => ids[row] = id.into(),
                    Some(_) if slot != first.wrapping_add(MAX_PROBES) => {
                        slot = slot.wrapping_add(1);
                        continue;
                    }
                    _ => found.remove(row),
                }
                break;
            }
        }
        found
    }

    #[inline(always)]
    fn draft<const WIDTH: usize>(&mut self, columns: &KeyColumns) {
        let (drafts, mut rows, mut ends) = (&mut *self.drafts, self.drafted, [0u8; BATCH_ROWS]);
        for (column, cells) in columns.iter() {
            let Some(unit) = column.bucket else {
                for row in rows {
                    drafts[row].put(
                        ends[row],
                        cells.lengths[row] as u8,
                        cells.head::<WIDTH>(columns.data, row),
                    );
                }
                for (end, &length) in ends.iter_mut().zip(&cells.lengths) {
                    *end = end.wrapping_add(length as u8).wrapping_add(1);
                }
                continue;
            };
            let (rules, data, length) = (columns.rules, columns.data, unit.length() as u8);
            let mut others = rows;
            let sample = { rows }.next().map(|row| cells.get(data, row).text());
            if let Some(form) = sample.and_then(|sample| rules.time_form(sample, columns.numbers)) {
                others = RowSet(0);
                for row in rows {
                    match form.read(cells.head(data, row), cells.lengths[row].into()) {
                        Some(minute) => drafts[row].put(ends[row], length, &minute),
                        None => others.insert(row),
                    }
                }
            }
            // These are slow to read, but a log has many rows for each second.
            let (mut last_text, mut minute) = (&[][..], None);
            for row in others {
                let text = cells.get(data, row).text();
                if text != last_text {
                    (last_text, minute) =
                        (text, rules.time(text, unit, columns.numbers).ok().flatten());
                }
                match &minute {
                    Some(minute) => drafts[row].put(ends[row], length, minute),
                    None => rows.remove(row),
                }
            }
            ends.iter_mut().for_each(|end| *end = end.wrapping_add(1 + unit.length() as u8));
        }
        for row in rows {
            drafts[row].0[usize::from(ends[row] & 0x7f)..][..WIDTH].fill(0);
        }
        (self.drafted, self.lengths) = (rows, ends);
    }

    /// Learns the groups of some rows that the last `find` did not know.
    pub fn learn(&mut self, rows: RowSet, ids: &[u32; BATCH_ROWS]) {
        for row in rows.and(self.drafted).filter(|&row| (ids[row] as usize) < MAX_GROUPS) {
            let (id, length, mut key) = (ids[row] as u16, self.lengths[row].into(), Packed([0; _]));
            key.0[..length].copy_from_slice(&self.drafts[row].0[..length]);
            let first = hash(&key.0, &self.weights);
            let mut slots = (0..=MAX_PROBES).map(|step| usize::from(first.wrapping_add(step)));
            if let Some(slot) = slots.find(|&slot| [FREE, id].contains(&self.slots[slot])) {
                self.keys.resize(self.keys.len().max(usize::from(id) + 1), Packed([0; _]));
                (self.slots[slot], self.keys[usize::from(id)]) = (id, key);
            }
        }
    }
}

impl Draft {
    #[inline(always)]
    fn put<const N: usize>(&mut self, at: u8, length: u8, head: &[u8; N]) {
        // The mask changes nothing, but shows the compiler that the copy is in bounds.
        let at = usize::from(at & 0x7f);
        self.0[at] = length;
        self.0[at + 1..][..N].copy_from_slice(head);
    }
}

/// Zeros at the end change nothing, so a key hashes alike at every width.
#[inline(always)]
fn hash(key: &[u8], weights: &[u64]) -> u16 {
    let mut sum = 0;
    for (word, &weight) in key.as_chunks().0.iter().zip(weights) {
        let product = u128::from(u64::from_le_bytes(*word)) * u128::from(weight);
        sum ^= product as u64 ^ (product >> 64) as u64;
    }
    (sum >> 32) as u16
}

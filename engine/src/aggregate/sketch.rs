//! About how many distinct texts each group has, by HyperLogLog.
//!
//! A group keeps the hashes themselves until it has too many. Either form depends only on which texts came, so the
//! estimate is the same however the input was split.

use brc_common::Value;
use brc_common::plan::Function;
use hashbrown::HashTable;

use super::columns::{Blob, Columns};
use super::contract::{Accumulator, Sibling, Update};
use crate::batch::{ROWS, Vector};
use crate::table::KeyHasher;

/// The standard error is 0.4%.
const INDEX_BITS: u32 = 16;
const REGISTERS: usize = 1 << INDEX_BITS;
/// A register holds one more than the zeros that the other bits of a hash start with.
const MAX_RANK: u8 = (u64::BITS - INDEX_BITS) as u8 + 1;
/// Up to so many distinct texts, the count is exact.
pub const MOST_HASHES: usize = 2048;

enum Sketch {
    Hashes(HashTable<u64>),
    Registers(Box<[u8]>),
}

impl Sketch {
    fn bytes(&self) -> usize {
        match self {
            Self::Hashes(hashes) => hashes.allocation_size(),
            Self::Registers(registers) => registers.len(),
        }
    }

    /// Adds a hash if that needs no allocation, which is the usual case. Returns whether the hash was handled.
    #[inline(always)]
    fn add_in_place(&mut self, hash: u64) -> bool {
        match self {
            Self::Registers(registers) => raise(registers, hash),
            Self::Hashes(hashes) => return hashes.find(hash, |&own| own == hash).is_some(),
        }
        true
    }

    #[inline(never)]
    fn add(&mut self, hash: u64) {
        if self.add_in_place(hash) {
            return;
        }
        match self {
            Self::Hashes(hashes) if hashes.len() < MOST_HASHES => {
                hashes.insert_unique(hash, hash, |&own| own);
            }
            Self::Hashes(_) | Self::Registers(_) => raise(self.registers(), hash),
        }
    }

    fn registers(&mut self) -> &mut [u8] {
        if let Self::Hashes(hashes) = self {
            let mut registers = vec![0; REGISTERS];
            hashes.iter().for_each(|&hash| raise(&mut registers, hash));
            *self = Self::Registers(registers.into());
        }
        let Self::Registers(registers) = self else { unreachable!("they were just made") };
        registers
    }
}

#[inline(always)]
fn raise(registers: &mut [u8], hash: u64) {
    let register = &mut registers[hash as usize % REGISTERS];
    *register = (*register).max((hash | (REGISTERS as u64 - 1)).leading_zeros() as u8 + 1);
}

/// Ertl's estimator, which needs no table of corrections. It has only operations that every machine rounds alike.
fn estimate(registers: &[u8]) -> u64 {
    let (mut counts, size) = ([0.0; MAX_RANK as usize + 1], REGISTERS as f64);
    registers.iter().for_each(|&rank| counts[usize::from(rank)] += 1.0);
    let (mut power, mut weight) = (counts[0] / size, 1.0);
    let mut for_empty = power;
    for _ in 0..40 {
        power *= power;
        (for_empty, weight) = (for_empty + power * weight, 2.0 * weight);
    }
    let for_filled = counts[1..].iter().rev().fold(0.0, |sum, count| (sum + count) / 2.0);
    (size * size / (2.0 * std::f64::consts::LN_2) / (for_filled + size * for_empty)).round() as u64
}

#[derive(Default)]
pub struct Sketches {
    groups: Vec<Sketch>,
    sketch_bytes: usize,
}

impl Sketches {
    #[inline(always)]
    fn change(&mut self, group: u32, change: impl FnOnce(&mut Sketch)) {
        let sketch = &mut self.groups[group as usize];
        self.sketch_bytes -= sketch.bytes();
        change(sketch);
        self.sketch_bytes += sketch.bytes();
    }

    /// Decodes an exported sketch: whether it has registers (or else hashes), and their bytes.
    fn read(mut blob: Blob<'_>) -> Option<(bool, &[u8])> {
        let (is_dense, bytes) = (blob.flag()?, blob.bytes()?);
        let is_whole = if is_dense {
            bytes.len() == REGISTERS && bytes.iter().all(|&rank| rank <= MAX_RANK)
        } else {
            bytes.len() % 8 == 0
        };
        (is_whole && blob.is_empty()).then_some((is_dense, bytes))
    }
}

impl Accumulator for Sketches {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, || Sketch::Hashes(HashTable::new()));
    }

    fn clear(&mut self) {
        *self = Self::default();
    }

    fn update(&mut self, update: &Update, values: Vector) {
        let (rows, mut hashes) = (update.rows.and(values.present()), [0; ROWS]);
        KeyHasher::new(0).hash_all(values.cells(), rows, &mut hashes);
        rows.each(
            #[inline(always)]
            |row| {
                let (group, hash) = (update.groups[row], hashes[row]);
                if !self.groups[group as usize].add_in_place(hash) {
                    self.change(group, |sketch| sketch.add(hash));
                }
            },
        );
    }

    fn export(&mut self, group: u32, out: &mut Columns, _room: usize) -> bool {
        self.change(group, |sketch| {
            out.put(matches!(sketch, Sketch::Registers(_)));
            match std::mem::replace(sketch, Sketch::Hashes(HashTable::new())) {
                Sketch::Hashes(hashes) => {
                    let mut hashes = Vec::from_iter(hashes);
                    hashes.sort_unstable();
                    out.put_bytes(&Vec::from_iter(hashes.into_iter().flat_map(u64::to_le_bytes)));
                }
                Sketch::Registers(registers) => out.put_bytes(&registers),
            }
        });
        false
    }

    fn accepts(&self, columns: &Columns, index: usize, _rows: u64) -> bool {
        Self::read(columns.blob(index)).is_some()
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        for (index, &group) in (first..).zip(groups) {
            self.change(group, |sketch| match Self::read(columns.blob(index)) {
                Some((true, theirs)) => sketch
                    .registers()
                    .iter_mut()
                    .zip(theirs)
                    .for_each(|(ours, &rank)| *ours = rank.max(*ours)),
                Some((false, hashes)) => hashes
                    .as_chunks()
                    .0
                    .iter()
                    .for_each(|&hash| sketch.add(u64::from_le_bytes(hash))),
                None => {}
            });
        }
    }

    fn finish(&self, _function: Function, group: u32, _sibling: Sibling) -> Option<Value> {
        Some(Value::Count(match &self.groups[group as usize] {
            Sketch::Hashes(hashes) => hashes.len() as u64,
            Sketch::Registers(registers) => estimate(registers).max(MOST_HASHES as u64 + 1),
        }))
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.groups[..]) + self.sketch_bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn estimates_are_within_about_one_percent() {
        let (hasher, mut sketch) = (KeyHasher::new(0), Sketch::Hashes(HashTable::new()));
        for count in 1..=1_000_000u64 {
            sketch.add(hasher.hash(format!("user-{count}").as_bytes()));
            if [3000, 30_000, 150_000, 400_000, 1_000_000].contains(&count) {
                assert!(estimate(sketch.registers()).abs_diff(count) * 100 < count, "{count}");
            }
        }
    }
}

//! A column of numbers.

use brc_common::{Decimal, POWERS_OF_TEN, Scaled};

use super::rows::{ROWS, RowSet};
use crate::simd::{Kernel, Routine, Simd};

/// Each number is in `short`, `long` or `huge`, by its size. A row that is in none of them is NULL.
#[derive(Clone)]
pub struct Numbers {
    pub mantissas: [i64; ROWS],
    pub scales: [i16; ROWS],
    /// The rows whose numbers are in the arrays above.
    pub short: RowSet,
    pub long: Vec<(usize, Scaled)>,
    pub huge: Vec<(usize, Decimal)>,
    /// The scale that all short numbers share, if they do share one and are small enough to be summed in 64 bits.
    pub common_scale: Option<u8>,
}

impl Default for Numbers {
    fn default() -> Self {
        Self {
            mantissas: [0; _],
            scales: [0; _],
            short: RowSet::EMPTY,
            long: Vec::new(),
            huge: Vec::new(),
            common_scale: None,
        }
    }
}

impl Numbers {
    /// The largest scale whose power of ten fits in a mantissa.
    pub const MAX_COMMON_SCALE: u8 = 18;
    /// Hundreds of mantissas below this limit can be summed in 64 bits without overflow.
    pub const SMALL: u64 = 1 << 54;

    pub fn clear(&mut self) {
        (self.short, self.common_scale) = (RowSet::EMPTY, None);
        self.long.clear();
        self.huge.clear();
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Scaled {
        Scaled { mantissa: self.mantissas[row].into(), scale: self.scales[row] }
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, number: Scaled) {
        let Ok(mantissa) = number.mantissa.try_into() else { return self.long.push((row, number)) };
        (self.mantissas[row], self.scales[row]) = (mantissa, number.scale);
        self.short.insert(row);
    }

    #[inline]
    pub fn set_any(&mut self, row: usize, number: Decimal) {
        match Scaled::of(&number) {
            Some(scaled) => self.set(row, scaled),
            None => self.huge.push((row, number)),
        }
    }

    /// The rows that have a value.
    pub fn present(&self) -> RowSet {
        let mut rows = self.short;
        let (long, huge) =
            (self.long.iter().map(|entry| entry.0), self.huge.iter().map(|entry| entry.0));
        long.chain(huge).for_each(|row| rows.insert(row));
        rows
    }

    /// A row's number, unless it is missing or huge.
    #[inline(always)]
    pub fn scaled(&self, row: usize) -> Option<Scaled> {
        let long = || self.long.iter().find(|entry| entry.0 == row).map(|entry| entry.1);
        if self.short.contains(row) { Some(self.get(row)) } else { long() }
    }

    #[inline(always)]
    pub fn any(&self, row: usize) -> Option<Decimal> {
        let huge = || self.huge.iter().find(|entry| entry.0 == row).map(|entry| entry.1.clone());
        self.scaled(row).map(Decimal::from).or_else(huge)
    }

    /// Takes the numbers that some rows have in another column.
    pub fn copy(&mut self, other: &Self, rows: RowSet) {
        let short = rows.and(other.short);
        short.each(|row| {
            (self.mantissas[row], self.scales[row]) = (other.mantissas[row], other.scales[row])
        });
        self.short = self.short.or(short);
        self.long.extend(other.long_among(rows));
        self.huge.extend(other.huge_among(rows).map(|(row, number)| (row, number.clone())));
    }

    pub fn long_among(&self, rows: RowSet) -> impl Iterator<Item = (usize, Scaled)> {
        self.long.iter().copied().filter(move |&(row, _)| rows.contains(row))
    }

    pub fn huge_among(&self, rows: RowSet) -> impl Iterator<Item = (usize, &Decimal)> {
        self.huge
            .iter()
            .filter(move |(row, _)| rows.contains(*row))
            .map(|(row, number)| (*row, number))
    }

    /// [`Self::align`] with the instructions of a kernel.
    pub fn settle(&mut self, kernel: Kernel) {
        struct Align<'a>(&'a mut Numbers);
        impl Routine for Align<'_> {
            type Output = ();
            crate::simd::own_symbol!();

            #[inline(always)]
            fn run<S: Simd>(self, _: S) {
                self.0.align();
            }
        }
        kernel.run(Align(self)).unwrap_or_else(|| self.align());
    }

    /// Brings the short numbers to a common scale, unless a mantissa would then reach `SMALL`.
    #[inline(always)]
    pub fn align(&mut self) {
        let Some(first) = self.short.into_iter().next() else { return };
        let end = self.short.end();
        // The gaps are filled, so that the loops below need not skip them.
        for row in RowSet::before(end).without(self.short) {
            (self.mantissas[row], self.scales[row]) = (0, self.scales[first]);
        }
        let (mantissas, scales) = (&mut self.mantissas[..end], &mut self.scales[..end]);
        let (mut least, mut common, mut bits) = (i16::MAX, 0, 0);
        for &scale in &*scales {
            (least, common) = (least.min(scale), common.max(scale));
        }
        if common.max(common - least) > Self::MAX_COMMON_SCALE.into() {
            return;
        }
        for mantissa in &*mantissas {
            bits |= mantissa.unsigned_abs();
        }
        let factor = |scale: i16| POWERS_OF_TEN[(common - scale) as usize] as u64;
        let stays_small =
            |magnitude: u64, scale| magnitude.saturating_mul(factor(scale)) < Self::SMALL;
        if !stays_small(bits, least)
            && !mantissas
                .iter()
                .zip(&*scales)
                .all(|(mantissa, &scale)| stays_small(mantissa.unsigned_abs(), scale))
        {
            return;
        }
        if least < common {
            for (mantissa, scale) in mantissas.iter_mut().zip(&*scales) {
                *mantissa *= factor(*scale) as i64;
            }
            scales.fill(common);
        }
        self.common_scale = Some(common as u8);
    }
}

//! An exact sum over any range of exponents, with no big integer for each term.
//!
//! Each bin of 128 bits takes the terms of sixteen neighbouring scales, in units of the finest. So `1.5` adds
//! `15 * 10^15` to bin 1, which counts in units of `10^-16`, and `2e-20` adds `2 * 10^12` to bin 2.
//! The bins are joined only at the end.

use brc_common::{Decimal, POWERS_OF_TEN, Scaled};

use super::columns::{Blob, Columns};

const BIN_SCALES: i32 = 16;
/// Beyond the bin of any square.
const MAX_BIN: i32 = 2 * Scaled::MAX_SCALE as i32 / BIN_SCALES + 8;
/// The digits of each of the [`pieces`] of a long number.
const PIECE_DIGITS: i32 = 18;
/// About what a sum's big number takes, together with the two big extremes that its group then keeps.
const REST_BYTES: usize = 3 * (size_of::<Decimal>() + 128);

#[derive(Default)]
pub struct Sum {
    bins: Box<[i128]>,
    first_bin: i32,
    /// What overflowed a bin, and terms of more than 38 digits.
    rest: Option<Box<Decimal>>,
}

/// Mantissas and scales that add up to `number`.
pub fn pieces(number: Scaled) -> impl Iterator<Item = (i64, i32)> + Clone {
    let unit = POWERS_OF_TEN[PIECE_DIGITS as usize];
    let upper = number.mantissa / unit;
    let top = if upper.abs() < unit { 0 } else { upper / unit };
    let mantissas = [number.mantissa - upper * unit, upper - top * unit, top];
    let scale = move |index| i32::from(number.scale) - index * PIECE_DIGITS;
    (0..)
        .zip(mantissas)
        .filter(|&(_, mantissa)| mantissa != 0)
        .map(move |(index, mantissa)| (mantissa as i64, scale(index)))
}

impl Sum {
    /// Adds a term whose mantissa has at most 64 bits and a sign. Any more memory that it takes is added to `bytes`.
    #[inline(always)]
    pub fn add(&mut self, mantissa: i128, scale: i32, bytes: &mut usize) {
        let factor = POWERS_OF_TEN[(-scale).rem_euclid(BIN_SCALES) as usize] as i64;
        self.add_to_bin(
            (scale + BIN_SCALES - 1) >> BIN_SCALES.ilog2(),
            mantissa * i128::from(factor),
            bytes,
        );
    }

    #[inline(always)]
    fn add_to_bin(&mut self, bin: i32, term: i128, bytes: &mut usize) {
        if let Some(total) = self.bins.get_mut((bin - self.first_bin) as usize)
            && let Some(sum) = total.checked_add(term)
        {
            *total = sum;
        } else {
            self.start_bin(bin, term, bytes);
        }
    }

    /// Makes the bin, or empties it if it is full.
    #[cold]
    fn start_bin(&mut self, bin: i32, term: i128, bytes: &mut usize) {
        if self.bins.is_empty() {
            self.first_bin = bin;
        }
        let (first, end) =
            (self.first_bin.min(bin), (self.first_bin + self.bins.len() as i32).max(bin + 1));
        let mut bins = vec![0; (end - first) as usize];
        bins[(self.first_bin - first) as usize..][..self.bins.len()].copy_from_slice(&self.bins);
        let full = std::mem::replace(&mut bins[(bin - first) as usize], term);
        *bytes += size_of_val(&bins[..]) - size_of_val(&*self.bins);
        (self.bins, self.first_bin) = (bins.into(), first);
        if full != 0 {
            self.add_any(&Decimal::shifted(full, bin * BIN_SCALES), bytes);
        }
    }

    pub fn add_any(&mut self, term: &Decimal, bytes: &mut usize) {
        *bytes += if self.rest.is_none() { REST_BYTES } else { 0 };
        **self.rest.get_or_insert_with(|| Box::new(0.into())) += term;
    }

    fn filled_bins(&self) -> impl Iterator<Item = (i32, i128)> {
        (self.first_bin..).zip(self.bins.iter().copied()).filter(|&(_, total)| total != 0)
    }

    pub fn merge(&mut self, other: &Self, bytes: &mut usize) {
        other.filled_bins().for_each(|(bin, total)| self.add_to_bin(bin, total, bytes));
        other.rest.iter().for_each(|rest| self.add_any(rest, bytes));
    }

    pub fn total(&self) -> Decimal {
        let rest = self.rest.as_deref().cloned().unwrap_or(0.into());
        self.filled_bins()
            .fold(rest, |sum, (bin, total)| &sum + &Decimal::shifted(total, bin * BIN_SCALES))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.bins) + self.rest.as_ref().map_or(0, |_| REST_BYTES)
    }

    pub fn write(&self, out: &mut Columns) {
        out.put(self.first_bin);
        out.put(self.bins.len() as u64);
        self.bins.iter().for_each(|&total| out.put(total));
        out.put(self.rest.is_some());
        self.rest.iter().for_each(|rest| out.put_decimal(rest));
    }

    pub fn read(blob: &mut Blob) -> Option<Self> {
        let (first_bin, count) =
            (i32::from(blob.integer::<i8>()?), i32::from(blob.integer::<u8>()?));
        (first_bin >= -MAX_BIN && first_bin + count <= MAX_BIN).then_some(())?;
        let bins = (0..count).map(|_| blob.integer()).collect::<Option<_>>()?;
        let rest = if blob.flag()? { Some(Box::new(blob.decimal()?)) } else { None };
        Some(Self { bins, first_bin, rest })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_bin_loses_nothing() {
        let (mut sum, terms, mut bytes) = (Sum::default(), 50_000, 0);
        (0..terms).for_each(|_| sum.add(i64::MIN.into(), 1, &mut bytes));
        assert!(sum.rest.is_some());
        assert_eq!([bytes, sum.bytes()], [size_of::<i128>() + REST_BYTES; 2]);
        assert_eq!(sum.total(), Decimal::new(i128::from(i64::MIN) * terms, 1));
    }
}

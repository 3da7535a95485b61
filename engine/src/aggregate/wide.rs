//! The sum and the extremes of numbers that are too long, or too far apart, to share a word and a scale.

use brc_common::{Decimal, Scaled};

use super::columns::{Blob, Columns};
use super::sum::{Sum, pieces};

#[repr(C)]
pub struct Wide {
    pub sum: Sum,
    /// Of the two below. Nearly every number lies between these, and its digits are then not looked at.
    ranks: [i64; 2],
    /// The least and the greatest, once the ranks are in order.
    extremes: [Scaled; 2],
    /// The same for numbers of more than 38 digits.
    huge: Option<Box<[Decimal; 2]>>,
}

impl Default for Wide {
    fn default() -> Self {
        Self {
            sum: Sum::default(),
            ranks: [i64::MAX, i64::MIN],
            extremes: [Scaled { mantissa: 0, scale: 0 }; 2],
            huge: None,
        }
    }
}

impl Wide {
    /// Any more memory that it takes is added to `bytes`.
    #[inline(always)]
    pub fn add_short(&mut self, mantissa: i64, scale: i16, bytes: &mut usize) {
        self.sum.add(mantissa.into(), scale.into(), bytes);
        self.compare_ranked(
            Scaled { mantissa: mantissa.into(), scale },
            Scaled::rank_of(mantissa, scale),
        );
    }

    pub fn add_long(&mut self, number: Scaled, bytes: &mut usize) {
        pieces(number).for_each(|(mantissa, scale)| self.sum.add(mantissa.into(), scale, bytes));
        self.compare(number);
    }

    pub fn add_huge(&mut self, number: &Decimal) {
        self.sum.add_any(number);
        self.compare_huge(number);
    }

    /// Lets a number be an extreme, and leaves the sum alone.
    pub fn compare(&mut self, number: Scaled) {
        self.compare_ranked(number, number.rank());
    }

    #[inline(always)]
    fn compare_ranked(&mut self, number: Scaled, rank: i64) {
        if rank <= self.ranks[0] && (rank < self.ranks[0] || number < self.extremes[0]) {
            (self.ranks[0], self.extremes[0]) = (rank, number);
        }
        if rank >= self.ranks[1] && (rank > self.ranks[1] || number > self.extremes[1]) {
            (self.ranks[1], self.extremes[1]) = (rank, number);
        }
    }

    fn compare_huge(&mut self, number: &Decimal) {
        let [least, greatest] =
            &mut **self.huge.get_or_insert_with(|| Box::new([number.clone(), number.clone()]));
        if number < least {
            *least = number.clone();
        } else if number > greatest {
            *greatest = number.clone();
        }
    }

    fn scaled_extremes(&self) -> Option<[Scaled; 2]> {
        (self.ranks[0] <= self.ranks[1]).then_some(self.extremes)
    }

    /// The candidates for the least number (0) or the greatest (1).
    pub fn extremes(&self, side: usize) -> impl Iterator<Item = Decimal> {
        let huge = self.huge.as_ref().map(|extremes| extremes[side].clone());
        self.scaled_extremes().map(|extremes| extremes[side].into()).into_iter().chain(huge)
    }

    pub fn merge(&mut self, other: &Self, bytes: &mut usize) {
        self.sum.merge(&other.sum, bytes);
        other.scaled_extremes().into_iter().flatten().for_each(|number| self.compare(number));
        other.huge.as_deref().into_iter().flatten().for_each(|number| self.compare_huge(number));
    }

    pub fn write(&self, out: &mut Columns) {
        self.sum.write(out);
        out.put(self.scaled_extremes().is_some());
        self.scaled_extremes().into_iter().flatten().for_each(|number| out.put_scaled(number));
        out.put(self.huge.is_some());
        self.huge.as_deref().into_iter().flatten().for_each(|number| out.put_decimal(number));
    }

    /// What it returns has extremes.
    pub fn read(mut blob: Blob) -> Option<Self> {
        let mut wide = Self { sum: Sum::read(&mut blob)?, ..Self::default() };
        if blob.flag()? {
            [blob.scaled()?, blob.scaled()?].into_iter().for_each(|number| wide.compare(number));
        }
        if blob.flag()? {
            [blob.decimal()?, blob.decimal()?].iter().for_each(|number| wide.compare_huge(number));
        }
        (blob.is_empty() && (wide.scaled_extremes().is_some() || wide.huge.is_some()))
            .then_some(wide)
    }
}

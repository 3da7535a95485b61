//! Count, sum, minimum and maximum of one column of one group.

use crate::{Decimal, Fixed};

const POWERS_OF_TEN: [i64; Fixed::MAX_SCALE as usize + 1] = {
    let mut powers = [1; Fixed::MAX_SCALE as usize + 1];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Statistics in machine words, as mantissas at one scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Narrow {
    pub sum: i64,
    pub min: i64,
    pub max: i64,
    pub scale: u8,
}

impl Narrow {
    pub const EMPTY: Self = Self { sum: 0, min: i64::MAX, max: i64::MIN, scale: 0 };

    pub fn is_empty(&self) -> bool {
        self.min > self.max
    }

    /// The same statistics at a scale no smaller, if they fit.
    #[inline(always)]
    fn at(self, scale: u8) -> Option<Self> {
        let factor = POWERS_OF_TEN[usize::from(scale - self.scale)];
        let (sum, min) = (self.sum.checked_mul(factor)?, self.min.checked_mul(factor)?);
        Some(Self { sum, min, max: self.max.checked_mul(factor)?, scale })
    }

    /// Joins `other`, which is not empty, if the result fits.
    #[inline(always)]
    fn join(self, other: Self) -> Option<Self> {
        let ours = match other.scale > self.scale {
            true if self.is_empty() => return Some(other),
            true => self.at(other.scale)?,
            false => self,
        };
        let theirs = other.at(ours.scale)?;
        let sum = ours.sum.checked_add(theirs.sum)?;
        Some(Self {
            sum,
            min: ours.min.min(theirs.min),
            max: ours.max.max(theirs.max),
            scale: ours.scale,
        })
    }

    #[inline]
    fn widen(self) -> Option<Wide> {
        let exact = |mantissa| Decimal::from(Fixed { mantissa, scale: self.scale });
        (!self.is_empty()).then(|| Wide {
            sum: exact(self.sum),
            min: exact(self.min),
            max: exact(self.max),
        })
    }
}

/// Statistics of any size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wide {
    pub sum: Decimal,
    pub min: Decimal,
    pub max: Decimal,
}

impl Wide {
    fn join(&mut self, other: &Self) {
        self.sum += &other.sum;
        if other.min < self.min {
            self.min = other.min.clone();
        }
        if other.max > self.max {
            self.max = other.max.clone();
        }
    }
}

/// Exact statistics: the narrow part takes what fits, and spills the rest into the wide part.
#[derive(Clone, Debug)]
pub struct Summary {
    pub(crate) count: u64,
    pub(crate) narrow: Narrow,
    pub(crate) wide: Option<Box<Wide>>,
}

impl Default for Summary {
    #[inline]
    fn default() -> Self {
        Self { count: 0, narrow: Narrow::EMPTY, wide: None }
    }
}

impl Summary {
    /// How many values there were, missing ones left out.
    pub fn count(&self) -> u64 {
        self.count
    }

    #[inline(always)]
    pub fn add_fixed(&mut self, Fixed { mantissa, scale }: Fixed) {
        self.add_narrow(1, Narrow { sum: mantissa, min: mantissa, max: mantissa, scale });
    }

    pub fn add(&mut self, value: &Decimal) {
        if let Some(fixed) = value.to_fixed() {
            return self.add_fixed(fixed);
        }
        self.count += 1;
        self.spill(&Wide { sum: value.clone(), min: value.clone(), max: value.clone() });
    }

    /// Adds `count` values at once.
    #[inline(always)]
    pub fn add_narrow(&mut self, count: u64, narrow: Narrow) {
        self.count += count;
        if narrow.is_empty() {
            return;
        }
        match self.narrow.join(narrow) {
            Some(joined) => self.narrow = joined,
            None => self.restart_with(narrow),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.add_narrow(other.count, other.narrow);
        if let Some(wide) = &other.wide {
            self.spill(wide);
        }
    }

    /// The statistics of all values, or `None` if there were none.
    #[inline]
    pub fn finish(&self) -> Option<Wide> {
        let Some(wide) = &self.wide else { return self.narrow.widen() };
        let mut all = Wide::clone(wide);
        if let Some(narrow) = self.narrow.widen() {
            all.join(&narrow);
        }
        Some(all)
    }

    #[cold]
    fn restart_with(&mut self, narrow: Narrow) {
        if let Some(full) = std::mem::replace(&mut self.narrow, narrow).widen() {
            self.spill(&full);
        }
    }

    pub(crate) fn spill(&mut self, more: &Wide) {
        match &mut self.wide {
            Some(wide) => wide.join(more),
            None => self.wide = Some(Box::new(more.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use num_bigint::BigInt;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn summarize(values: &[(i128, u32)]) -> Summary {
        let mut summary = Summary::default();
        values.iter().for_each(|&(mantissa, scale)| summary.add(&Decimal::new(mantissa, scale)));
        summary
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_split_merged_in_either_order_equals_big_integer_arithmetic(
            values in prop::collection::vec(
                (prop_oneof![-999i128..999, any::<i64>().prop_map(i128::from), any::<i128>()], 0u32..22),
                1..30,
            ),
            cut: prop::sample::Index,
        ) {
            let common = || values.iter().map(|&(mantissa, scale)| BigInt::from(10).pow(22 - scale) * mantissa);
            let exact = |mantissa| Decimal::from_big(mantissa, 22);
            let (min, max) = (exact(common().min().unwrap()), exact(common().max().unwrap()));
            let want = Wide { sum: exact(common().sum()), min, max };
            let (left, right) = values.split_at(cut.index(values.len()));
            for (first, second) in [(left, right), (right, left)] {
                let mut merged = summarize(first);
                merged.merge(&summarize(second));
                prop_assert_eq!((merged.count(), merged.finish()), (values.len() as u64, Some(want.clone())));
            }
        }
    }
}

//! What is kept of the values of one column of one group.

mod counts;
mod squares;

pub(crate) use counts::Counts;
use squares::Squares;

use crate::{Decimal, Extras, Fixed, Precision};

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
        let at = |mantissa| Fixed { mantissa, scale: self.scale }.mantissa_at(scale);
        Some(Self { sum: at(self.sum)?, min: at(self.min)?, max: at(self.max)?, scale })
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
    pub(crate) more: Option<Box<More>>,
}

/// What most summaries never need.
#[derive(Clone, Debug, Default)]
pub(crate) struct More {
    pub wide: Option<Box<Wide>>,
    pub squares: Squares,
    pub counts: Option<Box<Counts>>,
}

impl Default for Summary {
    #[inline]
    fn default() -> Self {
        Self { count: 0, narrow: Narrow::EMPTY, more: None }
    }
}

impl Summary {
    /// How many values there were, missing ones left out.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Adds a value to the count, the sum and the extremes.
    #[inline(always)]
    pub(crate) fn add_fixed(&mut self, value: Fixed) {
        let narrow = &mut self.narrow;
        let Some((mantissa, sum)) = value
            .mantissa_at(narrow.scale)
            .and_then(|mantissa| Some((mantissa, narrow.sum.checked_add(mantissa)?)))
        else {
            return self.add_misfit(value);
        };
        (narrow.sum, narrow.min, narrow.max) =
            (sum, narrow.min.min(mantissa), narrow.max.max(mantissa));
        self.count += 1;
    }

    #[inline(never)]
    fn add_misfit(&mut self, Fixed { mantissa, scale }: Fixed) {
        self.add_narrow(1, Narrow { sum: mantissa, min: mantissa, max: mantissa, scale });
    }

    /// Adds a value to the extras alone. Returns about how much more memory they take.
    #[inline(always)]
    pub(crate) fn add_extras(&mut self, value: Fixed, extras: Extras) -> usize {
        let mut grown = 0;
        let more = made(&mut self.more, &mut grown);
        if extras.squares {
            more.squares.add_fixed(value);
        }
        if let Some(precision) = extras.counts {
            let value = if precision == Precision::Exact { value } else { value.shortened() };
            if made(&mut more.counts, &mut grown).add_fixed(value, 1) {
                grown += counts::NARROW_BYTES;
            }
        }
        grown
    }

    /// Adds a value of any size.
    pub fn add(&mut self, value: &Decimal, extras: Extras) {
        if let Some(fixed) = value.to_fixed() {
            if extras != Extras::NONE {
                self.add_extras(fixed, extras);
            }
            return self.add_fixed(fixed);
        }
        self.count += 1;
        self.spill(&Wide { sum: value.clone(), min: value.clone(), max: value.clone() });
        if extras.squares {
            self.more().squares.add(value);
        }
        match extras.counts {
            Some(Precision::Exact) => self.counts().add(value, 1),
            Some(Precision::ThreeDigits) => self.counts().add(&value.divide_to_digits(1, 3), 1),
            None => {}
        }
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
        let Some(More { wide, squares, counts }) = other.more.as_deref() else { return };
        wide.iter().for_each(|wide| self.spill(wide));
        self.more().squares.merge(&squares.finish());
        counts.iter().for_each(|counts| self.counts().merge(counts));
    }

    /// The sum of the values' squares, if that was kept.
    pub fn squares(&self) -> Option<Decimal> {
        Some(self.more.as_ref()?.squares.finish())
    }

    /// The value at `rank` from 0 in ascending order, and the next if there is one, if values were counted.
    pub fn neighbours(&self, rank: u64) -> Option<(Decimal, Decimal)> {
        self.more.as_ref()?.counts.as_ref()?.neighbours(rank)
    }

    /// How many values [`Self::neighbours`] knows of.
    pub fn counted(&self) -> u64 {
        self.more.as_ref().and_then(|more| more.counts.as_ref()).map_or(0, |counts| counts.total())
    }

    /// About how much memory it takes beyond its own size.
    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        self.more.as_ref().map_or(0, |more| {
            size_of::<More>() + more.counts.as_ref().map_or(0, |counts| counts.bytes())
        })
    }

    pub(crate) fn more(&mut self) -> &mut More {
        self.more.get_or_insert_default()
    }

    pub(crate) fn counts(&mut self) -> &mut Counts {
        self.more().counts.get_or_insert_default()
    }

    /// These three are `None` if there were no values.
    #[inline(always)]
    pub fn sum(&self) -> Option<Decimal> {
        self.statistic(self.narrow.sum, |wide| wide.sum)
    }

    #[inline(always)]
    pub fn min(&self) -> Option<Decimal> {
        self.statistic(self.narrow.min, |wide| wide.min)
    }

    #[inline(always)]
    pub fn max(&self) -> Option<Decimal> {
        self.statistic(self.narrow.max, |wide| wide.max)
    }

    #[inline(always)]
    fn statistic(&self, mantissa: i64, pick: fn(Wide) -> Decimal) -> Option<Decimal> {
        if self.more.is_some() {
            return self.finish().map(pick);
        }
        (!self.narrow.is_empty()).then(|| Fixed { mantissa, scale: self.narrow.scale }.into())
    }

    /// The sum and the extremes of all values, or `None` if there were none.
    pub fn finish(&self) -> Option<Wide> {
        let Some(wide) = self.more.as_ref().and_then(|more| more.wide.as_ref()) else {
            return self.narrow.widen();
        };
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
        match &mut self.more().wide {
            Some(wide) => wide.join(more),
            none => *none = Some(Box::new(more.clone())),
        }
    }
}

/// A part that is made when it is first needed, with its size added to `bytes`.
#[inline(always)]
fn made<'a, T: Default>(part: &'a mut Option<Box<T>>, bytes: &mut usize) -> &'a mut T {
    #[cold]
    fn make<T: Default>() -> Box<T> {
        Box::default()
    }
    part.get_or_insert_with(|| {
        *bytes += size_of::<T>();
        make()
    })
}

#[cfg(test)]
mod tests;

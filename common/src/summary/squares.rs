//! The exact sum of squares, from which variances are made.

use crate::{Decimal, Fixed};

#[derive(Clone, Debug, Default)]
pub struct Squares {
    /// Of mantissas at `scale`, so itself at twice that.
    sum: i128,
    scale: u8,
    /// What did not fit.
    wide: Option<Box<Decimal>>,
}

impl Squares {
    #[inline(always)]
    pub fn add_fixed(&mut self, value: Fixed) {
        let with = |mantissa| self.sum.checked_add(i128::from(mantissa) * i128::from(mantissa));
        match value.mantissa_at(self.scale).and_then(with) {
            Some(sum) => self.sum = sum,
            None => self.add(&value.into()),
        }
    }

    #[cold]
    pub fn add(&mut self, value: &Decimal) {
        self.merge(&(value * value));
    }

    /// Adds another sum of squares.
    pub fn merge(&mut self, other: &Decimal) {
        let total = &self.narrow() + other;
        if !self.restart_with(&total) {
            let full = self.narrow();
            let wide = if self.restart_with(other) { &full } else { other };
            *self.wide.get_or_insert_with(|| Box::new(0.into())).as_mut() += wide;
        }
    }

    pub fn finish(&self) -> Decimal {
        self.wide.as_ref().map_or_else(|| self.narrow(), |wide| &self.narrow() + wide)
    }

    fn narrow(&self) -> Decimal {
        Decimal::new(self.sum, 2 * u32::from(self.scale))
    }

    /// Replaces the narrow part, if `sum` fits there.
    fn restart_with(&mut self, sum: &Decimal) -> bool {
        let scale = sum.scale().div_ceil(2);
        let fitting = sum.small_at(2 * scale).filter(|_| scale <= Fixed::MAX_SCALE.into());
        fitting.map(|sum| (self.sum, self.scale) = (sum, scale as u8)).is_some()
    }
}

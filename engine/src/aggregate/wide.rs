//! The sum and the extremes of numbers that are too long, or too far apart, to share a word and a scale.

use brc_common::{Decimal, Scaled};

use super::columns::{Blob, Columns};
use super::sum::{Sum, pieces};

/// Up to this scale in either direction, a float holds any number of 38 digits with all its precision.
const FLOAT_SCALES: usize = 260;
/// What a mantissa's unit is worth at each scale, from the least on.
static UNITS: [f64; 2 * FLOAT_SCALES + 1] = {
    let (mut units, mut scale) = ([1.0; _], 1);
    while scale <= FLOAT_SCALES {
        units[FLOAT_SCALES + scale] = units[FLOAT_SCALES + scale - 1] / 10.0;
        units[FLOAT_SCALES - scale] = units[FLOAT_SCALES - scale + 1] * 10.0;
        scale += 1;
    }
    units
};

/// A float that is within [`slack`] of a number, or NaN if that is too large. Tiny numbers count as zero.
#[inline(always)]
fn estimate(mantissa: f64, scale: i16) -> f64 {
    match UNITS.get((isize::from(scale) + FLOAT_SCALES as isize) as usize) {
        Some(unit) => mantissa * unit,
        None if scale > 0 => 0.0,
        None => f64::NAN,
    }
}

/// More than the errors of two estimates of this size together. Each has some hundred roundings of one part in 10^16,
/// or drops a number below 10^-222.
fn slack(estimate: f64) -> f64 {
    estimate.abs() * 1e-12 + 1e-220
}

/// Compares two numbers, each paired with a float that is within twice its slack. The exact digits are compared only if
/// the floats are too close to decide.
fn is_less(left: (Scaled, f64), right: (Scaled, f64)) -> bool {
    let are_apart = (left.1 - right.1).abs() > 3.0 * (slack(left.1) + slack(right.1));
    if are_apart { left.1 < right.1 } else { left.0 < right.0 }
}

#[repr(C)]
pub struct Wide {
    pub sum: Sum,
    /// A number whose [`estimate`] lies between these is surely no extreme. Nearly all do, and need no exact comparison.
    inner: [f64; 2],
    /// The least and the greatest.
    extremes: Option<[Scaled; 2]>,
    /// The same for numbers of more than 38 digits.
    huge: Option<Box<[Decimal; 2]>>,
}

impl Default for Wide {
    fn default() -> Self {
        Self {
            sum: Sum::default(),
            inner: [f64::INFINITY, f64::NEG_INFINITY],
            extremes: None,
            huge: None,
        }
    }
}

impl Wide {
    /// Any more memory that it takes is added to `bytes`.
    #[inline(always)]
    pub fn add_short(&mut self, mantissa: i64, scale: i16, bytes: &mut usize) {
        self.sum.add(mantissa.into(), scale.into(), bytes);
        self.compare_estimated(
            Scaled { mantissa: mantissa.into(), scale },
            estimate(mantissa as f64, scale),
        );
    }

    pub fn add_long(&mut self, number: Scaled, bytes: &mut usize) {
        pieces(number).for_each(|(mantissa, scale)| self.sum.add(mantissa.into(), scale, bytes));
        self.compare(number);
    }

    pub fn add_huge(&mut self, number: &Decimal, bytes: &mut usize) {
        self.sum.add_any(number, bytes);
        self.compare_huge(number);
    }

    /// Updates the minimum and the maximum with a number, but not the sum.
    pub fn compare(&mut self, number: Scaled) {
        self.compare_estimated(number, estimate(number.mantissa as f64, number.scale));
    }

    #[inline(always)]
    fn compare_estimated(&mut self, number: Scaled, estimate: f64) {
        // The test is negated so that a NaN estimate also takes the exact path.
        if !(self.inner[0] < estimate && estimate < self.inner[1]) {
            self.compare_closely(number, estimate);
        }
    }

    #[cold]
    fn compare_closely(&mut self, number: Scaled, estimate: f64) {
        let (is_first, slack) = (self.extremes.is_none(), slack(estimate));
        let ([least, greatest], [above_least, below_greatest]) =
            (self.extremes.get_or_insert([number; 2]), &mut self.inner);

        if is_first || is_less((number, estimate), (*least, *above_least)) {
            (*least, *above_least) = (number, estimate + slack);
        }
        if is_first || is_less((*greatest, *below_greatest), (number, estimate)) {
            (*greatest, *below_greatest) = (number, estimate - slack);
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

    /// The candidates for the least number (0) or the greatest (1).
    pub fn extremes(&self, side: usize) -> impl Iterator<Item = Decimal> {
        let huge = self.huge.as_ref().map(|extremes| extremes[side].clone());
        self.extremes.map(|extremes| extremes[side].into()).into_iter().chain(huge)
    }

    pub fn merge(&mut self, other: &Self, bytes: &mut usize) {
        self.sum.merge(&other.sum, bytes);
        other.extremes.into_iter().flatten().for_each(|number| self.compare(number));
        other.huge.as_deref().into_iter().flatten().for_each(|number| self.compare_huge(number));
    }

    pub fn write(&self, out: &mut Columns) {
        self.sum.write(out);
        out.put(self.extremes.is_some());
        self.extremes.into_iter().flatten().for_each(|number| out.put_scaled(number));
        out.put(self.huge.is_some());
        self.huge.as_deref().into_iter().flatten().for_each(|number| out.put_decimal(number));
    }

    /// Decodes an exported wide part. One without any extremes is invalid, and gives `None`.
    pub fn read(mut blob: Blob) -> Option<Self> {
        let mut wide = Self { sum: Sum::read(&mut blob)?, ..Self::default() };
        if blob.flag()? {
            [blob.scaled()?, blob.scaled()?].into_iter().for_each(|number| wide.compare(number));
        }
        if blob.flag()? {
            [blob.decimal()?, blob.decimal()?].iter().for_each(|number| wide.compare_huge(number));
        }
        (blob.is_empty() && (wide.extremes.is_some() || wide.huge.is_some())).then_some(wide)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn extremes_are_exact_where_floats_cannot_tell_numbers_apart() {
        let random = &mut SmallRng::seed_from_u64(1);
        for _ in 0..2000 {
            let scale = [-400, -262, -260, 0, 200, 222, 240, 260, 400][random.random_range(0..9)];
            let (mut wide, mut numbers) = (Wide::default(), Vec::new());
            for _ in 0..6 {
                let (zeros, sign) =
                    (random.random_range(0..20), [1, 1, 1, -1, 0][random.random_range(0..5)]);
                let digits = 10i128.pow(17) + [0, 1, 1000, 1_000_000][random.random_range(0..4)];
                let mantissa = sign * (digits * 10i128.pow(zeros) + random.random_range(-1..=1));
                numbers.push(Scaled { mantissa, scale: scale + zeros as i16 });
                wide.compare(numbers[numbers.len() - 1]);
            }
            numbers.sort();
            assert_eq!(wide.extremes, Some([numbers[0], numbers[5]]));
        }
    }
}

//! Decimal numbers in machine words.

/// `mantissa / 10^scale`: nearly every value in a real file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixed {
    pub mantissa: i64,
    pub scale: u8,
}

const POWERS_OF_TEN: [i64; Fixed::MAX_SCALE as usize + 1] = {
    let mut powers = [1; _];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

impl Fixed {
    /// The largest scale whose power of ten fits in a mantissa.
    pub const MAX_SCALE: u8 = 18;

    /// The mantissa at another scale, if that is no smaller and the mantissa fits.
    #[inline(always)]
    pub(crate) fn mantissa_at(self, scale: u8) -> Option<i64> {
        let more = usize::from(scale).wrapping_sub(self.scale.into());
        self.mantissa.checked_mul(*POWERS_OF_TEN.get(more)?)
    }

    /// An integer that orders numbers of any scale.
    #[inline(always)]
    pub fn comparable(self) -> i128 {
        let factor = POWERS_OF_TEN[usize::from(Self::MAX_SCALE - self.scale)];
        i128::from(self.mantissa) * i128::from(factor)
    }

    /// Rounded to three significant digits, with ties away from zero.
    #[inline]
    pub(crate) fn shortened(self) -> Self {
        let magnitude = self.mantissa.unsigned_abs();
        if magnitude < 1000 {
            return self;
        }
        let dropped = magnitude.ilog10() as u8 - 2;
        let unit = POWERS_OF_TEN[usize::from(dropped)] as u64;
        // The largest mantissas start with 9223, and so round down.
        let kept = ((magnitude + unit / 2) / unit) as i64 * self.mantissa.signum();
        let zeros = POWERS_OF_TEN[usize::from(dropped.saturating_sub(self.scale))];
        Self { mantissa: kept * zeros, scale: self.scale.saturating_sub(dropped) }
    }
}

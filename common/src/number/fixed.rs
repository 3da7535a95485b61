//! Prints decimal numbers that fit in a machine word.

pub const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; _];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// `mantissa / 10^scale`: a value that fits a machine word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixed {
    pub mantissa: i64,
    pub scale: u8,
}

impl Fixed {
    /// The largest scale whose power of ten fits in a mantissa.
    pub const MAX_SCALE: u8 = 18;

    /// Appends the number if it has at most 16 digits. Returns whether it has.
    #[inline]
    pub(crate) fn write(self, out: &mut Vec<u8>, drops_trailing_zeros: bool) -> bool {
        const DIGITS: usize = size_of::<u128>();
        const HALF: u64 = 100_000_000;
        let (magnitude, scale) = (self.mantissa.unsigned_abs(), usize::from(self.scale));
        if magnitude >= HALF * HALF || scale >= DIGITS {
            return false;
        }
        let digits = match magnitude < HALF {
            true => u128::from(spread_digits(magnitude)) << 64,
            false => {
                u128::from(spread_digits(magnitude / HALF))
                    | u128::from(spread_digits(magnitude % HALF)) << 64
            }
        };
        let point = DIGITS - scale;
        let first = (digits.trailing_zeros() as usize / 8).min(point - 1);
        let zeros = if drops_trailing_zeros { digits.leading_zeros() as usize / 8 } else { 0 };
        let decimals = scale.saturating_sub(zeros);
        let text_from = |digit: usize| {
            (digits.wrapping_shr(8 * digit as u32) | u128::from_le_bytes([b'0'; _])).to_le_bytes()
        };

        let start = out.len();
        out.extend_from_slice(&[b'-'; 2 * DIGITS + 2]);
        let (text, sign) = (&mut out[start..], usize::from(self.mantissa < 0));
        let mark = sign + point - first;
        text[sign..][..DIGITS].copy_from_slice(&text_from(first));
        text[mark] = b'.';
        text[mark + 1..][..DIGITS].copy_from_slice(&text_from(point));
        out.truncate(start + mark + usize::from(decimals > 0) + decimals);
        true
    }
}

/// The eight digits of a number, one in each byte, with the first in the lowest.
#[inline(always)]
fn spread_digits(number: u64) -> u64 {
    // Each step halves every part at once, and divides by multiplying with a reciprocal.
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (twos - 10 * tens) << 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_the_standard_library_writes_their_digits() {
        let large = (0..16).flat_map(|power| [1, 7, 999].map(|digits| digits * 10i64.pow(power)));
        for magnitude in
            (0..10_000).map(|four| four * 10_001).chain(large).chain([10i64.pow(16) - 1])
        {
            for (sign, scale) in [(1, 0), (-1, 1), (1, 7), (-1, 15)] {
                let mut want = format!("{magnitude:00$}", scale + 1);
                want.insert(want.len() - scale, '.');
                want.insert_str(0, if sign * magnitude < 0 { "-" } else { "" });
                for (trims, want) in [(false, want.as_str()), (true, want.trim_end_matches('0'))] {
                    let mut text = Vec::new();
                    let fits = Fixed { mantissa: sign * magnitude, scale: scale as u8 }
                        .write(&mut text, trims);
                    assert_eq!(fits, magnitude < 10i64.pow(16));
                    assert_eq!(
                        text,
                        if fits { want.trim_end_matches('.').as_bytes() } else { b"" }
                    );
                }
            }
        }
    }
}

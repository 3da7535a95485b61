//! Encodes any fraction as bytes that sort in numeric order. No encoding is a prefix of another.
//!
//! The bytes are the terms of its continued fraction, and an infinite one to end them. A greater term makes the number
//! greater at an even depth and smaller at an odd one, so odd terms are inverted.
//!
//! ```text
//! 2.25 = 2 + 1/4       2, !4, ∞
//! ```

use num_bigint::{BigInt, Sign};
use num_integer::Integer;

use super::decimal::{Decimal, Mantissa};
use super::fixed::POWERS_OF_TEN;

/// A term starts with this, plus or minus the bytes that its size takes.
const ZERO: u8 = 0x80;
/// Starts a term in place of that byte when the term's length needs a longer count.
const LONG: u8 = 0xfe;
const INFINITE: u8 = 0xff;

impl Decimal {
    /// Writes bytes that sort as the number `self / divisor` does. `divisor` must be positive.
    #[inline]
    pub fn write_order(&self, divisor: &Self, out: &mut Vec<u8>) {
        let small = |number: &Self, scale: u32| match number.mantissa {
            Mantissa::Small(mantissa) => {
                let unit = i64::try_from(*POWERS_OF_TEN.get(scale as usize)?).ok()?;
                i64::try_from(mantissa).ok()?.checked_mul(unit)
            }
            Mantissa::Big(_) => None,
        };
        let big = |number: &Self, scale: u32| {
            BigInt::from_signed_bytes_le(&number.mantissa_bytes()) * BigInt::from(10).pow(scale)
        };
        match small(self, divisor.scale()).zip(small(divisor, self.scale())) {
            Some((above, below)) => write_terms(above, below, out, write_small),
            None => {
                write_terms(big(self, divisor.scale()), big(divisor, self.scale()), out, write_big)
            }
        }
    }
}

/// The bytes of [`Decimal::write_order`], for a whole number.
#[inline(always)]
pub fn write_order_of_whole(number: i64, out: &mut Vec<u8>) {
    write_small(number, out);
    out.push(!INFINITE);
}

#[inline(always)]
fn write_terms<T: Integer>(
    mut above: T,
    mut below: T,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    let mut is_odd = false;
    while !below.is_zero() {
        let (start, (term, rest)) = (out.len(), above.div_mod_floor(&below));
        write(term, out);
        if is_odd {
            invert(&mut out[start..]);
        }
        (above, below, is_odd) = (below, rest, !is_odd);
    }
    out.push(if is_odd { !INFINITE } else { INFINITE });
}

/// Makes bytes sort the other way.
#[inline(always)]
pub fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

#[inline(always)]
fn write_small(term: i64, out: &mut Vec<u8>) {
    let (size, start) = (term.unsigned_abs(), out.len());
    let length = 8 - size.leading_zeros() as usize / 8;
    out.push(ZERO + length as u8);
    out.extend_from_slice(&size.unbounded_shl(64 - 8 * length as u32).to_be_bytes());
    out.truncate(start + 1 + length);
    if term < 0 {
        invert(&mut out[start..]);
    }
}

fn write_big(term: BigInt, out: &mut Vec<u8>) {
    if let Ok(small) = i64::try_from(&term) {
        return write_small(small, out);
    }
    let ((sign, size), start) = (term.to_bytes_be(), out.len());
    if size.len() <= size_of::<i64>() {
        out.push(ZERO + size.len() as u8);
    } else {
        out.push(LONG);
        out.extend_from_slice(&(size.len() as u32).to_be_bytes());
    }
    out.extend_from_slice(&size);
    if sign == Sign::Minus {
        invert(&mut out[start..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_sort_as_fractions_do() {
        let sizes =
            [0, 1, 2, 3, 7, 10, 225, 255, 256, i64::MAX.into(), 1 << 63, 1 << 64, i128::MAX];
        let numbers = sizes
            .into_iter()
            .flat_map(|size| [0, 1, 2, 18, 40].map(|scale| Decimal::new(size, scale)));
        let divisors = [Decimal::new(1, 0), Decimal::new(3, 0), Decimal::new(75, 1)];
        let fractions: Vec<_> = numbers
            .flat_map(|number| [-&number, number])
            .flat_map(|number| divisors.clone().map(|divisor| (number.clone(), divisor)))
            .map(|(above, below)| {
                let mut bytes = Vec::new();
                above.write_order(&below, &mut bytes);
                (above, below, bytes)
            })
            .collect();
        for (above, _, bytes) in
            fractions.iter().filter(|own| own.0.scale() == 0 && own.1 == 1.into())
        {
            let mut whole = Vec::new();
            i64::try_from(above.floor_at(0))
                .into_iter()
                .for_each(|own| write_order_of_whole(own, &mut whole));
            assert!(whole.is_empty() || whole == *bytes);
        }
        for (a, b, ours) in &fractions {
            for (c, d, theirs) in &fractions {
                assert_eq!(ours.cmp(theirs), (a * d).cmp(&(c * b)), "{a}/{b}, {c}/{d}");
                assert!(ours == theirs || !ours.starts_with(theirs));
            }
        }
    }
}

//! A decimal as bytes, for keys and results: its scale, and then its mantissa.
//!
//! The scale is one byte, or 255 and then four little-endian bytes. The mantissa is little-endian two's complement, in
//! as few bytes as hold it, and runs to the end. So `2.5` is `[1, 25]`, and `-300` is `[0, 0xd4, 0xfe]`.

use num_bigint::BigInt;

use super::decimal::{Decimal, Mantissa};

/// Stands in place of a scale that needs more than one byte.
const LONG_SCALE: u8 = u8::MAX;

impl Decimal {
    /// Appends the number with its own scale, so `2.50` and `2.5` give different bytes.
    #[inline(always)]
    pub fn write_binary(&self, out: &mut Vec<u8>) {
        if let Mantissa::Small(mantissa) = self.mantissa
            && let Ok(mantissa) = i64::try_from(mantissa)
            && self.scale() < LONG_SCALE.into()
        {
            return write_word(mantissa, self.scale() as u8, out);
        }
        self.write_long_binary(out);
    }

    #[cold]
    fn write_long_binary(&self, out: &mut Vec<u8>) {
        match u8::try_from(self.scale()) {
            Ok(scale @ ..LONG_SCALE) => out.push(scale),
            Ok(LONG_SCALE) | Err(_) => {
                out.push(LONG_SCALE);
                out.extend_from_slice(&self.scale().to_le_bytes());
            }
        }
        out.extend_from_slice(&self.mantissa_bytes());
    }

    /// Reads what [`Self::write_binary`] wrote. Other bytes give some number, of any size.
    #[inline(always)]
    pub fn of_binary(bytes: &[u8]) -> Self {
        match bytes {
            [scale, mantissa @ ..] if *scale != LONG_SCALE && (1..=8).contains(&mantissa.len()) => {
                Self::new(read_word(mantissa).into(), (*scale).into())
            }
            _ => Self::of_long_binary(bytes),
        }
    }

    #[cold]
    fn of_long_binary(bytes: &[u8]) -> Self {
        let (scale, mantissa) = match bytes {
            &[LONG_SCALE, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
            [scale, rest @ ..] => ((*scale).into(), rest),
            [] => (0, bytes),
        };
        Self::from_big(BigInt::from_signed_bytes_le(mantissa), scale)
    }
}

#[inline(always)]
fn write_word(mantissa: i64, scale: u8, out: &mut Vec<u8>) {
    // The bits that differ from the sign, and one for the sign itself.
    let bits = i64::BITS + 1 - (mantissa ^ (mantissa >> 63)).leading_zeros();
    let end = out.len() + 1 + bits.div_ceil(8) as usize;
    // Writing all bytes and dropping some is faster than a copy whose length varies.
    let mut bytes = [scale; 9];
    bytes[1..].copy_from_slice(&mantissa.to_le_bytes());
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

/// Reads a signed integer of one to eight bytes. It uses overlapping loads, as a loop would branch on each byte.
#[inline(always)]
fn read_word(bytes: &[u8]) -> i64 {
    let length = bytes.len();
    let word = match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&low), Some(&high)) => {
            let [low, high] = [low, high].map(|half| u64::from(u32::from_le_bytes(half)));
            low | high << (8 * (length - 4))
        }
        _ => {
            let byte = |index: usize| u64::from(bytes[index]) << (8 * index);
            byte(0) | byte(length / 2) | byte(length - 1)
        }
    };
    let unused_bits = 64 - 8 * length;
    (word << unused_bits) as i64 >> unused_bits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_comes_back_at_the_edge_of_every_width() {
        let edges = (0..127).flat_map(|bit| [-1, 0, 1].map(|step| (1i128 << bit) + step));
        for mantissa in edges.flat_map(|edge| [edge, -edge]) {
            for scale in [0, 1, 254, 255, 700] {
                let small = Decimal::new(mantissa, scale);
                for number in [&small * &small, small] {
                    let (mut bytes, mut by_big_integers) = (Vec::new(), Vec::new());
                    number.write_binary(&mut bytes);
                    number.write_long_binary(&mut by_big_integers);
                    assert_eq!(bytes, by_big_integers);
                    let back = Decimal::of_binary(&bytes);
                    assert_eq!((back.scale(), &back), (number.scale(), &number));
                }
            }
        }
    }
}

//! Strings between double quotes, in which a backslash makes the next byte plain.
//!
//! ```text
//! text      k="a\"b\\" v=1
//! escaped        ^  ^
//! inside      ^^^^^^^        the parity of the quotes that are left
//! ```

use memchr::memchr2;

use crate::simd::{CHUNK, Simd};

/// Where the string closes whose text starts at `at`.
pub fn string_end(line: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr2(b'"', b'\\', line.get(at..)?)?;
        if line[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

/// Follows strings from chunk to chunk.
#[derive(Default)]
pub struct Quotes {
    /// 1 if the last chunk ended with a backslash that is not itself escaped.
    was_escaping: u64,
    /// All ones if it ended within a string.
    was_inside: u64,
}

/// A bit for each byte of a chunk.
pub struct Strings {
    /// The quotes that are not escaped.
    pub quotes: u64,
    /// From each opening quote up to the byte before the closing one.
    pub inside: u64,
    pub backslashes: u64,
}

impl Quotes {
    #[inline(always)]
    pub fn next<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Strings {
        let (mut quotes, backslashes) = (simd.matches(chunk, b'"'), simd.matches(chunk, b'\\'));
        if backslashes | self.was_escaping != 0 {
            quotes &= !self.escaped(backslashes);
        }
        let inside = simd.prefix_parity(quotes) ^ self.was_inside;
        self.was_inside = (inside.cast_signed() >> 63).cast_unsigned();
        Strings { quotes, inside, backslashes }
    }

    /// In a run of backslashes, the first and every second one after it escape the next byte.
    #[inline(always)]
    fn escaped(&mut self, backslashes: u64) -> u64 {
        const EVEN: u64 = 0x5555_5555_5555_5555;
        let runs = backslashes & !self.was_escaping;
        // Adding its first bit clears a run.
        let from_odd = runs & runs.wrapping_add(runs & !(runs << 1) & EVEN);
        let escaping = (runs & !from_odd & EVEN) | (from_odd & !EVEN);
        escaping << 1 | std::mem::replace(&mut self.was_escaping, escaping >> 63)
    }
}

/// Shifts masks towards later bytes, carrying bits from one chunk into the next.
#[derive(Clone, Copy, Default)]
pub struct Lag(u64);

impl Lag {
    /// As if the byte before the text had its bit.
    pub const SET: Self = Self(1 << 63);

    #[inline(always)]
    pub fn by<const BYTES: u32>(&mut self, mask: u64) -> u64 {
        mask << BYTES | std::mem::replace(&mut self.0, mask) >> (64 - BYTES)
    }
}

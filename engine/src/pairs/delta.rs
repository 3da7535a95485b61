//! Packs a value so that one vector operation adds it to a count, a sum, a minimum and a maximum.
//!
//! ```text
//! value    low half     high half
//! 15       bias + 15    one - bias - 15
//! -20      bias - 20    one - bias + 20
//! maxima   bias + 15    one - bias + 20     the greatest is 15, and the least -20
//! ```

use crate::aggregate::Narrow;

use crate::simd::{Lanes, Simd, Statistics};

/// Added to every value, which has at most seven digits, to make it positive.
const BIAS: u64 = 1 << 24;
/// A running total is the count from this bit up, and the biased sum below.
const COUNT_SHIFT: u64 = 44;
/// So many biased values, each below `2 * BIAS`, cannot carry from the sum into the count.
pub const ROWS_PER_FLUSH: usize = ((1 << COUNT_SHIFT) / (2 * BIAS)) as usize;

/// The word that serves all four statistics.
///
/// With `x` a count of one and the biased value, it is `x * (1 - 2^32)`. Its low half rises with the
/// value and its high half falls, so their maxima give both extremes. And a sum of such words, times
/// `1 + 2^32`, is the sum of the `x`.
#[inline(always)]
pub fn of(mantissa: i32) -> u64 {
    let counted = (1u64 << COUNT_SHIFT | BIAS).wrapping_add_signed(mantissa.into());
    counted.wrapping_sub(counted << 32)
}

/// The delta of each lane. A block's first two are in the first vector, and its others in the second.
#[inline(always)]
pub fn of_lanes<S: Simd>(simd: S, mantissas: S::Lanes) -> [S::Lanes; 2] {
    let zero = of(0);
    (simd.splat(zero as u32) + mantissas).interleave(simd.splat((zero >> 32) as u32) - mantissas)
}

/// The mantissa that a delta was made from.
fn mantissa(delta: u64) -> i64 {
    i64::from(delta as u32) - BIAS as i64
}

/// The count and the statistics of the deltas that were accumulated.
pub fn unpack(Statistics([sum, maxima]): Statistics) -> Narrow {
    let total = sum.wrapping_add(sum << 32);
    let count = total >> COUNT_SHIFT;
    let sum = (total % (1 << COUNT_SHIFT)) as i64 - (count * BIAS) as i64;
    let min = mantissa((1u64 << (COUNT_SHIFT - 32)).wrapping_sub(maxima >> 32));
    Narrow { count, sum, min, max: mantissa(maxima) }
}

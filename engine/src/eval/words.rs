//! Loops over whole columns of numbers that share a scale, and so are plain integers in machine words.
//!
//! They have no branch on a row, so within a kernel the compiler turns them into vector instructions. They also work
//! on the rows between those that are meant, whose results nobody reads.

use std::hint::select_unpredictable;

use brc_common::POWERS_OF_TEN;

use crate::batch::{Numbers, ROWS, RowSet};

/// `10^exponent`. It is 1 for a negative exponent, and the greatest word for one that is too large.
#[inline(always)]
pub fn power(exponent: i32) -> u64 {
    const POWERS: [u64; 21] = {
        let (mut powers, mut exponent) = ([u64::MAX; _], 0);
        while exponent < 20 {
            powers[exponent] = POWERS_OF_TEN[exponent] as u64;
            exponent += 1;
        }
        powers
    };
    POWERS[exponent.clamp(0, 20) as usize]
}

/// An upper bound on the magnitudes of all words up to the last of `rows`. It may be nearly twice the true maximum.
#[inline(always)]
pub fn bound(words: &[i64; ROWS], rows: RowSet) -> u64 {
    let mut bits = 0;
    for word in &words[..rows.end()] {
        bits |= word.unsigned_abs();
    }
    bits
}

/// The scale of the numbers in `rows`, if they all have the common one. Missing numbers do not count.
#[inline(always)]
pub fn scale_of(numbers: &Numbers, rows: RowSet) -> Option<i32> {
    let has_wide = !rows.and(numbers.present()).without(numbers.short).is_empty();
    numbers.common_scale.filter(|_| !has_wide).map(i32::from)
}

/// Whether mantissas up to `bound` at this scale may be those of [`Numbers::common_scale`].
#[inline(always)]
pub fn are_small(bound: u64, scale: i32) -> bool {
    bound < Numbers::SMALL && scale <= Numbers::MAX_COMMON_SCALE.into()
}

/// Marks the mantissas already written for `rows` as valid numbers at `scale`. They must be [small](are_small).
#[inline(always)]
pub fn accept(out: &mut Numbers, scale: i32, rows: RowSet) {
    out.scales = [scale as i16; _];
    (out.short, out.common_scale) = (rows, Some(scale as u8));
}

/// Marks the mantissas already written for `rows` as valid integers, which may be of any size.
#[inline(always)]
pub fn accept_integers(out: &mut Numbers, rows: RowSet) {
    fill_gaps(&mut out.mantissas, rows, 0);
    accept(out, 0, rows);
    if !are_small(bound(&out.mantissas, rows), 0) {
        out.common_scale = None;
    }
}

/// Gives `filler` to every row that is not in `rows`.
#[inline(always)]
pub fn fill_gaps(words: &mut [i64; ROWS], rows: RowSet, filler: i64) {
    RowSet::before(ROWS).without(rows).each_densely(
        #[inline(always)]
        |row, is_gap| words[row] = select_unpredictable(is_gap, filler, words[row]),
    );
}

/// Multiplies by `factor / 10^decimals`, if the results are small. Returns whether they are.
#[inline(always)]
pub fn multiply(
    numbers: &Numbers,
    rows: RowSet,
    (factor, decimals): (i64, i32),
    out: &mut Numbers,
) -> bool {
    let Some(scale) = scale_of(numbers, rows).map(|own| own + decimals) else { return false };
    let magnitude = factor.unsigned_abs().saturating_mul(power(-scale));
    if !are_small(bound(&numbers.mantissas, rows).max(1).saturating_mul(magnitude), scale) {
        return false;
    }
    let factor = factor.signum() * magnitude as i64;
    for row in 0..rows.end() {
        out.mantissas[row] = numbers.mantissas[row] * factor;
    }
    accept(out, scale.max(0), rows);
    true
}

/// The least scale that some rows of several columns can share, if their numbers stay small at that.
#[inline(always)]
pub fn shared_scale(parts: &[(&Numbers, RowSet)]) -> Option<i32> {
    let mut scale = 0;
    for &(numbers, rows) in parts {
        if !rows.and(numbers.present()).is_empty() {
            scale = scale.max(scale_of(numbers, rows)?);
        }
    }
    for &(numbers, rows) in parts {
        let (factor, rows) = (factor_to(numbers, scale) as u64, rows.and(numbers.short));
        if factor > 1 && !are_small(bound(&numbers.mantissas, rows).saturating_mul(factor), scale) {
            return None;
        }
    }
    Some(scale)
}

/// What brings the mantissas of a column to a [shared scale](shared_scale).
#[inline(always)]
pub fn factor_to(numbers: &Numbers, scale: i32) -> i64 {
    numbers.common_scale.map_or(1, |own| power(scale - i32::from(own)) as i64)
}

/// Puts the numbers that some rows have in another column into `out`, at a shared scale.
#[inline(always)]
pub fn blend(numbers: &Numbers, rows: RowSet, scale: i32, out: &mut [i64; ROWS]) {
    let (factor, mantissas) = (factor_to(numbers, scale), &numbers.mantissas);
    match factor {
        1 => rows.each_densely(
            #[inline(always)]
            |row, is_in| out[row] = select_unpredictable(is_in, mantissas[row], out[row]),
        ),
        _ => rows.each_densely(
            #[inline(always)]
            |row, is_in| {
                out[row] =
                    select_unpredictable(is_in, mantissas[row].wrapping_mul(factor), out[row])
            },
        ),
    }
}

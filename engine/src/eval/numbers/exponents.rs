//! The pass that cuts off exponents of up to three digits. A lane holds the last bytes of a cell, in reverse:
//!
//! ```text
//! cell       -1.25e+03
//! reversed   3 0 + e     a run of digits, perhaps a sign, and then an `e`
//! parts      -1.25       times 10^3
//! ```
//!
//! A cell with any other exponent stays as it is, and so is no number to the passes after this one.

use brc_common::NumberFormat;

use super::digits::{bytes, shorts};
use crate::batch::{Cells, ROWS, RowSet, Spans};
use crate::simd::{BLOCK_LANES, Block, Lanes, Routine, Simd, transpose};

/// Gives the first lane of a block its last four bytes, and the second the four that end one byte earlier.
const LAST_BYTES: Block = [15, 14, 13, 12, 14, 13, 12, 11, 0, 0, 0, 0, 0, 0, 0, 0];

/// Shortens the spans, and returns whether any of `rows` had an exponent.
pub struct CutExponents<'a> {
    pub text: &'a [u8],
    pub spans: &'a mut Spans,
    pub rows: RowSet,
    pub exponents: &'a mut [i16; ROWS],
}

impl Routine for CutExponents<'_> {
    type Output = bool;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        let Self { text, spans, rows, exponents } = self;
        let whole = Spans::clone(spans);
        let tails = Cells { text, spans: &whole }.tails(rows.end());
        let (zero, one, mut values, mut found) =
            (simd.splat(0), simd.splat(1), [0; ROWS], RowSet::EMPTY);
        for first in rows.vectors::<S>() {
            let mut blocks = [zero; BLOCK_LANES];
            for (lane, blocks) in blocks.iter_mut().enumerate() {
                *blocks = simd.blocks(
                    #[inline(always)]
                    |block| tails.block(first + block * BLOCK_LANES + lane, 0),
                );
                *blocks = blocks.shuffle(simd.repeat(LAST_BYTES));
            }
            let [last, earlier, ..] = transpose(blocks);
            let digits = last ^ bytes(simd, b'0');
            let is_digit =
                digits.least_bytes(bytes(simd, 9)).bytes_equal(digits) & simd.splat(0xff_ffff);
            // The carry clears the digits at the end, and leaves a one in the byte before them.
            let in_run = is_digit.without(is_digit + one);
            let is_next = (in_run + one).bytes_exceed(zero);
            let is_minus = is_next & last.bytes_equal(bytes(simd, b'-'));
            let after_e = in_run | is_minus | is_next & last.bytes_equal(bytes(simd, b'+'));
            let is_e = (earlier | bytes(simd, 0x20)).bytes_equal(bytes(simd, b'e'));
            let lacks_e = (is_e & after_e.without(after_e.shift_right(8))).equals(zero);

            let pairs = (digits & in_run).weigh_bytes(simd.repeat(shorts([1 | 10 << 8; 2])));
            let magnitude = pairs.weigh_shorts(simd.repeat(shorts([1, 100])));
            let counts = (after_e & bytes(simd, 1)).weigh_bytes(bytes(simd, 1));
            let (cut, lengths) = (
                counts.weigh_shorts(simd.repeat(shorts([1, 1]))) + one,
                simd.load(&spans.lengths[first..]),
            );
            let is_too_large = magnitude.exceeds(simd.splat(NumberFormat::MAX_EXPONENT as u32));
            let has_one =
                lengths.exceeds(cut).without(lacks_e | in_run.equals(zero) | is_too_large);
            (lengths - (cut & has_one)).store(&mut spans.lengths[first..]);
            (is_minus.equals(zero).select(magnitude, zero - magnitude) & has_one)
                .store(&mut values[first..]);
            found.insert_lanes(first, has_one);
        }
        for (exponent, value) in exponents.iter_mut().zip(values) {
            *exponent = value as i16;
        }
        !found.and(rows).is_empty()
    }
}

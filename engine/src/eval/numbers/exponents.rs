//! The pass that cuts off exponents. It finds an `e` in a cell's last word, and reads both sides as plain numbers:
//!
//! ```text
//! cell       -1.25e+03
//! parts      -1.25  +03      -125 with 2 decimals, times 10^3
//! ```

use brc_common::NumberFormat;

use super::digits::Digits;
use crate::batch::{Cells, Numbers, ROWS, RowSet, Spans};
use crate::simd::{Kernel, Routine, Simd};

pub struct Exponents {
    /// What follows each `e`.
    spans: Spans,
    numbers: Numbers,
}

impl Default for Exponents {
    fn default() -> Self {
        Self { spans: Spans::EMPTY, numbers: Numbers::default() }
    }
}

impl Exponents {
    /// Shortens `peeled`. Returns the rows that have a good exponent or none, and whether any has one.
    pub fn cut(
        &mut self,
        kernel: Kernel,
        digits: &mut Digits,
        text: &[u8],
        peeled: &mut Spans,
        rows: RowSet,
        out: &mut [i16; ROWS],
    ) -> (RowSet, bool) {
        let found =
            kernel.run(Find { text, peeled, exponents: &mut self.spans, rows }).unwrap_or_default();
        if found.is_empty() {
            return (rows, false);
        }
        digits.read_plain(kernel, Cells { text, spans: &self.spans }, found, &mut self.numbers);
        let mut good = self.numbers.short;
        self.numbers.short.each(
            #[inline(always)]
            |row| {
                let exponent = self.numbers.mantissas[row];
                out[row] = exponent as i16;
                if digits.has_mark(row)
                    | (exponent.unsigned_abs() > NumberFormat::MAX_EXPONENT as u64)
                {
                    good.remove(row);
                }
            },
        );
        (rows.without(found).or(good), true)
    }
}

/// Splits cells at an `e` among their last eight bytes, and returns the rows that have one.
struct Find<'a> {
    text: &'a [u8],
    peeled: &'a mut Spans,
    exponents: &'a mut Spans,
    rows: RowSet,
}

impl Routine for Find<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        const ONES: u64 = u64::from_ne_bytes([1; 8]);
        let Self { text, peeled, exponents, rows } = self;
        let (end, mut tails, mut found) = (rows.end(), [0; ROWS], [0; ROWS]);
        for (row, tail) in tails[..end].iter_mut().enumerate() {
            *tail = u64::from_be_bytes(*Cells { text, spans: peeled }.tail(row, 0));
        }
        for row in 0..end {
            // The last `e` or `E` becomes the lowest byte of zero, which alone is sure to borrow.
            let text = (tails[row] | (ONES * 0x20)) ^ (ONES * u64::from(b'e'));
            let after = (text.wrapping_sub(ONES) & !text & (ONES * 0x80)).trailing_zeros() / 8;
            let (start, length) = (peeled.starts[row], peeled.lengths[row]);
            let has_one = after < length.min(8);
            let after = if has_one { after } else { 0 };
            exponents.set(row, start + length - after, after);
            peeled.lengths[row] = length - after - u32::from(has_one);
            found[row] = has_one.into();
        }
        RowSet::matching(simd, &found, 1).and(rows)
    }
}

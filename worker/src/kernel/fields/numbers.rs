//! Reads the numbers of one column of a batch.
//!
//! An optional minus and digits with at most one decimal mark are read a word at a time, with no
//! branch. The compiler turns the loops over those words into vector code. All else is left to the
//! reference parser.

use std::hint::select_unpredictable;

use brc_common::{Fixed, NumberFormat};

use super::cells::Cells;
use crate::kernel::simd::Simd;
use crate::sink::{BATCH_ROWS, RowSet, Values};

const ONES: u64 = u64::from_ne_bytes([1; 8]);
const WORD: usize = size_of::<u64>();
/// Any number of this many digits fits in a mantissa.
const MAX_DIGITS: usize = 18;
/// In place of a scale.
const DECLINED: u8 = u8::MAX;

/// Fills `values`, and returns the rows that hold something other than a number or a missing value.
#[inline(always)]
pub fn read<S: Simd>(
    simd: S,
    cells: &Cells,
    data: &[u8],
    rows: RowSet,
    numbers: &NumberFormat,
    values: &mut Values,
) -> RowSet {
    values.clear();
    let (mut words, decimal_mark) = ([0; BATCH_ROWS], numbers.decimal_mark());
    for (row, word) in words.iter_mut().enumerate() {
        *word = u64::from_le_bytes(*cells.head(data, row));
    }
    let mut scales = [0; BATCH_ROWS];
    for row in 0..BATCH_ROWS {
        (values.mantissas[row], scales[row]) =
            read_short(words[row], cells.lengths[row].into(), decimal_mark);
    }
    for (narrow, &scale) in values.scales.iter_mut().zip(&scales) {
        *narrow = scale as u8;
    }
    values.narrow = rows.without(RowSet(simd.matches(&values.scales, DECLINED)));
    for row in rows.without(values.narrow) {
        if let Some(value) =
            read_long(cells.head(data, row), cells.lengths[row].into(), decimal_mark)
        {
            values.set_fixed(row, value);
        }
    }
    for marker in numbers.missing.iter().filter(|marker| marker.iter().any(u8::is_ascii_digit)) {
        for row in values.narrow {
            if cells.get(data, row).text() == marker {
                values.narrow.remove(row);
            }
        }
    }
    let mut bad = RowSet(0);
    for row in rows.without(values.narrow) {
        match numbers.parse(cells.get(data, row).text()) {
            Ok(Some(value)) => values.set(row, value),
            Ok(None) => {}
            Err(_) => bad.insert(row),
        }
    }
    bad
}

/// The digits of up to a word of text, without its decimal mark.
struct Digits {
    value: u64,
    /// 1 if there is a mark.
    marks: u64,
    /// How many follow the mark.
    decimals: u64,
    /// Zero unless there is something else, or a second mark.
    faults: u64,
}

/// Reads the first `length` bytes of a word: 1 to 8.
#[inline(always)]
fn read_digits(word: u64, length: u64, decimal_mark: u8) -> Digits {
    // Digit values, with the last one in the top byte and zeros before the first.
    let digits = (word ^ (ONES * u64::from(b'0'))) << (length.wrapping_neg().wrapping_mul(8) % 64);
    let others = ((digits.wrapping_add(ONES * 0x76) | digits) >> 7) & ONES;
    let (mark, marks) = ((others << 8).wrapping_sub(others), u64::from(others != 0));
    let before_mark = others - marks;
    let faults = (digits ^ (ONES * u64::from(decimal_mark ^ b'0'))) & mark | others & before_mark;

    let digits = (digits & before_mark) << 8 | digits & !(before_mark | mark);
    let twos = (digits.wrapping_mul(10).wrapping_add(digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = twos.wrapping_mul(100).wrapping_add(twos >> 16);
    let value = (fours & 0xffff) * 10_000 + (fours >> 32 & 0xffff);
    Digits { value, marks, decimals: others.wrapping_mul(0x0706_0504_0302_0100) >> 56, faults }
}

/// Turns a leading minus into a zero.
#[inline(always)]
fn split_sign(word: u64) -> (u64, bool) {
    let is_negative = word & 0xff == u64::from(b'-');
    (word ^ select_unpredictable(is_negative, u64::from(b'-' ^ b'0'), 0), is_negative)
}

/// The mantissa and the scale of a number that fits in a word. The scale of anything else is [`DECLINED`].
#[inline(always)]
fn read_short(word: u64, length: u64, decimal_mark: u8) -> (i64, u64) {
    let (word, is_negative) = split_sign(word);
    let Digits { value, marks, decimals, faults } = read_digits(word, length, decimal_mark);
    let has_digits = length as i64 > (marks + u64::from(is_negative)) as i64;
    let is_number = (faults == 0) & has_digits & (length as i64 <= WORD as i64);
    let mantissa = select_unpredictable(is_negative, -(value as i64), value as i64);
    (mantissa, select_unpredictable(is_number, decimals, DECLINED.into()))
}

/// Reads a number of two or three words.
#[inline(always)]
fn read_long(head: &[u8; 3 * WORD], length: usize, decimal_mark: u8) -> Option<Fixed> {
    const POWERS: [u64; WORD + 1] =
        [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    if !(WORD + 1..=MAX_DIGITS + 2).contains(&length) {
        return None;
    }
    let mut words: [u64; 3] =
        std::array::from_fn(|index| u64::from_le_bytes(head.as_chunks().0[index]));
    let is_negative;
    (words[0], is_negative) = split_sign(words[0]);
    let (mut magnitude, mut marks, mut scale, mut faults) = (0u64, 0, 0, 0);
    for (index, word) in words.into_iter().enumerate().take(length.div_ceil(WORD)) {
        let bytes = (length - index * WORD).min(WORD) as u64;
        let part = read_digits(word, bytes, decimal_mark);
        magnitude =
            magnitude.wrapping_mul(POWERS[(bytes - part.marks) as usize]).wrapping_add(part.value);
        (scale, marks, faults) =
            (scale + marks * bytes + part.decimals, marks + part.marks, faults | part.faults);
    }
    let fits = length - usize::from(is_negative) - marks as usize <= MAX_DIGITS;
    let mantissa =
        select_unpredictable(is_negative, (magnitude as i64).wrapping_neg(), magnitude as i64);
    (faults == 0 && marks <= 1 && fits).then_some(Fixed { mantissa, scale: scale as u8 })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 5000, ..Default::default() })]

        #[test]
        fn plain_numbers_are_read_as_the_reference_reads_them(
            text in "[-+]?[0-9./:é-]{0,10}|-?[0-9]{0,20}\\.?[0-9]{0,12}|[0-9]{0,9}\\.[0-9]{0,9}[.x][0-9]{0,3}",
            after in "[0-9.;]{24}",
        ) {
            let padded = format!("{text}{after}");
            let head: &[u8; 24] = padded.as_bytes().first_chunk().unwrap();
            let (mantissa, scale) = read_short(u64::from_le_bytes(*head.first_chunk().unwrap()), text.len() as u64, b'.');
            let short = Some(Fixed { mantissa, scale: scale as u8 }).filter(|value| value.scale != DECLINED);
            let quick = short.or_else(|| read_long(head, text.len(), b'.'));
            let is_plain = !text.starts_with('+') && text.bytes().filter(u8::is_ascii_digit).count() <= MAX_DIGITS;
            let reference = NumberFormat::default().parse(text.as_bytes()).ok().flatten();
            prop_assert_eq!(quick, reference.and_then(|value| value.to_fixed()).filter(|_| is_plain));
        }
    }
}

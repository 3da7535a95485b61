//! Checks and converts values of one shape, such as `;-12.3`, several at once.

use brc_common::record::without_cr;

use super::simd::{Lanes, Simd};

/// A byte repeated through a word.
const fn bytes(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// How rows end: a separator, an optional minus, digits, a fixed number of decimals, and perhaps CR.
/// All of it fits in eight bytes.
///
/// Its words describe those bytes in reverse, so byte 0 is the row's last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub decimals: u8,
    separator: u8,
    /// What each byte is when it is worth zero: `0`, the decimal mark or CR.
    template: u64,
    /// How far each byte may be from the template.
    limits: u64,
    /// The bytes up to the first whole digit, which every value has.
    required: u64,
    /// Each byte's place value is the product of its weights in three steps.
    byte_weights: u64,
    word_weights: u64,
    half_weights: u64,
}

/// Values in lanes.
pub struct Values<V> {
    /// At most seven digits, with their sign.
    pub mantissa: V,
    /// The length of the text after the separator.
    pub bits: V,
    /// Not zero where the text has another shape. The other two are then meaningless.
    pub wrong: V,
}

impl Shape {
    /// The shape that `line`, without its line end, would have if it has any.
    pub fn of(line: &[u8], separator: u8, decimal_mark: u8) -> Option<Self> {
        let text = without_cr(line);
        let has_cr = text.len() < line.len();
        let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let has_mark = digits > 0 && text[..text.len() - digits].last() == Some(&decimal_mark);
        let decimals = if has_mark { digits } else { 0 };
        let first_whole_digit = usize::from(has_cr) + decimals + usize::from(has_mark);
        if first_whole_digit > 6
            || separator.is_ascii_digit()
            || [b'-', decimal_mark].contains(&separator)
        {
            return None;
        }

        let mut template = [b'0'; 8];
        if has_cr {
            template[0] = b'\r';
        }
        if has_mark {
            template[first_whole_digit - 1] = decimal_mark;
        }
        let is_digit = template.map(|byte| byte == b'0');
        // What a digit at `at` is worth, counting from `from`.
        let place = |from: usize, at: usize| {
            10u64.pow(is_digit[from..at].iter().filter(|&&is| is).count() as u32)
        };
        let byte_weight = |at: usize| if is_digit[at] { place(at / 2 * 2, at) as u8 } else { 0 };
        Some(Self {
            decimals: decimals as u8,
            separator,
            template: u64::from_le_bytes(template),
            limits: u64::from_le_bytes(is_digit.map(|is| if is { 9 } else { 0 })),
            required: u64::MAX >> (56 - 8 * first_whole_digit),
            byte_weights: u64::from_le_bytes(std::array::from_fn(byte_weight)),
            word_weights: 1 | place(0, 2) << 16 | 1 << 32 | place(4, 6) << 48,
            half_weights: 1 | place(0, 4) << 16,
        })
    }

    /// Reads the value at the end of each lane of `tails`, the eight bytes before a line end.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, tails: S::Lanes) -> Values<S::Lanes> {
        let text = tails.reverse_bytes();
        let separators = text.bytes_equal(simd.splat(bytes(self.separator)));
        let field = (separators - simd.splat(1)).without(separators);
        let first_byte = field.without(field.shift_right(simd.splat(8)));
        let minus = text.bytes_equal(simd.splat(bytes(b'-'))) & first_byte;
        let unsigned = field ^ minus;
        let digits = (text ^ simd.splat(self.template)) & unsigned;

        let no_separator = field.shift_right(simd.splat(56));
        let too_short = simd.splat(self.required).without(unsigned);
        let wrong = digits.bytes_over(simd.splat(self.limits)) | too_short | no_separator;

        let halves = digits
            .weigh_bytes(simd.splat(self.byte_weights))
            .weigh_words(simd.splat(self.word_weights));
        let magnitude = (halves | halves.shift_right(simd.splat(16)))
            .weigh_words(simd.splat(self.half_weights));
        // All ones is -1, and `x ^ -1` is `-x - 1`.
        let positive = minus.equals(simd.splat(0));
        Values {
            mantissa: positive - (magnitude ^ positive),
            bits: (field & simd.splat(bytes(8))).sum_bytes(),
            wrong,
        }
    }
}

//! Checks and converts values of one shape, such as `-12.3`, several at once.
//!
//! A row's last bytes are reversed and XORed with a template. The value is the run of bytes within their limits:
//!
//! ```text
//! row        Lima;-20.5
//! reversed   5  .  0  2  -  ;  a
//! template   0  .  0  0  0  0  0
//! XOR        5  0  0  2  29 11 81
//! limits     9  0  9  9  9  9  9      four fit, and a minus follows
//! weights    1  0  10 100             -205, in five bytes
//! ```

use brc_common::text::without_cr;

use crate::simd::{Block, Lanes, Simd};

/// A value, with its sign and any CR, has at most this many bytes.
const LONGEST: usize = 7;

/// How rows end: an optional minus, digits, a fixed number of decimals, and perhaps CR.
///
/// Its arrays describe those bytes in reverse, so byte 0 is the row's last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub decimals: u8,
    /// The length of the shortest value: one whole digit, and all that follows it.
    shortest: u32,
    /// What each byte is when it is worth zero: `0`, the decimal mark or CR.
    template: [u8; 8],
    /// How far each byte may be from the template.
    limits: [u8; 8],
    /// Each byte's place value is the product of its weights in three steps.
    weights: [[u8; 8]; 3],
}

/// A shape in vectors.
pub struct ValueReader<V> {
    too_short: V,
    template: V,
    limits: V,
    weights: [V; 3],
}

/// Values in lanes.
pub struct Readings<V> {
    /// At most seven digits, with their sign.
    pub mantissa: V,
    pub length: V,
    /// All ones where a row ends in a value of this shape. Elsewhere the other two are meaningless.
    pub found: V,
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
        if first_whole_digit >= LONGEST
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
        let shorts =
            |second: u64, fourth: u64| (1 | second << 16 | 1 << 32 | fourth << 48).to_le_bytes();
        Some(Self {
            decimals: decimals as u8,
            shortest: first_whole_digit as u32 + 1,
            template,
            limits: is_digit.map(|is| if is { 9 } else { 0 }),
            weights: [
                std::array::from_fn(byte_weight),
                shorts(place(0, 2), place(4, 6)),
                shorts(place(0, 4), place(0, 4)),
            ],
        })
    }

    #[inline(always)]
    pub fn reader<S: Simd>(&self, simd: S) -> ValueReader<S::Lanes> {
        ValueReader {
            too_short: simd.splat(2 * self.shortest - 1),
            template: each_word(simd, self.template),
            limits: each_word(simd, self.limits),
            weights: [
                each_word(simd, self.weights[0]),
                each_word(simd, self.weights[1]),
                each_word(simd, self.weights[2]),
            ],
        }
    }
}

impl<V: Lanes> ValueReader<V> {
    /// Reads the longest value that ends each word of `tails`. Each block has two words in each
    /// vector, for its four lanes. What stands before the value is left to the caller.
    #[inline(always)]
    pub fn read<S: Simd<Lanes = V>>(&self, simd: S, tails: [V; 2]) -> Readings<V> {
        let (first, second) = (self.read_words(simd, tails[0]), self.read_words(simd, tails[1]));
        let magnitude = first.0.narrow(second.0).weigh_shorts(self.weights[2]);
        let (tally, one) = (first.1.narrow(second.1), simd.splat(1));
        // All ones is -1, and `x ^ -1` is `-x - 1`.
        let negative = (tally & one).equals(one);
        Readings {
            mantissa: (magnitude ^ negative) - negative,
            length: tally.shift_right(1) - negative,
            found: tally.exceeds(self.too_short),
        }
    }

    /// Returns the two halves of each magnitude, and a tally: two for each of its bytes, one for a minus.
    #[inline(always)]
    fn read_words<S: Simd<Lanes = V>>(&self, simd: S, tails: V) -> (V, V) {
        // The byte past the longest value becomes zero, which is no digit.
        const REVERSE: Block = [7, 6, 5, 4, 3, 2, 1, 128, 15, 14, 13, 12, 11, 10, 9, 128];
        let text = tails.shuffle(simd.repeat(REVERSE)) ^ self.template;
        let fitting = text.least_bytes(self.limits).bytes_equal(text);
        // The carry clears the bytes that fit from the end on, and leaves a one in the next.
        let carried = fitting.add_words(each_word(simd, 1u64.to_le_bytes()));
        let unsigned = fitting.without(carried);
        let minus = text.bytes_equal(simd.repeat([b'-' ^ b'0'; _])) & carried;
        let halves = (text & unsigned).weigh_bytes(self.weights[0]).weigh_shorts(self.weights[1]);
        (halves, (unsigned & simd.repeat([2; _])).byte_distance(minus))
    }
}

#[inline(always)]
fn each_word<S: Simd>(simd: S, word: [u8; 8]) -> S::Lanes {
    simd.repeat(std::array::from_fn(|at| word[at % 8]))
}

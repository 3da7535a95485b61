//! Reads plain numbers: a sign, then digits with at most one decimal mark. No branch depends on a cell.
//!
//! A vector holds a word of eight bytes for each of several cells, counted from their ends and reversed:
//!
//! ```text
//! cell      -12.5
//! reversed  5 . 2 1 - ? ? ?     bytes before the cell, and its sign, become 0
//! closed    5 2 1 0 0 0 0 0     bytes past the mark move down, from the next word too
//! weighed   125, with 1 decimal
//! ```

use std::hint::select_unpredictable;

use brc_common::{POWERS_OF_TEN, Scaled};

use crate::batch::{Cells, Numbers, ROWS, RowSet, Tails};
use crate::simd::{BLOCK_LANES, Block, Kernel, Lanes, MAX_LANES, Routine, Simd};

const WORD: usize = size_of::<u64>();
/// Enough for 38 digits, a sign, a mark and a zero before it.
const MAX_WORDS: usize = 6;
/// Each word holds eight digits, so it is worth 10^8 times the word below.
const WORD_UNIT: u64 = 100_000_000;

/// A cell's flags are the sum of these values, for each minus, sign, decimal mark and bad byte in it.
const MINUS: u32 = 1;
const SIGN: u32 = 2;
const MARK: u32 = 4;
/// A bad byte. Two decimal marks also add up to this value, so they are a fault too.
const FAULT: u32 = 8;

/// The size class of a cell: not a number, a mantissa that fits in 64 bits, or one that needs 128.
const NO_NUMBER: u8 = 0;
const SHORT: u8 = 1;
const LONG: u8 = 2;

/// What earlier passes took off each cell.
pub struct Outer {
    /// -1 or 1, or 0 for none.
    pub signs: [i8; ROWS],
    pub exponents: [i16; ROWS],
}

impl Outer {
    pub const NONE: Self = Self { signs: [0; _], exponents: [0; _] };
}

pub struct Digits {
    /// The value of each eight digits, from the last up.
    words: [[u32; ROWS]; MAX_WORDS],
    /// The bytes after the mark, if there is one.
    decimals: [u32; ROWS],
    flags: [u32; ROWS],
}

impl Default for Digits {
    fn default() -> Self {
        Self { words: [[0; _]; _], decimals: [0; _], flags: [0; _] }
    }
}

impl Digits {
    /// Replaces `numbers`, and returns the rows that are in it.
    pub fn read(
        &mut self,
        kernel: Kernel,
        cells: Cells,
        rows: RowSet,
        mark: u8,
        outer: &Outer,
        numbers: &mut Numbers,
    ) -> RowSet {
        numbers.clear();
        kernel.run(Read { digits: self, cells, rows, mark, outer, numbers }).unwrap_or_default()
    }

    /// Reads cells that no pass has peeled, with a dot as their mark.
    pub fn read_plain(
        &mut self,
        kernel: Kernel,
        cells: Cells,
        rows: RowSet,
        numbers: &mut Numbers,
    ) -> RowSet {
        self.read(kernel, cells, rows, b'.', &Outer::NONE, numbers)
    }

    /// Whether a cell of the last batch had a decimal mark.
    #[inline(always)]
    pub fn has_mark(&self, row: usize) -> bool {
        self.flags[row] & MARK != 0
    }

    #[inline(always)]
    pub fn has_sign(&self, row: usize) -> bool {
        self.flags[row] & SIGN != 0
    }
}

struct Read<'a> {
    digits: &'a mut Digits,
    cells: Cells<'a>,
    rows: RowSet,
    mark: u8,
    outer: &'a Outer,
    numbers: &'a mut Numbers,
}

impl Routine for Read<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let mut longest = 0;
        for &length in &self.cells.spans.lengths[..self.rows.end()] {
            longest = longest.max(length);
        }
        match (longest as usize).div_ceil(WORD) {
            ..=1 => self.read::<S, 1>(simd),
            2 => self.read::<S, 2>(simd),
            3 => self.read::<S, 3>(simd),
            _ => self.read::<S, MAX_WORDS>(simd),
        }
    }
}

impl Read<'_> {
    #[inline(always)]
    fn read<S: Simd, const WORDS: usize>(mut self, simd: S) -> RowSet {
        let end = self.rows.end();
        let tails = self.cells.tails(end);
        for first in (0..end.div_ceil(S::LANES)).map(|vector| vector * S::LANES) {
            self.read_vector::<S, WORDS>(simd, &tails, first);
        }
        let Self { digits: Digits { words, decimals, flags }, cells, rows, outer, numbers, .. } =
            self;
        let word = |index: usize, row: usize| if index < WORDS { words[index][row] } else { 0 };
        let mut sizes = [NO_NUMBER; ROWS];
        for row in 0..end.next_multiple_of(MAX_LANES).min(ROWS) {
            let (flags, length, sign) = (flags[row], cells.spans.lengths[row], outer.signs[row]);
            let (has_sign, has_mark) = (flags & SIGN != 0, flags & MARK != 0);
            let is_number = (flags < FAULT)
                & (length > u32::from(has_sign) + u32::from(has_mark))
                & (length <= (WORD * WORDS) as u32)
                & !(has_sign & (sign != 0));
            let is_short = (word(2, row) < (i64::MAX as u64 / WORD_UNIT / WORD_UNIT) as u32)
                & (word(3, row) | word(4, row) | word(5, row) == 0);
            let upper = u64::from(word(2, row)) * WORD_UNIT + u64::from(word(1, row));
            let magnitude = upper.wrapping_mul(WORD_UNIT).wrapping_add(word(0, row).into()) as i64;
            numbers.mantissas[row] = select_unpredictable(
                (flags & MINUS != 0) | (sign < 0),
                magnitude.wrapping_neg(),
                magnitude,
            );
            numbers.scales[row] = select_unpredictable(has_mark, decimals[row] as i16, 0)
                .wrapping_sub(outer.exponents[row]);
            sizes[row] = select_unpredictable(
                is_number,
                select_unpredictable(is_short, SHORT, LONG),
                NO_NUMBER,
            );
        }
        numbers.short = RowSet::matching(simd, &sizes, SHORT).and(rows);
        let mut taken = numbers.short;
        for row in RowSet::matching(simd, &sizes, LONG).and(rows) {
            let pair = |index| {
                i128::from(
                    u64::from(word(index + 1, row)) * WORD_UNIT + u64::from(word(index, row)),
                )
            };
            if pair(4) < POWERS_OF_TEN[Scaled::MAX_DIGITS as usize - 4 * WORD] {
                let magnitude =
                    pair(0) + pair(2) * POWERS_OF_TEN[2 * WORD] + pair(4) * POWERS_OF_TEN[4 * WORD];
                let is_negative = (flags[row] & MINUS != 0) | (outer.signs[row] < 0);
                numbers.set(
                    row,
                    Scaled {
                        mantissa: select_unpredictable(is_negative, -magnitude, magnitude),
                        scale: numbers.scales[row],
                    },
                );
                taken.insert(row);
            }
        }
        taken
    }

    /// Fills the digits of a vector of rows.
    #[inline(always)]
    fn read_vector<S: Simd, const WORDS: usize>(&mut self, simd: S, cells: &Tails, first: usize) {
        let zero = simd.splat(0);
        // A block of `halves[half][word]` has that word of two rows, and the two halves make four lanes.
        let mut halves = [[zero; MAX_WORDS]; 2];
        for (half, words) in halves.iter_mut().enumerate() {
            for (block, words) in
                words.as_chunks_mut::<2>().0.iter_mut().enumerate().take(WORDS.div_ceil(2))
            {
                let mut tails = [zero; 2];
                for (lane, tails) in (2 * half..).zip(&mut tails) {
                    *tails = simd.blocks(
                        #[inline(always)]
                        |index| cells.block(first % ROWS + index * BLOCK_LANES + lane, block),
                    );
                    *tails = tails.shuffle(simd.repeat(REVERSE));
                }
                *words = tails[0].interleave_words(tails[1]);
            }
        }
        let lengths = simd.load(&self.cells.spans.lengths[first..]);
        let (mut decimals, mut flags) = ([zero; 2], [zero; 2]);
        for half in 0..2 {
            let lengths = lengths.shuffle(simd.repeat(LENGTH_OF_WORD[half]));
            (decimals[half], flags[half]) =
                weigh::<S, WORDS>(simd, &mut halves[half], lengths, self.mark);
        }
        let (digits, ones) = (&mut *self.digits, simd.repeat(shorts([1, 0])));
        let [lower, upper] = halves;
        for (index, (lower, upper)) in lower.into_iter().zip(upper).enumerate().take(WORDS) {
            let values = lower.narrow(upper).weigh_shorts(simd.repeat(shorts([1, 10_000])));
            values.store(&mut digits.words[index][first..]);
        }
        decimals[0].narrow(decimals[1]).weigh_shorts(ones).store(&mut digits.decimals[first..]);
        flags[0].narrow(flags[1]).weigh_shorts(ones).store(&mut digits.flags[first..]);
    }
}

/// Turns each word of text into two lanes of four digits each. Returns the decimals and the flags of each cell.
#[inline(always)]
fn weigh<S: Simd, const WORDS: usize>(
    simd: S,
    words: &mut [S::Lanes; MAX_WORDS],
    lengths: S::Lanes,
    mark: u8,
) -> (S::Lanes, S::Lanes) {
    let (zero, ones) = (simd.splat(0), bytes(simd, 1));
    let (mut before_marks, mut decimals, mut flags) = ([zero; MAX_WORDS], zero, zero);
    // All ones until a word has had the mark.
    let mut borrow = bytes(simd, u8::MAX);
    for index in 0..WORDS {
        let places = simd.repeat(PLACES) + bytes(simd, (index * WORD) as u8);
        let text = words[index] ^ bytes(simd, b'0');
        let is_first = lengths.bytes_equal(places + ones);
        let is_minus = is_first & text.bytes_equal(bytes(simd, b'-' ^ b'0'));
        let is_sign = is_minus | is_first & text.bytes_equal(bytes(simd, b'+' ^ b'0'));
        let digits = (text & lengths.bytes_exceed(places)).without(is_sign);
        let is_mark = digits.bytes_equal(bytes(simd, mark ^ b'0'));
        let is_known = is_mark | digits.least_bytes(bytes(simd, 9)).bytes_equal(digits);
        let found = is_minus & bytes(simd, MINUS as u8)
            | is_sign & bytes(simd, SIGN as u8)
            | is_mark & bytes(simd, MARK as u8);
        flags = flags + (found | bytes(simd, FAULT as u8).without(is_known));
        // Taking one from the mark's byte sets all those below it.
        before_marks[index] = (is_mark & ones).add_words(borrow);
        borrow = before_marks[index].shuffle(simd.repeat(TOP_BYTE));
        decimals = decimals + (before_marks[index] & ones);
        words[index] = digits;
    }
    for index in 0..WORDS {
        let mut moved = words[index].shuffle(simd.repeat(ONE_DOWN));
        if index + 1 < WORDS {
            moved = moved | words[index + 1].shuffle(simd.repeat(FIRST_TO_TOP));
        }
        let digits = before_marks[index].select(words[index], moved) & bytes(simd, 0xf);
        words[index] = digits
            .weigh_bytes(simd.repeat(shorts([1 | 10 << 8; 2])))
            .weigh_shorts(simd.repeat(shorts([1, 100])));
    }
    (decimals.byte_distance(zero), flags.byte_distance(zero))
}

/// For shuffles. An index of 128 gives zero.
const REVERSE: Block = [15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0];
const ONE_DOWN: Block = [1, 2, 3, 4, 5, 6, 7, 128, 9, 10, 11, 12, 13, 14, 15, 128];
const FIRST_TO_TOP: Block =
    [128, 128, 128, 128, 128, 128, 128, 0, 128, 128, 128, 128, 128, 128, 128, 8];
const TOP_BYTE: Block = [7, 7, 7, 7, 7, 7, 7, 7, 15, 15, 15, 15, 15, 15, 15, 15];
const LENGTH_OF_WORD: [Block; 2] = [
    [0, 0, 0, 0, 0, 0, 0, 0, 4, 4, 4, 4, 4, 4, 4, 4],
    [8, 8, 8, 8, 8, 8, 8, 8, 12, 12, 12, 12, 12, 12, 12, 12],
];
/// Of each byte within its word.
const PLACES: Block = [0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7];

#[inline(always)]
pub fn bytes<S: Simd>(simd: S, byte: u8) -> S::Lanes {
    simd.splat(u32::from_ne_bytes([byte; 4]))
}

/// Two shorts, again and again.
#[inline(always)]
pub fn shorts([first, second]: [u16; 2]) -> Block {
    ((u128::from(first) | u128::from(second) << 16) * 0x1_0000_0001_0000_0001_0000_0001)
        .to_le_bytes()
}

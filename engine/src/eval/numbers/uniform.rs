//! Reads a column whose numbers all have as many decimals, as prices, counts and measurements mostly do.
//!
//! The mark is then at a known distance from the end of a cell, so one template checks every byte, and one shuffle
//! closes the gaps between the digits:
//!
//! ```text
//! cell        $12,345.67
//! template    000,000.00     XORed with the cell, it leaves at most 9 under a digit, and 0 under a mark
//! digits        1234567      with 2 decimals
//! ```
//!
//! It takes no cell that starts as `007` does, since that may be a code.

use brc_common::NumberFormat;

use super::digits::{bytes, shorts};
use crate::batch::{Cells, Numbers, ROWS, RowSet};
use crate::simd::{BLOCK_LANES, Block, Kernel, Lanes, Routine, Simd};

/// A cell takes half a block if the whole batch allows that, and else a whole one.
const WORD: usize = size_of::<u64>();
const BLOCK: usize = size_of::<Block>();
const WORD_UNIT: i64 = 100_000_000;
/// So many cells are looked at for their shape.
const SAMPLE: usize = 24;
/// A shuffle index that gives a zero byte.
const ZERO: u8 = 128;

/// A cell's flags are the sum of these values, for its minus and for each bad byte.
const MINUS: u8 = 1;
const FAULT: u8 = 2;

pub struct Uniform {
    decimals: u8,
    /// Blanks, a plus or the unit may stand before a number, and marks between its thousands.
    is_dressed: bool,
    /// A sign such as `$`, or else the plus.
    unit: u8,
    /// For cells of a word, and for those of a block.
    patterns: [Pattern; 2],
    /// The value of each cell's last eight digits, and of the eight before, with its sign.
    words: [[u32; ROWS]; 2],
}

/// What each byte of a block must be, where the block ends with a cell or holds two such words.
struct Pattern {
    /// For each byte, how many bytes of the cell come after it.
    distances: Block,
    template: Block,
    limits: Block,
    /// All ones in the bytes before the units digit, which a number may lack. The other bytes are required.
    optional: Block,
    /// A shuffle that moves the digits together, at the end.
    digits: Block,
    /// A shuffle that gives each byte the one before it.
    previous: Block,
}

impl Pattern {
    fn new(width: usize, decimals: usize, decimal_mark: u8, thousands: Option<u8>) -> Self {
        let fraction = decimals + usize::from(decimals > 0);
        let byte_at = |distance: usize| match (distance.checked_sub(fraction), thousands) {
            (None, _) if distance == decimals => decimal_mark,
            (Some(whole), Some(mark)) if whole % 4 == 3 => mark,
            _ => b'0',
        };
        let distances: Block = std::array::from_fn(|index| (width - 1 - index % width) as u8);
        let (template, mut digits) = (distances.map(|own| byte_at(own.into())), [ZERO; BLOCK]);
        for start in (0..BLOCK).step_by(width) {
            let from_end = (start..start + width).rev();
            for (to, from) in from_end.clone().zip(from_end.filter(|&from| template[from] == b'0'))
            {
                digits[to] = from as u8;
            }
        }
        Self {
            distances,
            template,
            limits: template.map(|byte| if byte == b'0' { 9 } else { 0 }),
            optional: distances.map(|own| if usize::from(own) > fraction { u8::MAX } else { 0 }),
            digits,
            previous: std::array::from_fn(|at| if at % width == 0 { ZERO } else { at as u8 - 1 }),
        }
    }
}

impl Uniform {
    /// Builds a reader from the first few cells. `None` unless those that end in a digit are short
    /// and have the same number of decimals.
    pub fn like(format: &NumberFormat, cells: Cells, rows: RowSet) -> Option<Box<Self>> {
        let (mark, sample) = (format.decimal_mark(), rows.into_iter().take(SAMPLE));
        let (mut common, mut is_padded) = (None, false);
        for cell in sample.map(|row| cells.get(row)) {
            if cell.last().is_some_and(u8::is_ascii_digit) {
                let decimals = cell.iter().rev().position(|&byte| byte == mark).unwrap_or(0);
                if cell.len() > BLOCK || *common.get_or_insert(decimals) != decimals {
                    return None;
                }
                is_padded |= matches!(cell[0], b' ' | b'+');
            }
        }
        let decimals = common.unwrap_or(0);
        let thousands = match format.thousands[..] {
            [mark @ (b',' | b'.' | b'\'' | b'_')] => Some(mark),
            _ => None,
        };
        let unit = format.strip.iter().find(|mark| mark.len() == 1).map(|mark| mark[0]);
        (decimals + 2 <= BLOCK).then(|| {
            Box::new(Self {
                decimals: decimals as u8,
                is_dressed: is_padded || unit.is_some() || thousands.is_some(),
                unit: unit.unwrap_or(b'+'),
                patterns: [WORD, BLOCK].map(|width| Pattern::new(width, decimals, mark, thousands)),
                words: [[0; _]; _],
            })
        })
    }

    /// Replaces `numbers`, and returns the rows that are in it. `None` if there are no vectors to do it with.
    pub fn read(
        &mut self,
        kernel: Kernel,
        cells: Cells,
        rows: RowSet,
        numbers: &mut Numbers,
    ) -> Option<RowSet> {
        numbers.clear();
        kernel.run(Read { uniform: self, cells, rows, numbers })
    }

    /// The bytes of the last whole digit and all after it.
    #[inline(always)]
    fn shortest(&self) -> u32 {
        1 + u32::from(self.decimals) + u32::from(self.decimals > 0)
    }
}

struct Read<'a> {
    uniform: &'a mut Uniform,
    cells: Cells<'a>,
    rows: RowSet,
    numbers: &'a mut Numbers,
}

impl Routine for Read<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let mut longest = self.uniform.shortest();
        for &length in &self.cells.spans.lengths[..self.rows.end()] {
            longest = longest.max(length);
        }
        match (longest as usize <= WORD, self.uniform.is_dressed) {
            (true, false) => self.read::<S, WORD, false>(simd),
            (false, false) => self.read::<S, BLOCK, false>(simd),
            (_, true) => self.read::<S, BLOCK, true>(simd),
        }
    }
}

impl Read<'_> {
    #[inline(always)]
    fn read<S: Simd, const WIDTH: usize, const IS_DRESSED: bool>(self, simd: S) -> RowSet {
        let Self { uniform, cells, rows, numbers } = self;
        let (end, zero, one) = (rows.end(), simd.splat(0), simd.splat(1));
        let (tails, too_short) = (cells.tails(end), simd.splat(uniform.shortest() - 1));
        let reader = Reader::new(simd, &uniform.patterns[usize::from(WIDTH > WORD)], uniform.unit);
        let (eight_digits, ones) = (simd.repeat(shorts([10_000, 1])), simd.repeat(shorts([1, 1])));
        let mut taken = RowSet::EMPTY;
        for first in rows.vectors::<S>() {
            let (lengths, mut texts) =
                (simd.load(&cells.spans.lengths[first..]), [zero; BLOCK_LANES]);
            for (lane, text) in texts.iter_mut().enumerate() {
                *text = simd.blocks(
                    #[inline(always)]
                    |block| tails.block(first + block * BLOCK_LANES + lane, 0),
                );
            }
            if WIDTH == WORD {
                texts[0] = texts[0].interleave_words(texts[1])[1];
                texts[1] = texts[2].interleave_words(texts[3])[1];
            }
            let (mut digits, mut flags) = ([zero; BLOCK_LANES], [zero; BLOCK_LANES]);
            for index in 0..BLOCK_LANES * WIDTH / BLOCK {
                let lengths = lengths.shuffle(simd.repeat(const { length_shuffles(WIDTH) }[index]));
                (digits[index], flags[index]) = reader.weigh::<IS_DRESSED>(texts[index], lengths);
            }
            let mut words = [digits[0].narrow(digits[1]).weigh_shorts(eight_digits), zero];
            let mut all_flags = flags[0].narrow(flags[1]);
            if WIDTH == BLOCK {
                // Each cell has two lanes, so those of two vectors are sorted into the lower and the upper ones.
                let pairs =
                    words[0].interleave(digits[2].narrow(digits[3]).weigh_shorts(eight_digits));
                let [upper, lower] = pairs[0].interleave(pairs[1]);
                words = [lower, upper];
                all_flags = all_flags.narrow(flags[2].narrow(flags[3])).weigh_shorts(ones);
            }
            // All ones is -1, and `x ^ -1` is `-x - 1`.
            let is_negative = all_flags.equals(one);
            let is_bad = all_flags.exceeds(one) | lengths.exceeds(simd.splat(WIDTH as u32));
            let is_good = (lengths + is_negative).exceeds(too_short).without(is_bad);
            for (word, out) in words.into_iter().zip(&mut uniform.words).take(WIDTH / WORD) {
                (((word ^ is_negative) - is_negative) & is_good).store(&mut out[first..]);
            }
            taken.insert_lanes(first, is_good);
        }
        let [lower, upper] = &uniform.words;
        for ((mantissa, &lower), &upper) in numbers.mantissas.iter_mut().zip(lower).zip(upper) {
            let upper = if WIDTH == BLOCK { i64::from(upper as i32) } else { 0 };
            *mantissa = upper * WORD_UNIT + i64::from(lower as i32);
        }
        numbers.scales = [uniform.decimals.into(); _];
        (numbers.short, numbers.common_scale) = (taken.and(rows), Some(uniform.decimals));
        numbers.short
    }
}

/// For each vector of cells of this width, the shuffle that gives each byte the length of its cell.
const fn length_shuffles(width: usize) -> [Block; BLOCK_LANES] {
    let (mut shuffles, mut index) = ([[0; BLOCK]; BLOCK_LANES], 0);
    while index < BLOCK_LANES * width {
        shuffles[index / BLOCK][index % BLOCK] = (index / width * size_of::<u32>()) as u8;
        index += 1;
    }
    shuffles
}

/// A [`Pattern`] in vectors.
struct Reader<S: Simd> {
    simd: S,
    distances: S::Lanes,
    template: S::Lanes,
    limits: S::Lanes,
    optional: S::Lanes,
    digits: S::Lanes,
    previous: S::Lanes,
    unit: S::Lanes,
}

impl<S: Simd> Reader<S> {
    #[inline(always)]
    fn new(simd: S, pattern: &Pattern, unit: u8) -> Self {
        Self {
            simd,
            distances: simd.repeat(pattern.distances),
            template: simd.repeat(pattern.template),
            limits: simd.repeat(pattern.limits),
            optional: simd.repeat(pattern.optional),
            digits: simd.repeat(pattern.digits),
            previous: simd.repeat(pattern.previous),
            unit: bytes(simd, unit),
        }
    }

    /// Returns the value of each four digits, and the flags of each word.
    #[inline(always)]
    fn weigh<const IS_DRESSED: bool>(
        &self,
        text: S::Lanes,
        lengths: S::Lanes,
    ) -> (S::Lanes, S::Lanes) {
        let Self { simd, optional, .. } = *self;
        let (zero, all) = (simd.splat(0), simd.splat(u32::MAX));
        let (is_minus, inside) =
            (text.bytes_equal(bytes(simd, b'-')), lengths.bytes_exceed(self.distances));
        let is_zero = text.bytes_equal(self.template);
        let (is_minus, in_number, is_wrong) = if IS_DRESSED {
            let is_solid = inside.without(text.bytes_equal(bytes(simd, b' ')));
            let follows_solid = is_solid.shuffle(self.previous);
            let is_first = is_solid.without(follows_solid);
            let is_sign =
                is_minus | text.bytes_equal(bytes(simd, b'+')) | text.bytes_equal(self.unit);
            let in_number = is_solid.without(is_first & is_sign);
            // A mark of thousands that comes first counts as a zero, so this refuses that too.
            let starts_with_zero =
                in_number.without(in_number.shuffle(self.previous)) & is_zero & optional;
            let is_lacking = all.without(optional | in_number);
            (
                is_first & is_minus,
                in_number,
                follows_solid.without(is_solid) | starts_with_zero | is_lacking,
            )
        } else {
            let is_first = lengths.bytes_equal(self.distances + bytes(simd, 1));
            (
                is_first & is_minus,
                inside.without(is_first & is_minus),
                is_first & is_zero & optional,
            )
        };
        let digits = (text ^ self.template) & in_number;
        let is_right = digits.least_bytes(self.limits).bytes_equal(digits).without(is_wrong);
        let flags = is_minus & bytes(simd, MINUS) | bytes(simd, FAULT).without(is_right);
        let pairs = digits.shuffle(self.digits).weigh_bytes(simd.repeat(shorts([10 | 1 << 8; 2])));
        (pairs.weigh_shorts(simd.repeat(shorts([100, 1]))), flags.byte_distance(zero))
    }
}

//! A field's text, and a quick way to read the plainest numbers from it.

use brc_common::Fixed;

const ONES: u64 = u64::from_ne_bytes([1; 8]);
/// Any number of this many digits fits in a mantissa.
const MAX_PLAIN_LENGTH: usize = 18;

/// A field, with whatever follows it, so that it can be read a word at a time.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    padded: &'a [u8],
    length: usize,
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub fn within(padded: &'a [u8], length: usize) -> Self {
        Self { padded, length }
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn text(self) -> &'a [u8] {
        &self.padded[..self.length]
    }

    /// Copies a fixed number of bytes where it can, which needs no call and no branch on the length.
    #[inline(always)]
    pub fn append_to<const USUAL: usize>(self, out: &mut Vec<u8>) {
        let end = out.len() + self.length;
        match self.padded.first_chunk::<USUAL>() {
            Some(chunk) if self.length <= chunk.len() => out.extend_from_slice(chunk),
            _ => out.extend_from_slice(self.text()),
        }
        out.truncate(end);
    }

    /// Reads an optional minus and digits with at most one decimal mark, and declines all else.
    #[inline(always)]
    pub fn plain_number(self, decimal_mark: u8) -> Option<Fixed> {
        let negative = self.padded.first() == Some(&b'-');
        let (unsigned, length) =
            (&self.padded[negative.into()..], self.length.checked_sub(negative.into())?);
        let (magnitude, scale) = match (unsigned.first_chunk(), length) {
            (Some(word), 1..=8) => read_word(u64::from_le_bytes(*word), length, decimal_mark)?,
            _ => read_bytes(&unsigned[..length], decimal_mark)?,
        };
        Some(Fixed {
            mantissa: std::hint::select_unpredictable(negative, -magnitude, magnitude),
            scale,
        })
    }
}

/// Reads the first `length` bytes of a word, with no branch on the length or the mark's place.
#[inline(always)]
fn read_word(word: u64, length: usize, decimal_mark: u8) -> Option<(i64, u8)> {
    // Digit values, with the last one in the top byte and zeros before the first.
    let digits = (word ^ (ONES * u64::from(b'0'))) << (64 - 8 * length);
    let others = ((digits.wrapping_add(ONES * 0x76) | digits) >> 7) & ONES;
    let marks_only = digits & (others * 0xff) == others * u64::from(decimal_mark ^ b'0');
    if !marks_only | (others & others.wrapping_sub(1) != 0) | ((length == 1) & (others != 0)) {
        return None;
    }
    let before_mark = others.saturating_sub(1);
    let digits = (digits & before_mark) << 8 | digits & !(before_mark | (others * 0xff));
    let twos = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100) + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    let magnitude = (fours & 0xffff) * 10_000 + (fours >> 32);
    Some((magnitude as i64, (others.leading_zeros() / 8 % 8) as u8))
}

fn read_bytes(text: &[u8], decimal_mark: u8) -> Option<(i64, u8)> {
    let mark = text.iter().position(|&byte| byte == decimal_mark);
    let (whole, fraction) = mark.map_or((text, &[][..]), |at| (&text[..at], &text[at + 1..]));
    if !(1..=MAX_PLAIN_LENGTH).contains(&(whole.len() + fraction.len())) {
        return None;
    }
    let push =
        |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0'));
    Some((whole.iter().chain(fraction).try_fold(0, push)?, fraction.len() as u8))
}

//! Knows a wanted name by the bytes before the mark that follows it. Masks of its last two bytes rule out most
//! marks, and one comparison of a word settles the others:
//!
//! ```text
//! text     id=7 items=2 ms=31     the name is ms
//! passes             ^    ^       items has no blank before its ms
//! ```

use super::quotes::Lag;
use crate::simd::{ByteSet, CHUNK, Simd};

/// Some bytes that a text may end with.
#[derive(Clone)]
pub struct Ending {
    bytes: Vec<u8>,
    /// The last eight of them as a word, and which bits of that count.
    word: u64,
    mask: u64,
}

impl Ending {
    pub fn new(bytes: Vec<u8>) -> Self {
        let last = &bytes[bytes.len().saturating_sub(8)..];
        let word = last.iter().fold(0, |word, &byte| word >> 8 | u64::from(byte) << 56);
        Self { word, mask: !u64::MAX.unbounded_shr(8 * last.len() as u32), bytes }
    }

    /// The byte before it, if `text` ends with it. The start of the text counts as a line end.
    #[inline(always)]
    pub fn preceded_in(&self, text: &[u8]) -> Option<u8> {
        let is_found = match text.last_chunk() {
            Some(last) if u64::from_le_bytes(*last) & self.mask != self.word => false,
            Some(_) if self.bytes.len() <= 8 => true,
            Some(_) if self.bytes.len() <= 16 => {
                let start = text.len().checked_sub(self.bytes.len())?;
                text[start..].first_chunk::<8>() == self.bytes.first_chunk()
            }
            _ => text.ends_with(&self.bytes),
        };
        is_found.then(|| text[..text.len() - self.bytes.len()].last().copied().unwrap_or(b'\n'))
    }
}

/// Rules out most of the names that are not wanted, a chunk at a time, by their last two bytes.
#[derive(Clone, Copy, Default)]
pub struct EndingFilter {
    last: ByteSet,
    second_last: ByteSet,
    /// All ones if some name ends in a way that the sets cannot hold.
    passes_all: u64,
    lag: Lag,
}

impl EndingFilter {
    /// `before` has the bytes that can stand before a name.
    pub fn add(&mut self, name: &[u8], before: &[u8]) {
        match *name {
            [only] if only.is_ascii() => self.add_pair(before, only),
            [.., second_last, last] if (second_last | last).is_ascii() => {
                self.add_pair(&[second_last], last)
            }
            _ => self.passes_all = u64::MAX,
        }
    }

    fn add_pair(&mut self, second_last: &[u8], last: u8) {
        (self.second_last, self.last) =
            (self.second_last.with(second_last), self.last.with(&[last]));
    }

    /// For the start of a line.
    pub fn started(self) -> Self {
        Self { lag: Lag::SET, ..self }
    }

    /// The bytes that may be the last of a wanted name.
    #[inline(always)]
    pub fn next<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> u64 {
        let second_last = self.lag.by::<1>(simd.members(chunk, &self.second_last));
        simd.members(chunk, &self.last) & second_last | self.passes_all
    }
}

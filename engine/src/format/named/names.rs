//! Knows a wanted name by the bytes before the mark that follows it. Masks of its last three bytes rule out most
//! marks, and one comparison settles the others:
//!
//! ```text
//! text     id=7 p_time=2 time=31     the name is time
//! passes              ^      ^       p_time has no blank before its time
//! ```

use super::index::Surroundings;
use crate::simd::{Block, Lanes, Simd};

/// Some bytes that a text may end with.
#[derive(Clone)]
pub struct Ending {
    bytes: Vec<u8>,
    /// The last sixteen of them as a number, and which bits of that count.
    last: u128,
    mask: u128,
}

impl Ending {
    pub fn new(bytes: Vec<u8>) -> Self {
        let last = &bytes[bytes.len().saturating_sub(size_of::<u128>())..];
        let mask = !u128::MAX.unbounded_shr(8 * last.len() as u32);
        let last = last.iter().fold(0, |last, &byte| last >> 8 | u128::from(byte) << 120);
        Self { last, mask, bytes }
    }

    /// Whether `text` ends with these bytes. Up to 16 bytes, no branch depends on their length, so the order in which
    /// names come does not affect the speed.
    #[inline(always)]
    pub fn ends(&self, text: &[u8]) -> bool {
        match text.last_chunk() {
            Some(last) if u128::from_le_bytes(*last) & self.mask != self.last => false,
            Some(_) if self.bytes.len() <= size_of::<u128>() => true,
            _ => self.ends_slowly(text),
        }
    }

    #[cold]
    fn ends_slowly(&self, text: &[u8]) -> bool {
        text.ends_with(&self.bytes)
    }

    /// The byte before it, if `text` ends with it. The start of the text counts as a line end.
    #[inline(always)]
    pub fn preceded_in(&self, text: &[u8]) -> Option<u8> {
        self.ends(text)
            .then(|| text[..text.len() - self.bytes.len()].last().copied().unwrap_or(b'\n'))
    }
}

/// Wanted names, each with a number. A name is in the list that its last two bytes pick, which mostly has no other.
/// So finding one takes the same branches, in whatever order the names come.
pub struct NameLists([Vec<(Ending, usize)>; 32]);

impl NameLists {
    pub const EMPTY: Self = Self([const { Vec::new() }; _]);

    #[inline(always)]
    fn list_of(&self, name: &[u8]) -> Option<usize> {
        let &[second_last, last] = name.last_chunk()?;
        Some((usize::from(second_last) * 9 + usize::from(last)) % self.0.len())
    }

    pub fn add(&mut self, name: &[u8], number: usize) {
        // Any byte may stand before a name of one byte, so that is in every list.
        for list in self.list_of(name).map_or(0..self.0.len(), |own| own..own + 1) {
            self.0[list].push((Ending::new(name.into()), number));
        }
    }

    /// All names that `text` ends with, and perhaps others.
    #[inline(always)]
    pub fn candidates(&self, text: &[u8]) -> &[(Ending, usize)] {
        &self.0[self.list_of(text).unwrap_or(0)]
    }
}

/// Rules out most of the names that are not wanted, a chunk at a time, by the low nibbles of their last bytes.
///
/// Each wanted name has one of eight bits. A byte rules out some of the names, and a place in the text passes unless
/// the bytes before it rule out all of them. A byte that is not ASCII rules out none.
#[derive(Clone, Copy)]
pub struct EndingFilter {
    /// A table for each of a name's last bytes, the last first. It maps a low nibble to the bits of
    /// the names ruled out.
    ruled_out: [Block; Surroundings::BEHIND],
    names: u32,
}

impl Default for EndingFilter {
    fn default() -> Self {
        Self { ruled_out: [[u8::MAX; _]; _], names: 0 }
    }
}

impl EndingFilter {
    /// `before` has the bytes that can stand before a name.
    pub fn add(&mut self, name: &[u8], before: &[u8]) {
        let all_halves: Block = std::array::from_fn(|half| half as u8);
        let mut possible = name.rchunks(1).chain([before]);
        for ruled_out in &mut self.ruled_out {
            for byte in possible.next().unwrap_or(&all_halves) {
                ruled_out[usize::from(byte & 15)] &= !1u8.rotate_left(self.names);
            }
        }
        self.names += 1;
    }

    /// The bytes that may come right after a wanted name.
    #[inline(always)]
    pub fn passes<S: Simd>(&self, simd: S, around: Surroundings) -> u64 {
        simd.mask_of(
            #[inline(always)]
            |at| {
                let mut ruled_out = simd.splat(0);
                for (distance, &table) in (1..).zip(&self.ruled_out) {
                    let text = simd.load_bytes(&around.behind(distance)[at..]);
                    ruled_out = ruled_out | simd.repeat(table).look_up(text);
                }
                ruled_out.bytes_equal(simd.splat(u32::MAX))
            },
        ) ^ u64::MAX
    }
}

//! Small sets of bytes, which take half the work of a [`ByteSet`](super::ByteSet) to find.
//!
//! No two members share the low half of their byte. So one look-up by that half gives the only member that a byte
//! can be, and one comparison tells whether it is.

use super::vector::{Block, CHUNK, Lanes, Simd};

#[derive(Clone, Copy, Debug)]
pub struct FewBytes(Block);

impl FewBytes {
    /// `None` unless the bytes are ASCII, and differ in their low halves.
    pub const fn of(mut bytes: &[u8]) -> Option<Self> {
        // Where there is no member, the table has a byte with another low half, which nothing can equal.
        let mut table = [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        while let [byte, rest @ ..] = bytes {
            let half = *byte & 15;
            if !byte.is_ascii() || table[half as usize] & 15 == half {
                return None;
            }
            (table[half as usize], bytes) = (*byte, rest);
        }
        Some(Self(table))
    }

    /// A bit for each byte of `chunk` that is a member.
    #[inline(always)]
    pub fn among<S: Simd>(self, simd: S, chunk: &[u8; CHUNK]) -> u64 {
        self.among_merged(simd, chunk, 0)
    }

    /// The same, where each byte counts as if it had all of `bits` set. With 0x20, `[` counts as `{`.
    #[inline(always)]
    pub fn among_merged<S: Simd>(self, simd: S, chunk: &[u8; CHUNK], bits: u8) -> u64 {
        simd.mask_of(
            #[inline(always)]
            |at| {
                let text = simd.load_bytes(&chunk[at..]);
                simd.repeat(self.0).look_up(text).bytes_equal(text | simd.repeat([bits; _]))
            },
        )
    }

    /// Where the next member is, from `at` on. `None` if the search comes within a chunk of the end of the text.
    #[inline(always)]
    pub fn find<S: Simd>(self, simd: S, text: &[u8], mut at: usize) -> Option<usize> {
        loop {
            match self.among(simd, text.get(at..at + CHUNK)?.first_chunk()?) {
                0 => at += CHUNK,
                found => return Some(at + found.trailing_zeros() as usize),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{ByteSet, Kernel, NEAR, Routine};

    struct Masks<'a>(&'a [u8], &'a [u8; CHUNK]);

    impl Routine for Masks<'_> {
        type Output = (u64, u32);
        crate::simd::own_symbol!();

        #[inline(always)]
        fn run<S: Simd>(self, simd: S) -> Self::Output {
            let Self(set, chunk) = self;
            (
                FewBytes::of(set).unwrap().among(simd, chunk),
                simd.near_members(chunk, &ByteSet::of(set)),
            )
        }
    }

    #[test]
    fn of_all_bytes_only_the_members_are_found() {
        let bytes = Vec::from_iter(0..=u8::MAX);
        for set in [&b""[..], b"\0", b"\x01\x7f", b" \t\r\n", b"0123456789:;<=>?"] {
            for chunk in bytes.windows(CHUNK).map(|window| window.first_chunk().unwrap()) {
                let want = (0..CHUNK).map(|at| u64::from(set.contains(&chunk[at])) << at).sum();
                for got in Kernel::available().filter_map(|kernel| kernel.run(Masks(set, chunk))) {
                    assert_eq!(got, (want, (want % (1 << NEAR)) as u32));
                }
            }
        }
    }

    #[test]
    fn members_must_differ_in_their_low_halves() {
        assert!(FewBytes::of(b",\\").is_none() && FewBytes::of(b"\xe9").is_none());
    }
}

//! The checksum of saved states, for CPUs that multiply without carries in 256 bits but lack AVX-512, as Zen 3 does.
//! The library uses only 128 bits there, which takes twice as long.
//!
//! A block of text may be multiplied by a power of x and added to a later block, and the checksum stays the same. So
//! all blocks are folded into the last, and the library takes the checksum of that one.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use brc_common::checksum::{self, power_of_x};

use super::Avx2;

const VECTORS: usize = 8;
const BLOCK: usize = VECTORS * size_of::<__m256i>();
/// For the earlier and the later half of 16 bytes. A product of reflected bits has one more factor of x.
const FACTORS: [u64; 2] = [power_of_x(8 * BLOCK as u32 + 63), power_of_x(8 * BLOCK as u32 - 1)];

/// `None` if the CPU lacks the instruction, or the text is too short for it.
pub fn extend(_: Avx2, checksum: u64, text: &[u8]) -> Option<u64> {
    let (blocks, rest) = text.as_chunks();
    let (first, blocks) =
        blocks.split_first().filter(|_| is_x86_feature_detected!("vpclmulqdq"))?;
    // The checksum so far is added to the first bytes, after which the sum starts from nothing.
    let mut first: [u8; BLOCK] = *first;
    first.iter_mut().zip((!checksum).to_le_bytes()).for_each(|(byte, added)| *byte ^= added);
    // SAFETY: a value of `Avx2` proves the one feature, and the other was detected above.
    let folded = unsafe { fold(first, blocks) };
    Some(checksum::extend(checksum::extend(!0, &folded), rest))
}

#[target_feature(enable = "avx2,vpclmulqdq")]
fn fold(first: [u8; BLOCK], blocks: &[[u8; BLOCK]]) -> [u8; BLOCK] {
    // SAFETY: both types are plain bytes of one size, and the block is passed by value.
    let vectors = |block| unsafe { std::mem::transmute::<[u8; BLOCK], [__m256i; VECTORS]>(block) };
    let [earlier, later] = FACTORS.map(|factor| factor as i64);
    let (factors, mut sums) = (_mm256_set_epi64x(later, earlier, later, earlier), vectors(first));
    for block in blocks {
        for (sum, next) in sums.iter_mut().zip(vectors(*block)) {
            let moved = _mm256_xor_si256(
                _mm256_clmulepi64_epi128::<0x00>(*sum, factors),
                _mm256_clmulepi64_epi128::<0x11>(*sum, factors),
            );
            *sum = _mm256_xor_si256(moved, next);
        }
    }
    // SAFETY: as above.
    unsafe { std::mem::transmute(sums) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Kernel;

    #[test]
    fn every_kernel_gives_the_checksum_of_the_library() {
        let text: Vec<u8> = (0..5000u32).map(|number| (number * number % 251) as u8).collect();
        for kernel in Kernel::available() {
            for (start, length) in
                [(0, 0), (0, BLOCK), (7, BLOCK - 1), (9, 2 * BLOCK + 1), (300, 4700)]
            {
                let extended =
                    kernel.extend_checksum(checksum::of(&text[..start]), &text[start..][..length]);
                assert_eq!(extended, checksum::of(&text[..start + length]));
            }
        }
    }
}

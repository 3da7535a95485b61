//! Turns a mask's bits into positions with no loop, where AVX-512's compress is missing.
//!
//! Each six bits in a row occur once in a de Bruijn sequence, so they name their position. One PEXT
//! takes those names for all of a mask's bits, and a table lookup turns sixteen back at a time. With names of three bits:
//!
//! ```text
//! sequence   0 0 0 1 0 1 1 1
//! mask       . ^ . . . ^ . .
//! names        001     111       positions 1 and 5
//! ```

use std::arch::x86_64::*;

use super::vector::{Block, CHUNK, MAX_LANES, STRIDE};

/// It starts with zeros, which is also what a name reads past its end. So zero names position zero.
const SEQUENCE: u64 = 0x03f7_9d71_b4cb_0a89_u64.reverse_bits();
const NAME: u64 = 0x3f;

const fn name(position: u32) -> u8 {
    (SEQUENCE >> position & NAME) as u8
}

/// The XOR of a name's entries in all the tables that it reaches, and the name, is its position.
const TABLES: [Block; 4] = {
    let (mut tables, mut position) = ([[0; 16]; 4], 0);
    while position < CHUNK as u8 {
        let name = name(position as u32);
        let (table, index) = (name as usize / 16, name as usize % 16);
        tables[table][index] ^= name ^ position;
        if table < 3 {
            tables[table + 1][index] ^= name ^ position;
        }
        position += 1;
    }
    tables
};

/// AMD's and Hygon's CPUs before Zen 3 take hundreds of cycles for a PEXT or a PDEP.
pub fn has_fast_pext() -> bool {
    let extended_family = __cpuid(1).eax >> 20 & 0xff;
    let vendor = __cpuid(0).ebx.to_le_bytes();
    !matches!(&vendor, b"Auth" | b"Hygo") || 0xf + extended_family >= 0x19
}

/// Writes the name of each set bit, plus the position of its chunk. Returns how many there are.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub fn encode(masks: [u64; STRIDE], base: u16, out: &mut [u16; STRIDE * CHUNK]) -> usize {
    let (mut bases, mut count) = (_mm_set1_epi16(base as i16), 0);
    let (mut overlaps, mut excess) = (0, 0);
    for mask in masks {
        // Where names would overlap, a carry clears a bit of the mask.
        let fields = mask.wrapping_mul(NAME);
        overlaps |= mask & !fields;
        let packed = _pext_u64(SEQUENCE, fields);
        excess |= mask.count_ones() + 7;
        let names = _pdep_u64(packed, u64::from_ne_bytes([NAME as u8; 8]));
        let names = _mm_or_si128(_mm_cvtepu8_epi16(_mm_cvtsi64_si128(names as i64)), bases);
        // SAFETY: the slice has 16 bytes.
        unsafe { _mm_storeu_si128(out[count..][..8].as_mut_ptr().cast(), names) };
        bases = _mm_add_epi16(bases, _mm_set1_epi16(CHUNK as i16));
        count += mask.count_ones() as usize;
    }
    // Each chunk has room for eight names.
    if overlaps != 0 || excess >= 16 {
        encode_one_by_one(masks, base, out);
    }
    count
}

#[inline(always)]
fn encode_one_by_one(masks: [u64; STRIDE], base: u16, out: &mut [u16]) {
    let mut count = 0;
    for (index, mut mask) in masks.into_iter().enumerate() {
        while mask != 0 {
            out[count] = base + (index * CHUNK) as u16 + u16::from(name(mask.trailing_zeros()));
            (mask, count) = (mask & (mask - 1), count + 1);
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn decode(positions: &mut [u16; MAX_LANES]) {
    // SAFETY: `positions` has 32 bytes, and each table 16.
    unsafe {
        let mut decoded = _mm256_loadu_si256(positions.as_ptr().cast());
        let mut names = _mm256_and_si256(decoded, _mm256_set1_epi16(NAME as i16));
        for table in &TABLES {
            let table = _mm256_broadcastsi128_si256(_mm_loadu_si128(table.as_ptr().cast()));
            decoded = _mm256_xor_si256(decoded, _mm256_shuffle_epi8(table, names));
            // A negative index reads zero.
            names = _mm256_sub_epi8(names, _mm256_set1_epi8(16));
        }
        _mm256_storeu_si256(positions.as_mut_ptr().cast(), decoded);
    }
}

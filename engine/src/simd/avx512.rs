//! AVX-512 with VBMI2 (Ice Lake, Zen 4 and later): sixteen lanes.

use std::arch::x86_64::*;

use super::avx2::Avx2;
use super::vector::{
    Block, ByteSet, CHUNK, Lanes, MAX_LANES, STRIDE, Simd, Statistics, methods, opaque, operators,
    write_stride,
};

#[derive(Clone, Copy)]
pub struct Avx512 {
    /// Always 1. Were it a constant, the compiler would turn one masked addition into three instructions.
    first_word: __mmask8,
}

#[derive(Clone, Copy)]
pub struct Vector(__m512i);

const INDEXES: [u8; CHUNK] = {
    let mut indexes = [0; CHUNK];
    let mut index = 0;
    while index < CHUNK {
        indexes[index] = index as u8;
        index += 1;
    }
    indexes
};

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2");
        Avx2::detect().filter(|_| present).map(|_| Self { first_word: 1 })
    }
}

impl Simd for Avx512 {
    const LANES: usize = 16;
    type Lanes = Vector;

    methods! {
        fn matches(self, chunk: &[u8; CHUNK], byte: u8) -> u64 {
            _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(chunk.as_ptr().cast()), _mm512_set1_epi8(byte as i8))
        }
        fn members(self, chunk: &[u8; CHUNK], set: &ByteSet) -> u64 {
            let text = _mm512_loadu_si512(chunk.as_ptr().cast());
            let highs = _mm512_and_si512(_mm512_srli_epi16::<4>(text), _mm512_set1_epi8(15));
            _mm512_test_epi8_mask(_mm512_shuffle_epi8(self.repeat(set.0).0, text), _mm512_shuffle_epi8(self.repeat(ByteSet::BITS).0, highs))
        }
        fn load_bytes(self, bytes: &[u8]) -> Vector {
            Vector(_mm512_loadu_si512(bytes[..64].as_ptr().cast()))
        }
        fn mask_of(self, test: impl Fn(usize) -> Vector) -> u64 {
            _mm512_movepi8_mask(test(0).0)
        }
        fn non_ascii(self, chunk: &[u8; CHUNK]) -> u64 {
            _mm512_movepi8_mask(_mm512_loadu_si512(chunk.as_ptr().cast()))
        }
        fn deposit_bits(self, ranks: u64, mask: u64) -> Option<u64> {
            Some(_pdep_u64(ranks, mask))
        }
        fn prefix_parity(self, mask: u64) -> u64 {
            _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(mask as i64), _mm_set1_epi8(-1))) as u64
        }

        fn differences(self, a: &[u8; CHUNK], b: &[u8; CHUNK]) -> u64 {
            _mm512_cmpneq_epi8_mask(_mm512_loadu_si512(a.as_ptr().cast()), _mm512_loadu_si512(b.as_ptr().cast()))
        }
        fn accumulate(self, total: &mut Statistics, delta: u64) {
            let (old, delta) = (_mm_load_si128(total.0.as_ptr().cast()), _mm_set1_epi64x(delta as i64));
            let new = _mm_mask_add_epi64(_mm_max_epu32(old, delta), self.first_word, old, delta);
            _mm_store_si128(total.0.as_mut_ptr().cast(), new)
        }
        fn splat(self, value: u32) -> Vector {
            Vector(_mm512_set1_epi32(value as i32))
        }
        fn repeat(self, block: Block) -> Vector {
            Vector(_mm512_broadcast_i32x4(_mm_loadu_si128(block.as_ptr().cast())))
        }
        fn load(self, values: &[u32]) -> Vector {
            Vector(_mm512_loadu_si512(values[..16].as_ptr().cast()))
        }
        fn widen(self, positions: &[u16; MAX_LANES]) -> Vector {
            Vector(_mm512_cvtepu16_epi32(_mm256_loadu_si256(positions.as_ptr().cast())))
        }
    }

    #[inline(always)]
    fn write_positions<const USUAL: usize>(self, mask: u64, base: u16, out: &mut [u16; CHUNK]) {
        // SAFETY: `self` proves AVX-512, and the stores cover at most the 128 bytes of `out`.
        unsafe {
            let indexes = _mm512_loadu_si512(INDEXES.as_ptr().cast());
            let found = _mm512_maskz_compress_epi8(mask, indexes);
            if USUAL <= 8 && mask.count_ones() <= 16 {
                let first = _mm256_cvtepu8_epi16(_mm512_castsi512_si128(found));
                return _mm256_storeu_si256(
                    out.as_mut_ptr().cast(),
                    _mm256_add_epi16(first, _mm256_set1_epi16(base as i16)),
                );
            }
            // The Bochs emulator compresses a full mask to zeros.
            let found = if mask == u64::MAX { indexes } else { found };
            let (out, base) = (out.as_mut_ptr().cast::<__m512i>(), _mm512_set1_epi16(base as i16));
            _mm512_storeu_si512(
                out,
                _mm512_add_epi16(_mm512_cvtepu8_epi16(_mm512_castsi512_si256(found)), base),
            );
            if mask.count_ones() > 32 {
                let rest = _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64::<1>(found));
                _mm512_storeu_si512(out.add(1), _mm512_add_epi16(rest, base));
            }
        }
    }

    #[inline(always)]
    fn encode_positions(
        self,
        masks: [u64; STRIDE],
        base: u16,
        out: &mut [u16; STRIDE * CHUNK],
    ) -> usize {
        let counts = masks.map(|mask| u64::from(mask.count_ones()));
        if opaque(counts[0] | counts[1]) | opaque(counts[2] | counts[3]) >= 16 {
            return write_stride(self, masks, base, out);
        }
        let mut count = 0;
        // SAFETY: `self` proves AVX-512, and each store covers 16 positions from at most 45 on.
        unsafe {
            let (indexes, base) =
                (_mm512_loadu_si512(INDEXES.as_ptr().cast()), _mm256_set1_epi16(base as i16));
            for chunk in 0..STRIDE {
                let indexes = _mm512_add_epi8(indexes, _mm512_set1_epi8((chunk * CHUNK) as i8));
                let found = _mm512_mask_compress_epi8(indexes, masks[chunk], indexes);
                let found = _mm256_cvtepu8_epi16(_mm512_castsi512_si128(found));
                _mm256_storeu_si256(
                    out.as_mut_ptr().add(count).cast(),
                    _mm256_add_epi16(found, base),
                );
                count += counts[chunk] as usize;
            }
        }
        count
    }

    #[inline(always)]
    fn write_marks(self, mask: u64, base: u32, out: &mut [u32; CHUNK]) {
        // SAFETY: `self` proves AVX-512, and each store covers one of the sixteen positions that `out` is split into.
        unsafe {
            let (indexes, base) =
                (_mm512_loadu_si512(INDEXES.as_ptr().cast()), _mm512_set1_epi32(base as i32));
            let mut found = _mm512_maskz_compress_epi8(mask, indexes);
            for (step, out) in (1..).zip(out.as_chunks_mut::<16>().0) {
                let positions =
                    _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(found)), base);
                _mm512_storeu_si512(out.as_mut_ptr().cast(), positions);
                if mask.count_ones() <= 16 * step && step < 4 {
                    return;
                }
                found = _mm512_alignr_epi32::<4>(found, found);
            }
        }
        // The Bochs emulator compresses a full mask to zeros.
        if mask == u64::MAX {
            *out = std::array::from_fn(|index| base + index as u32);
        }
    }

    #[inline(always)]
    unsafe fn gather(self, address: impl Fn(usize) -> *const u8) -> Vector {
        // SAFETY: `self` proves AVX-512, and the caller vouches for the addresses.
        unsafe {
            let low = _mm256_loadu2_m128i(address(1).cast(), address(0).cast());
            let high = _mm256_loadu2_m128i(address(3).cast(), address(2).cast());
            Vector(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high))
        }
    }
}

operators!(Vector: Add add _mm512_add_epi32, Sub sub _mm512_sub_epi32, Mul mul _mm512_mullo_epi32);
operators!(Vector: BitAnd bitand _mm512_and_si512, BitOr bitor _mm512_or_si512, BitXor bitxor _mm512_xor_si512);

impl Lanes for Vector {
    methods! {
        fn without(self, other: Self) -> Self {
            Self(_mm512_andnot_si512(other.0, self.0))
        }
        fn select(self, chosen: Self, other: Self) -> Self {
            Self(_mm512_mask_blend_epi8(_mm512_movepi8_mask(self.0), other.0, chosen.0))
        }
        fn shift_right(self, bits: u32) -> Self {
            Self(_mm512_srl_epi32(self.0, _mm_cvtsi32_si128(bits as i32)))
        }
        fn equals(self, other: Self) -> Self {
            Self(_mm512_movm_epi32(_mm512_cmpeq_epi32_mask(self.0, other.0)))
        }
        fn exceeds(self, other: Self) -> Self {
            Self(_mm512_movm_epi32(_mm512_cmpgt_epi32_mask(self.0, other.0)))
        }
        fn signs(self) -> u64 {
            _mm512_movepi32_mask(self.0).into()
        }
        fn is_zero(self) -> bool {
            _mm512_test_epi32_mask(self.0, self.0) == 0
        }
        fn interleave(self, other: Self) -> [Self; 2] {
            [Self(_mm512_unpacklo_epi32(self.0, other.0)), Self(_mm512_unpackhi_epi32(self.0, other.0))]
        }
        fn interleave_words(self, other: Self) -> [Self; 2] {
            [Self(_mm512_unpacklo_epi64(self.0, other.0)), Self(_mm512_unpackhi_epi64(self.0, other.0))]
        }
        fn narrow(self, other: Self) -> Self {
            Self(_mm512_packs_epi32(self.0, other.0))
        }
        fn shuffle(self, indexes: Self) -> Self {
            Self(_mm512_shuffle_epi8(self.0, indexes.0))
        }
        fn bytes_equal(self, other: Self) -> Self {
            Self(_mm512_movm_epi8(_mm512_cmpeq_epi8_mask(self.0, other.0)))
        }
        fn bytes_exceed(self, other: Self) -> Self {
            Self(_mm512_movm_epi8(_mm512_cmpgt_epi8_mask(self.0, other.0)))
        }
        fn least_bytes(self, other: Self) -> Self {
            Self(_mm512_min_epu8(self.0, other.0))
        }
        fn add_words(self, other: Self) -> Self {
            Self(_mm512_add_epi64(self.0, other.0))
        }
        fn byte_distance(self, other: Self) -> Self {
            Self(_mm512_sad_epu8(self.0, other.0))
        }
        fn weigh_bytes(self, weights: Self) -> Self {
            Self(_mm512_maddubs_epi16(self.0, weights.0))
        }
        fn weigh_shorts(self, weights: Self) -> Self {
            Self(_mm512_madd_epi16(self.0, weights.0))
        }
        fn store(self, out: &mut [u32]) {
            _mm512_storeu_si512(out[..16].as_mut_ptr().cast(), self.0)
        }
    }
}

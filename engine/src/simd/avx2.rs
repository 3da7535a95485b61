//! AVX2: eight lanes.

use std::arch::x86_64::*;

use super::de_bruijn;
use super::vector::{
    Block, ByteSet, CHUNK, Lanes, MAX_LANES, STRIDE, Simd, Statistics, methods, opaque, operators,
    write_stride,
};

#[derive(Clone, Copy)]
pub struct Avx2 {
    has_fast_pext: bool,
}

#[derive(Clone, Copy)]
pub struct Vector(__m256i);

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("pclmulqdq")
            && is_x86_feature_detected!("popcnt");
        present.then(|| Self { has_fast_pext: de_bruijn::has_fast_pext() })
    }

    /// Makes the kernel behave as on a CPU whose PEXT and PDEP are slow.
    #[cfg(test)]
    pub fn without_fast_pext(self) -> Self {
        Self { has_fast_pext: false }
    }

    methods! {
        fn halves(self, chunk: &[u8; CHUNK]) -> [__m256i; 2] {
            [_mm256_loadu_si256(chunk.as_ptr().cast()), _mm256_loadu_si256(chunk.as_ptr().add(32).cast())]
        }
        fn bits_in_set(self, text: __m256i, set: &ByteSet) -> __m256i {
            let highs = _mm256_and_si256(_mm256_srli_epi16::<4>(text), _mm256_set1_epi8(15));
            _mm256_and_si256(_mm256_shuffle_epi8(self.repeat(set.0).0, text), _mm256_shuffle_epi8(self.repeat(ByteSet::BITS).0, highs))
        }
        fn equal_bytes(self, a: [__m256i; 2], b: [__m256i; 2]) -> u64 {
            let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(a[0], b[0]));
            let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(a[1], b[1]));
            opaque(u64::from(low as u32) | u64::from(high as u32) << 32)
        }
    }
}

impl Simd for Avx2 {
    const LANES: usize = 8;
    type Lanes = Vector;

    methods! {
        fn matches(self, chunk: &[u8; CHUNK], byte: u8) -> u64 {
            self.equal_bytes(self.halves(chunk), [_mm256_set1_epi8(byte as i8); 2])
        }
        fn members(self, chunk: &[u8; CHUNK], set: &ByteSet) -> u64 {
            let [low, high] = self.halves(chunk);
            !self.equal_bytes([self.bits_in_set(low, set), self.bits_in_set(high, set)], [_mm256_setzero_si256(); 2])
        }
        fn near_members(self, chunk: &[u8; CHUNK], set: &ByteSet) -> u32 {
            let others = _mm256_cmpeq_epi8(self.bits_in_set(self.halves(chunk)[0], set), _mm256_setzero_si256());
            !_mm256_movemask_epi8(others) as u32
        }
        fn load_bytes(self, bytes: &[u8]) -> Vector {
            Vector(_mm256_loadu_si256(bytes[..32].as_ptr().cast()))
        }
        fn mask_of(self, test: impl Fn(usize) -> Vector) -> u64 {
            opaque(u64::from(_mm256_movemask_epi8(test(0).0) as u32) | u64::from(_mm256_movemask_epi8(test(32).0) as u32) << 32)
        }
        fn non_ascii(self, chunk: &[u8; CHUNK]) -> u64 {
            let [low, high] = self.halves(chunk);
            opaque(u64::from(_mm256_movemask_epi8(low) as u32) | u64::from(_mm256_movemask_epi8(high) as u32) << 32)
        }
        fn deposit_bits(self, ranks: u64, mask: u64) -> Option<u64> {
            if self.has_fast_pext { Some(_pdep_u64(ranks, mask)) } else { None }
        }
        fn prefix_parity(self, mask: u64) -> u64 {
            _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(mask as i64), _mm_set1_epi8(-1))) as u64
        }
        fn splat(self, value: u32) -> Vector {
            Vector(_mm256_set1_epi32(value as i32))
        }
        fn repeat(self, block: Block) -> Vector {
            Vector(_mm256_broadcastsi128_si256(_mm_loadu_si128(block.as_ptr().cast())))
        }
        fn load(self, values: &[u32]) -> Vector {
            Vector(_mm256_loadu_si256(values[..8].as_ptr().cast()))
        }
        fn widen(self, positions: &[u16; MAX_LANES]) -> Vector {
            Vector(_mm256_cvtepu16_epi32(_mm_loadu_si128(positions.as_ptr().cast())))
        }
        fn encode_positions(self, masks: [u64; STRIDE], base: u16, out: &mut [u16; STRIDE * CHUNK]) -> usize {
            if self.has_fast_pext { de_bruijn::encode(masks, base, out) } else { write_stride(self, masks, base, out) }
        }
        fn decode_positions(self, positions: &mut [u16; MAX_LANES]) {
            if self.has_fast_pext {
                de_bruijn::decode(positions)
            }
        }
        fn accumulate(self, total: &mut Statistics, delta: u64) {
            let (old, delta) = (_mm_load_si128(total.0.as_ptr().cast()), _mm_set1_epi64x(delta as i64));
            let new = _mm_blend_epi32::<0b1100>(_mm_add_epi64(old, delta), _mm_max_epu32(old, delta));
            _mm_store_si128(total.0.as_mut_ptr().cast(), new)
        }
    }

    #[inline(always)]
    fn differences(self, a: &[u8; CHUNK], b: &[u8; CHUNK]) -> u64 {
        !self.equal_bytes(self.halves(a), self.halves(b))
    }

    #[inline(always)]
    unsafe fn gather(self, address: impl Fn(usize) -> *const u8) -> Vector {
        // SAFETY: `self` proves AVX2, and the caller vouches for the addresses.
        Vector(unsafe { _mm256_loadu2_m128i(address(1).cast(), address(0).cast()) })
    }
}

operators!(Vector: Add add _mm256_add_epi32, Sub sub _mm256_sub_epi32, Mul mul _mm256_mullo_epi32);
operators!(Vector: BitAnd bitand _mm256_and_si256, BitOr bitor _mm256_or_si256, BitXor bitxor _mm256_xor_si256);

impl Lanes for Vector {
    methods! {
        fn without(self, other: Self) -> Self {
            Self(_mm256_andnot_si256(other.0, self.0))
        }
        fn select(self, chosen: Self, other: Self) -> Self {
            Self(_mm256_blendv_epi8(other.0, chosen.0, self.0))
        }
        fn shift_right(self, bits: u32) -> Self {
            Self(_mm256_srl_epi32(self.0, _mm_cvtsi32_si128(bits as i32)))
        }
        fn equals(self, other: Self) -> Self {
            Self(_mm256_cmpeq_epi32(self.0, other.0))
        }
        fn exceeds(self, other: Self) -> Self {
            Self(_mm256_cmpgt_epi32(self.0, other.0))
        }
        fn signs(self) -> u64 {
            opaque(_mm256_movemask_ps(_mm256_castsi256_ps(self.0)) as u64)
        }
        fn is_zero(self) -> bool {
            _mm256_testz_si256(self.0, self.0) != 0
        }
        fn interleave(self, other: Self) -> [Self; 2] {
            [Self(_mm256_unpacklo_epi32(self.0, other.0)), Self(_mm256_unpackhi_epi32(self.0, other.0))]
        }
        fn interleave_words(self, other: Self) -> [Self; 2] {
            [Self(_mm256_unpacklo_epi64(self.0, other.0)), Self(_mm256_unpackhi_epi64(self.0, other.0))]
        }
        fn narrow(self, other: Self) -> Self {
            Self(_mm256_packs_epi32(self.0, other.0))
        }
        fn shuffle(self, indexes: Self) -> Self {
            Self(_mm256_shuffle_epi8(self.0, indexes.0))
        }
        fn bytes_equal(self, other: Self) -> Self {
            Self(_mm256_cmpeq_epi8(self.0, other.0))
        }
        fn bytes_exceed(self, other: Self) -> Self {
            Self(_mm256_cmpgt_epi8(self.0, other.0))
        }
        fn least_bytes(self, other: Self) -> Self {
            Self(_mm256_min_epu8(self.0, other.0))
        }
        fn add_words(self, other: Self) -> Self {
            Self(_mm256_add_epi64(self.0, other.0))
        }
        fn byte_distance(self, other: Self) -> Self {
            Self(_mm256_sad_epu8(self.0, other.0))
        }
        fn weigh_bytes(self, weights: Self) -> Self {
            Self(_mm256_maddubs_epi16(self.0, weights.0))
        }
        fn weigh_shorts(self, weights: Self) -> Self {
            Self(_mm256_madd_epi16(self.0, weights.0))
        }
        fn store(self, out: &mut [u32]) {
            _mm256_storeu_si256(out[..8].as_mut_ptr().cast(), self.0)
        }
    }
}

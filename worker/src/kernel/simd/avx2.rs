//! AVX2: four lanes.

use std::arch::x86_64::*;

use super::{CHUNK, Lanes, MAX_LANES, Routine, Simd, Statistics, methods, operators};

#[derive(Clone, Copy)]
pub struct Avx2(());

#[derive(Clone, Copy)]
pub struct Vector(__m256i);

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }

    pub fn run<R: Routine>(self, routine: R) -> R::Output {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn enabled<R: Routine>(simd: Avx2, routine: R) -> R::Output {
            routine.run(simd)
        }
        // SAFETY: `detect` found these features.
        unsafe { enabled(self, routine) }
    }

    methods! {
        fn halves(self, chunk: &[u8; CHUNK]) -> [__m256i; 2] {
            [_mm256_loadu_si256(chunk.as_ptr().cast()), _mm256_loadu_si256(chunk.as_ptr().add(32).cast())]
        }
        fn equal_bytes(self, a: [__m256i; 2], b: [__m256i; 2]) -> u64 {
            let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(a[0], b[0]));
            let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(a[1], b[1]));
            u64::from(low as u32) | u64::from(high as u32) << 32
        }
    }
}

impl Simd for Avx2 {
    const LANES: usize = 4;
    type Lanes = Vector;

    methods! {
        fn matches(self, chunk: &[u8; CHUNK], byte: u8) -> u64 {
            self.equal_bytes(self.halves(chunk), [_mm256_set1_epi8(byte as i8); 2])
        }
        fn prefetch(self, address: *const u8) {
            _mm_prefetch::<_MM_HINT_T0>(address.cast())
        }
        fn prefetch_input(self, address: *const u8) {
            _mm_prefetch::<_MM_HINT_NTA>(address.cast())
        }
        fn splat(self, word: u64) -> Vector {
            Vector(_mm256_set1_epi64x(word as i64))
        }
        fn load(self, words: &[u64; MAX_LANES]) -> Vector {
            Vector(_mm256_loadu_si256(words.as_ptr().cast()))
        }
        fn widen(self, positions: &[u16; MAX_LANES]) -> Vector {
            Vector(_mm256_cvtepu16_epi64(_mm_loadl_epi64(positions.as_ptr().cast())))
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
    unsafe fn gather(self, base: *const u8, offsets: &[usize]) -> (Vector, Vector) {
        let at = |lane: usize| base.wrapping_add(offsets[lane]).cast();
        // SAFETY: `self` proves AVX2, and the caller vouches for the addresses.
        unsafe {
            let (even, odd) =
                (_mm256_loadu2_m128i(at(2), at(0)), _mm256_loadu2_m128i(at(3), at(1)));
            (Vector(_mm256_unpacklo_epi64(even, odd)), Vector(_mm256_unpackhi_epi64(even, odd)))
        }
    }
}

operators!(Vector: Add add _mm256_add_epi64, Sub sub _mm256_sub_epi64);
operators!(Vector: BitAnd bitand _mm256_and_si256, BitOr bitor _mm256_or_si256, BitXor bitxor _mm256_xor_si256);

impl Lanes for Vector {
    methods! {
        fn without(self, other: Self) -> Self {
            Self(_mm256_andnot_si256(other.0, self.0))
        }
        fn shift_left(self, bits: Self) -> Self {
            Self(_mm256_sllv_epi64(self.0, bits.0))
        }
        fn shift_right(self, bits: Self) -> Self {
            Self(_mm256_srlv_epi64(self.0, bits.0))
        }
        fn equals(self, other: Self) -> Self {
            Self(_mm256_cmpeq_epi64(self.0, other.0))
        }
        fn multiply_halves(self, other: Self) -> Self {
            Self(_mm256_mul_epu32(self.0, other.0))
        }
        fn reverse_bytes(self) -> Self {
            let order = _mm_set_epi8(8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7);
            Self(_mm256_shuffle_epi8(self.0, _mm256_broadcastsi128_si256(order)))
        }
        fn bytes_equal(self, other: Self) -> Self {
            Self(_mm256_cmpeq_epi8(self.0, other.0))
        }
        fn bytes_over(self, limits: Self) -> Self {
            Self(_mm256_subs_epu8(self.0, limits.0))
        }
        fn sum_bytes(self) -> Self {
            Self(_mm256_sad_epu8(self.0, _mm256_setzero_si256()))
        }
        fn weigh_bytes(self, weights: Self) -> Self {
            Self(_mm256_maddubs_epi16(self.0, weights.0))
        }
        fn weigh_words(self, weights: Self) -> Self {
            Self(_mm256_madd_epi16(self.0, weights.0))
        }
        fn nonzero(self) -> u64 {
            let zero = _mm256_cmpeq_epi64(self.0, _mm256_setzero_si256());
            _mm256_movemask_pd(_mm256_castsi256_pd(zero)) as u64 ^ 0b1111
        }
        fn store(self, out: &mut [u64; MAX_LANES]) {
            _mm256_storeu_si256(out.as_mut_ptr().cast(), self.0)
        }
    }
}

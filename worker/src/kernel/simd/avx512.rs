//! AVX-512 with VBMI2 (Ice Lake, Zen 4 and later): eight lanes.

use std::arch::x86_64::*;

use super::avx2::Avx2;
use super::{CHUNK, Lanes, MAX_LANES, Routine, Simd, Statistics, methods, operators};

#[derive(Clone, Copy)]
pub struct Avx512 {
    narrower: Avx2,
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
        Avx2::detect().filter(|_| present).map(|narrower| Self { narrower, first_word: 1 })
    }

    pub fn run<R: Routine>(self, routine: R) -> R::Output {
        #[target_feature(
            enable = "avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,popcnt"
        )]
        fn enabled<R: Routine>(simd: Avx512, routine: R) -> R::Output {
            routine.run(simd)
        }
        // SAFETY: `detect` found these features.
        unsafe { enabled(self, routine) }
    }
}

impl Simd for Avx512 {
    const LANES: usize = 8;
    type Lanes = Vector;

    methods! {
        fn matches(self, chunk: &[u8; CHUNK], byte: u8) -> u64 {
            _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(chunk.as_ptr().cast()), _mm512_set1_epi8(byte as i8))
        }
        fn differences(self, a: &[u8; CHUNK], b: &[u8; CHUNK]) -> u64 {
            _mm512_cmpneq_epi8_mask(_mm512_loadu_si512(a.as_ptr().cast()), _mm512_loadu_si512(b.as_ptr().cast()))
        }
        fn accumulate(self, total: &mut Statistics, delta: u64) {
            let (old, delta) = (_mm_load_si128(total.0.as_ptr().cast()), _mm_set1_epi64x(delta as i64));
            let new = _mm_mask_add_epi64(_mm_max_epu32(old, delta), self.first_word, old, delta);
            _mm_store_si128(total.0.as_mut_ptr().cast(), new)
        }
        fn splat(self, word: u64) -> Vector {
            Vector(_mm512_set1_epi64(word as i64))
        }
        fn load(self, words: &[u64; MAX_LANES]) -> Vector {
            Vector(_mm512_loadu_si512(words.as_ptr().cast()))
        }
        fn widen(self, positions: &[u16; MAX_LANES]) -> Vector {
            Vector(_mm512_cvtepu16_epi64(_mm_loadu_si128(positions.as_ptr().cast())))
        }
    }

    #[inline(always)]
    fn write_positions<const USUAL: usize>(self, mask: u64, base: u16, out: &mut [u16; CHUNK]) {
        // SAFETY: `self` proves AVX-512, and the stores cover at most the 128 bytes of `out`.
        unsafe {
            let found =
                _mm512_maskz_compress_epi8(mask, _mm512_loadu_si512(INDEXES.as_ptr().cast()));
            if USUAL <= 8 && mask.count_ones() <= 16 {
                let first = _mm256_cvtepu8_epi16(_mm512_castsi512_si128(found));
                return _mm256_storeu_si256(
                    out.as_mut_ptr().cast(),
                    _mm256_add_epi16(first, _mm256_set1_epi16(base as i16)),
                );
            }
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
    unsafe fn gather(self, base: *const u8, offsets: &[usize]) -> (Vector, Vector) {
        let at = |lane: usize| base.wrapping_add(offsets[lane]).cast();
        // SAFETY: `self` proves AVX-512, and the caller vouches for the addresses.
        unsafe {
            let even = _mm512_castsi256_si512(_mm256_loadu2_m128i(at(2), at(0)));
            let even = _mm512_inserti64x4::<1>(even, _mm256_loadu2_m128i(at(6), at(4)));
            let odd = _mm512_castsi256_si512(_mm256_loadu2_m128i(at(3), at(1)));
            let odd = _mm512_inserti64x4::<1>(odd, _mm256_loadu2_m128i(at(7), at(5)));
            (Vector(_mm512_unpacklo_epi64(even, odd)), Vector(_mm512_unpackhi_epi64(even, odd)))
        }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        self.narrower.prefetch(address);
    }

    #[inline(always)]
    fn prefetch_input(self, address: *const u8) {
        self.narrower.prefetch_input(address);
    }
}

operators!(Vector: Add add _mm512_add_epi64, Sub sub _mm512_sub_epi64);
operators!(Vector: BitAnd bitand _mm512_and_si512, BitOr bitor _mm512_or_si512, BitXor bitxor _mm512_xor_si512);

impl Lanes for Vector {
    methods! {
        fn without(self, other: Self) -> Self {
            Self(_mm512_andnot_si512(other.0, self.0))
        }
        fn shift_left(self, bits: Self) -> Self {
            Self(_mm512_sllv_epi64(self.0, bits.0))
        }
        fn shift_right(self, bits: Self) -> Self {
            Self(_mm512_srlv_epi64(self.0, bits.0))
        }
        fn equals(self, other: Self) -> Self {
            Self(_mm512_movm_epi64(_mm512_cmpeq_epi64_mask(self.0, other.0)))
        }
        fn multiply_halves(self, other: Self) -> Self {
            Self(_mm512_mul_epu32(self.0, other.0))
        }
        fn reverse_bytes(self) -> Self {
            let order = _mm_set_epi8(8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7);
            Self(_mm512_shuffle_epi8(self.0, _mm512_broadcast_i32x4(order)))
        }
        fn bytes_equal(self, other: Self) -> Self {
            Self(_mm512_movm_epi8(_mm512_cmpeq_epi8_mask(self.0, other.0)))
        }
        fn bytes_over(self, limits: Self) -> Self {
            Self(_mm512_subs_epu8(self.0, limits.0))
        }
        fn sum_bytes(self) -> Self {
            Self(_mm512_sad_epu8(self.0, _mm512_setzero_si512()))
        }
        fn weigh_bytes(self, weights: Self) -> Self {
            Self(_mm512_maddubs_epi16(self.0, weights.0))
        }
        fn weigh_words(self, weights: Self) -> Self {
            Self(_mm512_madd_epi16(self.0, weights.0))
        }
        fn nonzero(self) -> u64 {
            _mm512_test_epi64_mask(self.0, self.0).into()
        }
        fn store(self, out: &mut [u64; MAX_LANES]) {
            _mm512_storeu_si512(out.as_mut_ptr().cast(), self.0)
        }
    }
}

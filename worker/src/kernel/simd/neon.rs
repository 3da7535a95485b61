//! NEON: two lanes.

use std::arch::aarch64::*;

use super::{CHUNK, Lanes, MAX_LANES, Routine, Simd, Statistics, methods, operators};

#[derive(Clone, Copy)]
pub struct Neon(());

#[derive(Clone, Copy)]
pub struct Vector(uint64x2_t);

impl Neon {
    pub fn detect() -> Option<Self> {
        std::arch::is_aarch64_feature_detected!("neon").then_some(Self(()))
    }

    pub fn run<R: Routine>(self, routine: R) -> R::Output {
        routine.run(self)
    }

    methods! {
        fn equal_bytes(self, a: uint8x16x4_t, b: uint8x16x4_t) -> u64 {
            // There is no movemask: give each byte its bit, and add neighbours three times over.
            let bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
            let hits = |a, b| vandq_u8(vceqq_u8(a, b), bits);
            let sums = vpaddq_u8(vpaddq_u8(hits(a.0, b.0), hits(a.1, b.1)), vpaddq_u8(hits(a.2, b.2), hits(a.3, b.3)));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
        }
    }
}

impl Simd for Neon {
    const LANES: usize = 2;
    type Lanes = Vector;

    methods! {
        fn matches(self, chunk: &[u8; CHUNK], byte: u8) -> u64 {
            let byte = vdupq_n_u8(byte);
            self.equal_bytes(vld1q_u8_x4(chunk.as_ptr()), uint8x16x4_t(byte, byte, byte, byte))
        }
        fn differences(self, a: &[u8; CHUNK], b: &[u8; CHUNK]) -> u64 {
            !self.equal_bytes(vld1q_u8_x4(a.as_ptr()), vld1q_u8_x4(b.as_ptr()))
        }
        fn prefetch(self, address: *const u8) {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
        }
        fn prefetch_input(self, address: *const u8) {
            std::arch::asm!("prfm pldl1strm, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
        }
        fn splat(self, word: u64) -> Vector {
            Vector(vdupq_n_u64(word))
        }
        fn load(self, words: &[u64; MAX_LANES]) -> Vector {
            Vector(vld1q_u64(words.as_ptr()))
        }
        fn widen(self, positions: &[u16; MAX_LANES]) -> Vector {
            Vector(vmovl_u32(vget_low_u32(vmovl_u16(vld1_u16(positions.as_ptr())))))
        }
        fn accumulate(self, total: &mut Statistics, delta: u64) {
            let (old, delta) = (vld1q_u64(total.0.as_ptr()), vdupq_n_u64(delta));
            let maxima = vreinterpretq_u64_u32(vmaxq_u32(vreinterpretq_u32_u64(old), vreinterpretq_u32_u64(delta)));
            vst1q_u64(total.0.as_mut_ptr(), vcopyq_laneq_u64::<0, 0>(maxima, vaddq_u64(old, delta)))
        }
    }

    #[inline(always)]
    unsafe fn gather(self, base: *const u8, offsets: &[usize]) -> (Vector, Vector) {
        // SAFETY: `self` proves NEON, and the caller vouches for the addresses.
        unsafe {
            let at = |lane: usize| vreinterpretq_u64_u8(vld1q_u8(base.wrapping_add(offsets[lane])));
            let (first, second) = (at(0), at(1));
            (Vector(vzip1q_u64(first, second)), Vector(vzip2q_u64(first, second)))
        }
    }
}

operators!(Vector: Add add vaddq_u64, Sub sub vsubq_u64, BitAnd bitand vandq_u64, BitOr bitor vorrq_u64, BitXor bitxor veorq_u64);

impl Vector {
    methods! {
        fn bytes(self) -> uint8x16_t {
            vreinterpretq_u8_u64(self.0)
        }
        fn as_shift(self) -> int64x2_t {
            // A shift reads only the count's low byte, as a signed number.
            let most = vdupq_n_u64(64);
            vreinterpretq_s64_u64(vbslq_u64(vcltq_u64(self.0, most), self.0, most))
        }
    }
}

impl Lanes for Vector {
    methods! {
        fn without(self, other: Self) -> Self {
            Self(vbicq_u64(self.0, other.0))
        }
        fn shift_left(self, bits: Self) -> Self {
            Self(vshlq_u64(self.0, bits.as_shift()))
        }
        fn shift_right(self, bits: Self) -> Self {
            Self(vshlq_u64(self.0, vnegq_s64(bits.as_shift())))
        }
        fn equals(self, other: Self) -> Self {
            Self(vceqq_u64(self.0, other.0))
        }
        fn multiply_halves(self, other: Self) -> Self {
            Self(vmull_u32(vmovn_u64(self.0), vmovn_u64(other.0)))
        }
        fn reverse_bytes(self) -> Self {
            Self(vreinterpretq_u64_u8(vrev64q_u8(self.bytes())))
        }
        fn bytes_equal(self, other: Self) -> Self {
            Self(vreinterpretq_u64_u8(vceqq_u8(self.bytes(), other.bytes())))
        }
        fn bytes_over(self, limits: Self) -> Self {
            Self(vreinterpretq_u64_u8(vqsubq_u8(self.bytes(), limits.bytes())))
        }
        fn sum_bytes(self) -> Self {
            Self(vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(self.bytes()))))
        }
        fn weigh_bytes(self, weights: Self) -> Self {
            Self(vreinterpretq_u64_u16(vpaddlq_u8(vmulq_u8(self.bytes(), weights.bytes()))))
        }
        fn weigh_words(self, weights: Self) -> Self {
            let (words, weights) = (vreinterpretq_u16_u64(self.0), vreinterpretq_u16_u64(weights.0));
            let low = vmull_u16(vget_low_u16(words), vget_low_u16(weights));
            Self(vreinterpretq_u64_u32(vpaddq_u32(low, vmull_high_u16(words, weights))))
        }
        fn nonzero(self) -> u64 {
            vaddvq_u64(vandq_u64(vtstq_u64(self.0, self.0), vcombine_u64(vcreate_u64(1), vcreate_u64(2))))
        }
        fn store(self, out: &mut [u64; MAX_LANES]) {
            vst1q_u64(out.as_mut_ptr(), self.0)
        }
    }
}

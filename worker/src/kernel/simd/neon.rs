//! NEON: two lanes.

use std::arch::aarch64::*;

use super::{CHUNK, Lanes, MAX_LANES, Pair, Routine, Simd, methods, operators};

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
}

impl Simd for Neon {
    const LANES: usize = 2;
    type Lanes = Vector;

    methods! {
        fn matches(self, chunk: &[u8; CHUNK], byte: u8) -> u64 {
            // There is no movemask: give each byte its bit, and add neighbours three times over.
            let (quarters, bits) = (vld1q_u8_x4(chunk.as_ptr()), vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201)));
            let hits = |quarter| vandq_u8(vceqq_u8(quarter, vdupq_n_u8(byte)), bits);
            let sums = vpaddq_u8(vpaddq_u8(hits(quarters.0), hits(quarters.1)), vpaddq_u8(hits(quarters.2), hits(quarters.3)));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
        }
        fn prefetch(self, address: *const u8) {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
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
        fn pairs_equal(self, a: &Pair, b: &Pair) -> bool {
            vmaxvq_u32(vreinterpretq_u32_u64(veorq_u64(vld1q_u64(a.0.as_ptr()), vld1q_u64(b.0.as_ptr())))) == 0
        }
        fn accumulate(self, total: &mut Pair, delta: &Pair) {
            let (old, delta) = (vld1q_u64(total.0.as_ptr()), vld1q_u64(delta.0.as_ptr()));
            let maxima = vreinterpretq_u64_u32(vmaxq_u32(vreinterpretq_u32_u64(old), vreinterpretq_u32_u64(delta)));
            vst1q_u64(total.0.as_mut_ptr(), vcopyq_laneq_u64::<0, 0>(maxima, vaddq_u64(old, delta)))
        }
    }

    #[inline(always)]
    unsafe fn gather(self, base: *const u8, offsets: &[u16; MAX_LANES]) -> (Vector, Vector) {
        // SAFETY: `self` proves NEON, and the caller vouches for the addresses.
        unsafe {
            let at = |lane: usize| {
                vreinterpretq_u64_u8(vld1q_u8(base.wrapping_add(offsets[lane].into())))
            };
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
        fn weigh(self, bytes: Self, words: Self) -> Self {
            let twos = vpaddlq_u8(vmulq_u8(self.bytes(), bytes.bytes()));
            Self(vreinterpretq_u64_u32(vpaddlq_u16(vmulq_u16(twos, vreinterpretq_u16_u64(words.0)))))
        }
        fn nonzero(self) -> u64 {
            vaddvq_u64(vandq_u64(vtstq_u64(self.0, self.0), vcombine_u64(vcreate_u64(1), vcreate_u64(2))))
        }
        fn store(self, out: &mut [u64; MAX_LANES]) {
            vst1q_u64(out.as_mut_ptr(), self.0)
        }
        fn store_pairs(self, second: Self, out: &mut [Pair; MAX_LANES]) {
            vst2q_u64(out.as_mut_ptr().cast(), uint64x2x2_t(self.0, second.0))
        }
    }
}

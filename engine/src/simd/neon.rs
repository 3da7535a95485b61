//! NEON: four lanes.

use std::arch::aarch64::*;

use super::vector::{
    Block, ByteSet, CHUNK, Lanes, MAX_LANES, Simd, Statistics, methods, operators,
};

#[derive(Clone, Copy)]
pub struct Neon(());

#[derive(Clone, Copy)]
pub struct Vector(uint32x4_t);

impl Neon {
    pub fn detect() -> Option<Self> {
        std::arch::is_aarch64_feature_detected!("neon").then_some(Self(()))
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
    const LANES: usize = 4;
    type Lanes = Vector;

    methods! {
        fn matches(self, chunk: &[u8; CHUNK], byte: u8) -> u64 {
            let byte = vdupq_n_u8(byte);
            self.equal_bytes(vld1q_u8_x4(chunk.as_ptr()), uint8x16x4_t(byte, byte, byte, byte))
        }
        fn members(self, chunk: &[u8; CHUNK], set: &ByteSet) -> u64 {
            let (text, zero) = (vld1q_u8_x4(chunk.as_ptr()), vdupq_n_u8(0));
            let (lows, highs) = (vld1q_u8(set.0.as_ptr()), vld1q_u8(ByteSet::BITS.as_ptr()));
            let bits = |text| vandq_u8(vqtbl1q_u8(lows, vandq_u8(text, vdupq_n_u8(15))), vqtbl1q_u8(highs, vshrq_n_u8::<4>(text)));
            !self.equal_bytes(uint8x16x4_t(bits(text.0), bits(text.1), bits(text.2), bits(text.3)), uint8x16x4_t(zero, zero, zero, zero))
        }
        fn load_bytes(self, bytes: &[u8]) -> Vector {
            Vector::of_bytes(vld1q_u8(bytes[..16].as_ptr()))
        }
        fn mask_of(self, test: impl Fn(usize) -> Vector) -> u64 {
            let (passed, ones) = (uint8x16x4_t(test(0).bytes(), test(16).bytes(), test(32).bytes(), test(48).bytes()), vdupq_n_u8(0xff));
            self.equal_bytes(passed, uint8x16x4_t(ones, ones, ones, ones))
        }
        fn non_ascii(self, chunk: &[u8; CHUNK]) -> u64 {
            let (text, top) = (vld1q_u8_x4(chunk.as_ptr()), vdupq_n_u8(0x80));
            let tops = uint8x16x4_t(vandq_u8(text.0, top), vandq_u8(text.1, top), vandq_u8(text.2, top), vandq_u8(text.3, top));
            self.equal_bytes(tops, uint8x16x4_t(top, top, top, top))
        }
        fn differences(self, a: &[u8; CHUNK], b: &[u8; CHUNK]) -> u64 {
            !self.equal_bytes(vld1q_u8_x4(a.as_ptr()), vld1q_u8_x4(b.as_ptr()))
        }
        fn splat(self, value: u32) -> Vector {
            Vector(vdupq_n_u32(value))
        }
        fn repeat(self, block: Block) -> Vector {
            Vector::of_bytes(vld1q_u8(block.as_ptr()))
        }
        fn load(self, values: &[u32]) -> Vector {
            Vector(vld1q_u32(values[..4].as_ptr()))
        }
        fn widen(self, positions: &[u16; MAX_LANES]) -> Vector {
            Vector(vmovl_u16(vld1_u16(positions.as_ptr())))
        }
        fn accumulate(self, total: &mut Statistics, delta: u64) {
            let (old, delta) = (vld1q_u64(total.0.as_ptr()), vdupq_n_u64(delta));
            let maxima = vreinterpretq_u64_u32(vmaxq_u32(vreinterpretq_u32_u64(old), vreinterpretq_u32_u64(delta)));
            vst1q_u64(total.0.as_mut_ptr(), vcopyq_laneq_u64::<0, 0>(maxima, vaddq_u64(old, delta)))
        }
    }

    #[inline(always)]
    unsafe fn gather(self, address: impl Fn(usize) -> *const u8) -> Vector {
        // SAFETY: `self` proves NEON, and the caller vouches for the address.
        Vector::of_bytes(unsafe { vld1q_u8(address(0)) })
    }
}

operators!(Vector: Add add vaddq_u32, Sub sub vsubq_u32, Mul mul vmulq_u32);
operators!(Vector: BitAnd bitand vandq_u32, BitOr bitor vorrq_u32, BitXor bitxor veorq_u32);

impl Vector {
    methods! {
        fn bytes(self) -> uint8x16_t {
            vreinterpretq_u8_u32(self.0)
        }
        fn of_bytes(bytes: uint8x16_t) -> Self {
            Self(vreinterpretq_u32_u8(bytes))
        }
        fn words(self) -> uint64x2_t {
            vreinterpretq_u64_u32(self.0)
        }
        fn of_words(words: uint64x2_t) -> Self {
            Self(vreinterpretq_u32_u64(words))
        }
    }
}

impl Lanes for Vector {
    methods! {
        fn without(self, other: Self) -> Self {
            Self(vbicq_u32(self.0, other.0))
        }
        fn select(self, chosen: Self, other: Self) -> Self {
            Self(vbslq_u32(self.0, chosen.0, other.0))
        }
        fn shift_right(self, bits: u32) -> Self {
            Self(vshlq_u32(self.0, vdupq_n_s32(-(bits as i32))))
        }
        fn equals(self, other: Self) -> Self {
            Self(vceqq_u32(self.0, other.0))
        }
        fn exceeds(self, other: Self) -> Self {
            Self(vcgtq_s32(vreinterpretq_s32_u32(self.0), vreinterpretq_s32_u32(other.0)))
        }
        fn signs(self) -> u64 {
            vaddvq_u32(vshlq_u32(vshrq_n_u32::<31>(self.0), vld1q_s32([0, 1, 2, 3].as_ptr()))).into()
        }
        fn is_zero(self) -> bool {
            vmaxvq_u32(self.0) == 0
        }
        fn interleave(self, other: Self) -> [Self; 2] {
            [Self(vzip1q_u32(self.0, other.0)), Self(vzip2q_u32(self.0, other.0))]
        }
        fn interleave_words(self, other: Self) -> [Self; 2] {
            [Self::of_words(vzip1q_u64(self.words(), other.words())), Self::of_words(vzip2q_u64(self.words(), other.words()))]
        }
        fn narrow(self, other: Self) -> Self {
            Self(vreinterpretq_u32_u16(vuzp1q_u16(vreinterpretq_u16_u32(self.0), vreinterpretq_u16_u32(other.0))))
        }
        fn shuffle(self, indexes: Self) -> Self {
            Self::of_bytes(vqtbl1q_u8(self.bytes(), indexes.bytes()))
        }
        fn look_up(self, text: Self) -> Self {
            Self::of_bytes(vqtbl1q_u8(self.bytes(), vandq_u8(text.bytes(), vdupq_n_u8(0x8f))))
        }
        fn bytes_equal(self, other: Self) -> Self {
            Self::of_bytes(vceqq_u8(self.bytes(), other.bytes()))
        }
        fn bytes_exceed(self, other: Self) -> Self {
            Self::of_bytes(vcgtq_s8(vreinterpretq_s8_u32(self.0), vreinterpretq_s8_u32(other.0)))
        }
        fn least_bytes(self, other: Self) -> Self {
            Self::of_bytes(vminq_u8(self.bytes(), other.bytes()))
        }
        fn add_words(self, other: Self) -> Self {
            Self::of_words(vaddq_u64(self.words(), other.words()))
        }
        fn byte_distance(self, other: Self) -> Self {
            Self::of_words(vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vabdq_u8(self.bytes(), other.bytes())))))
        }
        fn weigh_bytes(self, weights: Self) -> Self {
            Self(vreinterpretq_u32_u16(vpaddlq_u8(vmulq_u8(self.bytes(), weights.bytes()))))
        }
        fn weigh_shorts(self, weights: Self) -> Self {
            let (shorts, weights) = (vreinterpretq_s16_u32(self.0), vreinterpretq_s16_u32(weights.0));
            let low = vmull_s16(vget_low_s16(shorts), vget_low_s16(weights));
            Self(vreinterpretq_u32_s32(vpaddq_s32(low, vmull_high_s16(shorts, weights))))
        }
        fn store(self, out: &mut [u32]) {
            vst1q_u32(out[..4].as_mut_ptr(), self.0)
        }
    }
}

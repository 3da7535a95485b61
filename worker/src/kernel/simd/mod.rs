//! The few vector operations that the kernels are written in, for each instruction set.
//!
//! A value of a [`Simd`] type proves that the CPU has that instruction set, and vectors are made
//! only from such a value. So the operations are safe to call, apart from those on raw pointers.

#[cfg(target_arch = "x86_64")]
pub mod avx2;
#[cfg(target_arch = "x86_64")]
pub mod avx512;
#[cfg(target_arch = "aarch64")]
pub mod neon;

use std::ops::{Add, BitAnd, BitOr, BitXor, Sub};

/// Text is classified this many bytes at a time, one mask bit for each.
pub const CHUNK: usize = 64;

/// No instruction set has more lanes.
pub const MAX_LANES: usize = 8;

/// A sum of words, and the maximum of each of their halves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Statistics(pub [u64; 2]);

/// Code to be compiled once for each instruction set. Its `run` must be `#[inline(always)]`.
pub trait Routine {
    type Output;

    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

pub trait Simd: Copy {
    const LANES: usize;
    type Lanes: Lanes;

    /// A bit for each byte of `chunk` that equals `byte`.
    fn matches(self, chunk: &[u8; CHUNK], byte: u8) -> u64;

    /// A bit for each byte at which two chunks differ.
    fn differences(self, a: &[u8; CHUNK], b: &[u8; CHUNK]) -> u64;

    /// Writes `base` plus the index of each set bit, in order. The rest of `out` is clobbered.
    ///
    /// `USUAL` positions are written without a branch.
    #[inline(always)]
    fn write_positions<const USUAL: usize>(self, mut mask: u64, base: u16, out: &mut [u16; CHUNK]) {
        for step in out.chunks_exact_mut(USUAL) {
            for position in step {
                *position = base.wrapping_add(mask.trailing_zeros() as u16);
                mask &= mask.wrapping_sub(1);
            }
            if mask == 0 {
                break;
            }
        }
    }

    /// A hint. Any address is allowed.
    fn prefetch(self, address: *const u8);

    /// The same for input, which is read once and should not push the tables out of the caches.
    fn prefetch_input(self, address: *const u8);

    fn splat(self, word: u64) -> Self::Lanes;

    /// The first `LANES` words.
    fn load(self, words: &[u64; MAX_LANES]) -> Self::Lanes;

    /// The first `LANES` positions, one in each lane.
    fn widen(self, positions: &[u16; MAX_LANES]) -> Self::Lanes;

    /// Reads 16 bytes for each lane, and returns their first and second words.
    ///
    /// # Safety
    /// 16 bytes at `base + offsets[lane]` must be readable for each lane.
    unsafe fn gather(self, base: *const u8, offsets: &[usize]) -> (Self::Lanes, Self::Lanes);

    fn accumulate(self, total: &mut Statistics, delta: u64);
}

/// A vector of 64-bit lanes.
pub trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    /// `self & !other`.
    fn without(self, other: Self) -> Self;

    /// Shifts each lane by its own count. A count of 64 or more gives zero.
    fn shift_left(self, bits: Self) -> Self;

    /// Shifts each lane by its own count. A count of 64 or more gives zero.
    fn shift_right(self, bits: Self) -> Self;

    /// All ones in the lanes that are equal.
    fn equals(self, other: Self) -> Self;

    /// The full product of the lanes' low halves.
    fn multiply_halves(self, other: Self) -> Self;

    fn reverse_bytes(self) -> Self;

    /// All ones in the bytes that are equal.
    fn bytes_equal(self, other: Self) -> Self;

    /// By how much each byte exceeds its limit.
    fn bytes_over(self, limits: Self) -> Self;

    fn sum_bytes(self) -> Self;

    /// Multiplies bytes by small weights, and adds them in twos.
    fn weigh_bytes(self, weights: Self) -> Self;

    /// Multiplies 16-bit words by small weights, and adds them in twos.
    fn weigh_words(self, weights: Self) -> Self;

    /// A bit for each lane that is not zero.
    fn nonzero(self) -> u64;

    /// Writes the first `LANES` words.
    fn store(self, out: &mut [u64; MAX_LANES]);
}

/// Implements operators for a vector type, whose existence proves its instruction set.
macro_rules! operators {
    ($vector:ident: $($operator:ident $method:ident $intrinsic:ident),*) => {$(
        impl std::ops::$operator for $vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: a vector exists only on a CPU that has its instructions.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    )*};
}

/// Defines methods whose bodies use intrinsics, but touch memory only within their references.
macro_rules! methods {
    ($(fn $name:ident($($parameters:tt)*) $(-> $output:ty)? $body:block)*) => {$(
        #[inline(always)]
        fn $name($($parameters)*) $(-> $output)? {
            // SAFETY: `self` exists only on a CPU that has these instructions, and every pointer
            // comes from a reference to at least as many bytes as are read or written.
            unsafe { $body }
        }
    )*};
}

use {methods, operators};

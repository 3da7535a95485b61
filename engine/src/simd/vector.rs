//! The few vector operations that the kernels are written in, for each instruction set.
//!
//! A value of a [`Simd`] type proves that the CPU has that instruction set, and vectors are made
//! only from such a value. So the operations are safe to call, apart from those on raw pointers.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Sub};

/// Text is classified this many bytes at a time, one mask bit for each.
pub const CHUNK: usize = 64;

/// A short field is looked at this many bytes at a time.
pub const NEAR: usize = 32;

/// The unit of how far ahead a kernel prefetches, if it reads its input in one pass.
pub const PREFETCH_DISTANCE: usize = 2048;

/// Sparse positions are taken from this many chunks at a time.
pub const STRIDE: usize = 4;

/// A vector is a row of blocks, and no operation moves bytes from one block to another.
pub type Block = [u8; 16];
/// A lane has 32 bits.
pub const BLOCK_LANES: usize = 4;
/// No instruction set has more lanes.
pub const MAX_LANES: usize = 16;

/// For each byte, the indexes of its set bits.
static SET_BITS: [[u32; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < table.len() {
        let (mut bits, mut count) = (byte, 0);
        while bits != 0 {
            table[byte][count] = bits.trailing_zeros();
            (bits, count) = (bits & (bits - 1), count + 1);
        }
        byte += 1;
    }
    table
};

/// A sum of words, and the maximum of each of their lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Statistics(pub [u64; 2]);

/// A set of ASCII bytes, as a table indexed by a byte's low nibble. Each entry has a bit for each high nibble.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByteSet(pub(super) Block);

impl ByteSet {
    /// For each high half of a byte, its bit.
    pub(super) const BITS: Block = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];

    pub const fn of(bytes: &[u8]) -> Self {
        Self([0; _]).with(bytes)
    }

    /// Bytes that are not ASCII are left out.
    pub const fn with(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            self.0[(*byte & 15) as usize] |= Self::BITS[(*byte >> 4) as usize];
            bytes = rest;
        }
        self
    }

    /// The other ASCII bytes.
    pub fn complement(self) -> Self {
        Self(self.0.map(|bits| !bits))
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte & 15)] & Self::BITS[usize::from(byte >> 4)] != 0
    }
}

pub trait Simd: Copy {
    const LANES: usize;
    type Lanes: Lanes;

    /// A bit for each byte of `chunk` that equals `byte`.
    fn matches(self, chunk: &[u8; CHUNK], byte: u8) -> u64;

    /// A bit for each byte of `chunk` that is in `set`.
    fn members(self, chunk: &[u8; CHUNK], set: &ByteSet) -> u64;

    /// The same for only the first [`NEAR`] bytes, which takes fewer vectors.
    #[inline(always)]
    fn near_members(self, chunk: &[u8; CHUNK], set: &ByteSet) -> u32 {
        self.members(chunk, set) as u32
    }

    /// A vector of the first bytes.
    fn load_bytes(self, bytes: &[u8]) -> Self::Lanes;

    /// A bit for each byte of a chunk that passes a test. `test` is given where in the chunk a vector starts, and
    /// returns all ones in its bytes that pass, and zeros in the others.
    fn mask_of(self, test: impl Fn(usize) -> Self::Lanes) -> u64;

    /// Whether `byte` is anywhere in a stride.
    #[inline(always)]
    fn holds(self, chunks: &[[u8; CHUNK]; STRIDE], byte: u8) -> bool {
        let (wanted, mut found) = (self.repeat([byte; _]), self.splat(0));
        for bytes in chunks.as_flattened().chunks_exact(Self::LANES * size_of::<u32>()) {
            found = found | self.load_bytes(bytes).bytes_equal(wanted);
        }
        !found.is_zero()
    }

    /// Where the next byte of `set` is, from `at` on, or else the end of the text.
    #[inline(always)]
    fn find(self, text: &[u8], mut at: usize, set: &ByteSet) -> usize {
        while let Some(chunk) = text.get(at..).and_then(<[u8]>::first_chunk) {
            match self.members(chunk, set) {
                0 => at += CHUNK,
                found => return at + found.trailing_zeros() as usize,
            }
        }
        while text.get(at).is_some_and(|&byte| !set.contains(byte)) {
            at += 1;
        }
        at
    }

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

    /// Like [`Self::write_positions`] for bits that are mostly far apart, but in a form that needs
    /// [`Self::decode_positions`]. `base` is a multiple of [`CHUNK`]. Returns how many there are.
    #[inline(always)]
    fn encode_positions(
        self,
        masks: [u64; STRIDE],
        base: u16,
        out: &mut [u16; STRIDE * CHUNK],
    ) -> usize {
        write_stride(self, masks, base, out)
    }

    #[inline(always)]
    fn decode_positions(self, _positions: &mut [u16; MAX_LANES]) {}

    /// Like [`Self::write_positions`] for bits that lie close together. No branch depends on how many there are.
    #[inline(always)]
    fn write_marks(self, mask: u64, base: u32, out: &mut [u32; CHUNK]) {
        let mut base = self.splat(base);
        for (byte, bits) in (0..).zip(mask.to_le_bytes()) {
            let count = mask.unbounded_shl(u64::BITS - u8::BITS * byte).count_ones() as usize;
            for lane in (0..8).step_by(Self::LANES) {
                let indexes = self.load(&SET_BITS[usize::from(bits)][lane..]);
                (base + indexes).store(&mut out[count + lane..]);
            }
            base = base + self.splat(8);
        }
    }

    /// Keeps the `n`th set bit of `mask` if bit `n` of `ranks` is set. `None` where no fast instruction does that.
    #[inline(always)]
    fn deposit_bits(self, _ranks: u64, _mask: u64) -> Option<u64> {
        None
    }

    /// A bit for each byte of `chunk` that is not ASCII.
    fn non_ascii(self, chunk: &[u8; CHUNK]) -> u64;

    /// Sets each bit that has an odd number of set bits at or below it.
    #[inline(always)]
    fn prefix_parity(self, mask: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].iter().fold(mask, |mask, shift| mask ^ mask << shift)
    }

    /// The same value in each lane.
    fn splat(self, value: u32) -> Self::Lanes;

    /// The same bytes in each block.
    fn repeat(self, block: Block) -> Self::Lanes;

    /// The first `LANES` values.
    fn load(self, values: &[u32]) -> Self::Lanes;

    /// The first `LANES` positions, one in each lane.
    fn widen(self, positions: &[u16; MAX_LANES]) -> Self::Lanes;

    /// Reads each block from the address that is given for its index.
    ///
    /// # Safety
    /// Each address must have a readable [`Block`].
    unsafe fn gather(self, address: impl Fn(usize) -> *const u8) -> Self::Lanes;

    /// A vector of the blocks that are given for each index.
    #[inline(always)]
    fn blocks<'a>(self, block: impl Fn(usize) -> &'a Block) -> Self::Lanes {
        // SAFETY: each address comes from a reference to a block.
        unsafe {
            self.gather(
                #[inline(always)]
                |index| block(index).as_ptr(),
            )
        }
    }

    fn accumulate(self, total: &mut Statistics, delta: u64);
}

/// A vector. Its operators and plainly named methods work on lanes; others on bytes, 16-bit
/// shorts or 64-bit words.
pub trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    /// `self & !other`.
    fn without(self, other: Self) -> Self;

    /// The bytes of `chosen` where this mask has ones, and those of `other` where it has zeros.
    fn select(self, chosen: Self, other: Self) -> Self;

    fn shift_right(self, bits: u32) -> Self;

    /// All ones in the lanes that are equal.
    fn equals(self, other: Self) -> Self;

    /// All ones in the lanes that are greater, as signed numbers.
    fn exceeds(self, other: Self) -> Self;

    /// The top bit of each lane.
    fn signs(self) -> u64;

    fn is_zero(self) -> bool;

    /// Takes lanes from each vector in turn: those of each block's first half, and of its second.
    fn interleave(self, other: Self) -> [Self; 2];

    /// The same for words.
    fn interleave_words(self, other: Self) -> [Self; 2];

    /// A block's lanes as shorts, then those of the other's block. Each must be below 2^15.
    fn narrow(self, other: Self) -> Self;

    /// Picks each byte from its block by an index. An index of 128 gives zero.
    fn shuffle(self, indexes: Self) -> Self;

    /// Picks from each block by the low half of each byte of `text`. A byte that is not ASCII gives zero.
    #[inline(always)]
    fn look_up(self, text: Self) -> Self {
        self.shuffle(text)
    }

    fn bytes_equal(self, other: Self) -> Self;

    /// All ones in the bytes that are greater, as signed numbers.
    fn bytes_exceed(self, other: Self) -> Self;

    /// The smaller of each two bytes, as unsigned numbers.
    fn least_bytes(self, other: Self) -> Self;

    fn add_words(self, other: Self) -> Self;

    /// For each word, the sum of the distances between its bytes and the other's.
    fn byte_distance(self, other: Self) -> Self;

    /// Multiplies small bytes by small weights, and adds them in twos.
    fn weigh_bytes(self, weights: Self) -> Self;

    /// Multiplies signed shorts by signed weights, and adds them in twos.
    fn weigh_shorts(self, weights: Self) -> Self;

    /// Writes the first `LANES` values.
    fn store(self, out: &mut [u32]);
}

#[inline(always)]
pub(super) fn write_stride<S: Simd>(
    simd: S,
    masks: [u64; STRIDE],
    base: u16,
    out: &mut [u16; STRIDE * CHUNK],
) -> usize {
    let mut count = 0;
    for (index, mask) in masks.into_iter().enumerate() {
        simd.write_positions::<8>(mask, base + (index * CHUNK) as u16, at_mut(out, count));
        count += mask.count_ones() as usize;
    }
    count
}

/// Keeps a mask in a general register. The compiler otherwise turns work on it into slow work on vectors.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn opaque(mut mask: u64) -> u64 {
    // SAFETY: the assembly is only a comment, and runs no instruction.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) mask, options(pure, nomem, nostack, preserves_flags))
    };
    mask
}

/// The items from `index` on that one operation reads.
#[inline(always)]
pub fn at<T, const N: usize>(items: &[T], index: usize) -> &[T; N] {
    items[index..].first_chunk().expect("a buffer has room for its last vector")
}

#[inline(always)]
pub fn at_mut<T, const N: usize>(items: &mut [T], index: usize) -> &mut [T; N] {
    items[index..].first_chunk_mut().expect("a buffer has room for its last vector")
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

pub(super) use {methods, operators};

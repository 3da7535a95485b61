//! Vector operations, written once for each instruction set, and the choice among those sets.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod count;
#[cfg(target_arch = "x86_64")]
mod de_bruijn;
mod fetch;
mod kernel;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(test)]
mod tests;
mod vector;

pub use fetch::fetch;
pub use kernel::Kernel;
pub use vector::{
    BLOCK_LANES, Block, ByteSet, CHUNK, Lanes, MAX_LANES, PREFETCH_DISTANCE, Routine, STRIDE, Simd,
    Statistics, at, at_mut,
};

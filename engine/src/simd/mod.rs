//! Vector operations, written once for each instruction set, and the choice among those sets.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod checksum;
mod count;
#[cfg(target_arch = "x86_64")]
mod de_bruijn;
mod few;
mod kernel;
#[cfg(target_arch = "aarch64")]
mod neon;
mod routine;
#[cfg(test)]
mod tests;
mod transpose;
mod vector;

#[cfg(target_arch = "x86_64")]
pub use avx2::Avx2;
#[cfg(target_arch = "x86_64")]
pub use avx512::Avx512;
pub use few::FewBytes;
pub use kernel::Kernel;
#[cfg(target_arch = "aarch64")]
pub use neon::Neon;
pub use routine::Routine;
pub(crate) use routine::{own_symbol, vectorized};
pub use transpose::{fold_blocks, load_bytes_at, load_columns, transpose};
pub use vector::{
    BLOCK_LANES, Block, ByteSet, CHUNK, Lanes, MAX_LANES, NEAR, PREFETCH_DISTANCE, STRIDE, Simd,
    Statistics, at, at_mut,
};

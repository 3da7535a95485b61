//! Turns rows into columns. A kernel loads a block for each row, and wants a lane for each in the end.
//!
//! Four vectors hold a vector's worth of rows: block `b` of vector `v` belongs to the row of lane `v` in block `b`.

use super::vector::{BLOCK_LANES, Lanes, Simd};

/// Vector `v` of the result has lane `v` of each row's block.
#[inline(always)]
pub fn transpose<V: Lanes>(rows: [V; BLOCK_LANES]) -> [V; BLOCK_LANES] {
    let (first, second) = (rows[0].interleave(rows[1]), rows[2].interleave(rows[3]));
    let (low, high) = (first[0].interleave_words(second[0]), first[1].interleave_words(second[1]));
    [low[0], low[1], high[0], high[1]]
}

/// Joins the four lanes of each row's block into one, in any order.
#[inline(always)]
pub fn fold_blocks<V: Lanes>(rows: [V; BLOCK_LANES], join: impl Fn(V, V) -> V) -> V {
    let (first, second) = (rows[0].interleave(rows[1]), rows[2].interleave(rows[3]));
    let halves = join(first[0], first[1]).interleave_words(join(second[0], second[1]));
    join(halves[0], halves[1])
}

/// The first four columns of a matrix whose rows are `stride` values apart, for a vector's worth of rows.
#[inline(always)]
pub fn load_columns<S: Simd>(simd: S, matrix: &[u32], stride: u32) -> [S::Lanes; BLOCK_LANES] {
    let stride = stride as usize;
    let first = matrix[..(S::LANES - 1) * stride + BLOCK_LANES].as_ptr();
    let mut rows = [simd.splat(0); BLOCK_LANES];
    for (lane, rows) in rows.iter_mut().enumerate() {
        // SAFETY: the slice above ends with the block of the last row.
        *rows = unsafe {
            simd.gather(
                #[inline(always)]
                |block| first.add((block * BLOCK_LANES + lane) * stride).cast(),
            )
        };
    }
    transpose(rows)
}

/// Replaces each position with the four bytes of `text` there, or with its last four if fewer are left.
#[inline(always)]
pub fn load_bytes_at(text: &[u8], positions: &mut [u32]) {
    let Some(last) = text.len().checked_sub(size_of::<u32>()) else { return };
    // This loop runs in vectors, which spares the next a check of each position.
    let last = u32::try_from(last).unwrap_or(u32::MAX);
    for position in &mut *positions {
        *position = last.min(*position);
    }
    for position in positions {
        // SAFETY: the loop above left four bytes of the text after each position.
        let bytes = unsafe { text.as_ptr().add(*position as usize).cast::<u32>().read_unaligned() };
        *position = u32::from_le(bytes);
    }
}

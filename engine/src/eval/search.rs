//! Looks into one cell, a chunk at a time. No call and no loop over its bytes is needed for a cell of usual length.

use crate::batch::{Cells, RowSet};
use crate::simd::{CHUNK, Simd, at};

/// Ones in the lowest `count` bits, or in all.
#[inline(always)]
pub fn low_bits(count: usize) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

#[inline(always)]
pub fn is_ascii<S: Simd>(simd: S, cells: Cells, row: usize) -> bool {
    let (length, mut start) = (cells.length(row), 0);
    let mut ascii = simd.non_ascii(cells.head(row)).trailing_zeros() as usize;
    while ascii < length - start {
        if ascii < CHUNK {
            return false;
        }
        start += CHUNK;
        ascii = simd.non_ascii(at(cells.padded(row), start)).trailing_zeros() as usize;
    }
    true
}

/// The rows whose cells are ASCII.
#[inline(always)]
pub fn ascii_rows<S: Simd>(simd: S, cells: Cells, rows: RowSet) -> RowSet {
    let mut ascii = rows;
    rows.each(
        #[inline(always)]
        |row| {
            if !is_ascii(simd, cells, row) {
                ascii.remove(row);
            }
        },
    );
    ascii
}

/// Up to a chunk of bytes to look for, some of which may stand for any byte.
///
/// The texts that its methods take are [padded](Cells::padded) cells, and their positions lie within the cell.
pub struct Needle {
    bytes: [u8; CHUNK],
    pub length: usize,
    /// A bit for each byte that must match.
    required: u64,
    /// The first and the last of those. A search compares the rest only where both match.
    anchors: [usize; 2],
}

impl Needle {
    /// `None` if it is too long.
    pub fn of(text: &[u8]) -> Option<Self> {
        Self::with_wildcards(&text.iter().copied().map(Some).collect::<Vec<_>>())
    }

    pub fn with_wildcards(pattern: &[Option<u8>]) -> Option<Self> {
        let (mut bytes, mut required) = ([0; CHUNK], 0u64);
        for (index, (out, byte)) in
            bytes.get_mut(..pattern.len())?.iter_mut().zip(pattern).enumerate()
        {
            *out = byte.unwrap_or(0);
            required |= u64::from(byte.is_some()) << index;
        }
        let anchors = match required {
            0 => [0, 0],
            _ => [required.trailing_zeros() as usize, required.ilog2() as usize],
        };
        Some(Self { bytes, length: pattern.len(), required, anchors })
    }

    /// Whether the needle matches at `position`. The caller must check that it ends within the cell.
    #[inline(always)]
    pub fn is_at<S: Simd>(&self, simd: S, text: &[u8], position: usize) -> bool {
        simd.differences(at(text, position), &self.bytes) & self.required == 0
    }

    /// The start of the first match that lies wholly between `from` and `to`.
    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, text: &[u8], mut from: usize, to: usize) -> Option<usize> {
        let (last, [first_anchor, last_anchor]) = (to.checked_sub(self.length)?, self.anchors);
        if self.required == 0 {
            return (from <= last).then_some(from);
        }
        let (first_byte, last_byte) =
            (self.bytes[first_anchor % CHUNK], self.bytes[last_anchor % CHUNK]);
        while from <= last {
            let mut candidates = simd.matches(at(text, from + first_anchor), first_byte)
                & simd.matches(at(text, from + last_anchor), last_byte)
                & low_bits(last - from + 1);
            while candidates != 0 {
                let position = from + candidates.trailing_zeros() as usize;
                if self.is_at(simd, text, position) {
                    return Some(position);
                }
                candidates &= candidates - 1;
            }
            from += CHUNK;
        }
        None
    }
}

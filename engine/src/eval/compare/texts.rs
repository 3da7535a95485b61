//! Compares a column of text with one text, byte by byte.
//!
//! One vector finds the first byte that differs. If that lies past the end of either text, their lengths decide:
//!
//! ```text
//! cell      /cart       /carts      /car
//! operand   /care       /cart       /cart
//!           t > e       6 > 5       4 < 5
//! ```

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use brc_common::plan::Comparison;

use super::orders::{Orders, UNKNOWN};
use crate::batch::{Cells, ROWS, RowSet, Truths};
use crate::eval::search::low_bits;
use crate::simd::{CHUNK, Kernel, Routine, Simd};

pub fn judge(
    kernel: Kernel,
    comparison: Comparison,
    cells: Cells,
    rows: RowSet,
    operand: &[u8],
) -> Truths {
    let kernel_for_heads = if operand.len() < CHUNK { kernel } else { Kernel::Scalar };
    if matches!(comparison, Comparison::Equal | Comparison::NotEqual)
        && let Some(equal) = kernel_for_heads.run(FindEqual { cells, rows, operand })
    {
        let holds = if comparison == Comparison::Equal { equal } else { rows.without(equal) };
        return Truths { holds, fails: rows.without(holds) };
    }
    let mut orders = Orders([UNKNOWN; _]);
    if kernel_for_heads.run(OrderByHeads { cells, rows, operand, orders: &mut orders.0 }).is_none()
    {
        orders = Orders::of(rows, |row| cells.get(row).cmp(operand));
    }
    orders.judged(kernel, comparison, rows)
}

/// Finds the cells that equal the operand. Bytes are compared only where the lengths match.
struct FindEqual<'a> {
    cells: Cells<'a>,
    rows: RowSet,
    operand: &'a [u8],
}

impl Routine for FindEqual<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self { cells, rows, operand } = self;
        let (theirs, length, counted) =
            (padded(operand), operand.len() as u32, low_bits(operand.len()));
        rows.filter_densely(|row| cells.spans.lengths[row] == length).filter(
            #[inline(always)]
            |row| simd.differences(cells.head(row), &theirs) & counted == 0,
        )
    }
}

struct OrderByHeads<'a> {
    cells: Cells<'a>,
    rows: RowSet,
    operand: &'a [u8],
    orders: &'a mut [u8; ROWS],
}

impl Routine for OrderByHeads<'_> {
    type Output = ();
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { cells, rows, operand, orders } = self;
        let theirs = (&padded(operand), operand.len());
        rows.each(
            #[inline(always)]
            |row| orders[row] = by_heads(simd, (cells.head(row), cells.length(row)), theirs) as u8,
        );
    }
}

pub fn padded(text: &[u8]) -> [u8; CHUNK] {
    let (mut head, shown) = ([0; CHUNK], text.len().min(CHUNK));
    head[..shown].copy_from_slice(&text[..shown]);
    head
}

/// Compares two texts, each given as its first chunk and its length. At least one must be shorter than a chunk.
#[inline(always)]
pub fn by_heads<S: Simd>(
    simd: S,
    ours: (&[u8; CHUNK], usize),
    theirs: (&[u8; CHUNK], usize),
) -> Ordering {
    let first = simd.differences(ours.0, theirs.0).trailing_zeros() as usize;
    let bytes = (ours.0[first % CHUNK].into(), theirs.0[first % CHUNK].into());
    let (ours, theirs) =
        select_unpredictable(first < ours.1.min(theirs.1), bytes, (ours.1, theirs.1));
    ours.cmp(&theirs)
}

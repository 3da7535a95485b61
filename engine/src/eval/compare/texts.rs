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

use super::orders::Orders;
use crate::batch::{Cells, ROWS, RowSet};
use crate::simd::{CHUNK, Kernel, Routine, Simd};

pub fn order(
    kernel: Kernel,
    cells: Cells,
    rows: RowSet,
    operand: &[u8],
    Orders(orders): &mut Orders,
) {
    let is_short = operand.len() < CHUNK;
    if is_short
        .then(|| kernel.run(OrderByHeads { cells, rows, operand, orders }))
        .flatten()
        .is_none()
    {
        rows.each(|row| orders[row] = cells.get(row).cmp(operand) as u8);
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

/// Each text is its first chunk and its length. One is shorter than a chunk.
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

//! How each row's cell compares with an operand.

use std::cmp::Ordering;

use brc_common::plan::Comparison;

use crate::batch::{ROWS, RowSet, Truths};
use crate::simd::Kernel;

/// For a value that is missing, or not yet compared. It passes no test.
pub const UNKNOWN: u8 = 2;

/// An [`Ordering`] in each byte, or else [`UNKNOWN`].
pub struct Orders(pub [u8; ROWS]);

impl Orders {
    pub fn judged(&self, kernel: Kernel, comparison: Comparison, rows: RowSet) -> Truths {
        let mut truths = Truths::default();
        for order in [Ordering::Less, Ordering::Equal, Ordering::Greater] {
            let side =
                if comparison.accepts(order) { &mut truths.holds } else { &mut truths.fails };
            *side = side.or(rows.and(RowSet::with_byte(kernel, &self.0, order as u8)));
        }
        truths
    }
}

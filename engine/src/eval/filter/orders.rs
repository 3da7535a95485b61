//! How each row's cell compares with an operand.

use std::cmp::Ordering;

use brc_common::plan::Comparison;

use crate::batch::{ROWS, RowSet};
use crate::simd::Kernel;

/// For a value that is missing, or not yet compared. It passes no test.
pub const UNKNOWN: u8 = 2;

/// An [`Ordering`] in each byte, or else [`UNKNOWN`].
pub struct Orders(pub [u8; ROWS]);

impl Orders {
    pub fn accepted(&self, kernel: Kernel, comparison: Comparison) -> RowSet {
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater]
            .into_iter()
            .filter(|&order| comparison.accepts(order));
        orders.fold(RowSet::EMPTY, |rows, order| {
            rows.or(RowSet::with_byte(kernel, &self.0, order as u8))
        })
    }
}

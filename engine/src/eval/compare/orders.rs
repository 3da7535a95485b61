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
    /// Compares the rows one by one.
    #[inline(always)]
    pub fn of(rows: RowSet, order: impl Fn(usize) -> Ordering) -> Self {
        let mut orders = [UNKNOWN; _];
        rows.each(
            #[inline(always)]
            |row| orders[row] = order(row) as u8,
        );
        Self(orders)
    }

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

/// Judges rows by two tests that can run on whole vectors. Only equality needs both.
#[inline(always)]
pub fn judge(
    comparison: Comparison,
    rows: RowSet,
    is_less: impl Fn(usize) -> bool,
    is_greater: impl Fn(usize) -> bool,
) -> Truths {
    // `others` collects the rows whose result differs from the result for a value that equals the operand.
    let (takes_equal, mut others) = (comparison.accepts(Ordering::Equal), RowSet::EMPTY);
    if comparison.accepts(Ordering::Less) != takes_equal {
        others = rows.filter_densely(is_less);
    }
    if comparison.accepts(Ordering::Greater) != takes_equal {
        others = others.or(rows.filter_densely(is_greater));
    }
    let holds = if takes_equal { rows.without(others) } else { others };
    Truths { holds, fails: rows.without(holds) }
}

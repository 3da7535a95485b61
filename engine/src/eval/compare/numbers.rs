//! Compares a column of numbers with one number, or with another column.

use brc_common::plan::Comparison;
use brc_common::{Decimal, Scaled};

use super::orders::{Orders, judge};
use crate::batch::{Numbers, RowSet, Truths};
use crate::eval::words::{factor_to, scale_of, shared_scale};
use crate::simd::{Kernel, vectorized};

pub struct NumberTest {
    operand: Decimal,
    /// The operand's rank and its scaled form, or `None` if it has too many digits.
    scaled: Option<(i64, Scaled)>,
    /// For each common scale, the mantissas next to the operand: the greatest that is not above it, and the least
    /// that is not below it.
    neighbours: [(i64, i64); Numbers::MAX_COMMON_SCALE as usize + 1],
}

impl NumberTest {
    pub fn new(operand: &Decimal) -> Self {
        let neighbours = |scale: usize| {
            // Clamping changes no result, because mantissas with a common scale are far from the limits of `i64`.
            let floor = |number: &Decimal| {
                number.floor_at(scale as u32).clamp((-i64::MAX).into(), i64::MAX.into()) as i64
            };
            (floor(operand), -floor(&-operand))
        };
        Self {
            operand: operand.clone(),
            scaled: Scaled::of(operand).map(|scaled| (scaled.rank(), scaled)),
            neighbours: std::array::from_fn(neighbours),
        }
    }

    pub fn judge(
        &self,
        kernel: Kernel,
        comparison: Comparison,
        numbers: &Numbers,
        rows: RowSet,
    ) -> Truths {
        let short = rows.and(numbers.short);
        if let Some(scale) = scale_of(numbers, rows) {
            let ((floor, ceiling), mantissas) =
                (self.neighbours[scale as usize], &numbers.mantissas);
            return vectorized!(
                kernel,
                judge(
                    comparison,
                    short,
                    |row| mantissas[row] < ceiling,
                    |row| mantissas[row] > floor
                )
            );
        }
        let compare = |number: Scaled| match self.scaled {
            Some((rank, operand)) if number.rank() == rank => number.cmp(&operand),
            Some((rank, _)) => number.rank().cmp(&rank),
            None => Decimal::from(number).cmp(&self.operand),
        };
        let mut orders = Orders::of(short, |row| compare(numbers.get(row)));
        numbers.long_among(rows).for_each(|(row, number)| orders.0[row] = compare(number) as u8);
        numbers
            .huge_among(rows)
            .for_each(|(row, number)| orders.0[row] = number.cmp(&self.operand) as u8);
        orders.judged(kernel, comparison, rows)
    }
}

/// Both sides have a number in each of `rows`.
pub fn judge_pair(
    kernel: Kernel,
    comparison: Comparison,
    [left, right]: [&Numbers; 2],
    rows: RowSet,
) -> Truths {
    vectorized!(kernel, judge_in_words(comparison, left, right, rows)).unwrap_or_else(|| {
        let order = |row| match left.scaled(row).zip(right.scaled(row)) {
            Some((left, right)) => left.rank().cmp(&right.rank()).then_with(|| left.cmp(&right)),
            None => left.any(row).cmp(&right.any(row)),
        };
        Orders::of(rows, order).judged(kernel, comparison, rows)
    })
}

#[inline(always)]
fn judge_in_words(
    comparison: Comparison,
    left: &Numbers,
    right: &Numbers,
    rows: RowSet,
) -> Option<Truths> {
    let scale = shared_scale(&[(left, rows), (right, rows)])?;
    let (left_factor, right_factor) = (factor_to(left, scale), factor_to(right, scale));
    let mut differences = left.mantissas;
    for (own, theirs) in differences[..rows.end()].iter_mut().zip(right.mantissas) {
        *own = own.wrapping_mul(left_factor).wrapping_sub(theirs.wrapping_mul(right_factor));
    }
    Some(judge(comparison, rows, |row| differences[row] < 0, |row| differences[row] > 0))
}

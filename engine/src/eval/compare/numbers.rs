//! Compares a column of numbers with one.

use std::cmp::Ordering;

use brc_common::{Decimal, Scaled};

use super::orders::{Orders, UNKNOWN};
use crate::batch::{Numbers, RowSet};

pub struct NumberTest {
    operand: Decimal,
    /// With its rank, unless it has too many digits.
    scaled: Option<(i64, Scaled)>,
    /// For each common scale, the greatest mantissa that is not above the operand, and how that compares with it.
    floors: [(i64, Ordering); Numbers::MAX_COMMON_SCALE as usize + 1],
}

impl NumberTest {
    pub fn new(operand: &Decimal) -> Self {
        let floor = |scale: usize| {
            // Numbers that have a common scale are far from the ends of a word.
            let floor = operand.floor_at(scale as u32).clamp(i64::MIN.into(), i64::MAX.into());
            (floor as i64, Decimal::new(floor, scale as u32).cmp(operand))
        };
        Self {
            operand: operand.clone(),
            scaled: Scaled::of(operand).map(|scaled| (scaled.rank(), scaled)),
            floors: std::array::from_fn(floor),
        }
    }

    pub fn order(&self, numbers: &Numbers, rows: RowSet, Orders(orders): &mut Orders) {
        let compare = |number: Scaled| match self.scaled {
            Some((rank, operand)) if number.rank() == rank => number.cmp(&operand),
            Some((rank, _)) => number.rank().cmp(&rank),
            None => Decimal::from(number).cmp(&self.operand),
        };
        if let Some(scale) = numbers.common_scale {
            let ((floor, at_floor), end) = (self.floors[usize::from(scale)], numbers.short.end());
            for (order, &mantissa) in orders[..end].iter_mut().zip(&numbers.mantissas) {
                *order = if mantissa == floor { at_floor } else { mantissa.cmp(&floor) } as u8;
            }
            rows.without(numbers.short).into_iter().for_each(|row| orders[row] = UNKNOWN);
        } else {
            numbers.short.into_iter().for_each(|row| orders[row] = compare(numbers.get(row)) as u8);
        }
        numbers.long_among(rows).for_each(|(row, number)| orders[row] = compare(number) as u8);
        numbers
            .huge_among(rows)
            .for_each(|(row, number)| orders[row] = number.cmp(&self.operand) as u8);
    }
}

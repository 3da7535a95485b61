//! Tests one column of a batch.

use brc_common::record::is_blank;
use brc_common::{Comparison, Fixed, NumberFormat};

use super::cells::Cells;
use super::numbers;
use crate::kernel::simd::{CHUNK, Simd};
use crate::sink::{BATCH_ROWS, Operand, RowSet, Rules, Test, Values};

/// How each row's cell compares with the operand, as an `Ordering` in a byte, or else this.
type Orders = [u8; BATCH_ROWS];
const UNKNOWN: u8 = 2;

pub struct Tester<'a> {
    pub rules: &'a Rules,
    pub numbers: &'a NumberFormat,
    pub data: &'a [u8],
    /// Room for a column's numbers.
    pub values: &'a mut Values,
}

impl Tester<'_> {
    /// Returns the rows that pass, and those whose cells cannot be tested.
    #[inline(always)]
    pub fn test<S: Simd>(
        &mut self,
        simd: S,
        test: &Test,
        cells: &Cells,
        rows: RowSet,
    ) -> (RowSet, RowSet) {
        let mut orders = [UNKNOWN; _];
        match &test.operand {
            Operand::Number(operand) => {
                if let Some(operand) = operand.to_fixed() {
                    numbers::read(simd, cells, self.data, rows, self.numbers, self.values);
                    order_numbers(self.values, operand, &mut orders);
                }
            }
            Operand::Text(operand)
                if operand.len() < CHUNK && !self.rules.spelling.ignores_case =>
            {
                order_texts(simd, cells, self.data, rows, operand.as_bytes(), &mut orders);
            }
            Operand::Text(_) => {}
        }
        let (mut passing, mut bad) = (accepted(simd, test.comparison, &orders), RowSet(0));
        for row in RowSet(simd.matches(&orders, UNKNOWN)).and(rows) {
            match self.rules.passes(test, cells.get(self.data, row).text(), self.numbers) {
                Ok(passes) => passing.0 |= u64::from(passes) << row,
                Err(_) => bad.insert(row),
            }
        }
        (passing, bad)
    }
}

#[inline(always)]
fn accepted<S: Simd>(simd: S, comparison: Comparison, orders: &Orders) -> RowSet {
    let mut rows = 0;
    for order in [0, 1, 2].map(|side: u8| side.cmp(&1)) {
        if comparison.accepts(order) {
            rows |= simd.matches(orders, order as u8);
        }
    }
    RowSet(rows)
}

#[inline(always)]
fn order_numbers(values: &Values, operand: Fixed, orders: &mut Orders) {
    let operand = operand.comparable();
    for row in values.narrow {
        orders[row] = values.fixed(row).comparable().cmp(&operand) as u8;
    }
}

/// Orders the short cells that are ASCII with no blanks around it, and so have only one spelling.
#[inline(always)]
fn order_texts<S: Simd>(
    simd: S,
    cells: &Cells,
    data: &[u8],
    rows: RowSet,
    operand: &[u8],
    orders: &mut Orders,
) {
    let mut padded = [0; CHUNK];
    padded[..operand.len()].copy_from_slice(operand);
    for row in rows {
        let (text, length) = (cells.head::<CHUNK>(data, row), usize::from(cells.lengths[row]));
        let is_ascii = simd.non_ascii(text).trailing_zeros() as usize >= length;
        let is_padded = is_blank(text[0]) | is_blank(text[length.wrapping_sub(1) % CHUNK]);
        let first = simd.differences(text, &padded).trailing_zeros() as usize;
        let (ours, theirs) = std::hint::select_unpredictable(
            first < length.min(operand.len()),
            (text[first % CHUNK].into(), padded[first % CHUNK].into()),
            (length, operand.len()),
        );
        if is_ascii & !is_padded {
            orders[row] = ours.cmp(&theirs) as u8;
        }
    }
}

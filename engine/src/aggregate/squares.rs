//! The exact sum of squares, from which variances are made.

use brc_common::plan::Function;
use brc_common::{Decimal, POWERS_OF_TEN, Value};

use super::columns::{Blob, Columns};
use super::contract::{Accumulator, Sibling, Sparse, Update};
use super::sum::{Sum, pieces};
use crate::batch::{Numbers, Vector};

#[derive(Default)]
pub struct Squares {
    /// For each group, the sum of the squares of mantissas at `scale`. The sum itself thus has twice that scale.
    narrow: Vec<i128>,
    /// The scale of the mantissas that were squared. It only grows.
    scale: u8,
    /// What did not fit: the sums of the products' low words, and of their high ones.
    wide: Sparse<[Sum; 2]>,
    bin_bytes: usize,
}

impl Squares {
    #[inline(always)]
    fn add_wide(&mut self, group: u32, product: i128, scale: i32) {
        let [low, high] = self.wide.make(group);
        low.add((product as u64).into(), scale, &mut self.bin_bytes);
        high.add(((product >> 64) as i64).into(), scale, &mut self.bin_bytes);
    }

    /// Adds squares of mantissas at `scale`.
    #[inline(always)]
    fn add(&mut self, group: u32, squares: i128, scale: u8) {
        if scale > self.scale {
            self.refine(scale);
        }
        let refined =
            if scale == self.scale { Some(squares) } else { refined(squares, self.scale - scale) };
        let ours = &mut self.narrow[group as usize];
        match refined.and_then(|squares| ours.checked_add(squares)) {
            Some(sum) => *ours = sum,
            None => self.add_wide(group, squares, 2 * i32::from(scale)),
        }
    }

    #[cold]
    fn refine(&mut self, scale: u8) {
        for group in 0..self.narrow.len() {
            let old = std::mem::take(&mut self.narrow[group]);
            match refined(old, scale - self.scale) {
                Some(new) => self.narrow[group] = new,
                None => self.add_wide(group as u32, old, 2 * i32::from(self.scale)),
            }
        }
        self.scale = scale;
    }

    pub fn total(&self, group: u32) -> Decimal {
        let narrow = Decimal::new(self.narrow[group as usize], 2 * u32::from(self.scale));
        let Some([low, high]) = self.wide.get(group) else { return narrow };
        &(&narrow + &low.total()) + &(&high.total() * &Decimal::new(1 << 64, 0))
    }

    fn read(mut blob: Blob) -> Option<(i128, u8, Option<[Sum; 2]>)> {
        let (narrow, scale) = (blob.integer()?, blob.integer()?);
        let wide = if blob.is_empty() {
            None
        } else {
            Some([Sum::read(&mut blob)?, Sum::read(&mut blob)?])
        };
        (scale <= Numbers::MAX_COMMON_SCALE && blob.is_empty()).then_some((narrow, scale, wide))
    }
}

/// Rescales a sum of squares for mantissas with `decimals` more decimal places. `None` on overflow.
fn refined(squares: i128, decimals: u8) -> Option<i128> {
    squares.checked_mul(POWERS_OF_TEN[2 * usize::from(decimals)])
}

#[inline(always)]
fn product(a: i64, b: i64) -> i128 {
    i128::from(a) * i128::from(b)
}

impl Accumulator for Squares {
    fn grow(&mut self, groups: usize) {
        self.narrow.resize(groups, 0);
    }

    fn clear(&mut self) {
        self.narrow.clear();
        (self.scale, self.wide, self.bin_bytes) = Default::default();
    }

    fn update(&mut self, update: &Update, values: Vector) {
        let Vector::Numbers(numbers) = values else { return };
        let (short, square) = (update.rows.and(numbers.short), |row: usize| {
            product(numbers.mantissas[row], numbers.mantissas[row])
        });
        match numbers.common_scale {
            Some(scale) => short.each(
                #[inline(always)]
                |row| self.add(update.groups[row], square(row), scale),
            ),
            None => short.each(
                #[inline(always)]
                |row| {
                    self.add_wide(
                        update.groups[row],
                        square(row),
                        2 * i32::from(numbers.scales[row]),
                    )
                },
            ),
        }
        for (row, number) in numbers.long_among(update.rows) {
            let pieces = pieces(number);
            for (a, scale) in pieces.clone() {
                pieces.clone().for_each(|(b, other)| {
                    self.add_wide(update.groups[row], product(a, b), scale + other)
                });
            }
        }
        for (row, number) in numbers.huge_among(update.rows) {
            self.wide.make(update.groups[row])[0].add_any(&(number * number), &mut self.bin_bytes);
        }
    }

    fn export(&mut self, group: u32, out: &mut Columns, _room: usize) -> bool {
        out.put(std::mem::take(&mut self.narrow[group as usize]));
        out.put(self.scale);
        for sum in self.wide.take(group).as_deref().into_iter().flatten() {
            self.bin_bytes -= sum.bytes();
            sum.write(out);
        }
        false
    }

    fn accepts(&self, columns: &Columns, index: usize, _rows: u64) -> bool {
        Self::read(columns.blob(index)).is_some()
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        for (index, &group) in (first..).zip(groups) {
            let Some((narrow, scale, wide)) = Self::read(columns.blob(index)) else { continue };
            self.add(group, narrow, scale);
            for (side, sum) in wide.iter().flatten().enumerate() {
                self.wide.make(group)[side].merge(sum, &mut self.bin_bytes);
            }
        }
    }

    /// `(n Σx² - (Σx)²) / n²`, with `n(n - 1)` for a sample. In exact arithmetic, nothing is lost to cancellation.
    fn finish(&self, function: Function, group: u32, sibling: Sibling) -> Option<Value> {
        let (count, sum) = (sibling(Function::Count)?.count()?, sibling(Function::Sum)?.exact()?);
        function.of_squares(count, &sum, &self.total(group))
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.narrow[..]) + self.wide.bytes() + self.bin_bytes
    }
}

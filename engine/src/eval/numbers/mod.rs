//! Reads a column of numbers.
//!
//! Passes peel a cell from the outside in, each for all rows at once, until plain digits are left:
//!
//! ```text
//! " -$1,234.50e3"
//!      1,234.50e3     undress: blanks, marks and the sign
//!      1,234.50       cut off the exponent
//!      1234.50        ungroup
//!      123450, 2      digits: a mantissa and its decimals
//! ```
//!
//! Most columns need only the last, so the others run only while a column has shown a need for them.

mod digits;
mod dress;
mod exponents;
#[cfg(test)]
mod tests;

use brc_common::{Fault, Flaw, NumberError, NumberFormat, RowDoubt, Watch};
pub use digits::Digits;
use digits::Outer;
use dress::{Dress, Undress, Ungroup};
use exponents::Exponents;

use crate::batch::{BadCell, Batch, Cells, Findings, Numbers, RowSet, Spans, Texts};
use crate::simd::Kernel;

/// A pass runs for so many batches after it last had something to do.
const HABIT_BATCHES: u8 = 32;

/// What all columns share: how numbers are written, and room for the passes.
pub struct Parser {
    pub kernel: Kernel,
    pub format: NumberFormat,
    pub digits: Digits,
    dress: Dress,
    exponents: Exponents,
    outer: Outer,
    peeled: Spans,
    ungrouped: Texts,
}

/// For each pass that is optional, how many more batches it runs for.
#[derive(Default)]
struct Habits {
    dress: u8,
    exponents: u8,
}

pub struct NumberColumn {
    pub column: usize,
    describe: fn(NumberError) -> BadCell,
    habits: Habits,
    pub numbers: Numbers,
}

impl NumberColumn {
    pub fn new(column: usize, describe: fn(NumberError) -> BadCell) -> Self {
        Self { column, describe, habits: Habits::default(), numbers: Numbers::default() }
    }

    /// Returns the rows that hold a number or a missing value.
    pub fn read(
        &mut self,
        parser: &mut Parser,
        batch: Batch,
        mut rows: RowSet,
        findings: &mut Findings,
    ) -> RowSet {
        let cells = batch.column(self.column);
        let wanted = if parser.format.has_numeric_missing_marker() {
            parser.present(cells, rows)
        } else {
            rows
        };
        let taken = parser.read(cells, wanted, &mut self.habits, &mut self.numbers);
        let mut left = parser.present(cells, wanted.without(taken));
        let may_need_a_pass = self.habits.dress == 0 || self.habits.exponents == 0;
        if may_need_a_pass
            && left.into_iter().any(|row| parser.format.parse(cells.get(row)).is_ok())
        {
            self.habits =
                Habits { dress: self.habits.dress.max(1), exponents: self.habits.exponents.max(1) };
            left = left.without(parser.read(cells, wanted, &mut self.habits, &mut self.numbers));
        }
        findings.by_reference = findings.by_reference.or(left);
        for row in left {
            match parser.format.parse(cells.get(row)) {
                Ok(number) => {
                    number.into_iter().for_each(|number| self.numbers.set_any(row, number))
                }
                Err(error) => findings.reject(&mut rows, row, self.column, (self.describe)(error)),
            }
        }
        self.numbers.settle(parser.kernel);
        let doubt = match parser.format.watch {
            Watch::Nothing => return rows,
            // Whole numbers have no dots, so ordinary batches cost nothing.
            Watch::Dots if self.numbers.common_scale.is_some_and(|scale| scale < 3) => return rows,
            Watch::Dots | Watch::WholeNumbers => RowDoubt::Dots(self.column),
            Watch::BareAmounts => RowDoubt::BareAmount(self.column),
        };
        for row in rows.filter(|row| parser.format.is_watched(cells.get(row))) {
            rows.remove(row);
            findings.add(row, Fault::Record(Flaw::Doubt(doubt)));
        }
        rows
    }
}

impl Parser {
    pub fn new(format: &NumberFormat, kernel: Kernel) -> Box<Self> {
        Box::new(Self {
            kernel,
            format: format.clone(),
            digits: Digits::default(),
            dress: Dress::new(format),
            exponents: Exponents::default(),
            outer: Outer::NONE,
            peeled: Spans::EMPTY,
            ungrouped: Texts::default(),
        })
    }

    /// The rows whose cells do not spell a missing value.
    #[inline]
    pub fn present(&self, cells: Cells, rows: RowSet) -> RowSet {
        rows.filter(|row| !self.format.is_missing(cells.get(row)))
    }

    /// Returns the rows that the kernel could read.
    fn read(
        &mut self,
        cells: Cells,
        mut rows: RowSet,
        habits: &mut Habits,
        numbers: &mut Numbers,
    ) -> RowSet {
        let Self { kernel, digits, dress, exponents, outer, peeled, ungrouped, .. } = self;
        let (kernel, mark) = (*kernel, self.format.decimal_mark());
        // An exponent must not pass for a group.
        let groups_by_e = self.format.thousands.eq_ignore_ascii_case(b"e");
        let (undresses, cuts_exponents) = (habits.dress > 0, habits.exponents > 0 || groups_by_e);
        if !undresses && !cuts_exponents {
            return digits.read(kernel, cells, rows, mark, &Outer::NONE, numbers);
        }
        let renew = |habit: &mut u8, was_needed| {
            *habit = if was_needed { HABIT_BATCHES } else { habit.saturating_sub(1) }
        };
        peeled.clone_from(cells.spans);
        *outer = Outer::NONE;
        let mut was_dressed = false;
        if undresses {
            was_dressed = kernel
                .run(Undress { dress, cells, rows, peeled, signs: &mut outer.signs })
                .unwrap_or_default();
        }
        if cuts_exponents {
            let found;
            (rows, found) =
                exponents.cut(kernel, digits, cells.text, peeled, rows, &mut outer.exponents);
            renew(&mut habits.exponents, found);
        }
        let mut cells = Cells { spans: peeled, ..cells };
        if undresses && !self.format.thousands.is_empty() {
            was_dressed |=
                kernel.run(Ungroup { dress, cells, rows, out: ungrouped }).unwrap_or_default();
            cells = ungrouped.cells();
        }
        if undresses {
            renew(&mut habits.dress, was_dressed);
        }
        digits.read(kernel, cells, rows, mark, outer, numbers)
    }
}

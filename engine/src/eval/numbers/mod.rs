//! Reads a column of numbers.
//!
//! Short numbers that all have as many decimals are read in one step, by [`uniform`]. Of any others, passes
//! peel a cell from the outside in, each for all rows at once, until plain digits are left:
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
mod uniform;

use brc_common::{Fault, Flaw, NumberError, NumberFormat, RowDoubt, Watch};
pub use digits::Digits;
use digits::Outer;
use dress::{Dress, Undress, Ungroup};
use exponents::CutExponents;
use uniform::Uniform;

use crate::batch::{BadCell, Batch, Cells, Findings, Numbers, RowSet, Spans, Texts};
use crate::simd::Kernel;

/// A pass runs for so many batches after it last had something to do.
const HABIT_BATCHES: u8 = 32;
/// A column that is not uniform is looked at again after at most so many batches.
const LONGEST_REST: u8 = 64;

/// What all columns share: how numbers are written, and room for the passes.
pub struct Parser {
    pub kernel: Kernel,
    pub format: NumberFormat,
    pub digits: Digits,
    dress: Dress,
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
    /// The shape that the last batch had, if it had one.
    uniform: Option<Box<Uniform>>,
    /// `rest` is how many batches to wait before looking for a uniform shape again. `next_rest` is
    /// the wait after the next failure.
    rest: u8,
    next_rest: u8,
    pub numbers: Numbers,
}

impl NumberColumn {
    pub fn new(column: usize, describe: fn(NumberError) -> BadCell) -> Self {
        Self {
            column,
            describe,
            habits: Habits::default(),
            uniform: None,
            rest: 0,
            next_rest: 0,
            numbers: Numbers::default(),
        }
    }

    /// Whether some number of the last batch may start as `007` does.
    pub fn may_have_leading_zeros(&self) -> bool {
        self.uniform.is_none()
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
        let left = if parser.format.reads_durations {
            self.numbers.clear();
            self.uniform = None;
            wanted
        } else {
            self.read_uniform(parser, cells, wanted)
                .unwrap_or_else(|| self.read_varied(parser, cells, wanted))
        };
        findings.by_reference = findings.by_reference.or(left);
        for row in left {
            match parser.format.parse(cells.get(row)) {
                Ok(number) => {
                    number.into_iter().for_each(|number| self.numbers.set_any(row, number))
                }
                Err(error) => findings.reject(&mut rows, row, self.column, (self.describe)(error)),
            }
        }
        if self.uniform.is_none() {
            self.numbers.settle(parser.kernel);
        }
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

    /// Returns the rows that have bad cells, if all others have missing values or numbers of one shape.
    fn read_uniform(&mut self, parser: &Parser, cells: Cells, rows: RowSet) -> Option<RowSet> {
        if self.rest > 0 {
            self.rest -= 1;
            return None;
        }
        let Parser { kernel, format, .. } = parser;
        let mut uniform = self.uniform.take().or_else(|| Uniform::like(format, cells, rows));
        let taken =
            uniform.as_mut().and_then(|own| own.read(*kernel, cells, rows, &mut self.numbers));
        let left = taken.map(|taken| parser.present(cells, rows.without(taken)));
        let left =
            left.filter(|left| left.into_iter().all(|row| format.parse(cells.get(row)).is_err()));
        if left.is_some() {
            (self.uniform, self.next_rest) = (uniform, self.next_rest.saturating_sub(1));
        } else {
            (self.rest, self.next_rest) =
                (self.next_rest, (2 * self.next_rest + 1).min(LONGEST_REST));
        }
        left
    }

    /// Returns the rows that are left to the reference.
    fn read_varied(&mut self, parser: &mut Parser, cells: Cells, rows: RowSet) -> RowSet {
        let taken = parser.read(cells, rows, &mut self.habits, &mut self.numbers);
        let left = parser.present(cells, rows.without(taken));
        let may_need_a_pass = self.habits.dress == 0 || self.habits.exponents == 0;
        if !may_need_a_pass
            || left.into_iter().all(|row| parser.format.parse(cells.get(row)).is_err())
        {
            return left;
        }
        self.habits =
            Habits { dress: self.habits.dress.max(1), exponents: self.habits.exponents.max(1) };
        left.without(parser.read(cells, rows, &mut self.habits, &mut self.numbers))
    }
}

impl Parser {
    pub fn new(format: &NumberFormat, kernel: Kernel) -> Box<Self> {
        Box::new(Self {
            kernel,
            format: format.clone(),
            digits: Digits::default(),
            dress: Dress::new(format),

            outer: Outer::NONE,
            peeled: Spans::EMPTY,
            ungrouped: Texts::default(),
        })
    }

    /// Whether the user has named spellings of a missing value, beside the usual ones.
    pub fn has_own_markers(&self) -> bool {
        !self.format.missing.is_empty()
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
        rows: RowSet,
        habits: &mut Habits,
        numbers: &mut Numbers,
    ) -> RowSet {
        let Self { kernel, digits, dress, outer, peeled, ungrouped, .. } = self;
        let (kernel, mark) = (*kernel, self.format.decimal_mark());

        let (undresses, cuts_exponents) = (habits.dress > 0, habits.exponents > 0);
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
            let cut = CutExponents {
                text: cells.text,
                spans: peeled,
                rows,
                exponents: &mut outer.exponents,
            };
            renew(&mut habits.exponents, kernel.run(cut).unwrap_or_default());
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

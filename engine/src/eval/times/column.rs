//! Reads a column of times into seconds.
//!
//! The reference reads the first cell of each [`Form`], and the kernel then reads all cells that fit it:
//!
//! ```text
//! 2024-03-01 10:00:07     the reference reads it, and gives the form dddd-dd-dd dd:dd:dd
//! 2024-03-01 10:00:09     fits
//! 2024-03-01T10:00:09Z    fits none, and gives a second form
//! ```

use brc_common::text::trim_blanks;
use brc_common::time::calendar::HOUR;
use brc_common::time::{TimeError, TimeFormat, TimeUnit, Zone, usual};

use super::epochs::Epochs;
use super::form::{Form, Subsecond, Traits};
use super::pattern::Pattern;
use crate::batch::{BadCell, Cells, ROWS, RowSet};
use crate::eval::context::Context;
use crate::simd::{CHUNK, Kernel, Routine, Simd};

/// Cells of one length differ in form as `1/23/2024` and `12/3/2024` do, which they can in only a few ways.
const FORMS_OF_ONE_LENGTH: usize = 16;

pub struct TimeColumn {
    pub column: usize,
    format: TimeFormat,
    /// A cell must settle a bucket of this.
    unit: TimeUnit,
    describe: fn(TimeError) -> BadCell,
    kernel: TimeKernel,
    /// In UTC for an absolute time, and as it was written for another, until they are moved.
    pub seconds: [i64; ROWS],
    traits: [Traits; ROWS],
}

enum TimeKernel {
    Epochs(Box<Epochs>),
    /// With the forms that have been met, by their length.
    Forms(Pattern, Box<[Vec<Form>; CHUNK + 1]>),
    /// The pattern has a directive that only the reference reads.
    None,
}

impl TimeColumn {
    pub fn new(
        column: usize,
        format: &TimeFormat,
        unit: TimeUnit,
        describe: fn(TimeError) -> BadCell,
    ) -> Self {
        let forms =
            |pattern| TimeKernel::Forms(pattern, Box::new(std::array::from_fn(|_| Vec::new())));
        let kernel = match Epochs::new(format) {
            Some(epochs) => TimeKernel::Epochs(epochs.into()),
            None => Pattern::compile(format).map_or(TimeKernel::None, forms),
        };
        let traits = [Traits::EPOCH; _];
        Self { column, format: format.clone(), unit, describe, kernel, seconds: [0; _], traits }
    }

    /// Returns the rows that hold a time or a missing value, and those that hold a time.
    pub fn read(&mut self, context: &mut Context, mut rows: RowSet) -> (RowSet, RowSet) {
        let (cells, kernel) = (context.batch.column(self.column), context.parser.kernel);
        // Only a marker with digits can pass for a time.
        let wanted = if context.parser.format.has_numeric_missing_marker() {
            context.parser.present(cells, rows)
        } else {
            rows
        };
        let mut timed = self.read_quickly(context, cells, wanted);
        let mut left = context.parser.present(cells, wanted.without(timed));
        while let Some(row) = left.into_iter().next() {
            left.remove(row);
            context.findings.by_reference.insert(row);
            match self.format.moment(cells.get(row), self.unit) {
                Ok(moment) => {
                    self.seconds[row] = moment.second;
                    self.traits[row] = Traits {
                        is_absolute: moment.is_absolute,
                        subsecond: Subsecond::Nanoseconds(moment.nanosecond),
                    };
                }
                Err(error) => {
                    context.findings.reject(&mut rows, row, self.column, (self.describe)(error));
                    continue;
                }
            }
            timed.insert(row);
            if self.learn(kernel, cells, row) {
                let taken = self.read_quickly(context, cells, left);
                (timed, left) = (timed.or(taken), left.without(taken));
            }
        }
        (rows, timed)
    }

    /// Of a row that holds a time.
    #[inline(always)]
    pub fn nanosecond(&self, cells: Cells, row: usize) -> u32 {
        match (self.traits[row].subsecond, &self.kernel) {
            (Subsecond::Digits { start, length }, _) => {
                let digits = cells.get(row).iter().skip(start.into()).take(length.min(9).into());
                digits.fold(0, |sum, digit| 10 * sum + u32::from(digit & 0xf))
                    * 10u32.pow(9 - u32::from(length.min(9)))
            }
            (Subsecond::Nanoseconds(known), _) => known,
            (Subsecond::OfCount, TimeKernel::Epochs(epochs)) => epochs.nanosecond(row),
            (Subsecond::OfCount | Subsecond::None, _) => 0,
        }
    }

    /// Makes all seconds those of the zone's clocks.
    pub fn move_to_zone(&mut self, zone: &Zone, rows: RowSet) {
        self.shift(rows.filter(|row| self.traits[row].is_absolute), |second| {
            zone.offset_at(second)
        });
    }

    /// Makes all seconds those of UTC.
    pub fn move_to_utc(&mut self, zone: &Zone, rows: RowSet) {
        self.shift(rows.filter(|row| !self.traits[row].is_absolute), |second| {
            -zone.offset_at_local(second)
        });
    }

    /// Rows in order mostly share their hour, and nearly every hour has one offset.
    fn shift(&mut self, rows: RowSet, offset_at: impl Fn(i64) -> i64) {
        let (mut last_hour, mut steady) = (None, None);
        for row in rows {
            let second = &mut self.seconds[row];
            let hour = *second - second.rem_euclid(HOUR);
            if last_hour.replace(hour) != Some(hour) {
                steady = None;
            } else if steady.is_none() {
                steady =
                    Some(offset_at(hour)).filter(|&offset| offset == offset_at(hour + HOUR - 1));
            }
            *second += steady.unwrap_or_else(|| offset_at(*second));
        }
    }

    /// Returns the rows whose seconds the kernel found.
    fn read_quickly(&mut self, context: &mut Context, cells: Cells, rows: RowSet) -> RowSet {
        let (kernel, seconds, traits) =
            (context.parser.kernel, &mut self.seconds, &mut self.traits);
        match &mut self.kernel {
            TimeKernel::Epochs(epochs) => {
                *traits = [Traits::EPOCH; _];
                epochs.read(context.parser, cells, rows, seconds)
            }
            TimeKernel::Forms(_, forms) => kernel
                .run(ReadForms { forms: &mut forms[..], cells, rows, seconds, traits })
                .unwrap_or_default(),
            TimeKernel::None => RowSet::EMPTY,
        }
    }

    /// Adds the form of a cell that the reference has read, if it gives the same second. Returns whether it did.
    fn learn(&mut self, kernel: Kernel, cells: Cells, row: usize) -> bool {
        let (TimeKernel::Forms(pattern, forms), false) =
            (&mut self.kernel, matches!(kernel, Kernel::Scalar))
        else {
            return false;
        };
        let Some(known) =
            forms.get_mut(cells.length(row)).filter(|known| known.len() < FORMS_OF_ONE_LENGTH)
        else {
            return false;
        };
        let head = *cells.head(row);
        let text = &head[..cells.length(row)];
        let usual_form = || {
            let TimeFormat::Usual(order) = self.format else { return None };
            let usual::Shape { pattern, named_offset } =
                usual::shape_of(trim_blanks(text), order).ok()?;
            let mut form = Pattern::compile(&TimeFormat::Pattern(pattern))?.form_of(text)?;
            form.fixed_offset = i64::from(named_offset.unwrap_or(0)) * HOUR;
            Some(form)
        };
        let form = pattern.form_of(text).or_else(usual_form);
        form.and_then(|mut form| {
            form.traits.is_absolute = self.traits[row].is_absolute;
            (form.read_anew(&head) == Some(self.seconds[row])).then(|| known.push(form))
        })
        .is_some()
    }
}

struct ReadForms<'a> {
    forms: &'a mut [Vec<Form>],
    cells: Cells<'a>,
    rows: RowSet,
    seconds: &'a mut [i64; ROWS],
    traits: &'a mut [Traits; ROWS],
}

impl Routine for ReadForms<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let mut taken = self.rows;
        'rows: for row in self.rows {
            for form in self.forms.get_mut(self.cells.length(row)).into_iter().flatten() {
                if let Some(second) = form.read(simd, self.cells.head(row)) {
                    (self.seconds[row], self.traits[row]) = (second, form.traits);
                    continue 'rows;
                }
            }
            taken.remove(row);
        }
        taken
    }
}

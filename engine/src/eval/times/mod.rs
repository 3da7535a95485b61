//! Reads a column of times, and names their buckets.

mod epochs;
mod form;
mod pattern;
#[cfg(test)]
mod tests;

use std::ops::Range;

use brc_common::time::calendar::Minute;
use brc_common::time::{TimeFormat, TimeUnit};
use epochs::Epochs;
use form::Form;
use pattern::Pattern;

use super::context::Context;
use crate::batch::{BadCell, Cells, ROWS, RowSet, Texts};
use crate::simd::{CHUNK, Kernel, Routine, Simd};

/// Cells of one length differ in form as `1/23/2024` and `12/3/2024` do, which they can in only a few ways.
const FORMS_OF_ONE_LENGTH: usize = 16;

pub struct Buckets {
    column: usize,
    format: TimeFormat,
    unit: TimeUnit,
    kernel: TimeKernel,
    seconds: [i64; ROWS],
    /// The bucket of the last row, which the next is likely to share.
    last: (Range<i64>, Minute),
    names: Texts,
}

enum TimeKernel {
    Epochs(Box<Epochs>),
    /// With the forms that have been met, by their length.
    Forms(Pattern, Box<[Vec<Form>; CHUNK + 1]>),
    /// The pattern has a directive that only the reference reads.
    None,
}

impl Buckets {
    pub fn new(column: usize, format: &TimeFormat, unit: TimeUnit) -> Self {
        let forms =
            |pattern| TimeKernel::Forms(pattern, Box::new(std::array::from_fn(|_| Vec::new())));
        let kernel = match Epochs::new(format) {
            Some(epochs) => TimeKernel::Epochs(epochs.into()),
            None => Pattern::compile(format).map_or(TimeKernel::None, forms),
        };
        Self {
            column,
            format: format.clone(),
            unit,
            kernel,
            seconds: [0; _],
            last: (0..0, [0; _]),
            names: Texts::default(),
        }
    }

    pub fn names(&self) -> Cells<'_> {
        self.names.cells()
    }

    /// Returns the rows that hold a time or a missing value.
    pub fn read(&mut self, context: &mut Context, mut rows: RowSet) -> RowSet {
        let (cells, kernel) = (context.batch.column(self.column), context.parser.kernel);
        let wanted = if context.parser.format.missing.is_empty() {
            rows
        } else {
            context.parser.present(cells, rows)
        };
        let mut timed = self.read_quickly(context, cells, wanted);
        let mut left = context.parser.present(cells, wanted.without(timed));
        while let Some(row) = left.into_iter().next() {
            left.remove(row);
            context.findings.by_reference.insert(row);
            match self.format.read(cells.get(row), self.unit) {
                Ok(second) => self.seconds[row] = second,
                Err(error) => {
                    context.findings.reject(&mut rows, row, self.column, BadCell::Time(error));
                    continue;
                }
            }
            timed.insert(row);
            if self.learn(kernel, cells, row) {
                let taken = self.read_quickly(context, cells, left);
                (timed, left) = (timed.or(taken), left.without(taken));
            }
        }
        self.name(rows, timed);
        rows
    }

    /// Returns the rows whose seconds the kernel found.
    fn read_quickly(&mut self, context: &mut Context, cells: Cells, rows: RowSet) -> RowSet {
        let (kernel, seconds) = (context.parser.kernel, &mut self.seconds);
        match &mut self.kernel {
            TimeKernel::Epochs(epochs) => epochs.read(context.parser, cells, rows, seconds),
            TimeKernel::Forms(_, forms) => kernel
                .run(ReadForms { forms: &mut forms[..], cells, rows, seconds })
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
        let form = pattern.form_of(&head[..cells.length(row)]);
        form.and_then(|mut form| {
            (form.read_anew(&head) == Some(self.seconds[row])).then(|| known.push(form))
        })
        .is_some()
    }

    /// Rows with no time make up the group of the empty key.
    fn name(&mut self, rows: RowSet, timed: RowSet) {
        let Self { unit, seconds, last, names: Texts { arena, spans }, .. } = self;
        let (room, mut used) = (arena.room((ROWS + 1) * size_of::<Minute>()), 0);
        room[..size_of::<Minute>()].copy_from_slice(&last.1);
        timed.each(
            #[inline(always)]
            |row| {
                if !last.0.contains(&seconds[row]) {
                    *last = unit.bucket_of(seconds[row]);
                    used += size_of::<Minute>();
                    room[used..][..size_of::<Minute>()].copy_from_slice(&last.1);
                }
                spans.set(row, used as u32, unit.length() as u32);
            },
        );
        rows.without(timed).into_iter().for_each(|row| spans.set(row, 0, 0));
    }
}

struct ReadForms<'a> {
    forms: &'a mut [Vec<Form>],
    cells: Cells<'a>,
    rows: RowSet,
    seconds: &'a mut [i64; ROWS],
}

impl Routine for ReadForms<'_> {
    type Output = RowSet;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let mut taken = self.rows;
        'rows: for row in self.rows {
            for form in self.forms.get_mut(self.cells.length(row)).into_iter().flatten() {
                if let Some(second) = form.read(simd, self.cells.head(row)) {
                    self.seconds[row] = second;
                    continue 'rows;
                }
            }
            taken.remove(row);
        }
        taken
    }
}

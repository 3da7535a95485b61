//! Reads cells of times into seconds.
//!
//! The reference reads the first cell of each [`Form`], and the kernel then reads all cells that fit it:
//!
//! ```text
//! 2024-03-01 10:00:07     the reference reads it, and gives the form dddd-dd-dd dd:dd:dd
//! 2024-03-01 10:00:09     fits
//! 2024-03-01T10:00:09Z    fits none, and gives a second form
//! ```
//!
//! The form that a batch starts with is read in vector lanes. The rows that this leaves are tried one by one.

use brc_common::scalar::{MICROS, Time};
use brc_common::text::trim_blanks;
use brc_common::time::calendar::{HOUR, SECONDS};
use brc_common::time::{TimeError, TimeFormat, TimeUnit, Zone, usual};

use super::epochs::Epochs;
use super::form::{Form, Times};
use super::lanes::LaneForm;
use super::offsets::Offsets;
use super::pattern::Pattern;
use crate::batch::{Cells, Numbers, RowSet};
use crate::eval::words::accept_integers;
use crate::simd::{CHUNK, Kernel, Routine, Simd, own_symbol, vectorized};

/// Cells of one length differ in form as `1/23/2024` and `12/3/2024` do, which they can in only a few ways.
const FORMS_OF_ONE_LENGTH: usize = 16;
/// So many rows are tried for the form that a batch starts with, as the first may be empty.
const LEADING_ROWS: usize = 8;

pub struct TimeReader {
    format: TimeFormat,
    /// The precision that a cell must have at least: it must identify one bucket of this unit.
    unit: TimeUnit,
    kernel: TimeKernel,
    offsets: Option<Offsets>,
    pub times: Box<Times>,
}

enum TimeKernel {
    Epochs(Box<Epochs>),
    Forms(Pattern, Box<KnownForms>),
    /// The pattern has a directive that only the reference reads.
    None,
}

/// The forms that have been met, by their length.
type KnownForms = [Vec<(Form, Option<LaneForm>)>; CHUNK + 1];

impl TimeReader {
    pub fn new(format: &TimeFormat, unit: TimeUnit, zone: Option<&Zone>) -> Self {
        let forms =
            |pattern| TimeKernel::Forms(pattern, Box::new(std::array::from_fn(|_| Vec::new())));
        let kernel = match Epochs::new(format) {
            Some(epochs) => TimeKernel::Epochs(epochs.into()),
            None => Pattern::compile(format).map_or(TimeKernel::None, forms),
        };
        Self {
            format: format.clone(),
            unit,
            kernel,
            offsets: zone.map(Offsets::new),
            times: Box::default(),
        }
    }

    /// Starts a batch. Returns the rows whose times the kernel found.
    pub fn read(&mut self, kernel: Kernel, cells: Cells, rows: RowSet) -> RowSet {
        let times = &mut *self.times;
        match &mut self.kernel {
            TimeKernel::Epochs(epochs) => epochs.read(kernel, cells, rows, times),
            TimeKernel::Forms(_, forms) => {
                let timed = kernel.run(ReadLanes { forms, cells, rows, times }).unwrap_or_default();
                timed.or(read_rows(kernel, forms, cells, rows.without(timed), times))
            }
            TimeKernel::None => RowSet::EMPTY,
        }
    }

    /// Reads one row with the reference. Returns it, with those of `others` that its form lets the kernel read.
    pub fn learn(
        &mut self,
        kernel: Kernel,
        cells: Cells,
        row: usize,
        others: RowSet,
    ) -> Result<RowSet, TimeError> {
        let (moment, times) = (self.format.moment(cells.get(row), self.unit)?, &mut *self.times);
        (times.seconds[row], times.nanoseconds[row]) = (moment.second, moment.nanosecond);
        times.is_absolute[row] = moment.is_absolute;
        let timed = RowSet::within(row..row + 1);
        let (TimeKernel::Forms(pattern, forms), false) =
            (&mut self.kernel, matches!(kernel, Kernel::Scalar))
        else {
            return Ok(timed);
        };
        let length = cells.length(row);
        let Some(known) = forms.get_mut(length).filter(|known| known.len() < FORMS_OF_ONE_LENGTH)
        else {
            return Ok(timed);
        };
        let head = *cells.head(row);
        let Some(mut form) =
            pattern.form_of(&head[..length]).or_else(|| usual_form(&self.format, &head[..length]))
        else {
            return Ok(timed);
        };
        if form.read_anew(&head) != Some(moment.second) {
            return Ok(timed);
        }
        form.is_absolute = moment.is_absolute;
        let lanes = LaneForm::of(&form, length);
        known.push((form, lanes));
        Ok(timed.or(read_rows(kernel, forms, cells, others, times)))
    }

    /// The rows whose times had an offset, or count from the epoch.
    pub fn absolute(&self, rows: RowSet) -> RowSet {
        rows.filter_densely(|row| self.times.is_absolute[row])
    }

    /// Makes the seconds of some rows those of the zone's clocks. Returns the rows that stay within the calendar.
    pub fn move_to_zone(&mut self, rows: RowSet) -> RowSet {
        self.shift(
            rows,
            true,
            #[inline(always)]
            |offsets, second| offsets.at(second),
        )
    }

    /// Writes the microseconds since 1970 in UTC. Returns the rows for which those are within the calendar.
    pub fn write_instants(&mut self, kernel: Kernel, rows: RowSet, out: &mut Numbers) -> RowSet {
        let rows = self.shift(
            rows,
            false,
            #[inline(always)]
            |offsets, second| -offsets.at_local(second),
        );
        let times = &*self.times;
        vectorized!(kernel, write_micros(times, rows, out));
        rows
    }

    /// Adds an offset to the times that are absolute, or to the others.
    #[inline(always)]
    fn shift(
        &mut self,
        mut rows: RowSet,
        is_absolute: bool,
        offset: impl Fn(&mut Offsets, i64) -> i64,
    ) -> RowSet {
        let (Some(offsets), times) = (&mut self.offsets, &mut *self.times) else { return rows };
        for row in rows {
            if times.is_absolute[row] == is_absolute {
                times.seconds[row] += offset(offsets, times.seconds[row]);
                if !SECONDS.contains(&times.seconds[row]) {
                    rows.remove(row);
                }
            }
        }
        rows
    }
}

/// The form of a cell that is not in ISO 8601, if the format takes others.
fn usual_form(format: &TimeFormat, text: &[u8]) -> Option<Form> {
    let &TimeFormat::Usual(order) = format else { return None };
    let usual::Shape { pattern, named_offset } = usual::shape_of(trim_blanks(text), order).ok()?;
    let mut form = Pattern::compile(&TimeFormat::Pattern(pattern))?.form_of(text)?;
    form.fixed_offset = i64::from(named_offset.unwrap_or(0)) * HOUR;
    Some(form)
}

#[inline(always)]
fn write_micros(Times { seconds, nanoseconds, .. }: &Times, rows: RowSet, out: &mut Numbers) {
    for row in 0..rows.end() {
        out.mantissas[row] =
            seconds[row].wrapping_mul(MICROS).wrapping_add((nanoseconds[row] / 1000).into());
    }
    let finer = rows.filter_densely(|row| nanoseconds[row] % 1000 != 0);
    accept_integers(out, rows.without(finer));
    for row in finer {
        out.common_scale = None;
        out.set(row, Time { second: seconds[row], nanosecond: nanoseconds[row] }.micros());
    }
}

/// Reads the rows that have the first form that is known.
struct ReadLanes<'a> {
    forms: &'a KnownForms,
    cells: Cells<'a>,
    rows: RowSet,
    times: &'a mut Times,
}

impl Routine for ReadLanes<'_> {
    type Output = RowSet;
    own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self { forms, cells, rows, times } = self;
        let leading = rows.into_iter().take(LEADING_ROWS).find_map(|row| {
            forms.get(cells.length(row))?.iter().find(|(form, _)| form.fits(cells.head(row)))
        });
        match leading {
            Some((_, Some(lanes))) => lanes.read(simd, cells, rows, times),
            Some((_, None)) | None => RowSet::EMPTY,
        }
    }
}

/// Tries the known forms on each row, and returns the rows that fit one.
fn read_rows(
    kernel: Kernel,
    forms: &mut KnownForms,
    cells: Cells,
    rows: RowSet,
    times: &mut Times,
) -> RowSet {
    kernel.run(ReadRows { forms, cells, rows, times }).unwrap_or_default()
}

struct ReadRows<'a> {
    forms: &'a mut KnownForms,
    cells: Cells<'a>,
    rows: RowSet,
    times: &'a mut Times,
}

impl Routine for ReadRows<'_> {
    type Output = RowSet;
    own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self { forms, cells, rows, times } = self;
        let mut taken = rows;
        'rows: for row in rows {
            for (form, _) in forms.get_mut(cells.length(row)).into_iter().flatten() {
                let head = cells.head(row);
                if let Some(second) = form.read(simd, head) {
                    (times.seconds[row], times.nanoseconds[row]) = (second, form.nanosecond(head));
                    times.is_absolute[row] = form.is_absolute;
                    continue 'rows;
                }
            }
            taken.remove(row);
        }
        taken
    }
}

//! The parts of times, the buckets that they lie in, and how many buckets lie between two.

use brc_common::scalar::{Length, MICROS, Part};
use brc_common::time::calendar::{DAY, HOUR, MINUTE, date_of, days_of};

use super::clock::{Clock, day_and_clock, second_of};
use super::contract::{Arguments, Prepared, Setup, kernel, prepared};
use super::instants;
use super::operands::{EXACT_IN_FLOATS, Floors, to_float, to_integer};
use crate::batch::{ROWS, RowSet};
use crate::eval::column::Column;
use crate::eval::words::{accept, accept_integers, bound};
use crate::simd::Simd;

/// The number of months in the whole calendar, which has 10,000 years.
const MONTHS: i64 = 12 * 10_000;

pub fn part(part: Part, setup: &Setup) -> Prepared {
    if part == Part::Epoch {
        return instants::epoch(setup);
    }
    prepared(Parts { part, clock: Clock::new(setup.zone) })
}

struct Parts {
    part: Part,
    clock: Clock,
}

kernel!(Parts);

impl Parts {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let local = self.clock.local(arguments.numbers(0), arguments.rows);
        let (end, out) = (local.rows.end(), out.numbers());
        // Only this loop needs 64 bits. The next then works on twice as many rows at once.
        let (mut days, mut clocks) = ([0; ROWS], [0; ROWS]);
        for row in 0..end {
            (days[row], clocks[row]) = day_and_clock(local.values[row]);
        }
        let (days, clocks, parts) = (&days[..end], &clocks[..end], &mut out.mantissas);
        let in_minute = |micros: i64| micros.rem_euclid(MINUTE * MICROS) as u32;
        match self.part {
            Part::Decade => map(
                days,
                parts,
                #[inline(always)]
                |day| date_of(day.into()).0 / 10,
            ),
            Part::Year => map(
                days,
                parts,
                #[inline(always)]
                |day| date_of(day.into()).0,
            ),
            Part::IsoYear => map(
                days,
                parts,
                #[inline(always)]
                |day| date_of(thursday_of(day).into()).0,
            ),
            Part::Quarter => map(
                days,
                parts,
                #[inline(always)]
                |day| date_of(day.into()).1.div_ceil(3),
            ),
            Part::Month => map(
                days,
                parts,
                #[inline(always)]
                |day| date_of(day.into()).1,
            ),
            Part::Week => map(
                days,
                parts,
                #[inline(always)]
                |day| day_of_year(thursday_of(day)).div_ceil(7),
            ),
            Part::Day => map(
                days,
                parts,
                #[inline(always)]
                |day| date_of(day.into()).2,
            ),
            Part::DayFromSunday => map(days, parts, |day| days_since_monday(day + 1)),
            Part::DayFromMonday => map(days, parts, |day| days_since_monday(day) + 1),
            Part::DayOfYear => map(days, parts, day_of_year),
            Part::Hour => map(clocks, parts, |clock| clock / HOUR as u32),
            Part::Minute => map(clocks, parts, |clock| clock / MINUTE as u32 % 60),
            Part::Second => map(clocks, parts, |clock| clock % MINUTE as u32),
            Part::Millisecond => {
                map(&local.values[..end], parts, |micros| in_minute(micros) / 1000)
            }
            Part::Microsecond => map(&local.values[..end], parts, in_minute),
            Part::Epoch => unreachable!("it has a kernel of its own"),
        }
        accept(out, 0, local.rows);
        local.rows
    }
}

#[inline(always)]
fn map<T: Copy>(values: &[T], out: &mut [i64; ROWS], part: impl Fn(T) -> u32) {
    for (out, &value) in out.iter_mut().zip(values) {
        *out = part(value).into();
    }
}

#[inline(always)]
fn days_since_monday(day: i32) -> u32 {
    // 1970 started on a Thursday.
    (day + 3).rem_euclid(7) as u32
}

/// A week of ISO 8601 belongs to the year that its Thursday is in.
#[inline(always)]
fn thursday_of(day: i32) -> i32 {
    day - days_since_monday(day) as i32 + 3
}

#[inline(always)]
fn day_of_year(day: i32) -> u32 {
    (day - days_of(date_of(day.into()).0, 1, 0) as i32) as u32
}

/// Replaces each time with the number of its bucket, which is 0 for the one at the origin.
#[inline(always)]
fn number_buckets(length: Length, times: &mut [i64; ROWS], rows: RowSet) {
    let end = rows.end();
    match length {
        Length::Micros(width) => {
            times[..end].iter_mut().for_each(|time| *time -= Length::ORIGIN);
            if bound(times, rows) + (width as u64) < EXACT_IN_FLOATS {
                for time in &mut times[..end] {
                    *time = to_integer((to_float(*time) / width as f64).floor());
                }
            } else {
                times[..end].iter_mut().for_each(|time| *time = time.div_euclid(width));
            }
        }
        Length::Months(width) => {
            let mut days = [0; ROWS];
            for row in 0..end {
                days[row] = day_and_clock(times[row]).0;
            }
            for row in 0..end {
                let (year, month, _) = date_of(days[row].into());
                let months = (12 * year + month - 1) as i32 - Length::ORIGIN_MONTHS as i32;
                times[row] = to_integer((f64::from(months) / width as f64).floor());
            }
        }
    }
}

/// Replaces the number of each bucket with its start, which may lie before the calendar.
#[inline(always)]
fn start_buckets(length: Length, numbers: &mut [i64]) {
    match length {
        Length::Micros(width) => {
            numbers.iter_mut().for_each(|own| *own = Length::ORIGIN + *own * width)
        }
        Length::Months(width) => {
            for own in numbers {
                // Clamp earlier months to month 0. That month is outside the kernel's range too, so
                // the row is still declined.
                let months =
                    (Length::ORIGIN_MONTHS as i32 + *own as i32 * width as i32).max(0) as u32;
                *own = days_of(months / 12, months % 12 + 1, 1) * DAY * MICROS;
            }
        }
    }
}

fn is_below_a_day(length: Length) -> bool {
    matches!(length, Length::Micros(micros) if micros < DAY * MICROS)
}

pub fn truncate(setup: &Setup) -> Prepared {
    bucket(Part::find(setup.text(0)?).ok()?.length().ok()?, setup)
}

pub fn bucket(length: Length, setup: &Setup) -> Prepared {
    match length {
        Length::Months(1..=MONTHS) => {}
        Length::Micros(width) if (1..1 << 60).contains(&width) => {}
        Length::Months(_) | Length::Micros(_) => return None,
    }
    prepared(Buckets { length, clock: Clock::new(setup.zone) })
}

struct Buckets {
    length: Length,
    clock: Clock,
}

kernel!(Buckets);

impl Buckets {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (times, out) = (arguments.numbers(0), out.numbers());
        let local = self.clock.local(times, arguments.rows);
        let starts = &mut out.mantissas;
        *starts = local.values;
        number_buckets(self.length, starts, local.rows);
        start_buckets(self.length, &mut starts[..local.rows.end()]);
        let rows = self.clock.in_range(starts, local.rows);
        if let Some(offsets) = &mut self.clock.offsets {
            let instants = Floors::of(times, rows);
            for row in rows {
                let (start, own) =
                    (second_of(starts[row]), (local.values[row] - instants.values[row]) / MICROS);
                // Where the clocks show 01:30 twice, a bucket shorter than a day keeps the UTC
                // offset of the time in it.
                let keeps_offset = is_below_a_day(self.length) && offsets.at(start - own) == own;
                starts[row] -= MICROS * if keeps_offset { own } else { offsets.at_local(start) };
            }
        }
        accept_integers(out, rows);
        rows
    }
}

pub fn difference(setup: &Setup) -> Prepared {
    let part = Part::find(setup.text(0)?).ok()?;
    let counts_weeks = part == Part::Week;
    let length = if counts_weeks { Part::Day } else { part }.length().ok()?;
    // Units below a day count elapsed time, so changes of the clocks do not matter and the zone is ignored.
    let zone = setup.zone.filter(|_| !is_below_a_day(length));
    prepared(Difference { length, counts_weeks, clocks: [Clock::new(zone), Clock::new(zone)] })
}

struct Difference {
    length: Length,
    /// Whether to count whole periods of seven days. The difference is then taken in days and divided by 7.
    counts_weeks: bool,
    /// One for each side, because each clock caches the UTC offset of the last time that it saw.
    clocks: [Clock; 2],
}

kernel!(Difference);

impl Difference {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (mut rows, out) = (arguments.rows, out.numbers());
        out.mantissas = [0; _];
        for (side, clock) in self.clocks.iter_mut().enumerate() {
            let mut local = clock.local(arguments.numbers(side), rows);
            rows = local.rows;
            number_buckets(self.length, &mut local.values, rows);
            // The first pass stores side 0. The second replaces it with side 1 minus side 0.
            for row in 0..rows.end() {
                out.mantissas[row] = local.values[row] - out.mantissas[row];
            }
        }
        if self.counts_weeks {
            out.mantissas.iter_mut().for_each(|days| *days /= 7);
        }
        accept_integers(out, rows);
        rows
    }
}

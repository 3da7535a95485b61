//! Moves times, and turns them into counts since 1970 and back.
//!
//! A time counts microseconds, with up to three decimals for the nanoseconds. Rows with more decimals are left to the
//! reference, which truncates them.

use brc_common::Scaled;
use brc_common::scalar::MICROS;
use brc_common::time::calendar::{DAY, date_of, days_of};

use super::clock::{CALENDAR, Clock, day_and_clock, second_of};
use super::contract::{Arguments, Prepared, Setup, kernel, prepared};
use super::operands::{Floors, each_row, raised};
use crate::batch::{Numbers, RowSet};
use crate::eval::column::Column;
use crate::eval::words::{accept, multiply, power, scale_of};
use crate::simd::Simd;

const MOST_DECIMALS: i32 = 3;
/// The digits of a time that are below its second.
const MICRO_DIGITS: i32 = MICROS.ilog10() as i32;

/// `count * 10^digits`, if that is a time.
#[inline(always)]
fn time_of(count: Scaled, digits: i32) -> Option<Scaled> {
    let scale = i32::from(count.scale) - digits;
    let (mantissa, unit) =
        (raised(count.mantissa, -scale)?, i128::from(power(scale.min(MOST_DECIMALS))));
    let calendar = i128::from(CALENDAR.start) * unit..i128::from(CALENDAR.end) * unit;
    (scale <= MOST_DECIMALS && calendar.contains(&mantissa))
        .then_some(Scaled { mantissa, scale: scale.max(0) as i16 })
}

/// For a count of units that are `10^digits` microseconds.
pub fn from_count(digits: i32) -> Prepared {
    prepared(FromCount { digits })
}

struct FromCount {
    digits: i32,
}

kernel!(FromCount);

impl FromCount {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (counts, rows, out, digits) =
            (arguments.numbers(0), arguments.rows, out.numbers(), self.digits);
        // A small number of microseconds is within some centuries of 1970, so it is in the calendar.
        let has_few_decimals =
            scale_of(counts, rows).is_some_and(|own| own - digits <= MOST_DECIMALS);
        if has_few_decimals && multiply(counts, rows, (1, -digits), out) {
            return rows;
        }
        each_row(
            [counts],
            rows,
            out,
            #[inline(always)]
            |[count]| time_of(count, digits),
        )
    }
}

pub fn epoch(_: &Setup) -> Prepared {
    prepared(Epoch)
}

struct Epoch;

kernel!(Epoch);

impl Epoch {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (times, rows, out) = (arguments.numbers(0), arguments.rows, out.numbers());
        match scale_of(times, rows) {
            Some(0) if whole_seconds(times, rows, out) => rows,
            Some(..=MOST_DECIMALS) if multiply(times, rows, (1, MICRO_DIGITS), out) => rows,
            _ => each_row(
                [times],
                rows,
                out,
                #[inline(always)]
                |[time]| {
                    time_of(time, 0)
                        .map(|own| Scaled { scale: own.scale + MICRO_DIGITS as i16, ..own })
                },
            ),
        }
    }
}

/// Writes the times as whole seconds, or returns false if any has a fraction. Without decimals, sums of the results
/// overflow an `i64` much later.
#[inline(always)]
fn whole_seconds(times: &Numbers, rows: RowSet, out: &mut Numbers) -> bool {
    for row in 0..rows.end() {
        out.mantissas[row] = times.mantissas[row] / MICROS;
    }
    let seconds = &out.mantissas;
    let are_whole = rows
        .filter_densely(|row| seconds[row].wrapping_mul(MICROS) == times.mantissas[row])
        == rows;
    if are_whole {
        accept(out, 0, rows);
    }
    are_whole
}

pub fn interval(_: &Setup) -> Prepared {
    prepared(Interval)
}

/// Any number that fits in a word is a valid interval.
struct Interval;

kernel!(Interval);

impl Interval {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (micros, out) = (arguments.numbers(0), out.numbers());
        out.short = Floors::of(micros, arguments.rows).rows;
        (out.mantissas, out.scales, out.common_scale) =
            (micros.mantissas, micros.scales, micros.common_scale);
        out.short
    }
}

/// Takes a time, months and microseconds for `(later)`, and a time and microseconds for `(after)`.
pub fn moved(setup: &Setup) -> Prepared {
    let is_by_calendar = setup.has(2);
    prepared(Move { is_by_calendar, clock: Clock::new(setup.zone.filter(|_| is_by_calendar)) })
}

struct Move {
    /// Months and whole days are those of the clocks, and not elapsed time.
    is_by_calendar: bool,
    clock: Clock,
}

kernel!(Move);

impl Move {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (times, out) = (arguments.numbers(0), out.numbers());
        let rows = arguments
            .rows
            .filter_densely(|row| (0..=MOST_DECIMALS as i16).contains(&times.scales[row]));
        let starts = Floors::of(times, rows);
        let rows = self.clock.in_range(&starts.values, starts.rows);
        let mut micros = Floors::of(arguments.numbers(arguments.vectors.len() - 1), rows);
        let (mut ends, mut rows) = (starts.values, micros.exact);
        if self.is_by_calendar {
            let months = Floors::of(arguments.numbers(1), rows);
            // In UTC every day has 24 hours.
            let days_vary = self.clock.offsets.is_some();
            let dated = months.exact.filter_densely(|row| {
                (months.values[row] != 0)
                    | days_vary & (micros.values[row].unsigned_abs() >= (DAY * MICROS) as u64)
            });
            let moved = dated.filter(|row| {
                let days = micros.values[row] / (DAY * MICROS);
                micros.values[row] %= DAY * MICROS;
                self.by_calendar(ends[row], months.values[row], days)
                    .map(|end| ends[row] = end)
                    .is_some()
            });
            rows = months.exact.without(dated).or(moved);
        }
        // A sum that wraps around is far out of range.
        for (end, micros) in ends.iter_mut().zip(micros.values) {
            *end = end.wrapping_add(micros);
        }
        let rows = self.clock.in_range(&ends, rows);
        (out.mantissas, out.scales) = (ends, [0; _]);
        let has_nanoseconds = rows.without(starts.exact);
        out.short = rows.without(has_nanoseconds);
        for row in has_nanoseconds {
            let Scaled { mantissa, scale } = times.get(row);
            let moved =
                i128::from(ends[row] - starts.values[row]) * i128::from(power(scale.into()));
            out.set(row, Scaled { mantissa: mantissa + moved, scale });
        }
        rows
    }

    /// Adds months and days in local time. A day that the new month lacks becomes its last: 31
    /// March plus a month is 30 April.
    #[inline(always)]
    fn by_calendar(&mut self, start: i64, months: i64, days: i64) -> Option<i64> {
        let Clock { offsets, range } = &mut self.clock;
        let local = start + offsets.as_mut().map_or(0, |own| own.at(second_of(start)) * MICROS);
        let today = i64::from(day_and_clock(local).0);
        let (year, month, day) = date_of(today);
        let months = u32::try_from(months.checked_add((12 * year + month - 1).into())?).ok();
        let (year, month) =
            months.map(|own| (own / 12, own % 12 + 1)).filter(|own| own.0 < 10_000)?;
        let then = days_of(year, month, day).min(days_of(year, month + 1, 0)) + days;
        let moved = local
            .checked_add((then - today).checked_mul(DAY * MICROS)?)
            .filter(|own| range.contains(own))?;
        Some(moved - offsets.as_mut().map_or(0, |own| own.at_local(second_of(moved)) * MICROS))
    }
}

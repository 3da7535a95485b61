//! Times as the kernels of the calendar take them: whole microseconds, on the clocks of the run's zone.

use std::ops::Range;

use brc_common::scalar::{Length, MICROS};
use brc_common::time::Zone;
use brc_common::time::calendar::{DAY, SECONDS};

use super::operands::Floors;
use crate::batch::{Numbers, ROWS, RowSet};
use crate::eval::times::Offsets;
use crate::eval::words::fill_gaps;

/// The calendar in microseconds.
pub const CALENDAR: Range<i64> = SECONDS.start * MICROS..SECONDS.end * MICROS;
/// A time this far from the ends of the calendar stays inside it in any zone, and so does the week that it lies in.
const MARGIN: i64 = 7 * DAY * MICROS;

pub struct Clock {
    pub offsets: Option<Offsets>,
    /// The times that kernels take and give. The reference judges those at the very ends of the calendar.
    pub range: Range<i64>,
}

impl Clock {
    pub fn new(zone: Option<&Zone>) -> Self {
        // The last day of 9999 often stands for "never", so it is worth taking where it can be.
        let end = if zone.is_some() { CALENDAR.end - MARGIN } else { CALENDAR.end };
        Self { offsets: zone.map(Offsets::new), range: CALENDAR.start + MARGIN..end }
    }

    /// The rows whose times are in range.
    #[inline(always)]
    pub fn in_range(&self, micros: &[i64; ROWS], rows: RowSet) -> RowSet {
        let Range { start, end } = self.range;
        rows.filter_densely(|row| (micros[row] >= start) & (micros[row] < end))
    }

    /// Converts times to the zone's local time. A row without a time gets a dummy one, so that loops need not skip it.
    #[inline(always)]
    pub fn local(&mut self, times: &Numbers, rows: RowSet) -> Floors {
        let mut local = Floors::of(times, rows);
        local.rows = self.in_range(&local.values, local.rows);
        fill_gaps(&mut local.values, local.rows, Length::ORIGIN);
        if let Some(offsets) = &mut self.offsets {
            for row in local.rows {
                local.values[row] += offsets.at(second_of(local.values[row])) * MICROS;
            }
        }
        local
    }
}

/// The second that a time lies in. Counting from the start of the calendar allows a faster, unsigned division.
#[inline(always)]
pub fn second_of(micros: i64) -> i64 {
    ((micros - CALENDAR.start) as u64 / MICROS as u64) as i64 + SECONDS.start
}

/// Days since 1970, and seconds since midnight.
#[inline(always)]
pub fn day_and_clock(micros: i64) -> (i32, u32) {
    let (seconds, day) = ((micros - CALENDAR.start) as u64 / MICROS as u64, DAY as u64);
    ((seconds / day) as i32 + (SECONDS.start / DAY) as i32, (seconds % day) as u32)
}

//! Reads counts of seconds, or of their parts, since 1970.

use brc_common::POWERS_OF_TEN;
use brc_common::time::{TimeFormat, calendar, decimals_of_epoch};

use super::form::Times;
use crate::batch::{Cells, Numbers, RowSet};
use crate::eval::numbers::Digits;
use crate::simd::{Kernel, vectorized};

/// The last days of 9999 are left to the reference, which refuses some of them.
const LAST_SECOND: i64 = calendar::SECONDS.end - 3 * calendar::DAY;

/// In 1019. A pattern refuses years below 1000, which are mostly years of two digits.
const FIRST_BARE_SECOND: i64 = -30_000_000_000;

pub struct Epochs {
    /// How many digits of a count are below a second: 3 for milliseconds. `None` if that is inferred from its size.
    decimals: Option<i16>,
    /// `%s` takes no fraction.
    is_bare: bool,
    digits: Digits,
    numbers: Numbers,
}

impl Epochs {
    pub fn new(format: &TimeFormat) -> Option<Self> {
        let (decimals, is_bare) = match format {
            TimeFormat::EpochSeconds => (Some(0), false),
            TimeFormat::EpochMilliseconds => (Some(3), false),
            TimeFormat::Epoch => (None, false),
            TimeFormat::Pattern(pattern) if pattern == "%s" => (Some(0), true),
            _ => return None,
        };
        Some(Self { decimals, is_bare, digits: Digits::default(), numbers: Numbers::default() })
    }

    /// Returns the rows whose times it found.
    pub fn read(
        &mut self,
        kernel: Kernel,
        cells: Cells,
        rows: RowSet,
        times: &mut Times,
    ) -> RowSet {
        self.digits.read_plain(kernel, cells, rows, &mut self.numbers);
        times.is_absolute = [true; _];
        let (this, out) = (&*self, &mut *times);
        let mut timed = match self.decimals {
            Some(_) => vectorized!(kernel, this.read_whole(cells, out)),
            None => RowSet::EMPTY,
        };
        let others =
            self.numbers.short.without(timed).into_iter().map(|row| (row, self.numbers.get(row)));
        for (row, count) in others.chain(self.numbers.long.iter().copied()) {
            let by_size = || {
                let whole = match count.scale {
                    0 => count.mantissa,
                    scale => count.mantissa / POWERS_OF_TEN.get(scale as usize)?,
                };
                decimals_of_epoch(whole).map(|decimals| decimals as i16)
            };
            if let Some(decimals) = self.decimals.or_else(by_size)
                && let Some((second, nanosecond)) = split(count.mantissa, count.scale + decimals)
                && self.is_time(cells, row, count.scale, second)
            {
                (times.seconds[row], times.nanoseconds[row]) = (second, nanosecond);
                timed.insert(row);
            }
        }
        timed
    }

    /// The same for the counts that have no fraction.
    #[inline(always)]
    fn read_whole(&self, cells: Cells, times: &mut Times) -> RowSet {
        let Numbers { mantissas, scales, short, .. } = &self.numbers;
        if self.decimals == Some(0) {
            (times.seconds, times.nanoseconds) = (*mantissas, [0; _]);
        } else {
            for (row, count) in mantissas[..short.end()].iter().enumerate() {
                times.seconds[row] = count.div_euclid(1000);
                times.nanoseconds[row] = count.rem_euclid(1000) as u32 * 1_000_000;
            }
        }
        short.filter_densely(
            #[inline(always)]
            |row| (scales[row] == 0) & self.is_time(cells, row, 0, times.seconds[row]),
        )
    }

    /// Whether the reference would also accept this cell, which was parsed as a number, as a time.
    #[inline(always)]
    fn is_time(&self, cells: Cells, row: usize, scale: i16, second: i64) -> bool {
        let (length, has_mark) = (cells.spans.lengths[row], self.digits.has_mark(row));
        let has_whole_digits =
            length > u32::from(self.digits.has_sign(row)) + u32::from(has_mark) + scale as u32;
        let is_bare = !has_mark & (length <= 12);
        let first = if self.is_bare { FIRST_BARE_SECOND } else { calendar::SECONDS.start };
        has_whole_digits & (is_bare | !self.is_bare) & (second >= first) & (second <= LAST_SECOND)
    }
}

/// Splits a count with `decimals` digits below the second into seconds and nanoseconds. Finer digits are rounded down.
#[inline(always)]
fn split(count: i128, decimals: i16) -> Option<(i64, u32)> {
    let unit = *POWERS_OF_TEN.get(decimals as usize)?;
    if let (Ok(count), 0..=9) = (i64::try_from(count), decimals) {
        let nanoseconds =
            count.rem_euclid(unit as i64) * POWERS_OF_TEN[9 - decimals as usize] as i64;
        return Some((count.div_euclid(unit as i64), nanoseconds as u32));
    }
    let nanoseconds = match decimals as usize {
        digits @ ..=9 => count.rem_euclid(unit) * POWERS_OF_TEN[9 - digits],
        digits => count.rem_euclid(unit) / POWERS_OF_TEN[digits - 9],
    };
    Some((count.div_euclid(unit).try_into().ok()?, nanoseconds as u32))
}

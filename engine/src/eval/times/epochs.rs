//! Reads counts of seconds or milliseconds since 1970.

use brc_common::time::{TimeFormat, calendar};
use brc_common::{POWERS_OF_TEN, Scaled};

use crate::batch::{Cells, Numbers, ROWS, RowSet};
use crate::eval::numbers::Parser;

/// The last days of 9999 are left to the reference, which refuses some of them.
const LAST_SECOND: i64 = calendar::SECONDS.end - 3 * calendar::DAY;

/// In 1019. A pattern refuses years below 1000, which are mostly years of two digits.
const FIRST_BARE_SECOND: i64 = -30_000_000_000;

pub struct Epochs {
    /// The digits of a count that are below a second.
    decimals: i16,
    /// `%s` takes no fraction.
    is_bare: bool,
    numbers: Numbers,
}

impl Epochs {
    pub fn new(format: &TimeFormat) -> Option<Self> {
        let (decimals, is_bare) = match format {
            TimeFormat::EpochSeconds => (0, false),
            TimeFormat::EpochMilliseconds => (3, false),
            TimeFormat::Pattern(pattern) if pattern == "%s" => (0, true),
            _ => return None,
        };
        Some(Self { decimals, is_bare, numbers: Numbers::default() })
    }

    /// Of a row whose second it found. What is finer belongs to the nanosecond before.
    #[inline]
    pub fn nanosecond(&self, row: usize) -> u32 {
        let Some(Scaled { mantissa, scale }) = self.numbers.scaled(row) else { return 0 };
        let power = |exponent: i16| POWERS_OF_TEN[exponent as usize];
        match (scale + self.decimals, i64::try_from(mantissa)) {
            (0, _) => 0,
            (digits @ ..=9, Ok(count)) => {
                (count.rem_euclid(power(digits) as i64) * power(9 - digits) as i64) as u32
            }
            (digits @ ..=9, _) => (mantissa.rem_euclid(power(digits)) * power(9 - digits)) as u32,
            (digits, _) => (mantissa.rem_euclid(power(digits)) / power(digits - 9)) as u32,
        }
    }

    /// Returns the rows whose seconds it found.
    pub fn read(
        &mut self,
        Parser { kernel, digits, .. }: &mut Parser,
        cells: Cells,
        rows: RowSet,
        seconds: &mut [i64; ROWS],
    ) -> RowSet {
        digits.read_plain(*kernel, cells, rows, &mut self.numbers);
        let first = if self.is_bare { FIRST_BARE_SECOND } else { calendar::SECONDS.start };
        let is_time = |row: usize, scale: i16, second: i64| {
            let marks = usize::from(digits.has_sign(row)) + usize::from(digits.has_mark(row));
            let (has_whole_digits, is_bare) = (
                cells.length(row) > marks + scale as usize,
                !digits.has_mark(row) & (cells.length(row) <= 12),
            );
            has_whole_digits & (is_bare | !self.is_bare) & (first..=LAST_SECOND).contains(&second)
        };
        let divided = |Scaled { mantissa, scale }| {
            let unit = POWERS_OF_TEN.get((scale + self.decimals) as usize);
            unit.and_then(|&unit| mantissa.div_euclid(unit).try_into().ok()).unwrap_or(i64::MAX)
        };
        let mut timed = self.numbers.short;
        self.numbers.short.each(
            #[inline(always)]
            |row| {
                let (mantissa, scale) = (self.numbers.mantissas[row], self.numbers.scales[row]);
                seconds[row] = match scale + self.decimals {
                    0 => mantissa,
                    3 => mantissa.div_euclid(1000),
                    _ => divided(self.numbers.get(row)),
                };
                if !is_time(row, scale, seconds[row]) {
                    timed.remove(row);
                }
            },
        );
        for &(row, number) in &self.numbers.long {
            seconds[row] = divided(number);
            if is_time(row, number.scale, seconds[row]) {
                timed.insert(row);
            }
        }
        timed
    }
}

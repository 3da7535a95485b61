//! Reads counts of seconds or milliseconds since 1970.

use brc_common::POWERS_OF_TEN;
use brc_common::time::{TimeFormat, calendar};

use crate::batch::{Cells, Numbers, ROWS, RowSet};
use crate::eval::numbers::Parser;

/// The last days of 9999 are left to the reference, which refuses some of them.
const LAST_SECOND: i64 = calendar::SECONDS.end - 3 * calendar::DAY;

pub struct Epochs {
    /// The digits of a count that are below a second.
    decimals: i16,
    /// `%s` takes digits alone.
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

    /// Returns the rows whose seconds it found.
    pub fn read(
        &mut self,
        Parser { kernel, digits, .. }: &mut Parser,
        cells: Cells,
        rows: RowSet,
        seconds: &mut [i64; ROWS],
    ) -> RowSet {
        digits.read_plain(*kernel, cells, rows, &mut self.numbers);
        let Numbers { mantissas, scales, short, .. } = &self.numbers;
        let first = if self.is_bare { 0 } else { calendar::SECONDS.start };
        short.filter(|row| {
            let (mantissa, scale, marks) = (
                mantissas[row],
                scales[row],
                usize::from(digits.has_sign(row)) + usize::from(digits.has_mark(row)),
            );
            seconds[row] = match scale + self.decimals {
                0 => mantissa,
                3 => mantissa.div_euclid(1000),
                decimals @ ..=18 => mantissa.div_euclid(POWERS_OF_TEN[decimals as usize] as i64),
                _ => return false,
            };
            let has_whole_digits = cells.length(row) > marks + scale as usize;
            let is_bare = marks == 0 && cells.length(row) <= 12;
            has_whole_digits
                && (is_bare || !self.is_bare)
                && (first..=LAST_SECOND).contains(&seconds[row])
        })
    }
}

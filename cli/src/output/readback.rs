//! Reads printed cells back as values, for the formats that draw them or give them a type.

use brc_common::time::{Moment, TimeFormat, TimeUnit};

/// A cell of a column of times.
pub fn time_in(cell: &[u8]) -> Option<Moment> {
    let read = |text: &[u8]| TimeFormat::Iso.moment(text, TimeUnit::Year).ok();
    match cell {
        [year @ .., b'Q', quarter @ b'1'..=b'4'] => {
            read(&[year, format!("{:02}", 3 * (quarter - b'1') + 1).as_bytes()].concat())
        }
        _ => read(cell),
    }
}

/// The nearest float to a cell of a column of numbers, which may be marked as an estimate.
pub fn float_in(cell: &[u8]) -> Option<f64> {
    let number: f64 = str::from_utf8(cell).ok()?.trim_start_matches('~').parse().ok()?;
    let is_zero = || !cell.iter().any(|digit| matches!(digit, b'1'..=b'9'));
    (number.is_normal() || is_zero()).then_some(number)
}

//! What one cell looks like, before it is known how a file writes its numbers.

use brc_common::text::trim_blanks;
use brc_common::{NumberError, NumberFormat};

use crate::format::record::Record;

/// Visits the first rows of a file, for as long as the visitor returns true.
pub type Rows<'a> = dyn Fn(&mut dyn FnMut(&Record) -> bool) + 'a;

/// Whether it is digits with at most a minus and one dot, as most numbers are.
pub fn is_plain_number(cell: &[u8]) -> bool {
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    let others = digits.iter().filter(|byte| !byte.is_ascii_digit());
    others.clone().all(|&byte| byte == b'.') && others.count() < digits.len().min(2)
}

/// Whether it is a plain number other than zero. `5%` beside `0.05` is not five beside a twentieth.
pub fn is_bare_amount(cell: &[u8]) -> bool {
    is_plain_number(cell) && cell.iter().any(|digit| matches!(digit, b'1'..=b'9'))
}

/// Whether some way of writing numbers may read it: digits, with marks between them and signs around them.
pub fn may_be_number(cell: &[u8], numbers: &NumberFormat) -> bool {
    let is_dressed = || {
        let text = String::from_utf8_lossy(cell);
        let is_around = |letter: char| {
            "+-()%$., \t".contains(letter) || !(letter.is_ascii() || letter.is_alphanumeric())
        };
        let within = text
            .trim_matches(is_around)
            .trim_start_matches("US$")
            .trim_start_matches("R$")
            .trim_start();
        let is_mark = |letter: char| ".,'’\u{a0}\u{202f}\u{fffd}".contains(letter);
        let (groups, marks): (Vec<_>, Vec<_>) =
            (within.split(is_mark).collect(), within.matches(is_mark).collect());
        // Unlike those of a date or an address, all groups but the first and the decimals are full.
        let has_decimals = !matches!(marks[..], [.., before, last] if before == last);
        let inner = groups.get(1..groups.len() - usize::from(has_decimals)).unwrap_or_default();
        groups
            .iter()
            .all(|group| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit()))
            && inner.iter().all(|group| matches!(group.len(), 2 | 3))
            && inner.last().is_none_or(|group| group.len() == 3)
    };
    is_plain_number(cell)
        || numbers.parse(cell).map_or_else(|_| is_dressed(), |number| number.is_some())
}

pub fn may_be_value(cell: &[u8], numbers: &NumberFormat) -> bool {
    may_be_number(cell, numbers) || numbers.is_missing(cell)
}

/// Whether most of the rows that have a value in a column have a number there.
pub fn is_column_of_numbers(rows: &[Record], index: usize, numbers: &NumberFormat) -> bool {
    are_numbers(rows.iter().map(|row| row.field(index)), numbers)
}

/// Whether most of the cells that have a value are numbers.
pub fn are_numbers<'a>(
    cells: impl Iterator<Item = &'a [u8]> + Clone,
    numbers: &NumberFormat,
) -> bool {
    let values = cells.filter(|cell| !numbers.is_missing(cell) && !is_dashes(cell));
    2 * values.clone().filter(|cell| may_be_number(cell, numbers)).count() > values.count()
}

/// Dashes stand in rules, and for values that are not there.
fn is_dashes(cell: &[u8]) -> bool {
    String::from_utf8_lossy(cell).trim().chars().all(|letter| "-–—−".contains(letter))
}

/// Whether a cell of a value column names it, and is not a value, however badly written.
pub fn is_name(cell: &[u8], numbers: &NumberFormat) -> bool {
    let text = String::from_utf8_lossy(cell);
    // Digits of other scripts count too, but `m²` is a name.
    let has_digit = cell.iter().any(u8::is_ascii_digit)
        || (text.contains(char::is_numeric) && !text.contains(char::is_alphabetic));

    !has_digit && !is_dashes(cell) && numbers.parse(cell) == Err(NumberError::Malformed)
}

/// The same, where digits may be a part of a name, as in `q1`. One that is `wanted` as a value cannot start with them.
pub fn is_text(cell: &[u8], is_wanted: bool, numbers: &NumberFormat) -> bool {
    let text = String::from_utf8_lossy(trim_blanks(cell));
    let has_word = text.starts_with(char::is_alphabetic)
        || (!is_wanted && text.matches(char::is_alphabetic).count() > 1);
    is_name(cell, numbers) || (has_word && numbers.parse(cell) == Err(NumberError::Malformed))
}

//! What one cell looks like, before it is known how a file writes its numbers.

use brc_common::text::trim_blanks;
use brc_common::{NumberError, NumberFormat};

pub use crate::format::amounts::{is_plain_number, may_be_number, may_be_value};
use crate::format::record::Record;

/// Visits the first rows of a file, for as long as the visitor returns true.
pub type Rows<'a> = dyn Fn(&mut dyn FnMut(&Record) -> bool) + 'a;

/// Whether a cell is a plain number other than zero. Such a number cannot be mixed with percentages: `0.05` and `5%`.
pub fn is_bare_amount(cell: &[u8]) -> bool {
    is_plain_number(cell) && cell.iter().any(|digit| matches!(digit, b'1'..=b'9'))
}

/// Whether most of the rows that have a value in a column have a number there.
pub fn is_column_of_numbers(rows: &[Record], index: usize, numbers: &NumberFormat) -> bool {
    // `lead` is numbers minus words. Stop once the other rows cannot change its sign, as wide files have many columns.
    let mut lead = 0isize;
    for (seen, row) in rows.iter().enumerate() {
        if lead.unsigned_abs() > rows.len() - seen {
            break;
        }
        let cell = row.field(index);
        if may_be_number(cell, numbers) {
            lead += 1;
        } else if !numbers.is_missing(cell) && !is_dashes(cell) {
            lead -= 1;
        }
    }
    lead > 0
}

/// Whether a cell is empty or all dashes, as in a horizontal rule or for a missing value.
pub fn is_dashes(cell: &[u8]) -> bool {
    !cell.iter().any(u8::is_ascii_alphanumeric)
        && String::from_utf8_lossy(cell).trim().chars().all(|letter| "-–—−".contains(letter))
}

/// Whether a cell of a value column names it, and is not a value, however badly written.
fn is_name(cell: &[u8], numbers: &NumberFormat) -> bool {
    let text = String::from_utf8_lossy(cell);
    // Digits of other scripts count too, but `m²` is a name.
    let has_digit = cell.iter().any(u8::is_ascii_digit)
        || (text.contains(char::is_numeric) && !text.contains(char::is_alphabetic));

    !has_digit && !is_dashes(cell) && numbers.parse(cell) == Err(NumberError::Malformed)
}

/// The same, where digits may be a part of a name, as in `q1`.
pub fn is_text(cell: &[u8], numbers: &NumberFormat) -> bool {
    let has_word = || String::from_utf8_lossy(trim_blanks(cell)).starts_with(char::is_alphabetic);
    is_name(cell, numbers)
        || (has_word()
            && !may_be_number(cell, numbers)
            && numbers.parse(cell) == Err(NumberError::Malformed))
}

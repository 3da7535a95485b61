//! One column of a batch: where its cells are, and the numbers in them.

use brc_common::NumberFormat;

use crate::kernel::simd::{CHUNK, Simd};
use crate::scan::{BATCH_ROWS, Cell, RowSet, Values};

#[derive(Clone)]
pub struct Cells {
    /// The column's index in the file.
    pub column: usize,
    pub starts: [u16; BATCH_ROWS],
    pub lengths: [u16; BATCH_ROWS],
}

impl Cells {
    pub fn new(column: usize) -> Self {
        Self { column, starts: [0; _], lengths: [0; _] }
    }

    #[inline(always)]
    pub fn get<'a>(&self, data: &'a [u8], row: usize) -> Cell<'a> {
        Cell::within(&data[self.starts[row].into()..], self.lengths[row].into())
    }

    /// Drops the CR of each CRLF from the last column.
    #[inline(always)]
    pub fn trim_returns(&mut self, data: &[u8], rows: RowSet) {
        for row in rows {
            self.lengths[row] -= u16::from(self.get(data, row).text().last() == Some(&b'\r'));
        }
    }

    #[inline(always)]
    pub fn unquote(&mut self, data: &[u8], rows: RowSet, quote: u8) {
        for row in rows {
            let is_quoted = u16::from(data[usize::from(self.starts[row])] == quote);
            self.starts[row] += is_quoted;
            self.lengths[row] -= 2 * is_quoted;
        }
    }

    /// The rows whose cells, once unquoted, still hold a quote. Their text is not a slice of the input.
    #[inline(always)]
    pub fn with_quotes<S: Simd>(&self, simd: S, data: &[u8], rows: RowSet, quote: u8) -> RowSet {
        let mut found = RowSet(0);
        for row in rows {
            let (text, length) = (&data[self.starts[row].into()..], usize::from(self.lengths[row]));
            let has_quote = match text.first_chunk() {
                Some(chunk) if length <= CHUNK => {
                    (simd.matches(chunk, quote).trailing_zeros() as usize) < length
                }
                _ => text[..length].contains(&quote),
            };
            found.0 |= u64::from(has_quote) << row;
        }
        found
    }

    /// Fills `values`, and returns the rows that hold something other than a number or a missing value.
    #[inline(always)]
    pub fn read_numbers(
        &self,
        data: &[u8],
        rows: RowSet,
        numbers: &NumberFormat,
        values: &mut Values,
    ) -> RowSet {
        values.clear();
        let (decimal_mark, mut plain) = (numbers.decimal_mark(), rows);
        for row in rows {
            match self.get(data, row).plain_number(decimal_mark) {
                Some(value) => {
                    (values.mantissas[row], values.scales[row]) = (value.mantissa, value.scale)
                }
                None => plain.remove(row),
            }
        }
        for marker in numbers.missing.iter().filter(|marker| marker.iter().any(u8::is_ascii_digit))
        {
            for row in plain {
                if self.get(data, row).text() == marker {
                    plain.remove(row);
                }
            }
        }
        values.narrow = plain;
        let mut bad = RowSet(0);
        for row in rows.without(plain) {
            match numbers.parse(self.get(data, row).text()) {
                Ok(Some(value)) => values.set(row, value),
                Ok(None) => {}
                Err(_) => bad.insert(row),
            }
        }
        bad
    }
}

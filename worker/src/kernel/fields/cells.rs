//! Where the cells of one column of a batch are.

use super::structure::Bitmap;
use crate::kernel::simd::{CHUNK, Simd};
use crate::sink::{BATCH_ROWS, Cell, RowSet};

/// A row that is not of interest has a start that is in the batch all the same.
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

    /// A cell's first bytes, and those after it if it is shorter. A batch has a chunk of text after it.
    #[inline(always)]
    pub fn head<'a, const N: usize>(&self, data: &'a [u8], row: usize) -> &'a [u8; N] {
        let start = usize::from(self.starts[row]);
        data[start..start + N].try_into().expect("the range has that length")
    }

    /// Finds the field of each row that comes `skipped` after the one at its cursor, and moves the cursor past it.
    #[inline(always)]
    pub fn locate<S: Simd>(
        &mut self,
        simd: S,
        field_ends: &Bitmap,
        rows: RowSet,
        cursors: &mut [u16; BATCH_ROWS],
        skipped: u32,
    ) {
        // From the cursor: the field's start, and the next field's, or 64 if that is too far.
        let (mut firsts, mut nexts) = ([0u8; BATCH_ROWS], [0u8; BATCH_ROWS]);
        for row in 0..rows.end() {
            let starts = simd.skip_bits(field_ends.window(cursors[row]) << 1 | 1, skipped.min(63));
            firsts[row] = starts.trailing_zeros() as u8;
            nexts[row] = (starts & starts.wrapping_sub(1)).trailing_zeros() as u8;
        }
        for row in 0..BATCH_ROWS {
            self.starts[row] = cursors[row].wrapping_add(firsts[row].into());
            self.lengths[row] = nexts[row].wrapping_sub(firsts[row]).wrapping_sub(1).into();
        }
        for row in RowSet(simd.matches(&nexts, 64)).and(rows) {
            (self.starts[row], self.lengths[row]) =
                field_ends.distant_field(simd, cursors[row], skipped);
        }
        for row in RowSet::before(BATCH_ROWS).without(rows) {
            (self.starts[row], self.lengths[row]) = (0, 0);
        }
        for (row, cursor) in cursors.iter_mut().enumerate() {
            *cursor = self.starts[row] + self.lengths[row] + 1;
        }
    }

    /// Drops the CR of each CRLF from the last column.
    #[inline(always)]
    pub fn trim_returns(&mut self, data: &[u8], rows: RowSet) {
        for row in rows {
            // Before an empty cell stands a separator or an LF.
            let end = usize::from(self.starts[row] + self.lengths[row]);
            let is_return = data.get(end.wrapping_sub(1)) == Some(&b'\r');
            self.lengths[row] = self.lengths[row].saturating_sub(is_return.into());
        }
    }

    /// Returns the rows whose cells had quotes.
    #[inline(always)]
    pub fn unquote<S: Simd>(&mut self, simd: S, data: &[u8], rows: RowSet, quote: u8) -> RowSet {
        let mut firsts = [!quote; BATCH_ROWS];
        for row in rows {
            firsts[row] = data[usize::from(self.starts[row])];
        }
        for (row, &first) in firsts.iter().enumerate() {
            self.starts[row] += u16::from(first == quote);
            // A mapped file can change between two reads, which must not end the worker.
            self.lengths[row] = self.lengths[row].saturating_sub(2 * u16::from(first == quote));
        }
        RowSet(simd.matches(&firsts, quote))
    }

    /// The rows whose cells, once unquoted, still hold a quote. Their text is not a slice of the input.
    #[inline(always)]
    pub fn with_quotes<S: Simd>(&self, simd: S, data: &[u8], rows: RowSet, quote: u8) -> RowSet {
        let mut found = RowSet(0);
        for row in rows {
            let has_quote = match usize::from(self.lengths[row]) {
                length @ ..=CHUNK => {
                    (simd.matches(self.head(data, row), quote).trailing_zeros() as usize) < length
                }
                _ => self.get(data, row).text().contains(&quote),
            };
            found.0 |= u64::from(has_quote) << row;
        }
        found
    }
}

//! Turns the cells of a column into UTF-8, for the nodes that read it as text.
//!
//! So no key, statistic or function ever sees another encoding, and files of different ones mix in one
//! run. Numbers and times are read from the cells as they are written.

use super::context::Context;
use super::search::ascii_rows;
use crate::batch::{Batch, Cells, Fault, MARGIN, RowSet, Texts};
use crate::simd::{Routine, Simd, vectorized};

/// A look at one cell costs about as much as checking so many bytes of a batch in vectors.
const BYTES_PER_LOOK: usize = 32;
/// Looking at one cell also costs about as much as testing this many bytes of a batch for ASCII.
const ASCII_BYTES_PER_LOOK: usize = 160;
/// Checking one cell that is not ASCII costs about as much as checking this many bytes of a batch in vectors.
const BYTES_PER_CHECK: usize = 256;

/// The cells of one column. They are copied only if some are not UTF-8 as they stand.
pub struct Decoder {
    column: usize,
    decoded: Box<Texts>,
    is_decoded: bool,
}

impl Decoder {
    pub fn new(column: usize) -> Self {
        Self { column, decoded: Box::default(), is_decoded: false }
    }

    /// Decodes the cells of `rows`. A cell that cannot be decoded gives its row a fault.
    pub fn run(&mut self, context: &mut Context, rows: RowSet) {
        let (cells, encoding) = (context.batch.column(self.column), context.encodings[self.column]);
        let changed = to_decode(context, self.column, rows);
        self.is_decoded = !changed.is_empty();
        if !self.is_decoded {
            return;
        }
        self.decoded.clear();
        rows.without(changed).each(|row| self.decoded.copy(row, cells));
        for row in changed {
            match encoding.decode(cells.get(row)) {
                Ok(text) => self.decoded.set(row, text.as_bytes()),
                Err(why) => context.findings.add(row, Fault::Cell(self.column, why.into())),
            }
        }
    }

    /// The UTF-8 cells of the batch that was run last.
    pub fn cells<'a>(&'a self, batch: Batch<'a>) -> Cells<'a> {
        if self.is_decoded { self.decoded.cells() } else { batch.column(self.column) }
    }
}

/// The rows whose cells are not UTF-8 as they stand. It takes the cheaper of two ways to find that
/// there are none: a check of the whole batch if its rows are short or ASCII, or else a look at each cell.
fn to_decode(context: &Context, column: usize, rows: RowSet) -> RowSet {
    let (cells, encoding) = (context.batch.column(column), context.encodings[column]);
    let text = &cells.text[MARGIN..cells.text.len() - MARGIN];
    let has_short_rows = text.len() <= rows.size() * BYTES_PER_LOOK;
    if has_short_rows && encoding.keeps(text) {
        return RowSet::EMPTY;
    }
    let is_ascii = || {
        vectorized!(context.parser.kernel, text.iter().fold(0u8, |any, byte| any | byte).is_ascii())
    };
    if text.len() <= rows.size() * ASCII_BYTES_PER_LOOK && is_ascii() {
        return RowSet::EMPTY;
    }
    let not_ascii = context.parser.kernel.run(NotAscii(cells, rows)).unwrap_or(rows);
    if !has_short_rows && text.len() <= not_ascii.size() * BYTES_PER_CHECK && encoding.keeps(text) {
        return RowSet::EMPTY;
    }
    not_ascii.filter(|row| !encoding.keeps(cells.get(row)))
}

/// Finds the rows whose cells are not ASCII.
struct NotAscii<'a>(Cells<'a>, RowSet);

impl Routine for NotAscii<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self(cells, rows) = self;
        rows.without(ascii_rows(simd, cells, rows))
    }
}

//! The kernel for rows of any width, with or without quotes.
//!
//! Structure first, values second: bit masks give the position of every separator and line end
//! outside quotes, and then only the wanted fields of each row are looked at.

use brc_common::record::is_blank;
use brc_common::{Dialect, Layout, Separator};

use super::Kernel;
use super::lines::{Count, PREFETCH_DISTANCE};
use super::simd::{CHUNK, Routine, Simd};
use crate::scan::{Cell, Sink, Stop};

/// A block ends at the first row end past this size, so that it stays in the first-level cache.
const BLOCK_BYTES: usize = 4 << 10;
/// Positions in a block fit in 16 bits.
const MAX_BLOCK_BYTES: usize = 60 << 10;

pub struct FieldKernel {
    /// Where each field starts, and so, but for one byte, where the one before it ends.
    field_starts: Vec<u16>,
    /// Where each row but the first starts.
    row_starts: Vec<u16>,
}

impl FieldKernel {
    pub fn new() -> Self {
        Self {
            field_starts: vec![0; 1 + MAX_BLOCK_BYTES + CHUNK],
            row_starts: vec![0; BLOCK_BYTES + 2 * CHUNK],
        }
    }

    /// Takes a block of rows from the start of `data`, and returns its length.
    pub fn scan(
        &mut self,
        kernel: Kernel,
        layout: &Layout,
        data: &[u8],
        sink: &mut Sink,
    ) -> Result<usize, Stop> {
        let Separator::Byte(separator) = layout.dialect.separator else { return Ok(0) };
        kernel.run(Scan { kernel: self, layout, separator, data, sink }).unwrap_or(Ok(0))
    }
}

/// Follows quoting from chunk to chunk.
#[derive(Default)]
struct Quoting {
    /// All ones if the last chunk ended inside quotes.
    inside: u64,
    /// These three are bit 0 or nothing: what the last chunk's last byte was.
    after_text: u64,
    after_closing: u64,
    after_closing_and_cr: u64,
    seen_any: bool,
    seen_doubled: bool,
}

/// The bytes of a chunk that matter.
struct Marks {
    quotes: u64,
    /// Separators and line ends.
    breaks: u64,
    line_ends: u64,
}

impl Quoting {
    /// Returns the bytes outside quotes, and the first byte, if any, at which quotes are not as RFC 4180 has them.
    #[inline(always)]
    fn follow(&mut self, marks: &Marks, carriage_returns: u64) -> (u64, u64) {
        let inside = prefix_parity(marks.quotes) ^ self.inside;
        let (opening, closing) = (marks.quotes & inside, marks.quotes & !inside);
        let text = !(marks.breaks | closing);
        let after_text = text << 1 | self.after_text;
        let after_closing = closing << 1 | self.after_closing;
        let closing_cr = after_closing & carriage_returns & !marks.line_ends;
        let after_closing_cr = closing_cr << 1 | self.after_closing_and_cr;

        let irregular = opening & after_text
            | after_closing & !(marks.breaks | marks.quotes | closing_cr)
            | after_closing_cr & !marks.line_ends;
        *self = Self {
            inside: ((inside as i64) >> 63) as u64,
            after_text: text >> 63,
            after_closing: closing >> 63,
            after_closing_and_cr: closing_cr >> 63,
            seen_any: true,
            seen_doubled: self.seen_doubled || opening & after_closing != 0,
        };
        (!inside, irregular & irregular.wrapping_neg())
    }
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn prefix_parity(mask: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(mask, |mask, shift| mask ^ mask << shift)
}

struct Scan<'a> {
    kernel: &'a mut FieldKernel,
    layout: &'a Layout,
    separator: u8,
    data: &'a [u8],
    sink: &'a mut Sink,
}

/// What the masks say about a block.
struct Structure {
    rows: usize,
    fields: usize,
    quoting: Quoting,
}

impl Routine for Scan<'_> {
    type Output = Result<usize, Stop>;

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> Self::Output {
        let Structure { rows, fields, quoting } = self.find_structure(simd);
        let Self { kernel, layout, separator, data, sink } = self;
        let (dialect, columns) = (&layout.dialect, layout.columns);
        let mut field_starts = &kernel.field_starts[..=fields];
        // Lines are counted in bulk, up to each row that the reference reader takes.
        let (mut start, mut counted) = (0, 0);
        for &next in &kernel.row_starts[..rows] {
            let end = usize::from(next);
            if let Some(starts) =
                field_starts.get(..=columns).filter(|starts| starts[columns] == next)
                && !may_hold_no_data(dialect, separator, &data[start..end])
                && sink.take_cells(layout, &Row { data, starts, dialect, quoting: &quoting })
            {
                (start, field_starts) = (end, &field_starts[columns..]);
                continue;
            }
            sink.tally.lines +=
                Count { data: &data[counted..start], byte: dialect.line_end }.run(simd);
            let length = sink.read_record(layout, &data[start..end], false)?;
            (start, counted) = (start + length, start + length);
            // Quotes in a comment mean nothing, so the masks are wrong from here on.
            if start != end {
                break;
            }
            field_starts =
                &field_starts[field_starts.iter().take_while(|&&field| field < next).count()..];
        }
        sink.tally.lines += Count { data: &data[counted..start], byte: dialect.line_end }.run(simd);
        Ok(start)
    }
}

impl Scan<'_> {
    #[inline(always)]
    fn find_structure<S: Simd>(&mut self, simd: S) -> Structure {
        let dialect = &self.layout.dialect;
        let usable = self.data.len().min(MAX_BLOCK_BYTES).min(dialect.max_record_size);
        let (mut rows, mut fields, mut quoting) = (0, 0, Quoting::default());
        for (index, chunk) in self.data[..usable].as_chunks::<CHUNK>().0.iter().enumerate() {
            simd.prefetch_input(chunk.as_ptr().wrapping_add(2 * PREFETCH_DISTANCE));
            let line_ends = simd.matches(chunk, dialect.line_end);
            let quotes = match dialect.quote {
                Some(quote) => simd.matches(chunk, quote),
                None => 0,
            };
            let marks = Marks {
                quotes,
                breaks: line_ends | simd.matches(chunk, self.separator),
                line_ends,
            };
            let (outside, irregular) = if quotes != 0 || quoting.seen_any {
                quoting.follow(&marks, simd.matches(chunk, b'\r'))
            } else {
                quoting.after_text = !marks.breaks >> 63;
                (u64::MAX, 0)
            };
            let trusted = outside & irregular.wrapping_sub(1);

            let (field_starts, row_starts) =
                (&mut self.kernel.field_starts[1 + fields..], &mut self.kernel.row_starts[rows..]);
            let (Some(field_starts), Some(row_starts)) =
                (field_starts.first_chunk_mut(), row_starts.first_chunk_mut())
            else {
                break;
            };
            let after = (index * CHUNK + 1) as u16;
            simd.write_positions::<16>(marks.breaks & trusted, after, field_starts);
            simd.write_positions::<2>(line_ends & trusted, after, row_starts);
            fields += (marks.breaks & trusted).count_ones() as usize;
            rows += (line_ends & trusted).count_ones() as usize;
            if irregular != 0 || (index * CHUNK >= BLOCK_BYTES && rows > 0) {
                break;
            }
        }
        Structure { rows, fields, quoting }
    }
}

/// Whether a row may be a comment, a blank line or bare separators.
#[inline(always)]
fn may_hold_no_data(dialect: &Dialect, separator: u8, row: &[u8]) -> bool {
    let is_filler =
        |&byte: &u8| byte == separator || is_blank(byte) || byte == b'\r' || byte == b'\n';
    row.first().copied() == dialect.comment || row.iter().all(is_filler)
}

/// One row with the right number of fields.
struct Row<'a> {
    data: &'a [u8],
    /// Of each field, and of the next row.
    starts: &'a [u16],
    dialect: &'a Dialect,
    quoting: &'a Quoting,
}

impl crate::scan::Cells for Row<'_> {
    /// Declines a field with a doubled quote, whose text is not a slice of the input.
    #[inline(always)]
    fn cell(&self, column: usize) -> Option<Cell<'_>> {
        let start = usize::from(self.starts[column]);
        let (text, mut length) =
            (&self.data[start..], usize::from(self.starts[column + 1]) - 1 - start);
        if column + 2 == self.starts.len() && text[..length].last() == Some(&b'\r') {
            length -= 1;
        }
        if !self.quoting.seen_any || Some(text[0]) != self.dialect.quote {
            return Some(Cell::within(text, length));
        }
        let inner = Cell::within(&text[1..], length.checked_sub(2)?);
        (!self.quoting.seen_doubled || !inner.text().contains(&text[0])).then_some(inner)
    }
}

//! The part of a kernel that tables share. A format marks bytes, such as separators and line ends. This lists the
//! marks that wanted fields lie between, and only counts the others.
//!
//! ```text
//! text      a,bb,x,1⏎cc,d,y,22⏎     only the second field is wanted
//! listed    1 4 8   11 13 18        for each row: its marks 0 and 1, and its last
//! columns   1 11    4 13    8 18    for each of those marks, where it is in each row
//! ```
//!
//! Every row has as many entries in the list, so no row needs a look-up to find its own.

mod listing;
mod pattern;
#[cfg(test)]
mod tests;

use std::ops::Range;

use brc_common::Dialect;
use listing::Listing;
pub use listing::{Marker, Marks};

use crate::batch::{ROWS, Records, RowSet, Spans};
use crate::simd::{BLOCK_LANES, Lanes, MAX_LANES, Simd, load_bytes_at, load_columns};

/// Longer rows are left to the reference reader.
const LONGEST_ROW: usize = 1 << 20;

/// One mark of each row, with room for a last vector.
type Column = [u32; ROWS + MAX_LANES];

pub struct Grid {
    /// The marks of a row that are asked for, in ascending order.
    wanted: Vec<usize>,
    /// The fewest marks that a well-formed row has, unless it may be short.
    least_width: usize,
    /// How many marks rows have had lately. Rows that have as many are the fastest to list.
    usual_width: usize,
    listing: Listing,
    /// A row's entries are transposed into columns four at a time. These are the needed groups,
    /// each with its first entry.
    fours: Vec<(usize, [Column; BLOCK_LANES])>,
    /// How many marks each row has.
    pub widths: [u32; ROWS],
    /// Where each row ends: at its CR, if it ends in CRLF.
    pub ends: [u32; ROWS],
    /// The first byte of each row, widened to `u32` so that it lines up with the other arrays in vectors.
    pub leading: [u32; ROWS + 1],
}

impl Grid {
    /// Each of the `wanted` marks is below `least_width`.
    pub fn new(wanted: impl IntoIterator<Item = usize>, least_width: usize) -> Box<Self> {
        let mut wanted: Vec<usize> = wanted.into_iter().collect();
        wanted.sort_unstable();
        wanted.dedup();
        Box::new(Self {
            wanted,
            least_width,
            usual_width: least_width,
            listing: Listing::default(),
            fours: Vec::new(),
            widths: [0; _],
            ends: [0; _],
            leading: [0; _],
        })
    }

    /// The rows of the chunks in which a quoted field may hold a whole row.
    pub fn suspects(&self) -> RowSet {
        self.listing.suspects
    }

    /// Where a wanted mark is in each row. A row that has too few marks has any number there.
    #[inline(always)]
    pub fn marks(&self, mark: usize) -> &[u32; ROWS] {
        let entry = self.listing.pattern.entry_of(mark);
        let four = self.fours.partition_point(|(first, _)| first + BLOCK_LANES <= entry);
        self.fours[four].1[entry % BLOCK_LANES].first_chunk().expect("it has more")
    }

    /// The `rows` for which `holds` is true. It is called for every row of a batch, so that the loop is vectorised.
    #[inline(always)]
    pub fn select<S: Simd>(simd: S, rows: Range<usize>, holds: impl Fn(usize) -> bool) -> RowSet {
        let mut answers = [0; ROWS];
        for (row, answer) in answers.iter_mut().enumerate() {
            *answer = holds(row).into();
        }
        RowSet::matching(simd, &answers, 1).and(RowSet::within(rows))
    }

    /// Gives each of `rows` the span from `skipped` bytes past its mark `from` up to its next mark.
    ///
    /// A row that has too few marks gets some other span, or an empty one.
    #[inline(always)]
    pub fn between(&self, rows: Range<usize>, from: usize, skipped: u32, spans: &mut Spans) {
        self.cut(rows, self.marks(from), skipped, self.marks(from + 1), spans);
    }

    /// Gives each of `rows` the span from its start up to its first mark.
    #[inline(always)]
    pub fn before_first(&self, rows: Range<usize>, row_starts: &[u32], spans: &mut Spans) {
        self.cut(rows, row_starts, 0, self.marks(0), spans);
    }

    #[inline(always)]
    fn cut(&self, rows: Range<usize>, froms: &[u32], skipped: u32, tos: &[u32], spans: &mut Spans) {
        let bounds =
            froms[rows.clone()].iter().zip(&tos[rows.clone()]).zip(&self.ends[rows.clone()]);
        let out = spans.starts[rows.clone()].iter_mut().zip(&mut spans.lengths[rows]);
        for (((&from, &to), &row_end), (start, length)) in bounds.zip(out) {
            let end = to.min(row_end);
            *start = from.wrapping_add(skipped).min(end);
            *length = end - *start;
        }
    }

    /// Starts on a batch that is not full. Returns the text that is to be marked.
    #[inline(always)]
    pub fn start<'a, S: Simd>(
        &mut self,
        simd: S,
        dialect: &Dialect,
        text: &'a [u8],
        records: &Records,
    ) -> &'a [u8] {
        if self.listing.pattern.width != self.usual_width {
            self.expect_usual_width(simd.deposit_bits(0, 0).is_some());
        }
        self.listing.start(records.count, records.length() as u32);
        let rest = &text[records.length()..];
        &rest[..rest.len().min(dialect.max_record_size).min(LONGEST_ROW)]
    }

    /// Sets up the listing for rows of the usual width. Without a bit-deposit instruction
    /// (`can_pick`), all marks are listed.
    #[cold]
    fn expect_usual_width(&mut self, can_pick: bool) {
        let last = self.usual_width - 1;
        let needed = || self.wanted.iter().copied().filter(|&mark| mark < last).chain([last]);
        self.listing.expect(if can_pick { needed().collect() } else { (0..=last).collect() });
        let first_of_four = |mark| self.listing.pattern.entry_of(mark) / BLOCK_LANES * BLOCK_LANES;
        let mut firsts: Vec<usize> = needed().map(first_of_four).collect();
        firsts.dedup();
        self.fours.resize(firsts.len(), (0, [[0; _]; _]));
        self.fours.iter_mut().zip(firsts).for_each(|(four, first)| four.0 = first);
    }

    /// Goes on marking `usable` until the batch is full. Returns whether the marker got that far.
    #[inline(always)]
    pub fn mark<S: Simd>(&mut self, simd: S, marker: &mut impl Marker, usable: &[u8]) -> bool {
        self.listing.mark(simd, marker, usable)
    }

    /// Appends the records that were marked, with no cells yet.
    #[inline(always)]
    pub fn finish<S: Simd>(
        &mut self,
        simd: S,
        dialect: &Dialect,
        text: &[u8],
        records: &mut Records,
    ) {
        let rows = records.count..self.listing.row().min(ROWS);
        let (stride, width) = (self.listing.pattern.entries(), self.listing.pattern.width);
        for (first_entry, columns) in &mut self.fours {
            for (row, start) in
                rows.clone().step_by(S::LANES).zip((*first_entry..).step_by(S::LANES * stride))
            {
                let vectors = load_columns(simd, &self.listing.entries[start..], stride as u32);
                for (vector, column) in vectors.into_iter().zip(&mut *columns) {
                    vector.store(&mut column[row % ROWS..]);
                }
            }
        }
        (self.widths, self.ends) = ([width as u32; _], *self.marks(width - 1));
        for odd in self.listing.odd_rows.iter().filter(|odd| odd.row < ROWS) {
            (self.widths[odd.row], self.ends[odd.row]) = (odd.width, odd.end);
        }
        if 2 * self.listing.odd_rows.len() > rows.len()
            && let [.., before, last] = &self.listing.odd_rows[..]
            && before.width == last.width
            && (self.least_width..self.least_width + ROWS).contains(&(last.width as usize))
        {
            self.usual_width = last.width as usize;
        }
        records.count = rows.end;
        if !rows.is_empty() {
            self.leading[rows.start] = text[records.starts[rows.start] as usize].into();
            self.read_edges(rows, dialect, text, &mut records.starts);
        }
    }

    /// Reads the bytes on both sides of each line end, with one load.
    #[inline(always)]
    fn read_edges(
        &mut self,
        rows: Range<usize>,
        dialect: &Dialect,
        text: &[u8],
        starts: &mut [u32],
    ) {
        const EDGE: usize = size_of::<u32>();
        let (mut edges, ends) = ([0; ROWS], &mut self.ends[rows.clone()]);
        let edges = &mut edges[..ends.len()];
        for (edge, &end) in edges.iter_mut().zip(&*ends) {
            *edge = end.wrapping_sub(1);
        }
        load_bytes_at(text, edges);
        // The load may have been out of range for a row at either end of the text, so those rows are read bytewise.
        let near_the_end =
            (0..ends.len()).rev().take_while(|&row| ends[row] as usize + EDGE > text.len());
        for row in near_the_end.chain([0]) {
            let byte = |at: u32| text.get(at as usize).copied().unwrap_or(0);
            edges[row] =
                u32::from_le_bytes([byte(ends[row].wrapping_sub(1)), 0, byte(ends[row] + 1), 0]);
        }
        let next_rows = rows.start + 1..rows.end + 1;
        // A CR belongs to the line end only before an LF. Otherwise compare with `u32::MAX`, which no byte equals.
        let taken_along = if dialect.line_end == b'\n' { b'\r'.into() } else { u32::MAX };
        let next = starts[next_rows.clone()].iter_mut().zip(&mut self.leading[next_rows]);
        for ((end, &mut edge), (start, leading)) in ends.iter_mut().zip(edges).zip(next) {
            (*start, *leading) = (*end + 1, edge >> 16 & 0xff);
            *end -= u32::from(edge & 0xff == taken_along);
        }
    }
}

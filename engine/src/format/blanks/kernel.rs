//! The kernel of fields between blanks. It marks where each field starts and ends, and each line end.
//!
//! ```text
//! text     GET  /a 200 ⏎
//! marks    ^  ^ ^ ^^  ^^      field i lies between marks 2i and 2i + 1
//! ```

use brc_common::Layout;

use crate::batch::{Records, RowSet, Spans};
use crate::format::grid::{Grid, Marker, Marks};
use crate::simd::{CHUNK, Routine, Simd};

pub struct Scan<'a> {
    pub layout: &'a Layout,
    pub grid: &'a mut Grid,
    pub text: &'a [u8],
    pub records: &'a mut Records,
}

struct Edges {
    line_end: u8,
    /// 1 if the last chunk ended within a field.
    was_in_field: u64,
}

impl Marker for Edges {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Option<Marks> {
        let row_ends = simd.matches(chunk, self.line_end);
        let in_field = !(row_ends | simd.matches(chunk, b' ') | simd.matches(chunk, b'\t'));
        let edges = in_field ^ (in_field << 1 | self.was_in_field);
        self.was_in_field = in_field >> 63;
        let doubts = if self.line_end == b'\n' { 0 } else { simd.matches(chunk, b'\n') };
        Some(Marks { all: edges | row_ends, row_ends, doubts })
    }
}

impl Routine for Scan<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self { layout, grid, text, records } = self;
        let (dialect, least_width) = (&layout.dialect, layout.columns);
        let first = records.count;
        let usable = grid.start(simd, dialect, text, records);
        grid.mark(simd, &mut Edges { line_end: dialect.line_end, was_in_field: 0 }, usable);
        grid.finish(simd, dialect, text, records);
        let found = first..records.count;
        let (comment, has_comments) =
            (layout.comment_mark().unwrap_or(0), layout.comment_mark().is_some());
        // The CR of a CRLF, after a blank, is marked as a field of no length.
        let mut last = Spans::EMPTY;
        grid.between(found.clone(), 2 * (least_width - 1), 0, &mut last);
        let mut rows = Grid::select(
            simd,
            found.clone(),
            #[inline(always)]
            |row| {
                (grid.widths[row] >= 2 * least_width as u32)
                    & (last.lengths[row] > 0)
                    & !(has_comments & (grid.leading[row] == u32::from(comment)))
            },
        );
        for (field, spans) in &mut records.fields {
            grid.between(found.clone(), 2 * *field, 0, spans);
        }
        if layout.is_ragged || dialect.has_doubled_returns {
            rows = super::ends::mend(
                layout,
                grid,
                text,
                RowSet::within(found.clone()),
                &last,
                records,
            );
        }
        records.rows = records.rows.or(rows);
        records.single_lines += found.len();
        RowSet::within(found).without(rows)
    }
}

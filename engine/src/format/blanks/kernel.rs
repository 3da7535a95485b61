//! The kernel of fields between blanks. It marks where each field starts and ends, and each line end.
//!
//! ```text
//! text     GET  /a 200 ⏎
//! marks    ^  ^ ^ ^^  ^^      field i lies between marks 2i and 2i + 1
//! ```

use brc_common::Layout;

use crate::batch::{Records, RowSet, Spans};
use crate::format::index::{Index, Marker, Marks};
use crate::format::record::without_returns;
use crate::simd::{CHUNK, Routine, Simd};

pub struct Scan<'a> {
    pub layout: &'a Layout,
    pub index: &'a mut Index,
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
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Marks {
        let row_ends = simd.matches(chunk, self.line_end);
        let in_field = !(row_ends | simd.matches(chunk, b' ') | simd.matches(chunk, b'\t'));
        let edges = in_field ^ (in_field << 1 | self.was_in_field);
        self.was_in_field = in_field >> 63;
        let doubts = if self.line_end == b'\n' { 0 } else { simd.matches(chunk, b'\n') };
        Marks { all: edges | row_ends, row_ends, doubts }
    }
}

impl Routine for Scan<'_> {
    type Output = RowSet;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self { layout, index, text, records } = self;
        let (dialect, least_width) = (&layout.dialect, layout.columns);
        let first = records.count;
        index.build(
            simd,
            &mut Edges { line_end: dialect.line_end, was_in_field: 0 },
            dialect,
            text,
            records,
        );
        let found = first..records.count;
        let (comment, has_comments) = (dialect.comment.unwrap_or(0), dialect.comment.is_some());
        let mut rows = index.select(
            simd,
            found.clone(),
            #[inline(always)]
            |marks, leading| {
                (marks >= 2 * least_width as u32) & !(has_comments & (leading == comment))
            },
        );
        // The CR of a CRLF, after a blank, is marked as a field of no length.
        let mut last = Spans::EMPTY;
        index.between(found.clone(), 2 * (least_width - 1), 0, &mut last);
        rows = rows.without(RowSet::matching(
            simd,
            &last.lengths.map(|length| length.min(1) as u8),
            0,
        ));
        for (field, spans) in &mut records.fields {
            index.between(found.clone(), 2 * *field, 0, spans);
        }
        if layout.is_ragged || dialect.has_doubled_returns {
            rows = read_odd_ends(layout, index, text, found, records);
        }
        records.rows = records.rows.or(rows);
        RowSet::within(found).without(rows)
    }
}

/// Gives rows their cells anew, where they may be short or end in several CRs. Returns the rows that it took.
fn read_odd_ends(
    layout: &Layout,
    index: &Index,
    text: &[u8],
    found: RowSet,
    records: &mut Records,
) -> RowSet {
    found.filter(|row| {
        let start = records.starts[row] as usize;
        let line = &text[start..(records.starts[row + 1] as usize).saturating_sub(1).max(start)];
        let end = (start + without_returns(&layout.dialect, line).len()) as u32;
        let marks = &index.marks()[index.firsts[row] as usize..index.firsts[row + 1] as usize];
        let edges = marks.as_chunks::<2>().0;
        let edges = &edges[..edges.partition_point(|&[from, _]| from < end)];
        let is_short = edges.len() < layout.columns;
        let may_be_comment =
            Some(text[start]) == layout.dialect.comment || (is_short && text[start] == b'#');
        if edges.is_empty() || may_be_comment || (is_short && !layout.is_ragged) {
            return false;
        }
        for (field, spans) in &mut records.fields {
            let [from, to] = edges.get(*field).copied().unwrap_or_default();
            spans.set(row, from, to.min(end).saturating_sub(from));
        }
        if is_short {
            records.short.insert(row);
        }
        true
    })
}

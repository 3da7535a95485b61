//! The kernel's pass for rows that may be short, or end in several CRs.

use brc_common::Layout;
use brc_common::text::trim_blanks;

use crate::batch::{Records, RowSet, Spans};
use crate::format::grid::Grid;
use crate::format::record::without_returns;

/// Cuts the cells of the rows that were `found` down to their lines, and returns those that are well-formed.
///
/// `last` has the spans of the last field that a row needs.
pub fn mend(
    layout: &Layout,
    grid: &Grid,
    text: &[u8],
    found: RowSet,
    last: &Spans,
    records: &mut Records,
) -> RowSet {
    found.filter(|row| {
        let start = records.starts[row] as usize;
        let line =
            without_returns(&layout.dialect, &text[start..records.starts[row + 1] as usize - 1]);
        let end = (start + line.len()) as u32;
        let has = |field: usize, spans: &Spans| {
            (grid.widths[row] as usize) >= 2 * (field + 1) && spans.starts[row] < end
        };
        let is_short = !has(layout.columns - 1, last);
        let may_be_comment =
            Some(text[start]) == layout.comment_mark() || (is_short && text[start] == b'#');
        if trim_blanks(line).is_empty() || may_be_comment || (is_short && !layout.is_ragged) {
            return false;
        }
        for (field, spans) in &mut records.fields {
            match has(*field, spans) {
                true => spans.lengths[row] = spans.lengths[row].min(end - spans.starts[row]),
                false => spans.set(row, 0, 0),
            }
        }
        if is_short {
            records.short.insert(row);
        }
        true
    })
}

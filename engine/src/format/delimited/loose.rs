//! The kernel of dialects in which a byte's meaning depends on those around it: escapes, separators of several
//! bytes, blanks around quotes, CR CR LF, and rows of several widths.
//!
//! Vectors find the bytes that may matter, and a walk over only those settles which of them end a field:
//!
//! ```text
//! text     a\,b, "c,d" ,2⏎
//! found     ^^ ^ ^ ^ ^ ^ ^
//! marks        ^       ^ ^
//! ```

use std::cmp::Ordering;
use std::ops::Range;

use brc_common::Layout;
use brc_common::text::is_blank;

use super::syntax::Syntax;
use crate::batch::{Arena, IN_ARENA, Records, RowSet};
use crate::format::grid::{Grid, Marker, Marks};
use crate::format::record::without_returns;
use crate::simd::{CHUNK, Routine, Simd};

pub struct Scan<'a> {
    pub layout: &'a Layout,
    pub separator: u8,
    pub grid: &'a mut Grid,
    pub text: &'a [u8],
    pub records: &'a mut Records,
}

/// The state of the walk over the bytes that may matter. Positions are offsets in `text`.
struct Walk<'a> {
    syntax: Syntax<'a>,
    text: &'a [u8],
    chunk_start: usize,
    field_start: usize,
    /// Bytes before this are within quotes, escaped, or part of a separator.
    settled: usize,
    /// A quote of this field has been looked at, so any other is text.
    has_met_quote: bool,
}

impl Walk<'_> {
    /// Skips the quoted text, if the quote at `at` opens the field. Returns whether the field can be trusted.
    #[inline(always)]
    fn pass_quote(&mut self, at: usize) -> bool {
        if std::mem::replace(&mut self.has_met_quote, true)
            || self.syntax.opening(&self.text[self.field_start..]).is_none()
        {
            return true;
        }
        let Some(length) = self.syntax.read_quoted(&self.text[at + 1..], false, |_| {}) else {
            return false;
        };
        self.settled = at + 1 + length;
        self.syntax.after_closing(&self.text[self.settled..], false).is_some()
    }
}

impl Marker for Walk<'_> {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Option<Marks> {
        let (dialect, start) = (self.syntax.dialect, self.chunk_start);
        self.chunk_start += CHUNK;
        let (mut events, mut marks) = (0, Marks { all: 0, row_ends: 0, doubts: 0 });
        let escape = self.syntax.escape_outside_quotes();
        for byte in [Some(self.syntax.separator), Some(dialect.line_end), dialect.quote, escape]
            .into_iter()
            .flatten()
        {
            events |= simd.matches(chunk, byte);
        }
        if dialect.line_end != b'\n' {
            marks.doubts = simd.matches(chunk, b'\n');
        }
        while events != 0 {
            let (bit, at) =
                (events & events.wrapping_neg(), start + events.trailing_zeros() as usize);
            events ^= bit;
            let Some(&byte) = self.text.get(at).filter(|_| at >= self.settled) else { continue };
            if byte == dialect.line_end || self.syntax.is_separator(&self.text[at..]) {
                let ends_row = byte == dialect.line_end;
                marks.all |= bit;
                marks.row_ends |= if ends_row { bit } else { 0 };
                self.field_start = at + if ends_row { 1 } else { self.syntax.separator_length() };
                (self.settled, self.has_met_quote) = (self.field_start, false);
            } else if Some(byte) == escape {
                self.settled = at + 2;
            } else if Some(byte) == dialect.quote && !self.pass_quote(at) {
                marks.doubts |= bit;
                break;
            }
        }
        Some(marks)
    }
}

impl Routine for Scan<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self { layout, separator, grid, text, records } = self;
        let (syntax, first, start) =
            (Syntax { dialect: &layout.dialect, separator }, records.count, records.length());
        let mut walk = Walk {
            syntax,
            text,
            chunk_start: start,
            field_start: start,
            settled: start,
            has_met_quote: false,
        };
        let usable = grid.start(simd, &layout.dialect, text, records);
        grid.mark(simd, &mut walk, usable);
        grid.finish(simd, &layout.dialect, text, records);
        let rows = well_shaped(syntax, layout, grid, text, first, records);

        let Records { fields, starts, arena, count, .. } = &mut *records;
        for (field, spans) in fields {
            match field.checked_sub(1) {
                None => grid.before_first(first..*count, starts, spans),
                Some(before) => {
                    grid.between(first..*count, before, syntax.separator_length() as u32, spans)
                }
            }
            for row in rows {
                let (start, width) = (spans.starts[row] as usize, grid.widths[row] as usize);
                let mut cell =
                    |end, is_last| cell(syntax, text, start..end, *field == 0, is_last, arena);
                let (start, length) = match (*field + 1).cmp(&width) {
                    Ordering::Less => cell(start + spans.lengths[row] as usize, false),
                    Ordering::Equal => cell(starts[row + 1] as usize - 1, true),
                    Ordering::Greater => (0, 0),
                };
                spans.set(row, start, length);
            }
        }
        records.rows = records.rows.or(rows);
        RowSet::within(first..records.count).without(rows)
    }
}

/// The rows from `first` on that have a right number of fields, and are surely no comments, blank lines or bare separators.
#[inline(always)]
fn well_shaped(
    syntax: Syntax,
    layout: &Layout,
    grid: &Grid,
    text: &[u8],
    first: usize,
    records: &mut Records,
) -> RowSet {
    let (dialect, mut rows, last_marks) =
        (&layout.dialect, RowSet::EMPTY, grid.marks(layout.columns - 1));
    let is_filler = |&byte: &u8| {
        is_blank(byte)
            || matches!(byte, b'\r' | b'\n')
            || byte == syntax.separator
            || dialect.separator_tail.contains(&byte)
            || Some(byte) == syntax.escape_outside_quotes()
    };

    for (row, &last_mark) in (first..records.count).zip(&last_marks[first..]) {
        let (start, end) = (records.starts[row] as usize, records.starts[row + 1] as usize - 1);
        let (line, is_comment) = (&text[start..end], Some(text[start]) == layout.comment_mark());
        // Quotes and escapes in a comment mean nothing, so the marks may be wrong from here on.
        if is_comment && line.contains(&dialect.line_end) {
            records.count = row;
            break;
        }
        // Whether the `more` spare fields are blank: the separators account for all other bytes after the last column.
        let ends_blank = |more: usize| {
            let rest =
                without_returns(dialect, text.get(last_mark as usize..end).unwrap_or_default());
            let solid = |text: &[u8]| text.iter().filter(|&&byte| !is_blank(byte)).count();
            solid(rest) == more * (solid(&[syntax.separator]) + solid(&dialect.separator_tail))
        };
        let fits = match (grid.widths[row] as usize).checked_sub(layout.columns) {
            None => layout.is_ragged && text[start] != b'#',
            Some(more) => more == 0 || (more <= layout.spare_fields && ends_blank(more)),
        };
        if fits && !is_comment && !line.iter().all(is_filler) {
            rows.insert(row);
            if (grid.widths[row] as usize) < layout.columns {
                records.short.insert(row);
            }
        }
    }
    rows
}

/// The span of the cell of the field that lies `within` the text. It is in the arena unless it is in one piece.
#[inline(always)]
fn cell(
    syntax: Syntax,
    text: &[u8],
    within: Range<usize>,
    is_first: bool,
    is_last: bool,
    arena: &mut Arena,
) -> (u32, u32) {
    // A mapped file can change between two reads, which must not end the worker.
    let Some(field) = text.get(within.clone()) else { return (0, 0) };
    let inside =
        syntax.opening(&text[within.start..]).map(|at| at + 1).filter(|&at| at <= field.len());
    let skipped =
        if is_first { 0 } else { syntax.skipped_blanks(&text[within.start..]).min(field.len()) };
    let read = |keep: &mut dyn FnMut(&[u8])| match inside {
        Some(at) => _ = syntax.read_quoted(&field[at..], false, keep),
        None => syntax.read_plain(&field[skipped..], is_last, keep),
    };
    let (mut pieces, mut length) = (0, 0);
    read(&mut |piece| (pieces, length) = (pieces + 1, length + piece.len()));
    if pieces == 1 || length == 0 {
        return ((within.start + inside.unwrap_or(skipped)) as u32, length as u32);
    }
    let (room, mut used) = (arena.room(field.len()), 0);
    read(&mut |piece| {
        room[used..][..piece.len()].copy_from_slice(piece);
        used += piece.len();
    });
    (IN_ARENA | arena.keep(used), used as u32)
}

//! The kernel of dialects in which a byte's meaning depends on those around it: escapes, separators of several
//! bytes, blanks around quotes, CR CR LF, and rows of several widths.
//!
//! Vectors find the bytes that may matter, and a walk over only those settles which of them end a field.

use brc_common::Layout;
use brc_common::text::is_blank;

use super::syntax::Syntax;
use crate::batch::{Arena, IN_ARENA, Records, RowSet};
use crate::format::index::{Index, Marker, Marks};
use crate::format::record::without_returns;
use crate::simd::{CHUNK, Routine, Simd};

pub struct Scan<'a> {
    pub layout: &'a Layout,
    pub separator: u8,
    pub index: &'a mut Index,
    pub text: &'a [u8],
    pub records: &'a mut Records,
}

/// Positions are in `text`.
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
    /// Passes over the quoted text that starts at `at`, if it does. Returns whether the field can be trusted.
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
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Marks {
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
        marks
    }
}

impl Routine for Scan<'_> {
    type Output = RowSet;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self { layout, separator, index, text, records } = self;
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
        index.build(simd, &mut walk, &layout.dialect, text, records);
        let mut declined = RowSet::EMPTY;
        for row in first..records.count {
            let (start, end) = (records.starts[row] as usize, records.starts[row + 1] as usize - 1);
            let marks =
                &index.marks()[index.firsts[row] as usize..index.firsts[row + 1] as usize - 1];
            let fields = Fields { syntax, text, start, separators: marks, end };
            // Quotes and escapes in a comment mean nothing, so the marks may be wrong from here on.
            if Some(text[start]) == layout.dialect.comment
                && text[start..end].contains(&layout.dialect.line_end)
            {
                records.count = row;
                break;
            }
            if !fields.are_a_row(layout) {
                declined.insert(row);
                continue;
            }
            for (field, spans) in &mut records.fields {
                let (start, length) = fields.cell(*field, &mut records.arena);
                spans.set(row, start, length);
            }
            records.rows.insert(row);
            if marks.len() + 1 < layout.columns {
                records.short.insert(row);
            }
        }
        declined
    }
}

/// One record.
struct Fields<'a> {
    syntax: Syntax<'a>,
    text: &'a [u8],
    start: usize,
    separators: &'a [u32],
    /// Where its line end is.
    end: usize,
}

impl<'a> Fields<'a> {
    /// A field as it is written, and where that starts.
    #[inline(always)]
    fn raw(&self, field: usize) -> (usize, &'a [u8]) {
        let before = field.checked_sub(1).map(|before| self.separators[before] as usize);
        let start =
            before.map_or(self.start, |separator| separator + self.syntax.separator_length());
        let end = self.separators.get(field).map_or(self.end, |&separator| separator as usize);
        (start, self.text.get(start..end).unwrap_or_default())
    }

    /// Whether it has a right number of fields, and is surely no comment, blank line or bare separators.
    #[inline(always)]
    fn are_a_row(&self, layout: &Layout) -> bool {
        let (width, leading, dialect) =
            (self.separators.len() + 1, self.text[self.start], &layout.dialect);
        let is_filler = |&byte: &u8| {
            is_blank(byte)
                || matches!(byte, b'\r' | b'\n')
                || byte == self.syntax.separator
                || dialect.separator_tail.contains(&byte)
                || Some(byte) == self.syntax.escape_outside_quotes()
        };
        let is_spare = |field: usize| {
            let (_, raw) = self.raw(field);
            let raw = if field + 1 == width { without_returns(dialect, raw) } else { raw };
            raw.iter().all(|&byte| is_blank(byte))
        };
        let fits = match width.checked_sub(layout.columns) {
            None => layout.is_ragged && leading != b'#',
            Some(more) => more <= layout.spare_fields && (layout.columns..width).all(is_spare),
        };
        fits && Some(leading) != dialect.comment
            && !self.text[self.start..self.end].iter().all(is_filler)
    }

    /// The span of a field's cell, which is in the arena unless it is in one piece.
    #[inline(always)]
    fn cell(&self, field: usize, arena: &mut Arena) -> (u32, u32) {
        if field > self.separators.len() {
            return (0, 0);
        }
        let (start, raw) = self.raw(field);
        let opening = self.syntax.opening(&self.text[start..]);
        let (mut pieces, mut length) = (0, 0);
        self.read(field, raw, opening, |piece| {
            (pieces, length) = (pieces + 1, length + piece.len())
        });
        if pieces == 1 || length == 0 {
            return ((start + opening.map_or(0, |at| at + 1)).min(self.end) as u32, length as u32);
        }
        let (room, mut used) = (arena.room(raw.len()), 0);
        self.read(field, raw, opening, |piece| {
            room[used..][..piece.len()].copy_from_slice(piece);
            used += piece.len();
        });
        (IN_ARENA | arena.keep(used), used as u32)
    }

    #[inline(always)]
    fn read(&self, field: usize, raw: &[u8], opening: Option<usize>, keep: impl FnMut(&[u8])) {
        match opening.and_then(|at| raw.get(at + 1..)) {
            Some(quoted) => _ = self.syntax.read_quoted(quoted, false, keep),
            None => self.syntax.read_plain(raw, field == self.separators.len(), keep),
        }
    }
}

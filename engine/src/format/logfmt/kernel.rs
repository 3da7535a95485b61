//! The kernel of logfmt. It marks each line's first `=`, and those after a name that ends as a wanted one does.
//! With `ms` wanted:
//!
//! ```text
//! text     at=info msg="ms=9" ms=7 items=2⏎
//! marks      ^                  ^       ^ ^
//! ```
//!
//! It pairs up all quotes, so it stops at a line in which one is plain.

use super::{Logfmt, reference};
use crate::batch::{Records, RowSet};
use crate::format::index::{Marker, Marks};
use crate::format::named::{EndingFilter, Lag, Marked, Quotes, put_in_arena};
use crate::simd::{ByteSet, CHUNK, Simd};

const SPACES: ByteSet = ByteSet::of(b" \t\r\n");
const BARE_STOPS: ByteSet = SPACES.with(b"\"");
const STRING_STOPS: ByteSet = ByteSet::of(b"\"\\");

pub struct LogfmtMarker {
    quotes: Quotes,
    filter: EndingFilter,
    after_name: Lag,
    may_open: Lag,
    after_string: Lag,
    /// The last chunk ended in a line that has had no `=` yet.
    awaited_pair: bool,
}

impl LogfmtMarker {
    pub fn new(filter: EndingFilter) -> Self {
        Self {
            quotes: Quotes::default(),
            filter: filter.started(),
            after_name: Lag::default(),
            may_open: Lag::SET,
            after_string: Lag::default(),
            awaited_pair: true,
        }
    }
}

impl Marker for LogfmtMarker {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Option<Marks> {
        let strings = self.quotes.next(simd, chunk);
        let (spaces, row_ends) = (simd.members(chunk, &SPACES), simd.matches(chunk, b'\n'));
        let equals = simd.matches(chunk, b'=') & !strings.inside;
        let plain_quotes =
            strings.quotes & strings.inside & !self.may_open.by::<1>(equals | spaces);
        let after_strings = self.after_string.by::<1>(strings.quotes & !strings.inside) & !spaces;
        // A bit that is added at a line end carries to the next `=`.
        let firsts;
        (firsts, self.awaited_pair) = (!equals).carrying_add(row_ends, self.awaited_pair);
        let wanted = self.after_name.by::<1>(self.filter.next(simd, chunk));
        Some(Marks {
            all: equals & (wanted | firsts) | row_ends,
            row_ends,
            doubts: plain_quotes | after_strings | row_ends & strings.inside,
        })
    }
}

impl Logfmt {
    /// Notes where wanted values start, and returns the rows that have a pair.
    #[inline(always)]
    pub(super) fn find_values(&mut self, Marked { text, index }: Marked, rows: RowSet) -> RowSet {
        self.values.iter_mut().for_each(|values| values[..rows.end()].fill(0));
        rows.filter(
            #[inline(always)]
            |row| {
                let (marks, _) = index.marks_of(row);
                for &at in marks {
                    for (ending, field) in &self.endings {
                        if ending.preceded_in(&text[..at as usize]).is_some_and(reference::is_space)
                        {
                            self.values[*field][row] = at + 1;
                        }
                    }
                }
                !marks.is_empty()
            },
        )
    }

    #[inline(always)]
    pub(super) fn take_values<S: Simd>(
        &mut self,
        simd: S,
        Marked { text, .. }: Marked,
        rows: RowSet,
        field: usize,
        records: &mut Records,
    ) {
        let Records { fields, lacking, arena, starts: row_starts, .. } = records;
        let (spans, starts) = (&mut fields[field].1, &self.values[field]);
        rows.each(
            #[inline(always)]
            |row| {
                let (at, line_end) = (starts[row] as usize, row_starts[row + 1] as usize);
                if at == 0 {
                    lacking[field].insert(row);
                    return spans.set(row, 0, 0);
                }
                let is_quoted = text[at] == b'"';
                let start = at + usize::from(is_quoted);
                let end =
                    simd.find(text, start, if is_quoted { &STRING_STOPS } else { &BARE_STOPS });
                if end < line_end && (text[end] == b'"') == is_quoted {
                    return spans.set(row, start as u32, (end - start) as u32);
                }
                self.unescaped.clear();
                reference::write(
                    &text[at..reference::value_end(&text[..line_end], at)],
                    &mut self.unescaped,
                );
                put_in_arena(arena, spans, row, &self.unescaped);
            },
        );
    }
}

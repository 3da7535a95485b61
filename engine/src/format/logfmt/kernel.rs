//! The kernel of logfmt. It marks each line's first `=`, and those after a name that ends as a wanted one does.
//! With `ms` wanted:
//!
//! ```text
//! text     at=info msg="ms=9" ms=7 items=2⏎
//! marks      ^                  ^       ^ ^
//! ```
//!
//! The kernel handles lines in which blanks and double quotes alone decide where words end. It stops at a line with a
//! double quote inside a word, a single quote that may open a string, or brackets around a blank. It also leaves to the
//! reference any line in which a wanted value may be longer or shorter than its word.

use brc_common::grammar::ValueEnd;

use super::Logfmt;
use super::reference::{Value, is_part_of_line, may_precede_name};
use super::words::{CLOSERS, GROUP_SEPARATOR, OPENERS, SEPARATORS, SINGLE_QUOTES, is_space};
use crate::batch::{ROWS, Records, RowSet};
use crate::format::named::{
    EndingFilter, Lag, Marked, Marker, Marks, Quotes, Surroundings, put_in_arena, string_end,
};
use crate::simd::{ByteSet, CHUNK, FewBytes, Simd};

const SPACES: FewBytes = FewBytes::of(b" \t\r\n").unwrap();
const OPENER_SET: ByteSet = ByteSet::of(OPENERS);
const CLOSER_SET: ByteSet = ByteSet::of(CLOSERS);
const SINGLE_QUOTE_SET: ByteSet = ByteSet::of(SINGLE_QUOTES);
/// Most chunks have none of these outside strings, and need no closer look.
const RARE: ByteSet = OPENER_SET.with(SINGLE_QUOTES).with(&[0, b'\r', GROUP_SEPARATOR]);
/// What ends a plain value, and what may make a word something other than a plain name or value.
const WORD_STOPS: ByteSet = ByteSet::of(b" \t\r\n\"=?").with(SEPARATORS).with(OPENERS);
const STRING_STOPS: ByteSet = ByteSet::of(b"\"\\");

pub struct LogfmtMarker {
    quotes: Quotes,
    filter: EndingFilter,
    may_open: Lag,
    after_string: Lag,
    /// The last chunk ended in a line that has had no `=` yet.
    awaited_pair: bool,
    /// The last chunk ended within brackets.
    awaited_closer: bool,
    /// The last chunk ended with a CR.
    awaited_line_feed: bool,
}

impl LogfmtMarker {
    pub fn new(filter: EndingFilter) -> Self {
        Self {
            quotes: Quotes::default(),
            filter,
            may_open: Lag::SET,
            after_string: Lag::default(),
            awaited_pair: true,
            awaited_closer: false,
            awaited_line_feed: false,
        }
    }

    /// The bytes among `outside` that only the reference can judge.
    #[inline(always)]
    fn rare_doubts<S: Simd>(
        &mut self,
        simd: S,
        chunk: &[u8; CHUNK],
        outside: u64,
        may_open: u64,
    ) -> u64 {
        let among = |found: u64| found & outside;
        let (openers, closers) =
            (among(simd.members(chunk, &OPENER_SET)), among(simd.members(chunk, &CLOSER_SET)));
        // The bit after an opening bracket carries to the next bracket or blank, which must be one that closes.
        let stops = openers | closers | among(SPACES.among(simd, chunk));
        let (reached, carries) = (!stops).carrying_add(openers << 1, self.awaited_closer);
        self.awaited_closer = carries | (openers >> 63 == 1);
        let returns = among(simd.matches(chunk, b'\r'));
        let ended_with_return = std::mem::replace(&mut self.awaited_line_feed, returns >> 63 == 1);
        let after_lone_returns =
            (returns << 1 | u64::from(ended_with_return)) & !simd.matches(chunk, b'\n');
        let single_quotes = simd.members(chunk, &SINGLE_QUOTE_SET) & may_open;
        reached & stops & !closers
            | after_lone_returns
            | among(single_quotes | simd.matches(chunk, 0) | simd.matches(chunk, GROUP_SEPARATOR))
    }
}

impl Marker for LogfmtMarker {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, simd: S, around: Surroundings, row_ends: u64) -> Marks {
        let chunk = around.chunk();
        let strings = self.quotes.next(simd, chunk);
        let spaces = SPACES.among(simd, chunk);
        let equals = simd.matches(chunk, b'=') & !strings.inside;
        let may_open = self.may_open.by::<1>(equals | spaces);
        let plain_quotes = strings.quotes & strings.inside & !may_open;
        let after_strings = self.after_string.by::<1>(strings.quotes & !strings.inside) & !spaces;
        let mut doubts = plain_quotes | after_strings | row_ends & strings.inside;
        if simd.members(chunk, &RARE) & !strings.inside != 0
            || self.awaited_closer | self.awaited_line_feed
        {
            doubts |= self.rare_doubts(simd, chunk, !strings.inside, may_open);
        }
        // A bit that is added at a line end carries to the next `=`.
        let firsts;
        (firsts, self.awaited_pair) =
            (!equals).overflowing_add(row_ends | u64::from(self.awaited_pair));
        let wanted = self.filter.passes(simd, around);
        Marks { marked: equals & (wanted | firsts), doubts }
    }
}

impl Logfmt {
    /// Notes where wanted values start, and returns the rows that have a pair, and no wanted name within a word.
    #[inline(never)]
    pub(super) fn find_values(
        &mut self,
        marked: Marked,
        rows: RowSet,
        row_starts: &[u32; ROWS + 1],
    ) -> RowSet {
        let (text, mut marks) = (marked.text, marked.marks());
        self.values.iter_mut().for_each(|values| values[..rows.end()].fill(0));
        rows.filter(
            #[inline(always)]
            |row| {
                let (start, line_end) = (row_starts[row] as usize, marked.line_ends[row] as usize);
                let mut has_pair = false;
                marks.skip_to(start);
                while let Some(at) = marks.next_before(line_end) {
                    has_pair = true;
                    for (ending, field) in self.endings.candidates(&text[..at]) {
                        match ending.preceded_in(&text[..at]) {
                            Some(before) if is_space(before) => {
                                self.values[*field][row] = at as u32 + 1
                            }
                            Some(before) if may_precede_name(before) => return false,
                            _ => {}
                        }
                    }
                }
                let is_part =
                    text[start].is_ascii_digit() && is_part_of_line(&text[start..line_end]);
                has_pair && !is_part
            },
        )
    }

    /// Gives `rows` their cells of one field, and returns those for which it could.
    #[inline(always)]
    pub(super) fn take_values<S: Simd>(
        &mut self,
        simd: S,
        Marked { text, .. }: Marked,
        rows: RowSet,
        field: usize,
        records: &mut Records,
    ) -> RowSet {
        let Records { fields, lacking, arena, .. } = records;
        let (spans, starts) = (&mut fields[field].1, &self.values[field]);
        let mut declined = RowSet::EMPTY;
        rows.each(
            #[inline(always)]
            |row| {
                let at = starts[row] as usize;
                if at == 0 {
                    lacking[field].insert(row);
                    return spans.set(row, 0, 0);
                }
                if text[at] != b'"' {
                    if let Some(end) = plain_end(simd, text, at) {
                        return spans.set(row, at as u32, (end - at) as u32);
                    }
                    return match bare_end(text, at, self.value_end) {
                        Some(end) => spans.set(row, at as u32, (end - at) as u32),
                        None => declined.insert(row),
                    };
                }
                let end = simd.find(text, at + 1, &STRING_STOPS);
                if text.get(end) == Some(&b'"') {
                    return spans.set(row, at as u32 + 1, (end - at - 1) as u32);
                }
                let Some(end) = string_end(text, at + 1) else { return declined.insert(row) };
                self.unescaped.clear();
                Value::Quoted(&text[at..=end]).write(&mut self.unescaped);
                put_in_arena(arena, spans, row, &self.unescaped);
            },
        );
        rows.without(declined)
    }
}

/// The end of a value with none of [`WORD_STOPS`], if the line's end or a pair comes right after it.
#[inline(always)]
fn plain_end<S: Simd>(simd: S, text: &[u8], start: usize) -> Option<usize> {
    let chunk = text.get(start..)?.first_chunk()?;
    let stops = simd.members(chunk, &WORD_STOPS);
    let (end, next) = (
        stops.trailing_zeros() as usize,
        (stops & stops.wrapping_sub(1)).trailing_zeros() as usize,
    );
    let (stop, has_next_pair) =
        (*chunk.get(end)?, chunk.get(next) == Some(&b'=') && next > end + 1);
    let is_sure =
        (has_next_pair & ((stop == b' ') | (stop == b'\t'))) | (stop == b'\n') | (stop == b'\r');
    is_sure.then_some(start + end)
}

/// The same for any other value without quotes, such as `/a?b=1&c=2`, `1,2` or one that is longer than a chunk.
#[inline(never)]
fn bare_end(text: &[u8], start: usize, value_end: Option<ValueEnd>) -> Option<usize> {
    let (value, rest) =
        text[start..].split_at(text[start..].iter().position(|&byte| is_space(byte))?);
    let is_separator = |byte: &u8| SEPARATORS.contains(byte);
    let before_separator = value.split(is_separator).next()?;
    let has_own_pairs = before_separator.contains(&b'=') && !value.contains(&b',');
    let may_be_cut = before_separator.len() < value.len()
        && (value.last().is_some_and(is_separator) || (value.contains(&b'=') && !has_own_pairs));
    let rest = &rest[rest.iter().position(|byte| !matches!(byte, b' ' | b'\t'))?..];
    let name_end = rest.iter().position(|&byte| WORD_STOPS.contains(byte))?;
    let is_last_word = if name_end == 0 { is_space(rest[0]) } else { rest[name_end] == b'=' };
    let is_sure = value_end == Some(ValueEnd::Blank) || (is_last_word && !may_be_cut);
    (is_sure && !value.contains(&b'"')).then_some(start + value.len())
}

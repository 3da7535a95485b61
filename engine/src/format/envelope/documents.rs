//! Finds the records of JSON in any layout, by counting brackets outside strings.
//!
//! No state passes from one record to the next, so any range can be read alone. What ends an array and starts the next
//! is one record, which is no row:
//!
//! ```text
//! {"Records":[  {"a":1},  {"a":2}  ]}{"Records":[  {"a":3}  ]}
//! passed over   row       row      no row          row      no row
//! ```

use brc_common::grammar::Array;

use crate::batch::Flaw;
use crate::format::named::{Escapes, Quotes, string_end, unescape};
use crate::simd::{CHUNK, FewBytes, Kernel, Routine, Simd};

const OPENER: FewBytes = FewBytes::of(b"{").unwrap();
const CLOSER: FewBytes = FewBytes::of(b"}").unwrap();
/// Setting this bit turns a square bracket into a curly one.
const CURL: u8 = 0x20;
/// RFC 7464 starts each record with it.
pub const RECORD_SEPARATOR: u8 = 0x1e;

fn is_gap(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b',' | RECORD_SEPARATOR)
}

#[inline(always)]
pub fn past_gaps(text: &[u8], at: usize) -> usize {
    at + text[at..].iter().take_while(|&&byte| is_gap(byte)).count()
}

/// The value in a record.
pub fn trimmed(record: &[u8]) -> &[u8] {
    let rest = &record[past_gaps(record, 0)..];
    &rest[..rest.iter().rposition(|&byte| !is_gap(byte)).map_or(0, |last| last + 1)]
}

/// Finds the end of nested brackets in a text, given how many are open before it.
struct Closing<'a>(&'a [u8], usize);

impl Closing<'_> {
    /// The reference.
    fn find(self) -> Option<usize> {
        let (Self(text, mut depth), mut is_quoted, mut is_escaped) = (self, false, false);
        let closes = |&byte: &u8| {
            match byte {
                b'"' if !is_escaped => is_quoted = !is_quoted,
                b'{' | b'[' if !is_quoted => depth += 1,
                b'}' | b']' if !is_quoted => depth -= 1,
                _ => {}
            }
            is_escaped = byte == b'\\' && !is_escaped;
            depth == 0
        };
        text.iter().position(closes).map(|last| last + 1)
    }
}

impl Routine for Closing<'_> {
    type Output = Option<usize>;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Option<usize> {
        let (Self(text, mut depth), mut quotes, mut last) =
            (self, Quotes::default(), [b' '; CHUNK]);
        for start in (0..text.len()).step_by(CHUNK) {
            let chunk = text[start..].first_chunk().unwrap_or_else(|| {
                last[..text.len() - start].copy_from_slice(&text[start..]);
                &last
            });
            let outside = !quotes.next(simd, chunk).inside;
            let (openers, mut closers) = (
                OPENER.among_merged(simd, chunk, CURL) & outside,
                CLOSER.among_merged(simd, chunk, CURL) & outside,
            );
            while closers != 0 {
                let at = closers.trailing_zeros();
                if depth.wrapping_add((openers & !(u64::MAX << at)).count_ones() as usize) == 1 {
                    return Some(start + at as usize + 1);
                }
                (depth, closers) = (depth.wrapping_sub(1), closers & (closers - 1));
            }
            depth = depth.wrapping_add(openers.count_ones() as usize);
        }
        None
    }
}

/// The position after the bracket that closes the `depth` open ones. `None` if the text ends first.
fn closing(kernel: Kernel, text: &[u8], at: usize, depth: usize) -> Option<usize> {
    let rest = &text[at..];
    Some(at + kernel.run(Closing(rest, depth)).unwrap_or_else(|| Closing(rest, depth).find())?)
}

/// The end of the value that starts at `at`, or of any malformed text that stands there instead.
pub fn value_end(kernel: Kernel, text: &[u8], at: usize) -> Option<usize> {
    match text.get(at)? {
        b'{' | b'[' => closing(kernel, text, at + 1, 1),
        b'"' => Some(string_end(text, at + 1)? + 1),
        _ => Some(
            at + 1
                + text[at + 1..]
                    .iter()
                    .position(|&byte| is_gap(byte) || b"{}[]".contains(&byte))?,
        ),
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Search {
    /// The array's first element may start here.
    Found(usize),
    Absent,
    /// More text is needed.
    Cut,
}

/// The name of the member at `at`, and the start of its value.
pub fn member(text: &[u8], at: usize) -> Result<(Vec<u8>, usize), Search> {
    let expect = |at: usize, mark: u8| match text.get(at) {
        Some(&byte) if byte == mark => Ok(at + 1),
        Some(_) => Err(Search::Absent),
        None => Err(Search::Cut),
    };
    let (end, mut name) = (string_end(text, expect(at, b'"')?).ok_or(Search::Cut)?, Vec::new());
    unescape(&text[at + 1..end], Escapes::Json, &mut name).ok_or(Search::Absent)?;
    Ok((name, past_gaps(text, expect(past_gaps(text, end + 1), b':')?)))
}

/// Looks for the array in the document that starts at `at`.
pub fn enter(kernel: Kernel, text: &[u8], at: usize, array: &Array) -> Search {
    let (mut at, mut path) = (past_gaps(text, at), array.path.iter());
    loop {
        let name = match (text.get(at), path.next()) {
            (None, _) => return Search::Cut,
            (Some(b'['), None) => return Search::Found(at + 1),
            (Some(b'{'), Some(name)) => name,
            _ => return Search::Absent,
        };
        at += 1;
        loop {
            at = match member(text, past_gaps(text, at)) {
                Ok((own, value)) if own == name.as_bytes() => break at = value,
                Ok(_) if array.is_guess => return Search::Absent,
                Ok((_, value)) => match value_end(kernel, text, value) {
                    Some(end) => end,
                    None => return Search::Cut,
                },
                Err(other) => return other,
            };
        }
    }
}

/// The length of the record at the start of `text`, and whether it is a row. `None` if it does not end within `text`.
#[inline(always)]
pub fn frame(
    kernel: Kernel,
    array: Option<&Array>,
    text: &[u8],
    at_end: bool,
) -> Option<(usize, Result<bool, Flaw>)> {
    let start = past_gaps(text, 0);
    let (end, is_row) = match (text.get(start), array) {
        (None, _) => (Some(start), false),
        (Some(b']'), Some(array)) => return between_arrays(kernel, array, text, start + 1, at_end),
        (Some(_), _) => (value_end(kernel, text, start), true),
    };
    let length = past_gaps(text, end.or(at_end.then_some(text.len()))?);
    let is_unclosed = array.is_some() && at_end && length == text.len();
    Some((length, if is_unclosed { Err(Flaw::UnclosedArray) } else { Ok(is_row) }))
}

fn between_arrays(
    kernel: Kernel,
    array: &Array,
    text: &[u8],
    at: usize,
    at_end: bool,
) -> Option<(usize, Result<bool, Flaw>)> {
    let cut = |flaw| at_end.then_some((text.len(), Err(flaw)));
    if array.is_guess && text.get(past_gaps(text, at)).is_some_and(|&next| next != b'}') {
        return Some((past_gaps(text, at) + 1, Err(Flaw::AfterArray)));
    }
    let end =
        if array.path.is_empty() { Some(at) } else { closing(kernel, text, at, array.path.len()) };
    let Some(end) = end.map(|end| past_gaps(text, end)) else { return cut(Flaw::UnclosedArray) };
    match enter(kernel, text, end, array) {
        Search::Cut if end == text.len() => at_end.then_some((end, Ok(false))),
        Search::Cut => cut(Flaw::UnclosedArray),
        Search::Found(first) if at_end && first == text.len() => cut(Flaw::UnclosedArray),
        Search::Found(first) => Some((first, Ok(false))),
        Search::Absent => Some((end + 1, Err(Flaw::AfterArray))),
    }
}

/// Guesses where a record starts: at the first object that follows another, and from which objects follow each other to
/// the end of the sample. That rules out the objects of an inner array, which run into its closing bracket.
pub fn likely_start(sample: &[u8]) -> Option<usize> {
    let (kernel, mut from) = (Kernel::fastest(), 0);
    'candidates: loop {
        let start = past_gaps(sample, from + memchr::memchr(b'}', &sample[from..])? + 1);
        from = start;
        while let Some(&next) = sample.get(from) {
            let has_name =
                sample.get(past_gaps(sample, from + 1)).is_none_or(|own| b"\"}".contains(own));
            if next != b'{' || !has_name {
                continue 'candidates;
            }
            let Some(end) = value_end(kernel, sample, from) else { break };
            from = past_gaps(sample, end);
        }
        return (start < sample.len()).then_some(start);
    }
}

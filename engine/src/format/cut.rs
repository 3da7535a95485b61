//! Guesses where a record starts. A wrong guess costs a second scan, never a wrong answer.

use std::convert::Infallible;

use brc_common::Layout;
use brc_common::grammar::Envelope;
use memchr::memchr_iter;

use super::envelope::documents;
use super::list::format_of;

const FIRST_PROBE: usize = 4 << 10;
const WIDE_PROBE: usize = 64 << 10;
const CANDIDATES: usize = 256;

/// The likeliest start of a record at or after `near`, and at most `end`.
///
/// `read(offset, length)` returns that many bytes of the input. `near` is at least 1.
pub fn guess<E>(
    layout: &Layout,
    near: u64,
    end: u64,
    mut read: impl FnMut(u64, usize) -> Result<Vec<u8>, E>,
) -> Result<u64, E> {
    let mut from = near - 1;
    let mut probe = FIRST_PROBE;
    // Beyond the limit on a record's size any cut will do, as the range before the cut fails anyway.
    while from < end && from < near + layout.dialect.max_record_size as u64 {
        let sample = read(from, (end - from).min(probe as u64) as usize)?;
        let is_widest = probe == WIDE_PROBE || sample.len() < probe;
        if let Some(found) = first_plausible_start(layout, &sample, is_widest) {
            return Ok(from + found as u64);
        }
        if is_widest {
            from += probe as u64;
        }
        probe = WIDE_PROBE;
    }
    Ok(from.min(end))
}

/// [`guess`] for text that is at hand.
pub fn guess_within(layout: &Layout, text: &[u8], near: usize) -> usize {
    let read = |offset, length| Ok::<_, Infallible>(text[offset as usize..][..length].to_vec());
    let Ok(cut) = guess(layout, near as u64, text.len() as u64, read);
    cut as usize
}

/// The cut in a file that can only be read whole: its start or its end, so the range with its middle gets it all.
pub fn nearer_end(near: u64, length: u64) -> u64 {
    if near <= length / 2 { 0 } else { length }
}

/// The first line start at which the format finds a record likely.
fn first_plausible_start(layout: &Layout, sample: &[u8], settle: bool) -> Option<usize> {
    if matches!(layout.envelope, Envelope::Documents(_)) {
        return settle.then(|| documents::likely_start(sample)).flatten();
    }
    // A multi-line record ends only where the next starts, so a wrong cut would go unnoticed. Never settle for a guess.
    let settle = settle && !layout.envelope.has_open_ends();
    let starts = memchr_iter(layout.dialect.line_end, sample).map(|end| end + 1);
    let (first, mut format) = (starts.clone().next()?, format_of(layout));
    starts
        .take(CANDIDATES)
        .find(|&start| format.may_start(&sample[start..]))
        .or(settle.then_some(first))
}

#[cfg(test)]
mod tests {
    use super::*;
    use brc_common::Dialect;

    fn cut(text: &str, near: usize) -> usize {
        guess_within(&Layout::pair(Dialect::default()), text.as_bytes(), near)
    }

    #[test]
    fn cuts_fall_on_line_starts() {
        let text = "a;1\nb;2\nc;3";
        assert_eq!([1, 4, 5, 9].map(|near| cut(text, near)), [4, 4, 8, 11]);
        assert_eq!(cut(&format!("{};1\nb;2\n", "k".repeat(200_000)), 1), 200_003);
    }

    #[test]
    fn line_breaks_inside_quotes_are_passed_over() {
        let text = "\"one\ntwo\nthree\";1\nb;2\nc;3\n";
        assert_eq!(cut(text, 2), text.find("b;2").unwrap());
    }
}

//! Where the rows of a text end: before its footer, and before any Ctrl-Z or NULs.
//!
//! The answer depends only on the [undecided] end of the text, so a file's tail, a pipe's last block and
//! an archive's last window all give the same one.

use std::io;

use brc_common::{Footer, Layout, Separator};
use memchr::memrchr_iter;

use super::list::read_record;
use super::record::{Kind, Next, Record};

/// Of a footer that no flag names, without the blank line before it.
const MOST_DETECTED_LINES: usize = 20;
pub const MOST_DETECTED_BYTES: usize = 16 << 10;
/// Of padding, and of the lines that a flag names.
const MOST_BYTES: usize = 16 << 20;

#[derive(Debug, thiserror::Error)]
#[error("its last lines, which are to be passed over, have more than the limit of {} MiB", MOST_BYTES >> 20)]
struct TooLong;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    /// Of the text that holds rows.
    pub length: usize,
    /// The lines after that which were taken for a footer with no flag, and are not blank.
    pub guessed_lines: u64,
}

/// From where on a text may turn out not to hold rows, whatever follows it.
pub fn undecided(layout: &Layout, text: &[u8]) -> usize {
    let start = match layout.footer {
        Footer::None => text.len(),
        Footer::Detected => without_padding(text).len().saturating_sub(MOST_DETECTED_BYTES),
        Footer::Lines(lines) => {
            start_of_last(lines, without_padding(text), layout.dialect.line_end)
        }
    };
    start.max(text.len().saturating_sub(MOST_BYTES + 1))
}

/// `text` ends with the input. It starts with a record, or else before its [undecided] end.
pub fn ending(layout: &Layout, text: &[u8]) -> io::Result<Ending> {
    let (solid, whole) = (without_padding(text), |length| Ending { length, guessed_lines: 0 });
    let ending = match layout.footer {
        Footer::None => whole(text.len()),
        Footer::Detected => detect(layout, solid).unwrap_or(whole(solid.len())),
        Footer::Lines(lines) => whole(start_of_last(lines, solid, layout.dialect.line_end)),
    };
    if text.len() - ending.length > MOST_BYTES {
        Err(io::Error::other(TooLong))
    } else {
        Ok(ending)
    }
}

/// Ctrl-Z may have a line end after it.
pub fn without_padding(text: &[u8]) -> &[u8] {
    let is_padding = |byte: &u8| matches!(byte, 0 | 0x1a);
    let solid = text.iter().rposition(|byte| !is_padding(byte) && !matches!(byte, b'\r' | b'\n'));
    let start = solid.map_or(0, |last| last + 1);
    &text[..text[start..].iter().position(is_padding).map_or(text.len(), |at| start + at)]
}

/// Where the last so many lines start.
pub fn start_of_last(lines: u64, text: &[u8], line_end: u8) -> usize {
    let Some(earlier) = lines.checked_sub(1) else { return text.len() };
    let mut ends = memrchr_iter(line_end, &text[..text.len().saturating_sub(1)]);
    ends.nth(earlier.try_into().unwrap_or(usize::MAX)).map_or(0, |end| end + 1)
}

/// The longest footer: lines after a blank one, of which none is a row and some do not even look like one.
fn detect(layout: &Layout, text: &[u8]) -> Option<Ending> {
    let dialect = &layout.dialect;
    let (mut record, mut found, mut end) = (Record::default(), None, text.len());
    let (mut lines, mut filled, mut has_prose) = (0, 0, false);
    while end > 0 && lines <= MOST_DETECTED_LINES {
        let start = start_of_last(1, &text[..end], dialect.line_end);
        if text.len() - start >= MOST_DETECTED_BYTES {
            break;
        }
        let line = &text[start..end];
        // A line with an odd quote may be the end of a quoted field, and so may all above it.
        if line.iter().filter(|&&byte| Some(byte) == dialect.quote).count() % 2 == 1 {
            break;
        }
        let Next::Record { kind, .. } = read_record(&mut record, dialect, line, true) else {
            break;
        };
        match kind {
            Kind::Nothing | Kind::BareSeparators => {
                if has_prose && Some(line[0]) != dialect.comment {
                    found = Some(Ending { length: start, guessed_lines: filled });
                }
            }
            Kind::Fields if record.fits(layout) && record.has_numbers(layout) => break,
            _ => {
                filled += 1;
                has_prose |= !is_like_a_row(layout, &record, line);
            }
        }
        lines += usize::from(filled > 0);
        end = start;
    }
    found
}

/// Whether a line that is no row is likelier a bad one, such as `a,oops` or one that was cut short, than words.
fn is_like_a_row(layout: &Layout, record: &Record, line: &[u8]) -> bool {
    let has_words = |cell: &[u8]| {
        String::from_utf8_lossy(cell)
            .split_whitespace()
            .filter(|word| word.contains(char::is_alphabetic))
            .count()
            > 1
    };
    let is_words = |&place: &usize| {
        let cell = record.field(layout.places[place].index);
        has_words(cell) && layout.numbers_in(place).parse(cell).is_err()
    };
    let label = record.field(0);
    let is_labelled = label.ends_with(b":") || label.windows(2).any(|pair| pair == b": ");
    let is_cut_short = (2..layout.columns).contains(&record.len())
        && line.last() != Some(&layout.dialect.line_end);
    let is_prose = is_labelled || layout.numeric.iter().any(is_words);
    layout.dialect.separator != Separator::Whitespace
        && !is_prose
        && (is_cut_short || record.len() == layout.columns)
}

//! Where the rows of a text end: before its footer and any row of totals, and before any Ctrl-Z or NULs.
//!
//! The answer depends only on the [undecided] end of the text, so a file's tail, a pipe's last block and
//! an archive's last window all give the same one.

use std::io;

use brc_common::grammar::Envelope;
use brc_common::{Cause, Dialect, Footer, Layout, Totals};

use memchr::memrchr_iter;

use super::amounts::{is_plain_number, may_be_value};
use super::list::read_record;
use super::record::{Hashed, Kind, Next, Record};
use super::totals::{self, Clarity};

/// The limits of a footer that is detected without a flag. The blank line before it does not count as a line.
const MOST_DETECTED_LINES: usize = 20;
const MOST_DETECTED_BYTES: usize = 16 << 10;
/// The size limit of a row of totals, with any empty rows below it.
const MOST_TOTAL_BYTES: usize = 16 << 10;
/// This many bytes at the end of a text are enough to find both a footer and a row of totals.
pub const DECIDING_BYTES: usize = MOST_DETECTED_BYTES + MOST_TOTAL_BYTES;
/// The size limit of trailing padding together with the lines that `--skip-footer` names.
const MOST_BYTES: usize = 16 << 20;

#[derive(Debug, thiserror::Error)]
#[error("its last lines, which are to be passed over, have more than the limit of {} MiB", MOST_BYTES >> 20)]
struct TooLong;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    /// The length of the text that holds rows.
    pub length: usize,
    /// How many non-blank lines after the rows were taken for a footer without a flag.
    pub guessed_lines: u64,
}

/// Where the undecided end of a text starts: the bytes that may prove not to be rows if the input ends here.
pub fn undecided(layout: &Layout, text: &[u8]) -> usize {
    let start = match layout.footer {
        Footer::Detected => without_padding(text).len().saturating_sub(MOST_DETECTED_BYTES),
        Footer::Lines(lines) => {
            start_of_last(lines, without_padding(text), layout.dialect.line_end)
        }
    };
    let start =
        if layout.totals == Totals::Kept { start } else { start.saturating_sub(MOST_TOTAL_BYTES) };
    // Only a record that is read with the end of the input shows that its array is not closed.
    let is_array = matches!(layout.envelope, Envelope::Documents(Some(_)));
    let start = start.min(text.len().saturating_sub(is_array.into()));
    start.max(text.len().saturating_sub(MOST_BYTES + 1))
}

/// Finds where the rows end. `text` ends with the input, and starts at a record or before its [undecided] end.
///
/// It fails for a last row that is labelled as a total, unless the layout says what that is.
pub fn ending(layout: &Layout, text: &[u8]) -> io::Result<Ending> {
    let mut ending = without_footer(layout, text);
    if text.len() - ending.length > MOST_BYTES {
        return Err(io::Error::other(TooLong));
    }
    let rows = &text[..ending.length];
    if layout.totals != Totals::Kept
        && let Some((start, last)) = last_row(layout, rows)
        && let Some((clarity, _)) = totals::label(layout, &last)
    {
        if layout.totals == Totals::LeftOut {
            ending.length = start;
        } else if clarity > Clarity::Faint {
            let rest = without_padding(&text[start..]);
            let mut lines = rest.split_inclusive(|&byte| byte == layout.dialect.line_end);
            let row =
                String::from_utf8_lossy(lines.next().unwrap_or_default().trim_ascii_end()).into();
            return Err(Cause::DoubtfulTotal { row, lines: 1 + lines.count() as u64 }.into());
        }
    }
    Ok(ending)
}

/// The length of the rows of a text, with any total.
pub fn before_footer(layout: &Layout, text: &[u8]) -> usize {
    without_footer(layout, text).length
}

fn without_footer(layout: &Layout, text: &[u8]) -> Ending {
    let (solid, whole) = (without_padding(text), |length| Ending { length, guessed_lines: 0 });
    match layout.footer {
        Footer::Detected => detect(layout, solid).unwrap_or(whole(solid.len())),
        Footer::Lines(lines) => whole(start_of_last(lines, solid, layout.dialect.line_end)),
    }
}

/// Where the last row of a table starts, and its fields, if it is one line within reach of the end.
pub fn last_row(layout: &Layout, rows: &[u8]) -> Option<(usize, Record)> {
    let (dialect, mut record, mut end) = (&layout.dialect, Record::default(), rows.len());
    while end > 0 {
        let start = start_of_last(1, &rows[..end], dialect.line_end);
        let line = &rows[start..end];
        if rows.len() - start >= MOST_TOTAL_BYTES || has_odd_quote(dialect, line) {
            return None;
        }
        let Next::Record { kind, .. } = read_record(&mut record, dialect, line, true) else {
            break;
        };
        match kind {
            Kind::Fields if record.hashed(layout) != Some(Hashed::Comment) => {
                return Some((start, record));
            }
            Kind::Flawed(_) => return None,
            Kind::Fields | Kind::Nothing | Kind::BareSeparators => end = start,
        }
    }
    None
}

/// A line with an unpaired quote may end a quoted field, so the lines above it may be inside that field.
fn has_odd_quote(dialect: &Dialect, line: &[u8]) -> bool {
    line.iter().filter(|&&byte| Some(byte) == dialect.quote).count() % 2 == 1
}

/// Strips trailing NULs and Ctrl-Z, with any line ends that follow them.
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

/// Finds the longest footer: lines after a blank one, of which none is a row and some do not even look like one.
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
        if has_odd_quote(dialect, line) {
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
            _ if is_count_of_rows(line) && filled == 0 => {
                (filled, has_prose) = (1, true);
                found = Some(Ending { length: start, guessed_lines: filled });
            }
            Kind::Fields if padded_words(layout, &record) > 1 => {
                filled += 1;
                has_prose |= is_sentence(layout, &record);
            }
            Kind::Fields if has_shape(layout, &record) && record.has_numbers(layout) => break,
            Kind::Fields if is_another_header(layout, &record) => break,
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

/// `(2 rows)` or `(2 rows affected)`, as the shells of databases end a table.
fn is_count_of_rows(line: &[u8]) -> bool {
    let Some(inner) = line.trim_ascii().strip_prefix(b"(") else { return false };
    let digits = inner.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let endings = [" row)", " rows)", " row affected)", " rows affected)", " row(s) affected)"];
    digits > 0 && endings.iter().any(|ending| ending.as_bytes() == &inner[digits..])
}

/// How many words a line has that a spreadsheet has padded to the table's width, as in `See the notes,,,`.
fn padded_words(layout: &Layout, record: &Record) -> usize {
    let is_padded = layout.dialect.has_fixed_width()
        && layout.columns > 1
        && record.fits(layout)
        && record.fields().skip(1).all(|cell| cell.trim_ascii().is_empty());
    if is_padded { words(record.field(0)).count() } else { 0 }
}

/// Whether a padded line is a sentence: it has more words than a name would, or starts as `Source: ` does.
pub fn is_sentence(layout: &Layout, record: &Record) -> bool {
    const MOST_WORDS_OF_A_NAME: usize = 5;
    let is_labelled = || words(record.field(0)).next().is_some_and(|word| word.ends_with(b":"));
    let count = padded_words(layout, record);
    count > MOST_WORDS_OF_A_NAME || (count > 1 && is_labelled())
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Whether a line has several names of the header. The lines below it are then rows, and no footer.
fn is_another_header(layout: &Layout, record: &Record) -> bool {
    let mut names = Record::default();
    layout.headings.first().is_some_and(|heading| {
        read_record(&mut names, &layout.dialect, heading, true);
        let is_name = |cell: &&[u8]| !cell.is_empty() && names.fields().any(|name| name == *cell);
        record.fields().filter(is_name).count() > 1 && !record.fields().eq(names.fields())
    })
}

/// Any width passes in a blank-separated table: its width depends on the question, which must not affect the footer.
fn has_shape(layout: &Layout, record: &Record) -> bool {
    !layout.dialect.has_fixed_width() || record.fits(layout)
}

/// Whether a line that cannot be read is more likely a bad row, such as `a,oops` or one cut short, than prose.
fn is_like_a_row(layout: &Layout, record: &Record, line: &[u8]) -> bool {
    let has_words = |cell: &[u8]| {
        String::from_utf8_lossy(cell)
            .split_whitespace()
            .filter(|word| word.contains(char::is_alphabetic))
            .count()
            > 1
    };
    let is_words = |&index: &usize| {
        let cell = record.field(index);
        // With more than two columns, prose must have a blank after its comma, as `See a, b c, d` has.
        let may_be_prose = layout.columns == 2 || cell.starts_with(b" ");
        may_be_prose && has_words(cell) && !may_be_value(cell, &layout.dialect.numbers)
    };
    let label = record.field(0);
    let is_labelled = label.ends_with(b":") || label.windows(2).any(|pair| pair == b": ");
    let is_cut_short = (2..layout.columns).contains(&record.len())
        && line.last() != Some(&layout.dialect.line_end);
    let starts_as_rows_do = layout.number_columns.contains(&0) && is_plain_number(label);
    let is_prose = is_labelled || layout.number_columns.iter().any(is_words);
    layout.dialect.has_fixed_width()
        && !is_prose
        && (is_cut_short || starts_as_rows_do || record.len() == layout.columns)
}

//! The dialect as far as the user has settled it.

use std::borrow::Cow;

use brc_common::grammar::InputFormat;
use brc_common::{Dialect, Escape, Hints, NumberFormat, Problem, Result, Separator};
use encoding_rs::{Encoding, UTF_8};

/// The separators that are detected. A tie goes to the earlier one.
pub const SEPARATORS: [u8; 4] = *b"\t;|,";

/// Whether the decimal mark is left to detection.
pub fn detects_decimal_mark(hints: &Hints) -> bool {
    hints.has_decimal_comma.is_none() && !matches!(hints.thousands, Some(',' | '.'))
}

pub fn dialect(hints: &Hints) -> Result<Dialect> {
    let usual_quote =
        Dialect::default().quote.filter(|_| hints.separator != Some(Separator::Whitespace));
    let quote = hints.quote.unwrap_or(usual_quote);
    let is_free = |&byte: &u8| ![quote, hints.comment, hints.escape].contains(&Some(byte));
    let free = SEPARATORS.into_iter().find(is_free).unwrap_or(b',');
    let mut dialect = Dialect {
        separator: hints.separator.unwrap_or(Separator::Byte(free)),
        separator_tail: hints.separator_tail.clone(),
        line_end: b'\n',
        has_doubled_returns: false,
        quote,
        skips_blanks: false,
        escape: hints.escape.map(Escape::Anywhere),
        comment: hints.comment,
        numbers: numbers(hints),
        max_record_size: hints.max_record_size,
    };
    if let Separator::Byte(first) = dialect.separator
        && let Ok(text) = String::from_utf8([&[first], &hints.separator_tail[..]].concat())
        && !text.is_ascii()
        && let [first, tail @ ..] = &encode(&text, encoding(hints))[..]
    {
        (dialect.separator, dialect.separator_tail) = (Separator::Byte(*first), tail.into());
    }
    if hints.strip.iter().chain(&hints.thousands).any(|&mark| mark == '\u{2212}') {
        return Err(Problem::BadHints(
            "U+2212 is a minus sign, and is read as one; it cannot be stripped or group thousands",
        )
        .into());
    }
    let is_log = hints.line_format.is_some()
        || hints.format.is_some_and(|format| format != InputFormat::Csv);
    if is_log && hints.is_about_tables() {
        return Err(Problem::BadHints(
            "a log that is read by name has no separator, header or quote to give",
        )
        .into());
    }
    dialect.check().map_err(Problem::BadHints)?;
    Ok(dialect)
}

/// The encoding of a file's cells. By now the hints name it, unless it is UTF-8.
pub fn encoding(hints: &Hints) -> &'static Encoding {
    hints.cell_encoding().unwrap_or(UTF_8)
}

/// Workers compare bytes, so each mark is spelled as the file would spell it.
pub fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    match encoding.encode(text) {
        (bytes, _, false) => Cow::into_owned(bytes),
        _ => text.into(),
    }
}

fn numbers(hints: &Hints) -> NumberFormat {
    let encode = |text: &str| {
        if text.is_ascii() { text.into() } else { encode(text, encoding(hints)) }
    };
    let encode_mark = |mark: char| encode(mark.encode_utf8(&mut [0; 4]));
    NumberFormat {
        decimal_comma: hints.has_decimal_comma.unwrap_or(hints.thousands == Some('.')),
        thousands: hints.thousands.map(encode_mark).unwrap_or_default(),
        is_accounting: hints.is_accounting,
        strip: hints.strip.iter().copied().map(encode_mark).collect(),
        missing: hints.missing.iter().map(|marker| encode(marker.trim())).collect(),
        ..NumberFormat::default()
    }
}

//! The flags that say how the input is written. Each overrides a guess.

use std::borrow::Cow;

use brc_common::units::{parse_count, parse_size};
use brc_common::{Dialect, NumberFormat, Separator};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::error::{Error, Result};

/// The separators that are detected. A tie goes to the earlier one.
pub const SEPARATORS: [u8; 4] = *b"\t;|,";

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputFlags {
    /// The separator: one character, or `tab` [default: detected among ; , | and tab]
    #[arg(short, long, value_name = "C", value_parser = parse_mark)]
    delimiter: Option<u8>,
    /// Split at runs of blanks, with no quoting and any number of fields
    #[arg(short = 'W', long, conflicts_with_all = ["delimiter", "quote"])]
    whitespace: bool,
    /// The first row names the columns
    #[arg(short = 'H', long, conflicts_with = "no_header")]
    pub(super) header: bool,
    /// The first row is data
    #[arg(long)]
    pub(super) no_header: bool,
    /// Pass over the first N lines of each file
    #[arg(long, value_name = "N", default_value = "0", value_parser = parse_count)]
    pub(super) skip: u64,
    /// Pass over lines that start with this character
    #[arg(long, value_name = "C", value_parser = parse_mark)]
    comment: Option<u8>,
    /// The quote character, or `none` [default: "]
    #[arg(long, value_name = "C|none", value_parser = parse_quote)]
    quote: Option<Quote>,
    /// The text encoding [default: UTF-8, UTF-16 by its byte-order mark, else Windows-1252]
    #[arg(long, value_name = "NAME", value_parser = parse_encoding)]
    encoding: Option<&'static Encoding>,
    /// The most bytes that a record may have
    #[arg(long, value_name = "BYTES", default_value = "16MiB", value_parser = parse_size)]
    max_record_size: u64,

    /// Numbers are written as 1,5 [default: detected]
    #[arg(long, conflicts_with = "decimal_point", help_heading = "Numbers")]
    decimal_comma: bool,
    /// Numbers are written as 1.5
    #[arg(long, help_heading = "Numbers")]
    decimal_point: bool,
    /// The mark between groups of three digits
    #[arg(long, value_name = "C", value_parser = parse_character, help_heading = "Numbers")]
    thousands: Option<char>,
    /// Characters to drop from the ends of numbers, such as '$%'
    #[arg(long, value_name = "CHARS", help_heading = "Numbers")]
    strip: Vec<String>,
    /// More spellings of a missing value, beyond empty, NA, N/A, null, NaN and \N
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        allow_negative_numbers = true,
        help_heading = "Numbers"
    )]
    na: Vec<String>,
}

#[derive(Clone, Copy)]
struct Quote(Option<u8>);

fn parse_mark(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        br"\t" | b"tab" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] => Ok(byte),
        _ => Err("expected one ASCII character, `tab` or `space`"),
    }
}

/// Also takes `\u{a0}`, which is how messages show a character that cannot be seen.
fn parse_character(text: &str) -> Result<char, &'static str> {
    let escaped = || {
        let digits = text.strip_prefix(r"\u{")?.strip_suffix('}')?;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    };
    let named = || parse_mark(text).ok().map(char::from);
    text.parse()
        .ok()
        .or_else(escaped)
        .or_else(named)
        .ok_or(r"expected one character, `space`, or a code such as \u{a0}")
}

fn parse_quote(text: &str) -> Result<Quote, &'static str> {
    let quote = (text != "none").then(|| parse_mark(text)).transpose();
    quote.map(Quote).map_err(|_| "expected one ASCII character, or `none`")
}

fn parse_encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    // `latin-1` and `utf_8` are common, but are not among the standard's labels.
    let labels = [name.into(), name.replace('_', "-"), name.replace(['-', '_'], "")];
    let known = labels
        .iter()
        .find_map(|label: &String| Encoding::for_label_no_replacement(label.as_bytes()));
    known.ok_or("expected an encoding such as utf-8, utf-16le, latin1, windows-1251 or shift_jis")
}

impl InputFlags {
    /// The encoding of cells as they are scanned, unless it is left to detection.
    pub fn encoding(&self) -> Option<&'static Encoding> {
        self.multi_byte_encoding().map(|_| UTF_8).or(self.encoding)
    }

    /// The encoding that was given, if its text must become UTF-8 before it can be split.
    pub fn multi_byte_encoding(&self) -> Option<&'static Encoding> {
        self.encoding.filter(|&encoding| encoding != UTF_8 && !encoding.is_single_byte())
    }

    /// The separator, unless it is left to detection.
    pub(super) fn separator(&self) -> Option<Separator> {
        self.delimiter.map(Separator::Byte).or(self.whitespace.then_some(Separator::Whitespace))
    }

    /// Whether the decimal mark is left to detection.
    pub(super) fn detects_decimal_mark(&self) -> bool {
        !self.decimal_comma && !self.decimal_point && !matches!(self.thousands, Some(',' | '.'))
    }

    /// The dialect as far as the flags settle it, for a file that starts with `head`.
    pub(super) fn dialect(&self, head: &[u8]) -> Result<Dialect> {
        let usual_quote = Dialect::default().quote.filter(|_| !self.whitespace);
        let quote = self.quote.map_or(usual_quote, |quote| quote.0);
        let is_free = |&byte: &u8| ![quote, self.comment].contains(&Some(byte));
        let free = SEPARATORS.into_iter().find(is_free).unwrap_or(b',');
        let dialect = Dialect {
            separator: self.separator().unwrap_or(Separator::Byte(free)),
            line_end: b'\n',
            quote,
            comment: self.comment,
            numbers: self.numbers(head),
            max_record_size: self.max_record_size.try_into().unwrap_or(usize::MAX),
        };
        dialect.check().map_err(|problem| Error::Usage(problem.into()))?;
        Ok(dialect)
    }

    /// Workers compare bytes, so each mark is spelled as the file would spell it.
    fn numbers(&self, head: &[u8]) -> NumberFormat {
        let encode = |text: &str| {
            let is_utf8 = || {
                text.is_ascii()
                    || str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none())
            };
            let encoding =
                self.encoding().unwrap_or_else(|| if is_utf8() { UTF_8 } else { WINDOWS_1252 });
            match encoding.encode(text) {
                (bytes, _, false) => Cow::into_owned(bytes),
                _ => text.into(),
            }
        };
        let encode_mark = |mark: char| encode(mark.encode_utf8(&mut [0; 4]));
        NumberFormat {
            decimal_comma: self.decimal_comma
                || (self.thousands == Some('.') && !self.decimal_point),
            thousands: self.thousands.map(encode_mark).unwrap_or_default(),
            strip: self.strip.iter().flat_map(|marks| marks.chars()).map(encode_mark).collect(),
            missing: self.na.iter().map(|marker| encode(marker.trim())).collect(),
        }
    }
}

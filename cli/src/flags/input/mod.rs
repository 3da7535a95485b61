//! The flags that say how the input is written. Each overrides a guess.

mod markers;
mod options;

use brc_common::grammar::{InputFormat, Template, ValueEnd, regex_of};
use brc_common::{Hints, Separator};
use encoding_rs::Encoding;
use markers::Markers;

use crate::units::{parse_count, parse_size};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Input")]
pub struct InputFlags {
    /// The kind of input: csv, json, logfmt, access, w3c, ltsv, haproxy, envoy, s3, alb, elb, nlb or lines [default: detected for each file]
    #[arg(long, value_name = "KIND")]
    input_format: Option<InputFormat>,
    /// The form of each line: nginx's log_format or Apache's LogFormat, as it stands in the configuration
    #[arg(
        long,
        value_name = "STRING",
        conflicts_with = "input_format",
        allow_hyphen_values = true
    )]
    line_format: Option<Template>,
    /// Make columns of the named groups of this pattern, such as 'took (?<ms>\d+)'. Each record must match
    #[allow(rustdoc::invalid_html_tags, reason = "this is the text of --help")]
    #[arg(long, value_name = "REGEX", conflicts_with_all = ["input_format", "line_format"], allow_hyphen_values = true, value_parser = parse_pattern)]
    pattern: Option<String>,
    /// A line that matches this starts a record, and any other goes on with the one before
    #[arg(long, value_name = "REGEX", conflicts_with_all = ["input_format", "line_format"], allow_hyphen_values = true, value_parser = parse_regex)]
    record_start: Option<String>,
    /// The array of a JSON document that has the records, such as data.items; '' reads each document as one
    #[arg(long, value_name = "PATH", conflicts_with_all = ["line_format", "pattern", "record_start"])]
    records: Option<String>,
    /// The year of the last line of a syslog whose times have none [default: from the file's time]
    #[arg(long, value_name = "YEAR", value_parser = clap::value_parser!(u16).range(1970..=9999))]
    year: Option<u16>,
    /// Where a logfmt value without quotes ends: blank or next-pair [default: refused where that matters]
    #[arg(long, value_name = "WHERE")]
    value_end: Option<ValueEnd>,
    /// The separator: one or more characters, `tab` or `space` [default: detected]
    #[arg(short, long, value_name = "TEXT", value_parser = parse_delimiter)]
    delimiter: Option<Delimiter>,
    /// Split at runs of blanks, with no quoting and any number of fields
    #[arg(short = 'W', long, conflicts_with_all = ["delimiter", "quote", "escape"])]
    whitespace: bool,
    /// The first row names the columns
    #[arg(short = 'H', long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// Names for the columns of a file with no header; with -H, in place of it
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    names: Vec<String>,
    /// The header has N rows, counted from the one with the names
    #[arg(long, value_name = "N", conflicts_with = "no_header", value_parser = clap::value_parser!(u64).range(1..=10_000))]
    header_rows: Option<u64>,
    /// Pass over the first N lines of each file
    #[arg(long, value_name = "N", default_value = "0", value_parser = parse_count)]
    skip: u64,
    /// Pass over the last N lines of each file [default: a footer after a blank line]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    skip_footer: Option<u64>,
    /// Count a last row that is labelled as a total like any other
    #[arg(long)]
    keep_totals: bool,
    /// Short rows end in missing cells
    #[arg(long)]
    ragged: bool,
    /// Pass over lines that start with this character; `none` reads lines that start with # as rows
    #[arg(long, value_name = "C|none", value_parser = parse_mark_or_none)]
    comment: Option<MarkOrNone>,
    /// The quote character, or `none` [default: "]
    #[arg(long, value_name = "C|none", value_parser = parse_mark_or_none)]
    quote: Option<MarkOrNone>,
    /// This character makes the next one plain, outside quotes too
    #[arg(long, value_name = "C", value_parser = parse_mark)]
    escape: Option<u8>,
    /// The text encoding [default: UTF-8, or what a byte-order mark or the start of a table shows]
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
    /// Numbers such as (3.50) and 3.5- are negative [default: detected]
    #[arg(long, help_heading = "Numbers")]
    accounting: bool,
    /// More spellings of a missing value, beyond empty, NA, N/A, #N/A, null, None, NaN and \N
    #[arg(
        long,
        value_name = "LIST",
        value_parser = Markers::parse,
        allow_hyphen_values = true,
        help_heading = "Numbers"
    )]
    na: Vec<Markers>,
}

#[derive(Clone, Copy)]
struct MarkOrNone(Option<u8>);

/// Its first byte, and the others.
#[derive(Clone)]
struct Delimiter(u8, Vec<u8>);

fn parse_regex(text: &str) -> Result<String, String> {
    regex_of(text).map(|_| text.into())
}

fn parse_pattern(text: &str) -> Result<String, String> {
    let has_names = regex_of(text)?.capture_names().flatten().next().is_some();
    has_names.then(|| text.into()).ok_or(r"it needs a named group, such as (?<ms>\d+)".into())
}

fn parse_delimiter(text: &str) -> Result<Delimiter, &'static str> {
    match (parse_mark(text), text.replace(r"\t", "\t").as_bytes()) {
        (Ok(byte), _) => Ok(Delimiter(byte, Vec::new())),
        // A word such as `comma` is more likely a mistake than a separator of five bytes.
        (_, [first, rest @ ..]) if !text.bytes().all(|byte| byte.is_ascii_lowercase()) => {
            Ok(Delimiter(*first, rest.into()))
        }
        _ => Err("expected one or more characters, `tab` or `space`"),
    }
}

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

fn parse_mark_or_none(text: &str) -> Result<MarkOrNone, &'static str> {
    let mark = (text != "none").then(|| parse_mark(text)).transpose();
    mark.map(MarkOrNone).map_err(|_| "expected one ASCII character, or `none`")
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
    /// Those that may give the same bytes other rows. States are compared by these words, so they must stay as they are.
    pub fn spelled(&self) -> String {
        let byte = |mark: u8| String::from(char::from(mark));
        let switches = [
            (self.whitespace, "-W"),
            (self.ragged, "--ragged"),
            (self.decimal_comma, "--decimal-comma"),
            (self.decimal_point, "--decimal-point"),
            (self.accounting, "--accounting"),
        ];
        let values = [
            (
                "--line-format",
                self.line_format.as_ref().map(|own| {
                    own.columns().into_iter().map(|(name, _)| name).collect::<Vec<_>>().join(" ")
                }),
            ),
            // Version 1 states were all read as `--value-end blank`. Leaving that value out lets it resume them.
            (
                "--value-end",
                self.value_end.filter(|&end| end != ValueEnd::Blank).map(|end| end.as_str().into()),
            ),
            ("--pattern", self.pattern.clone()),
            ("--record-start", self.record_start.clone()),
            ("--records", self.records.as_ref().map(|path| format!(".{path}"))),
            ("--names", Some(self.names.join(","))),
            ("--skip-footer", self.skip_footer.map(|lines| lines.to_string())),
            ("--comment", self.comment.map(|mark| mark.0.map_or("none".into(), byte))),
            ("--quote", self.quote.map(|quote| quote.0.map_or("none".into(), byte))),
            ("--escape", self.escape.map(byte)),
            ("--thousands", self.thousands.map(String::from)),
            ("--strip", Some(self.strip.concat())),
        ];
        let switches = switches.into_iter().filter(|own| own.0).map(|(_, flag)| format!(" {flag}"));
        let markers = self.na.iter().map(|list| ("--na", Some(list.text())));
        let values = values.into_iter().chain(markers).filter_map(|(flag, value)| {
            value.filter(|value| !value.is_empty()).map(|value| format!(" {flag} '{value}'"))
        });
        switches.chain(values).collect()
    }

    /// The flags that say where the rows and cells of a file are, as they might have been typed.
    pub fn spelled_layout(&self) -> String {
        let separator =
            |own: &Delimiter| [&[own.0][..], &own.1].concat().escape_ascii().to_string();
        let flags = [
            self.input_format.map(|format| format!(" --input-format {format:?}").to_lowercase()),
            self.delimiter.as_ref().map(|own| format!(" --delimiter '{}'", separator(own))),
            self.header.then(|| " --header".into()),
            self.no_header.then(|| " --no-header".into()),
            self.keep_totals.then(|| " --keep-totals".into()),
            self.header_rows.map(|rows| format!(" --header-rows {rows}")),
            (self.skip > 0).then(|| format!(" --skip {}", self.skip)),
        ];
        flags.into_iter().flatten().collect()
    }

    pub fn hints(&self) -> Hints {
        let either = |yes: bool, no: bool| (yes || no).then_some(yes);
        Hints {
            format: self.input_format,
            line_format: self.line_format.clone(),
            pattern: self.pattern.clone(),
            record_start: self.record_start.clone(),
            records: self.records.clone(),
            year: self.year,
            value_end: self.value_end,
            separator: self
                .delimiter
                .as_ref()
                .map(|delimiter| Separator::Byte(delimiter.0))
                .or(self.whitespace.then_some(Separator::Whitespace)),
            separator_tail: self
                .delimiter
                .as_ref()
                .map(|delimiter| delimiter.1.clone())
                .unwrap_or_default(),
            has_header: either(self.header || self.header_rows.is_some(), self.no_header),
            header_rows: self.header_rows,
            names: self.names.clone(),
            skip_footer: self.skip_footer,
            is_ragged: self.ragged,
            escape: self.escape,
            is_accounting: self.accounting,
            skip: self.skip,
            comment: self.comment.and_then(|mark| mark.0),
            has_no_comments: self.comment.is_some_and(|mark| mark.0.is_none()),
            keeps_totals: self.keep_totals,
            quote: self.quote.map(|quote| quote.0),
            encoding: self.encoding,
            max_record_size: self.max_record_size.try_into().unwrap_or(usize::MAX),
            has_decimal_comma: either(self.decimal_comma, self.decimal_point),
            thousands: self.thousands,
            strip: self.strip.iter().flat_map(|marks| marks.chars()).collect(),
            missing: self.na.iter().flat_map(|list| list.0.clone()).collect(),
            split_marker: self.na.iter().find_map(Markers::split_number),
        }
    }
}

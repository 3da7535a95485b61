//! Says what is wrong with a row, and which flag would accept it.

use brc_common::grammar::{Grammar, Template};
use brc_common::plan::description::{MAX_NAME_BYTES, MAX_NAMES};
use brc_common::scalar::Refusal;
use brc_common::text::encoding::TextEncoding;
use brc_common::text::spelling::decode_lossily;
use brc_common::text::{excerpt, plural};
use brc_common::time::TimeError;
use brc_common::{
    BadCell, Dialect, Fault, FaultyRow, Flaw, Layout, NumberError, NumberFormat, Separator, Syntax,
};
use bstr::ByteSlice;

use super::encodings;

const VALUE_ENDS: &str = "; --value-end next-pair reads a value up to the next name=, and --value-end blank only up to a blank, with any words after it as flags";
const SKIPPING: &str = "; --on-error skip passes over such lines";
const THOUSANDS: [&str; 7] = [",", ".", "'", " ", "\u{a0}", "\u{202f}", "_"];
const UNITS: [&str; 7] = ["$", "€", "£", "¥", "₹", "₩", "%"];

pub fn bad_row(FaultyRow { fault, record, cell, layout, plan, .. }: &FaultyRow) -> String {
    match fault {
        Fault::Record(flaw) => describe_record(*flaw, layout, record),
        Fault::Refused(Refusal { reason, value }) => format!("{reason}: {}", excerpt(value)),
        Fault::Cell(column, bad) => {
            let advice = if plan.is_typed_by_sample(*column) { SAMPLED_TYPE } else { "" };
            describe_cell(bad.clone(), layout, *column, cell) + line_cure(layout, record) + advice
        }
        Fault::Malformed(encoding) => format!("this is not {encoding} text; give its --encoding"),
    }
}

const SAMPLED_TYPE: &str = "\nThe first rows gave that column its type. In `brc-coord sql`, NAME::TEXT reads it as text, \
    NAME::DOUBLE as numbers, and TRY_CAST makes NULL of a cell that does not fit.";

/// The flag that would pass over a line, if it looks like a comment or a total.
fn line_cure(layout: &Layout, record: &[u8]) -> &'static str {
    let is_total =
        record.trim_ascii_start().get(..5).is_some_and(|word| word.eq_ignore_ascii_case(b"total"));
    match record.starts_with(b"#") && layout.dialect.comment.is_none() {
        true => "; --comment '#' passes over all lines that start so",
        false if is_total => {
            "; if it is a row of totals at the end, --skip-footer 1 passes over it"
        }
        false => "",
    }
}

fn describe_cell(bad: BadCell, layout: &Layout, place: usize, text: &[u8]) -> String {
    // Only a faulty worker names a column that the layout lacks.
    let Some(column) = layout.places.get(place) else {
        return format!("a bad cell: {}", excerpt(text));
    };
    let numbers = layout.numbers_in(place);
    let decode = |bytes| decode_lossily(bytes, layout.encoding.single_byte());
    let has_unit = numbers.strip != layout.dialect.numbers.strip;
    let own: Vec<String> = numbers.strip.iter().map(|mark| decode(mark)).collect();
    let is_other_unit =
        |sign: &&str| decode(text).contains(sign) && !own.iter().any(|own| own.contains(sign));
    let undecoded = encodings::undecoded(layout.encoding_of(place), text);
    let (problem, cure) = match bad {
        // The cell is not UTF-8, like a Latin-1 `£5` after a UTF-8 sample. Only `--encoding` can help.
        BadCell::Value(error) | BadCell::Tested(error)
            if layout.encoding == TextEncoding::Utf8 && undecoded.is_some() =>
        {
            let (problem, cure) = undecoded.unwrap_or_default();
            (format!("{error}, and {problem}"), cure)
        }
        BadCell::Value(error) | BadCell::Tested(error) if text == column.name.as_bytes() => (
            error.to_string(),
            "; this line repeats the header: name the files one by one, or give --on-error skip"
                .into(),
        ),
        BadCell::Value(_) | BadCell::Tested(_) if has_unit && UNITS.iter().any(is_other_unit) => (
            "a second currency or unit".into(),
            "; amounts in different ones cannot be added or compared".into(),
        ),
        BadCell::Value(error) => (error.to_string(), number_cure(error, text, numbers)),
        BadCell::Tested(error) => {
            let cure = number_cure(error, text, numbers);
            (error.to_string(), cure + "; --where compares as text if its value is in quotes")
        }
        BadCell::Time(ref error) | BadCell::TestedTime(ref error) => {
            let cure = match error {
                TimeError::OpenOrder => {
                    "; give --time-format day-first or month-first, or a pattern such as '%d/%m/%Y' or '%y/%m/%d'"
                }
                TimeError::NotIso | TimeError::Unknown => {
                    "; give --time-format, such as '%d/%m/%Y', '%m/%d/%Y' or epoch"
                }
                TimeError::OutOfRange => "; --time-format epoch-ms reads milliseconds",
                TimeError::ShortYear => "; %y in --time-format reads two digits",
                _ => "",
            };
            let as_text = if matches!(bad, BadCell::TestedTime(_)) {
                "; --where compares as text if its value is in quotes"
            } else {
                ""
            };
            (error.to_string(), format!("{cure}{as_text}"))
        }
        BadCell::LeadingZero => {
            ("a leading zero, which makes a code of a number".into(), String::new())
        }
        BadCell::Encoding | BadCell::EncodingInDoubt => undecoded.unwrap_or_else(|| {
            ("text that cannot be decoded".into(), "; give its --encoding".into())
        }),
    };
    let name = excerpt(column.name.as_bytes());
    let place = match layout.grammar == Grammar::Table && !column.is_outside() {
        true => format!("column {} ({name})", column.index + 1),
        false => name,
    };
    format!("{problem}, in {place}: {}{cure}", excerpt(text))
}

fn describe_record(flaw: Flaw, layout: &Layout, text: &[u8]) -> String {
    let line = excerpt(text.trim_ascii_end());
    let misquoted = |field: usize, problem| {
        let has_backslash = layout.dialect.escape.is_none() && text.contains_str("\\\"");
        let escape = if has_backslash { r#", and --escape '\' reads \" as a quote"# } else { "" };
        format!(
            "{problem}, in column {}: {line}; --quote none reads quotes as text{escape}",
            field + 1
        )
    };
    match flaw {
        Flaw::TextAfterQuote(field) => misquoted(field, "text after a closing quote"),
        Flaw::OpenQuote(field) => misquoted(field, "a quote that is never closed"),
        Flaw::Doubt(doubt) => super::doubts::row_doubt(doubt, layout, text),
        Flaw::StrayLineFeed => {
            format!("lines end in both CR and LF: {}; convert them all to LF", excerpt(text))
        }
        Flaw::Width(found) => {
            let least =
                if layout.dialect.separator == Separator::Whitespace { "at least " } else { "" };
            format!(
                "expected {least}{}, found {found}: {line}{}",
                plural(layout.columns as u64, "field"),
                width_cure(layout, found, text)
            )
        }
        Flaw::TooLong => format!(
            "a record of more than {} bytes: {}; look for an open quote, or raise --max-record-size",
            layout.dialect.max_record_size,
            excerpt(text)
        ),
        Flaw::UnclearValue(field) => {
            let name = layout.fields().get(field).map_or("", |&place| &layout.places[place].name);
            format!(
                "it is not clear where the value of {} ends: {line}{VALUE_ENDS}",
                excerpt(name.as_bytes())
            )
        }
        Flaw::Syntax(syntax @ Syntax::UnclearValue) => {
            format!("{}: {line}{VALUE_ENDS}", describe_syntax(syntax))
        }
        // Do not suggest skipping: the last part of the cut line would then be read as a whole line.
        Flaw::Syntax(syntax @ Syntax::PartOfLine) => {
            format!(
                "{}, whose next part does not follow it: {line}; `kubectl logs` joins the parts",
                describe_syntax(syntax)
            )
        }
        Flaw::Syntax(syntax) => format!("{}: {line}{SKIPPING}", describe_syntax(syntax)),
        Flaw::Value(field) => {
            let name = layout.fields().get(field).map_or("", |&place| &layout.places[place].name);
            format!(
                "the value of {} is not well-formed: {line}{SKIPPING}",
                excerpt(name.as_bytes())
            )
        }
        Flaw::OffTemplate(field) => {
            let (template, cure) = match &layout.grammar {
                Grammar::Lines(templates) => {
                    (templates.first(), ", and --line-format names another format")
                }
                Grammar::W3c(template) => (Some(template), ""),
                _ => (None, ""),
            };
            format!(
                "a line that is cut short, or leaves its format {}: {line}{SKIPPING}{cure}",
                misfit(template, field)
            )
        }
        Flaw::NoEnvelope => format!(
            "a line that does not start as the first records of this log do: {line}{SKIPPING}, and --pattern or --input-format lines reads another format"
        ),
        Flaw::NoMatch => format!("a record that does not match --pattern: {line}{SKIPPING}"),
        Flaw::UnknownYear => format!(
            "a day with no sure year, as it does not lie between those of the first and the last line: {line}; give each year, or each rotated log, as a plain file of its own"
        ),
        Flaw::UnclosedArray => format!(
            "the array of JSON does not close after {line}, so the file may be cut short{SKIPPING}; with --state, give --final once the file is whole"
        ),
        Flaw::AfterArray => format!(
            "the document has more than the array that was taken for its records: {line}; --records PATH names that array, and --records '' reads each document as one record"
        ),
        Flaw::OtherFields => {
            format!("the fields change: {line}; split the file at this line, and give both parts")
        }
        Flaw::TooManyNames => format!(
            "more than {MAX_NAMES} different names, or one of more than {MAX_NAME_BYTES} bytes, which `describe` does not list: {line}; ask `run` or `sql` for those that matter"
        ),
        Flaw::Undecodable => {
            let (problem, cure) = encodings::undecoded(layout.encoding, text.trim_ascii_end())
                .unwrap_or_else(|| {
                    ("text that cannot be decoded".into(), "; give its --encoding".into())
                });
            format!("{problem}: {line}{cure}")
        }
        Flaw::KeyTooLong => format!(
            "a key of more than {} bytes: {line}; group by fewer columns",
            Dialect::RECORD_SIZE_LIMIT
        ),
    }
}

fn describe_syntax(syntax: Syntax) -> String {
    match syntax {
        Syntax::NoObject => "a line that is no JSON object",
        Syntax::OpenString => "a string that is never closed",
        Syntax::Brackets => "brackets that do not match",
        Syntax::TooDeep => return format!("more than {} levels of nesting", Syntax::MAX_DEPTH),
        Syntax::TextAfterObject => {
            "more text after an object, where `jq -c .` would start a new line"
        }
        Syntax::NoColon => "a member of JSON that is not a name, a colon and a value",
        Syntax::StrayMark => {
            "a colon with no name in quotes before it, or a backslash outside a string"
        }
        Syntax::TextAfterString => "text after a closing quote",
        Syntax::Member => "a member that is not well-formed",
        Syntax::StrayBreak => {
            "a lone CR or a NUL within a line, where two lines may have run together"
        }
        Syntax::PartOfLine => "a part of a line that a container's runtime has cut",
        Syntax::UnclearValue => "it is not clear where a value ends",
        Syntax::NoPair => "a line with no name=value, or in LTSV a field with no name:value",
    }
    .into()
}

fn misfit(template: Option<&Template>, field: usize) -> String {
    match template.and_then(|template| template.fields.get(field)) {
        Some(field) => format!("at {}", excerpt(field.name.as_bytes())),
        None => "after the last field".into(),
    }
}

fn width_cure(layout: &Layout, found: usize, text: &[u8]) -> &'static str {
    match line_cure(layout, text) {
        "" if found > layout.columns
            && text.contains(&b'\\')
            && layout.dialect.escape.is_none() =>
        {
            r"; --escape '\' makes the character after a backslash plain"
        }
        "" if found > layout.columns => {
            "; a cell that holds the separator needs quotes, and -H --names A,B names columns that the header lacks"
        }
        "" if !text.ends_with(&[layout.dialect.line_end]) => {
            "; the last row may be cut short, and if it is a footer, --skip-footer 1 passes over it"
        }
        "" => {
            "; --ragged reads short rows as ending in missing cells, and --skip-footer N passes over a footer at the very end"
        }
        cure => cure,
    }
}

/// The flags that would accept a bad number, if any would.
fn number_cure(error: NumberError, text: &[u8], numbers: &NumberFormat) -> String {
    let accounting = NumberFormat { is_accounting: true, ..numbers.clone() };
    if accounting.parse(text).is_ok() {
        return "; --accounting would read it as negative".into();
    }
    let is_in_text = |mark: &&str| text.contains_str(mark);
    let mut cures = separator_cures(text, numbers);
    if let Some(mark) = UNITS.into_iter().find(is_in_text).filter(|_| cures.is_empty()) {
        let strip = numbers.strip.iter().cloned().chain([mark.into()]).collect();
        let (stripping, flag) =
            (NumberFormat { strip, ..numbers.clone() }, format!("--strip '{mark}'"));
        cures = match stripping.parse(text) {
            Ok(_) => vec![flag],
            Err(_) => separator_cures(text, &stripping)
                .iter()
                .map(|cure| format!("{cure} {flag}"))
                .collect(),
        };
    }
    // A cell with a comma or a digit is more likely a damaged value than a marker.
    let is_marker =
        !text.contains(&b',') && !String::from_utf8_lossy(text).contains(char::is_numeric);
    if cures.is_empty() && error == NumberError::Malformed && is_marker {
        let marker = excerpt(text.trim_ascii());
        cures.push(match &marker[1..marker.len() - 1] {
            bare if bare.contains(['"', '$', '`']) => {
                format!("--na='{}'", bare.replace('\'', r"'\''"))
            }
            _ => format!("--na={marker}"),
        });
    }
    if cures.is_empty() {
        String::new()
    } else {
        format!("; {} would accept it", cures.join(" or "))
    }
}

/// The flags for decimals and thousands that would accept a bad number.
fn separator_cures(text: &[u8], numbers: &NumberFormat) -> Vec<String> {
    let accepts = |format: NumberFormat| format.parse(text).is_ok();
    let mut cures = Vec::new();
    for mark in THOUSANDS {
        let thousands = mark.as_bytes().to_vec();
        if thousands != [numbers.decimal_mark()]
            && accepts(NumberFormat { thousands, ..numbers.clone() })
        {
            cures.push(format!("--thousands {}", excerpt(mark.as_bytes())));
        }
    }
    if accepts(NumberFormat { decimal_comma: true, thousands: Vec::new(), ..numbers.clone() }) {
        cures.push("--decimal-comma".into());
    } else if cures.is_empty() {
        let with_comma = |mark: &&str| {
            accepts(NumberFormat {
                decimal_comma: true,
                thousands: mark.as_bytes().into(),
                ..numbers.clone()
            })
        };
        let mark = THOUSANDS[1..].iter().copied().find(with_comma);
        cures.extend(
            mark.map(|mark| format!("--decimal-comma --thousands {}", excerpt(mark.as_bytes()))),
        );
    }
    cures
}

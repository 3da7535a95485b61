//! The reference reader of delimited text. It defines what a record and its fields are.

use brc_common::Dialect;
use brc_common::text::trim_blanks;

use super::syntax::Syntax;
use crate::batch::Flaw;
use crate::format::record::{Kind, Next, Record};

pub fn read(
    record: &mut Record,
    dialect: &Dialect,
    separator: u8,
    data: &[u8],
    at_end: bool,
) -> Next {
    record.read_with(dialect, data, at_end, |record, data, at_end| {
        read_separated(record, Syntax { dialect, separator }, data, at_end)
    })
}

fn read_separated(
    record: &mut Record,
    syntax: Syntax,
    data: &[u8],
    at_end: bool,
) -> Option<(usize, Kind)> {
    let (mut at, mut any_quoted, mut fault) = (0, false, None);
    loop {
        let opening = syntax.opening(&data[at..]);
        if let Some(padding) = opening {
            any_quoted = true;
            at += padding + 1;
            let Some(length) =
                syntax.read_quoted(&data[at..], false, |text| record.text.extend_from_slice(text))
            else {
                return at_end.then_some((data.len(), Kind::Flawed(Flaw::OpenQuote(record.len()))));
            };
            at += length;
            let after = syntax.after_closing(&data[at..], at_end);
            if after.is_none() {
                fault.get_or_insert(Kind::Flawed(Flaw::TextAfterQuote(record.len())));
            }
            at += after.unwrap_or(0);
            record.is_padded |= padding + after.unwrap_or(0) > 0;
        }
        if opening.is_none() && !record.is_empty() {
            at += syntax.skipped_blanks(&data[at..]);
        }
        let end = syntax.end_of_plain(&data[at..]).map(|length| at + length);
        let end = end.or(at_end.then_some(data.len()))?;
        let is_last = data.get(end) != Some(&syntax.separator);
        if syntax.dialect.line_end == b'\r' && data[at..end].contains(&b'\n') {
            fault.get_or_insert(Kind::Flawed(Flaw::StrayLineFeed));
        }
        syntax.read_plain(&data[at..end], is_last, |text| record.text.extend_from_slice(text));
        record.end_field();
        at = data.len().min(end + if is_last { 1 } else { syntax.separator_length() });
        if is_last {
            break;
        }
    }
    let is_bare = !any_quoted && trim_blanks(&record.text).is_empty();
    let kind = match (is_bare, record.len()) {
        (false, _) => fault.unwrap_or(Kind::Fields),
        (true, 1) => Kind::Nothing,
        (true, _) => Kind::BareSeparators,
    };
    Some((at, kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, at_end: bool) -> (Next, Vec<String>) {
        let dialect = Dialect { comment: Some(b'#'), max_record_size: 20, ..Default::default() };
        let mut record = Record::default();
        let next = super::read(&mut record, &dialect, b';', text.as_bytes(), at_end);
        (next, record.fields().map(|field| String::from_utf8(field.to_vec()).unwrap()).collect())
    }

    #[test]
    fn quotes_hold_anything_and_count_only_at_the_start_of_a_field() {
        let (next, fields) = read("\"a;\n\"\"\";5\" x;\"\"\r\nrest", false);
        assert_eq!(next, Next::Record { length: 17, kind: Kind::Fields });
        assert_eq!(fields, ["a;\n\"", "5\" x", ""]);
    }

    #[test]
    fn each_kind_is_told_apart() {
        for (text, kind) in [
            (" \r\n", Kind::Nothing),
            ("#\"open\n", Kind::Nothing),
            (";;\n", Kind::BareSeparators),
            ("\"\";\n", Kind::Fields),
            ("a;\"b\"c\n", Kind::Flawed(Flaw::TextAfterQuote(1))),
            ("a;\"b\n", Kind::Flawed(Flaw::OpenQuote(1))),
        ] {
            assert_eq!(read(text, true).0, Next::Record { length: text.len(), kind }, "{text:?}");
        }
    }

    #[test]
    fn no_prefix_of_a_record_is_a_record() {
        let text = "\"a\"\"\n\";\"1\"\r\n";
        assert!((0..text.len()).all(|length| read(&text[..length], false).0 == Next::Incomplete));
    }

    #[test]
    fn the_size_limit_is_exact() {
        for end in ["", "\n"] {
            assert!(matches!(read(&("x".repeat(20) + end), true).0, Next::Record { .. }));
            assert_eq!(read(&("x".repeat(21) + end), true).0, Next::TooLong);
        }
    }
}

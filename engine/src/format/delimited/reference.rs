//! The reference reader of delimited text. It defines what a record and its fields are.

use brc_common::Dialect;
use brc_common::text::{trim_blanks, without_cr};
use memchr::{memchr, memchr2};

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
        read_separated(record, dialect, separator, data, at_end)
    })
}

fn read_separated(
    record: &mut Record,
    dialect: &Dialect,
    separator: u8,
    data: &[u8],
    at_end: bool,
) -> Option<(usize, Kind)> {
    let (mut at, mut any_quoted, mut fault) = (0, false, None);
    loop {
        let quote = dialect.quote.filter(|quote| data.get(at) == Some(quote));
        if let Some(quote) = quote {
            any_quoted = true;
            match read_quoted(record, quote, &data[at + 1..]) {
                Some(length) => at += 1 + length,
                None => {
                    return at_end
                        .then_some((data.len(), Kind::Flawed(Flaw::OpenQuote(record.len()))));
                }
            }
        }
        let end = memchr2(separator, dialect.line_end, &data[at..]).map(|length| at + length);
        let end = end.or(at_end.then_some(data.len()))?;
        let is_last = data.get(end) != Some(&separator);
        let rest = if is_last { without_cr(&data[at..end]) } else { &data[at..end] };
        if quote.is_some() && !rest.is_empty() {
            fault.get_or_insert(Kind::Flawed(Flaw::TextAfterQuote(record.len())));
        }
        if dialect.line_end == b'\r' && rest.contains(&b'\n') {
            fault.get_or_insert(Kind::Flawed(Flaw::StrayLineFeed));
        }
        record.text.extend_from_slice(rest);
        record.end_field();
        at = data.len().min(end + 1);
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

/// Takes the text up to the closing quote, and returns its length with that quote.
fn read_quoted(record: &mut Record, quote: u8, data: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        let found = at + memchr(quote, &data[at..])?;
        record.text.extend_from_slice(&data[at..found]);
        if data.get(found + 1) != Some(&quote) {
            return Some(found + 1);
        }
        record.text.push(quote);
        at = found + 2;
    }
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

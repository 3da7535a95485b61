//! The scalar reference reader. It defines what a record and its fields are.

use memchr::{memchr, memchr2};

use crate::{Dialect, Layout, Separator};

#[inline]
pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

#[inline]
pub fn trim_blanks(mut text: &[u8]) -> &[u8] {
    while text.first().is_some_and(|&byte| is_blank(byte)) {
        text = &text[1..];
    }
    while text.last().is_some_and(|&byte| is_blank(byte)) {
        text = &text[..text.len() - 1];
    }
    text
}

/// What stands at the start of some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// A whole record of `length` bytes, its line end included.
    Record { length: usize, kind: Kind },
    /// A record that goes on past these bytes, or no bytes at all.
    Incomplete,
    /// A record longer than the dialect allows. Where it ends is unknown.
    TooLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Fields,
    /// A blank line or a comment.
    Nothing,
    /// Separators and nothing else, as spreadsheets save an empty row.
    BareSeparators,
    /// The field with this index has text after its closing quote.
    TextAfterQuote(usize),
    /// The input ends inside the quotes of the field with this index.
    OpenQuote(usize),
    /// An LF outside quotes, where lines end in CR.
    StrayLineFeed,
}

/// The fields of the record that was read last, without their quotes.
#[derive(Default)]
pub struct Record {
    text: Vec<u8>,
    ends: Vec<usize>,
    fields: usize,
}

impl Record {
    /// Reads the record at the start of `data`. `at_end` says that the input ends with `data`.
    pub fn read(&mut self, dialect: &Dialect, data: &[u8], at_end: bool) -> Next {
        self.text.clear();
        self.ends.clear();
        self.fields = 0;
        let over_limit = data.len() > dialect.max_record_size;
        let data = &data[..data.len().min(dialect.max_record_size + 1)];
        match self.read_within(dialect, data, at_end && !over_limit) {
            Some((length, kind)) => Next::Record { length, kind },
            None if over_limit => Next::TooLong,
            None => Next::Incomplete,
        }
    }

    /// How many fields there are. Only the first [`Layout::MAX_COLUMNS`] are kept.
    pub fn len(&self) -> usize {
        self.fields
    }

    pub fn is_empty(&self) -> bool {
        self.fields == 0
    }

    pub fn field(&self, index: usize) -> &[u8] {
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    pub fn fields(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.ends.len()).map(|index| self.field(index))
    }

    fn read_within(
        &mut self,
        dialect: &Dialect,
        data: &[u8],
        at_end: bool,
    ) -> Option<(usize, Kind)> {
        let is_comment = Some(*data.first()?) == dialect.comment;
        if let (Separator::Byte(separator), false) = (dialect.separator, is_comment) {
            return self.read_separated(dialect, separator, data, at_end);
        }
        let end = memchr(dialect.line_end, data).or(at_end.then_some(data.len()))?;
        if dialect.line_end == b'\r' && data[..end].contains(&b'\n') {
            return Some((data.len().min(end + 1), Kind::StrayLineFeed));
        }
        if !is_comment {
            for field in without_cr(&data[..end])
                .split(|&byte| is_blank(byte))
                .filter(|field| !field.is_empty())
            {
                self.text.extend_from_slice(field);
                self.end_field();
            }
        }
        Some((data.len().min(end + 1), if self.is_empty() { Kind::Nothing } else { Kind::Fields }))
    }

    fn read_separated(
        &mut self,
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
                match self.read_quoted(quote, &data[at + 1..]) {
                    Some(length) => at += 1 + length,
                    None => return at_end.then_some((data.len(), Kind::OpenQuote(self.fields))),
                }
            }
            let end = memchr2(separator, dialect.line_end, &data[at..]).map(|length| at + length);
            let end = end.or(at_end.then_some(data.len()))?;
            let is_last = data.get(end) != Some(&separator);
            let rest = if is_last { without_cr(&data[at..end]) } else { &data[at..end] };
            if quote.is_some() && !rest.is_empty() {
                fault.get_or_insert(Kind::TextAfterQuote(self.fields));
            }
            if dialect.line_end == b'\r' && rest.contains(&b'\n') {
                fault.get_or_insert(Kind::StrayLineFeed);
            }
            self.text.extend_from_slice(rest);
            self.end_field();
            at = data.len().min(end + 1);
            if is_last {
                break;
            }
        }
        let is_bare = !any_quoted && trim_blanks(&self.text).is_empty();
        let kind = match (is_bare, self.fields) {
            (false, _) => fault.unwrap_or(Kind::Fields),
            (true, 1) => Kind::Nothing,
            (true, _) => Kind::BareSeparators,
        };
        Some((at, kind))
    }

    /// Takes the text up to the closing quote, and returns its length with that quote.
    fn read_quoted(&mut self, quote: u8, data: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            let found = at + memchr(quote, &data[at..])?;
            self.text.extend_from_slice(&data[at..found]);
            if data.get(found + 1) != Some(&quote) {
                return Some(found + 1);
            }
            self.text.push(quote);
            at = found + 2;
        }
    }

    fn end_field(&mut self) {
        self.fields += 1;
        if self.ends.len() < Layout::MAX_COLUMNS {
            self.ends.push(self.text.len());
        }
    }
}

#[inline]
pub fn without_cr(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, at_end: bool) -> (Next, Vec<String>) {
        let dialect = Dialect { comment: Some(b'#'), max_record_size: 20, ..Default::default() };
        let mut record = Record::default();
        let next = record.read(&dialect, text.as_bytes(), at_end);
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
            ("a;\"b\"c\n", Kind::TextAfterQuote(1)),
            ("a;\"b\n", Kind::OpenQuote(1)),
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

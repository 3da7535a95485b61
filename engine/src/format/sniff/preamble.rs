//! What must be known before any row is read: that the file is text, how its lines end, and where they start.

use brc_common::Dialect;
use brc_common::text::{is_blank, without_cr};
use memchr::{memchr, memchr_iter};

use super::hints::SEPARATORS;

/// CR if it ends lines and LF never does, and otherwise LF.
pub fn line_end(head: &[u8], is_whole: bool, quote: Option<u8>) -> u8 {
    // The head may end between the two bytes of a CRLF.
    let head = if is_whole { head } else { without_cr(head) };
    let (mut is_quoted, mut may_open, mut found) = (false, true, b'\n');
    for &byte in head {
        let toggles = Some(byte) == quote && (is_quoted || may_open);
        is_quoted ^= toggles;
        may_open = toggles || byte == b'\r' || SEPARATORS.contains(&byte);
        match byte {
            b'\n' if !is_quoted => return b'\n',
            b'\r' if !is_quoted => found = b'\r',
            _ => {}
        }
    }
    found
}

/// The separator that Excel's `sep=;` line names, if `text` starts with one.
pub fn declared_separator(text: &[u8], line_end: u8) -> Option<u8> {
    let line = without_cr(&text[..memchr(line_end, text).unwrap_or(text.len())]);
    let (word, rest) = line.strip_prefix(b"\"").unwrap_or(line).split_at_checked(4)?;
    let (&separator, rest) = rest.split_first()?;
    // Saving the file again pads the line to the table's width.
    let is_padding = rest.iter().all(|&byte| byte == separator || byte == b'"');
    let is_mark = separator.is_ascii() && !separator.is_ascii_alphanumeric();
    (word.eq_ignore_ascii_case(b"sep=") && is_padding && is_mark).then_some(separator)
}

/// The length of the first `lines` lines, if they all end within `text`.
pub fn length_of_lines(text: &[u8], lines: u64, line_end: u8) -> Option<usize> {
    let Some(last) = lines.checked_sub(1) else { return Some(0) };
    memchr_iter(line_end, text).nth(last.try_into().ok()?).map(|end| end + 1)
}

/// The length of the whole lines at the start of `text` that are blank or comments, whatever the separator.
pub fn length_of_filler(text: &[u8], dialect: &Dialect) -> usize {
    let is_filler = |line: &&[u8]| match line.split_last() {
        Some((&last, before)) if last == dialect.line_end => {
            without_cr(before).is_empty() || before.first() == dialect.comment.as_ref()
        }
        _ => false,
    };
    text.split_inclusive(|&byte| byte == dialect.line_end)
        .take_while(is_filler)
        .map(<[u8]>::len)
        .sum()
}

/// The lines that start with `#` at the start of a text, with any blank ones among them.
#[derive(Clone, Copy)]
pub struct Comments {
    pub start: usize,
    pub end: usize,
}

/// Those from `start` on, if there are any.
pub fn leading_comments(text: &[u8], start: usize, line_end: u8) -> Option<Comments> {
    let (mut end, mut at) = (None, start);
    for line in text[start..].split_inclusive(|&byte| byte == line_end) {
        at += line.len();
        if line.starts_with(b"#") && line.ends_with(&[line_end]) {
            end = Some(at);
        } else if !line.trim_ascii().is_empty() {
            break;
        }
    }
    end.map(|end| Comments { start, end })
}

/// The length of what opens a comment: `#`, `##`, `#Fields:` or Zeek's `#fields`, and the blanks after that.
pub fn length_of_mark(line: &[u8]) -> usize {
    let run = |from: usize, is_in: fn(u8) -> bool| {
        from + line[from..].iter().take_while(|&&byte| is_in(byte)).count()
    };
    let hashes = run(0, |byte| byte == b'#');
    let word = run(run(hashes, is_blank), |byte| byte.is_ascii_alphabetic());
    let is_label = matches!(line[word..], [b':', b' ' | b'\t', ..]) || has_fields_label(line);
    run(if is_label { word + 1 } else { hashes }, is_blank)
}

/// Whether a line starts with the word by which Zeek or a W3C log announces its names. That is never one of them.
pub fn has_fields_label(line: &[u8]) -> bool {
    line.starts_with(b"#fields\t") || line.starts_with(b"#Fields:\t")
}

/// Whether a line starts with `#` and a blank.
pub fn has_lone_mark(line: &[u8]) -> bool {
    line.starts_with(b"# ")
}

/// Whether a line starts with a `#` that is no part of a word, as it is in `#ff0000`.
pub fn is_surely_comment(line: &[u8]) -> bool {
    // `#` and a tab start a header whose first column has that name.
    line.starts_with(b"#")
        && !line.starts_with(b"#\t")
        && (length_of_mark(line) > 1 || line.trim_ascii_end().len() == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_line_ends_outside_quotes_count() {
        let of = |text: &str, is_whole| line_end(text.as_bytes(), is_whole, Some(b'"'));
        for text in ["a,1\rb,2", "a,1\r", "a,1\r\"b\"\"\nc\",2\r", "\"b\nc\",2\r"] {
            assert_eq!(of(text, true), b'\r', "{text:?}");
        }
        for text in ["", "a,1\r\n", "a\rb 5\",1\n", "\"a\rb\",1", "a,1\r\r\n"] {
            assert_eq!(of(text, true), b'\n', "{text:?}");
        }
        assert_eq!(of("a,1\r", false), b'\n');
    }
}

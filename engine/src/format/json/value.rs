//! One value of JSON, as a cell.

use super::tokens::Tokens;
use crate::format::named::{Escapes, string_end, unescape};
use crate::format::record::Shape;

#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}

#[inline(always)]
pub fn skip_spaces(text: &[u8], mut at: usize) -> usize {
    while text.get(at).is_some_and(|&byte| is_space(byte)) {
        at += 1;
    }
    at
}

/// The end of the value that starts at `at`.
pub fn end(line: &[u8], at: usize) -> Option<usize> {
    Some(match line.get(at)? {
        b'"' => string_end(line, at + 1)? + 1,
        b'{' | b'[' => Tokens::new(line, at).find(|token| token.depth == 0)?.end,
        _ => at + line[at..].iter().position(|&byte| is_space(byte) || is_follower(byte))?,
    })
}

/// Appends the cell of that value, and returns its end. `None` if it is not well-formed.
///
/// A string gives its text, `null` nothing, and any other value itself as it is written.
pub fn write(line: &[u8], at: usize, out: &mut Vec<u8>) -> Option<usize> {
    let end = end(line, at)?;
    line.get(skip_spaces(line, end)).filter(|&&byte| is_follower(byte))?;
    match &line[at..end] {
        b"null" => {}

        [b'"', text @ .., b'"'] => unescape(text, Escapes::Json, out)?,
        whole @ ([b'{' | b'[', ..] | b"true" | b"false") => out.extend_from_slice(whole),
        // As Python and JavaScript write them.
        word @ (b"NaN" | b"Infinity" | b"-Infinity") => out.extend_from_slice(word),
        number => out.extend_from_slice(after_number(number)?.is_empty().then_some(number)?),
    }
    Some(end)
}

/// The shape of the value that `text` starts with.
#[inline(always)]
pub fn shape(text: &[u8]) -> Option<Shape> {
    match text {
        [b'"', b'"', ..] => Some(Shape::EmptyText),
        [b'"', ..] => Some(Shape::Text),
        [b'[', ..] => Some(Shape::List),
        _ => None,
    }
}

/// Whether a byte may follow a value.
#[inline(always)]
pub fn is_follower(byte: u8) -> bool {
    matches!(byte, b',' | b'}' | b']')
}

fn after_number(text: &[u8]) -> Option<&[u8]> {
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &text[count..])
    }
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let whole = unsigned.strip_prefix(b"0").or_else(|| after_digits(unsigned))?;
    match whole.strip_prefix(b".").map_or(Some(whole), after_digits)? {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => {
            after_digits(exponent)
        }
        rest => Some(rest),
    }
}

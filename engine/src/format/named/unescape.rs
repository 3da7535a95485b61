//! Turns the escapes of a string into the bytes that they stand for.

use memchr::memchr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    /// JSON's, and no others.
    Json,
    /// JSON's, Go's `\UHHHHHHHH`, and `\xHH` unless it is a control character. Any other backslash is plain.
    Logged,
    /// Only `\"`, `\\` and such a `\xHH`.
    Server,
    /// Only such a `\xHH`.
    Hex,
}

/// Appends a string's text to `out`. `None` if an escape is not well-formed.
pub fn unescape(mut text: &[u8], escapes: Escapes, out: &mut Vec<u8>) -> Option<()> {
    while let Some(backslash) = memchr(b'\\', text) {
        out.extend_from_slice(&text[..backslash]);
        text = &text[backslash + 1..];
        let known = match escapes {
            Escapes::Json => json(text),
            Escapes::Logged => json(text).or_else(|| long_code(text)),
            Escapes::Server => json(text).filter(|_| matches!(text[0], b'"' | b'\\')),
            Escapes::Hex => None,
        };
        if let Some((letter, rest)) = known {
            out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
            text = rest;
        } else if escapes == Escapes::Json {
            return None;
        } else {
            let (byte, rest) = printable(text).unwrap_or((b'\\', text));
            out.push(byte);
            text = rest;
        }
    }
    out.extend_from_slice(text);
    Some(())
}

/// The character of the escape whose backslash stands before `text`, and the text after it.
fn json(text: &[u8]) -> Option<(char, &[u8])> {
    let (&kind, rest) = text.split_first()?;
    let letter = match kind {
        b'"' | b'\\' | b'/' => kind.into(),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => {
            let (first, rest) = unit(rest)?;
            if let Some(letter) = char::from_u32(first.into()) {
                return Some((letter, rest));
            }
            let (second, rest) = unit(rest.strip_prefix(b"\\u")?)?;
            return Some((char::decode_utf16([first, second]).next()?.ok()?, rest));
        }
        _ => return None,
    };
    Some((letter, rest))
}

fn long_code(text: &[u8]) -> Option<(char, &[u8])> {
    let (digits, rest) = text.strip_prefix(b"U")?.split_at_checked(8)?;
    Some((char::from_u32(hex(digits)?)?, rest))
}

fn printable(text: &[u8]) -> Option<(u8, &[u8])> {
    let (digits, rest) = text.strip_prefix(b"x")?.split_at_checked(2)?;
    Some((hex(digits)? as u8, rest)).filter(|(byte, _)| !byte.is_ascii_control())
}

fn unit(text: &[u8]) -> Option<(u16, &[u8])> {
    let (digits, rest) = text.split_at_checked(4)?;
    Some((hex(digits)? as u16, rest))
}

fn hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |code, &digit| Some(code << 4 | char::from(digit).to_digit(16)?))
}

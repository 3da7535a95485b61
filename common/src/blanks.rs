//! What surrounds a cell without being a part of it.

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

#[inline]
pub fn without_cr(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
}

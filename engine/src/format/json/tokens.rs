//! The strings and marks of a line of JSON, one at a time.

use crate::format::named::string_end;

/// A string, or a byte outside strings that has a meaning.
pub struct Token {
    pub start: usize,
    /// Past the line if a string does not close.
    pub end: usize,
    /// The brackets that are open after it.
    pub depth: usize,
}

pub struct Tokens<'a> {
    line: &'a [u8],
    at: usize,
    depth: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(line: &'a [u8], at: usize) -> Self {
        Self { line, at, depth: 0 }
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let has_meaning =
            |byte: &u8| matches!(byte, b'"' | b'{' | b'}' | b'[' | b']' | b':' | b',' | b'\\');
        let start = self.at + self.line.get(self.at..)?.iter().position(has_meaning)?;
        self.at = start + 1;
        match self.line[start] {
            b'"' => self.at = string_end(self.line, self.at).unwrap_or(self.line.len()) + 1,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        Some(Token { start, end: self.at, depth: self.depth })
    }
}

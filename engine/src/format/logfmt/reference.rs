//! Defines a line of logfmt. A quote opens a string at the start of a word or after `=`, and is plain anywhere else.

use crate::batch::Syntax;
use crate::format::named::{Escapes, string_end, unescape};

/// A name, and its value as it is written.
pub type Pair<'a> = (&'a [u8], &'a [u8]);

#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

pub fn is_name(name: &[u8]) -> bool {
    !name.is_empty() && !name.iter().any(|&byte| is_space(byte) || byte == b'=' || byte == b'"')
}

/// Each word as a pair, unless it is a bare one.
pub fn words(line: &[u8]) -> Result<Vec<Option<Pair<'_>>>, Syntax> {
    let (mut words, mut at) = (Vec::new(), 0);
    while at < line.len() {
        let (start, mut equals) = (at, None);
        while let Some(&byte) = line.get(at).filter(|&&byte| !is_space(byte)) {
            if byte == b'"' && (at == start || line[at - 1] == b'=') {
                let may_be_name = at == start;
                at = string_end(line, at + 1).ok_or(Syntax::OpenString)?;
                if line
                    .get(at + 1)
                    .is_some_and(|&next| !(is_space(next) || (may_be_name && next == b'=')))
                {
                    return Err(Syntax::TextAfterString);
                }
            } else if byte == b'=' {
                equals.get_or_insert(at);
            }
            at += 1;
        }
        if at > start {
            words.push(equals.map(|equals| (&line[start..equals], &line[equals + 1..at])));
        }
        at += 1;
    }
    Ok(words)
}

/// Bare words are passed over, but a line cannot have only those.
pub fn pairs(line: &[u8]) -> Result<Vec<Pair<'_>>, Syntax> {
    let words = words(line)?;
    let pairs: Vec<Pair> = words.iter().flatten().copied().collect();
    if pairs.is_empty() && !words.is_empty() { Err(Syntax::NoPair) } else { Ok(pairs) }
}

/// Appends the cell of a value.
pub fn write(value: &[u8], out: &mut Vec<u8>) {
    match value {
        [b'"', text @ .., b'"'] => _ = unescape(text, Escapes::Logged, out),
        bare => out.extend_from_slice(bare),
    }
}

/// The end of the value that starts at `at`, in a line that is well-formed.
pub fn value_end(line: &[u8], mut at: usize) -> usize {
    while let Some(&byte) = line.get(at).filter(|&&byte| !is_space(byte)) {
        if byte == b'"' && line[at - 1] == b'=' {
            at = string_end(line, at + 1).unwrap_or(line.len() - 1);
        }
        at += 1;
    }
    at
}

//! Splits a line of logfmt into words. Quotes and brackets hold a word together, blanks and all:
//!
//! ```text
//! INFO msg="disk full" req='GET /a' user={id=7 name=bob} k=a,n=1
//! ──── ─────────────── ──────────── ──────────────────── ─── ───
//! ```

use std::ops::Range;

use crate::batch::Syntax;
use crate::format::named::string_end;

/// What writers put between pairs, in place of a blank or beside it.
pub const SEPARATORS: &[u8] = b",;|&";
pub const OPENERS: &[u8] = b"([{";
pub const CLOSERS: &[u8] = b")]}";
/// These open a string only if it closes, as most are apostrophes.
pub const SINGLE_QUOTES: &[u8] = b"'`";

/// Linux's audit log has it in place of a blank, before the fields that it has resolved.
pub const GROUP_SEPARATOR: u8 = 0x1d;

/// After this many unclosed brackets or single quotes, later ones are plain text, as each costs a pass over the line.
const MOST_UNCLOSED: usize = 16;

pub struct Word {
    /// Without its separator.
    pub span: Range<usize>,
    /// Where its name ends, if it is a pair.
    pub equals: Option<usize>,
    /// Its value is a string.
    pub is_quoted: bool,
    /// The one of [`SEPARATORS`] that ends it.
    pub separator: Option<u8>,
    /// It is no pair, but has some within brackets, as `(status=200 ms=7)` does.
    pub hides_pairs: bool,
}

#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | GROUP_SEPARATOR)
}

/// The `http://a/?b` of `http://a/?b=1` is no name, but Ruby's `admin?` is one.
pub fn is_name(name: &[u8]) -> bool {
    let is_foreign =
        |byte: &u8| is_space(*byte) || b"\0=\"?".contains(byte) || SEPARATORS.contains(byte);
    let depth = name.iter().fold(0usize, |depth, byte| {
        (depth + usize::from(OPENERS.contains(byte))).saturating_sub(CLOSERS.contains(byte).into())
    });
    !name.is_empty()
        && depth == 0
        && !name.strip_suffix(b"?").unwrap_or(name).iter().any(is_foreign)
}

/// Splits a line into words. A separator always ends a word before a blank or after a string. Directly before a pair it
/// ends a bare word, but it ends a value only if it is one of `tight`.
pub fn split(line: &[u8], tight: &[u8]) -> Result<Vec<Word>, Syntax> {
    let mut splitter = Splitter { line, tight, at: 0, unclosed: 0 };
    let mut words = Vec::new();
    while let Some(&byte) = line.get(splitter.at) {
        match byte {
            // Such a CR may be the end of a line, and then two would be read as one.
            b'\r' if line.get(splitter.at + 1).is_some_and(|&next| next != b'\r') => {
                return Err(Syntax::StrayBreak);
            }
            _ if is_space(byte) => splitter.at += 1,
            _ => words.push(splitter.word()?),
        }
    }
    Ok(words)
}

struct Splitter<'a> {
    line: &'a [u8],
    tight: &'a [u8],
    at: usize,
    unclosed: usize,
}

impl Splitter<'_> {
    fn word(&mut self) -> Result<Word, Syntax> {
        let (line, start) = (self.line, self.at);
        let mut word = Word {
            span: start..start,
            equals: None,
            is_quoted: false,
            separator: None,
            hides_pairs: false,
        };
        // The separators of `/a?b=1&c=2` and `cn=bob,dc=example` are the value's own.
        let (mut has_equals, mut has_own_pairs) = (false, false);
        while let Some(&byte) = line.get(self.at).filter(|&&byte| !is_space(byte)) {
            let at = self.at;
            let starts_value = word.equals.is_some_and(|equals| equals + 1 == at);
            self.at += 1;
            match byte {
                0 => return Err(Syntax::StrayBreak),
                b'"' if at == start || line[at - 1] == b'=' => {
                    self.at = string_end(line, at + 1).ok_or(Syntax::OpenString)? + 1;
                    let is_name = at == start && line.get(self.at) == Some(&b'=');
                    if !is_name && !self.may_end_string(self.at) {
                        return Err(Syntax::TextAfterString);
                    }
                    word.is_quoted |= starts_value;
                }
                _ if SINGLE_QUOTES.contains(&byte) && (at == start || starts_value) => {
                    word.is_quoted |= self.pass(|own| own.single_quotes_end(at)) && starts_value;
                }
                _ if OPENERS.contains(&byte) => {
                    let is_closed = self.pass(|_| brackets_end(line, at));
                    // The pairs after `req={` are those of an object that was cut short.
                    if !is_closed && starts_value && byte == b'{' && line[at..].contains(&b'=') {
                        return Err(Syntax::Brackets);
                    }
                    word.hides_pairs |= !has_equals && line[at..self.at].contains(&b'=');
                }
                b'=' if !has_equals => {
                    has_equals = true;
                    word.equals = (!word.hides_pairs).then_some(at);
                }
                b'=' => has_own_pairs = true,
                b'?' => has_own_pairs |= line.get(self.at) != Some(&b'='),
                _ if SEPARATORS.contains(&byte) => {
                    let may_be_tight =
                        !has_equals || (!has_own_pairs && self.tight.contains(&byte));
                    let is_tight = || may_be_tight && self.is_at_pair();
                    if word.is_quoted
                        || line.get(self.at).is_none_or(|&next| is_space(next))
                        || is_tight()
                    {
                        word.separator = Some(byte);
                        break;
                    }
                }
                _ => {}
            }
        }
        word.span.end = self.at - usize::from(word.separator.is_some());
        Ok(word)
    }

    /// Skips to the end of the brackets or quotes, if `find_end` finds one. Returns whether it did.
    fn pass(&mut self, find_end: impl FnOnce(&Self) -> Option<usize>) -> bool {
        let end = (self.unclosed < MOST_UNCLOSED).then(|| find_end(self)).flatten();
        self.unclosed += usize::from(end.is_none());
        self.at = end.unwrap_or(self.at);
        end.is_some()
    }

    fn may_end_string(&self, end: usize) -> bool {
        self.line.get(end).is_none_or(|next| is_space(*next) || SEPARATORS.contains(next))
    }

    /// The position after the first matching quote that ends a word. So the inner `'` of `'it's late'` is plain.
    fn single_quotes_end(&self, opening: usize) -> Option<usize> {
        let mut at = opening + 1;
        loop {
            let byte = *self.line.get(at)?;
            at += 1 + usize::from(byte == b'\\');
            if byte == self.line[opening] && self.may_end_string(at) {
                return Some(at);
            }
        }
    }

    fn is_at_pair(&self) -> bool {
        let rest = &self.line[self.at..];
        let is_in_name =
            |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.-@".contains(byte);
        let length = rest.iter().take_while(is_in_name).count();
        length > 0 && rest.get(length) == Some(&b'=')
    }
}

/// Past the bracket that closes the one at `at`. Any kind closes any other, as in `[0,1)`.
fn brackets_end(line: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0;
    loop {
        match line.get(at)? {
            b'"' => at = string_end(line, at + 1).unwrap_or(at),
            byte if OPENERS.contains(byte) => depth += 1,
            byte if CLOSERS.contains(byte) => depth -= 1,
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

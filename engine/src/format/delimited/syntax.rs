//! The rules for one field, which the reference reader and the kernel for loose dialects share.

use brc_common::text::is_blank;
use brc_common::{Dialect, Escape};
use memchr::{memchr, memchr2, memchr3};

use crate::format::record::without_returns;

#[derive(Clone, Copy)]
pub struct Syntax<'a> {
    pub dialect: &'a Dialect,
    /// The first byte of the separator.
    pub separator: u8,
}

impl Syntax<'_> {
    #[inline]
    pub fn separator_length(self) -> usize {
        1 + self.dialect.separator_tail.len()
    }

    #[inline]
    pub fn is_separator(self, text: &[u8]) -> bool {
        let tail = &self.dialect.separator_tail;
        text.first() == Some(&self.separator) && (tail.is_empty() || text[1..].starts_with(tail))
    }

    /// The number of blanks at the start of `text` that may pad a quoted field. A separator is not padding.
    #[inline]
    pub fn padding(self, text: &[u8]) -> usize {
        let is_padding = |&at: &usize| is_blank(text[at]) && !self.is_separator(&text[at..]);
        (0..text.len()).take_while(is_padding).count()
    }

    /// How many of the blanks that `text` starts with belong to the separator before it.
    #[inline]
    pub fn skipped_blanks(self, text: &[u8]) -> usize {
        if self.dialect.skips_blanks { self.padding(text) } else { 0 }
    }

    /// Where the opening quote is in the field that `text` starts with, if that is quoted.
    #[inline]
    pub fn opening(self, text: &[u8]) -> Option<usize> {
        let at = self.padding(text);
        text.get(at).filter(|&&byte| Some(byte) == self.dialect.quote)?;
        let closes_on_its_line = || {
            let line = &text[at + 1..];
            let length = self.read_quoted(line, true, |_| {})?;
            self.after_closing(&line[length..], true)
        };
        (at == 0 || closes_on_its_line().is_some()).then_some(at)
    }

    /// The length of the padding after a closing quote, if the field ends there. `at_end`: the input ends with `text`.
    #[inline]
    pub fn after_closing(self, text: &[u8], at_end: bool) -> Option<usize> {
        let padding = self.padding(text);
        let rest = &text[padding..];
        let returns = rest
            .iter()
            .take_while(|&&byte| byte == b'\r' && self.dialect.line_end != b'\r')
            .count();
        let ends_line = rest.get(returns).map_or(at_end, |&byte| byte == self.dialect.line_end)
            && (returns <= 1 || self.dialect.has_doubled_returns);
        (ends_line || self.is_separator(rest)).then_some(padding)
    }

    /// Gives `keep` the text up to the closing quote, and returns its length with that quote.
    #[inline]
    pub fn read_quoted(
        self,
        text: &[u8],
        is_one_line: bool,
        mut keep: impl FnMut(&[u8]),
    ) -> Option<usize> {
        let quote = self.dialect.quote?;
        let escape = self.dialect.escape.map_or(quote, Escape::byte);
        let line_end = if is_one_line { self.dialect.line_end } else { quote };
        let mut at = 0;
        loop {
            let found = at + memchr3(quote, escape, line_end, &text[at..])?;
            keep(&text[at..found]);
            let (byte, next) = (text[found], text.get(found + 1).copied());
            if byte == quote && next != Some(quote) {
                return Some(found + 1);
            }
            if byte != quote && (byte == line_end || (is_one_line && next == Some(line_end))) {
                return None;
            }
            let is_pair =
                self.dialect.escape != Some(Escape::InQuotes) || next? == quote || next? == escape;
            at = found + 1 + usize::from(is_pair);
            keep(text.get(at - 1..at)?);
        }
    }

    /// Where the separator or line end after an unquoted field is.
    #[inline]
    pub fn end_of_plain(self, text: &[u8]) -> Option<usize> {
        let (separator, line_end, mut at) = (self.separator, self.dialect.line_end, 0);
        loop {
            let rest = text.get(at..)?;
            at += match self.escape_outside_quotes() {
                Some(escape) => memchr3(separator, line_end, escape, rest),
                None => memchr2(separator, line_end, rest),
            }?;
            if text[at] == line_end || self.is_separator(&text[at..]) {
                return Some(at);
            }
            at += 1 + usize::from(text[at] != separator);
        }
    }

    /// Gives `keep` the text of an unquoted field. The last of a record comes with any CRs before the line end.
    #[inline]
    pub fn read_plain(self, field: &[u8], is_last: bool, mut keep: impl FnMut(&[u8])) {
        let mut rest = if is_last { without_returns(self.dialect, field) } else { field };
        // Databases that use such escapes write NULL as `\N`, so that is kept as it is.
        if let Some(escape) = self.escape_outside_quotes().filter(|_| rest != br"\N") {
            while let Some(found) = memchr(escape, rest).filter(|found| found + 1 < rest.len()) {
                keep(&rest[..found]);
                keep(&rest[found + 1..found + 2]);
                rest = &rest[found + 2..];
            }
        }
        keep(rest);
    }

    #[inline]
    pub fn escape_outside_quotes(self) -> Option<u8> {
        match self.dialect.escape {
            Some(Escape::Anywhere(escape)) => Some(escape),
            _ => None,
        }
    }
}

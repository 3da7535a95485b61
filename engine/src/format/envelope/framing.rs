//! Finds where each record ends, and opens its envelope.

use brc_common::grammar::{Envelope, regex_of};
use brc_common::text::without_cr;
use brc_common::{Layout, Syntax};
use memchr::memchr;
use regex::bytes::Regex;

use super::prefixes::{self, Parts};
use super::{application, documents};
use crate::batch::Flaw;
use crate::format::line;
use crate::format::named::without_lead;
use crate::simd::Kernel;

pub const ESCAPE: u8 = 0x1b;

pub struct Framer {
    pub envelope: Envelope,
    line_end: u8,
    comment: Option<u8>,
    start: Option<Regex>,
    reads_time: bool,
    /// No wanted column can depend on the later lines of a record.
    pub(super) reads_only_prefix: bool,
}

/// Buffers for text that must be rewritten: one for removing colour codes, one for joining the parts of a line.
pub type Scratch = [Vec<u8>; 2];

/// A text without codes such as `ESC [ 31 m`.
#[inline(always)]
pub fn without_colours<'a>(text: &'a [u8], copy: &'a mut Vec<u8>) -> &'a [u8] {
    if memchr(ESCAPE, text).is_none() {
        return text;
    }
    copy.clear();
    let mut rest = text;
    while let Some(at) = memchr(ESCAPE, rest) {
        let code = rest[at + 1..].strip_prefix(b"[").unwrap_or_default();
        let digits = code.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b';').count();
        let is_code = matches!(code.get(digits), Some(b'm' | b'K'));
        copy.extend_from_slice(&rest[..at + usize::from(!is_code)]);
        rest = if is_code { &code[digits + 1..] } else { &rest[at + 1..] };
    }
    copy.extend_from_slice(rest);
    copy
}

/// An application's server may write its access log to the same stream.
fn is_request(line: &[u8]) -> bool {
    line.first().is_some_and(u8::is_ascii_digit) && line::is_of_server(line)
}

impl Framer {
    /// `layout` must have passed its check.
    pub fn new(layout @ Layout { envelope, dialect, .. }: &Layout) -> Self {
        let start =
            if let Envelope::Records(start) = envelope { regex_of(start).ok() } else { None };
        Self {
            envelope: envelope.clone(),
            line_end: dialect.line_end,
            comment: dialect.comment,
            start,
            reads_time: layout.field_names().any(|name| name == "time"),
            reads_only_prefix: layout
                .field_names()
                .all(|name| name != "message" && envelope.names().contains(&name)),
        }
    }

    /// The end of the line that starts at `at`, with its line end.
    #[inline(always)]
    fn line_after(&self, text: &[u8], at: usize, at_end: bool) -> Option<usize> {
        memchr(self.line_end, &text[at..]).map(|end| at + end + 1).or(at_end.then_some(text.len()))
    }

    fn bare<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        without_cr(without_lead(line.strip_suffix(&[self.line_end]).unwrap_or(line)))
    }

    /// Whether the line at the start of `text` starts a record. `None` if more of it is needed to tell.
    #[inline(always)]
    pub fn starts_record(&self, text: &[u8], at_end: bool) -> Option<bool> {
        let line = || Some(self.bare(&text[..self.line_after(text, 0, at_end)?]));
        Some(match (&self.envelope, &self.start) {
            (Envelope::Syslog(_), _) => !text.first()?.is_ascii_whitespace(),
            (Envelope::Application, _) => {
                let (line, mut copy) = (line()?, Vec::new());
                application::parts(without_colours(line, &mut copy)).is_some() || is_request(line)
            }
            (_, Some(start)) => start.is_match(without_colours(line()?, &mut Vec::new())),
            (_, None) => true,
        })
    }

    /// The length of the record at the start of `text`, and whether it may be a row. `None` if more text is needed.
    #[inline(always)]
    pub fn frame(
        &self,
        kernel: Kernel,
        text: &[u8],
        at_end: bool,
    ) -> Option<(usize, Result<bool, Flaw>)> {
        if let Envelope::Documents(array) = &self.envelope {
            return documents::frame(kernel, array.as_ref(), text, at_end);
        }
        let (mut start, mut end) = (0, self.line_after(text, 0, at_end)?);
        if self.envelope == Envelope::Container {
            let is_part =
                |line| prefixes::container(self.bare(line)).is_some_and(|(_, is_part)| is_part);
            while is_part(&text[start..end]) && !(at_end && end == text.len()) {
                (start, end) = (end, self.line_after(text, end, at_end)?);
            }
        } else if self.envelope.has_open_ends() {
            while !((at_end && end == text.len()) || self.starts_record(&text[end..], at_end)?) {
                end = self.line_after(text, end, at_end)?;
            }
        }
        Some((end, Ok(text.first() != self.comment.as_ref())))
    }

    /// Splits a record into the fields of its envelope and its message. `None` if the record is no row.
    #[inline(always)]
    pub fn open<'a>(
        &self,
        record: &'a [u8],
        may_have_colours: bool,
        [plain, joined]: &'a mut Scratch,
    ) -> Result<Option<Parts<'a>>, Flaw> {
        let mut text = match self.envelope {
            Envelope::Documents(_) => {
                return Ok(Some(Parts::of_message(documents::trimmed(record))));
            }
            Envelope::Container => self.join_parts(self.bare(record), joined)?,
            _ => self.bare(record),
        };
        while let [rest @ .., b'\r' | b'\n'] = text {
            text = rest;
        }
        let text = if may_have_colours { without_colours(text, plain) } else { text };
        if text.iter().all(u8::is_ascii_whitespace) {
            return Ok(None);
        }
        let parts = match &self.envelope {
            Envelope::Container => prefixes::container(text).map(|(parts, _)| parts),
            // Compose has lines of its own, such as `web-1 exited with code 0`.
            Envelope::Service => Some(prefixes::with_timestamp(
                prefixes::service(text).unwrap_or(Parts::of_message(text)),
            )),
            // journalctl's `-- Boot --` markers are no rows.
            Envelope::Syslog(_) if text.starts_with(b"-- ") => return Ok(None),
            Envelope::Syslog(_) => prefixes::syslog(text),
            Envelope::Application => application::parts(text)
                .or_else(|| is_request(text).then(|| Parts::of_message(text))),
            Envelope::Records(_) => {
                (self.starts_record(record, true) == Some(true)).then(|| Parts::of_message(text))
            }
            Envelope::None | Envelope::Colours | Envelope::Documents(_) => {
                Some(Parts::of_message(text))
            }
        };
        // These lines continue a record that an earlier run has already counted into the state.
        if parts.is_none()
            && self.reads_only_prefix
            && self.start.is_none()
            && self.starts_record(record, true) == Some(false)
        {
            return Ok(None);
        }
        let parts = parts.ok_or(Flaw::NoEnvelope)?;
        match (&self.envelope, parts.day()) {
            (Envelope::Syslog(years), Some(day))
                if self.reads_time && years.year_of(day).is_none() =>
            {
                Err(Flaw::UnknownYear)
            }
            _ => Ok(Some(parts)),
        }
    }

    /// The first line of a container's record, with the messages of the others added.
    #[inline(always)]
    fn join_parts<'a>(&self, text: &'a [u8], joined: &'a mut Vec<u8>) -> Result<&'a [u8], Flaw> {
        let Some((first, true)) = prefixes::container(text) else { return Ok(text) };
        let (mut lines, mut is_whole) = (text.split(|&byte| byte == self.line_end), false);
        lines.next().unwrap_or_default().clone_into(joined);
        for line in lines {
            let next = prefixes::container(line).filter(|(own, _)| own.stream == first.stream);
            let (parts, is_part) = next.ok_or(Flaw::Syntax(Syntax::PartOfLine))?;
            joined.extend_from_slice(parts.message);
            is_whole = !is_part;
        }
        if is_whole { Ok(joined) } else { Err(Flaw::Syntax(Syntax::PartOfLine)) }
    }
}

//! Defines how a line fits a template.

use std::ops::Range;

use brc_common::grammar::{Field, Part, Shape, Source, Template};
use memchr::{memchr, memrchr};

use crate::format::named::{Escapes, string_end, unescape};

/// The text of each field, or else the index of the first that does not fit.
pub fn split<'a>(template: &Template, line: &'a [u8]) -> Result<Vec<&'a [u8]>, usize> {
    let mut at =
        line.starts_with(&template.opening).then_some(template.opening.len()).ok_or(0usize)?;
    let mut fields = Vec::with_capacity(template.fields.len());
    for field in &template.fields {
        let end = field_end(field, template.separator, line, at).ok_or(fields.len())?;
        fields.push(&line[at..end]);
        at = end + field.closing.len();
    }
    if may_follow(template, &line[at..]) { Ok(fields) } else { Err(fields.len()) }
}

/// Whether a field of this shape cannot hold a byte.
pub fn forbids(shape: Shape, separator: u8, byte: u8) -> bool {
    match shape {
        Shape::Text | Shape::Address => false,
        Shape::Quoted => byte == b'"',
        Shape::Word => byte == separator,
        Shape::Count => byte.is_ascii() && !byte.is_ascii_digit() && byte != b'-',
        Shape::Time => byte == b'[',
        Shape::Name => byte == b'.' || byte == b':',
    }
}

/// Whether the field goes on past `, ` and ` : `.
pub fn may_be_list(field: &Field) -> bool {
    matches!(field.shape, Shape::Text | Shape::Address)
        && field.closing.starts_with(b" ")
        && !field.closing.starts_with(b" :")
}

/// The fewest bytes that a field of this shape has.
pub fn least_length(shape: Shape) -> usize {
    match shape {
        Shape::Count => 1,
        Shape::Address => 2,
        _ => 0,
    }
}

/// Where the field ends that starts at `start`.
pub fn field_end(field: &Field, separator: u8, line: &[u8], start: usize) -> Option<usize> {
    let mut at = start;
    for _ in 0..field.blanks {
        at += memchr(b' ', line.get(at..)?)? + 1;
    }
    loop {
        let rest = line.get(at..)?;
        let is_forbidden = rest.first().is_none_or(|&byte| forbids(field.shape, separator, byte));
        let is_end = match &field.closing[..] {
            [] => is_forbidden,
            closing => {
                let is_in_list = || {
                    may_be_list(field)
                        && (rest.starts_with(b" : ")
                            || matches!(line[start..at], [.., b','] | [.., b' ', b':']))
                };
                rest.first() == closing.first() && rest.starts_with(closing) && !is_in_list()
            }
        };
        if is_end || is_forbidden {
            return (is_end && at - start >= least_length(field.shape)).then_some(at);
        }
        at += 1 + usize::from(field.shape == Shape::Quoted && rest[0] == b'\\');
    }
}

/// Whether a line may end with this after its last field: blanks, or further fields whose quotes close.
pub fn may_follow(template: &Template, rest: &[u8]) -> bool {
    let closes_quotes = || {
        let mut at = 0;
        while let Some(opening) = memchr(b'"', &rest[at..]) {
            let Some(closing) = string_end(rest, at + opening + 1) else { return false };
            // Either is the sign of a second line that ran into this one.
            let follows_time = rest[..at + opening]
                .last_chunk()
                .is_some_and(|before: &[u8; 29]| matches!(before, [b'[', .., b']', b' ']));
            at = closing + 1;
            if follows_time || rest.get(at).is_some_and(u8::is_ascii_alphanumeric) {
                return false;
            }
        }
        true
    };
    let has_more = template.allows_more && rest.first() == Some(&template.separator);
    (has_more && closes_quotes()) || rest.trim_ascii().is_empty()
}

/// Appends a cell. `field` gives a field as it is written, and whether it may have escapes.
pub fn write<'a>(source: Source, field: impl Fn(usize) -> (&'a [u8], bool), out: &mut Vec<u8>) {
    let append = |(text, has_escapes): (&[u8], bool), out: &mut Vec<u8>| match has_escapes {
        true => _ = unescape(text, Escapes::Logged, out),
        false => out.extend_from_slice(text),
    };
    match source {
        Source::Field(index) => append(field(index), out),
        Source::Request(index, part) => {
            let (request, has_escapes) = field(index);
            append((&request[part_of(request, part)], has_escapes), out);
        }
        Source::Joined(first, second) => {
            append(field(first), out);
            out.push(b' ');
            append(field(second), out);
        }
    }
}

/// A request with no blank, such as `-`, has no parts.
fn part_of(request: &[u8], part: Part) -> Range<usize> {
    let Some(first) = memchr(b' ', request) else { return 0..0 };
    let is_protocol = |&last: &usize| {
        last > first && matches!(request[last + 1..], [b'H', b'T', b'T', b'P', b'/', ..] | [b'-'])
    };
    let last = memrchr(b' ', request).filter(is_protocol).unwrap_or(request.len());
    let query = memchr(b'?', &request[first..last]).map_or(last, |at| first + at);
    part_between(part, [first, query, last, request.len()])
}

/// A part of a request, given its first blank, its `?`, its last blank and its end. Each stands for any before it
/// that is not there.
#[inline(always)]
pub fn part_between(part: Part, [first, query, last, end]: [usize; 4]) -> Range<usize> {
    match part {
        Part::Method => 0..first,
        Part::Path => first + 1..query,
        Part::Query => (query + 1).min(last)..last,
        Part::Protocol => (last + 1).min(end)..end,
    }
}

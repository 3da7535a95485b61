//! Defines the cell that a field's text gives.

use std::ops::Range;

use brc_common::NumberFormat;
use brc_common::grammar::{Escapes, Field, Meaning, Part, Shape, Source, Template};
use bstr::ByteSlice;
use memchr::{memchr, memrchr};

use crate::format::named::{self, unescape};

/// What a server writes for a value that it lacks.
const MISSING: &[u8] = b"-";

/// Appends a cell. `text_of` gives a field as it is written.
pub fn write<'a>(
    template: &Template,
    source: Source,
    text_of: impl Fn(usize) -> &'a [u8],
    out: &mut Vec<u8>,
) {
    let of = |index: usize| (&template.fields[index], text_of(index));
    match source {
        Source::Field(index) => write_field(of(index), out),
        Source::Request(index, part) => {
            let (field, request) = of(index);
            let request = within_own_quotes(field, request).unwrap_or(request);
            write_unescaped(field, &request[part_of(request, part)], out);
        }
        Source::Joined(date, clock) => {
            let [(_, date), (field, clock)] = [of(date), of(clock)]
                .map(|(field, text)| (field, within_own_quotes(field, text).unwrap_or(text)));
            if [date, clock].iter().any(|text| matches!(*text, b"" | MISSING)) {
                return out.extend_from_slice(MISSING);
            }
            let has_offset = clock.iter().any(|byte| matches!(byte, b'Z' | b'+' | b'-'));
            let is_utc = field.meaning == Meaning::UtcClock && !has_offset;
            for part in [date, b" ", clock, if is_utc { b"Z" } else { b"" }] {
                out.extend_from_slice(part);
            }
        }
    }
}

/// The bytes that may make a field's cell differ from its text.
pub fn telling_bytes(field: &Field) -> Vec<u8> {
    let of_escapes: &[u8] = match field.escapes {
        Escapes::Hex | Escapes::Server | Escapes::Json if field.shape.is_free() => b"\\",
        Escapes::Hex | Escapes::Server | Escapes::Json | Escapes::None => b"",
        Escapes::OwnQuotes => b"\"",
    };
    let of_meaning: &[u8] = match field.meaning {
        Meaning::Sum => b",:",
        Meaning::Socket => b":",
        Meaning::MinusOneIsMissing => b"-",
        Meaning::UtcClock if field.shape == Shape::Time => b"T",
        Meaning::AsWritten | Meaning::UtcClock => b"",
    };
    [of_escapes, of_meaning, if field.shape == Shape::User { b"\"" } else { b"" }].concat()
}

fn write_field((field, text): (&Field, &[u8]), out: &mut Vec<u8>) {
    if let Some(inner) = within_own_quotes(field, text) {
        return inner.replace_into("\"\"", "\"", out);
    }
    match (field.meaning, text) {
        // Apache writes `""` for a user whose name is empty.
        (_, b"\"\"") if field.shape == Shape::User => {}
        (Meaning::MinusOneIsMissing, b"-1") => out.extend_from_slice(MISSING),
        (Meaning::UtcClock, [.., b'T', _, _, b':', _, _, b':', _, _])
            if field.shape == Shape::Time =>
        {
            out.extend(text.iter().chain(b"Z"));
        }
        (Meaning::Sum, _) if text.find_byteset(b",:").is_some() => write_sum(text, out),
        (Meaning::Socket, _) => match text.rsplit_once_str(":") {
            Some((address, port)) if address.contains(&b':') && !address.starts_with(b"[") => {
                out.extend_from_slice(&[b"[", address, b"]:", port].concat());
            }
            _ => write_unescaped(field, text, out),
        },
        _ => write_unescaped(field, text, out),
    }
}

fn within_own_quotes<'a>(field: &Field, text: &'a [u8]) -> Option<&'a [u8]> {
    let inner = text.strip_prefix(b"\"")?.strip_suffix(b"\"");
    inner.filter(|_| field.escapes == Escapes::OwnQuotes)
}

fn write_unescaped(field: &Field, text: &[u8], out: &mut Vec<u8>) {
    let escapes = match field.escapes {
        Escapes::None | Escapes::OwnQuotes => return out.extend_from_slice(text),
        Escapes::Hex => named::Escapes::Hex,
        Escapes::Server => named::Escapes::Server,
        Escapes::Json => named::Escapes::Logged,
    };
    _ = unescape(text, escapes, out);
}

/// Sums a list of upstream values. `-`, for one that never answered, adds nothing. A list with any
/// other non-number is written unchanged.
fn write_sum(list: &[u8], out: &mut Vec<u8>) {
    let items = list.split(|byte| b",: ".contains(byte));
    let numbers = items.filter(|item| !matches!(*item, b"" | MISSING)).map(NumberFormat::plain);
    match numbers.reduce(|sum, number| Some(&sum? + &number?)) {
        None => out.extend_from_slice(MISSING),
        Some(None) => out.extend_from_slice(list),
        Some(Some(sum)) => sum.write_padded(out),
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
    let within = part_between(part, [0, first, query, last, request.len()].map(|at| at as u32));
    within.start as usize..within.end as usize
}

/// A part of a request, given the positions of its start, first blank, `?`, last blank and end. A missing `?` is given
/// as the last blank, and a missing last blank as the end.
#[inline(always)]
pub fn part_between(part: Part, [start, first, query, last, end]: [u32; 5]) -> Range<u32> {
    match part {
        Part::Method => start..first,
        Part::Path => first + 1..query,
        Part::Query => (query + 1).min(last)..last,
        Part::Protocol => (last + 1).min(end)..end,
    }
}

//! Defines how a line fits a template.

use brc_common::grammar::{Escapes, Field, Shape, Template};
use bstr::ByteSlice;
use memchr::{memchr, memmem};

use super::shapes::{holds, is_of_kind, may_be_list};
use crate::format::named::string_end;

/// A field is tried with up to this many copies of its closing text inside it. A line that needs more is a bad row.
const MOST_INNER_CLOSINGS: usize = 64;

/// One way to read a line.
pub struct Fit<'a> {
    /// Its index among those that were tried.
    pub template: usize,
    /// As they are written.
    pub fields: Vec<&'a [u8]>,
    /// The further fields, which have no names.
    pub more: &'a [u8],
}

/// Reads a line by the first template that it fits. The error is the index of the field at which matching failed.
///
/// Each field ends at the first occurrence of its closing text. If no template fits that way, one field may contain its
/// closing text, provided that there is only one such way to read the line.
pub fn fit<'a, 't>(
    templates: impl Iterator<Item = &'t Template> + Clone,
    line: &'a [u8],
) -> Result<Fit<'a>, usize> {
    let mut first_misfit = None;
    for (index, template) in templates.clone().enumerate() {
        match split(template, line, None) {
            Ok((fields, more)) => {
                let is_in_doubt = !more.is_empty() && doubts_more(template);
                return match is_in_doubt.then(|| other_readings(template, line).next()).flatten() {
                    Some((field, _)) => Err(field),
                    None => Ok(Fit { template: index, fields, more }),
                };
            }
            Err(field) => _ = first_misfit.get_or_insert(field),
        }
    }
    for (index, template) in templates.enumerate() {
        let mut readings = other_readings(template, line);
        if let (Some((_, (fields, more))), None) = (readings.next(), readings.next()) {
            return Ok(Fit { template: index, fields, more });
        }
    }
    Err(first_misfit.unwrap_or(0))
}

/// Whether extra fields may mean that an earlier field holds a blank. With `$uri $status`, the line `/a 404 200` may be
/// about the path `/a 404`.
pub fn doubts_more(template: &Template) -> bool {
    template.fields.iter().any(|field| field.may_hold_closing && field.closing == b" ")
}

/// The text of each field, and that of any further ones.
type Reading<'a> = (Vec<&'a [u8]>, &'a [u8]);

/// A field by its index, and where it is made to end.
type Stretch = (usize, usize);

/// The error is the index of the first field that does not fit.
fn split<'a>(
    template: &Template,
    line: &'a [u8],
    stretch: Option<Stretch>,
) -> Result<Reading<'a>, usize> {
    let mut at =
        line.starts_with(&template.opening).then_some(template.opening.len()).ok_or(0usize)?;
    let mut fields = Vec::with_capacity(template.fields.len());
    for (index, field) in template.fields.iter().enumerate() {
        let given = stretch.filter(|&(own, _)| own == index).map(|(_, end)| end);
        let end = given.or_else(|| field_end(field, template.separator, line, at)).ok_or(index)?;
        fields.push(line.get(at..end).ok_or(index)?);
        at = end + field.closing.len();
    }
    let more = line.get(at..).filter(|more| may_follow(template, more)).ok_or(fields.len())?;
    Ok((fields, more.trim_ascii()))
}

/// The ways to read a line in which one field holds its closing text, each with the index of that field.
fn other_readings<'a>(
    template: &Template,
    line: &'a [u8],
) -> impl Iterator<Item = (usize, Reading<'a>)> {
    let mut next_start = Some(template.opening.len());
    let starts = template.fields.iter().enumerate().map_while(move |(index, field)| {
        let start = next_start?;
        let end = field_end(field, template.separator, line, start);
        next_start = end.map(|end| end + field.closing.len());
        Some((index, field, start, end))
    });
    starts.filter(|(_, field, ..)| field.may_hold_closing).flat_map(
        move |(index, field, start, first)| {
            memmem::find_iter(line.get(start..).unwrap_or_default(), &field.closing)
                .take(MOST_INNER_CLOSINGS)
                .map(move |length| start + length)
                .filter(move |&end| Some(end) > first && may_stretch(field, &line[start..end]))
                .filter_map(move |end| {
                    Some((index, split(template, line, Some((index, end))).ok()?))
                })
        },
    )
}

/// Whether this can be all of a field, though the field's closing text stands within it.
fn may_stretch(field: &Field, text: &[u8]) -> bool {
    if field.shape == Shape::Quoted {
        // Its last quote would open another field, or it would hold the gap between two, or the start of another line.
        let takes_other_fields = matches!(text, [.., b' ' | b'=' | b'\\'])
            || text.contains_str("\" \"")
            || text.contains_str("] \"");
        return !takes_other_fields;
    }
    text.iter().all(|&byte| byte == b' ' || holds(field, b' ', byte)) && is_of_kind(field, text)
}

/// Where the field ends that starts at `start`, if it is of its kind.
pub fn field_end(field: &Field, separator: u8, line: &[u8], start: usize) -> Option<usize> {
    if let Some(end) = own_quotes_end(field, separator, line, start) {
        let text = &line[start + 1..end - 1];
        let is_held =
            field.shape.is_free() || text.iter().all(|&byte| holds(field, separator, byte));
        return (is_held && is_of_kind(field, text)).then_some(end);
    }
    let mut at = after_blanks(field, line, start)?;
    if !line[start..at].iter().all(|&byte| byte == b' ' || holds(field, separator, byte)) {
        return None;
    }
    let has_escapes = field.shape == Shape::Quoted && field.escapes != Escapes::None;
    loop {
        let rest = line.get(at..)?;
        let is_in_list = rest.starts_with(b" ")
            && may_be_list(field)
            && (rest.starts_with(b" : ")
                || matches!(line[start..at], [.., b','] | [.., b' ', b':']));
        if !is_in_list {
            let is_held = rest.first().is_some_and(|&byte| holds(field, separator, byte));
            let is_end = match &field.closing[..] {
                [] => !is_held,
                closing => rest.first() == closing.first() && rest.starts_with(closing),
            };
            if is_end || !is_held {
                return (is_end && is_of_kind(field, &line[start..at])).then_some(at);
            }
        }
        at += 1 + usize::from(has_escapes && rest[0] == b'\\');
    }
}

/// Where a field's last word starts, if it has a known number of them. A day may be padded, as in `Jul  1`.
fn after_blanks(field: &Field, line: &[u8], start: usize) -> Option<usize> {
    let text = line.get(start..)?;
    if field.blanks == 0 || matches!(text, [b'-'] | [b'-', b' ', ..]) {
        return Some(start);
    }
    let mut at = text.find_not_byteset(b" ")?;
    for _ in 0..field.blanks {
        at += memchr(b' ', &text[at..])?;
        at += text[at..].find_not_byteset(b" ")?;
    }
    Some(start + at)
}

/// Where a field ends that stands in quotes of its own. A quote that does not close so is plain text.
fn own_quotes_end(field: &Field, separator: u8, line: &[u8], start: usize) -> Option<usize> {
    if field.escapes != Escapes::OwnQuotes || line.get(start) != Some(&b'"') {
        return None;
    }
    let mut at = start + 1;
    loop {
        at += memchr(b'"', &line[at..])? + 1;
        if line.get(at) != Some(&b'"') {
            let is_last = field.closing.is_empty();
            let is_closed = line[at..].starts_with(&field.closing)
                && !(is_last && line.get(at).is_some_and(|&next| next != separator));
            return is_closed.then_some(at);
        }
        at += 1;
    }
}

/// Whether a line may end with this after its last field: blanks, or further fields whose quotes close.
pub fn may_follow(template: &Template, rest: &[u8]) -> bool {
    let closes_quotes = || {
        let mut at = 0;
        while let Some(opening) = memchr(b'"', &rest[at..]) {
            let Some(closing) = string_end(rest, at + opening + 1) else { return false };
            // A time before the quotes, or a letter or digit right after them, shows that a second
            // line ran into this one.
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

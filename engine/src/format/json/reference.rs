//! Defines a line of JSON: its strings close, its brackets match, a colon follows a string, each member has
//! one, and it is one object.

use std::borrow::Cow;

use super::paths::{Paths, ROOT};
use super::tokens::{Token, Tokens};
use super::value::{self, is_space, skip_spaces};
use crate::batch::Syntax;
use crate::format::named::{Escapes, string_end, unescape};

/// How deeply objects and arrays may be nested.
pub const MAX_DEPTH: usize = Syntax::MAX_DEPTH;

/// The object of a line, or nothing if the line is blank. `is_array` allows brackets and commas around it.
pub fn object_in(line: &[u8], is_array: bool) -> Result<&[u8], Syntax> {
    let past = |at: usize, marks: &[u8]| {
        let at = skip_spaces(line, at);
        let is_marked = is_array && line.get(at).is_some_and(|byte| marks.contains(byte));
        skip_spaces(line, at + usize::from(is_marked))
    };
    let start = past(0, b"[,");
    match line.get(start) {
        Some(b'{') => {
            let end = check(line, start)?;
            let is_last = past(end, b",]") == line.len();
            if is_last { Ok(&line[start..end]) } else { Err(Syntax::TextAfterObject) }
        }
        _ if past(start, b"]") == line.len() => Ok(&[]),
        _ => Err(Syntax::NoObject),
    }
}

/// Returns the end of the object that starts at `start`.
fn check(line: &[u8], start: usize) -> Result<usize, Syntax> {
    let (mut closers, mut string_end) = (Vec::new(), None);
    for Token { start, end, .. } in Tokens::new(line, start) {
        match line[start] {
            b'"' if end > line.len() => return Err(Syntax::OpenString),
            b'"' => string_end = Some(end),
            b'{' | b'[' if closers.len() == MAX_DEPTH => return Err(Syntax::TooDeep),
            b'{' => closers.push(b'}'),
            b'[' => closers.push(b']'),
            closer @ (b'}' | b']') if closers.pop() != Some(closer) => {
                return Err(Syntax::Brackets);
            }
            b'}' if closers.is_empty() => return Ok(end),
            b':' if string_end.take().is_some_and(|end| skip_spaces(line, end) == start) => {}
            b':' | b'\\' => return Err(Syntax::StrayMark),
            _ => {}
        }
        let starts_member = matches!(line[start], b'{' | b',') && closers.last() == Some(&b'}');
        if starts_member && lacks_colon(line, skip_spaces(line, end)) {
            return Err(Syntax::NoColon);
        }
    }
    Err(Syntax::Brackets)
}

/// Whether a member that starts at `at` is anything but a string and a colon. Other faults have their own names.
fn lacks_colon(line: &[u8], at: usize) -> bool {
    match line.get(at) {
        Some(b'"') => string_end(line, at + 1)
            .and_then(|end| line.get(skip_spaces(line, end + 1)))
            .is_some_and(|&next| next != b':'),
        Some(b',' | b'}' | b']' | b':' | b'\\') | None => false,
        Some(_) => true,
    }
}

enum Step {
    Name(Vec<u8>),
    Index(u32),
}

/// The members or elements of the value at `open`, each with the start of its own value.
fn children(object: &[u8], open: usize) -> Vec<(Step, usize)> {
    let (mut children, mut string) = (Vec::new(), 0..0);
    let Some(&kind @ (b'{' | b'[')) = object.get(open) else { return children };
    let tokens = Tokens::new(object, open).take_while(|token| token.depth > 0);
    for Token { start, end, .. } in tokens.filter(|token| token.depth == 1) {
        let value = skip_spaces(object, end);
        match (kind, object[start]) {
            (b'{', b'"') => string = start + 1..end - 1,
            (b'{', b':') => children.extend(
                name_of(object.get(string.clone()).unwrap_or_default())
                    .map(|name| (Step::Name(name), value)),
            ),
            (b'[', b'[' | b',') if object.get(value) != Some(&b']') => {
                children.push((Step::Index(children.len() as u32), value));
            }
            _ => {}
        }
    }
    children
}

/// The text of a name, unless it has a bad escape.
fn name_of(written: &[u8]) -> Option<Vec<u8>> {
    let mut name = Vec::new();
    unescape(written, Escapes::Json, &mut name).map(|()| name)
}

/// The name that stands before a colon outside strings. `Err` if no string does.
pub fn name_before(text: &[u8]) -> Result<Option<Vec<u8>>, Syntax> {
    let solid = text.iter().rposition(|&byte| !is_space(byte));
    let closing = solid.filter(|&at| text[at] == b'"').ok_or(Syntax::StrayMark)?;
    let opens = |&at: &usize| !text[..at].ends_with(b"\\");
    let opening = memchr::memrchr_iter(b'"', &text[..closing]).find(opens);
    Ok(opening.and_then(|opening| name_of(&text[opening + 1..closing])))
}

/// Whether a value starts like a string with a JSON object inside, such as `"{\"a\":1}"`.
#[inline(always)]
pub fn may_hold_object(value: &[u8]) -> bool {
    matches!(value, [b'"', b'{', b'\\' | b' ' | b'}', ..] | [b'"', b' ', b'{' | b' ', ..])
}

/// The object that the string at `at` holds, as the `log` of Docker's files does. One that is cut short is an error.
fn object_within(text: &[u8], at: usize) -> Result<Option<Vec<u8>>, Syntax> {
    let mut inner = Vec::new();
    if !may_hold_object(&text[at..]) || value::write(text, at, &mut inner).is_none() {
        return Ok(None);
    }
    inner.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
    match object_in(&inner, false) {
        Ok(object) => Ok((!object.is_empty()).then(|| object.into())),
        Err(cut @ (Syntax::OpenString | Syntax::Brackets)) if inner.starts_with(b"{\"") => Err(cut),
        Err(_) => Ok(None),
    }
}

/// For each end of the paths, the index of the text that has its value, and where that starts. The first text is the
/// object, and the others are those within its strings.
type Found<'a> = (Vec<Option<(usize, usize)>>, Vec<Cow<'a, [u8]>>);

pub fn find<'a>(paths: &Paths, object: &'a [u8]) -> Result<Found<'a>, Syntax> {
    let (mut found, mut texts) = (vec![None; paths.ends], vec![Cow::Borrowed(object)]);
    let mut waiting = vec![(ROOT, (0, 0))];
    while let Some((node, (mut text, mut at))) = waiting.pop() {
        let node = &paths.nodes[node];
        node.end.into_iter().for_each(|end| found[end] = Some((text, at)));
        if node.has_edges()
            && let Some(inner) = object_within(&texts[text], at)?
        {
            (text, at) = (texts.len(), 0);
            texts.push(inner.into());
        }
        let object = &texts[text];
        let first = waiting.len();
        // Of duplicates only the last counts. The others are taken in the order of the line.
        for (step, value) in
            node.has_edges().then(|| children(object, at)).into_iter().flatten().rev()
        {
            let to = match step {
                Step::Name(name) => node.by_name(&name),
                Step::Index(index) => node.by_index(index),
            };
            let is_new = |to: &usize| waiting[first..].iter().all(|(known, _)| known != to);
            waiting.extend(to.filter(is_new).map(|to| (to, (text, value))));
        }
    }
    Ok((found, texts))
}

/// The paths of an object's first levels, with only the first element of each array.
pub fn paths_in(object: &[u8]) -> Vec<String> {
    const LEVELS: usize = 8;
    const MOST: usize = 1000;
    const MOST_BYTES: usize = 1000;
    let (mut paths, mut next) = (vec![(String::new(), 0, 0)], 0);
    while let Some((path, at, level)) =
        paths.get(next).cloned().filter(|(.., level)| *level < LEVELS)
    {
        if let Ok(Some(inner)) = object_within(object, at) {
            let within =
                paths_in(&inner).into_iter().map(|own| (format!("{path}.{own}"), 0, LEVELS));
            paths.extend(within.take(MOST.saturating_sub(paths.len())));
        }
        for (step, value) in children(object, at) {
            let longer = match step {
                Step::Name(name) if level == 0 => String::from_utf8_lossy(&name).into(),
                Step::Name(name) => format!("{path}.{}", String::from_utf8_lossy(&name)),
                Step::Index(0) => format!("{path}[0]"),
                Step::Index(_) => break,
            };
            if paths.len() <= MOST && longer.len() <= MOST_BYTES {
                paths.push((longer, value, level + 1));
            }
        }
        next += 1;
    }
    paths.into_iter().skip(1).map(|(path, ..)| path).collect()
}

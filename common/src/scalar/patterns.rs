//! `LIKE` and regular expressions. All run in time that is linear in the text.

use regex::bytes::{Regex, RegexBuilder};

use super::contract::{Routine, Setting, routine};
use super::datum::Datum;
use super::texts::{self, MAX_BYTES, TOO_LONG};
use super::{lists, re2};
use crate::text::excerpt;

/// With DuckDB's options: `c` and `i` for case, `l` for a literal, `s` for a dot that takes line ends.
fn compile(pattern: &str, options: &str) -> Result<Regex, String> {
    if let Some(unknown) = options.chars().find(|letter| !"cilmnpsg ".contains(*letter)) {
        return Err(format!("{unknown} is no option of a pattern; those are c, i, l, s and g"));
    }
    let translated =
        if options.contains('l') { regex::escape(pattern) } else { re2::translate(pattern) };
    RegexBuilder::new(&translated)
        .case_insensitive(options.rfind('i') > options.rfind('c'))
        .dot_matches_new_line(options.contains('s'))
        .build()
        .map_err(|error| {
            let error = error.to_string();
            let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("the pattern {} cannot be used: {reason}", excerpt(pattern.as_bytes()))
        })
}

/// About what a pattern takes once it is in use. The library tells only whether its automaton fits a limit.
pub fn bytes_of(pattern: &str) -> u64 {
    const LARGEST_CACHE: usize = 2 << 20;
    let fits = |&limit: &usize| {
        RegexBuilder::new(&re2::translate(pattern)).size_limit(limit).build().is_ok()
    };
    let size = [16 << 10, 256 << 10, 2 << 20].into_iter().find(fits).unwrap_or(10 << 20);
    (2 * size + LARGEST_CACHE.min(16 * size)) as u64
}

fn regex(setting: &Setting, options: usize) -> Result<Regex, String> {
    compile(&setting.text(1, "the pattern")?, &setting.text(options, "the options")?)
}

fn matching(regex: Regex) -> Result<Routine, String> {
    routine(move |arguments| Ok(Datum::integer(regex.is_match(arguments[0].text()))))
}

pub fn like<const IGNORES_CASE: bool>(setting: &Setting) -> Result<Routine, String> {
    let (pattern, escape) =
        (setting.text(1, "the pattern")?, setting.text(2, "the escape")?.chars().next());
    let core = pattern.trim_matches('%');
    let is_literal = !IGNORES_CASE && !core.contains(['%', '_']) && escape.is_none();
    let part = core.as_bytes().to_vec();
    match (pattern.starts_with('%'), pattern.ends_with('%')) {
        (true, true) if is_literal => return texts::containing(&part),
        (false, true) if is_literal => {
            return routine(move |arguments| {
                Ok(Datum::integer(arguments[0].text().starts_with(&part)))
            });
        }
        (true, false) if is_literal => {
            return routine(move |arguments| {
                Ok(Datum::integer(arguments[0].text().ends_with(&part)))
            });
        }
        _ => {}
    }
    let (mut translated, mut letters) = (String::from("^"), pattern.chars());
    while let Some(letter) = letters.next() {
        translated += &match letter {
            _ if Some(letter) == escape => regex::escape(
                &letters.next().ok_or("a pattern cannot end with its escape")?.to_string(),
            ),
            '%' => ".*".into(),
            '_' => ".".into(),
            _ => regex::escape(&letter.to_string()),
        };
    }
    matching(compile(&(translated + "$"), if IGNORES_CASE { "si" } else { "s" })?)
}

pub fn matches(setting: &Setting) -> Result<Routine, String> {
    matching(regex(setting, 2)?)
}

/// The first match, or one of its groups. It is empty if there is none.
pub fn extract(setting: &Setting) -> Result<Routine, String> {
    let regex = regex(setting, 3)?;
    routine(move |arguments| {
        let text = arguments[0].text();
        let found = match arguments.get(2).map_or(0, Datum::count) {
            0 => regex.find(text),
            group => regex.captures(text).and_then(|groups| groups.get(group.try_into().ok()?)),
        };
        Ok(Datum::of_text(found.map_or(&[][..], |found| found.as_bytes())))
    })
}

/// Replaces the first match, or all with the option `g`. `\1` stands for a group.
pub fn replace(setting: &Setting) -> Result<Routine, String> {
    let (regex, is_global) = (regex(setting, 3)?, setting.text(3, "the options")?.contains('g'));
    routine(move |arguments| {
        let (text, mut out, mut done) = (arguments[0].text(), Vec::new(), 0);
        // An empty match may lie within a character.
        let is_whole = |at: usize| !matches!(text.get(at), Some(0x80..0xc0));
        let found = regex.captures_iter(text).filter(|groups| is_whole(groups.get_match().start()));
        for groups in found.take(if is_global { usize::MAX } else { 1 }) {
            let (whole, mut new) = (groups.get_match(), arguments[2].text());
            out.extend_from_slice(&text[done..whole.start()]);
            while let [first, rest @ ..] = new {
                let (part, rest) = match (first, rest) {
                    (b'\\', [digit @ b'0'..=b'9', rest @ ..]) => (
                        groups.get((digit - b'0').into()).map_or(&[][..], |group| group.as_bytes()),
                        rest,
                    ),
                    (b'\\', [b'\\', rest @ ..]) | (_, rest) => (&new[..1], rest),
                };
                out.extend_from_slice(part);
                new = (out.len() <= MAX_BYTES).then_some(rest).ok_or(TOO_LONG)?;
            }
            done = whole.end();
        }
        out.extend_from_slice(&text[done..]);
        Ok(Datum::of_text(out))
    })
}

pub fn matches_whole(setting: &Setting) -> Result<Routine, String> {
    let (pattern, options) = (setting.text(1, "the pattern")?, setting.text(2, "the options")?);
    let own = compile(&pattern, &options)?;
    let mut whole = RegexBuilder::new(&format!(r"\A(?:{})\z", own.as_str()));
    whole
        .case_insensitive(options.rfind('i') > options.rfind('c'))
        .dot_matches_new_line(options.contains('s'));
    matching(whole.build().map_err(|error| error.to_string())?)
}

/// Every match, or one group of each.
pub fn extract_all(setting: &Setting) -> Result<Routine, String> {
    let regex = regex(setting, 3)?;
    routine(move |arguments| {
        let group = usize::try_from(arguments.get(2).map_or(0, Datum::count)).ok();
        let group = group
            .filter(|&group| group < regex.captures_len())
            .ok_or("the pattern has no such group")?;
        let found = regex.captures_iter(arguments[0].text()).map(|groups| groups.get(group));
        let list = lists::joined(
            found.map(|own| own.map_or(b"null".into(), |own| lists::quoted(own.as_bytes()))),
        );
        (list.len() <= 4 * MAX_BYTES).then(|| Datum::of_text(list)).ok_or(TOO_LONG)
    })
}

pub fn split(setting: &Setting) -> Result<Routine, String> {
    let regex = regex(setting, 2)?;
    if regex.is_match(b"") {
        return Err("the pattern must not match the empty text".into());
    }
    routine(move |arguments| lists::of_texts(regex.split(arguments[0].text())))
}

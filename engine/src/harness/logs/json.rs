//! Random JSON, and what a library's parser finds in it.

use std::collections::BTreeMap;

use brc_common::Layout;
use rand::RngExt;
use rand::rngs::SmallRng;
use serde_json::value::RawValue;

use super::{Read, pick, read_log};
use crate::simd::Kernel;

const NAMES: [&str; 12] = [
    "a",
    "a",
    "b",
    "c",
    "a.b",
    "ab",
    "é",
    "q\"",
    "",
    "a-name-of-12",
    "b-name-of-12",
    "a name of more than 16 bytes",
];

pub fn paths() -> Vec<String> {
    let deep =
        ["a.b", "a.a.c", "a.b.c", "a[0]", "a[1].b", "b[0][1]", "c.é", "ab.a-name-of-12", "b[2]"];
    NAMES[1..]
        .iter()
        .filter(|name| !name.contains('.'))
        .chain(&deep)
        .map(|&path| path.into())
        .collect()
}

pub fn line(random: &mut SmallRng, has_duplicates: bool) -> String {
    let gap = pick(random, &["", "", " ", " \t"]);
    format!("{gap}{}{gap}", object(random, (gap, has_duplicates), 0))
}

fn object(random: &mut SmallRng, style: (&str, bool), depth: usize) -> String {
    let ((gap, has_duplicates), mut used) = (style, vec!["a.b"]);
    let member = |_| {
        let (name, before) =
            (pick(random, &NAMES), if random.random_ratio(1, 4) { gap } else { "" });
        let name = if used.contains(&name) && !has_duplicates { "other" } else { name };
        used.push(name);
        format!("{}{before}:{gap}{}{before}", string(random, name), value(random, style, depth + 1))
    };
    format!(
        "{{{}}}",
        (0..4 - depth.min(2)).map(member).collect::<Vec<_>>().join(&format!(",{gap}"))
    )
}

fn value(random: &mut SmallRng, style: (&str, bool), depth: usize) -> String {
    let (gap, _) = style;
    match random.random_range(0..if depth < 4 { 7 } else { 4 }) {
        0 => (pick(
            random,
            &["null", "true", "false", "0", "-0.50", "1e5", "2.5E-3", "{}", "[]", "[ ]"],
        ))
        .into(),
        1 => format!("{}", random.random_range(-99_999..99_999)),
        2 | 3 => {
            let pieces = [
                "a",
                "\"",
                "\\",
                "\\\\",
                "x{",
                "}",
                "[",
                "\":",
                ",",
                "é",
                "😀",
                "\n",
                "some longer words",
            ];
            let text: String =
                (0..random.random_range(0..9)).map(|_| pick(random, &pieces)).collect();
            string(random, &text)
        }
        4 | 5 => object(random, style, depth),
        _ => {
            let elements = (0..random.random_range(1..4)).map(|_| value(random, style, depth + 1));
            format!("[{gap}{}]", elements.collect::<Vec<_>>().join(&format!("{gap},{gap}")))
        }
    }
}

fn string(random: &mut SmallRng, text: &str) -> String {
    match random.random_ratio(1, 8) {
        true => format!(
            "\"{}\"",
            text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>()
        ),
        false => serde_json::to_string(text).unwrap(),
    }
}

/// The value that stands last in the text, of those that the rest of a path leads to.
fn follow<'a>(value: &'a RawValue, rest: &str) -> Option<&'a RawValue> {
    if rest.is_empty() {
        return Some(value);
    }
    if let Some((index, rest)) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        let elements: Vec<&RawValue> = serde_json::from_str(value.get()).ok()?;
        return follow(elements.get(index.parse::<usize>().ok()?)?, rest);
    }
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(value.get()).ok()?;
    let found = members.iter().filter_map(|(name, value)| {
        let rest = rest.strip_prefix('.')?.strip_prefix(name.as_str())?;
        follow(value, rest).filter(|_| rest.is_empty() || rest.starts_with(['.', '[']))
    });
    found.max_by_key(|value| value.get().as_ptr())
}

/// Panics if the library takes a line for an object, and some kernel finds other cells in it. Returns whether it does.
pub fn check_against_library(layout: &Layout, line: &str) -> bool {
    if line.contains('\n')
        || !serde_json::from_str(line).is_ok_and(|value: serde_json::Value| value.is_object())
    {
        return false;
    }
    // The library does not go on into a string.
    if line.contains("\"{") || line.contains(" {\\") {
        return false;
    }
    let object: &RawValue = serde_json::from_str(line).unwrap();
    let cell = |value: &RawValue| {
        let text = serde_json::from_str::<Option<String>>(value.get());
        text.map_or(value.get().into(), Option::unwrap_or_default)
            .as_bytes()
            .escape_ascii()
            .to_string()
    };
    let want =
        layout.places.iter().map(|column| follow(object, &format!(".{}", column.name)).map(cell));
    let want = Read::Cells(want.collect());
    for kernel in Kernel::available() {
        let (got, _) =
            read_log(layout, kernel, format!("{line}\n{:64}", "").as_bytes(), usize::MAX);
        assert_eq!(got[0], want, "{} kernel, {line}, {:?}", kernel.kind(), layout.places);
    }
    true
}

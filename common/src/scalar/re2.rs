//! Rewrites a pattern of RE2, which DuckDB takes, so that the `regex` crate reads it the same way.
//!
//! | In RE2 | Means | The crate would see |
//! |---|---|---|
//! | `a\<b` | The text `a<b` | The start of a word |
//! | `\Q1+1\E` | The text `1+1` | An error |
//! | `{id}` | The text `{id}` | An error |
//! | `\b` | The edge of a word of ASCII | That of a word in any script |
//! | `[a&&b]`, `[^[]`, `[\w-.]` | Lists of characters | An intersection, an inner class, a bad range |

use regex::escape;

pub fn translate(pattern: &str) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    while let Some(letter) = take(&mut rest) {
        match letter {
            '\\' if rest.starts_with('Q') => {
                let (literal, after) = rest[1..].split_once("\\E").unwrap_or((&rest[1..], ""));
                (out, rest) = (out + &escape(literal), after);
            }
            '\\' => match take_escape(&mut rest).as_str() {
                edge @ (r"\b" | r"\B") => out += &format!("(?-u:{edge})"),
                other => out += other,
            },
            '[' => out += &take_class(&mut rest),
            '{' if !is_repetition(rest) => out += r"\{",
            other => out.push(other),
        }
    }
    out
}

fn take(rest: &mut &str) -> Option<char> {
    let letter = rest.chars().next()?;
    *rest = &rest[letter.len_utf8()..];
    Some(letter)
}

/// Whether `2}`, `2,}` or `2,5}` follows a brace.
fn is_repetition(rest: &str) -> bool {
    let are_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    rest.split_once('}').is_some_and(|(counts, _)| {
        let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
        !least.is_empty() && are_digits(least) && are_digits(most)
    })
}

/// The whole of the escape whose backslash has been taken.
fn take_escape(rest: &mut &str) -> String {
    let Some(letter) = take(rest) else { return r"\".into() };
    if letter.is_ascii_punctuation() {
        return escape(&letter.to_string());
    }
    let length = match letter {
        'p' | 'P' | 'x' if rest.starts_with('{') => rest.find('}').map_or(0, |end| end + 1),
        'p' | 'P' => 1,
        'x' => 2,
        _ => 0,
    };
    let (argument, after) = rest.split_at_checked(length).unwrap_or(("", rest));
    *rest = after;
    format!("\\{letter}{argument}")
}

/// The whole of the class whose bracket has been taken. Only a dash between two characters makes a range.
fn take_class(rest: &mut &str) -> String {
    let mut out = String::from("[");
    if let Some(after) = rest.strip_prefix('^') {
        (out, *rest) = (out + "^", after);
    }
    let start = out.len();
    while let Some(letter) = take(rest) {
        if letter == ']' && out.len() > start {
            return out + "]";
        }
        let (item, is_character) = take_item(letter, rest);
        out += &item;
        if is_character
            && let Some(mut after) = rest.strip_prefix('-')
            && let Some(last) = take(&mut after).filter(|&last| last != ']')
        {
            out = out + "-" + &take_item(last, &mut after).0;
            *rest = after;
        }
    }
    out
}

/// What starts with `first` in a class, and whether that is one character.
fn take_item(first: char, rest: &mut &str) -> (String, bool) {
    if first == '\\' {
        let is_class = rest.starts_with(['d', 'D', 's', 'S', 'w', 'W', 'p', 'P']);
        return (take_escape(rest), !is_class);
    }
    match rest.strip_prefix(':').filter(|_| first == '[').and_then(|name| name.split_once(":]")) {
        Some((name, after)) => {
            *rest = after;
            (format!("[:{name}:]"), false)
        }
        None => (escape(&first.to_string()), true),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_what_they_do_in_re2() {
        for (pattern, text, found) in [
            (r"a\<b\>", "a<b>", "a<b>"),
            ("[a&&b]+", "a&b", "a&b"),
            (r"[\w-.]+", "a-b.c d", "a-b.c"),
            ("[^[]+", "ab[c", "ab"),
            ("[]a]+", "]a[", "]a"),
            ("[a-c~~-]+", "b~-d", "b~-"),
            ("[[:digit:]x]+", "a1x", "1x"),
            ("/{id}x{2}", "/{id}xxx", "/{id}xx"),
            (r"\Q1+1\E+", "1+111", "1+111"),
            (r"\bb", "éb", "b"),
            (r"\p{Lu}\x{41}[\x41-\x43]", "ÉAB", "ÉAB"),
        ] {
            let regex = regex::Regex::new(&translate(pattern)).unwrap();
            assert_eq!(regex.find(text).map(|own| own.as_str()), Some(found), "{pattern}");
        }
    }
}

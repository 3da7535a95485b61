//! `log_pattern`: a message with what varies in it masked, so that all messages of one kind are alike.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

use super::contract::Outcome;
use super::datum::Datum;

/// Each mask with what it stands for. Where several match at one place, the first wins.
const MASKS: [(&str, &str); 8] = [
    (
        "<time>",
        r"\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?",
    ),
    (
        "<time>",
        r"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d\d?[ /-])?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[ /-]+\d{1,4}(?:[ :]\d\d:\d\d:\d\d(?:[.,]\d+)?(?: [+-]?\d{4})?)?",
    ),
    ("<id>", r"\b[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b|\b0x[[:xdigit:]]+\b"),
    (
        "<address>",
        r"\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?\b|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\b(?:[[:xdigit:]]{1,4}:){5,7}[[:xdigit:]]{1,4}\b|(?:\b[[:xdigit:]]{1,4}(?::[[:xdigit:]]{1,4})*|\B)::[[:xdigit:]]{1,4}(?::[[:xdigit:]]{1,4})*\b",
    ),
    ("<time>", r"\b\d\d?:\d\d:\d\d(?:[.,]\d+)?"),
    (
        "<number>",
        r"(?:\B-)?\b(?:\d+(?:\.\d+)?(?:h|m|s|ms|us|µs|ns))+\b|(?:\B-)?\b\d+(?:[.,]\d+)*\b",
    ),
    // A long run of letters and digits that has a digit, such as a hash. `log_pattern` passes over short ones.
    ("<id>", r"\b[[:alpha:]]*\d[[:alnum:]]*\b"),
    ("<number>", r"-?\d+(?:\.\d+)*"),
];
const WORD_WITH_DIGIT: usize = 6;
/// A shorter word keeps its letters, as `eth0` and `12kB` do.
const SHORTEST_ID: usize = 6;

static ALL: LazyLock<Regex> = LazyLock::new(|| {
    let all = MASKS.map(|(_, pattern)| format!("({pattern})")).join("|");
    RegexBuilder::new(&all).unicode(false).build().expect("the masks are patterns")
});
static DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").expect("it is a pattern"));

pub fn log_pattern<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let masked = |found: &Captures| {
        let kind = found.iter().skip(1).position(|group| group.is_some()).unwrap_or(0);
        let (word, letters) = (&found[0], found[0].iter().skip_while(|byte| byte.is_ascii_digit()));
        let is_amount = letters.clone().count() <= 3
            && letters.clone().all(u8::is_ascii_alphabetic)
            && word.len() < 2 * SHORTEST_ID;
        match kind == WORD_WITH_DIGIT && (word.len() < SHORTEST_ID || is_amount) {
            true => DIGITS.replace_all(word, b"<number>").into_owned(),
            false => MASKS[kind].0.into(),
        }
    };
    Ok(Datum::of_text(ALL.replace_all(arguments[0].text(), masked).into_owned()))
}

//! The start of a record that an application has logged: a time, and a level within the next few words.
//!
//! ```text
//! 2026-03-03 18:01:47,978 INFO [main] started
//! [2026-03-03 18:01:47 +0000] [17] [ERROR] failed
//! 2026-03-03 18:01:47,978 - shop.cart - WARNING - slow
//! INFO  2026-03-03 18:01:47,978 started
//! ```

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::{Regex, RegexBuilder};

use super::prefixes::Parts;

const LEVELS: [&str; 32] = [
    "INFO",
    "WARN",
    "WARNING",
    "ERROR",
    "DEBUG",
    "TRACE",
    "FATAL",
    "CRITICAL",
    "NOTICE",
    "SEVERE",
    "FINE",
    "FINER",
    "FINEST",
    "CONFIG",
    "VERBOSE",
    "SUCCESS",
    "PANIC",
    "ALERT",
    "CRIT",
    "EMERG",
    "ERR",
    "INF",
    "WRN",
    "DBG",
    "FTL",
    "VRB",
    "LOG",
    "NOTE",
    "STATEMENT",
    "DETAIL",
    "HINT",
    "CONTEXT",
];
/// The level is looked for in this many words after the time. Text in brackets counts as one word.
const WORDS_TO_LEVEL: usize = 6;
const GAPS: &[u8] = b" \t|";
const CLOCK: &str = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: [AP]M)?(?:Z|[+-]\d\d(?::?\d\d)?| [+-]\d\d:?\d\d| (?:UTC|GMT|MSK|[A-Z]{1,2}[SDE]T)\b)?";
/// The names of zones that stand for only one offset. A time with any other, such as `IST`, is a bad row if it is read.
const ZONES: [(&str, &str); 15] = [
    ("WET", "+00"),
    ("WEST", "+01"),
    ("CET", "+01"),
    ("CEST", "+02"),
    ("EET", "+02"),
    ("EEST", "+03"),
    ("MSK", "+03"),
    ("JST", "+09"),
    ("KST", "+09"),
    ("AEST", "+10"),
    ("AEDT", "+11"),
    ("EDT", "-04"),
    ("EST", "-05"),
    ("PDT", "-07"),
    ("PST", "-08"),
];

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"\d{2,4}[-/.]\d\d[-/.]\d{2,4}|\d\d[- ][A-Z][a-z]{2}[- ]\d{4}|[A-Z][a-z]{2} \d\d?, \d{4}|\d{6}";
    let ctime = format!(r"[A-Z][a-z]{{2}} [A-Z][a-z]{{2}} +\d\d? {CLOCK} \d{{4}}");
    let of_server = r"\d\d/[A-Z][a-z]{2}/\d{4}:";
    let pattern = format!("^(?:{ctime}|(?:(?:{date})[ T]+|{of_server})?{CLOCK})");
    RegexBuilder::new(&pattern).unicode(false).build().expect("it is a pattern")
});

/// `None` if the text starts no record.
pub fn parts(text: &[u8]) -> Option<Parts<'_>> {
    // Ruby starts with the first letter of the level: `I, [2026-03-03T18:01:47.978 #17]  INFO -- : started`.
    let text = if let [b'A'..=b'Z', b',', b' ', b'[', ..] = text { &text[3..] } else { text };
    let (first, after) = next_word(text);
    let leading = level_in(first);
    let rest = if leading.is_some() { after } else { text };
    // Cassandra has the thread between the level and the time.
    let is_thread = leading.is_some()
        && matches!(rest, [b'[', letter, ..] if letter.is_ascii_alphabetic())
        && !TIME.is_match(&rest[1..]);
    let rest = if is_thread { next_word(rest).1 } else { rest };
    let (is_bracketed, rest) = rest.strip_prefix(b"[").map_or((false, rest), |rest| (true, rest));
    let (time, rest) = rest.split_at(TIME.find(rest)?.end());
    let rest = match rest {
        // Ruby has the id of its process after the time.
        _ if is_bracketed => rest.split_once_str("]").filter(|(more, _)| more.len() < 16)?.1,
        [b':', b' ', ..] => &rest[1..],
        [b':', rest @ ..] => {
            let line = rest.lines().next().unwrap_or_default();
            let mut start = 0;
            // PostgreSQL on RDS has the client, the user and the process between the time and the level.
            let (level, message) = line
                .find_iter(":")
                .take(WORDS_TO_LEVEL)
                .find_map(|end| {
                    let word = &line[std::mem::replace(&mut start, end + 1)..end];
                    Some((level_in(word)?, &rest[end + 1..]))
                })
                .unzip();
            return (level.is_some() || has_date(time)).then_some(Parts {
                time: Some(time),
                level,
                ..Parts::of_message(message.unwrap_or(rest))
            });
        }
        [] | [b' ' | b'\t' | b'\r' | b'\n', ..] => rest,
        _ => return None,
    };
    let rest = without_gaps(rest);
    // Between tabs, as zap writes it, a level may be in small letters.
    let (word, after) = next_word(rest);
    let is_level = LEVELS[..8].iter().any(|level| level.as_bytes().eq_ignore_ascii_case(word))
        && rest[word.len()..].starts_with(b"\t");
    // etcd and others of CoreOS write one letter before a bar.
    let is_letter =
        matches!(rest, [b'C' | b'E' | b'W' | b'N' | b'I' | b'D' | b'T', b' ', b'|', b' ', ..]);
    let adjacent = (is_level || is_letter).then_some((word, after));
    let (level, message) = leading
        .map(|level| (level, rest))
        .or(adjacent)
        .or_else(|| find_level(rest))
        .or_else(|| level_on_next_line(rest))
        .unzip();
    let message = message
        .map_or(rest, |own| own.strip_prefix(b"- ").or(own.strip_prefix(b": ")).unwrap_or(own));
    // A time of day with no date and no level may well be part of a message, so it starts no record.
    (level.is_some() || has_date(time)).then_some(Parts {
        time: Some(time),
        level,
        ..Parts::of_message(message)
    })
}

/// Kubernetes' own programs start a line with the first letter of its level: `E0303 10:00:00.1 1 log.go:9] failed`.
pub fn level_of_klog(text: &[u8]) -> Option<&[u8]> {
    matches!(
        text,
        [b'I' | b'W' | b'E' | b'F', b'0' | b'1', _, _, _, b' ', _, _, b':', _, _, b':', ..]
    )
    .then(|| &text[..1])
}

fn has_date(time: &[u8]) -> bool {
    !time.iter().take(3).any(|&byte| byte == b':')
}

/// A time without the name of its zone, and that zone's offset.
#[inline(always)]
pub fn split_zone(time: &[u8]) -> Option<(&[u8], &'static str)> {
    time.last().filter(|last| matches!(last, b'T' | b'K'))?;
    let (clock, name) = time.rsplit_once_str(" ")?;
    ZONES.iter().find(|(own, _)| own.as_bytes() == name).map(|&(_, offset)| (clock, offset))
}

pub fn is_level(word: &[u8]) -> bool {
    LEVELS.iter().any(|level| level.as_bytes().eq_ignore_ascii_case(word))
}

/// The level and what follows it. Names of threads and loggers may come first, but two plain words start the message.
fn find_level(mut rest: &[u8]) -> Option<(&[u8], &[u8])> {
    let (mut follows_plain_word, mut words) = (false, 0);
    while words < WORDS_TO_LEVEL {
        let word;
        (word, rest) = next_word(rest);
        // MySQL has this level before its error code. Elsewhere it is the name of a thread.
        let of_mysql = (word == b"[System]" && rest.starts_with(b"[MY-")).then(|| &word[1..7]);
        if let Some(level) = level_in(word).or(of_mysql) {
            return Some((level, rest));
        }
        // Elixir writes any number of pairs before the level.
        words += usize::from(!word.contains(&b'='));
        let is_plain = word.iter().all(u8::is_ascii_alphabetic);
        if is_plain && std::mem::replace(&mut follows_plain_word, true) {
            break;
        }
        follows_plain_word = is_plain;
    }
    None
}

/// java.util.logging has a class and a method after the time, and `SEVERE: failed` on the next line.
fn level_on_next_line(rest: &[u8]) -> Option<(&[u8], &[u8])> {
    let (first, next) = rest.split_once_str("\n")?;
    let (level, message) = next.split_once_str(": ")?;
    let is_level = LEVELS.iter().any(|own| own.as_bytes() == level);
    (is_level && first.fields_with(char::is_whitespace).count() <= 2).then_some((level, message))
}

fn without_gaps(text: &[u8]) -> &[u8] {
    &text[text.find_not_byteset(GAPS).unwrap_or(text.len())..]
}

/// Splits off the next word, which never goes past the end of the first line.
fn next_word(text: &[u8]) -> (&[u8], &[u8]) {
    let end = match text {
        [b'[', ..] => {
            let mut depth = 0;
            let closes = |&byte: &u8| {
                depth += i32::from(byte == b'[') - i32::from(byte == b']');
                depth == 0 || byte == b'\n'
            };
            text.iter().position(closes).map(|end| end + usize::from(text[end] == b']'))
        }
        _ => text.find_byteset(b" \t|[\r\n"),
    };
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    (word, without_gaps(rest))
}

/// `INFO`, `[ INFO]`, `ERROR:`, Apache's `[core:error]` and Laravel's `production.ERROR:`. Small letters need brackets
/// or a colon, as `error` and `note` are also words of a message.
fn level_in(word: &[u8]) -> Option<&[u8]> {
    let (is_marked, inner) = match word {
        [b'[', inner @ .., b']'] | [inner @ .., b':'] => (true, inner.trim_ascii()),
        _ => (false, word),
    };
    let name = inner.rsplit(|&byte| is_marked && matches!(byte, b':' | b'.')).next()?;
    let is_qualified = name.len() < inner.len();
    let is_it = |level: &&str| match level.as_bytes() {
        level if level == name => true,
        b"LOG" | b"CONFIG" | b"STATEMENT" | b"DETAIL" | b"HINT" | b"CONTEXT" => false,
        level => {
            level.eq_ignore_ascii_case(name)
                && is_marked
                && (!is_qualified || inner.contains(&b':'))
        }
    };
    LEVELS.iter().any(is_it).then_some(name)
}

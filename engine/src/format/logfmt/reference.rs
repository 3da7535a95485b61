//! Defines the pairs of a line of logfmt, and which of their values are in doubt.
//!
//! Strict logfmt has no blank in a value without quotes, but much that is called logfmt does:
//!
//! | Line | Its first value |
//! |---|---|
//! | `msg=disk ok=1` | `disk` |
//! | `msg=disk full, ok=1, n=2` | `disk full`, as a comma stands between each two pairs |
//! | `time=2026-03-03 14:00:00 ok=1` | The date with its time |
//! | `msg=disk full ok=1` | In doubt: `full` may be a flag |
//! | `msg=disk, ok=1 n=2` | In doubt: the comma may be its own |

use brc_common::grammar::ValueEnd;
use brc_common::text::trim_blanks;
use bstr::ByteSlice;

use super::words::{self, OPENERS, SEPARATORS, Word, is_name, is_space};
use crate::batch::Syntax;
use crate::format::named::{Escapes, unescape};

pub struct Pair<'a> {
    pub name: &'a [u8],
    /// `None` if there is doubt about where it ends, or whether this is a pair at all.
    pub value: Option<Value<'a>>,
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Bare(&'a [u8]),
    /// With its quotes.
    Quoted(&'a [u8]),
}

pub struct Line<'a> {
    pub pairs: Vec<Pair<'a>>,
    /// How many words are no part of a pair for sure.
    pub bare_words: usize,
    /// The words with pairs that may be the line's own, or parts of a message: `(status=200 ms=7)`.
    hiding: Vec<&'a [u8]>,
    /// What stands before an `=` but is no name: one in quotes, or the `k =` of `k = 3`.
    pub odd_names: Vec<&'a [u8]>,
}

impl<'a> Line<'a> {
    /// Bare words are passed over, but a line cannot have only those.
    pub fn read(line: &'a [u8], value_end: Option<ValueEnd>) -> Result<Self, Syntax> {
        if is_part_of_line(line) {
            return Err(Syntax::PartOfLine);
        }
        let is_strict = value_end == Some(ValueEnd::Blank);
        let mut words = words::split(line, if is_strict { b"" } else { SEPARATORS })?;
        let is_separated = !is_strict && is_separated(line, &words);
        // Among pairs that blanks set apart, the `;` of `type=text/html;charset=utf-8` is plain.
        if !is_separated && words.iter().any(|word| word.separator.is_some_and(|own| own != b',')) {
            words = words::split(line, if is_strict { b"" } else { b"," })?;
        }
        let has_equals = |word: &Word| word.equals.is_some() || word.hides_pairs;
        if !words.is_empty() && !words.iter().any(has_equals) {
            return Err(Syntax::NoPair);
        }

        let goes_on = is_separated || value_end == Some(ValueEnd::NextPair);
        let is_alone = words.iter().filter(|word| is_pair(line, word)).nth(1).is_none();
        let (mut pairs, mut bare_words, mut follows_tight) = (Vec::new(), words.len(), false);
        let ends_tightly = |word: &Word| {
            word.separator.is_some()
                && line.get(word.span.end + 1).is_some_and(|&next| !is_space(next))
        };
        // sudo writes ` ; ` between its pairs, so a tight `;` is a part of a command.
        let is_spaced = is_separated && line.contains_str(" ; ");
        // Each run is a pair and the bare words after it.
        for run in words
            .chunk_by(|before, next| !is_pair(line, next) || (is_spaced && ends_tightly(before)))
        {
            let (first, last) = (&run[0], &run[run.len() - 1]);
            let is_cut_off = std::mem::replace(
                &mut follows_tight,
                ends_tightly(last) && is_pair(line, first) && !last.is_quoted,
            );
            let Some(equals) = first.equals.filter(|_| is_pair(line, first)) else { continue };
            let up_to = |end: usize| trim_blanks(&line[equals + 1..end]);
            let value = if is_cut_off && !goes_on {
                None
            } else if first.is_quoted {
                Some(Value::Quoted(up_to(first.span.end)))
            } else if is_strict {
                Some(Value::Bare(up_to(first.span.end + usize::from(first.separator.is_some()))))
            } else if is_separated && value_end.is_none() && is_status_with_reason(line, run) {
                Some(Value::Bare(up_to(first.span.end)))
            } else if goes_on {
                let text = up_to(last.span.end);
                (value_end.is_some() || !text.contains(&b'\t')).then_some(Value::Bare(text))
            } else {
                // With no other pair, nothing shows that the commas of `k=YQ==,n=1` are the value's own.
                let may_be_several =
                    |text: &&[u8]| is_alone && text.contains(&b',') && text.contains(&b'=');
                sure_end(line, run).map(up_to).filter(|text| !may_be_several(text)).map(Value::Bare)
            };
            bare_words -= if is_separated { run.len() } else { 1 };
            pairs.push(Pair { name: uncoloured(&line[first.span.start..equals]), value });
        }
        let odd_name = |(index, word): (usize, &Word)| {
            let equals = word.equals.filter(|_| !is_pair(line, word))?;
            match index.checked_sub(1).filter(|_| equals == word.span.start) {
                Some(before) => Some(&line[words[before].span.start..=equals]),
                None => Some(&line[word.span.start..equals]),
            }
        };
        let odd_names = words.iter().enumerate().filter_map(odd_name).collect();
        let hiding = words.iter().filter(|word| word.hides_pairs && value_end.is_none());
        Ok(Self {
            pairs,
            bare_words,
            odd_names,
            hiding: hiding.map(|word| &line[word.span.clone()]).collect(),
        })
    }

    /// The value of the last pair with this name. `Some(None)` if that value is in doubt, as in [`Pair::value`].
    pub fn find(&self, name: &[u8]) -> Option<Option<Value<'a>>> {
        let is_hidden_in = |word: &&[u8]| {
            word.find_iter(name).any(|at| {
                word.get(at + name.len()) == Some(&b'=')
                    && word[..at].last().is_some_and(|&byte| may_precede_name(byte))
            })
        };
        let own = self.pairs.iter().rfind(|pair| pair.name == name).map(|pair| pair.value);
        own.or_else(|| (is_name(name) && self.hiding.iter().any(is_hidden_in)).then_some(None))
    }
}

impl Pair<'_> {
    /// Its name, and then those of any pairs in its brackets or single quotes, as in `req={method}`. No question can
    /// read those, but one that asks for `method` can be told where it is.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let name = String::from_utf8_lossy(self.name).into_owned();
        let text = match self.value {
            Some(Value::Bare(text)) if text.find_byteset(OPENERS).is_some() => text,
            Some(Value::Quoted([b'\'', text @ ..])) => text,
            Some(Value::Bare(_) | Value::Quoted(_)) | None => b"",
        };
        let inner =
            text.split(|&byte| may_precede_name(byte)).filter_map(|word| word.split_once_str("="));
        let inner = inner.filter(|(inner, _)| is_name(inner));
        std::iter::once(name.clone())
            .chain(inner.map(move |(inner, _)| format!("{name}={{{}}}", inner.as_bstr())))
    }
}

impl Value<'_> {
    /// Appends its cell.
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Quoted([b'"', text @ .., _]) => _ = unescape(text, Escapes::Logged, out),
            Self::Quoted([b'\'', text @ .., _]) => {
                // `unescape` knows JSON's escapes, which lack `\'`, so that one is replaced first.
                let parts = text.split_str("\\\\").map(|part| part.replace("\\'", "'"));
                _ = unescape(&bstr::join("\\\\", parts), Escapes::Logged, out);
            }
            Self::Quoted([_, text @ .., _]) => out.extend_from_slice(text),
            Self::Quoted(text) | Self::Bare(text) => out.extend_from_slice(text),
        }
    }
}

/// Whether the name of a pair may start right after this byte.
#[inline(always)]
pub fn may_precede_name(byte: u8) -> bool {
    is_space(byte) || SEPARATORS.contains(&byte) || OPENERS.contains(&byte)
}

/// A container's runtime cuts a long line into parts, and marks all but the last so: `2026-03-03T10:00:00Z stdout P `.
#[inline(always)]
pub fn is_part_of_line(line: &[u8]) -> bool {
    let mark = || line.split_once_str(" ").and_then(|(_, rest)| rest.first_chunk());
    line.first().is_some_and(u8::is_ascii_digit)
        && matches!(mark(), Some(b"stdout P " | b"stderr P "))
}

fn is_pair(line: &[u8], word: &Word) -> bool {
    word.equals.is_some_and(|equals| is_name(uncoloured(&line[word.span.start..equals])))
}

/// A name without the codes that colour it for a terminal, if it stands between two.
fn uncoloured(name: &[u8]) -> &[u8] {
    let inner = name.strip_prefix(b"\x1b[").and_then(|rest| rest.strip_suffix(b"\x1b[0m"));
    inner.and_then(|inner| inner.split_once_str("m")).map_or(name, |(_, name)| name)
}

/// Whether one separator, or a tab, stands between each two pairs.
fn is_separated(line: &[u8], words: &[Word]) -> bool {
    let first = words.iter().position(|word| is_pair(line, word)).unwrap_or(0);
    let before_pairs = words[first..].windows(2).filter(|both| is_pair(line, &both[1]));
    let mut marks = before_pairs
        .map(|both| both[0].separator.or((line[both[1].span.start - 1] == b'\t').then_some(b'\t')));
    marks.next().flatten().is_some_and(|first| marks.all(|mark| mark == Some(first)))
}

/// A mail server says why in brackets: `status=sent (250 OK)`.
fn is_status_with_reason(line: &[u8], run: &[Word]) -> bool {
    matches!(run, [pair, reason, ..] if line[pair.span.start..].starts_with(b"status=") && line[reason.span.start..].starts_with(b"("))
}

/// Where the bare value of a pair ends, if the words after it leave no doubt.
fn sure_end(line: &[u8], run: &[Word]) -> Option<usize> {
    let text = |word: &Word| &line[word.span.clone()];
    let (pair, mut rest) = run.split_first()?;
    // A lone mark, as in `a=1 | b=2`, is neither a flag nor a part of the value.
    if let [before @ .., last] = rest
        && matches!(text(last), b"" | b"-")
    {
        rest = before;
    }
    let last = rest.last().unwrap_or(pair);
    let is_whole = rest.is_empty()
        || is_date_and_time(
            &line[pair.equals? + 1..pair.span.end],
            &Vec::from_iter(rest.iter().map(text)),
        );
    (is_whole && last.separator.is_none()).then_some(last.span.end)
}

/// As `2026-03-03` and `14:00:00.5 +0100 CET` are.
fn is_date_and_time(date: &[u8], words: &[&[u8]]) -> bool {
    let is_digits_and = |text: &[u8], marks: &[u8]| {
        text.iter().all(|byte| byte.is_ascii_digit() || marks.contains(byte))
    };
    let is_date = date.len() == "2026-03-03".len()
        && is_digits_and(date, b"-/.")
        && date.iter().filter(|byte| byte.is_ascii_digit()).count() == 8;
    let is_clock = |word: &[u8]| word.get(2) == Some(&b':') && is_digits_and(word, b":.,+-Z");
    let is_offset = |word: &[u8]| {
        matches!(word, [b'+' | b'-', _, _, _, _, ..]) && is_digits_and(&word[1..], b":")
    };
    is_date
        && match words {
            [clock] | [clock, b"UTC" | b"GMT" | b"AM" | b"PM"] => is_clock(clock),
            [clock, offset] => is_clock(clock) && is_offset(offset),
            // Go prints the zone's name after its offset.
            [clock, offset, zone] => {
                is_clock(clock) && is_offset(offset) && (*zone == b"UTC" || zone.ends_with(b"T"))
            }
            _ => false,
        }
}

//! Functions of text. Positions and lengths count code points, from 1.

use bstr::ByteSlice;
use memchr::memmem::{self, Finder};

use super::contract::{Outcome, Routine, Setting, routine};
use super::datum::Datum;

/// The longest text that a function may give. It keeps a batch of texts within what the batch's spans can address.
pub const MAX_BYTES: usize = 4 << 20;
pub const TOO_LONG: &str = "a result of more than 4 MiB";

pub fn concat<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let length: usize = arguments.iter().map(|part| part.text().len()).sum();
    let mut joined = Vec::with_capacity((length <= MAX_BYTES).then_some(length).ok_or(TOO_LONG)?);
    arguments.iter().for_each(|part| joined.extend_from_slice(part.text()));
    Ok(Datum::of_text(joined))
}

/// Each letter stays one letter.
fn map_letters<'a>(text: &[u8], map: fn(char) -> char) -> Datum<'a> {
    Datum::of_text(text.chars().map(map).collect::<String>().into_bytes())
}

pub fn lower<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(match arguments[0].text() {
        text if text.is_ascii() => Datum::of_text(text.to_ascii_lowercase()),
        text => map_letters(text, |letter| letter.to_lowercase().next().unwrap_or(letter)),
    })
}

pub fn upper<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(match arguments[0].text() {
        text if text.is_ascii() => Datum::of_text(text.to_ascii_uppercase()),
        text => map_letters(text, |letter| match letter.to_uppercase() {
            mut capital if capital.len() == 1 => capital.next().unwrap_or(letter),
            _ if letter == 'ß' => 'ẞ',
            _ => letter,
        }),
    })
}

/// Whether a byte of UTF-8 is the first of its code point.
#[inline(always)]
pub fn starts_letter(byte: u8) -> bool {
    byte & 0xc0 != 0x80
}

#[inline(always)]
pub fn letters(text: &[u8]) -> i64 {
    text.iter().map(|&byte| u32::from(starts_letter(byte))).sum::<u32>().into()
}

pub fn length<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(Datum::integer(letters(arguments[0].text())))
}

/// Drops the given letters, or else spaces of any width.
pub fn trim<'a, const START: bool, const END: bool>(arguments: &'a [Datum]) -> Outcome<'a> {
    let is_dropped = |letter: char| match arguments.get(1) {
        Some(letters) => letters.text().chars().any(|own| own == letter),
        None => {
            letter.is_whitespace()
                && !letter.is_control()
                && !matches!(letter, '\u{2028}' | '\u{2029}')
        }
    };
    let text = arguments[0].text();
    let text = if START { text.trim_start_with(is_dropped) } else { text };
    Ok(Datum::of_text(if END { text.trim_end_with(is_dropped) } else { text }))
}

/// A negative start counts from the end, and a negative length goes back from the start.
pub fn substr<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let (text, start) = (arguments[0].text(), arguments[1].count());
    let is_ascii = text.is_ascii();
    let count = if is_ascii { text.len() as i64 } else { letters(text) };
    let from = if start < 0 { count + start } else { start - 1 };
    let to = arguments.get(2).map_or(count.max(from), |length| from + length.count());
    let offset = |letter: i64| {
        let letter = letter.clamp(0, count) as usize;
        let mut starts = (0..text.len()).filter(|&at| starts_letter(text[at]));
        if is_ascii { letter } else { starts.nth(letter).unwrap_or(text.len()) }
    };
    Ok(Datum::of_text(text.get(offset(from.min(to))..offset(from.max(to))).unwrap_or_default()))
}

pub fn replace<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let [text, old, new] = [0, 1, 2].map(|index| arguments[index].text());
    if old.is_empty() {
        return Ok(Datum::of_text(text));
    }
    if new.len() > old.len()
        && text.len() + text.find_iter(old).count() * (new.len() - old.len()) > MAX_BYTES
    {
        return Err(TOO_LONG);
    }
    Ok(Datum::of_text(text.replace(old, new)))
}

/// A negative index counts from the end. A part that is not there is empty.
pub fn split_part<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    fn nth<'a>(mut parts: impl Iterator<Item = &'a [u8]>, index: i64) -> Option<&'a [u8]> {
        if index >= 0 {
            return parts.nth(usize::try_from(index - 1).ok()?);
        }
        parts.collect::<Vec<_>>().into_iter().nth_back((-index - 1) as usize)
    }
    let (text, index) = (arguments[0].text(), arguments[2].count());
    let part = match *arguments[1].text() {
        [] => nth(text.char_indices().map(|(start, end, _)| &text[start..end]), index),
        [mark] if index < 0 => text.rsplit(|&byte| byte == mark).nth((-index - 1) as usize),
        [mark] => nth(text.split(|&byte| byte == mark), index),
        ref separator => nth(text.split_str(separator), index),
    };
    Ok(Datum::of_text(part.unwrap_or_default()))
}

pub fn contains(setting: &Setting) -> Result<Routine, String> {
    match &setting.constants[1] {
        Some(part) => containing(part.text()),
        None => routine(|arguments| {
            Ok(Datum::integer(memmem::find(arguments[0].text(), arguments[1].text()).is_some()))
        }),
    }
}

pub fn containing(part: &[u8]) -> Result<Routine, String> {
    let finder = Finder::new(part).into_owned();
    routine(move |arguments| Ok(Datum::integer(finder.find(arguments[0].text()).is_some())))
}

pub fn starts_with<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(Datum::integer(arguments[0].text().starts_with(arguments[1].text())))
}

pub fn ends_with<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(Datum::integer(arguments[0].text().ends_with(arguments[1].text())))
}

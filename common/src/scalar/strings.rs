//! The functions of text that have no kernel. Positions and lengths count code points, from 1.

use bstr::ByteSlice;

use super::contract::Outcome;
use super::datum::Datum;
use super::lists;
use super::texts::{MAX_BYTES, TOO_LONG, letters};

/// Where the letter after so many starts.
fn offset(text: &[u8], letters: i64) -> usize {
    text.char_indices().nth(letters.max(0) as usize).map_or(text.len(), |(start, ..)| start)
}

/// The first `count` characters. A negative count keeps all but that many at the end.
pub fn left<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let (text, count) = (arguments[0].text(), arguments[1].count());
    Ok(Datum::of_text(&text[..offset(text, if count < 0 { letters(text) + count } else { count })]))
}

pub fn right<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let (text, count) = (arguments[0].text(), arguments[1].count());
    Ok(Datum::of_text(
        &text[offset(text, if count < 0 { -count } else { letters(text) - count })..],
    ))
}

/// 0 if it is not there.
pub fn position<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let text = arguments[0].text();
    Ok(Datum::integer(text.find(arguments[1].text()).map_or(0, |at| letters(&text[..at]) + 1)))
}

pub fn bytes<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(Datum::integer(arguments[0].text().len() as u64))
}

/// A longer text is cut at its end.
pub fn pad<'a, const AT_START: bool>(arguments: &'a [Datum]) -> Outcome<'a> {
    let (text, length, filler) = (arguments[0].text(), arguments[1].count(), arguments[2].text());
    let lacking = match length - letters(text) {
        ..=0 => return Ok(Datum::of_text(&text[..offset(text, length)])),
        _ if filler.is_empty() => return Err("there is nothing to pad with"),
        lacking if lacking as usize > MAX_BYTES / 4 => return Err(TOO_LONG),
        lacking => lacking as usize,
    };
    let padding: String = filler.chars().cycle().take(lacking).collect();
    Ok(Datum::of_text(
        if AT_START { [padding.as_bytes(), text] } else { [text, padding.as_bytes()] }.concat(),
    ))
}

/// The separator comes first. `NULL` among the others is left out.
pub fn concat_with<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    if arguments[0].is_null() {
        return Ok(Datum::Null);
    }
    let parts: Vec<_> =
        arguments[1..].iter().filter(|part| !part.is_null()).map(Datum::text).collect();
    let length: usize = parts.iter().map(|part| part.len() + arguments[0].text().len()).sum();
    (length <= MAX_BYTES).then(|| Datum::of_text(parts.join(arguments[0].text()))).ok_or(TOO_LONG)
}

pub fn repeat<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let (text, times) = (arguments[0].text(), arguments[1].count().max(0) as usize);
    (text.len().saturating_mul(times) <= MAX_BYTES)
        .then(|| Datum::of_text(text.repeat(times)))
        .ok_or(TOO_LONG)
}

pub fn reverse<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    // A letter keeps its accents.
    let mut letters = Vec::<String>::new();
    for letter in arguments[0].text().chars() {
        match letters.last_mut().filter(|_| unicode_normalization::char::is_combining_mark(letter))
        {
            Some(last) => last.push(letter),
            None => letters.push(letter.into()),
        }
    }
    Ok(Datum::of_text(letters.into_iter().rev().collect::<String>().into_bytes()))
}

/// Each letter of the second argument becomes that of the third, or is dropped if there is none.
pub fn translate<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let new = |letter| match arguments[1].text().chars().position(|old| old == letter) {
        Some(index) => arguments[2].text().chars().nth(index),
        None => Some(letter),
    };
    Ok(Datum::of_text(arguments[0].text().chars().filter_map(new).collect::<String>().into_bytes()))
}

pub fn code_point<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(Datum::integer(arguments[0].text().chars().next().map_or(0, u32::from)))
}

pub fn letter<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let letter = u32::try_from(arguments[0].count()).ok().and_then(char::from_u32);
    Ok(Datum::of_text(letter.ok_or("not the code of a character")?.to_string().into_bytes()))
}

pub fn url_decode<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let bytes: Vec<u8> = percent_encoding::percent_decode(arguments[0].text()).collect();
    bytes.is_utf8().then(|| Datum::of_text(bytes)).ok_or("its escapes are not UTF-8")
}

/// An empty separator stands between all letters.
pub fn split<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    match (arguments[0].text(), arguments[1].text()) {
        ([], _) => lists::of_texts([&[][..]].into_iter()),
        (text, []) => lists::of_texts(text.char_indices().map(|(start, end, _)| &text[start..end])),
        (text, separator) => lists::of_texts(text.split_str(separator)),
    }
}

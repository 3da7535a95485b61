//! Lists. One is held as the text of a JSON array, and its elements are read when they are wanted.

use serde_json::value::RawValue;

use std::collections::HashSet;

use super::contract::{Outcome, Routine, Setting, routine};
use super::datum::Datum;
use super::texts::{MAX_BYTES, TOO_LONG};
use crate::number::{Decimal, NumberFormat, Value};

/// The most bytes of elements that an aggregate may gather for one group.
pub const MAX_GATHERED_BYTES: usize = 16 << 20;

const NO_LIST: &str = "not a well-formed JSON array";

/// Lends the elements of a list, as they are written.
pub(super) fn with_elements<T>(
    list: &Datum,
    take: impl FnOnce(&[&RawValue]) -> T,
) -> Result<T, &'static str> {
    // The parser relies on UTF-8, and the cell may lie in a mapping that changes.
    let copy = list.text().to_vec();
    serde_json::from_slice::<Vec<&RawValue>>(&copy).map(|all| take(&all)).or(Err(NO_LIST))
}

pub(super) fn length<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    with_elements(&arguments[0], |elements| Datum::integer(elements.len() as u64))
}

/// Whether an element equals a value. It is read as a cell would be, so the text `'7'` finds both `7` and `"7"`.
pub(super) fn has<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let is_sought = |element: &&RawValue| {
        let string = serde_json::from_str::<String>(element.get());
        let text = string.as_deref().unwrap_or(element.get()).as_bytes();
        match &arguments[1] {
            _ if element.get() == "null" => false,
            Datum::Text(sought) => text == &sought[..],
            sought => NumberFormat::plain(text)
                .is_some_and(|number| Datum::Number(number).compare(sought).is_eq()),
        }
    };
    with_elements(&arguments[0], |elements| Datum::integer(elements.iter().any(is_sought)))
}

/// An element as a cell would be: a string without its quotes, `NULL` for `null`, and any other as it is written.
pub(super) fn unquoted(element: &str) -> Datum<'static> {
    match serde_json::from_str::<Option<String>>(element) {
        Ok(text) => text.map_or(Datum::Null, |text| Datum::of_text(text.into_bytes())),
        Err(_) => Datum::of_text(element.as_bytes().to_vec()),
    }
}

/// Each element of a list, as a cell would be.
pub fn elements(list: &Datum) -> Result<Vec<Datum<'static>>, &'static str> {
    with_elements(list, |all| all.iter().map(|element| unquoted(element.get())).collect())
}

/// A text as a string of JSON.
pub fn quoted(text: &[u8]) -> Vec<u8> {
    serde_json::to_vec(&String::from_utf8_lossy(text)).unwrap_or_default()
}

/// The list of some elements, which are JSON.
pub fn joined(elements: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut list = vec![b'['];
    for element in elements {
        list.extend((list.len() > 1).then_some(b','));
        list.extend_from_slice(element.as_ref());
    }
    list.push(b']');
    list
}

pub(super) fn of_texts<'a, 't>(texts: impl Iterator<Item = &'t [u8]>) -> Outcome<'a> {
    let list = joined(texts.map(quoted));
    (list.len() <= 4 * MAX_BYTES).then(|| Datum::of_text(list)).ok_or(TOO_LONG)
}

/// The value of an aggregate, from ranks and elements in the order of the input. It is empty if it is too long.
pub fn of_ranked(mut ranked: Vec<(&[u8], &[u8])>, is_distinct: bool) -> Value {
    ranked.sort_by_key(|&(rank, _)| rank);
    let mut seen = HashSet::new();
    ranked.retain(|&(_, element)| !is_distinct || seen.insert(element));
    let fits =
        ranked.iter().map(|(_, element)| element.len() + 1).sum::<usize>() <= MAX_GATHERED_BYTES;
    let list = if fits { joined(ranked.iter().map(|own| own.1)) } else { Vec::new() };
    Value::Text(String::from_utf8_lossy(&list).into())
}

pub(super) fn gathered<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let fits = !arguments[0].text().is_empty();
    fits.then(|| arguments[0].borrowed()).ok_or("a group whose list has more than 16 MiB")
}

/// A text as an element. Without `IS_QUOTED` it is JSON already, as the text of a number is.
pub(super) fn element<'a, const IS_QUOTED: bool>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(match &arguments[0] {
        Datum::Null => Datum::of_text(&b"null"[..]),
        text if IS_QUOTED => Datum::of_text(quoted(text.text())),
        json => json.borrowed(),
    })
}

pub(super) fn value_of_element<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(unquoted(&String::from_utf8_lossy(arguments[0].text())))
}

pub(super) fn of_elements<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let list = joined(arguments.iter().map(Datum::text));
    (list.len() <= 4 * MAX_BYTES).then(|| Datum::of_text(list)).ok_or(TOO_LONG)
}

/// A missing list counts as an empty one.
pub(super) fn concat<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let mut all = Vec::new();
    for list in arguments.iter().filter(|own| !own.is_null()) {
        with_elements(list, |own| all.extend(own.iter().map(|element| element.get().to_owned())))?;
    }
    let list = joined(all);
    (list.len() <= 4 * MAX_BYTES).then(|| Datum::of_text(list)).ok_or(TOO_LONG)
}

/// An index counts from 1, or from the end if it is negative.
pub(super) fn element_at<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    with_elements(&arguments[0], |all| {
        let index = arguments[1].count();
        let index = usize::try_from(if index < 0 { all.len() as i64 + index } else { index - 1 });
        index.ok().and_then(|index| all.get(index)).map_or(Datum::Null, |own| unquoted(own.get()))
    })
}

/// The elements that are not `NULL`, with a separator between them.
pub(super) fn to_text<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let (all, separator) = (elements(&arguments[0])?, arguments[1].text());
    let texts: Vec<&[u8]> = all.iter().filter(|own| !own.is_null()).map(Datum::text).collect();
    let fits = texts.len().saturating_mul(separator.len()) <= MAX_GATHERED_BYTES;
    fits.then(|| Datum::of_text(texts.join(separator))).ok_or(TOO_LONG)
}

/// Numbers go by value, and `null` comes last.
pub(super) fn sorted<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    with_elements(&arguments[0], |all| {
        let mut all: Vec<&str> = all.iter().map(|own| own.get()).collect();
        all.sort_by_cached_key(|own| {
            (*own == "null", NumberFormat::plain(own.as_bytes()), unquoted(own).text().to_vec())
        });
        Datum::of_text(joined(all))
    })
}

/// It drops `null` too.
pub(super) fn distinct<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    with_elements(&arguments[0], |all| {
        let mut seen = HashSet::new();
        let is_new = |own: &&str| {
            let number = NumberFormat::plain(own.as_bytes());
            *own != "null" && seen.insert(number.ok_or_else(|| unquoted(own).text().to_vec()))
        };
        Datum::of_text(joined(all.iter().map(|own| own.get()).filter(is_new)))
    })
}

/// The strings of the list that is its second argument, which is a constant.
fn members(setting: &Setting) -> Result<Vec<String>, String> {
    serde_json::from_str(&setting.text(1, "the set")?).or(Err(NO_LIST.into()))
}

pub(super) fn has_text(setting: &Setting) -> Result<Routine, String> {
    let set: HashSet<Vec<u8>> = members(setting)?.into_iter().map(String::into_bytes).collect();
    routine(move |arguments| Ok(Datum::integer(set.contains(arguments[0].text()))))
}

pub(super) fn has_number(setting: &Setting) -> Result<Routine, String> {
    let number = |text: String| {
        NumberFormat::plain(text.as_bytes())
            .ok_or(format!("a number is compared with the text {text:?}"))
    };
    let set: HashSet<Decimal> =
        members(setting)?.into_iter().map(number).collect::<Result<_, _>>()?;
    routine(move |arguments| {
        let (above, below) = arguments[0].parts();
        Ok(Datum::integer(match arguments[0] {
            Datum::Ratio(_) => {
                set.contains(&above.quotient_to_digits(below, super::numbers::QUOTIENT_DIGITS))
            }
            _ => set.contains(above),
        }))
    })
}

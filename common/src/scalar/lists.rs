//! Lists. One is held as the text of a JSON array, and its elements are read when they are wanted.

use serde_json::value::RawValue;

use super::contract::Outcome;
use super::datum::Datum;
use crate::number::NumberFormat;

const NO_LIST: &str = "not a well-formed JSON array";

/// Lends the elements of a list, as they are written.
fn with_elements<T>(list: &Datum, take: impl FnOnce(&[&RawValue]) -> T) -> Result<T, &'static str> {
    // The parser relies on UTF-8, and the cell may lie in a mapping that changes.
    let copy = list.text().to_vec();
    serde_json::from_slice::<Vec<&RawValue>>(&copy).map(|all| take(&all)).or(Err(NO_LIST))
}

pub fn length<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    with_elements(&arguments[0], |elements| Datum::integer(elements.len() as u64))
}

/// Whether an element equals a value. It is read as a cell would be, so the text `'7'` finds both `7` and `"7"`.
pub fn has<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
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

//! A key's plain spelling: trimmed and composed.

use brc_common::text::spelling::{Spelling, compose, is_composed};
use brc_common::text::{is_blank, key};

/// The key as it would be printed, and its normalized spelling. `None` if the key is clearly normalized already. Each
/// column has its own rules.
#[inline]
pub fn respell(key: &[u8], spellings: &[Option<Spelling>]) -> Option<[Vec<u8>; 2]> {
    let cells = || key::cells(key, spellings.len()).zip(spellings.iter().copied());
    if cells().all(|(cell, spelling)| spelling.is_none_or(|spelling| is_plain(cell, spelling))) {
        return None;
    }
    let both = |(cell, spelling): (&[u8], Option<Spelling>)| {
        let Some(spelling) = spelling else { return (cell.to_vec(), cell.to_vec()) };
        let shown = spelling.show(cell);
        let plain = match spelling.is_exact {
            true => shown.clone(),

            false => compose(spelling.trim(&shown)),
        };
        (shown.into_bytes(), plain.into_bytes())
    };
    let (shown, plain): (Vec<_>, Vec<_>) = cells().map(both).unzip();
    Some([key::join(&shown), key::join(&plain)])
}

#[inline]
fn is_plain(cell: &[u8], spelling: Spelling) -> bool {
    let is_padded = [cell.first(), cell.last()]
        .into_iter()
        .flatten()
        .any(|&byte| is_blank(byte) || byte == b'\r');
    let is_plain_unicode = || {
        str::from_utf8(cell).is_ok_and(|text| {
            spelling.is_exact || (is_composed(text) && spelling.trim(text).len() == text.len())
        })
    };
    (spelling.is_exact || !is_padded) && (cell.is_ascii() || is_plain_unicode())
}

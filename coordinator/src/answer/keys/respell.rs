//! Moves each group to its key's plain spelling: UTF-8, trimmed and composed.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use brc_common::text::spelling::{Spelling, compose, is_composed};
use brc_common::text::{is_blank, key};
use brc_engine::state::State;
use encoding_rs::UTF_8;

#[derive(Default)]
pub struct Respelled {
    /// Some key was not UTF-8.
    pub was_decoded: bool,
    /// Keys that were composed, or lost rare blanks, to be compared, with their spelling and their rows. One that stays alone gets it back.
    decomposed: HashMap<Vec<u8>, (Vec<u8>, u64)>,
}

/// Each key column has its own spelling.
pub fn respell(state: &mut State, spellings: &[Spelling]) -> Respelled {
    let found = Mutex::new(Respelled::default());
    let note = || found.lock().unwrap_or_else(PoisonError::into_inner);
    state.rekey(|key, rows| {
        let cells = || key::cells(key, spellings.len()).zip(spellings.iter().copied());
        if cells().all(|(cell, spelling)| is_plain(cell, spelling)) {
            return None;
        }
        if cells().any(|(cell, _)| str::from_utf8(cell).is_err()) {
            note().was_decoded = true;
        }
        let texts: Vec<String> = cells().map(|(cell, spelling)| spelling.show(cell)).collect();
        let plain = |(text, spelling): (&String, &Spelling)| match spelling.is_exact {
            true => text.clone(),
            false => compose(trim(text, *spelling)),
        };
        let plain: Vec<String> = texts.iter().zip(spellings).map(plain).collect();
        if plain == texts {
            return Some(key::join(&texts));
        }
        let composed = key::join(&plain);
        note().decomposed.insert(composed.clone(), (key::join(&texts), rows));
        Some(composed)
    });
    found.into_inner().unwrap_or_else(PoisonError::into_inner)
}

impl Respelled {
    pub fn restore_lone_spellings(self, state: &mut State) {
        if !self.decomposed.is_empty() {
            state.rekey(|key, rows| {
                self.decomposed
                    .get(key)
                    .filter(|(_, own)| *own == rows)
                    .map(|(spelling, _)| spelling.clone())
            });
        }
    }
}

/// A CR is what remains of a line that ends in CR CR LF.
fn trim(text: &str, spelling: Spelling) -> &str {
    spelling.trim(text.trim_end_matches('\r'))
}

#[inline]
fn is_plain(cell: &[u8], spelling: Spelling) -> bool {
    let is_padded = [cell.first(), cell.last()]
        .into_iter()
        .flatten()
        .any(|&byte| is_blank(byte) || byte == b'\r');
    let is_plain_unicode = || {
        spelling.encoding.is_none_or(|encoding| encoding == UTF_8)
            && str::from_utf8(cell).is_ok_and(|text| {
                spelling.is_exact || (is_composed(text) && spelling.trim(text).len() == text.len())
            })
    };
    (spelling.is_exact || !is_padded) && (cell.is_ascii() || is_plain_unicode())
}

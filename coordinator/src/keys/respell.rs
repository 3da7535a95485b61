//! Moves each group to its key's plain spelling: UTF-8, trimmed and composed.

use brc_common::record::is_blank;
use brc_common::spelling::{compose, decode, is_composed};
use brc_common::{Groups, key};
use encoding_rs::{Encoding, UTF_8};

use super::{Keyed, absorb};
use crate::merge::map_partitions;

#[derive(Default)]
pub struct Respelled {
    /// How many groups fewer there are.
    pub joined: usize,
    /// Some key was not UTF-8.
    pub was_decoded: bool,
    decomposed: Vec<Decomposed>,
}

/// A key that was composed to be compared. It gets its spelling back if it stays alone.
struct Decomposed {
    composed: Vec<u8>,
    spelling: Vec<u8>,
    rows: u64,
}

#[derive(Clone, Copy)]
struct Rules {
    columns: usize,
    encoding: Option<&'static Encoding>,
    is_exact: bool,
}

pub fn respell(
    keyed: &mut Keyed,
    encoding: Option<&'static Encoding>,
    is_exact: bool,
) -> Respelled {
    let rules = Rules { columns: keyed.columns, encoding, is_exact };
    let (hasher, fields) = (keyed.hasher, keyed.fields);
    // All leave before any arrives, as one key's new bytes may be another's old ones.
    let take_out = |groups: &mut Groups| {
        let mut moved = Groups::new(hasher, fields);
        let found = rules.take_out(groups, &mut moved);
        (moved, found)
    };
    let mut all = Respelled::default();
    for (moved, found) in map_partitions(&mut *keyed.partitions, take_out) {
        for id in moved.ids() {
            let (groups, target) = keyed.locate(moved.key(id));
            all.joined += usize::from(absorb(groups, target, moved.rows(id), moved.summaries(id)));
        }
        all.joined += found.joined;
        all.was_decoded |= found.was_decoded;
        all.decomposed.extend(found.decomposed);
    }
    all
}

impl Respelled {
    pub fn restore_lone_spellings(self, keyed: &mut Keyed) {
        for Decomposed { composed, spelling, rows } in self.decomposed {
            let (groups, id) = keyed.locate(&composed);
            if groups.rows(id) == rows {
                keyed.move_group(&composed, &spelling);
            }
        }
    }
}

impl Rules {
    /// Moves the groups whose keys are not plain into `moved`.
    fn take_out(self, groups: &mut Groups, moved: &mut Groups) -> Respelled {
        let mut found = Respelled::default();
        for id in groups.ids() {
            let cells = || key::cells(groups.key(id), self.columns);
            if cells().all(|cell| self.is_plain(cell)) {
                continue;
            }
            // Workers let no key through that cannot be decoded.
            let text = |cell| {
                decode(cell, self.encoding).unwrap_or_else(|| String::from_utf8_lossy(cell).into())
            };
            let texts: Vec<_> = cells().map(text).collect();
            found.was_decoded |= cells().any(|cell| str::from_utf8(cell).is_err());
            let trimmed: Vec<&str> = texts
                .iter()
                .map(|text| if self.is_exact { text } else { text.trim_matches([' ', '\t']) })
                .collect();
            let mut key = key::join(&trimmed);
            if !self.is_exact && !trimmed.iter().all(|text| is_composed(text)) {
                let composed =
                    key::join(&trimmed.iter().map(|text| compose(text)).collect::<Vec<_>>());
                let spelling = std::mem::replace(&mut key, composed.clone());
                found.decomposed.push(Decomposed { composed, spelling, rows: groups.rows(id) });
            }
            let ((rows, summaries), target) = (groups.take(id), moved.id(&key));
            found.joined += usize::from(absorb(moved, target, rows, &summaries));
        }
        found
    }

    #[inline]
    fn is_plain(self, cell: &[u8]) -> bool {
        let is_padded =
            [cell.first(), cell.last()].into_iter().flatten().any(|&byte| is_blank(byte));
        let is_plain_unicode = || {
            self.encoding.is_none_or(|encoding| encoding == UTF_8)
                && str::from_utf8(cell).is_ok_and(|text| self.is_exact || is_composed(text))
        };
        (self.is_exact || !is_padded) && (cell.is_ascii() || is_plain_unicode())
    }
}

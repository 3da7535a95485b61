//! Keys that differ only in case.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use brc_common::text::key;
use brc_common::text::spelling::{Spelling, fold_case};

use crate::state::Groups;

pub fn fold(key: &[u8], spellings: &[Option<Spelling>], is_exact: bool) -> Vec<u8> {
    let fold = |(cell, spelling): (&[u8], &Option<Spelling>)| match spelling {
        None => cell.to_vec(),
        Some(_) if is_exact => String::from_utf8_lossy(cell).to_lowercase().into(),
        Some(_) => fold_case(&String::from_utf8_lossy(cell)).into(),
    };
    key::join(&key::cells(key, spellings.len()).zip(spellings).map(fold).collect::<Vec<_>>())
}

/// Joins each set of such keys under the spelling that is first in byte order.
pub fn join(groups: &mut Groups, spellings: &[Option<Spelling>], is_exact: bool) {
    let pairs = pairs(groups.filled().map(|id| groups.key(id)), spellings, is_exact);
    let firsts: HashMap<Vec<u8>, Vec<u8>> =
        pairs.into_iter().map(|[first, other]| (other.into(), first.into())).collect();
    if !firsts.is_empty() {
        groups.rekey(|key, _| firsts.get(key).cloned());
    }
}

/// A pair `[first, other]` for each key that differs only in case from the first spelling of its set.
pub fn pairs<'k>(
    keys: impl Iterator<Item = &'k [u8]>,
    spellings: &[Option<Spelling>],
    is_exact: bool,
) -> Vec<[&'k [u8]; 2]> {
    let cells = |key| key::cells(key, spellings.len());
    let (mut sets, mut firsts, mut others) = (HashMap::new(), Vec::new(), Vec::new());
    for key in keys {
        match sets.entry(fold(key, spellings, is_exact)) {
            Entry::Vacant(set) => {
                set.insert(firsts.len());
                firsts.push(key);
            }
            Entry::Occupied(set) => {
                let first = &mut firsts[*set.get()];
                others.push((
                    *set.get(),
                    if cells(key).lt(cells(first)) { std::mem::replace(first, key) } else { key },
                ));
            }
        }
    }
    others.into_iter().map(|(set, other)| [firsts[set], other]).collect()
}

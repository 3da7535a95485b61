//! Keys that differ only in case.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use brc_common::text::key;
use brc_common::text::spelling::fold_case;
use brc_engine::state::State;

/// Joins each set of such keys under the spelling that is first in byte order. Returns how many groups fewer there are.
pub fn join(state: &mut State, columns: usize, is_exact: bool) -> usize {
    let firsts: HashMap<Vec<u8>, Vec<u8>> = pairs(state, columns, is_exact)
        .into_iter()
        .map(|[first, other]| (other.into(), first.into()))
        .collect();
    if !firsts.is_empty() {
        state.rekey(|key, _| firsts.get(key).cloned());
    }
    firsts.len()
}

/// The first two keys, in byte order, that [`join`] would join.
pub fn first_pair(state: &State, columns: usize) -> Option<[&[u8]; 2]> {
    pairs(state, columns, false).into_iter().min()
}

/// Each key that is not the first spelling of its set, after the one that is.
fn pairs(state: &State, columns: usize, is_exact: bool) -> Vec<[&[u8]; 2]> {
    let cells = |key| key::cells(key, columns);
    let fold = |cell| {
        let text = String::from_utf8_lossy(cell);
        if is_exact { text.to_lowercase() } else { fold_case(&text) }
    };
    let (mut sets, mut firsts, mut others) = (HashMap::new(), Vec::new(), Vec::new());
    for key in state.partitions().iter().flat_map(|groups| groups.filled().map(|id| groups.key(id)))
    {
        match sets.entry(key::join(&cells(key).map(fold).collect::<Vec<_>>())) {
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

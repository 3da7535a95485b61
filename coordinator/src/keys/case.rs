//! Keys that differ only in case.

use std::cmp::Ordering;

use brc_common::spelling::fold_case;
use brc_common::{Groups, key};

use super::Keyed;

/// Joins each set of such keys under the spelling that is first in byte order. Returns how many groups fewer there are.
pub fn join(keyed: &mut Keyed, is_exact: bool) -> usize {
    let pairs = pairs(keyed, is_exact);
    let pairs: Vec<_> = pairs.into_iter().map(|pair| pair.map(<[u8]>::to_vec)).collect();
    pairs.iter().for_each(|[first, other]| keyed.move_group(other, first));
    pairs.len()
}

/// The first two keys, in byte order, that [`join`] would join.
pub fn first_pair<'a>(keyed: &'a Keyed) -> Option<[&'a [u8]; 2]> {
    pairs(keyed, false).into_iter().min()
}

/// Each key that is not the first spelling of its set, after the one that is.
fn pairs<'a>(keyed: &'a Keyed, is_exact: bool) -> Vec<[&'a [u8]; 2]> {
    let cells = |key| key::cells(key, keyed.columns);
    let fold = |cell| {
        let text = String::from_utf8_lossy(cell);
        if is_exact { text.to_lowercase() } else { fold_case(&text) }
    };
    let (mut sets, mut firsts, mut others) = (Groups::new(keyed.hasher, 0), Vec::new(), Vec::new());
    for groups in keyed.partitions.iter() {
        for key in groups.ids().filter(|&id| groups.rows(id) > 0).map(|id| groups.key(id)) {
            let set = sets.id(&key::join(&cells(key).map(fold).collect::<Vec<_>>())) as usize;
            match firsts.get_mut(set) {
                None => firsts.push(key),
                Some(first) if cells(key).cmp(cells(first)) == Ordering::Less => {
                    others.push((set, std::mem::replace(first, key)))
                }
                Some(_) => others.push((set, key)),
            }
        }
    }
    others.into_iter().map(|(set, other)| [firsts[set], other]).collect()
}

//! The rules for keys. Workers group by bytes; this joins the distinct keys that spell the same text.

mod case;
mod respell;

use brc_common::Note;
use brc_common::plan::Plan;
use brc_common::text::key;
use brc_engine::state::State;

/// Up to this many groups, keys that differ only in case are pointed out.
const GROUPS_TO_COMPARE: usize = 1000;

/// Returns how many groups are left. Afterwards, every key that has rows is UTF-8.
pub fn apply(state: &mut State, plan: &Plan, notes: &mut Vec<Note>) -> usize {
    let (columns, spelling) = (plan.keys.len(), plan.spelling);
    if columns == 0 {
        // The one group is printed even if it has no rows.
        state.insert(b"");
        return 1;
    }
    let before = state.groups();
    let respelled = respell::respell(
        state,
        &plan.keys.iter().map(|key| plan.spelling_of(key)).collect::<Vec<_>>(),
    );
    let groups = state.groups();
    if respelled.was_decoded && spelling.encoding.is_none() {
        notes.push(Note::KeysWereDecoded);
    }
    if groups < before {
        notes.push(Note::KeysJoined((before - groups) as u64));
    }
    let mut joined = 0;
    if spelling.ignores_case {
        joined = case::join(state, columns, spelling.is_exact);
    } else if groups <= GROUPS_TO_COMPARE && !spelling.is_exact {
        let cells = |key| key::cells(key, columns).map(<[u8]>::to_vec).collect();
        notes.extend(
            case::first_pair(state, columns).map(|pair| Note::KeysDifferInCase(pair.map(cells))),
        );
    }
    respelled.restore_lone_spellings(state);
    groups - joined
}

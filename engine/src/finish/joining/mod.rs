//! The rules for keys. Workers group by bytes; these join the distinct keys that spell the same text.

mod case;
mod spelling;

use std::borrow::Cow;
use std::collections::HashMap;

use brc_common::Note;
use brc_common::plan::{Expr, Plan};
use brc_common::scalar::Storage;
use brc_common::text::spelling::Spelling;
use brc_common::text::{is_blank, key};

use crate::state::Groups;

/// Up to this many groups, keys that differ only in case are pointed out.
const GROUPS_TO_COMPARE: usize = 1000;
const LONGEST_TO_COMPARE: usize = 1 << 10;

pub struct Rules {
    /// The spelling rules of each key column. `None` for numbers, as equal numbers already have equal bytes.
    spellings: Vec<Option<Spelling>>,
    of_run: Spelling,
}

/// What came of joining the keys of some tables.
#[derive(Default)]
pub struct Joined {
    /// How many groups are left after joining.
    pub groups: usize,
    /// How many groups fewer there are, for other reasons than case.
    pub respelled: usize,
    /// All keys, while there are few.
    pub few: Vec<Vec<u8>>,
}

impl Rules {
    pub fn new(plan: &Plan) -> Self {
        let spelling = |key: &Expr| (key.storage() == Storage::Text).then(|| plan.spelling_of(key));
        Self { spellings: plan.keys.iter().map(spelling).collect(), of_run: plan.spelling }
    }

    pub fn columns(&self) -> usize {
        self.spellings.len()
    }

    /// A quick check on concatenated keys: true if their bytes show that the rules change none of them.
    pub fn change_none_of(&self, keys: &[u8]) -> bool {
        let is_solid = |byte: u8| byte.is_ascii() & !is_blank(byte) & (byte != b'\r');
        let are_solid = || keys.iter().fold(true, |all, &byte| all & is_solid(byte));
        self.spellings.iter().all(Option::is_none) || (!self.of_run.ignores_case && are_solid())
    }

    /// The key as it would be printed, and its normalized spelling. `None` if the key is clearly normalized already.
    #[inline]
    pub fn respell(&self, key: &[u8]) -> Option<[Vec<u8>; 2]> {
        spelling::respell(key, &self.spellings)
    }

    /// Folds the case of a normalized key, if the run ignores case.
    #[inline]
    pub fn folded<'k>(&self, key: Cow<'k, [u8]>) -> Cow<'k, [u8]> {
        if self.of_run.ignores_case {
            case::fold(&key, &self.spellings, self.of_run.is_exact).into()
        } else {
            key
        }
    }

    /// For a table that has all spellings of its keys.
    pub fn join(&self, groups: &mut Groups, need_respelling: bool, joined: &mut Joined) {
        if self.spellings.is_empty() {
            // The one group is printed even if it has no rows.
            groups.id(b"");
            joined.groups += 1;
            return;
        }
        // The keys that normalizing changed from their printed form, each with that form and its row count.
        let mut changed = HashMap::new();
        if need_respelling {
            let before = groups.filled().count();
            groups.rekey(|key, rows| {
                let [shown, plain] = self.respell(key)?;
                if shown != plain {
                    changed.insert(plain.clone(), (shown, rows));
                }
                Some(plain)
            });
            joined.respelled += before - groups.filled().count();
        }
        if self.of_run.ignores_case {
            case::join(groups, &self.spellings, self.of_run.is_exact);
        }
        joined.groups += groups.filled().count();
        if joined.groups <= GROUPS_TO_COMPARE {
            let short = groups
                .filled()
                .map(|id| groups.key(id))
                .filter(|key| key.len() <= LONGEST_TO_COMPARE);
            joined.few.extend(short.map(<[u8]>::to_vec));
        }
        // A key that was joined with no other gets its original spelling back.
        if !changed.is_empty() {
            groups.rekey(|key, rows| {
                changed.get(key).filter(|(_, own)| *own == rows).map(|(shown, _)| shown.clone())
            });
        }
    }

    pub fn notes(&self, joined: &Joined) -> impl Iterator<Item = Note> {
        let Spelling { ignores_case, is_exact } = self.of_run;
        let text = |(cell, spelling): (&[u8], &Option<Spelling>)| match spelling {
            Some(_) => cell.to_vec(),
            None => key::number(cell).map(|number| number.to_string()).unwrap_or_default().into(),
        };
        let cells = |key| key::cells(key, self.columns()).zip(&self.spellings).map(text).collect();
        let compares = joined.groups <= GROUPS_TO_COMPARE && !ignores_case && !is_exact;
        let few = joined.few.iter().map(Vec::as_slice).filter(|_| compares);
        let notes = [
            (joined.respelled > 0).then_some(Note::KeysJoined(joined.respelled as u64)),
            case::pairs(few, &self.spellings, false)
                .into_iter()
                .min()
                .map(|pair| Note::KeysDifferInCase(pair.map(cells))),
        ];
        notes.into_iter().flatten()
    }
}

impl Joined {
    pub fn add(&mut self, other: Self) {
        self.groups += other.groups;
        self.respelled += other.respelled;
        self.few.extend(other.few);
        self.few.retain(|_| self.groups <= GROUPS_TO_COMPARE);
    }
}

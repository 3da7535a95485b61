//! The rules for keys. Workers group by bytes; this joins the distinct keys that spell the same text.
//!
//! A group that was joined to another stays behind with no rows.

mod case;
mod respell;

use brc_common::spelling::Spelling;
use brc_common::units::plural;
use brc_common::{Groups, KeyHasher, Summary, excerpt, key};
use encoding_rs::Encoding;

use crate::console;

/// Up to this many groups, keys that differ only in case are pointed out.
const GROUPS_TO_COMPARE: usize = 1000;

#[derive(clap::Args)]
#[command(next_help_heading = "Keys")]
pub struct KeyFlags {
    /// Do not trim or compose keys, and do not guard them against spreadsheets
    #[arg(long)]
    pub exact_keys: bool,
    /// Join keys that differ only in case
    #[arg(long)]
    ignore_case: bool,
}

impl KeyFlags {
    pub fn spelling(&self, encoding: Option<&'static Encoding>) -> Spelling {
        Spelling { encoding, is_exact: self.exact_keys, ignores_case: self.ignore_case }
    }
}

/// The merged groups, each in the partition of its key's hash.
pub struct Keyed<'a> {
    pub partitions: &'a mut [Groups],
    pub hasher: KeyHasher,
    /// How many key and value columns there are.
    pub columns: usize,
    pub fields: usize,
}

/// What the rules did.
#[derive(Default)]
pub struct KeyReport {
    /// How many groups are left.
    pub groups: usize,
    guessed_encoding: bool,
    joined: usize,
    /// Two keys that `--ignore-case` would join.
    differ_in_case: Option<[String; 2]>,
}

/// Afterwards, every key that has rows is UTF-8.
pub fn apply(mut keyed: Keyed, spelling: Spelling) -> KeyReport {
    let Spelling { encoding, is_exact, ignores_case } = spelling;
    if keyed.columns == 0 {
        // The one group is printed even if it has no rows.
        keyed.locate(b"");
    }
    let before: usize = keyed.partitions.iter().map(Groups::len).sum();
    let respelled = respell::respell(&mut keyed, encoding, is_exact);
    let mut report = KeyReport {
        groups: before - respelled.joined,
        guessed_encoding: respelled.was_decoded && encoding.is_none(),
        joined: respelled.joined,
        differ_in_case: None,
    };
    if ignores_case {
        report.groups -= case::join(&mut keyed, is_exact);
    } else if report.groups <= GROUPS_TO_COMPARE && !is_exact {
        report.differ_in_case =
            case::first_pair(&keyed).map(|pair| pair.map(|key| keyed.show(key)));
    }
    respelled.restore_lone_spellings(&mut keyed);
    report
}

impl KeyReport {
    pub fn tell(&self) {
        if self.guessed_encoding {
            console::note(
                "keys that are not UTF-8 were read as Windows-1252; --encoding overrides that",
            );
        }
        if self.joined > 0 {
            let keys = plural(self.joined as u64, "key");
            console::note(format!(
                "joined {keys} to another that differs only in surrounding blanks, Unicode composition or encoding; --exact-keys keeps blanks and composition apart"
            ));
        }
        if let Some([first, second]) = &self.differ_in_case {
            console::note(format!(
                "the keys {first} and {second} differ only in case; --ignore-case joins them"
            ));
        }
    }
}

impl Keyed<'_> {
    /// The partition and id of a key's group, which has no rows if it is new.
    fn locate(&mut self, key: &[u8]) -> (&mut Groups, u32) {
        let hash = self.hasher.hash(key);
        let groups = &mut self.partitions[KeyHasher::partition(hash)];
        let id = groups.id_by_hash(hash, key);
        (groups, id)
    }

    fn move_group(&mut self, from: &[u8], to: &[u8]) {
        let (groups, id) = self.locate(from);
        let (rows, summaries) = groups.take(id);
        let (groups, id) = self.locate(to);
        absorb(groups, id, rows, &summaries);
    }

    fn show(&self, key: &[u8]) -> String {
        key::cells(key, self.columns).map(excerpt).collect::<Vec<_>>().join(",")
    }
}

/// Adds rows to a group, and says whether it had any before.
fn absorb(groups: &mut Groups, id: u32, rows: u64, summaries: &[Summary]) -> bool {
    let had_rows = groups.rows(id) > 0;
    groups
        .add_rows(id, rows)
        .iter_mut()
        .zip(summaries)
        .for_each(|(ours, theirs)| ours.merge(theirs));
    had_rows
}

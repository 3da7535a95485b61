//! Says which partition a group belongs in. All spellings of one key belong in the same, where they are joined.

use std::borrow::Cow;

use brc_common::NumberFormat;
use brc_common::plan::Plan;
use brc_common::text::key;

use super::joining::Rules;
use crate::state::{KeyHasher, Partial};

pub struct Router {
    rules: Rules,
    seed: u64,
}

/// Facts about the keys, which must be gathered from all partitions before any is finished.
///
/// The facts about a column are meaningful only if it holds cells as they are written.
#[derive(Clone, Default)]
pub struct KeysSeen {
    /// Some key is not in its plain spelling.
    pub need_respelling: bool,
    columns: Vec<Cells>,
}

#[derive(Clone, Copy, Default)]
struct Cells {
    have_text: bool,
    /// Some number is more than a few digits, or is empty, or has a leading zero.
    have_marks: bool,
    have_empty: bool,
    have_zeros: bool,
}

impl KeysSeen {
    /// As a state keeps it: a byte for all keys, and one for each of their columns.
    pub fn to_bytes(&self) -> Vec<u8> {
        let bits = |own: &Cells| {
            let flags = [own.have_zeros, own.have_empty, own.have_marks, own.have_text];
            flags.into_iter().fold(0, |bits, flag| bits << 1 | u8::from(flag))
        };
        [self.need_respelling.into()].into_iter().chain(self.columns.iter().map(bits)).collect()
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        let cells = |bits: &u8| {
            let [have_text, have_marks, have_empty, have_zeros] =
                [1, 2, 4, 8].map(|bit| bits & bit != 0);
            Cells { have_text, have_marks, have_empty, have_zeros }
        };
        Self {
            need_respelling: bytes.first() != Some(&0),
            columns: bytes.iter().skip(1).map(cells).collect(),
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.need_respelling |= other.need_respelling;
        self.columns.resize(self.columns.len().max(other.columns.len()), Cells::default());
        for (ours, theirs) in self.columns.iter_mut().zip(&other.columns) {
            ours.have_text |= theirs.have_text;
            ours.have_marks |= theirs.have_marks;
            ours.have_empty |= theirs.have_empty;
            ours.have_zeros |= theirs.have_zeros;
        }
    }

    /// In a statement, an empty cell is a missing number, and a leading zero makes text.
    pub fn are_numbers(&self, column: usize, is_statement: bool) -> bool {
        let Cells { have_text, have_empty, have_zeros, .. } =
            self.columns.get(column).copied().unwrap_or_default();
        !have_text && !if is_statement { have_zeros } else { have_empty }
    }

    /// Whether a column of numbers has only plain digits, with no sign, decimal mark or leading zero.
    pub fn are_digits(&self, column: usize) -> bool {
        self.columns.get(column).is_none_or(|cells| !cells.have_marks && !cells.have_zeros)
    }

    #[inline(always)]
    fn see(&mut self, key: &[u8], columns: usize) {
        if self.columns.len() < columns {
            self.columns.resize(columns, Cells::default());
        }
        for (cell, seen) in key::cells(key, columns).zip(&mut self.columns) {
            if seen.have_text {
                continue;
            }
            seen.have_empty |= cell.is_empty();
            seen.have_zeros |= matches!(cell, [b'0', b'0'..=b'9', ..]);
            if cell.len() > 40 || !cell.iter().all(u8::is_ascii_digit) {
                seen.have_marks = true;
                seen.have_text |= NumberFormat::plain(cell).is_none();
            }
        }
    }
}

impl Router {
    /// The seed of every state that `--save` writes.
    pub const SHARED_SEED: u64 = 0x6272_635f_7061_7274;

    /// Workers with the same seed send large results a partition at a time, which then need no splitting.
    pub fn new(plan: &Plan, seed: u64) -> Self {
        Self { rules: Rules::new(plan), seed }
    }

    pub fn has_shared_seed(&self) -> bool {
        self.seed == Self::SHARED_SEED
    }

    /// A value that differs between routers that partition keys differently, as those of two releases may.
    pub fn fingerprint(&self) -> u64 {
        let probes = [(0, &b"a short key"[..]), (0, &[b'x'; 100]), (1, b"a short key")];
        probes.into_iter().fold(0, |all, (depth, key)| all ^ self.hasher(depth).hash(key))
    }

    /// Where a key goes at some depth.
    pub fn partition_of(&self, key: &[u8], depth: u64) -> usize {
        KeyHasher::partition(self.hasher(depth).hash(&self.see(key, &mut KeysSeen::default())))
    }

    /// Partitions are split again at each further depth.
    pub fn hasher(&self, depth: u64) -> KeyHasher {
        KeyHasher::new(self.seed.wrapping_add(depth))
    }

    /// Records a key in `seen`, and returns the canonical form that all its spellings share.
    #[inline]
    pub fn see<'k>(&self, key: &'k [u8], seen: &mut KeysSeen) -> Cow<'k, [u8]> {
        let [shown, plain] = self
            .rules
            .respell(key)
            .map_or([key; 2].map(Cow::Borrowed), |both| both.map(Cow::Owned));
        seen.need_respelling |= matches!(plain, Cow::Owned(_));
        // Either spelling may be printed. Checking `shown` is enough: if it is a number, so is `plain`.
        seen.see(&shown, self.rules.columns());
        self.rules.folded(plain)
    }

    /// Splits a partial by the hash of its keys into `lanes` pieces. `lanes` must be a power of two.
    pub fn split(
        &self,
        partial: Partial,
        depth: u64,
        lanes: usize,
        seen: &mut KeysSeen,
    ) -> Vec<(u8, Partial)> {
        let hasher = self.hasher(depth);
        let (are_plain, mut rest) = (self.rules.change_none_of(&partial.keys), &partial.keys[..]);
        let lane = |length: i64| {
            let (text, length) = (rest, length as usize);
            rest = &rest[length..];
            let hash = if are_plain {
                seen.see(&text[..length], self.rules.columns());
                hasher.hash_start(text, length)
            } else {
                hasher.hash(&self.see(&text[..length], seen))
            };
            (KeyHasher::partition(hash) & (lanes - 1)) as u8
        };
        let lanes: Vec<u8> = partial.key_lengths.iter().map(lane).collect();
        partial.split(&lanes)
    }
}

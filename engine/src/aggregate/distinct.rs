//! The distinct texts of each group, from which their number and the commonest are made.
//!
//! All groups share one table, whose keys are a group's id and then a text. The entries of a group are chained.

use std::hash::{BuildHasher, RandomState};

use brc_common::Value;
use brc_common::plan::Function;
use brc_common::text::spelling::{Spelling, decode_lossily};
use brc_common::text::trim_blanks;

use super::columns::{Blob, Columns};
use super::contract::{Accumulator, Sibling, Update};
use super::kept::{read_place, write_place};
use crate::batch::{Place, ROWS, RowSet, Texts, Vector};
use crate::table::{KeyHasher, KeyTable};

const ID_BYTES: usize = size_of::<u32>();
const END: u32 = u32::MAX;

pub struct Distinct {
    /// How cells are made plain. Without it they are so already.
    spelling: Option<Spelling>,
    /// It knows how often each text came, and where first.
    counts: bool,
    entries: KeyTable,
    /// For each entry, the one before it in its group. `None` for one that was exported.
    links: Vec<Option<u32>>,
    tallies: Vec<Tally>,
    chains: Vec<Chain>,
    /// The entries that are in some chain.
    live: usize,
    waiting: Box<Waiting>,
}

#[derive(Clone, Copy)]
struct Chain {
    last: u32,
    length: u32,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    count: u64,
    first: Place,
}

/// Entries are looked up a batch at a time, so that their cache misses overlap.
struct Waiting {
    keys: Texts,
    groups: [u32; ROWS],
    tallies: [Tally; ROWS],
    count: usize,
}

impl Distinct {
    pub fn new(spelling: Option<Spelling>, counts: bool) -> Self {
        let waiting = Waiting {
            keys: Texts::default(),
            groups: [0; _],
            tallies: [Tally::default(); _],
            count: 0,
        };
        Self {
            spelling,
            counts,
            entries: KeyTable::new(KeyHasher::new(RandomState::new().hash_one(0))),
            links: Vec::new(),
            tallies: Vec::new(),
            chains: Vec::new(),
            live: 0,
            waiting: waiting.into(),
        }
    }

    #[inline(always)]
    fn add(&mut self, group: u32, text: &[u8], tally: Tally) {
        let Waiting { keys, groups, tallies, count } = &mut *self.waiting;
        let room = keys.arena.room(ID_BYTES + text.len());
        room[..ID_BYTES].copy_from_slice(&group.to_le_bytes());
        room[ID_BYTES..][..text.len()].copy_from_slice(text);
        keys.keep(*count, ID_BYTES + text.len());
        (groups[*count], tallies[*count]) = (group, tally);
        *count += 1;
        if *count == ROWS {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let Waiting { keys, groups, tallies, count } = &mut *self.waiting;
        let mut ids = [0; ROWS];
        self.entries.look_up(keys.cells(), RowSet::before(*count), &mut ids);
        self.links.resize(self.entries.len(), None);
        self.tallies.resize(if self.counts { self.entries.len() } else { 0 }, Tally::default());
        for ((&id, &group), new) in
            ids.iter().zip(&*groups).zip(&*tallies).take(std::mem::take(count))
        {
            let (link, chain) = (&mut self.links[id as usize], &mut self.chains[group as usize]);
            let is_new = link.is_none();
            if is_new {
                (*link, *chain) = (Some(chain.last), Chain { last: id, length: chain.length + 1 });
                self.live += 1;
            }
            if let Some(tally) = self.tallies.get_mut(id as usize) {
                let joined = Tally {
                    count: tally.count.saturating_add(new.count),
                    first: tally.first.min(new.first),
                };
                *tally = if is_new { *new } else { joined };
            }
        }
        keys.arena.clear();
    }

    fn text(&self, id: u32) -> &[u8] {
        &self.entries.key(id)[ID_BYTES..]
    }

    #[inline(always)]
    fn read<'a>(&self, blob: &mut Blob<'a>) -> Option<(&'a [u8], Tally)> {
        let text = blob.bytes()?;
        Some((
            text,
            if self.counts {
                Tally { count: blob.integer()?, first: read_place(blob)? }
            } else {
                Tally::default()
            },
        ))
    }
}

impl Accumulator for Distinct {
    fn grow(&mut self, groups: usize) {
        self.chains.resize(groups, Chain { last: END, length: 0 });
    }

    fn clear(&mut self) {
        self.entries.clear();
        self.links.clear();
        self.chains.clear();
        self.live = 0;
    }

    fn update(&mut self, &Update { rows, groups, places, .. }: &Update, values: Vector) {
        let cells = values.cells();
        for row in rows.and(values.present()) {
            let (cell, tally) = (cells.get(row), Tally { count: 1, first: places.of(row) });
            match self.spelling {
                None => self.add(groups[row], cell, tally),
                Some(spelling) if cell.is_ascii() && !spelling.ignores_case => {
                    self.add(
                        groups[row],
                        if spelling.is_exact { cell } else { trim_blanks(cell) },
                        tally,
                    );
                }
                Some(spelling) => self.add(
                    groups[row],
                    spelling.plain(&decode_lossily(cell, spelling.encoding)).as_bytes(),
                    tally,
                ),
            }
        }
        self.flush();
    }

    fn export(&mut self, group: u32, out: &mut Columns, room: usize) -> bool {
        let end = out.blobs.len() + room;
        while let Chain { last, length: length @ 1.. } = self.chains[group as usize]
            && out.blobs.len() < end
        {
            out.put_bytes(self.text(last));
            if let Some(tally) = self.tallies.get(last as usize) {
                out.put(tally.count);
                write_place(tally.first, out);
            }
            self.chains[group as usize] =
                Chain { last: self.links[last as usize].take().unwrap_or(END), length: length - 1 };
            self.live -= 1;
        }
        if self.live == 0 && !self.links.is_empty() {
            self.entries.clear();
            self.links.clear();
        }
        self.chains[group as usize].length > 0
    }

    fn accepts(&self, columns: &Columns, index: usize, _rows: u64) -> bool {
        columns.blob(index).holds_only(|blob| self.read(blob))
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        for (index, &group) in (first..).zip(groups) {
            let mut blob = columns.blob(index);
            while let Some((text, tally)) = self.read(&mut blob) {
                self.add(group, text, tally);
            }
        }
        self.flush();
    }

    /// Of the texts that are commonest, the one that came first.
    fn finish(&self, function: Function, group: u32, _sibling: Sibling) -> Option<Value> {
        let Chain { last, length } = self.chains[group as usize];
        if function == Function::Distinct {
            return Some(Value::Count(length.into()));
        }
        let ids = std::iter::successors(Some(last), |&id| *self.links.get(id as usize)?)
            .take(length as usize);
        let best = ids.min_by_key(|&id| {
            (std::cmp::Reverse(self.tallies[id as usize].count), self.tallies[id as usize].first)
        })?;
        Some(Value::Text(String::from_utf8_lossy(self.text(best)).into()))
    }

    fn bytes(&self) -> usize {
        self.entries.bytes()
            + size_of_val(&self.links[..])
            + size_of_val(&self.tallies[..])
            + size_of_val(&self.chains[..])
    }
}

//! Rows that are held in memory and reached by their ids: a batch of an earlier result, the rows that a join looks up,
//! or the elements of some lists.

use std::sync::{Arc, OnceLock};

use brc_common::plan::{Partners, Plan};
use brc_common::scalar::Datum;
use brc_common::table::records::records;
use brc_common::table::{Cell, cells};
use brc_common::{Decimal, Scaled};
use hashbrown::HashTable;
use prefetch_index::prefetch_index;

use crate::batch::{Cells, ROWS, RowSet};
use crate::table::KeyHasher;

/// So many bytes fit in a slot.
pub const SHORT_TEXT: usize = 14;
/// In place of an id.
const NONE: u32 = u32::MAX;

#[derive(Clone, Default)]
pub struct Side {
    width: usize,
    /// Row by row.
    slots: Vec<Slot>,
    texts: Vec<u8>,
    long: Vec<Decimal>,
    /// For each row, the next one with the same key, or the next element of the same list.
    next: Vec<u32>,
}

#[derive(Clone, Copy)]
pub enum Slot {
    Null,
    Short {
        mantissa: i64,
        scale: i16,
    },
    /// A number too long for `Short`, as an index into `Side::long`.
    Long(usize),
    Text {
        start: usize,
        length: u32,
    },
    /// A text stored inline, and its length. This saves a second cache miss.
    ShortText([u8; SHORT_TEXT], u8),
}

impl Side {
    pub fn start_anew(&mut self, width: usize) {
        self.width = width;
        self.slots.clear();
        self.texts.clear();
        self.long.clear();
        self.next.clear();
    }

    /// Adds the next cell, row by row.
    #[inline(always)]
    pub fn push(&mut self, value: Datum) {
        let slot = match value {
            Datum::Null | Datum::Ratio(_) => Slot::Null,
            Datum::Text(text) if text.len() <= SHORT_TEXT => Slot::ShortText(
                std::array::from_fn(|index| text.get(index).copied().unwrap_or(0)),
                text.len() as u8,
            ),
            Datum::Text(text) => {
                brc_common::text::append(&mut self.texts, &text);
                Slot::Text { start: self.texts.len() - text.len(), length: text.len() as u32 }
            }
            Datum::Number(number) => {
                match Scaled::of(&number).map(|own| (own.mantissa.try_into(), own.scale)) {
                    Some((Ok(mantissa), scale)) => Slot::Short { mantissa, scale },
                    _ => {
                        self.long.push(number);
                        Slot::Long(self.long.len() - 1)
                    }
                }
            }
        };
        self.slots.push(slot);
    }

    /// Adds the elements of a list as rows that follow each other, and returns the first.
    pub fn push_elements(&mut self, elements: Vec<Datum>) -> Option<u32> {
        let ids = self.next.len() as u32..(self.next.len() + elements.len()) as u32;
        self.next.extend(ids.clone().map(|id| if id + 1 == ids.end { NONE } else { id + 1 }));
        elements.into_iter().for_each(|element| self.push(element));
        ids.min()
    }

    pub fn rows(&self) -> usize {
        self.slots.len() / self.width.max(1)
    }

    #[inline(always)]
    pub fn slot(&self, id: u32, column: usize) -> Slot {
        let slot = self.slots.get(id as usize * self.width + column);
        slot.filter(|_| column < self.width).copied().unwrap_or(Slot::Null)
    }

    #[inline(always)]
    pub fn text(&self, start: usize, length: u32) -> &[u8] {
        &self.texts[start..][..length as usize]
    }

    pub fn long(&self, index: usize) -> &Decimal {
        &self.long[index]
    }

    #[inline(always)]
    pub fn next(&self, id: u32) -> Option<u32> {
        self.next.get(id as usize).copied().filter(|&next| next != NONE)
    }
}

/// For each row of the batch, the row of a side that it is currently paired with.
pub struct Paired {
    pub side: Arc<Side>,
    /// The rows of the batch that have a partner.
    pub rows: RowSet,
    pub ids: [u32; ROWS],
}

impl Default for Paired {
    fn default() -> Self {
        Self { side: Arc::default(), rows: RowSet::EMPTY, ids: [0; _] }
    }
}

/// The rows that a join looks up.
pub struct Lookup {
    pub side: Arc<Side>,
    hasher: KeyHasher,
    keys: Vec<u8>,
    index: HashTable<Chain>,
}

/// The linked rows of one key. `start` and `length` locate the key in `Lookup::keys`. The alignment keeps a chain
/// within one cache line.
#[repr(align(32))]
struct Chain {
    /// The first bytes of the key, padded with zeros. Most keys have no more.
    head: u128,
    start: u32,
    length: u32,
    first: u32,
    last: u32,
}

impl Chain {
    #[inline(always)]
    fn key<'a>(&self, keys: &'a [u8]) -> &'a [u8] {
        &keys[self.start as usize..][..self.length as usize]
    }
}

const HEAD_BYTES: usize = size_of::<u128>();

fn padded(key: &[u8]) -> [u8; HEAD_BYTES] {
    std::array::from_fn(|index| key.get(index).copied().unwrap_or(0))
}

#[inline(always)]
fn head_of(bytes: &[u8; HEAD_BYTES], length: usize) -> u128 {
    u128::from_le_bytes(*bytes) & !u128::MAX.unbounded_shl(8 * length.min(HEAD_BYTES) as u32)
}

impl Lookup {
    fn new(width: usize, bytes: &[u8], hasher: KeyHasher) -> Self {
        let (mut side, mut keys) = (Side { width, ..Side::default() }, Vec::new());
        let mut index = HashTable::<Chain>::new();
        for (id, (key, row)) in (0..).zip(records(bytes)) {
            cells(row)
                .chain(std::iter::repeat(Cell::Null))
                .take(width)
                .for_each(|cell| side.push(cell.datum()));
            side.next.push(NONE);
            let hash = hasher.hash(key);
            if let Some(chain) = index.find_mut(hash, |chain| chain.key(&keys) == key) {
                side.next[std::mem::replace(&mut chain.last, id) as usize] = id;
                continue;
            }
            let chain = Chain {
                head: head_of(&padded(key), key.len()),
                start: keys.len() as u32,
                length: key.len() as u32,
                first: id,
                last: id,
            };
            keys.extend_from_slice(key);
            index.insert_unique(hash, chain, |chain| hasher.hash(chain.key(&keys)));
        }
        // Most keys are unique, and then no row need ask for its next.
        if side.next.iter().all(|&next| next == NONE) {
            side.next = Vec::new();
        }
        Self { side: side.into(), hasher, keys, index }
    }

    /// Gives each row its first partner, and returns those that have one.
    pub fn find(&self, keys: Cells, rows: RowSet, ids: &mut [u32; ROWS]) -> RowSet {
        let mut hashes = [0; ROWS];
        self.hasher.hash_all(keys, rows, &mut hashes);
        // First prefetch the likely chain of each row. Matching by hash tag alone reads no chain, so the cache misses
        // of all rows overlap.
        let rows = rows.filter(|row| {
            let likely = self.index.find(hashes[row], |_| true);
            likely.map(|chain| prefetch_index(std::slice::from_ref(chain), 0)).is_some()
        });
        rows.filter(|row| {
            let (length, head) = (keys.length(row), head_of(keys.head(row), keys.length(row)));
            let is_it = |chain: &Chain| {
                (chain.head, chain.length as usize) == (head, length)
                    && (length <= HEAD_BYTES || chain.key(&self.keys) == keys.get(row))
            };
            let Some(chain) = self.index.find(hashes[row], is_it) else { return false };
            ids[row] = chain.first;
            prefetch_index(&self.side.slots, chain.first as usize * self.side.width);
            true
        })
    }
}

/// The lookup tables of a plan's joins. The first thread that needs them builds them for all threads.
#[derive(Default)]
pub struct Lookups(OnceLock<Vec<Option<Arc<Lookup>>>>);

impl Lookups {
    pub fn of(&self, plan: &Plan, hasher: KeyHasher) -> &[Option<Arc<Lookup>>] {
        let lookup = |partners: &Partners| match partners {
            Partners::Rows { width, records, .. } => {
                Some(Lookup::new(*width, records, hasher).into())
            }
            Partners::Elements(_) => None,
        };
        self.0.get_or_init(|| plan.joins.iter().map(|join| lookup(&join.partners)).collect())
    }
}

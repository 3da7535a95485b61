//! Rows on their way into the general table, column by column.
//!
//! They go in stage by stage, so that each loop is short and the cache misses of many rows overlap.

use brc_common::{Decimal, Extras, Fixed, Groups, LOOKUP_BATCH, key};

use super::Cell;
use super::spill::Spill;

pub const BATCH_ROWS: usize = LOOKUP_BATCH;
/// With more groups than this, rows are spilled while there is room.
pub const CACHED_GROUPS: usize = if cfg!(any(test, fuzzing)) { 20 } else { 1 << 16 };

/// Some of a batch's rows, with a bit for each. It yields them in order.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RowSet(pub u64);

const _: () = assert!(BATCH_ROWS == u64::BITS as usize);

impl RowSet {
    /// The rows before `end`.
    #[inline(always)]
    pub fn before(end: usize) -> Self {
        Self(!u64::MAX.unbounded_shl(end as u32))
    }

    #[inline(always)]
    pub fn insert(&mut self, row: usize) {
        self.0 |= 1 << row;
    }

    #[inline(always)]
    pub fn remove(&mut self, row: usize) {
        self.0 &= !(1 << row);
    }

    #[inline(always)]
    pub fn contains(self, row: usize) -> bool {
        self.0 >> row & 1 == 1
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// One past the last row.
    #[inline(always)]
    pub fn end(self) -> usize {
        BATCH_ROWS - self.0.leading_zeros() as usize
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.0.count_ones() as usize
    }
}

impl Iterator for RowSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let row = std::num::NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(row as usize)
    }
}

/// The numbers of one column. A row that has none is missing its value.
#[derive(Clone)]
pub struct Values {
    pub mantissas: [i64; BATCH_ROWS],
    pub scales: [u8; BATCH_ROWS],
    /// The rows whose values are in the arrays above.
    pub narrow: RowSet,
    pub wide: Vec<(usize, Decimal)>,
}

impl Default for Values {
    fn default() -> Self {
        Self { mantissas: [0; _], scales: [0; _], narrow: RowSet(0), wide: Vec::new() }
    }
}

impl Values {
    #[inline(always)]
    pub fn fixed(&self, row: usize) -> Fixed {
        Fixed { mantissa: self.mantissas[row], scale: self.scales[row] }
    }

    #[inline(always)]
    pub fn set_fixed(&mut self, row: usize, value: Fixed) {
        (self.mantissas[row], self.scales[row]) = (value.mantissa, value.scale);
        self.narrow.insert(row);
    }

    pub fn set(&mut self, row: usize, value: Decimal) {
        match value.to_fixed() {
            Some(fixed) => self.set_fixed(row, fixed),
            None => self.wide.push((row, value)),
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.narrow = RowSet(0);
        self.wide.clear();
    }
}

/// The keys of a batch's rows, in their order.
pub struct Keys {
    /// Longer than what is used, so that cells are copied and read whole words at a time.
    bytes: Vec<u8>,
    used: usize,
    /// Key `i` lies between bounds `i` and `i + 1`.
    bounds: [usize; BATCH_ROWS + 1],
    count: usize,
}

impl Keys {
    const USUAL_CELL: usize = 32;

    #[inline(always)]
    pub fn push_cell(&mut self, cell: Cell, is_last: bool) {
        let (mut at, most) = (self.used, key::MAX_LENGTH_BYTES + cell.length() + Self::USUAL_CELL);
        if self.bytes.len() < at + most {
            self.grow(at + most);
        }
        if !is_last {
            at += key::write_length(&mut self.bytes[at..], cell.length());
        }
        cell.copy_to::<{ Self::USUAL_CELL }>(&mut self.bytes[at..]);
        self.used = at + cell.length();
    }

    #[cold]
    fn grow(&mut self, length: usize) {
        self.bytes.resize(length, 0);
    }

    #[inline(always)]
    pub fn end_key(&mut self) {
        self.count += 1;
        self.bounds[self.count] = self.used;
    }

    /// Forgets the cells since the last key ended.
    #[cold]
    pub fn abandon_key(&mut self) {
        self.used = self.bounds[self.count];
    }

    #[inline(always)]
    fn get(&self, index: usize) -> Cell<'_> {
        let start = self.bounds[index];
        Cell::within(&self.bytes[start..], self.bounds[index + 1] - start)
    }
}

pub struct Batch {
    /// The rows that count.
    pub rows: RowSet,
    /// Those whose group is in `ids` already. Each of the others has a key.
    pub grouped: RowSet,
    pub ids: [u32; BATCH_ROWS],
    pub keys: Keys,
    pub values: Vec<Values>,
}

impl Batch {
    pub fn new(fields: usize) -> Self {
        let keys = Keys { bytes: Vec::new(), used: 0, bounds: [0; _], count: 0 };
        Self {
            rows: RowSet(0),
            grouped: RowSet(0),
            ids: [0; _],
            keys,
            values: vec![Values::default(); fields],
        }
    }

    /// The row that is being filled, when rows come one at a time.
    #[inline(always)]
    pub fn next_row(&self) -> usize {
        self.keys.count % BATCH_ROWS
    }

    /// Ends that row, and returns whether the batch is full.
    #[inline(always)]
    pub fn end_row(&mut self) -> bool {
        self.rows.insert(self.next_row());
        self.keys.end_key();
        self.keys.count == BATCH_ROWS
    }

    /// Forgets what that row has been given.
    #[cold]
    pub fn abandon_row(&mut self) {
        let row = self.next_row();
        self.keys.abandon_key();
        for values in &mut self.values {
            values.narrow.remove(row);
            values.wide.pop_if(|(wide, _)| *wide == row);
        }
    }

    /// Moves the rows into their groups, whose ids it leaves behind, or into `spill`.
    #[inline(always)]
    pub fn flush(&mut self, groups: &mut Groups, extras: Extras, spill: Option<&mut Spill>) {
        if !self.rows.without(self.grouped).is_empty() {
            self.look_up(groups, spill);
        }
        let (rows, ids) = (self.rows, &self.ids);
        groups.count_rows(rows.map(|row| ids[row]));
        for (field, values) in self.values.iter().enumerate() {
            let narrow = values.narrow.and(rows).map(|row| (ids[row], values.fixed(row)));
            groups.add_values(field, extras, narrow);
            for (row, value) in values.wide.iter().filter(|(row, _)| rows.contains(*row)) {
                groups.add_wide(field, extras, ids[*row], value);
            }
        }
        self.clear();
    }

    /// Finds the group of each key, or else spills its row.
    fn look_up(&mut self, groups: &mut Groups, spill: Option<&mut Spill>) {
        let (keys, rows) = (&self.keys, self.rows.without(self.grouped));
        let mut hashes = [0; BATCH_ROWS];
        let hashes = &mut hashes[..rows.size()];
        for (index, hash) in hashes.iter_mut().enumerate() {
            *hash = groups.hasher().hash(keys.get(index).text());
        }
        let mut first = 0;
        if let Some(spill) =
            spill.filter(|_| groups.len() > CACHED_GROUPS && Spill::suits(&self.values))
        {
            hashes.iter().for_each(|&hash| spill.prefetch(hash));
            let mut end = BATCH_ROWS;
            for row in rows {
                if !spill.push(hashes[first], keys.get(first), &self.values, row) {
                    end = row;
                    break;
                }
                first += 1;
            }
            self.rows = self.rows.without(rows.and(RowSet::before(end)));
        }
        let found = groups.look_up(&hashes[first..], |index| keys.get(first + index).text());
        for (row, id) in rows.and(self.rows).zip(found) {
            self.ids[row] = id;
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        (self.rows, self.grouped, self.keys.count) = (RowSet(0), RowSet(0), 0);
        self.keys.used = 0;
        self.values.iter_mut().for_each(Values::clear);
    }
}

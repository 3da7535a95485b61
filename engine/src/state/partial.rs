//! Partial statistics: some groups of one range, column by column, as they travel.

use brc_common::text::key;

use crate::aggregate::{Columns, GroupLayout, Integers};

/// What a byte of a blob weighs in [`Partial::bytes`], as it stands for more than that in memory.
pub const BLOB_WEIGHT: usize = 4;

/// Groups of one range. A key may come again in another partial of the same range.
///
/// A group has no rows only if it carries on one that was too large for an earlier partial.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Partial {
    /// Every key, end to end.
    pub keys: Vec<u8>,
    pub key_lengths: Integers,
    pub rows: Integers,
    /// One for each kind in the plan's [`GroupLayout`].
    pub accumulated: Vec<Columns>,
}

impl Partial {
    pub fn groups(&self) -> usize {
        self.rows.count()
    }

    pub fn row_counts(&self) -> impl Iterator<Item = u64> {
        self.rows.iter().map(|rows| rows as u64)
    }

    pub fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.key_lengths
            .iter()
            .scan(self.keys.as_slice(), |rest, length| rest.split_off(..length as usize))
    }

    /// Roughly what it takes in memory or on the wire, if all its numbers are large.
    #[inline]
    pub fn bytes(&self) -> usize {
        let (groups, weigh) =
            (self.groups(), |columns: &Columns| columns.blobs.len() * BLOB_WEIGHT);
        let accumulated = self
            .accumulated
            .iter()
            .map(|columns| groups * 5 * columns.integers.len() + weigh(columns));
        self.keys.len() + groups * 2 * size_of::<i64>() + accumulated.sum::<usize>()
    }

    /// Splits the partial: group `i` goes to lane `lanes[i]`. Returns each lane that got any groups, with its partial.
    pub fn split(self, lanes: &[u8]) -> Vec<(u8, Self)> {
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return lanes.first().map(|&lane| (lane, self)).into_iter().collect();
        }
        let mut parts = vec![None; 1 << u8::BITS];
        for (index, (key, &lane)) in self.keys().zip(lanes).enumerate() {
            let part: &mut Self = parts[usize::from(lane)].get_or_insert_with(|| {
                let empty = |columns: &Columns| Columns::new(columns.integers.len(), 0);
                Self {
                    accumulated: self.accumulated.iter().map(empty).collect(),
                    ..Self::default()
                }
            });
            part.keys.extend_from_slice(key);
            part.key_lengths.push(key.len() as i64);
            part.rows.push(self.rows.get(index));
            for (ours, theirs) in self.accumulated.iter().zip(&mut part.accumulated) {
                theirs
                    .integers
                    .iter_mut()
                    .zip(&ours.integers)
                    .for_each(|(theirs, ours)| theirs.push(ours.get(index)));
                theirs.blobs.extend_from_slice(ours.blob(index).rest());
                theirs.end_group();
            }
        }
        (0..=u8::MAX).zip(parts).filter_map(|(lane, part)| Some((lane, part?))).collect()
    }

    /// Gives new numbers to the files that its rows came from. It must have passed its check.
    pub fn renumber(&mut self, schema: &GroupLayout, file: &dyn Fn(u64) -> u64) {
        let (groups, kinds) = (self.groups(), schema.kinds.iter().zip(schema.accumulators()));
        for (columns, ((_, kind), accumulator)) in self.accumulated.iter_mut().zip(kinds) {
            if kind.needs_places() {
                let mut out = Columns::new(0, groups);
                for index in 0..groups {
                    accumulator.renumber(columns.blob(index), file, &mut out);
                    out.end_group();
                }
                (columns.ends, columns.blobs) = (out.ends, out.blobs);
            }
        }
    }

    /// Checks a partial that came from elsewhere, so that merging it cannot panic.
    pub fn check(&self, schema: &GroupLayout) -> Result<(), &'static str> {
        let add = |sum: usize, length| sum.checked_add(usize::try_from(length).ok()?);
        if self.key_lengths.count() != self.groups()
            || self.key_lengths.iter().try_fold(0, add) != Some(self.keys.len())
        {
            return Err("keys that do not match their lengths");
        }
        let has_whole_keys = match schema.plan.keys.len() {
            0 => self.keys.is_empty(),
            1 => true,
            columns => self.keys().all(|key| key::cells(key, columns).count() == columns),
        };
        if !has_whole_keys {
            return Err("a key with the wrong number of cells");
        }
        if self.accumulated.len() != schema.kinds.len() {
            return Err("the wrong number of statistics");
        }
        if self.row_counts().any(|rows| rows == 0)
            && self.accumulated.iter().all(|columns| columns.blobs.is_empty())
        {
            return Err("a group without rows");
        }
        for (accumulator, columns) in schema.accumulators().iter().zip(&self.accumulated) {
            if !columns.has_shape(accumulator.integers(), self.groups()) {
                return Err("columns of different lengths");
            }
            if !accumulator.accepts_all(columns, &self.rows) {
                return Err("statistics that contradict each other");
            }
        }
        Ok(())
    }
}

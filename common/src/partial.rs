//! Partial statistics: some groups of one range, column by column, as they travel.

use crate::{Fixed, Narrow, Summary, Wide};

/// A column that leaves out repeats of its last value, so a uniform column costs nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trimmed<T>(pub Vec<T>);

impl<T: Copy + Default + PartialEq> Trimmed<T> {
    #[inline]
    pub fn get(&self, index: usize) -> T {
        self.0.get(index).or(self.0.last()).copied().unwrap_or_default()
    }

    /// Sets the next value. Indexes only go up.
    #[inline]
    fn set(&mut self, index: usize, value: T) {
        let last = self.get(index);
        if value != last {
            self.0.resize(index, last);
            self.0.push(value);
        }
    }
}

/// The statistics of one value column, with an entry for each group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldColumns {
    /// Rows that had no value.
    pub missing: Trimmed<u64>,
    pub scale: Trimmed<u32>,
    pub sum: Vec<i64>,
    pub min: Vec<i64>,
    pub max: Vec<i64>,
    /// What did not fit in the columns above, by ascending group index.
    pub wide: Vec<(u32, Wide)>,
}

impl FieldColumns {
    #[inline]
    pub(crate) fn push(&mut self, rows: u64, summary: Summary) {
        let index = self.sum.len();
        self.missing.set(index, rows - summary.count);
        self.scale.set(index, summary.narrow.scale.into());
        self.sum.push(summary.narrow.sum);
        self.min.push(summary.narrow.min);
        self.max.push(summary.narrow.max);
        if let Some(wide) = summary.wide {
            self.wide.push((index as u32, *wide));
        }
    }

    #[inline]
    pub(crate) fn merge_into(&self, index: usize, rows: u64, summary: &mut Summary) {
        summary.add_narrow(rows - self.missing.get(index), self.narrow(index));
        if let Some(wide) = self.wide(index) {
            summary.spill(wide);
        }
    }

    #[inline]
    fn narrow(&self, index: usize) -> Narrow {
        Narrow {
            sum: self.sum[index],
            min: self.min[index],
            max: self.max[index],
            scale: self.scale.get(index) as u8,
        }
    }

    #[inline]
    fn wide(&self, index: usize) -> Option<&Wide> {
        let found = self.wide.binary_search_by_key(&index, |(index, _)| *index as usize).ok()?;
        Some(&self.wide[found].1)
    }

    fn check(&self, rows: &[u64]) -> Result<(), &'static str> {
        if [&self.sum, &self.min, &self.max].iter().any(|column| column.len() != rows.len()) {
            return Err("columns of different lengths");
        }
        if self.scale.0.iter().any(|&scale| scale > Fixed::MAX_SCALE.into()) {
            return Err("a scale out of range");
        }
        let in_order = self.wide.is_sorted_by(|a, b| a.0 < b.0);
        if !in_order || self.wide.last().is_some_and(|(index, _)| *index as usize >= rows.len()) {
            return Err("wide statistics out of place");
        }
        let is_consistent = |(index, &rows): (usize, &u64)| {
            let (missing, no_values) = (self.missing.get(index), self.narrow(index).is_empty());
            missing <= rows && (missing == rows) == (no_values && self.wide(index).is_none())
        };
        if rows.iter().enumerate().all(is_consistent) {
            Ok(())
        } else {
            Err("counts that contradict their values")
        }
    }
}

/// Groups of one range. A key may come again in another partial of the same range.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Partial {
    /// Every key, end to end.
    pub keys: Vec<u8>,
    pub key_lengths: Vec<u32>,
    pub rows: Vec<u64>,
    pub fields: Vec<FieldColumns>,
}

impl Partial {
    pub(crate) fn with_capacity(groups: usize, fields: usize) -> Self {
        let column = || Vec::with_capacity(groups);
        let field =
            |_| FieldColumns { sum: column(), min: column(), max: column(), ..Default::default() };
        Self {
            keys: Vec::with_capacity(groups * 12),
            key_lengths: Vec::with_capacity(groups),
            rows: Vec::with_capacity(groups),
            fields: (0..fields).map(field).collect(),
        }
    }

    pub fn groups(&self) -> usize {
        self.rows.len()
    }

    pub fn keys(&self) -> impl Iterator<Item = &[u8]> {
        self.key_lengths
            .iter()
            .scan(self.keys.as_slice(), |rest, &length| rest.split_off(..length as usize))
    }

    /// Roughly what it takes in memory, and no less than it takes on the wire.
    #[inline]
    pub fn bytes(&self) -> usize {
        const WIDE_BYTES: usize = 1500;
        let fields =
            self.fields.iter().map(|field| field.sum.len() * 24 + field.wide.len() * WIDE_BYTES);
        self.keys.len() + self.rows.len() * 12 + fields.sum::<usize>()
    }

    /// Checks a partial that came from elsewhere, so that merging it cannot panic.
    pub fn check(&self, fields: usize) -> Result<(), &'static str> {
        let key_bytes: u64 = self.key_lengths.iter().copied().map(u64::from).sum();
        if self.key_lengths.len() != self.rows.len() || key_bytes != self.keys.len() as u64 {
            return Err("keys that do not match their lengths");
        }
        if self.fields.len() != fields {
            return Err("the wrong number of value columns");
        }
        if self.rows.contains(&0) {
            return Err("a group without rows");
        }
        self.fields.iter().try_for_each(|field| field.check(&self.rows))
    }
}

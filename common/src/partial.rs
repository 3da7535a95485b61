//! Partial statistics: some groups of one range, column by column, as they travel.

use crate::summary::Counts;
use crate::{Decimal, Fixed, Integers, Narrow, Summary, Wide};

/// No less than a decimal of any legal size takes on the wire, three times over.
const WIDE_BYTES: usize = 1500;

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
    pub sum: Integers,
    pub min: Integers,
    pub max: Integers,
    /// What did not fit in the columns above, by ascending group index.
    pub wide: Vec<(u32, Wide)>,
    /// Sums of squares. Zeros at the end are left out.
    pub squares: Vec<Decimal>,
    pub counts: CountColumns,
}

/// How often values occur, with an entry for each distinct value of each group, by ascending group index.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CountColumns {
    pub group: Vec<u32>,
    pub mantissa: Vec<i64>,
    pub scale: Trimmed<u32>,
    pub count: Vec<u64>,
    /// The same for values that do not fit in the columns above.
    pub wide: Vec<(u32, Decimal, u64)>,
}

impl CountColumns {
    fn push(&mut self, group: usize, value: Fixed, count: u64) {
        self.scale.set(self.group.len(), value.scale.into());
        self.group.push(group as u32);
        self.mantissa.push(value.mantissa);
        self.count.push(count);
    }

    fn bytes(&self) -> usize {
        self.group.len() * 24 + self.wide.len() * WIDE_BYTES
    }

    fn merge_into(&self, group: u32, summary: &mut Summary) {
        let first = self.group.partition_point(|&other| other < group);
        for at in (first..self.group.len()).take_while(|&at| self.group[at] == group) {
            let value = Fixed { mantissa: self.mantissa[at], scale: self.scale.get(at) as u8 };
            summary.counts().add_fixed(value, self.count[at]);
        }
        let wide = &self.wide[self.wide.partition_point(|other| other.0 < group)..];
        for (_, value, count) in wide.iter().take_while(|other| other.0 == group) {
            summary.counts().add(value, *count);
        }
    }

    fn is_valid(&self, groups: usize) -> bool {
        let narrow = || self.group.iter().copied().zip(self.count.iter().copied());
        let wide = || self.wide.iter().map(|(group, _, count)| (*group, *count));
        let is_in_range =
            |(group, count)| (group as usize) < groups && (1..=Counts::MAX).contains(&count);
        [self.mantissa.len(), self.count.len()] == [self.group.len(); 2]
            && self.group.is_sorted()
            && wide().is_sorted_by_key(|(group, _)| group)
            && narrow().chain(wide()).all(is_in_range)
    }
}

impl FieldColumns {
    /// Takes all but the counts of distinct values, which may need several partials.
    #[inline]
    fn push(&mut self, rows: u64, summary: &Summary) {
        let index = self.sum.count();
        self.missing.set(index, rows - summary.count);
        self.scale.set(index, summary.narrow.scale.into());
        self.sum.push(summary.narrow.sum);
        self.min.push(summary.narrow.min);
        self.max.push(summary.narrow.max);
        let Some(more) = &summary.more else { return };
        self.wide.extend(more.wide.as_deref().map(|wide| (index as u32, wide.clone())));
        let (squares, zero) = (more.squares.finish(), Decimal::from(0));
        if squares != zero {
            self.squares.resize(index, zero);
            self.squares.push(squares);
        }
    }

    #[inline]
    pub(crate) fn merge_into(&self, index: usize, rows: u64, summary: &mut Summary) {
        summary.add_narrow(rows - self.missing.get(index), self.narrow(index));
        if let Some(wide) = self.wide(index) {
            summary.spill(wide);
        }
        if let Some(squares) = self.squares.get(index) {
            summary.more().squares.merge(squares);
        }
        if self.counts.bytes() > 0 {
            self.counts.merge_into(index as u32, summary);
        }
    }

    #[inline]
    fn narrow(&self, index: usize) -> Narrow {
        Narrow {
            sum: self.sum.get(index),
            min: self.min.get(index),
            max: self.max.get(index),
            scale: self.scale.get(index) as u8,
        }
    }

    #[inline]
    fn wide(&self, index: usize) -> Option<&Wide> {
        let found = self.wide.binary_search_by_key(&index, |(index, _)| *index as usize).ok()?;
        Some(&self.wide[found].1)
    }

    fn check(&self, partial: &Partial) -> Result<(), &'static str> {
        let groups = partial.groups();
        if [&self.sum, &self.min, &self.max].iter().any(|column| column.count() != groups) {
            return Err("columns of different lengths");
        }
        if self
            .scale
            .0
            .iter()
            .chain(&self.counts.scale.0)
            .any(|&scale| scale > Fixed::MAX_SCALE.into())
        {
            return Err("a scale out of range");
        }
        let in_order = self.wide.is_sorted_by(|a, b| a.0 < b.0);
        if !in_order || self.wide.last().is_some_and(|(index, _)| *index as usize >= groups) {
            return Err("wide statistics out of place");
        }
        if self.squares.len() > groups || !self.counts.is_valid(groups) {
            return Err("squares or counts of values out of place");
        }
        let is_consistent = |(index, rows): (usize, u64)| {
            let (missing, no_values) = (self.missing.get(index), self.narrow(index).is_empty());
            missing <= rows && (missing == rows) == (no_values && self.wide(index).is_none())
        };
        if partial.row_counts().enumerate().all(is_consistent) {
            Ok(())
        } else {
            Err("counts that contradict their values")
        }
    }
}

/// Groups of one range. A key may come again in another partial of the same range.
///
/// A group has no rows only if it carries on the counts of values of one in an earlier partial.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Partial {
    /// Every key, end to end.
    pub keys: Vec<u8>,
    pub key_lengths: Integers,
    pub rows: Integers,
    pub fields: Vec<FieldColumns>,
}

impl Partial {
    pub(crate) fn with_capacity(groups: usize, fields: usize) -> Self {
        let column = || Integers::with_capacity(groups);
        let field =
            |_| FieldColumns { sum: column(), min: column(), max: column(), ..Default::default() };
        Self {
            keys: Vec::with_capacity(groups * 12),
            key_lengths: column(),
            rows: column(),
            fields: (0..fields).map(field).collect(),
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, key: &[u8], rows: u64, summaries: &[Summary]) {
        self.keys.extend_from_slice(key);
        self.key_lengths.push(key.len() as i64);
        self.rows.push(rows as i64);
        self.fields
            .iter_mut()
            .zip(summaries)
            .for_each(|(field, summary)| field.push(rows, summary));
    }

    /// Adds the counts of values of the last group, which is `key`. Whenever they fill `room`, `self` goes to `full`.
    pub(crate) fn push_counts(
        &mut self,
        key: &[u8],
        summaries: &[Summary],
        room: usize,
        full: &mut Vec<Self>,
    ) {
        let mut used = 0;
        for (field, summary) in summaries.iter().enumerate() {
            let Some(counts) = summary.more.as_ref().and_then(|more| more.counts.as_ref()) else {
                continue;
            };
            let mut push = |entry: &dyn Fn(&mut CountColumns, usize)| {
                if used >= room {
                    full.push(std::mem::replace(self, Self::with_capacity(1, summaries.len())));
                    self.push(key, 0, &vec![Summary::default(); summaries.len()]);
                    used = 0;
                }
                let columns = &mut self.fields[field].counts;
                let before = columns.bytes();
                entry(columns, self.rows.count() - 1);
                used += columns.bytes() - before;
            };
            for (value, count) in counts.narrow() {
                push(&|columns, group| columns.push(group, value, count));
            }
            for (value, count) in counts.wide() {
                push(&|columns, group| columns.wide.push((group as u32, value.clone(), count)));
            }
        }
    }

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
        let fields = self.fields.iter().map(|field| {
            field.sum.count() * 24
                + field.wide.len() * WIDE_BYTES
                + field.squares.len() * size_of::<Decimal>()
                + field.counts.bytes()
        });
        self.keys.len() + self.groups() * 2 * size_of::<i64>() + fields.sum::<usize>()
    }

    /// Checks a partial that came from elsewhere, so that merging it cannot panic.
    pub fn check(&self, fields: usize) -> Result<(), &'static str> {
        let add = |sum: usize, length| sum.checked_add(usize::try_from(length).ok()?);
        let key_bytes = self.key_lengths.iter().try_fold(0, add);
        if self.key_lengths.count() != self.groups() || key_bytes != Some(self.keys.len()) {
            return Err("keys that do not match their lengths");
        }
        if self.fields.len() != fields {
            return Err("the wrong number of value columns");
        }
        if self.row_counts().any(|rows| rows == 0)
            && self.fields.iter().all(|field| field.counts.bytes() == 0)
        {
            return Err("a group without rows");
        }
        self.fields.iter().try_for_each(|field| field.check(self))
    }
}

//! Where a question's columns are in one file.

use super::bucket::Bucket;
use super::columns::Key;
use super::condition::Filter;
use crate::layout::Column;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub keys: Vec<Key>,
    pub values: Vec<Column>,
    pub filters: Vec<Filter>,
    /// Those of a statement, which has none of the above.
    pub wanted: Vec<Column>,
}

impl Selection {
    /// Every column that is read. One may come several times.
    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        let tested = self.filters.iter().map(|filter| &filter.column);
        self.keys
            .iter()
            .map(|key| &key.column)
            .chain(&self.values)
            .chain(tested)
            .chain(&self.wanted)
    }

    /// The place of the first filter's column among [`Self::columns`].
    pub fn first_tested(&self) -> usize {
        self.keys.len() + self.values.len()
    }

    /// The places of the keys that have buckets of times, or else those that have bins of numbers.
    pub fn bucketed(&self, of_times: bool) -> impl Iterator<Item = usize> {
        let is_meant = move |bucket: &Bucket| bucket.is_of_times() == of_times;
        (0..self.keys.len())
            .filter(move |&place| self.keys[place].bucket.as_ref().is_some_and(is_meant))
    }

    /// The fields that a row needs to have all of these columns.
    pub fn width(&self) -> usize {
        let own = self.columns().filter(|column| !column.is_outside());
        own.map(|column| column.index + 1).max().unwrap_or(1)
    }

    /// Whether both ask the same, wherever their columns are.
    pub fn asks_as(&self, other: &Self) -> bool {
        let test = |filter: &Filter| (filter.comparison, filter.operand.clone(), filter.is_quoted);
        self.keys.iter().map(|key| &key.bucket).eq(other.keys.iter().map(|key| &key.bucket))
            && self.values.len() == other.values.len()
            && self.filters.iter().map(test).eq(other.filters.iter().map(test))
    }
}

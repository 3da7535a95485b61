//! What every kind of statistic provides.

use std::any::Any;

use brc_common::Value;
use brc_common::plan::Function;

use super::columns::{Blob, Columns};
use crate::batch::{Places, ROWS, RowSet, Vector};
use crate::simd::Kernel;

/// Rows of a batch, with their groups.
pub struct Update<'a> {
    pub kernel: Kernel,
    pub rows: RowSet,
    pub groups: &'a [u32; ROWS],
    pub places: Places<'a>,
    /// The call's second argument, if it has one.
    pub second: Option<Vector<'a>>,
}

/// Finishes another function of the same argument, for the same group.
pub type Sibling<'a> = &'a dyn Fn(Function) -> Option<Value>;

/// The running state of a statistic of one argument, for all groups of a table. The result must not
/// depend on the order of rows or merges.
pub trait Accumulator: Any + Send + Sync {
    /// Adds empty groups until there are `groups` in all.
    fn grow(&mut self, groups: usize);

    /// Forgets every group.
    fn clear(&mut self);

    fn update(&mut self, update: &Update, values: Vector);

    /// Ends a series of updates. It is called before any group is exported.
    fn settle(&mut self) {}

    /// How many integers it exports for each group.
    fn integers(&self) -> usize {
        0
    }

    /// Moves a group to `out`, or as much of it as fills about `room` bytes there. Returns whether some is left.
    fn export(&mut self, group: u32, out: &mut Columns, room: usize) -> bool;

    /// A fast path for `export`: copies a range of groups a column at a time, and leaves them in the accumulator.
    /// Returns `None` unless the groups consist of integers only, with no blob.
    fn export_run(&self, _groups: std::ops::Range<usize>) -> Option<Columns> {
        None
    }

    /// Whether `accepts` holds for every entry of `columns`. `rows` has the row count of each entry's group.
    fn accepts_all(&self, columns: &Columns, rows: &super::Integers) -> bool {
        rows.iter().enumerate().all(|(index, rows)| self.accepts(columns, index, rows as u64))
    }

    /// Validates entry `index` of `columns`, which came from a worker or a file: whether it is safe to merge as the
    /// state of a group of `rows` rows.
    fn accepts(&self, columns: &Columns, index: usize, rows: u64) -> bool;

    /// Merges consecutive entries, from `first` on, into `groups`.
    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]);

    /// Copies a validated blob to `out`, and maps the file number of each place in it through `file`.
    fn renumber(&self, blob: Blob, _file: &dyn Fn(u64) -> u64, out: &mut Columns) {
        out.blobs.extend_from_slice(blob.rest());
    }

    /// The value of `function` for a group, or `None` if the group has too few values.
    fn finish(&self, function: Function, group: u32, sibling: Sibling) -> Option<Value>;

    /// Whether a fully merged group is consistent with the other statistics of the same argument, such as its count.
    fn is_whole(&self, _group: u32, _sibling: Sibling) -> bool {
        true
    }

    /// Starts to bring a group into the cache.
    fn prefetch(&self, _group: u32) {}

    /// Prefetches the groups of all `rows` together, so that their cache misses overlap.
    fn prefetch_all(&self, rows: RowSet, groups: &[u32; ROWS]) {
        rows.each(
            #[inline(always)]
            |row| self.prefetch(groups[row]),
        );
    }

    /// The memory in use, for the memory limit.
    fn bytes(&self) -> usize;
}

/// Optional extra state for each group. It is allocated on demand, because most groups never need it.
pub struct Sparse<T> {
    parts: Vec<Option<Box<T>>>,
    count: usize,
}

impl<T> Default for Sparse<T> {
    fn default() -> Self {
        Self { parts: Vec::new(), count: 0 }
    }
}

impl<T: Default> Sparse<T> {
    #[inline(always)]
    pub fn get(&self, group: u32) -> Option<&T> {
        self.parts.get(group as usize)?.as_deref()
    }

    #[inline(always)]
    pub fn make(&mut self, group: u32) -> &mut T {
        if self.get(group).is_none() {
            self.insert(group as usize);
        }
        self.parts[group as usize].as_mut().expect("it was just made")
    }

    #[cold]
    fn insert(&mut self, group: usize) {
        self.parts.resize_with(self.parts.len().max(group + 1), || None);
        (self.parts[group], self.count) = (Some(Box::default()), self.count + 1);
    }

    #[inline]
    pub fn take(&mut self, group: u32) -> Option<Box<T>> {
        self.parts.get_mut(group as usize)?.take().inspect(|_| self.count -= 1)
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.parts[..]) + self.count * size_of::<T>()
    }
}

//! Turns records into sorted runs, as many at a time as its room holds.

use std::sync::Arc;

use brc_common::Failure;
use brc_common::table::records::{
    Entry, in_order, key_of, read_record, shared_length, sort, write_record,
};
use brc_engine::finish::RowSorter;
use brc_source::spill::Store;

use super::run::{Run, RunWriter};

/// When only the first few records are wanted, so many are gathered before the others are dropped.
const LEAST_TO_PRUNE: usize = 1 << 10;

pub struct Sorter<'a> {
    store: &'a Arc<Store>,
    room: usize,
    wanted: usize,
    records: Vec<u8>,
    entries: Vec<Entry>,
    /// No record with a greater key is wanted.
    bound: Option<Vec<u8>>,
    runs: Vec<Run>,
}

impl<'a> Sorter<'a> {
    /// The runs will contain at least the `wanted` smallest records. Any others may be dropped.
    pub fn new(store: &'a Arc<Store>, room: usize, wanted: usize) -> Self {
        Self {
            store,
            room,
            wanted,
            records: Vec::new(),
            entries: Vec::new(),
            bound: None,
            runs: Vec::new(),
        }
    }

    /// Whether a record whose key begins with `start` could be among those wanted.
    #[inline(always)]
    pub fn admits(&self, start: &[u8]) -> bool {
        self.bound.as_ref().is_none_or(|bound| start.iter().le(bound))
    }

    #[inline(always)]
    pub fn push(&mut self, key: &[u8], rest: &[u8]) -> Result<(), Failure> {
        self.entries.push(Entry { rank: 0, start: self.records.len() });
        write_record(&mut self.records, key, rest);
        let is_full = self.records.len() + size_of_val(&self.entries[..]) > self.room;
        if is_full || self.entries.len() / 2 > self.wanted.max(LEAST_TO_PRUNE) {
            self.flush()
        } else {
            Ok(())
        }
    }

    pub fn finish(mut self) -> Result<Vec<Run>, Failure> {
        self.flush()?;
        Ok(self.runs)
    }

    fn flush(&mut self) -> Result<(), Failure> {
        let Self { records, entries, .. } = self;
        sort(records, entries);
        entries.truncate(self.wanted);
        if let Some((first, last)) = entries.first().zip(entries.last()) {
            let (first, last) = (key_of(records, first), key_of(records, last));
            if entries.len() == self.wanted
                && self.bound.as_ref().is_none_or(|bound| last < &bound[..])
            {
                self.bound = Some(last.into());
            }
            let mut writer = RunWriter::new(self.store, &first[..shared_length(first, last)]);
            for record in in_order(records, entries) {
                let (key, rest, _) = read_record(record).unwrap_or_default();
                writer.push(key, rest)?;
            }
            self.runs.push(writer.finish()?);
        }
        records.clear();
        entries.clear();
        Ok(())
    }
}

impl RowSorter for Sorter<'_> {
    #[inline(always)]
    fn admits(&self, start_of_sort_key: &[u8]) -> bool {
        self.admits(start_of_sort_key)
    }

    #[inline(always)]
    fn push(&mut self, sort_key: &[u8], row: &[u8]) -> Result<(), Failure> {
        self.push(sort_key, row)
    }
}

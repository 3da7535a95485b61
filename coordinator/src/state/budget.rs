//! How the coordinator's memory is shared out.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use brc_common::Note;
use brc_source::spill::{Allowance, Store};

/// A thread that merges or sorts should have this much of the limit.
const BYTES_PER_LANE: u64 = 64 << 20;
/// A larger sort would leave the cache for no gain.
const MOST_SORTED_BYTES: usize = 16 << 20;

/// A quarter of the memory limit is for stored partials and rows. The rest is for tables and sorts, which may take
/// twice their room as they grow.
pub struct Budget {
    /// Partials and sorted rows.
    pub store: Arc<Store>,
    pub bad_rows: Arc<Store>,
    allowance: Allowance,
    has_spilled: AtomicBool,
}

impl Budget {
    pub fn new(allowance: &Allowance) -> Self {
        Self {
            store: allowance.store(allowance.memory / 4),
            bad_rows: allowance.store_for_bad_rows(),
            allowance: allowance.clone(),
            has_spilled: false.into(),
        }
    }

    /// A warning, given once, if this process or its workers have spilled to a folder that is itself in RAM.
    pub fn spill_note(&self, by_workers: u64) -> Option<Note> {
        let is_first = self.spilled().max(by_workers) > 0 && !self.has_spilled.swap(true, Relaxed);
        Some(Note::SpilledToMemory(is_first.then(|| self.allowance.folder_in_memory())??.into()))
    }

    pub fn spilled(&self) -> u64 {
        self.store.spilled() + self.bad_rows.spilled()
    }

    /// How many threads may each have a table and a sort.
    pub fn lanes(&self) -> usize {
        (self.allowance.memory / BYTES_PER_LANE)
            .clamp(1, brc_source::host::topology::parallelism() as u64) as usize
    }

    pub fn table_room(&self, lanes: usize) -> usize {
        self.part(6) / lanes
    }

    pub fn sort_room(&self, lanes: usize) -> usize {
        MOST_SORTED_BYTES.min(self.part(24) / lanes)
    }

    pub fn part(&self, of: u64) -> usize {
        usize::try_from(self.allowance.memory / of).unwrap_or(usize::MAX)
    }
}

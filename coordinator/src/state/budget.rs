//! How the coordinator's memory is shared out.

use std::sync::Arc;

use brc_source::spill::{Allowance, Store};

/// A thread that merges or sorts should have this much of the limit.
const BYTES_PER_LANE: u64 = 64 << 20;
/// A larger sort would leave the cache for no gain.
const MOST_SORTED_BYTES: usize = 16 << 20;

/// A quarter is for what waits. The rest is for tables and sorts, which may take twice their room as they grow.
pub struct Budget {
    /// Partials and sorted rows.
    pub store: Arc<Store>,
    pub bad_rows: Arc<Store>,
    limit: u64,
}

impl Budget {
    pub fn new(allowance: &Allowance) -> Self {
        let limit = allowance.memory;
        Self { store: allowance.store(limit / 4), bad_rows: allowance.store_for_bad_rows(), limit }
    }

    pub fn spilled(&self) -> u64 {
        self.store.spilled() + self.bad_rows.spilled()
    }

    /// How many threads may each have a table and a sort.
    pub fn lanes(&self) -> usize {
        (self.limit / BYTES_PER_LANE).clamp(1, brc_source::host::topology::parallelism() as u64)
            as usize
    }

    pub fn table_room(&self, lanes: usize) -> usize {
        self.part(6) / lanes
    }

    pub fn sort_room(&self, lanes: usize) -> usize {
        MOST_SORTED_BYTES.min(self.part(24) / lanes)
    }

    pub fn part(&self, of: u64) -> usize {
        usize::try_from(self.limit / of).unwrap_or(usize::MAX)
    }
}

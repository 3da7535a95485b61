//! The merged groups, split by hash so that each part is merged and finished alone, within a core's cache.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::groups::{Export, Groups, for_each_batch};
use super::partial::Partial;
use crate::aggregate::Schema;
use crate::table::{KeyHasher, PARTITIONS};

/// Fewer groups are dealt with on the spot, as handing them to other threads would take longer.
pub const GROUPS_TO_SHARE: usize = 1 << 15;

pub struct State {
    hasher: KeyHasher,
    partitions: Vec<Groups>,
}

impl State {
    /// Workers that have the same hasher send large results a partition at a time. That makes a merge
    /// fast; it is right in any order.
    pub fn new(schema: &Arc<Schema>, hasher: KeyHasher) -> Self {
        Self {
            hasher,
            partitions: (0..PARTITIONS).map(|_| Groups::new(schema.clone(), hasher)).collect(),
        }
    }

    /// Moves it out, for another thread. What stays behind must be replaced before it is used.
    pub fn take(&mut self) -> Self {
        Self { hasher: self.hasher, partitions: std::mem::take(&mut self.partitions) }
    }

    pub fn partitions(&self) -> &[Groups] {
        &self.partitions
    }

    pub fn merge(&mut self, mut partials: Vec<Partial>) {
        let (hasher, groups) = (self.hasher, partials.iter().map(Partial::groups).sum::<usize>());
        if groups >= GROUPS_TO_SHARE {
            let key_bytes: usize = partials.iter().map(|partial| partial.keys.len()).sum();
            let share = |total: usize| total / PARTITIONS * 33 / 32;
            self.partitions
                .iter_mut()
                .for_each(|partition| partition.reserve(share(groups), share(key_bytes)));
            // Partials of the same partitions come together, while those are in the cache.
            partials.sort_by_cached_key(|partial| {
                partial.keys().next().map(|key| KeyHasher::partition(hasher.hash(key)))
            });
        }
        let partitions: Vec<_> = self.partitions.iter_mut().map(Mutex::new).collect();
        let merge = |partial: Partial| {
            for_each_batch(&partial, hasher, |first, batch, count| {
                let mut start = 0;
                for run in batch.hashes[..count]
                    .chunk_by(|&a, &b| KeyHasher::partition(a) == KeyHasher::partition(b))
                {
                    let mut partition = partitions[KeyHasher::partition(run[0])]
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner);
                    partition.merge_run(&partial, first, batch, start..start + run.len());
                    start += run.len();
                }
            });
        };
        if groups < GROUPS_TO_SHARE {
            partials.into_iter().for_each(merge)
        } else {
            partials.into_par_iter().for_each(merge)
        }
    }

    /// What `visit` makes of each partition that has groups. Threads share the work if there are many.
    pub fn map<T: Send>(&self, visit: impl Fn(&Groups) -> T + Send + Sync) -> Vec<T> {
        let filled = self.partitions.iter().filter(|groups| !groups.is_empty()).collect();
        map_each(filled, self.is_large(), visit)
    }

    /// Moves each group that `new_key` gives another key, and joins those that then have the same.
    ///
    /// All leave before any arrives, as one key's new bytes may be another's old ones.
    pub fn rekey(&mut self, new_key: impl Fn(&[u8], u64) -> Option<Vec<u8>> + Sync) {
        let take_out = |groups: &mut Groups| {
            let mut export = Export::expecting(0);
            for id in groups.ids() {
                if groups.rows(id) > 0
                    && let Some(key) = new_key(groups.key(id), groups.rows(id))
                {
                    groups.move_out(id, Some(&key), &mut export);
                }
            }
            export.finish().collect::<Vec<_>>()
        };
        let is_large = self.is_large();
        let moved = map_each(self.partitions.iter_mut().collect(), is_large, take_out);
        self.merge(moved.into_iter().flatten().collect());
    }

    /// Makes sure that a key has a group, if only one with no rows.
    pub fn insert(&mut self, key: &[u8]) {
        self.partitions[KeyHasher::partition(self.hasher.hash(key))].id(key);
    }

    /// How many groups have rows.
    pub fn groups(&self) -> usize {
        self.partitions.iter().map(|groups| groups.filled().count()).sum()
    }

    pub fn rows(&self) -> u64 {
        self.partitions.iter().flat_map(|groups| groups.ids().map(|id| groups.rows(id))).sum()
    }

    /// Whether the statistics of each group agree with each other, as they must once all is merged.
    pub fn is_whole(&self) -> bool {
        self.map(Groups::is_whole).into_iter().all(|is_whole| is_whole)
    }

    pub fn bytes(&self) -> u64 {
        self.partitions.iter().map(|groups| groups.bytes() as u64).sum()
    }

    fn is_large(&self) -> bool {
        self.partitions.iter().map(Groups::len).sum::<usize>() >= GROUPS_TO_SHARE
    }
}

fn map_each<P: Send, T: Send>(
    parts: Vec<P>,
    in_parallel: bool,
    visit: impl Fn(P) -> T + Send + Sync,
) -> Vec<T> {
    if in_parallel {
        parts.into_par_iter().map(visit).collect()
    } else {
        parts.into_iter().map(visit).collect()
    }
}

//! The merged groups, split by hash so that threads can merge at once, each within its cache.

use std::borrow::Borrow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use brc_common::{Groups, KeyHasher, LOOKUP_BATCH, PARTITIONS, Partial, Query};
use rayon::prelude::*;

use super::GROUPS_TO_SHARE;

pub struct Partitions {
    hasher: KeyHasher,
    fields: usize,
    groups: Vec<Mutex<Groups>>,
}

impl Partitions {
    pub fn new(seed: u64, query: &Query) -> Self {
        let (hasher, fields) = (KeyHasher::new(seed), query.fields);
        Self {
            hasher,
            fields,
            groups: (0..PARTITIONS).map(|_| Mutex::new(Groups::new(hasher, fields))).collect(),
        }
    }

    fn lock(&self, partition: usize) -> MutexGuard<'_, Groups> {
        self.groups[partition].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Workers send large results a partition at a time. That makes this fast; it is right in any order.
    pub fn merge(&self, partial: &Partial) {
        let keys: Vec<&[u8]> = partial.keys().collect();
        let hashes: Vec<u64> = keys.iter().map(|key| self.hasher.hash(key)).collect();
        let mut first = 0;
        for run in hashes.chunk_by(|&a, &b| KeyHasher::partition(a) == KeyHasher::partition(b)) {
            let mut groups = self.lock(KeyHasher::partition(run[0]));
            for batch in run.chunks(LOOKUP_BATCH) {
                let ids = groups.look_up(batch, |index| keys[first + index]);
                groups.merge_at(partial, first, &ids[..batch.len()]);
                first += batch.len();
            }
        }
    }

    pub fn merge_in_parallel(&self, mut partials: Vec<Partial>) {
        let share = |size: fn(&Partial) -> usize| {
            partials.iter().map(size).sum::<usize>() / PARTITIONS * 33 / 32
        };
        let (groups, key_bytes) = (share(Partial::groups), share(|partial| partial.keys.len()));
        (0..PARTITIONS).for_each(|partition| self.lock(partition).reserve(groups, key_bytes));
        // Partials of the same partitions come together, while those are in the cache.
        partials.sort_by_cached_key(|partial| {
            partial.keys().next().map(|key| KeyHasher::partition(self.hasher.hash(key)))
        });
        partials.into_par_iter().for_each(|partial| self.merge(&partial));
    }

    pub fn bytes(&self) -> u64 {
        (0..PARTITIONS).map(|partition| self.lock(partition).bytes() as u64).sum()
    }

    pub fn take(&self) -> Vec<Groups> {
        let take = |partition| {
            std::mem::replace(&mut *self.lock(partition), Groups::new(self.hasher, self.fields))
        };
        (0..PARTITIONS).map(take).collect()
    }
}

/// What `visit` makes of each partition that has groups. Threads share the work if there are many.
pub fn map_partitions<P: Borrow<Groups> + Send, T: Send>(
    partitions: impl IntoIterator<Item = P>,
    visit: impl Fn(P) -> T + Send + Sync,
) -> Vec<T> {
    let filled: Vec<P> =
        partitions.into_iter().filter(|groups| !groups.borrow().is_empty()).collect();
    if filled.iter().map(|groups| groups.borrow().len()).sum::<usize>() < GROUPS_TO_SHARE {
        filled.into_iter().map(visit).collect()
    } else {
        filled.into_par_iter().map(visit).collect()
    }
}

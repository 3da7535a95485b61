//! The merged groups, split by hash so that threads can merge at once, each within its cache.

use std::sync::{Mutex, MutexGuard, PoisonError};

use brc_common::{Groups, KeyHasher, PARTITIONS, Partial, Query};
use rayon::prelude::*;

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

    /// Workers send groups in the order of their partitions. That makes this fast; it is right in any order.
    pub fn merge(&self, partial: &Partial) {
        let keys: Vec<(u64, &[u8])> =
            partial.keys().map(|key| (self.hasher.hash(key), key)).collect();
        let (mut first, mut ids) = (0, Vec::new());
        for run in keys.chunk_by(|a, b| KeyHasher::partition(a.0) == KeyHasher::partition(b.0)) {
            let mut groups = self.lock(KeyHasher::partition(run[0].0));
            ids.clear();
            ids.extend(run.iter().map(|&(hash, key)| groups.id_by_hash(hash, key)));
            groups.merge_at(partial, first, &ids);
            first += run.len();
        }
    }

    pub fn merge_in_parallel(&self, mut partials: Vec<Partial>) {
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

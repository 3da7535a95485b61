//! The sink that groups. It takes one thread's rows into its table while that stays in the cache, and else into staging.

use std::sync::Arc;

use super::groups::{Groups, Hashed, Keys};
use super::partial::Partial;
use super::staging::{Staged, Staging};
use crate::aggregate::GroupLayout;
use crate::batch::ROWS;
use crate::simd::Kernel;
use crate::sink::{Evaluated, Sink};
use crate::table::{Joiner, KeyHasher};

/// With more groups than this, rows are staged.
pub const CACHED_GROUPS: usize = if cfg!(any(test, fuzzing)) { 20 } else { 1 << 17 };

pub struct Grouper {
    pub groups: Groups,
    kernel: Kernel,
    hasher: KeyHasher,
    joiner: Joiner,
    hashes: [u64; ROWS],
    staging: Staging,
}

impl Grouper {
    pub fn new(schema: Arc<GroupLayout>, kernel: Kernel, hasher: KeyHasher, room: usize) -> Self {
        Self {
            staging: Staging::new(&schema, room),
            groups: Groups::new(schema, hasher),
            kernel,
            hasher,
            joiner: Joiner::default(),
            hashes: [0; _],
        }
    }

    pub fn bytes(&self) -> usize {
        self.groups.bytes() + self.staging.bytes()
    }

    /// Takes out every row so far.
    pub fn drain(&mut self) -> (Vec<Partial>, Staged) {
        (self.groups.drain(), self.staging.take())
    }
}

impl Sink for Grouper {
    fn add(&mut self, Evaluated { rows, keys, arguments, places }: Evaluated) {
        if self.groups.len() <= CACHED_GROUPS {
            return self.groups.add(self.kernel, Keys::Parts(keys), rows, arguments, places);
        }
        let keys = self.joiner.join(keys, rows);
        self.hasher.hash_all(keys, rows, &mut self.hashes);
        let hashed = Hashed { keys, hashes: &self.hashes };
        let left = self.staging.push(&hashed, rows, arguments, places);
        self.groups.add(self.kernel, Keys::Hashed(hashed), left, arguments, places);
    }
}

//! Which groups belong to one part of a merge.
//!
//! Each of the 256 partitions is cut into 256 slots by a second hash, and a part takes a run of those 65,536. With 16
//! parts, part 1 has the partitions 16 to 31. With 512, it has the second half of partition 0.

use std::ops::Range;

use brc_common::Shard;

use super::routing::{KeysSeen, Router};
use crate::state::{PARTITIONS, Partial};

/// With up to this many parts, whole partitions divide the work evenly enough, so the second hash is not needed.
const PARTS_OF_WHOLE_PARTITIONS: usize = 64;

pub struct Share {
    slots: Range<usize>,
}

impl Share {
    pub const MOST_PARTS: u32 = (PARTITIONS * PARTITIONS) as u32;

    pub fn of(Shard { index, count }: Shard) -> Self {
        let step = if count as usize <= PARTS_OF_WHOLE_PARTITIONS { PARTITIONS } else { 1 };
        let start =
            |index: u32| Self::MOST_PARTS as usize / step * index as usize / count as usize * step;
        Self { slots: start(index)..start(index + 1) }
    }

    /// The partitions that hold any of this share's groups.
    pub fn partitions(&self) -> Range<usize> {
        self.slots.start / PARTITIONS..self.slots.end.div_ceil(PARTITIONS)
    }

    /// Whether all groups of those partitions are its own.
    pub fn has_whole_partitions(&self) -> bool {
        self.slots.len() == self.partitions().len() * PARTITIONS
    }

    pub fn holds(&self, router: &Router, key: &[u8]) -> bool {
        self.slots
            .contains(&(router.partition_of(key, 0) * PARTITIONS + router.partition_of(key, 1)))
    }

    /// The groups of a partial that belong to this share. All keys are recorded in `seen`, also those of other shares.
    pub fn select(&self, router: &Router, partial: Partial, seen: &mut KeysSeen) -> Vec<Partial> {
        let mut own = Vec::new();
        for (partition, partial) in router.split(partial, 0, PARTITIONS, seen) {
            let first = usize::from(partition) * PARTITIONS;
            if self.slots.contains(&first) && self.slots.contains(&(first + PARTITIONS - 1)) {
                own.push(partial);
            } else if self.partitions().contains(&partition.into()) {
                let is_own = |key| self.slots.contains(&(first + router.partition_of(key, 1)));
                let lanes: Vec<u8> = partial.keys().map(|key| is_own(key).into()).collect();
                own.extend(
                    partial
                        .split(&lanes)
                        .into_iter()
                        .filter(|(lane, _)| *lane == 1)
                        .map(|(_, partial)| partial),
                );
            }
        }
        own
    }
}

//! One job on one shape, and what its figures mean.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::bandwidth::Bus;
use super::plan::Shape;
use brc_coordinator::RunStats;

/// From this share of the bandwidth on, faster code would gain little.
const MEMORY_BOUND_SHARE: f64 = 0.8;
/// Disks are ten or more times slower than memory, so this share of the bytes takes most of the time.
const DISK_BOUND_SHARE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    Count,
    Aggregate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Cpu,
    Memory,
    Disk,
}

pub struct Step {
    pub work: Work,
    pub workers: usize,
    /// For each worker.
    pub threads: usize,
    pub elapsed: Duration,
    bytes: u64,
    uncached_bytes: u64,
    pub buses: Vec<Bus>,
}

impl Work {
    pub fn name(self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::Aggregate => "aggregate",
        }
    }
}

impl Bound {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
            Self::Disk => "disk",
        }
    }

    fn judge(share_of_bandwidth: f64, uncached_share: f64) -> Self {
        if share_of_bandwidth >= MEMORY_BOUND_SHARE {
            Self::Memory
        } else if uncached_share >= DISK_BOUND_SHARE {
            Self::Disk
        } else {
            Self::Cpu
        }
    }
}

impl Step {
    pub fn new(
        work: Work,
        shape: &Shape,
        elapsed: Duration,
        stats: &RunStats,
        buses: Vec<Bus>,
    ) -> Self {
        let (workers, threads) = (shape.targets.len(), shape.threads);
        let (bytes, uncached_bytes) = (stats.bytes, stats.tally.uncached_bytes);
        Self { work, workers, threads, elapsed, bytes, uncached_bytes, buses }
    }

    /// Bytes a second.
    pub fn rate(&self) -> f64 {
        self.bytes as f64 / self.elapsed.as_secs_f64()
    }

    /// What the same threads read from memory together, in bytes a second.
    pub fn bandwidth(&self) -> f64 {
        self.buses.iter().map(|bus| bus.bytes_per_second).sum()
    }

    pub fn share_of_bandwidth(&self) -> f64 {
        self.rate() / self.bandwidth()
    }

    /// The rate, if each thread did as much as one of `first`'s.
    pub fn linear_rate(&self, first: &Self) -> f64 {
        first.rate() * (self.workers * self.threads) as f64 / (first.workers * first.threads) as f64
    }

    pub fn efficiency(&self, first: &Self) -> f64 {
        self.rate() / self.linear_rate(first)
    }

    pub fn bound(&self) -> Bound {
        Bound::judge(self.share_of_bandwidth(), self.uncached_bytes as f64 / self.bytes as f64)
    }
}

/// Whether some host ran more threads than it gave CPUs to them.
pub fn shares_cpus(stats: &RunStats) -> bool {
    let mut hosts = HashMap::<&str, (usize, HashSet<usize>)>::new();
    for info in stats.workers.iter().map(|worker| &worker.info) {
        let (threads, cpus) = hosts.entry(&info.host).or_default();
        *threads += info.threads;
        cpus.extend(&info.cpus);
    }
    hosts.values().any(|(threads, cpus)| *threads > cpus.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_follows_the_bandwidth_and_the_cache() {
        assert_eq!(Bound::judge(0.95, 0.0), Bound::Memory);
        assert_eq!(Bound::judge(0.3, 0.01), Bound::Cpu);
        assert_eq!(Bound::judge(0.1, 0.6), Bound::Disk);
    }
}

//! What a run did.

use brc_common::{RangeSummary, Tally, WorkerInfo};

use crate::cluster::Target;

/// Counts only merged ranges.
#[derive(Default)]
pub struct RunStats {
    pub bytes: u64,
    pub tally: Tally,
    pub retries: u64,
    /// One for each process that took part.
    pub workers: Vec<WorkerStats>,
}

pub struct WorkerStats {
    pub address: String,
    pub info: WorkerInfo,
    pub bytes: u64,
    pub ranges: u64,
    pub tally: Tally,
}

impl WorkerStats {
    /// The way by which most of its bytes were read.
    pub fn io(&self) -> &'static str {
        match (self.tally.mapped_bytes, self.tally.read_bytes) {
            (0, 0) => "none",
            (mapped, read) if mapped >= read => "mmap",
            _ => "read",
        }
    }

    /// How long its threads were scanning, on average.
    pub fn seconds(&self) -> f64 {
        self.tally.busy_nanos as f64 / 1e9 / self.info.threads as f64
    }
}

impl RunStats {
    /// The index of a worker's entry, which is made if the process is new.
    pub(crate) fn entry(&mut self, target: &Target, info: &WorkerInfo) -> usize {
        self.workers.iter().position(|worker| worker.info.instance == info.instance).unwrap_or_else(
            || {
                let address = target
                    .address()
                    .map_or_else(|| target.to_string(), |address| address.to_string());
                self.workers.push(WorkerStats {
                    address,
                    info: info.clone(),
                    bytes: 0,
                    ranges: 0,
                    tally: Tally::default(),
                });
                self.workers.len() - 1
            },
        )
    }

    /// Adds those of a later scan.
    pub(crate) fn add(&mut self, other: Self) {
        (self.bytes, self.retries) = (self.bytes + other.bytes, self.retries + other.retries);
        self.tally += other.tally;
        self.workers.extend(other.workers);
    }

    pub(crate) fn record(&mut self, entry: usize, summary: &RangeSummary) {
        let worker = &mut self.workers[entry];
        worker.ranges += u64::from(summary.bytes > 0);
        for (bytes, tally) in
            [(&mut worker.bytes, &mut worker.tally), (&mut self.bytes, &mut self.tally)]
        {
            *bytes += summary.bytes;
            *tally += summary.tally;
        }
    }
}

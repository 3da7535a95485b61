//! Counts what a worker does.

use std::sync::{Mutex, MutexGuard, PoisonError};

use brc_common::{FailureKind, RangeSummary, Tally};

/// What a worker has done since it started. It changes once a range, so a lock costs nothing.
#[derive(Default)]
pub struct Metrics(Mutex<Totals>);

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub jobs: u64,
    pub ranges: u64,
    pub abandoned_ranges: u64,
    pub bytes: u64,
    pub tally: Tally,
    pub input_failures: u64,
    pub limit_failures: u64,
    pub unsupported_failures: u64,
    pub protocol_failures: u64,
}

impl Metrics {
    pub fn job_accepted(&self) {
        self.totals().jobs += 1;
    }

    pub fn range_scanned(&self, summary: &RangeSummary) {
        let mut totals = self.totals();
        totals.ranges += 1;
        totals.bytes += summary.bytes;
        totals.tally += summary.tally;
    }

    pub fn range_abandoned(&self) {
        self.totals().abandoned_ranges += 1;
    }

    pub fn failed(&self, kind: FailureKind) {
        match kind {
            FailureKind::Input => self.totals().input_failures += 1,
            FailureKind::Limit => self.totals().limit_failures += 1,
            FailureKind::Unsupported => self.totals().unsupported_failures += 1,
        }
    }

    pub fn protocol_broken(&self) {
        self.totals().protocol_failures += 1;
    }

    pub fn totals(&self) -> MutexGuard<'_, Totals> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

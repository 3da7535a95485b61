//! Holds a job to its own memory limit, and all jobs together to the worker's.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use brc_common::{Failure, FailureKind, Job, Task};

/// Memory for groups, over all of a worker's jobs.
pub struct MemoryBudget {
    pub limit: u64,
    pub used: AtomicU64,
}

/// A job's share of the budget, returned when it ends.
pub struct Account {
    budget: Arc<MemoryBudget>,
    limit: u64,
    used: AtomicU64,
    has_exact_percentiles: bool,
}

/// The most that one user of memory has needed. It stays charged, as it is likely to be needed again.
#[derive(Default)]
pub struct Peak(AtomicU64);

impl Account {
    pub fn new(budget: Arc<MemoryBudget>, job: &Job) -> Self {
        let limit = job.memory_limit.unwrap_or(u64::MAX).min(budget.limit);
        let has_exact_percentiles =
            matches!(&job.task, Task::Aggregate(plan) if plan.has_exact_percentiles());
        Self { budget, limit, used: AtomicU64::new(0), has_exact_percentiles }
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    pub fn charge_groups(&self, peak: &Peak, bytes: usize) -> Result<(), Failure> {
        let more = (bytes as u64).saturating_sub(peak.0.fetch_max(bytes as u64, Relaxed));
        let ours = self.used.fetch_add(more, Relaxed) + more;
        let all = self.budget.used.fetch_add(more, Relaxed) + more;
        let passed = [(ours, self.limit), (all, self.budget.limit)]
            .into_iter()
            .find(|(used, limit)| used > limit);
        passed.map_or(Ok(()), |(_, limit)| Err(Failure::memory(limit, self.has_exact_percentiles)))
    }

    pub fn charge_bad_rows(&self, peak: &Peak, bytes: usize) -> Result<(), Failure> {
        self.charge_groups(peak, bytes).map_err(|_| Failure {
            kind: FailureKind::Limit,
            message: format!(
                "the bad rows of one range need more than the memory limit of {} bytes; raise --memory-limit, or give --on-error skip without --rejects",
                self.limit
            ),
        })
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(*self.used.get_mut(), Relaxed);
    }
}

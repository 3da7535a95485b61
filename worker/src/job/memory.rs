//! Shares a worker's memory among its jobs, and a job's among its threads.
//!
//! A sixth is for the threads' tables and staged rows, which may take twice that as they grow. Another is for staged
//! rows that wait for the rest of their range, and one for results that wait to be sent. What has no room is spilled.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use brc_common::{BadRow, Failure, Job, Layout, Need, Task};
use brc_engine::state::Partial;
use brc_proto::stored;
use brc_source::spill::{Allowance, Parcel, Store};

const PARTS: u64 = 6;
/// A job has no more threads than this allows, as each has buffers and small tables of its own.
const BYTES_PER_THREAD: u64 = 48 << 20;

const BYTES_PER_COLUMN: u64 = 4 << 10;
/// How many copies of one key or value may be in memory at once, on its way from a table to the output.
const COPIES_OF_VALUE: u64 = 16;

/// For all of a worker's jobs.
pub struct MemoryBudget {
    pub allowance: Allowance,
    /// The bytes that tables and staged rows use.
    pub used: AtomicU64,
    jobs: AtomicU64,
}

/// A job's share of the budget, returned when it ends.
pub struct Account {
    budget: Arc<MemoryBudget>,
    limit: u64,
    threads: u64,
    used: AtomicU64,
    partials: Arc<Store>,
    bad_rows: Arc<Store>,
    reported_spill: AtomicU64,
}

impl MemoryBudget {
    pub fn new(allowance: Allowance) -> Self {
        Self { allowance, used: 0.into(), jobs: 0.into() }
    }

    /// How many threads a job may use. Fails if its plan does not fit in memory with even one.
    pub fn most_threads(&self, job: &Job) -> Result<usize, Failure> {
        let of_plan =
            if let Task::Aggregate(plan) = &job.task { plan.bytes_of_thread() } else { 0 };
        Need::Question.check(of_plan, self.limit_of(job))?;
        let by_memory = self.limit_of(job) / BYTES_PER_THREAD.max(2 * of_plan);
        Ok(job
            .tuning
            .threads
            .unwrap_or(usize::MAX)
            .min(usize::try_from(by_memory.max(1)).unwrap_or(usize::MAX)))
    }

    pub fn limit_of(&self, job: &Job) -> u64 {
        job.memory_limit.unwrap_or(u64::MAX).min(self.allowance.memory)
    }
}

impl Account {
    pub fn new(budget: Arc<MemoryBudget>, job: &Job, threads: usize) -> Self {
        budget.jobs.fetch_add(1, Relaxed);
        let allowance = Allowance { memory: budget.limit_of(job), ..budget.allowance.clone() };
        Self {
            limit: allowance.memory,
            threads: threads as u64,
            used: 0.into(),
            partials: allowance.store(0),
            bad_rows: allowance.store_for_bad_rows(),
            reported_spill: 0.into(),
            budget,
        }
    }

    /// One sixth of the job's memory, which shrinks while other jobs run.
    fn part(&self) -> u64 {
        self.limit.min(self.budget.allowance.memory / self.budget.jobs.load(Relaxed)) / PARTS
    }

    /// Each thread has a batch of spans for each column that is read.
    pub fn check_layout(&self, layout: &Layout) -> Result<(), Failure> {
        Ok(Need::Question
            .check(self.threads * BYTES_PER_COLUMN * layout.places.len() as u64, self.limit)?)
    }

    /// Fails if a key or a value of this length is too long for the memory limit.
    pub fn check_value(&self, bytes: usize) -> Result<(), Failure> {
        Ok(Need::LongValue.check(COPIES_OF_VALUE * bytes as u64, self.limit)?)
    }

    pub fn room_of_thread(&self) -> usize {
        usize::try_from(self.part() / self.threads).unwrap_or(usize::MAX)
    }

    /// Raises a thread's `peak` to `bytes`, and counts the increase as used. It stays counted until the job ends, as
    /// the thread is likely to need it again.
    pub fn charge(&self, peak: &mut usize, bytes: usize) {
        if bytes > *peak {
            let more = (bytes - std::mem::replace(peak, bytes)) as u64;
            self.used.fetch_add(more, Relaxed);
            self.budget.used.fetch_add(more, Relaxed);
        }
    }

    pub fn keep_partial(&self, partial: Partial) -> Result<Parcel, Failure> {
        self.partials.set_room(self.part());
        stored::keep_partial(&self.partials, partial)
    }

    pub fn keep_rows(&self, records: Vec<u8>) -> Result<Parcel, Failure> {
        self.partials.set_room(self.part());
        self.partials.keep(records)
    }

    pub fn keep_bad_rows(&self, rows: Vec<BadRow>) -> Result<Vec<Parcel>, Failure> {
        stored::keep_bad_rows(&self.bad_rows, rows)
    }

    /// The bytes spilled since the last call.
    pub fn take_spilled_bytes(&self) -> u64 {
        let spilled = self.partials.spilled() + self.bad_rows.spilled();
        spilled.saturating_sub(self.reported_spill.fetch_max(spilled, Relaxed))
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(*self.used.get_mut(), Relaxed);
        self.budget.jobs.fetch_sub(1, Relaxed);
    }
}

//! What all jobs of one process share.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;

use brc_common::WorkerInfo;
use brc_engine::Kernel;
use brc_source::decode::Windows;
use brc_source::host::topology::{self, Cpu};
use brc_source::spill::Allowance;
use brc_source::{s3, sys};
use tokio::sync::{Semaphore, watch};

use crate::access::{Access, Sources};
use crate::job::MemoryBudget;
use crate::metrics::Metrics;
use crate::pool::{Pinning, Pool};

/// Further jobs are refused, and their coordinators try again.
pub const MAX_JOBS: usize = 64;

pub struct Worker {
    pub(crate) pool: Pool,
    pub(crate) sources: Arc<Sources>,
    pub(crate) memory: Arc<MemoryBudget>,
    pub(crate) metrics: Metrics,
    /// Becomes true when the worker is told to stop.
    pub(crate) leaving: watch::Sender<bool>,
    instance: u64,
    /// What `--each-host` calls this host.
    pub host_name: Option<String>,
    pub(crate) inquiry_slots: Arc<Semaphore>,
    pub(crate) windows: Arc<Windows>,
    pub(crate) job_slots: Arc<Semaphore>,
    pub(crate) measuring: Arc<Semaphore>,
}

impl Worker {
    /// Pins the calling thread to `cpus`, and starts the scanning threads there.
    pub fn start(
        cpus: &[Cpu],
        threads: usize,
        access: Access,
        allowance: Allowance,
    ) -> io::Result<Self> {
        let own_cpus = cpus.to_vec();
        // The S3 threads may be started by a thread that is pinned to one CPU, so give them all of `cpus`.
        let s3 = s3::Client::new(threads, move || sys::pin_thread(&own_cpus));
        sys::pin_thread(cpus);
        // Shared memory means that the input is a pipe. Pin loosely then, as its writer and reader need CPUs too.
        let pinning =
            if access.shared_memory().is_empty() { Pinning::Share } else { Pinning::Node };
        let pool = Pool::new(cpus, threads, pinning).map_err(io::Error::other)?;
        Ok(Self {
            pool,
            sources: Arc::new(Sources { access, s3 }),
            host_name: None,
            inquiry_slots: Arc::new(Semaphore::new(threads.max(4))),
            windows: Windows::new(allowance.memory),
            memory: Arc::new(MemoryBudget::new(allowance)),
            metrics: Metrics::default(),
            leaving: watch::Sender::new(false),
            instance: RandomState::new().hash_one(std::process::id()),
            job_slots: Arc::new(Semaphore::new(MAX_JOBS)),
            measuring: Arc::new(Semaphore::new(1)),
        })
    }

    pub fn jobs(&self) -> usize {
        MAX_JOBS - self.job_slots.available_permits()
    }

    pub fn info(&self) -> WorkerInfo {
        self.info_for(&self.pool, Kernel::fastest())
    }

    /// The worker as seen by a job that runs on `pool` with `kernel`.
    pub(crate) fn info_for(&self, pool: &Pool, kernel: Kernel) -> WorkerInfo {
        let cpus = pool.cpus();
        let boot_id =
            std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        WorkerInfo {
            version: env!("CARGO_PKG_VERSION").into(),
            instance: self.instance,
            host: boot_id.trim().into(),
            host_name: self.host_name.clone(),
            pid: std::process::id(),
            numa_node: topology::common_node(&cpus),
            cpus: cpus.iter().map(|cpu| cpu.id).collect(),
            threads: pool.size(),
            kernel: kernel.kind(),
            jobs: self.jobs(),
        }
    }
}

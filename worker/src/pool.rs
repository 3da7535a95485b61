//! The worker's pinned threads.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use brc_common::topology::{self, Cpu};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::sys;

#[derive(Clone)]
pub struct Pool {
    pub threads: Arc<ThreadPool>,
    /// By all the jobs that share these threads.
    pub windows_scanned: Arc<AtomicU64>,
    /// The CPUs of each thread.
    shares: Vec<Vec<Cpu>>,
}

impl Pool {
    /// Gives each thread its own share of `cpus`.
    ///
    /// With fewer threads than CPUs a share has several, so that workers under a quota do not all crowd onto the first.
    pub fn new(cpus: &[Cpu], threads: usize) -> Result<Self, ThreadPoolBuildError> {
        Self::start(topology::share_out(cpus, threads).map(<[Cpu]>::to_vec).collect())
    }

    fn start(shares: Vec<Vec<Cpu>>) -> Result<Self, ThreadPoolBuildError> {
        let pinned = shares.clone();
        let threads = ThreadPoolBuilder::new()
            .num_threads(shares.len())
            .thread_name(|index| format!("brc-scan-{index}"))
            .start_handler(move |index| sys::pin_thread(&pinned[index]))
            .build()?;
        Ok(Self { threads: Arc::new(threads), windows_scanned: Arc::default(), shares })
    }

    /// This pool, or a smaller one on its first threads' CPUs.
    pub fn at_most(&self, threads: Option<usize>) -> Result<Self, ThreadPoolBuildError> {
        match threads {
            Some(threads) if threads < self.size() => Self::start(self.shares[..threads].to_vec()),
            _ => Ok(self.clone()),
        }
    }

    pub fn size(&self) -> usize {
        self.shares.len()
    }

    /// In ascending order.
    pub fn cpus(&self) -> Vec<Cpu> {
        let mut cpus = self.shares.concat();
        cpus.sort_by_key(|cpu| cpu.id);
        cpus.dedup();
        cpus
    }
}

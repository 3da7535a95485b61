//! The worker's pinned threads.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use brc_source::host::topology::{self, Cpu};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use brc_source::sys;

#[derive(Clone)]
pub struct Pool {
    pub threads: Arc<ThreadPool>,
    /// The number of windows scanned, over all the jobs that share these threads.
    pub windows_scanned: Arc<AtomicU64>,
    /// The CPUs of each thread.
    shares: Vec<Vec<Cpu>>,
}

/// Which CPUs a thread is pinned to.
#[derive(Clone, Copy)]
pub enum Pinning {
    /// Its own share of the CPUs. With fewer threads than CPUs a share has several, so that workers
    /// under a quota do not all crowd onto the first.
    Share,
    /// The worker's CPUs on the NUMA nodes of that share, so that it can move aside for another busy program.
    Node,
}

impl Pool {
    pub fn new(
        cpus: &[Cpu],
        threads: usize,
        pinning: Pinning,
    ) -> Result<Self, ThreadPoolBuildError> {
        let shares = topology::share_out(cpus, threads).map(|share| pinning.widen(share, cpus));
        Self::start(shares.collect())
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

impl Pinning {
    fn widen(self, share: &[Cpu], cpus: &[Cpu]) -> Vec<Cpu> {
        let is_near = |cpu: &Cpu| share.iter().any(|own| own.node == cpu.node);
        match self {
            Self::Share => share.to_vec(),
            Self::Node => cpus.iter().copied().filter(is_near).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_may_move_stays_on_its_node() {
        let cpus = [0, 1, 2, 3].map(|id| Cpu { id, node: id as u32 / 2 });
        assert_eq!(Pinning::Node.widen(&cpus[3..], &cpus), cpus[2..]);
        assert_eq!(Pinning::Share.widen(&cpus[3..], &cpus), cpus[3..]);
    }
}

//! What fuzz targets and benchmarks need of a worker. It panics where a worker would report.

use brc_common::{KernelKind, KeyHasher, Layout, Partial, Query};

use crate::kernel::Kernel;
use crate::scan::{Scanner, oracle};
use crate::sys::Fenced;

const SPILL_BYTES: usize = 1 << 30;

/// Holds the kernels to the reference on `data`, which ends at a guard page.
pub fn fuzz_kernels(question: u16, data: &[u8], step: usize) {
    oracle::check_kernels(question, Fenced::new(data, true).bytes(), step);
}

/// The kernels that this CPU can run, the fastest first.
pub fn kernels() -> impl Iterator<Item = KernelKind> {
    Kernel::available().map(Kernel::kind)
}

/// One thread of a job. Its tables last from range to range.
pub struct RangeScanner<'a> {
    scanner: Scanner,
    hasher: KeyHasher,
    query: &'a Query,
    layout: &'a Layout,
}

impl<'a> RangeScanner<'a> {
    /// The job's id, which a merge must share to find the partials in its own order.
    pub const SEED: u64 = 1;

    pub fn new(kernel: KernelKind, query: &'a Query, layout: &'a Layout) -> Self {
        let (kernel, hasher) = (Kernel::select(Some(kernel)).unwrap(), KeyHasher::new(Self::SEED));
        Self { scanner: Scanner::new(kernel, query, hasher, SPILL_BYTES), hasher, query, layout }
    }

    /// The groups of a range that has no bad row.
    pub fn scan(&mut self, range: &[u8]) -> Vec<Partial> {
        assert_eq!(self.scanner.scan(self.layout, range, true), Ok(range.len()));
        let (mut partials, spilled) = self.scanner.drain();
        partials.extend(
            spilled.aggregate(self.hasher, self.query, |_| Ok(())).expect("there is no limit"),
        );
        partials
    }
}

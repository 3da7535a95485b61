//! One thread's way from bytes to groups: kernels take what they can, and the reference reader the rest.

#[cfg(any(test, feature = "harness"))]
pub mod oracle;
#[cfg(test)]
mod tests;

use brc_common::{KeyHasher, Layout, Partial, Query};

use crate::kernel::{FieldKernel, Kernel, PairKernel};
use crate::sink::{CACHED_GROUPS, Sink, Spilled, Stop};

/// A run of the pair kernel that is shorter than this was not worth starting.
const WORTHWHILE_BYTES: usize = 16 << 10;
const MAX_REST: u32 = 64;

/// Lasts for a job, so that its tables are allocated once.
pub struct Scanner {
    pub sink: Sink,
    kernel: Kernel,
    pairs: PairKernel,
    fields: FieldKernel,
}

impl Scanner {
    pub fn new(kernel: Kernel, query: &Query, hasher: KeyHasher, spill_bytes: usize) -> Self {
        let pairs = PairKernel::new([hasher.hash(b"first"), hasher.hash(b"second")]);
        Self {
            sink: Sink::new(query, hasher, spill_bytes),
            kernel,
            pairs,
            fields: FieldKernel::new(query.fields, hasher),
        }
    }

    /// Takes the whole records of `data`, which starts with one, and returns their length.
    pub fn scan(&mut self, layout: &Layout, data: &[u8], at_end: bool) -> Result<usize, Stop> {
        self.sink.rules.prepare(layout);
        self.fields.prepare(layout);
        let has_pairs = PairKernel::suits(layout, self.sink.extras);
        // Steps for which the pair kernel is left alone, after finding little to do.
        let (mut resting, mut next_rest) = (0u32, 0);
        let mut at = 0;
        loop {
            if has_pairs && resting == 0 {
                let end = self.pairs.scan(self.kernel, layout, data, at, &mut self.sink)?;
                next_rest =
                    if end - at < WORTHWHILE_BYTES { (2 * next_rest + 1).min(MAX_REST) } else { 0 };
                (at, resting) = (end, next_rest);
            }
            resting = resting.saturating_sub(1);
            let mut taken = self.fields.scan(self.kernel, layout, &data[at..], &mut self.sink)?;
            if taken == 0 {
                taken = self.sink.read_record(layout, &data[at..], at_end)?;
            }
            if taken == 0 {
                return Ok(at);
            }
            at += taken;
        }
    }

    /// Takes out every row since the last call.
    pub fn drain(&mut self) -> (Vec<Partial>, Spilled) {
        self.pairs.flush(&mut self.sink);
        let drained = self.sink.drain();
        // A few keys stay in the tables, as they are likely to come again.
        if self.sink.groups.len() > CACHED_GROUPS {
            self.sink.groups.clear();
            self.pairs.clear();
            self.fields.clear();
        }
        drained
    }
}

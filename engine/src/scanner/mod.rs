//! One thread's way from bytes to groups: the pair kernel takes what it can, and the pipeline the rest.

use std::sync::Arc;

use brc_common::plan::Plan;
use brc_common::{Layout, OnError, Sightings, Tally};

use crate::aggregate::Schema;
use crate::eval::Evaluator;
use crate::ledger::{Ledger, Rejected, Stop};
use crate::melt::Melter;
use crate::pairs::{LEAD, PairKernel};
use crate::pipeline::{Pipeline, Window};
use crate::simd::Kernel;
use crate::state::{CACHED_GROUPS, Grouper, KeyHasher, Partial, Staged};
use crate::transform::Transform;

/// A run of the pair kernel that is shorter than this was not worth starting.
const WORTHWHILE_BYTES: usize = 16 << 10;
const MAX_REST: u32 = 64;

/// Lasts for a job, so that its tables are allocated once.
pub struct Scanner {
    schema: Arc<Schema>,
    kernel: Kernel,
    on_error: OnError,
    grouper: Grouper,
    ledger: Ledger,
    pairs: PairKernel,
    /// That of the last window.
    pipeline: Option<Pipeline>,
    room: usize,
}

impl Scanner {
    /// Its user drains it when its groups take more than `room` bytes.
    pub fn new(
        schema: Arc<Schema>,
        kernel: Kernel,
        on_error: OnError,
        hasher: KeyHasher,
        room: usize,
    ) -> Self {
        let (grouper, ledger) =
            (Grouper::new(schema.clone(), kernel, hasher, room), Ledger::default());
        let pairs = PairKernel::new([hasher.hash(b"first"), hasher.hash(b"second")]);
        Self { schema, kernel, on_error, grouper, ledger, pairs, pipeline: None, room }
    }

    /// Takes the whole records of a window, and returns their length. The plan has the scanner's schema.
    pub fn scan(
        &mut self,
        plan: &Arc<Plan>,
        layout: &Arc<Layout>,
        window: Window,
    ) -> Result<usize, Stop> {
        self.pipeline.take_if(|last| last.plan != *plan || last.layout != *layout);
        let pipeline = self.pipeline.get_or_insert_with(|| {
            let transform: Box<dyn Transform> = match plan.melts {
                true => Melter::new(plan, layout, self.kernel),
                false => Box::new(Evaluator::new(plan, layout, self.kernel)),
            };
            Pipeline::new(plan.clone(), layout.clone(), transform, self.kernel, self.on_error)
        });
        let (grouper, ledger) = (&mut self.grouper, &mut self.ledger);
        let has_pairs = PairKernel::suits(pipeline, &self.schema);
        let mut at = 0;
        // The first rows have too little before them for the pair kernel to read.
        if has_pairs && let Some(data) = window.data.get(..3 * LEAD) {
            at = pipeline.take_batch(
                Window { data, at_end: false, ..window },
                0,
                grouper,
                ledger,
            )?;
        }
        // Batches for which the pair kernel is left alone, after finding little to do.
        let (mut resting, mut next_rest) = (0u32, 0);
        while at < window.data.len() {
            if has_pairs && resting == 0 && at >= LEAD {
                let end = self.pairs.scan(pipeline, window.data, at, grouper, ledger)?;
                next_rest =
                    if end - at < WORTHWHILE_BYTES { (2 * next_rest + 1).min(MAX_REST) } else { 0 };
                (at, resting) = (end, next_rest);
            }
            resting = resting.saturating_sub(1);
            match pipeline.take_batch(window, at, grouper, ledger)? {
                0 => break,
                taken => at += taken,
            }
        }
        Ok(at)
    }

    /// Takes out the counts since the last call.
    pub fn take_tally(&mut self) -> Tally {
        std::mem::take(&mut self.ledger.tally)
    }

    /// Takes out the bad rows since the last call. Their lines count from the start of the tally.
    pub fn take_rejected(&mut self) -> Vec<Rejected> {
        self.ledger.rejected_bytes = 0;
        std::mem::take(&mut self.ledger.rejected)
    }

    /// Takes out what the rows have shown since the last call.
    pub fn take_sightings(&mut self) -> Sightings {
        std::mem::take(&mut self.ledger.sightings)
    }

    /// The memory that groups take, and that bad rows do.
    pub fn bytes(&self) -> (usize, usize) {
        (self.grouper.bytes(), self.ledger.rejected_bytes)
    }

    /// Takes out every row since the last call.
    pub fn drain(&mut self) -> (Vec<Partial>, Staged) {
        let grouper = &mut self.grouper;
        self.pairs.flush(&mut grouper.groups);
        let drained = grouper.drain();
        // A few keys stay in the tables, as they are likely to come again.
        if grouper.groups.len() > CACHED_GROUPS || grouper.groups.bytes() > self.room / 2 {
            grouper.groups.clear();
            self.pairs.clear();
        }
        drained
    }
}

#[cfg(test)]
mod tests;

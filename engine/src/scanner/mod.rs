//! One thread's way from bytes to groups: the pair kernel takes what it can, and the pipeline the rest.

use std::sync::Arc;

use brc_common::plan::Plan;
use brc_common::scalar::Refusal;
use brc_common::{Fault, Layout, OnError, Sightings, Tally, table};

use crate::aggregate::GroupLayout;
use crate::batch::{Findings, Place, ROWS, Records, RowSet, Texts};
use crate::eval::Evaluator;
use crate::ledger::{Ledger, Rejected, Stop};
use crate::melt::Melter;
use crate::pairs::{LEAD, PairKernel};
use crate::pipeline::{Pipeline, Window};
use crate::rows::{MOST_BYTES, RowBlock, RowSink};
use crate::simd::Kernel;
use crate::sink::Sink;
use crate::state::{CACHED_GROUPS, Grouper, KeyHasher, Partial, Staged};
use crate::transform::{Input, Transform};

/// A run of the pair kernel that is shorter than this was not worth starting.
const WORTHWHILE_BYTES: usize = 16 << 10;
const MAX_REST: u32 = 64;

/// Lasts for a job, so that its tables are allocated once.
pub struct Scanner {
    schema: Arc<GroupLayout>,
    kernel: Kernel,
    on_error: OnError,
    grouper: Grouper,
    /// The sink that is used instead of `grouper` if the plan ends in rows.
    rows: Option<RowSink>,
    has_enough: bool,
    hasher: KeyHasher,
    /// For the rows of an earlier result, with records that stand for them.
    replay: Option<(Evaluator, Box<Records>)>,
    ledger: Ledger,
    pairs: PairKernel,
    /// The pipeline of the last window. It is reused while the plan and the layout stay the same.
    pipeline: Option<Pipeline>,
    room: usize,
}

impl Scanner {
    /// The caller should drain the scanner when its groups take more than `room` bytes.
    pub fn new(
        schema: Arc<GroupLayout>,
        kernel: Kernel,
        on_error: OnError,
        hasher: KeyHasher,
        room: usize,
    ) -> Self {
        let (grouper, ledger) =
            (Grouper::new(schema.clone(), kernel, hasher, room), Ledger::default());
        let pairs = PairKernel::new([hasher.hash(b"first"), hasher.hash(b"second")]);
        let rows = schema.plan.yields_rows.then(|| RowSink::new(&schema.plan));
        Self {
            schema,
            kernel,
            on_error,
            grouper,
            rows,
            has_enough: false,
            hasher,
            replay: None,
            ledger,
            pairs,
            pipeline: None,
            room,
        }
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
                false => Box::new(
                    Evaluator::new(plan, layout, self.kernel)
                        .looking_up(self.schema.lookups.of(plan, self.hasher)),
                ),
            };
            Pipeline::new(plan.clone(), layout.clone(), transform, self.kernel, self.on_error)
        });
        let (grouper, ledger) = (&mut self.grouper, &mut self.ledger);
        let mut at = 0;
        if let Some(rows) = &mut self.rows {
            while at < window.data.len()
                && let taken @ 1.. = pipeline.take_batch(window, at, rows, ledger)?
            {
                at += taken;
                self.has_enough = rows.has_enough();
                (!self.has_enough).then_some(()).ok_or(Stop)?;
            }
            return Ok(at);
        }
        let has_pairs = plan.joins.is_empty() && PairKernel::suits(pipeline, &self.schema);
        // The first rows have too little before them for the pair kernel to read.
        if has_pairs && let Some(data) = window.data.get(..3 * LEAD) {
            at = pipeline.take_batch(
                Window { data, at_end: false, ..window },
                0,
                grouper,
                ledger,
            )?;
        }
        // Back off: after the pair kernel has found little to do, skip it for `resting` batches.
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

    /// Takes some rows of an earlier result. `index` gives their order among all.
    ///
    /// An error is that of the earliest row. A plan that ends in rows still has those before it.
    pub fn replay(&mut self, rows: &table::Batch, index: u64) -> Result<(), Refusal> {
        let (plan, layout) = (&self.schema.plan, &Layout::default());
        let (evaluator, records) = self.replay.get_or_insert_with(|| {
            let evaluator = Evaluator::new(plan, layout, self.kernel);
            (
                evaluator.looking_up(self.schema.lookups.of(plan, self.hasher)),
                Records::new(layout).into(),
            )
        });
        let sink: &mut dyn Sink = self.rows.as_mut().map_or(&mut self.grouper, |rows| rows);
        let source = evaluator.source();
        source.start_anew(rows.columns());
        rows.for_each_cell(|_, cell| source.push(cell.datum()));
        let (count, no_text) = (source.rows(), Texts::default());
        records.starts = std::array::from_fn(|row| row as u32);
        for first in (0..count).step_by(ROWS) {
            let (rows, mut findings) =
                (RowSet::before(ROWS.min(count - first)), Findings::default());
            records.rows = rows;
            let batch = records.within(no_text.cells());
            let places = batch.places(Place { file: index, offset: first as u64 });
            evaluator.read_source_from(first as u32, rows);
            let input = Input { layout, batch, rows, places, lines_before: 0 };
            let outcome = Transform::run(evaluator, input, sink, &mut findings);
            self.ledger.tally.rows += outcome.passed.size() as u64 + outcome.added_rows;
            let fault = findings.faults.into_iter().min_by_key(|&(row, _)| row);
            sink.close_batch(fault.as_ref().map_or(ROWS, |&(row, _)| row));
            match fault {
                None => {}
                Some((_, Fault::Refused(refusal))) => return Err(refusal),
                Some(_) => {
                    return Err(Refusal {
                        reason: "a key of more than 1 GiB".into(),
                        value: Vec::new(),
                    });
                }
            }
        }
        Ok(())
    }

    /// Whether the scan has stopped because it has as many rows as the limit can need.
    pub fn has_enough(&self) -> bool {
        self.has_enough
    }

    /// Takes out the rows of a plan that ends in rows, if they fill their room or `at_end`.
    pub fn take_rows(&mut self, at_end: bool) -> Vec<RowBlock> {
        let is_due = |rows: &&mut RowSink| at_end || rows.bytes() > MOST_BYTES.min(self.room / 2);
        self.rows.as_mut().filter(is_due).map(RowSink::drain).unwrap_or_default()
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
        self.rows.iter_mut().for_each(RowSink::start_anew);
        self.has_enough = false;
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

//! One job, from an open input to its result.

mod absent;
mod gathered;
mod joining;
mod likeness;
mod merging;
mod parts;
mod replaying;
mod resuming;
mod rows;
mod sharding;
mod stages;
mod windows;

use std::ops::ControlFlow::Continue;
use std::sync::Arc;
use std::time::{Duration, Instant};

use absent::LogNames;
use brc_common::plan::Plan;
use brc_common::saved::SavedNote;
use brc_common::{Error, Files, Job, Note, OnError, Problem, Result, Shortfall, Task, Tuning};
use brc_engine::finish::Router;
use brc_source::spill::Allowance;
pub use gathered::{Gathered, Outcome, Product};
pub use merging::Merging;
pub use resuming::{Resuming, open_steadily};
pub use rows::RowsSoFar;
pub use stages::Stages;

use crate::cluster::Workers;
use crate::driver::{self, Placement};
use crate::input::Input;
use crate::merge::{BadRowPolicy, Merger};
use crate::observer::Observer;
use crate::saved::{Held, Trace};
use crate::state::{Budget, Context, State};
use crate::stats::RunStats;

/// The default memory limit with `--each-host`, where the hosts have other work to do.
pub const GUEST_MEMORY_LIMIT: u64 = 512 << 20;

/// Where and how a job runs.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// Names the job in logs.
    pub id: u64,
    /// Seeds the hashes of keys. It is random, so that no input can be made to collide, unless [states must
    /// agree](Self::for_parts).
    pub seed: u64,
    pub placement: &'a Placement,
    pub tuning: Tuning,
    /// For each process. Without one, each takes what suits its machine.
    pub memory_limit: Option<u64>,
    pub observer: &'a dyn Observer,
}

/// Saves a state now and then during a scan.
pub struct Checkpoints {
    /// From the end of one to the start of the next.
    pub interval: Duration,
    pub save: Save,
}

type Save = Arc<dyn Fn(&Held) -> Result<()> + Send + Sync>;

impl Run<'_> {
    /// For a run that saves a state. All such states put a key in the same partition, so a part can skip the others.
    pub fn for_parts(self) -> Self {
        Self { seed: Router::SHARED_SEED, ..self }
    }

    pub fn count_lines(self, input: &mut Input) -> Result<RunStats> {
        let job = self.job(Task::CountLines, OnError::Stop, input);
        driver::run(self.placement, &job, None, input, self.observer, async |_, _| Ok(Continue(())))
    }

    /// Scans all of the input.
    pub fn gather(self, plan: Plan, input: &mut Input, bad_rows: BadRowPolicy) -> Result<Gathered> {
        let (state, trace) = (State::new(self.context(&plan)), Trace::of(input, |_| true));
        self.scan(&plan.into(), input, bad_rows, (state, trace))
    }

    /// Adds the input to some groups, and to what they cover.
    fn scan(
        self,
        plan: &Arc<Plan>,
        input: &mut Input,
        bad_rows: BadRowPolicy,
        start: (State, Trace),
    ) -> Result<Gathered> {
        let (gathered, error) = self.scan_until_failure(plan, input, bad_rows, start, None)?;
        error.map_or(Ok(gathered), Err)
    }

    /// Like [`Self::scan`]. If a resumed run fails partway, it returns the error with the ranges merged until then.
    fn scan_until_failure(
        self,
        plan: &Arc<Plan>,
        input: &mut Input,
        bad_rows: BadRowPolicy,
        (state, mut trace): (State, Trace),
        checkpoints: Option<&Checkpoints>,
    ) -> Result<(Gathered, Option<Error>)> {
        let job = self.job(Task::Aggregate(plan.clone()), bad_rows.on_error(), input);
        let (context, mut merger) =
            (state.context().clone(), Merger::new(plan.clone(), state, bad_rows));
        let is_local = matches!(self.placement.workers, Workers::Local(_));
        let (is_resumed, mut last_saved) = (input.options().is_resumed(), Instant::now());
        let (mut merged, mut is_merging) = (RunStats::default(), false);
        let merge = async |input: &Input, scanned: driver::Scanned| {
            let theirs = if is_local { scanned.result.summary.tally.spilled_bytes } else { 0 };
            context.budget.spill_note(theirs).into_iter().for_each(|note| self.observer.note(note));
            let is_last = scanned.dispatch.range.end == input.length();
            // Damage ends the scan. A resumed run may try again, so it must not keep part of this range.
            if is_resumed && scanned.result.summary.damage.is_some() {
                return Ok(Continue(()));
            }
            is_merging = true;
            merged.bytes += scanned.result.summary.bytes;
            merged.tally += scanned.result.summary.tally;
            trace.add(input, &scanned)?;
            merger.merge(input, scanned).await?;
            if let Some(Checkpoints { interval, save }) = checkpoints
                && last_saved.elapsed() >= *interval
                && !is_last
            {
                let (pieces, save) =
                    (vec![(trace.so_far(), merger.copy_of_groups()?)], save.clone());
                let held = Held { plan: plan.clone(), pieces };
                // The connections are served meanwhile.
                let saved = tokio::task::spawn_blocking(move || save(&held)).await;
                saved.or(Err(Problem::Unproved(Shortfall::Statistics)))??;
                last_saved = Instant::now();
            }
            is_merging = false;
            Ok(Continue(()))
        };
        let (stats, error) = match driver::run(
            self.placement,
            &job,
            Some(context.clone()),
            input,
            self.observer,
            merge,
        ) {
            Ok(stats) => (stats, None),
            Err(error) if is_resumed && !is_merging => (merged, Some(error)),
            Err(error) => return Err(error),
        };
        let mut notes = Vec::new();
        let groups = merger.finish(&mut notes)?;
        let mut tally = stats.tally;
        tally.footer_lines = tally.footer_lines.saturating_add(input.footer_lines());
        notes.extend(gathered::notes_of_lines(&tally));
        if let Some(&first) = trace.open_records.first() {
            let files =
                Files { first: input.name(first).into(), count: trace.open_records.len() as u64 };
            notes.push(Note::Saved(SavedNote::OpenRecord(files)));
        }
        let held = Held { plan: plan.clone(), pieces: vec![(trace.finish(), groups)] };
        let described = plan.melts.then(|| input.column_names());
        Ok((
            Gathered { held, stats, notes, names: LogNames::of_input(plan, input), described },
            error,
        ))
    }

    fn context(self, plan: &Plan) -> Arc<Context> {
        Arc::new(Context::new(plan, self.seed, self.budget()))
    }

    fn budget(self) -> Arc<Budget> {
        Budget::new(&Allowance {
            memory: self.own_memory_limit(),
            folder: self.placement.temp_dir.clone(),
        })
        .into()
    }

    fn job(self, task: Task, on_error: OnError, input: &Input) -> Job {
        let memory_limit = match self.placement.workers {
            Workers::Local(_) => Some(self.own_memory_limit()),
            Workers::Remote(_) => self.memory_limit,
            Workers::EachHost(_) => Some(self.memory_limit.unwrap_or(GUEST_MEMORY_LIMIT)),
        };
        Job {
            id: self.id,
            seed: self.seed,
            task,
            on_error,
            tuning: self.tuning,
            allow_growth: input.options().allow_growth,
            reports_passages: input.options().is_saved(),
            leaves_open_records: input.options().waits_for_lines(),
            memory_limit,
        }
    }

    fn own_memory_limit(self) -> u64 {
        self.memory_limit.unwrap_or_else(brc_source::host::memory::default_limit)
    }
}

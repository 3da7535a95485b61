//! Decides who scans what, and which results count. It does no I/O and has no clock: events and
//! the time go in, actions come out.
//!
//! Ranges here are plain byte spans, which the driver moves to likely record starts. Results are
//! merged in the order of the input, and one counts only if it starts where the last one ended.

mod assign;
mod plan;
#[cfg(test)]
mod simulation;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::time::Duration;

use brc_proto::RANGES_IN_FLIGHT;
use plan::{Plan, Sizer};

pub type WorkerId = usize;
pub type AttemptId = u64;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub range_size: Option<u64>,
    /// How long a worker with ranges may show no progress.
    pub stall_timeout: Duration,
    /// How long to go on with no worker.
    pub wait: Duration,
    /// The run fails once this many attempts at one range have failed.
    pub max_attempts: u32,
}

/// How far the work has got, and what would keep the workers busy.
#[derive(Clone, Copy)]
pub struct Demand {
    /// Ranges before this are merged.
    pub merged: u64,
    /// No byte before this will be asked for again.
    pub needed_from: u64,
    pub ranges: usize,
    pub range_bytes: u64,
}

/// The result of one attempt.
pub struct Outcome<R> {
    /// From where the scan started to the end of its last whole record.
    pub records: Range<u64>,
    /// The memory that `result` takes.
    pub bytes: u64,
    pub result: R,
}

pub enum Event<R> {
    Joined {
        threads: usize,
    },
    /// The worker is gone, and any of its ranges may be why.
    Lost,
    /// The worker is gone, and handed its ranges back.
    Left,
    Progress,
    /// The attempt holds an archive, so its span does not tell how long it should take.
    Unpacking(AttemptId),
    Finished(AttemptId, Outcome<R>),
    Abandoned(AttemptId),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Action<R> {
    /// Scan `span`, from `start` if the record start is known, and else from a guess.
    Scan {
        worker: WorkerId,
        attempt: AttemptId,
        span: Range<u64>,
        start: Option<u64>,
    },
    Cancel {
        worker: WorkerId,
        attempt: AttemptId,
    },
    /// The worker has stalled, and counts as lost.
    Evict(WorkerId),
    /// The next result in the order of the input.
    Merge(R),
    /// Success stands only as long as the input does not grow.
    End(Result<(), Fatal>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fatal {
    /// No worker came up in time. Names the range that the most workers were lost with, if any.
    NoWorkers(Option<Suspect>),
    /// A range has used up its attempts.
    Deadly(Suspect),
}

/// A range, and how many workers were lost while they had it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suspect {
    pub span: Range<u64>,
    pub losses: usize,
}

/// A range that is cut and not yet merged.
struct Task<R> {
    end: u64,
    /// The attempts that could still give its result.
    running: Vec<(WorkerId, AttemptId)>,
    dispatched_at: Duration,
    is_unpacking: bool,
    staged: Option<Outcome<R>>,
    /// The workers that were lost while they had it.
    outlived: Vec<WorkerId>,
}

impl<R> Task<R> {
    fn suspect(&self, start: u64) -> Suspect {
        Suspect { span: start..self.end, losses: self.outlived.len() }
    }

    /// Counts a failed attempt. The range is not given up while a copy of it still runs.
    fn blame(&mut self, start: u64, worker: WorkerId, max_attempts: u32) -> Option<Fatal> {
        self.outlived.push(worker);
        (self.running.is_empty() && self.outlived.len() >= max_attempts as usize)
            .then(|| Fatal::Deadly(self.suspect(start)))
    }
}

struct Worker {
    home: Option<usize>,
    /// Unanswered attempts, cancelled ones included, with their spans.
    attempts: Vec<(AttemptId, Range<u64>)>,
    last_progress: Duration,
    /// Since when it has been on its current range.
    busy_since: Duration,
    /// The size and duration of its last range.
    pace: Option<(u64, Duration)>,
    sizer: Sizer,
}

pub struct Scheduler<R> {
    settings: Settings,
    plan: Plan,
    homes: Vec<WorkerId>,
    /// Those that are up.
    workers: BTreeMap<WorkerId, Worker>,
    /// By start.
    tasks: BTreeMap<u64, Task<R>>,
    /// The tasks that have neither an attempt nor a result.
    waiting: BTreeSet<u64>,
    staged_bytes: u64,
    /// Spans before this are merged.
    front: u64,
    /// Where the last merged record ended.
    confirmed: u64,
    alone_since: Duration,
    next_attempt: AttemptId,
    retries: u64,
    actions: VecDeque<Action<R>>,
    fatal: Option<Fatal>,
}

impl<R> Scheduler<R> {
    /// `homes` are the workers that are up at the start, with their threads, in an order that is the same on every run.
    pub fn new(
        length: u64,
        homes: &[(WorkerId, usize)],
        settings: Settings,
        now: Duration,
    ) -> Self {
        let most_threads = homes.iter().map(|&(_, threads)| threads).max().unwrap_or(1);
        let mut scheduler = Self {
            settings,
            plan: Plan::new(length, homes.len(), most_threads, settings.range_size),
            homes: homes.iter().map(|&(worker, _)| worker).collect(),
            workers: BTreeMap::new(),
            tasks: BTreeMap::new(),
            waiting: BTreeSet::new(),
            staged_bytes: 0,
            front: 0,
            confirmed: 0,
            alone_since: now,
            next_attempt: 0,
            retries: 0,
            actions: VecDeque::new(),
            fatal: None,
        };
        homes.iter().for_each(|&(worker, threads)| scheduler.join(now, worker, threads));
        scheduler
    }

    /// Takes note of more input.
    pub fn grow_to(&mut self, length: u64) {
        self.plan.grow_to(length);
    }

    /// What input is still needed, and how much more would keep every worker busy.
    pub fn demand(&self) -> Demand {
        let sizes = self.workers.values().map(|worker| worker.sizer.worthwhile());
        Demand {
            merged: self.front,
            needed_from: self.front.min(self.confirmed),
            ranges: (self.workers.len() + 1) * RANGES_IN_FLIGHT,
            range_bytes: self.settings.range_size.or(sizes.max()).unwrap_or(0),
        }
    }

    /// Attempts beyond the first of each range.
    pub fn retries(&self) -> u64 {
        self.retries
    }

    /// The workers that have ranges, and have been silent for long enough that those get copies.
    pub fn laggards(&self, now: Duration) -> Vec<WorkerId> {
        self.silent_for(now, assign::MIN_SLOW_TIME)
    }

    pub fn handle(&mut self, now: Duration, worker: WorkerId, event: Event<R>) {
        match event {
            Event::Joined { threads } => self.join(now, worker, threads),
            Event::Lost => self.remove(now, worker, true),
            Event::Left => self.remove(now, worker, false),
            Event::Progress => self
                .workers
                .get_mut(&worker)
                .into_iter()
                .for_each(|worker| worker.last_progress = now),
            Event::Unpacking(attempt) => {
                let is_running = |task: &&mut Task<R>| task.running.contains(&(worker, attempt));
                self.tasks
                    .values_mut()
                    .filter(is_running)
                    .for_each(|task| task.is_unpacking = true);
            }
            Event::Finished(attempt, outcome) => self.finish(now, worker, attempt, Some(outcome)),
            Event::Abandoned(attempt) => self.finish(now, worker, attempt, None),
        }
    }

    /// The next thing to do. Call it until there is none, after events and now and then for the deadlines.
    pub fn poll(&mut self, now: Duration) -> Option<Action<R>> {
        if self.actions.is_empty() {
            self.evict_stalled(now);
            // New ranges go out first, so that workers are busy during the merge.
            let confirmed = self.confirm();
            self.assign(now);
            self.actions.extend(confirmed.into_iter().map(Action::Merge));
        }
        self.actions.pop_front().or_else(|| self.ending(now).map(Action::End))
    }

    fn ending(&self, now: Duration) -> Option<Result<(), Fatal>> {
        if self.front == self.plan.length() {
            return Some(Ok(()));
        }
        let is_abandoned =
            self.workers.is_empty() && now.saturating_sub(self.alone_since) >= self.settings.wait;
        let no_workers = || is_abandoned.then(|| Fatal::NoWorkers(self.prime_suspect()));
        self.fatal.clone().or_else(no_workers).map(Err)
    }

    fn prime_suspect(&self) -> Option<Suspect> {
        let suspects = self.waiting.iter().rev().map(|start| self.tasks[start].suspect(*start));
        suspects.filter(|suspect| suspect.losses > 0).max_by_key(|suspect| suspect.losses)
    }

    fn join(&mut self, now: Duration, id: WorkerId, threads: usize) {
        self.remove(now, id, true);
        let home = self.homes.iter().position(|&home| home == id);
        let sizer = Sizer::new(threads);
        self.workers.insert(
            id,
            Worker {
                home,
                attempts: Vec::new(),
                last_progress: now,
                busy_since: now,
                pace: None,
                sizer,
            },
        );
    }

    fn remove(&mut self, now: Duration, id: WorkerId, blame: bool) {
        let Some(worker) = self.workers.remove(&id) else { return };
        self.alone_since = now;
        for (attempt, span) in worker.attempts {
            if blame {
                self.fail(span.start, id, attempt);
            } else {
                self.withdraw(span.start, id, attempt);
            }
        }
    }

    /// Ends an attempt that should have given a result.
    fn fail(&mut self, start: u64, worker: WorkerId, attempt: AttemptId) {
        let max_attempts = self.settings.max_attempts;
        let task = self.withdraw(start, worker, attempt);
        if let Some(fatal) = task.and_then(|task| task.blame(start, worker, max_attempts)) {
            self.fatal.get_or_insert(fatal);
        }
    }

    /// Ends an attempt. Returns its task, unless another attempt has already given the result.
    fn withdraw(
        &mut self,
        start: u64,
        worker: WorkerId,
        attempt: AttemptId,
    ) -> Option<&mut Task<R>> {
        let task = self.tasks.get_mut(&start)?;
        task.running.remove(task.running.iter().position(|&running| running == (worker, attempt))?);
        if task.running.is_empty() {
            self.waiting.insert(start);
        }
        Some(task)
    }

    fn finish(
        &mut self,
        now: Duration,
        id: WorkerId,
        attempt: AttemptId,
        outcome: Option<Outcome<R>>,
    ) {
        let Some(worker) = self.workers.get_mut(&id) else { return };
        let Some(index) = worker.attempts.iter().position(|(running, _)| *running == attempt)
        else {
            return;
        };
        let (_, span) = worker.attempts.remove(index);
        let took = now.saturating_sub(std::mem::replace(&mut worker.busy_since, now));
        worker.last_progress = now;
        // Giving up an attempt that was not cancelled counts against it, or it could go on for ever.
        let Some(outcome) = outcome else { return self.fail(span.start, id, attempt) };
        worker.pace = Some((span.end - span.start, took));
        worker.sizer.observe(outcome.bytes);
        let Some(task) = self.withdraw(span.start, id, attempt) else { return };
        let (bytes, losers) = (outcome.bytes, std::mem::take(&mut task.running));
        task.staged = Some(outcome);
        self.staged_bytes += bytes;
        self.waiting.remove(&span.start);
        self.actions
            .extend(losers.into_iter().map(|(worker, attempt)| Action::Cancel { worker, attempt }));
    }

    /// Takes the results at the front that start where their predecessors ended.
    fn confirm(&mut self) -> Vec<R> {
        let mut confirmed = Vec::new();
        while let Some(task) = self.tasks.get_mut(&self.front)
            && let Some(outcome) = task.staged.take()
        {
            self.staged_bytes -= outcome.bytes;
            if outcome.records.start != self.confirmed {
                self.waiting.insert(self.front);
                break;
            }
            let merged = std::mem::replace(&mut self.front, task.end);
            self.tasks.remove(&merged);
            self.confirmed = outcome.records.end;
            confirmed.push(outcome.result);
        }
        confirmed
    }

    fn evict_stalled(&mut self, now: Duration) {
        for id in self.silent_for(now, self.settings.stall_timeout) {
            self.remove(now, id, true);
            self.actions.push_back(Action::Evict(id));
        }
    }

    fn silent_for(&self, now: Duration, time: Duration) -> Vec<WorkerId> {
        let is_silent = |worker: &Worker| {
            !worker.attempts.is_empty() && now.saturating_sub(worker.last_progress) >= time
        };
        self.workers.iter().filter(|(_, worker)| is_silent(worker)).map(|(&id, _)| id).collect()
    }
}

//! Runs one job: connects the scheduler to the input, the workers and the merge.

mod cuts;
mod roster;
mod scanned;
mod zones;

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use brc_common::{Cause, Error, Failure, Job, Note, Problem, Reason, Result, Shortfall, hosted};
use cuts::Cuts;
use roster::{News, Roster};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;
use zones::Zones;

use crate::cluster::{Dialer, LinkEvent, RangeResult, Site, Target, Workers, ran_out_of_memory};
use crate::input::Input;
use crate::observer::Observer;
use crate::scheduler::{self, Action, AttemptId, Event, Fatal, Suspect, WorkerId};
use crate::state::Context;
use crate::stats::RunStats;
pub use scanned::{Dispatch, Scanned};

/// How often deadlines are looked at when nothing happens.
const TICK: Duration = Duration::from_millis(50);
/// Once one remote worker is up, the others have this long to get their usual share of the input.
const GATHERING_TIME: Duration = Duration::from_millis(500);

/// Where and how a job runs.
#[derive(Clone)]
pub struct Placement {
    pub workers: Workers,
    pub dialer: Dialer,
    pub settings: scheduler::Settings,
    /// Where this process and its local workers spill. `None` forbids it.
    pub temp_dir: Option<PathBuf>,
}

/// Scans all of `input`, and hands each range's result to `merge` once, in the order of the input.
///
/// Success means that the input did not change, and that the ranges covered it with no gap or overlap, up to its end or
/// to where `merge` stopped.
pub fn run(
    placement: &Placement,
    job: &Job,
    context: Option<Arc<Context>>,
    input: &mut Input,
    observer: &dyn Observer,
    merge: impl AsyncFnMut(&Input, Scanned) -> Result<ControlFlow<()>>,
) -> Result<RunStats> {
    let mut workers = placement.workers.clone();
    if let Workers::Local(workers) = &mut workers {
        let shared_memory = input.share_memory();
        for worker in workers {
            (worker.shared_memory, worker.temp_dir) = (shared_memory, placement.temp_dir.clone());
        }
    }
    let (sites, mut spans): (Vec<_>, Vec<_>) = input.spans_of_hosts().into_iter().unzip();
    spans.extend(spans.is_empty().then(|| 0..input.length()));
    let ran = block_on(async {
        let (roster, news) =
            Roster::start(&workers, &sites, &placement.dialer, job, context, observer);
        let driver = Driver {
            placement,
            observer,
            input: &mut *input,
            roster,
            sites,
            news,
            started: Instant::now(),
            cuts: Cuts::default(),
            uncut: Vec::new(),
            dispatched: HashMap::new(),
            stats: RunStats::default(),
            scanned_bytes: 0,
        };
        driver.run(spans, merge).await
    });
    observer.phase_ended();
    // A changed or damaged input explains, and so outranks, whatever else went wrong.
    input.verify(ran.as_ref().err().filter(|error| error.is_bad_data())).and(ran)
}

/// Runs a future that talks to workers.
pub fn block_on<T, E: From<Error>>(future: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::io("cannot start".as_ref(), error))?;
    let output = runtime.block_on(future);
    // A name look-up may still be blocked.
    runtime.shutdown_background();
    output
}

/// As [`Action::Scan`] has it.
struct Order {
    worker: WorkerId,
    attempt: AttemptId,
    span: Range<u64>,
    start: Option<u64>,
}

struct Driver<'a> {
    placement: &'a Placement,
    input: &'a mut Input,
    observer: &'a dyn Observer,
    roster: Roster<'a>,
    /// With `--each-host`, the host of each zone.
    sites: Vec<&'a Site>,
    news: UnboundedReceiver<News>,
    started: Instant,
    cuts: Cuts,
    /// The ranges that wait for their cuts.
    uncut: Vec<Order>,
    dispatched: HashMap<(WorkerId, AttemptId), Dispatch>,
    stats: RunStats,
    /// By the workers' own reports, merged or not.
    scanned_bytes: u64,
}

impl Driver<'_> {
    async fn run(
        mut self,
        spans: Vec<Range<u64>>,
        mut merge: impl AsyncFnMut(&Input, Scanned) -> Result<ControlFlow<()>>,
    ) -> Result<RunStats> {
        let homes = self.gather().await?;
        let mut scheduler =
            Zones::new(spans.into_iter(), &homes, self.placement.settings, self.started.elapsed());
        self.observer.scanning(self.input.is_complete().then(|| self.input.length()));
        loop {
            // Deadlines are judged at the time that the news was last drained, not after a long merge.
            let now = self.started.elapsed();
            while let Some(action) = scheduler.poll(now) {
                match action {
                    Action::Scan { worker, attempt, span, start } => {
                        self.dispatch(Order { worker, attempt, span, start }, &mut scheduler)?;
                        // The range and any pings should go out before a slow disk is probed again.
                        if self.started.elapsed() - now > TICK {
                            tokio::task::yield_now().await;
                        }
                    }
                    Action::Cancel { worker, attempt } => self
                        .roster
                        .get(worker)
                        .iter()
                        .for_each(|(_, session)| session.cancel(attempt)),
                    Action::Evict(worker) => {
                        self.lose(
                            worker,
                            Reason::NoProgressFor(self.placement.settings.stall_timeout),
                        );
                    }
                    Action::Merge(scanned) => {
                        self.stats.record(scanned.dispatch.scanner, &scanned.result.summary);
                        let damage = self.damage_in(&scanned);
                        let flow = merge(self.input, scanned).await?;
                        damage.map_or(Ok(()), Err)?;
                        if flow.is_break() {
                            self.stats.retries = scheduler.retries();
                            return Ok(self.stats);
                        }
                    }
                    Action::End(Ok(())) if self.input.is_complete() => {
                        return self.finish(&scheduler, now);
                    }
                    Action::End(Ok(())) => {
                        self.input.check_stream()?;
                        break;
                    }
                    Action::End(Err(fatal)) => {
                        if let (Fatal::NoWorkers(_), Some(site)) =
                            (&fatal, self.sites.get(scheduler.failed))
                        {
                            site.lose(
                                self.roster
                                    .loss_in(scheduler.failed)
                                    .unwrap_or(Reason::StillDialling),
                            );
                        }
                        return Err(self.explain(fatal));
                    }
                }
            }
            let mut next = match self.input.grow(scheduler.demand()) {
                Some(length) => {
                    scheduler.grow_to(length);
                    self.news.try_recv().ok()
                }
                None => self.wait().await?,
            };
            while let Some(news) = next {
                if let Some((worker, event)) = self.take_in(news)? {
                    scheduler.handle(
                        self.started.elapsed(),
                        (self.roster.zone(worker), worker),
                        event,
                    );
                }
                next = self.news.try_recv().ok();
            }
            self.cuts.forget_before(scheduler.demand().merged);
            for order in std::mem::take(&mut self.uncut) {
                self.dispatch(order, &mut scheduler)?;
            }
            self.observer.scanned(self.scanned_bytes.max(self.stats.bytes));
        }
    }

    /// Waits for news, for more input, for a cut or for the next tick.
    async fn wait(&mut self) -> Result<Option<News>> {
        tokio::select! {
            news = timeout(TICK, self.news.recv()) => Ok(news.ok().flatten()),
            () = self.input.arrival() => Ok(None),
            found = self.cuts.arrival() => found.map(|()| None),
        }
    }

    /// Waits for the first workers, and returns them with their threads.
    async fn gather(&mut self) -> Result<Vec<(WorkerId, usize)>> {
        let is_local = matches!(self.placement.workers, Workers::Local(_));
        let mut first_up = None;
        // No part of the input has to be shared out among hosts, so each starts as soon as it can.
        if matches!(self.placement.workers, Workers::EachHost(_)) {
            return Ok(Vec::new());
        }
        loop {
            if let Ok(Some(news)) = timeout(TICK, self.news.recv()).await {
                self.take_in(news)?;
            }
            let homes: Vec<_> = self.roster.up().map(|(id, info)| (id, info.threads)).collect();
            if homes.is_empty() {
                let is_late = self.started.elapsed() >= self.placement.settings.wait;
                if (is_late && !self.roster.is_logging_in()) || self.roster.is_hopeless() {
                    return Err(self.explain(Fatal::NoWorkers(None)));
                }
            } else if self.roster.silent().is_empty()
                || (!is_local
                    && first_up.get_or_insert_with(Instant::now).elapsed() >= GATHERING_TIME)
            {
                return Ok(homes);
            }
        }
    }

    /// Sends a range once its cuts are known, unless no record starts in it.
    fn dispatch(&mut self, order: Order, scheduler: &mut Zones) -> Result<()> {
        let Order { worker, attempt, ref span, start } = order;
        let Some((info, session)) = self.roster.get(worker) else { return Ok(()) };
        let began = self.started.elapsed();
        let start = if start.is_some() { start } else { self.cuts.near(span.start, self.input)? };
        let cuts = start.zip(self.cuts.near(span.end, self.input)?);
        let mut tell = |event| {
            scheduler.handle(self.started.elapsed(), (self.roster.zone(worker), worker), event)
        };
        // Time spent finding a cut must not count as the worker stalling.
        if cuts.is_none() || self.started.elapsed() - began > TICK {
            tell(Event::Progress);
        }
        let Some((start, end)) = cuts else {
            self.uncut.push(order);
            return Ok(());
        };
        let (range, scanner) =
            (start..end.max(start), self.stats.entry(self.roster.name(worker), info));
        let (files, segments) = self.input.segments(range.clone());
        let dispatch = Dispatch { range, segments, files, scanner };
        if dispatch.range.is_empty() {
            tell(Event::Finished(
                attempt,
                Scanned { dispatch, result: RangeResult::default() }.into_outcome(),
            ));
            return Ok(());
        }
        tracing::debug!(worker = %self.roster.name(worker), attempt, range = ?dispatch.range, "range sent");
        session.scan(attempt, dispatch.segments.iter());
        if dispatch.is_packed() {
            tell(Event::Unpacking(attempt));
        }
        self.dispatched.insert((worker, attempt), dispatch);
        Ok(())
    }

    /// Applies news, and returns what the scheduler needs to know of it.
    fn take_in(&mut self, news: News) -> Result<Option<(WorkerId, Event<Scanned>)>> {
        let (worker, event) = match news {
            News::Link(worker, event) => (worker, event),
            News::Resolved(line, targets) => {
                self.roster.resolved(line, targets);
                return Ok(None);
            }
        };
        let event = match event {
            LinkEvent::Up(info, session) => {
                let threads = info.threads;
                self.stats.entry(self.roster.name(worker), &info);
                self.roster.admit(worker, info, session).then_some(Event::Joined { threads })
            }
            LinkEvent::Down(reason) => Some(self.lose(worker, reason)),
            LinkEvent::Left => {
                self.lose(worker, Reason::ToldToStop);
                Some(Event::Left)
            }
            LinkEvent::Progress(bytes) => {
                self.scanned_bytes = self.scanned_bytes.saturating_add(bytes);
                Some(Event::Progress)
            }
            LinkEvent::Finished(attempt, result) => Some(self.receive(worker, attempt, *result)),
            LinkEvent::Abandoned(attempt) => {
                self.dispatched.remove(&(worker, attempt)).map(|_| Event::Abandoned(attempt))
            }
            LinkEvent::Failed(failure) => return Err(self.attribute(worker, failure)),
            LinkEvent::Overflowed(failure) => return Err(failure.into()),
            LinkEvent::NotCollapsed(errno) => {
                self.observer.note(Note::NotCollapsed {
                    worker: self.roster.name(worker).to_string(),
                    errno,
                });
                None
            }
        };
        Ok(event.map(|event| (worker, event)))
    }

    fn receive(
        &mut self,
        worker: WorkerId,
        attempt: AttemptId,
        result: RangeResult,
    ) -> Event<Scanned> {
        let scanned =
            self.dispatched.remove(&(worker, attempt)).map(|dispatch| Scanned { dispatch, result });
        match scanned
            .ok_or("a result that was not asked for")
            .and_then(|scanned| scanned.check().map(|()| scanned))
        {
            Ok(scanned) => {
                tracing::debug!(worker = %self.roster.name(worker), attempt, range = ?scanned.dispatch.range, "result received");
                Event::Finished(attempt, scanned.into_outcome())
            }
            Err(problem) => self.lose(worker, format!("invalid result: {problem}").into()),
        }
    }

    fn lose(&mut self, worker: WorkerId, reason: Reason) -> Event<Scanned> {
        self.roster.lose(worker, reason);
        self.dispatched.retain(|&(holder, _), _| holder != worker);
        self.uncut.retain(|order| order.worker != worker);
        Event::Lost
    }

    /// The error for a damaged archive in a range, if any, under the name that the user gave. Workers lack that name.
    fn damage_in(&self, Scanned { dispatch, result }: &Scanned) -> Option<Error> {
        let (segment, failure) = result.summary.damage.as_ref()?;
        let is_remote = matches!(self.placement.workers, Workers::Remote(_));
        Some(Error::from(Failure {
            file: Some(self.input.name(dispatch.files[*segment]).into()),
            worker: is_remote.then(|| self.stats.workers[dispatch.scanner].address.to_string()),
            cause: failure.cause.clone(),
        }))
    }

    fn attribute(&self, worker: WorkerId, failure: Failure) -> Error {
        if let Some(site) = self.sites.get(self.roster.zone(worker)) {
            let file = failure.file.map(|file| hosted::join(Some(&site.name), &file));
            let worker = file.is_none().then(|| site.name.clone());
            return Failure { file, worker, ..failure }.into();
        }
        match self.roster.name(worker) {
            Target::Local(_) => failure.into(),
            remote => Failure { worker: Some(remote.to_string()), ..failure }.into(),
        }
    }

    fn explain(&self, fatal: Fatal) -> Error {
        let accuse = |Suspect { span, losses }| brc_common::Suspect {
            parts: self.input.locate(span),
            losses,
        };
        Error::from(match fatal {
            _ if ran_out_of_memory() => Problem::Failure(Cause::WorkersOutOfMemory.into()),
            Fatal::NoWorkers(suspect) => Problem::NoWorkers {
                wait: self.placement.settings.wait,
                absent: self.roster.absences(),
                suspect: suspect.map(accuse),
            },
            Fatal::Deadly(suspect) => Problem::Deadly(accuse(suspect)),
        })
    }

    fn finish(mut self, scheduler: &Zones, now: Duration) -> Result<RunStats> {
        self.roster
            .silent()
            .into_iter()
            .for_each(|name| self.observer.note(Note::NeverAnswered(name)));
        // A run can end before a frozen worker is given up on. Local ones may just be short of CPUs.
        let laggards = scheduler.laggards(now).into_iter().map(|id| self.roster.name(id));
        for name in laggards.filter(|name| !matches!(name, Target::Local(_))) {
            self.observer.note(Note::FellSilent(name.to_string()));
        }
        if self.stats.bytes != self.input.length() && self.input.ends_with_file() {
            let (merged, length) = (self.stats.bytes, self.input.length());
            return Err(Problem::Unproved(Shortfall::Bytes { merged, length }).into());
        }
        self.stats.retries = scheduler.retries();
        Ok(self.stats)
    }
}

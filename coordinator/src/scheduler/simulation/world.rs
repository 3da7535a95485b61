//! Plays the driver and the workers, and holds every action to the scheduler's promises.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::time::Duration;

use brc_proto::RANGES_IN_FLIGHT;
use rand::RngExt;

use super::scenario::{Faults, Scenario};
use crate::scheduler::{Action, AttemptId, Event, Fatal, Outcome, Scheduler, WorkerId};

/// Times are in milliseconds. Messages are taken in batches, as the driver takes them.
const BATCH: u64 = 4;
const TICK: u64 = 50;
const PROGRESS_INTERVAL: u64 = 200;
const LONGEST_RUN: u64 = 3_600_000;

#[derive(Clone, Debug)]
struct Scan {
    worker: WorkerId,
    attempt: AttemptId,
    span: Range<u64>,
    records: Range<u64>,
}

enum Message {
    Join,
    Crash,
    Shutdown,
    Progress,
    Result(Scan),
    Abandoned(AttemptId),
}

#[derive(Default)]
struct Machine {
    is_up: bool,
    /// Counts its connections.
    life: u32,
    /// It does no more work in this life.
    is_stuck: bool,
    busy_until: u64,
    /// Sent to it, and not answered as far as the scheduler has heard.
    unanswered: Vec<(AttemptId, Range<u64>)>,
}

pub struct Run {
    pub ending: Result<(), Fatal>,
    pub retries: u64,
    /// Whose result was merged, by the start of the span.
    pub scanners: BTreeMap<u64, WorkerId>,
    /// How often each kind of thing happened.
    pub seen: BTreeMap<&'static str, u64>,
}

pub struct World {
    scenario: Scenario,
    scheduler: Scheduler<Scan>,
    now: u64,
    machines: Vec<Machine>,
    /// By time and order of sending, with the sender and its life.
    in_transit: BTreeMap<(u64, u64), (WorkerId, u32, Message)>,
    sent: u64,
    /// Attempts that were cancelled, or lost with their worker.
    void: HashSet<AttemptId>,
    /// Failed attempts, by the start of the span.
    failures: BTreeMap<u64, usize>,
    last_loss: u64,
    merged_span: u64,
    merged_records: u64,
    scanners: BTreeMap<u64, WorkerId>,
    seen: BTreeMap<&'static str, u64>,
}

impl World {
    pub fn run(scenario: Scenario) -> Run {
        let homes: Vec<_> = (0..scenario.homes).map(|worker| (worker, 1)).collect();
        let workers = scenario.bytes_per_milli.len();
        let machine = |worker| Machine { is_up: worker < homes.len(), ..Machine::default() };
        let length = scenario.known_bytes;
        let mut world = Self {
            scheduler: Scheduler::new(length, &homes, scenario.settings, Duration::ZERO),
            scenario,
            now: 0,
            machines: (0..workers).map(machine).collect(),
            in_transit: BTreeMap::new(),
            sent: 0,
            void: HashSet::new(),
            failures: BTreeMap::new(),
            last_loss: 0,
            merged_span: 0,
            merged_records: 0,
            scanners: BTreeMap::new(),
            seen: BTreeMap::new(),
        };
        (homes.len()..workers).for_each(|worker| world.join_later(worker));
        let ending = world.run_to_end();
        world.check_ending(&ending);
        let Self { scheduler, scanners, seen, .. } = world;
        Run { ending, retries: scheduler.retries(), scanners, seen }
    }

    fn run_to_end(&mut self) -> Result<(), Fatal> {
        let is_replay = super::setting("BRC_SIMULATION_SEED").is_some();
        loop {
            assert!(self.now < LONGEST_RUN, "the run does not end");
            while let Some(action) = self.scheduler.poll(Duration::from_millis(self.now)) {
                if is_replay {
                    println!("{} ms: {action:?}", self.now);
                }
                match action {
                    Action::Scan { worker, attempt, span, start } => {
                        self.scan(worker, attempt, span, start)
                    }
                    Action::Cancel { worker, attempt } => self.cancel(worker, attempt),
                    Action::Evict(worker) => self.disconnect(worker, "eviction"),
                    Action::Merge(scan) => self.merge(&scan),
                    Action::End(Ok(()))
                        if self.scheduler.plan.length() < self.scenario.records.length =>
                    {
                        break;
                    }
                    Action::End(ending) => return ending,
                }
            }
            self.grow();
            let next = self.in_transit.first_key_value().map_or(u64::MAX, |((time, _), _)| *time);
            self.now = next.clamp(self.now + BATCH, self.now + TICK);
            while let Some(entry) = self.in_transit.first_entry()
                && entry.key().0 <= self.now
            {
                let (worker, life, message) = entry.remove();
                self.deliver(worker, life, message);
            }
        }
    }

    fn grow(&mut self) {
        let (known, length) = (self.scheduler.plan.length(), self.scenario.records.length);
        // The driver keeps no byte before this.
        assert!(self.scheduler.demand().needed_from <= self.merged_records.min(self.merged_span));
        if known < length && self.happens("growth", 0.5) {
            self.scheduler.grow_to(length.min(known + length.div_ceil(self.scenario.blocks)));
        }
    }

    fn count(&mut self, what: &'static str) {
        *self.seen.entry(what).or_default() += 1;
    }

    fn happens(&mut self, what: &'static str, chance: f64) -> bool {
        self.scenario.random.random_bool(chance).then(|| self.count(what)).is_some()
    }

    /// Each message has its own delay, so they overtake one another.
    fn send(&mut self, time: u64, worker: WorkerId, message: Message) {
        let delay = self.scenario.random.random_range(0..=self.scenario.longest_delay_millis);
        self.sent += 1;
        self.in_transit
            .insert((time + delay, self.sent), (worker, self.machines[worker].life, message));
    }

    fn join_later(&mut self, worker: WorkerId) {
        let pause = self.scenario.random.random_range(0..1000);
        self.send(self.now + pause, worker, Message::Join);
    }

    fn scan(&mut self, worker: WorkerId, attempt: AttemptId, span: Range<u64>, start: Option<u64>) {
        let machine = &mut self.machines[worker];
        assert!(machine.is_up && machine.unanswered.len() < RANGES_IN_FLIGHT);
        assert!(span.start >= self.merged_span && !span.is_empty());
        assert!(span.start - self.merged_span <= 2 * self.scheduler.plan.window());
        machine.unanswered.push((attempt, span.clone()));
        if machine.is_stuck {
            return;
        }
        let begin = machine.busy_until.max(self.now);
        let is_sound = worker < self.scenario.faults.sound_workers;
        let faults = if is_sound { Faults::default() } else { self.scenario.faults };
        let slowness = if self.happens("slow range", faults.slowness) { 30 } else { 1 };
        let end =
            begin + (span.end - span.start) / self.scenario.bytes_per_milli[worker] * slowness;
        self.machines[worker].busy_until = end;

        let is_deadly = faults.deadly_byte.is_some_and(|byte| span.contains(&byte));
        let last_word = if is_deadly || self.scenario.random.random_bool(faults.crash) {
            Some(Message::Crash)
        } else {
            self.scenario.random.random_bool(faults.shutdown).then_some(Message::Shutdown)
        };
        if last_word.is_some() || self.happens("stall", faults.stall) {
            self.machines[worker].is_stuck = true;
            return last_word.into_iter().for_each(|message| self.send(begin, worker, message));
        }
        for time in (begin + PROGRESS_INTERVAL..end).step_by(PROGRESS_INTERVAL as usize) {
            self.send(time, worker, Message::Progress);
        }
        let scan = Scan { worker, attempt, records: self.read(&span, start), span };
        if self.happens("duplicate", faults.duplicate) {
            let lag = self.scenario.random.random_range(0..2000);
            self.send(end + lag, worker, Message::Result(scan.clone()));
        }
        if self.happens("refusal", faults.refusal) {
            self.send(end, worker, Message::Abandoned(attempt));
        } else if !self.happens("dropped result", faults.dropped_result) {
            self.send(end, worker, Message::Result(scan));
        }
    }

    /// From a start inside a record, a scan may end anywhere.
    fn read(&mut self, span: &Range<u64>, start: Option<u64>) -> Range<u64> {
        let records = self.scenario.records;
        let start = start.unwrap_or_else(|| records.cut(span.start));
        let limit = records.cut(span.end).max(start);
        if records.boundary(start) == start {
            return start..records.boundary(limit);
        }
        self.count("wrong cut");
        start..self.scenario.random.random_range(start..=limit)
    }

    /// The result may be on its way regardless.
    fn cancel(&mut self, worker: WorkerId, attempt: AttemptId) {
        self.count("cancellation");
        self.void.insert(attempt);
        if !self.machines[worker].is_stuck && self.scenario.random.random_bool(0.5) {
            self.send(self.now, worker, Message::Abandoned(attempt));
        }
    }

    fn disconnect(&mut self, worker: WorkerId, why: &'static str) {
        self.count(why);
        let life = self.machines[worker].life + 1;
        let lost =
            std::mem::replace(&mut self.machines[worker], Machine { life, ..Machine::default() });
        assert!(lost.is_up);
        for (attempt, span) in lost.unanswered {
            self.void.insert(attempt);
            *self.failures.entry(span.start).or_default() += usize::from(why != "shutdown");
        }
        self.last_loss = self.now;
        if self.scenario.random.random_bool(self.scenario.faults.rejoin) {
            self.join_later(worker);
        }
    }

    /// Results arrive even from a worker's earlier life, which no real connection allows.
    fn deliver(&mut self, worker: WorkerId, life: u32, message: Message) {
        let machine = &mut self.machines[worker];
        let event = match message {
            Message::Result(scan) => {
                machine.unanswered.retain(|(attempt, _)| *attempt != scan.attempt);
                if scan.span.start < self.merged_span {
                    self.count("result after its merge");
                }
                let bytes = self.scenario.random.random_range(0..self.scenario.largest_result);
                Event::Finished(
                    scan.attempt,
                    Outcome { records: scan.records.clone(), bytes, result: scan },
                )
            }
            _ if life != machine.life => return,
            Message::Abandoned(id) => {
                for (attempt, span) in
                    machine.unanswered.extract_if(.., |(attempt, _)| *attempt == id)
                {
                    self.void.insert(attempt);
                    *self.failures.entry(span.start).or_default() += 1;
                }
                Event::Abandoned(id)
            }
            Message::Progress => Event::Progress,
            Message::Join => {
                machine.is_up = true;
                self.count("join");
                Event::Joined { threads: 1 }
            }
            Message::Crash => {
                self.disconnect(worker, "crash");
                Event::Lost
            }
            Message::Shutdown => {
                self.disconnect(worker, "shutdown");
                Event::Left
            }
        };
        self.scheduler.handle(Duration::from_millis(self.now), worker, event);
    }

    fn merge(&mut self, scan: &Scan) {
        assert_eq!(scan.span.start, self.merged_span, "merged twice, or out of order");
        assert_eq!(scan.records.start, self.merged_records, "records were skipped or repeated");
        assert_eq!(self.scenario.records.boundary(scan.records.end), scan.records.end);
        assert!(!self.void.contains(&scan.attempt), "{scan:?} was merged after it was given up");
        (self.merged_span, self.merged_records) = (scan.span.end, scan.records.end);
        self.scanners.insert(scan.span.start, scan.worker);
    }

    /// A run that fails must have had the right to.
    fn check_ending(&mut self, ending: &Result<(), Fatal>) {
        let (length, settings) = (self.scenario.records.length, self.scenario.settings);
        match ending {
            Ok(()) => {
                assert_eq!((self.merged_span, self.merged_records), (length, length));
                assert!(self.scheduler.tasks.is_empty() && self.scheduler.waiting.is_empty());
                assert_eq!(self.scheduler.staged_bytes, 0);
                self.count("complete");
            }
            Err(Fatal::NoWorkers(_)) => {
                assert!(self.machines.iter().all(|machine| !machine.is_up));
                assert!(Duration::from_millis(self.now - self.last_loss) >= settings.wait);
                self.count("no workers");
            }
            Err(Fatal::Deadly(suspect)) => {
                let possible = settings.max_attempts as usize..=self.failures[&suspect.span.start];
                assert!(possible.contains(&suspect.losses));
                self.count("deadly range");
            }
        }
    }
}

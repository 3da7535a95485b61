//! Which range a worker with room gets next.

use std::time::Duration;

use brc_proto::RANGES_IN_FLIGHT;

use super::{Action, Scheduler, Task, Worker, WorkerId};

/// With this much memory in results that wait for an earlier range, only that range may be started.
const MAX_STAGED_BYTES: u64 = 256 << 20;
/// A range gets a second copy when it has taken this many times what an idle worker would need,
/// and no less than the time below.
const SLOW_FACTOR: f64 = 4.0;
pub(super) const MIN_SLOW_TIME: Duration = Duration::from_millis(250);

impl<R> Scheduler<R> {
    /// Gives every worker a first range before any gets a second, and its own before another's.
    pub(super) fn assign(&mut self, now: Duration) {
        for depth in 1..=RANGES_IN_FLIGHT {
            for id in self.workers_with_room(depth) {
                if let Some(start) =
                    self.take_waiting(id).or_else(|| self.cut_for(id, self.workers[&id].home?))
                {
                    self.dispatch(now, id, start);
                }
            }
        }
        (1..=RANGES_IN_FLIGHT).for_each(|depth| self.steal(now, depth));
        self.copy_slow_ranges(now);
    }

    /// Gives workers ranges from the stripes that are furthest behind. That moves pages across NUMA nodes, so a worker
    /// with stripes of its own steals only when it is idle, or when their owner is gone.
    fn steal(&mut self, now: Duration, depth: usize) {
        let mut victim = self.plan.most_behind();
        for id in self.workers_with_room(depth) {
            let worker = &self.workers[&id];
            let is_orphaned =
                !self.homes.get(victim).is_some_and(|home| self.workers.contains_key(home));
            if worker.attempts.is_empty() || worker.home.is_none() || is_orphaned {
                let Some(start) = self.cut_for(id, victim) else { break };
                self.dispatch(now, id, start);
                victim = self.plan.most_behind();
            }
        }
    }

    /// The workers that have fewer than `depth` ranges and may take another.
    ///
    /// A range whose worker was lost runs alone from then on, so that another loss is blamed on that range only.
    fn workers_with_room(&self, depth: usize) -> Vec<WorkerId> {
        let is_suspect =
            |start: &u64| self.tasks.get(start).is_some_and(|task| !task.outlived.is_empty());
        let suspects: Vec<u64> = self.waiting.iter().copied().filter(is_suspect).collect();
        let has_room = |id: WorkerId, worker: &Worker| {
            worker.attempts.is_empty()
                || (worker.attempts.len() < depth
                    && !worker.attempts.iter().any(|(_, span)| is_suspect(&span.start))
                    && !suspects.iter().any(|&start| self.may_retry(id, start)))
        };
        self.workers
            .iter()
            .filter(|(id, worker)| has_room(**id, worker))
            .map(|(&id, _)| id)
            .collect()
    }

    /// A worker that was lost while scanning a range may retry it only if every other worker was lost with it too.
    fn may_retry(&self, id: WorkerId, start: u64) -> bool {
        let outlived = &self.tasks[&start].outlived;
        !outlived.contains(&id) || self.workers.keys().all(|other| outlived.contains(other))
    }

    /// A range to be scanned again.
    fn take_waiting(&mut self, id: WorkerId) -> Option<u64> {
        let start = self.waiting.iter().copied().find(|&start| self.may_retry(id, start))?;
        self.waiting.remove(&start);
        self.retries += 1;
        Some(start)
    }

    fn cut_for(&mut self, id: WorkerId, home: usize) -> Option<u64> {
        let window = if self.staged_bytes < MAX_STAGED_BYTES { self.plan.window() } else { 1 };
        let sizer = self.workers[&id].sizer;
        let least = if self.plan.is_past_stripes(home) { sizer.worthwhile() } else { 0 };
        let automatic = || sizer.next(self.plan.uncut(), self.workers.len()).max(least);
        let bytes = self.settings.range_size.unwrap_or_else(automatic);
        let span = self.plan.cut(home, bytes, self.front.saturating_add(window))?;
        let task = Task {
            end: span.end,
            running: Vec::new(),
            dispatched_at: Duration::ZERO,
            is_unpacking: false,
            staged: None,
            outlived: Vec::new(),
        };
        self.tasks.insert(span.start, task);
        Some(span.start)
    }

    fn copy_slow_ranges(&mut self, now: Duration) {
        // A second attempt at an archive must start over, so it is made only if the first worker has gone silent.
        let age = |task: &Task<R>| {
            let holder = task.running.first().and_then(|(id, _)| self.workers.get(id));
            let heard = holder.filter(|_| task.is_unpacking).map(|holder| holder.last_progress);
            now.saturating_sub(heard.unwrap_or_default().max(task.dispatched_at))
        };
        let mut idle = self.workers_with_room(1);
        if idle.is_empty() {
            return;
        }
        let old = self
            .tasks
            .iter()
            .filter(|(_, task)| task.running.len() == 1 && age(task) >= MIN_SLOW_TIME);
        for (start, bytes, age) in
            old.map(|(&start, task)| (start, task.end - start, age(task))).collect::<Vec<_>>()
        {
            let is_faster = |id: &WorkerId| {
                self.workers[id].pace.is_none_or(|(done, took)| {
                    age.as_secs_f64()
                        >= SLOW_FACTOR * took.as_secs_f64() * bytes as f64 / done as f64
                })
            };
            let outlived = &self.tasks[&start].outlived;
            if let Some(index) = idle.iter().position(|id| !outlived.contains(id) && is_faster(id))
            {
                self.retries += 1;
                self.dispatch(now, idle.swap_remove(index), start);
            }
        }
    }

    fn dispatch(&mut self, now: Duration, id: WorkerId, start: u64) {
        let (Some(worker), Some(task)) = (self.workers.get_mut(&id), self.tasks.get_mut(&start))
        else {
            return;
        };
        let (attempt, span) = (self.next_attempt, start..task.end);
        self.next_attempt += 1;
        if worker.attempts.is_empty() {
            (worker.last_progress, worker.busy_since) = (now, now);
        }
        worker.attempts.push((attempt, span.clone()));
        task.running.push((id, attempt));
        task.dispatched_at = now;
        let start = (start == self.front).then_some(self.confirmed);
        self.actions.push_back(Action::Scan { worker: id, attempt, span, start });
    }
}

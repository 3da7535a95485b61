//! Which range a worker with room gets next.

use std::time::Duration;

use brc_proto::RANGES_IN_FLIGHT;

use super::{Action, Scheduler, Task, WorkerId};

/// With this much memory in results that wait for an earlier range, only that range may be started.
const MAX_STAGED_BYTES: u64 = 256 << 20;
/// A range gets a second copy when it has taken this many times what an idle worker would need,
/// and no less than the time below.
const SLOW_FACTOR: f64 = 4.0;
const MIN_SLOW_TIME: Duration = Duration::from_millis(250);

impl<R> Scheduler<R> {
    /// Gives every worker a first range before any gets a second, and its own before another's.
    pub(super) fn assign(&mut self, now: Duration) {
        for depth in 1..=RANGES_IN_FLIGHT {
            for id in self.workers_with_fewer_than(depth) {
                if let Some(start) =
                    self.take_waiting(id).or_else(|| self.cut_for(id, self.workers[&id].home?))
                {
                    self.dispatch(now, id, start);
                }
            }
        }
        for depth in 1..=RANGES_IN_FLIGHT {
            for id in self.workers_with_fewer_than(depth) {
                let (worker, victim) = (&self.workers[&id], self.plan.most_behind());
                let is_orphaned =
                    !self.homes.get(victim).is_some_and(|home| self.workers.contains_key(home));
                // Stealing moves pages across nodes, so a worker with a home steals from the living only when idle.
                if worker.attempts.is_empty() || worker.home.is_none() || is_orphaned {
                    let Some(start) = self.cut_for(id, victim) else { break };
                    self.dispatch(now, id, start);
                }
            }
        }
        self.copy_slow_ranges(now);
    }

    fn workers_with_fewer_than(&self, ranges: usize) -> Vec<WorkerId> {
        self.workers
            .iter()
            .filter(|(_, worker)| worker.attempts.len() < ranges)
            .map(|(&id, _)| id)
            .collect()
    }

    /// A range to be scanned again. A worker that has just been lost with it leaves it to the others.
    fn take_waiting(&mut self, id: WorkerId) -> Option<u64> {
        let may_take =
            |start: &u64| self.workers.len() == 1 || self.tasks[start].outlived.last() != Some(&id);
        let start = self.waiting.iter().copied().find(may_take)?;
        self.waiting.remove(&start);
        self.retries += 1;
        Some(start)
    }

    fn cut_for(&mut self, id: WorkerId, home: usize) -> Option<u64> {
        let window = if self.staged_bytes < MAX_STAGED_BYTES { self.plan.window() } else { 1 };
        let automatic = || self.workers[&id].sizer.next(self.plan.uncut(), self.workers.len());
        let bytes = self.settings.range_size.unwrap_or_else(automatic);
        let span = self.plan.cut(home, bytes, self.front.saturating_add(window))?;
        let task = Task {
            end: span.end,
            running: Vec::new(),
            dispatched_at: Duration::ZERO,
            staged: None,
            outlived: Vec::new(),
        };
        self.tasks.insert(span.start, task);
        Some(span.start)
    }

    fn copy_slow_ranges(&mut self, now: Duration) {
        let age = |task: &Task<R>| now.saturating_sub(task.dispatched_at);
        let mut idle = self.workers_with_fewer_than(1);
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
            if let Some(index) = idle.iter().position(is_faster) {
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

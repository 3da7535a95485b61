//! Schedules the parts of an input that different workers can read, all at once, as if they were one.
//!
//! With `--each-host`, each host's files are a zone, with a scheduler of its own. Any other input is one zone.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use super::scanned::Scanned;
use crate::scheduler::{Action, Demand, Event, Fatal, Scheduler, Settings, WorkerId};

/// With this much memory in results that wait for an earlier zone, the later zones get no more ranges.
const MOST_WAITING_BYTES: u64 = 256 << 20;

struct Zone {
    /// Its scheduler counts positions from here.
    start: u64,
    scheduler: Scheduler<Scanned>,
    /// Results that wait until the zones before it are merged.
    waiting: VecDeque<Scanned>,
}

pub struct Zones {
    zones: Vec<Zone>,
    /// The zones before this are merged.
    front: usize,
    waiting_bytes: u64,
    /// The zone whose workers could not finish it.
    pub failed: usize,
}

impl Zones {
    /// The spans are consecutive, and there is at least one. `homes` must be empty unless there is only one.
    pub fn new(
        spans: impl Iterator<Item = Range<u64>>,
        homes: &[(WorkerId, usize)],
        settings: Settings,
        now: Duration,
    ) -> Self {
        let zone = |span: Range<u64>| Zone {
            start: span.start,
            scheduler: Scheduler::new(span.end - span.start, homes, settings, now),
            waiting: VecDeque::new(),
        };
        Self { zones: spans.map(zone).collect(), front: 0, waiting_bytes: 0, failed: 0 }
    }

    /// As [`Scheduler::poll`], with positions in the whole input.
    pub fn poll(&mut self, now: Duration) -> Option<Action<Scanned>> {
        let last = self.zones.len() - 1;
        for (index, zone) in self.zones.iter_mut().enumerate().skip(self.front) {
            let (is_front, offset) = (index == self.front, zone.start);
            let shifted = |span: Range<u64>| offset + span.start..offset + span.end;
            if let Some(scanned) = zone.waiting.pop_front_if(|_| is_front) {
                self.waiting_bytes -= scanned.bytes();
                return Some(Action::Merge(scanned));
            }
            while (is_front || self.waiting_bytes < MOST_WAITING_BYTES)
                && let Some(action) = zone.scheduler.poll(now)
            {
                match action {
                    Action::Scan { worker, attempt, span, start } => {
                        let start = start.map(|start| offset + start);
                        return Some(Action::Scan { worker, attempt, span: shifted(span), start });
                    }
                    Action::Merge(scanned) if !is_front => {
                        self.waiting_bytes += scanned.bytes();
                        zone.waiting.push_back(scanned);
                    }
                    Action::End(Ok(())) if !is_front || index < last => {
                        self.front += usize::from(is_front);
                        break;
                    }
                    Action::End(Err(mut fatal)) => {
                        if let Fatal::NoWorkers(Some(suspect)) | Fatal::Deadly(suspect) = &mut fatal
                        {
                            suspect.span = shifted(suspect.span.clone());
                        }
                        self.failed = index;
                        return Some(Action::End(Err(fatal)));
                    }
                    other => return Some(other),
                }
            }
        }
        None
    }

    pub fn handle(
        &mut self,
        now: Duration,
        (zone, worker): (usize, WorkerId),
        mut event: Event<Scanned>,
    ) {
        let Zone { start, scheduler, .. } = &mut self.zones[zone];
        if let Event::Finished(_, outcome) = &mut event {
            outcome.records = outcome.records.start - *start..outcome.records.end - *start;
        }
        scheduler.handle(now, worker, event);
    }

    /// Only a stream makes an input grow, and such an input is one zone.
    pub fn grow_to(&mut self, length: u64) {
        self.zones[0].scheduler.grow_to(length);
    }

    pub fn demand(&self) -> Demand {
        let Zone { start, scheduler, .. } = &self.zones[self.front];
        let own = scheduler.demand();
        Demand { merged: start + own.merged, needed_from: start + own.needed_from, ..own }
    }

    pub fn retries(&self) -> u64 {
        self.zones.iter().map(|zone| zone.scheduler.retries()).sum()
    }

    pub fn laggards(&self, now: Duration) -> Vec<WorkerId> {
        self.zones.iter().flat_map(|zone| zone.scheduler.laggards(now)).collect()
    }
}

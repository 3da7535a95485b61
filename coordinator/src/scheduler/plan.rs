//! Cuts the input into ranges, from interleaved stripes that each have a home worker.

use std::collections::VecDeque;
use std::ops::Range;

use brc_common::HUGE_PAGE;

/// A stripe holds at most this much for each of a worker's threads.
const STRIPE_BYTES_PER_THREAD: u64 = 256 << 20;
/// A smaller input is not worth a second worker.
const MIN_STRIPE_BYTES: u64 = 4 << 10;
/// How many stripes of each home may be worked on ahead of the merged part.
const WINDOW_ROUNDS: u64 = 4;

/// Depends only on the input's length and the workers, so the same part goes to the same worker on every run.
pub struct Plan {
    length: u64,
    /// The length that was known at the start. What came later has no home.
    striped: u64,
    /// What is left of each later addition. No range lies in two.
    additions: VecDeque<Range<u64>>,
    stripe_bytes: u64,
    /// For each home, where its next range starts.
    cursors: Vec<u64>,
    uncut: u64,
}

impl Plan {
    pub fn new(length: u64, homes: usize, threads: usize, range_size: Option<u64>) -> Self {
        let homes = homes.max(1) as u64;
        let stripe_bytes = range_size.map(|bytes| bytes.min(length).max(1)).unwrap_or_else(|| {
            let rounds = length.div_ceil(homes * threads as u64 * STRIPE_BYTES_PER_THREAD).max(1);
            let even = length.div_ceil(homes * rounds).max(MIN_STRIPE_BYTES);
            if even > homes * HUGE_PAGE { even.next_multiple_of(HUGE_PAGE) } else { even }
        });
        let cursors = (0..homes).map(|home| home.saturating_mul(stripe_bytes)).collect();
        Self {
            length,
            striped: length,
            additions: VecDeque::new(),
            stripe_bytes,
            cursors,
            uncut: length,
        }
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn grow_to(&mut self, length: u64) {
        self.additions.extend(Some(self.length..length).filter(|added| !added.is_empty()));
        self.uncut += length - self.length;
        self.length = length;
    }

    /// Bytes that are in no range yet.
    pub fn uncut(&self) -> u64 {
        self.uncut
    }

    /// How far past the merged part a range may start. Appended input is not limited here, as its reader limits it.
    pub fn window(&self) -> u64 {
        let stripes = self.stripe_bytes.saturating_mul(self.cursors.len() as u64 * WINDOW_ROUNDS);
        stripes.max(self.length - self.striped)
    }

    /// Whether only additions are left for this home.
    pub fn is_past_stripes(&self, home: usize) -> bool {
        self.cursors[home] >= self.striped
    }

    /// The home whose next range comes first in the input.
    pub fn most_behind(&self) -> usize {
        (0..self.cursors.len()).min_by_key(|&home| self.cursors[home]).unwrap_or(0)
    }

    /// Cuts up to `bytes` off a home's next stripe, or else off the next addition, if that starts before `horizon`.
    pub fn cut(&mut self, home: usize, bytes: u64, horizon: u64) -> Option<Range<u64>> {
        let start = self.cursors[home];
        if self.is_past_stripes(home) {
            return self.cut_addition(bytes, horizon);
        }
        if start >= horizon {
            return None;
        }
        let stripe_end = (start + 1).next_multiple_of(self.stripe_bytes);
        let end = start.saturating_add(bytes).min(stripe_end).min(self.striped);
        let others = self.stripe_bytes.saturating_mul(self.cursors.len() as u64 - 1);
        self.cursors[home] = if end == stripe_end { end.saturating_add(others) } else { end };
        self.uncut -= end - start;
        Some(start..end)
    }

    fn cut_addition(&mut self, bytes: u64, horizon: u64) -> Option<Range<u64>> {
        let rest = self.additions.front_mut().filter(|rest| rest.start < horizon)?;
        let span = rest.start..rest.end.min(rest.start.saturating_add(bytes));
        rest.start = span.end;
        self.additions.pop_front_if(|rest| rest.is_empty());
        self.uncut -= span.end - span.start;
        Some(span)
    }
}

/// Chooses the size of one worker's ranges. A stripe's end bounds it too.
#[derive(Clone, Copy)]
pub struct Sizer {
    least: u64,
    last_result_bytes: Option<u64>,
}

impl Sizer {
    /// A range is at least this many times as large as the last result, so that merging stays a small share of the work.
    const RESULT_RATIO: u64 = 16;
    /// A stream's ranges do not shrink toward the end, so they are this many times as large as a file's smallest.
    const STREAM_RATIO: u64 = 2;

    pub fn new(threads: usize) -> Self {
        Self { least: threads as u64 * HUGE_PAGE, last_result_bytes: None }
    }

    pub fn observe(&mut self, result_bytes: u64) {
        self.last_result_bytes = Some(result_bytes);
    }

    /// The smallest range that is worth its result and its messages, for an input whose end is not in sight.
    pub fn worthwhile(&self) -> u64 {
        let smallest = (self.last_result_bytes.unwrap_or(0) * Self::RESULT_RATIO).max(self.least);
        // Few sizes, so that buffers can be used again.
        (Self::STREAM_RATIO * smallest).next_power_of_two()
    }

    /// Ranges shrink toward the end, so that all workers and threads finish together.
    pub fn next(&self, uncut: u64, workers: usize) -> u64 {
        // A lone worker has nobody to wait for, so it assumes large results until it has seen one.
        let unknown = if workers == 1 { uncut } else { 0 };
        let worthwhile = self
            .last_result_bytes
            .map_or(unknown, |bytes| bytes.saturating_mul(Self::RESULT_RATIO));
        (uncut / (2 * workers as u64))
            .max(worthwhile)
            .min(uncut)
            .max(1)
            .next_multiple_of(self.least)
    }
}

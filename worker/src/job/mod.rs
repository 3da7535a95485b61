//! One job on this worker: its tables, and how a range is split among threads and put together again.

mod files;
mod frames;
mod memory;
mod piece;
mod reading;
mod result;
#[cfg(test)]
mod tests;

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use brc_common::plan::Plan;
use brc_common::{Cause, Failure, Job, Task};
use brc_engine::Kernel;
use brc_engine::aggregate::GroupLayout;
use brc_engine::format::cut;
use brc_engine::state::{Groups, KeyHasher, Partial, Staged};
use brc_proto::stored;
use brc_source::decode::Windows;
use brc_source::spill::Parcel;
use brc_source::{Segment, Source};
use files::Files;
use memory::Account;
use piece::{Piece, Workspace};

use crate::access::Sources;
use crate::pool::Pool;
pub use memory::MemoryBudget;
pub use result::RangeResult;

/// A smaller piece is not worth waking a thread for.
const MIN_PIECE_BYTES: u64 = if cfg!(test) { 64 } else { 128 << 10 };
/// Opening this many files is worth a thread, however small they are.
const MIN_PIECE_SEGMENTS: usize = 32;
/// Archives cannot be shared out evenly, so each thread takes several pieces as it gets to them.
const PIECES_FOR_ARCHIVES: usize = 4;
/// Threads with larger results than this share too few keys for a merge here to pay.
const BYTES_TO_COMBINE: u64 = 1 << 20;

pub struct ActiveJob {
    pub spec: Job,
    pub pool: Pool,
    pub kernel: Kernel,
    /// Bytes scanned so far, whether or not their range was finished.
    pub progress: Arc<AtomicU64>,
    /// Why cached input could not be moved onto huge pages. The user is told once.
    pub collapse_errno: OnceLock<i32>,
    pub sources: Arc<Sources>,
    /// `None` when lines are only counted.
    schema: Option<Arc<GroupLayout>>,
    files: Files,
    windows: Arc<Windows>,
    memory: Account,
    /// One for each thread, made by that thread so that it lies on its node.
    workspaces: Vec<Mutex<Option<Workspace>>>,
    combined: Mutex<Option<Groups>>,
}

/// Why a range has no result.
pub enum Abort {
    Cancelled,
    Failed(Failure),
}

impl From<Failure> for Abort {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// A range being scanned. Positions count from its start, through its segments.
pub struct Attempt {
    pub id: u64,
    segments: Vec<Segment>,
    length: u64,
    cancelled: AtomicBool,
}

impl Attempt {
    pub fn new(id: u64, segments: Vec<Segment>) -> Self {
        let length = segments.iter().map(Segment::length).fold(0, u64::saturating_add);
        Self { id, segments, length, cancelled: AtomicBool::new(false) }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// How many pieces it is split into.
    fn pieces(&self, threads: usize) -> usize {
        let by_bytes = usize::try_from(self.length / MIN_PIECE_BYTES).unwrap_or(usize::MAX);
        let archives = self.segments.iter().filter(|segment| segment.packed.is_some()).count();
        let most = match threads {
            1 => 1,
            _ if archives > 1 => threads * PIECES_FOR_ARCHIVES,
            // The input is a pipe, which needs a CPU of this host. If blocks queue up, the spare thread scans the next.
            _ if self.segments.iter().all(Segment::is_in_shared_memory) => threads - 1,
            _ => threads,
        };
        by_bytes.max(self.segments.len() / MIN_PIECE_SEGMENTS).clamp(1, most)
    }

    /// Each segment with its index and its position.
    fn placed_segments(&self) -> impl Iterator<Item = (usize, &Segment, u64)> {
        self.segments.iter().enumerate().scan(0u64, |next, (index, segment)| {
            let position = *next;
            *next = next.saturating_add(segment.length());
            Some((index, segment, position))
        })
    }
}

impl ActiveJob {
    /// `None` when lines are only counted.
    pub fn plan(&self) -> Option<&Arc<Plan>> {
        match &self.spec.task {
            Task::CountLines => None,
            Task::Aggregate(plan) => Some(plan),
        }
    }

    pub fn new(
        job: Job,
        pool: &Pool,
        sources: Arc<Sources>,
        budget: Arc<MemoryBudget>,
    ) -> Result<Self, Failure> {
        let pool = pool
            .at_most(Some(budget.most_threads(&job)?))
            .map_err(|error| Cause::System(error.to_string()))?;
        Ok(Self {
            kernel: Kernel::select(job.tuning.kernel)?,
            progress: Arc::default(),
            collapse_errno: OnceLock::new(),
            schema: match &job.task {
                Task::CountLines => None,
                Task::Aggregate(plan) if job.reports_passages => {
                    Some(GroupLayout::new(plan).into())
                }
                Task::Aggregate(plan) => Some(GroupLayout::for_printing(plan).into()),
            },
            files: Files::new(sources.clone(), &job),
            sources,
            windows: Windows::new(budget.limit_of(&job)),
            memory: Account::new(budget, &job, pool.size()),
            workspaces: (0..pool.size()).map(|_| Mutex::default()).collect(),
            combined: Mutex::default(),
            spec: job,
            pool,
        })
    }

    /// Queues the pieces of the range. No thread waits for another: the last to finish calls `done`.
    pub fn start(
        self: &Arc<Self>,
        attempt: Arc<Attempt>,
        done: impl FnOnce(Result<RangeResult, Abort>) + Send + 'static,
    ) {
        if let Err(failure) = attempt.segments.iter().try_for_each(|segment| self.permit(segment)) {
            return done(Err(failure.into()));
        }
        let count = attempt.pieces(self.pool.size());
        let finished = Arc::new(Mutex::new((Vec::new(), Some(done))));
        for index in 0..count {
            let (job, attempt, finished) = (self.clone(), attempt.clone(), finished.clone());
            self.pool.threads.spawn_fifo(move || {
                let piece = job.scan_share(&attempt, index as u64, count as u64);
                let (mut pieces, done) = {
                    let mut finished = lock(&finished);
                    finished.0.push((index, piece));
                    if finished.0.len() < count {
                        return;
                    }
                    std::mem::take(&mut *finished)
                };
                pieces.sort_by_key(|(index, _)| *index);
                let result = job.join(&attempt, pieces.into_iter().map(|(_, piece)| piece));
                done.into_iter().zip([result]).for_each(|(done, result)| done(result));
            });
        }
    }

    /// Whether no thread is scanning for this job.
    pub fn is_idle(&self) -> bool {
        self.workspaces.iter().all(|workspace| workspace.try_lock().is_ok())
    }

    fn permit(&self, Segment { source, layout, .. }: &Segment) -> Result<(), Failure> {
        layout.iter().try_for_each(|layout| self.memory.check_layout(layout))?;
        let Source::Object(object) = source else { return Ok(()) };
        self.sources.access.permit(object).map_err(|error| source.failure(error))
    }

    /// Scans share `index` of `count`, between two guessed record starts.
    fn scan_share(&self, attempt: &Attempt, index: u64, count: u64) -> Result<Piece, Abort> {
        let cut = |index: u64| match index {
            _ if index == count => Ok(attempt.length),
            _ => self.guess_cut(attempt, attempt.length / count * index),
        };
        let (start, limit) = (cut(index)?, cut(index + 1)?);
        self.scan_piece(attempt, start..limit.max(start))
    }

    fn guess_cut(&self, attempt: &Attempt, near: u64) -> Result<u64, Failure> {
        let holder =
            attempt.placed_segments().take_while(|(_, _, position)| *position <= near).last();
        let Some((_, segment, position)) = holder else { return Ok(near) };
        let Segment { source, bytes, layout, .. } = segment;
        let (framing, offset) = (segment.framing(), bytes.start + (near - position));
        if segment.packed.is_some() && framing.is_none() {
            return Ok(position + cut::nearer_end(near - position, segment.length()));
        } else if near == position || (layout.is_none() && framing.is_none()) {
            return Ok(near);
        }
        let guess =
            |read: &mut dyn FnMut(u64, usize) -> io::Result<Vec<u8>>| match (framing, layout) {
                (None, Some(layout)) => cut::guess(layout, offset, bytes.end, read),
                _ => framing.map_or(Ok(offset), |framing| framing.guess(offset, bytes.end, read)),
            };
        let cut = match source {
            Source::File(path, fingerprint) => self.files.with(path, *fingerprint, |input| {
                guess(&mut |offset, length| input.probe(offset, length))
            })?,
            Source::Object(object) => {
                guess(&mut |offset, length| self.sources.s3.probe(object, offset, length))
            }
            Source::Block(block) => guess(&mut |offset, length| {
                Ok(block.bytes[(offset - bytes.start) as usize..][..length].into())
            }),
        };
        Ok(position + cut.map_err(|error| source.failure(error))?.saturating_sub(bytes.start))
    }

    /// Chains the pieces. One that does not start where the last record before it ended is scanned again.
    fn join(
        &self,
        attempt: &Attempt,
        pieces: impl Iterator<Item = Result<Piece, Abort>>,
    ) -> Result<RangeResult, Abort> {
        let (mut whole, mut count) = (Piece::empty(0..0), 0);
        for piece in pieces {
            let mut piece = piece?;
            if piece.span.start != whole.end {
                piece = self.scan_piece(attempt, whole.end..piece.span.end.max(whole.end))?;
            }
            whole.append(piece);
            (whole.result.summary.bytes, count) = (whole.end, count + 1);
            if whole.result.summary.stopped {
                return Ok(RangeResult { partials: Vec::new(), ..whole.result });
            }
        }
        self.combine(&mut whole.result.partials, count)?;
        whole.result.partials.extend(self.keep(Vec::new(), whole.staged, true)?);
        whole.result.summary.tally.spilled_bytes = self.memory.take_spilled_bytes();
        Ok(whole.result)
    }

    /// Merges the threads' partials, so that the coordinator sees each key once.
    fn combine(&self, partials: &mut Vec<Parcel>, pieces: usize) -> Result<(), Failure> {
        // A table takes several times the room of its partials.
        let most = BYTES_TO_COMBINE.min(self.memory.room_of_thread() as u64 / 16);
        let pays =
            pieces > 1 && partials.iter().map(Parcel::size).sum::<u64>() <= most * pieces as u64;
        let Some(schema) = self.schema.as_ref().filter(|_| pays) else { return Ok(()) };
        let mut combined = lock(&self.combined);
        let mut groups = combined
            .take()
            .unwrap_or_else(|| Groups::new(schema.clone(), KeyHasher::new(self.spec.seed)));
        for parcel in partials.drain(..) {
            groups.merge(&stored::load_partial(&parcel)?);
        }
        *partials = self.keep(groups.drain(), Staged::default(), false)?;
        *combined = Some(groups).filter(|groups| groups.bytes() as u64 <= 4 * most);
        Ok(())
    }

    /// Aggregates staged rows, and stores all partials in memory or in the spill file. A caller that holds a lock must
    /// pass false for `in_parallel`.
    fn keep(
        &self,
        partials: Vec<Partial>,
        staged: Staged,
        in_parallel: bool,
    ) -> Result<Vec<Parcel>, Failure> {
        let Some(schema) = &self.schema else { return Ok(Vec::new()) };
        let keep = |partial| {
            self.progress.fetch_add(1, Relaxed);
            self.memory.keep_partial(partial)
        };
        let mut kept = partials.into_iter().map(keep).collect::<Result<Vec<_>, _>>()?;
        kept.extend(staged.aggregate(schema, KeyHasher::new(self.spec.seed), in_parallel, keep)?);
        Ok(kept)
    }
}

/// A panic ends the process, so no lock is ever seen poisoned.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

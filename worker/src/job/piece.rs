//! One thread's share of a range.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use brc_common::file::InputFile;
use brc_common::{BadRow, Failure, KeyHasher, RangeResult, Segment, Task};

use super::{Abort, ActiveJob, Attempt, lock};
use crate::input::{Buffer, Window, Windows};
use crate::scan::{Scanner, Spilled, Stop};

/// What a thread keeps for the length of a job.
pub struct Workspace {
    buffer: Buffer,
    /// `None` when lines are only counted.
    scanner: Option<Scanner>,
    /// The most memory that its groups have needed.
    charged: u64,
}

/// The result for some consecutive records of a range.
pub struct Piece {
    /// The positions that were to be scanned.
    pub span: Range<u64>,
    /// Where the last whole record ended.
    pub end: u64,
    /// The first and the last segment that it touches, if any.
    segments: Option<(usize, usize)>,
    pub result: RangeResult,
    /// Rows that are not in the result's partials yet.
    pub spilled: Spilled,
}

impl Piece {
    pub fn empty(span: Range<u64>) -> Self {
        Self {
            end: span.start,
            span,
            segments: None,
            result: RangeResult::default(),
            spilled: Spilled::default(),
        }
    }

    /// Adds the piece that follows this one, renumbering its lines.
    pub fn append(&mut self, next: Self) {
        let Some((next_first, next_last)) = next.segments else { return };
        let (first, last) = self.segments.unwrap_or((next_first, next_first));
        let summary = &mut self.result.summary;
        let lines_before = |segment| if segment == last { summary.last_segment_lines } else { 0 };
        let renumber = |row: BadRow| BadRow {
            lines_before: row.lines_before + lines_before(row.segment),
            ..row
        };
        self.result.bad_rows.extend(next.result.bad_rows.into_iter().map(renumber));
        summary.last_segment_lines =
            lines_before(next_last) + next.result.summary.last_segment_lines;
        summary.tally += next.result.summary.tally;
        summary.stopped = next.result.summary.stopped;
        self.result.partials.extend(next.result.partials);
        self.spilled.append(next.spilled);
        (self.end, self.segments) = (next.end, Some((first, next_last)));
    }
}

/// Why the windows of a file were not all scanned.
enum Halt {
    BadRow,
    Io(io::Error),
    Abort(Abort),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl ActiveJob {
    /// Scans the whole records in `span`, on the calling thread of the pool.
    pub(super) fn scan_piece(&self, attempt: &Attempt, span: Range<u64>) -> Result<Piece, Abort> {
        let started = Instant::now();
        let mut workspace = lock(&self.workspaces[rayon::current_thread_index().unwrap_or(0)]);
        let workspace = workspace.get_or_insert_with(|| self.new_workspace());
        let piece = self.scan_segments(workspace, attempt, span);
        // Also after a failure, so that nothing of this piece leaks into the next.
        let drained = workspace.scanner.as_mut().map(Scanner::drain).unwrap_or_default();
        let mut piece = piece?;
        (piece.result.partials, piece.spilled) = drained;
        piece.result.summary.tally.busy_nanos = started.elapsed().as_nanos() as u64;
        Ok(piece)
    }

    fn new_workspace(&self) -> Workspace {
        // Spilled rows are not groups, and live in what the memory limit leaves for buffers.
        let limit = self.memory.budget.limit.min(self.job.memory_limit.unwrap_or(u64::MAX));
        let spill_bytes = (limit / 4) as usize / self.pool.size();
        let scanner = match &self.job.task {
            Task::CountLines => None,
            Task::Aggregate(query) => {
                Some(Scanner::new(self.kernel, query, KeyHasher::new(self.job.id), spill_bytes))
            }
        };
        Workspace { buffer: Buffer::default(), scanner, charged: 0 }
    }

    fn scan_segments(
        &self,
        workspace: &mut Workspace,
        attempt: &Attempt,
        span: Range<u64>,
    ) -> Result<Piece, Abort> {
        let mut piece = Piece::empty(span.clone());
        for (index, segment, position) in attempt.placed_segments() {
            let Range { start, end } = segment.bytes;
            let offset = |at: u64| start + at.saturating_sub(position).min(end - start);
            let bytes = offset(span.start)..offset(span.end);
            if bytes.is_empty() || piece.result.summary.stopped {
                continue;
            }
            let scan =
                |input: &InputFile| self.scan_file(workspace, attempt, segment, input, bytes);
            let (scanned_to, mut result) = self.files.with(segment, scan)??;
            result.bad_rows.iter_mut().for_each(|row| row.segment = index);
            let end = position + (scanned_to - start);
            piece.append(Piece {
                end,
                segments: Some((index, index)),
                result,
                ..Piece::empty(span.clone())
            });
        }
        Ok(piece)
    }

    /// Returns where the last whole record of `bytes` ended, and all but the partials.
    fn scan_file(
        &self,
        Workspace { buffer, scanner, charged }: &mut Workspace,
        attempt: &Attempt,
        segment: &Segment,
        input: &InputFile,
        bytes: Range<u64>,
    ) -> Result<(u64, RangeResult), Abort> {
        let fail = |error| Failure::input(&segment.path, error);
        let ends_file = segment.is_last && bytes.end == segment.bytes.end;
        let mut windows = Windows::new(input, bytes, self.job.tuning, buffer).map_err(fail)?;
        let mut result = RangeResult::default();
        let mut consume = |Window { bytes, is_last }: Window| {
            if attempt.cancelled.load(Relaxed) {
                return Err(Halt::Abort(Abort::Cancelled));
            }
            self.progress.fetch_add(bytes.len() as u64, Relaxed);
            let (Some(scanner), Some(layout)) = (scanner.as_mut(), &segment.layout) else {
                result.summary.tally.lines += self.kernel.count(bytes, b'\n');
                return Ok(bytes.len());
            };
            let taken =
                scanner.scan(layout, bytes, is_last && ends_file).map_err(|Stop| Halt::BadRow)?;
            let more = (scanner.sink.groups.bytes() as u64).saturating_sub(*charged);
            *charged += more;
            self.charge(more).map_err(|failure| Halt::Abort(failure.into()))?;
            Ok(taken)
        };
        let halt = loop {
            match windows.next(&mut consume) {
                Ok(true) => {}
                ended => break ended.err(),
            }
        };

        if let Some(Scanner { sink, .. }) = scanner {
            (result.summary.tally, result.bad_rows) =
                (std::mem::take(&mut sink.tally), std::mem::take(&mut sink.bad_rows));
        }
        result.summary.last_segment_lines = result.summary.tally.lines;
        result.summary.tally += windows.tally;
        if let Some(error) = &windows.collapse_error {
            self.note.get_or_init(|| explain_collapse_error(error));
        }
        match halt {
            Some(Halt::Io(error)) => return Err(fail(error).into()),
            Some(Halt::Abort(abort)) => return Err(abort),
            Some(Halt::BadRow) => result.summary.stopped = true,
            None => {}
        }
        Ok((windows.position(), result))
    }
}

fn explain_collapse_error(error: &io::Error) -> String {
    let reason = match error.kind() {
        io::ErrorKind::OutOfMemory => "there are no free huge pages",
        io::ErrorKind::WouldBlock | io::ErrorKind::ResourceBusy => {
            "the pages are in use; try again"
        }
        _ => "this kernel or file system cannot do it, or the file is open for writing",
    };
    format!("--huge-pages collapse left some of the input on small pages: {reason} ({error})")
}

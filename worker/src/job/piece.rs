//! One thread's share of a range.

use std::ops::Range;
use std::time::Instant;

use brc_common::Spot;
use brc_engine::Scanner;
use brc_engine::state::{KeyHasher, Staged};
use brc_source::Source;
use brc_source::windows::Buffer;

use super::result::{BadRows, RangeResult, Rows};
use super::{Abort, ActiveJob, Attempt, lock};

/// What a thread keeps for the length of a job.
pub struct Workspace {
    pub buffer: Buffer,
    /// `None` when lines are only counted.
    pub scanner: Option<Scanner>,
    /// The most that its scanner has held.
    pub peak: usize,
    /// A file was written to while the current piece read it through a mapping.
    pub must_rescan: bool,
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
    pub staged: Staged,
}

impl Piece {
    pub fn empty(span: Range<u64>) -> Self {
        Self {
            end: span.start,
            span,
            segments: None,
            result: RangeResult::default(),
            staged: Staged::default(),
        }
    }

    /// Adds the piece that follows this one, renumbering its lines.
    pub fn append(&mut self, next: Self) {
        let Some((next_first, next_last)) = next.segments else { return };
        let (first, last) = self.segments.unwrap_or((next_first, next_first));
        let summary = &mut self.result.summary;
        let lines_before = |segment| if segment == last { summary.last_segment_lines } else { 0 };
        let moved = |spot: Spot| Spot {
            lines_before: spot.lines_before + lines_before(spot.segment),
            ..spot
        };
        let bad_rows = next.result.bad_rows.into_iter();
        self.result
            .bad_rows
            .extend(bad_rows.map(|rows| BadRows { start: moved(rows.start), ..rows }));
        self.result.rows.extend(
            next.result.rows.into_iter().map(|rows| Rows { start: moved(rows.start), ..rows }),
        );
        summary.last_segment_lines =
            lines_before(next_last) + next.result.summary.last_segment_lines;
        summary.sightings.add(&next.result.summary.sightings);
        let mut passages = next.result.summary.passages.into_iter();
        if let Some(ours) = summary.passages.last_mut().filter(|_| next_first == last)
            && let Some(theirs) = passages.next()
        {
            ours.append(&theirs);
        }
        summary.passages.extend(passages);
        summary.tally += next.result.summary.tally;
        (summary.stopped, summary.damage) =
            (next.result.summary.stopped, next.result.summary.damage);
        summary.has_enough = next.result.summary.has_enough;
        self.result.partials.extend(next.result.partials);
        self.staged.append(next.staged);
        (self.end, self.segments) = (next.end, Some((first, next_last)));
    }
}

impl ActiveJob {
    /// Scans the whole records in `span`, on the calling thread of the pool.
    pub(super) fn scan_piece(&self, attempt: &Attempt, span: Range<u64>) -> Result<Piece, Abort> {
        let started = Instant::now();
        let mut workspace = lock(&self.workspaces[rayon::current_thread_index().unwrap_or(0)]);
        let workspace = workspace.get_or_insert_with(|| self.new_workspace());
        // A file that causes a rescan is live from then on, so it causes no second one.
        let (mut piece, (partials, staged)) = loop {
            let piece = self.scan_segments(workspace, attempt, span.clone());
            // Also after a failure, so that nothing of this piece leaks into the next.
            let drained = workspace.scanner.as_mut().map(Scanner::drain).unwrap_or_default();
            let must_rescan = std::mem::take(&mut workspace.must_rescan);
            let piece = piece?;
            if !must_rescan {
                break (piece, drained);
            }
        };
        piece.result.partials.extend(self.keep(partials, Staged::default(), false)?);
        piece.staged = staged;
        piece.result.summary.tally.busy_nanos = started.elapsed().as_nanos() as u64;
        Ok(piece)
    }

    fn new_workspace(&self) -> Workspace {
        let room = self.memory.room_of_thread();
        let (on_error, hasher) = (self.spec.on_error, KeyHasher::new(self.spec.seed));
        let scanner = self
            .schema
            .clone()
            .map(|schema| Scanner::new(schema, self.kernel, on_error, hasher, room));
        Workspace { buffer: Buffer::default(), scanner, peak: 0, must_rescan: false }
    }

    fn scan_segments(
        &self,
        workspace: &mut Workspace,
        attempt: &Attempt,
        span: Range<u64>,
    ) -> Result<Piece, Abort> {
        let parts = attempt.placed_segments().filter_map(|(index, segment, position)| {
            let offset =
                |at: u64| segment.bytes.start + at.saturating_sub(position).min(segment.length());
            let bytes = offset(span.start)..offset(span.end);
            (!bytes.is_empty()).then_some((index, segment, position, bytes))
        });
        let parts: Vec<_> = parts.collect();
        // One download for all, so that the next objects arrive while one is scanned.
        let objects = parts.iter().filter_map(|(_, segment, _, bytes)| match &segment.source {
            Source::Object(object) => Some((object, bytes.clone())),
            _ => None,
        });
        let mut download = self.sources.s3.download(objects).showing(self.progress.clone());
        let mut piece = Piece::empty(span.clone());
        for (index, segment, position, bytes) in parts {
            let (scanned_to, mut result) =
                self.read_segment(workspace, attempt, index, bytes, &mut download)?;
            result.bad_rows.iter_mut().for_each(|rows| rows.start.segment = index);
            result.rows.iter_mut().for_each(|rows| rows.start.segment = index);
            piece.append(Piece {
                end: position + (scanned_to - segment.bytes.start),
                segments: Some((index, index)),
                result,
                ..Piece::empty(span.clone())
            });
            if piece.result.summary.stopped {
                break;
            }
        }
        Ok(piece)
    }
}

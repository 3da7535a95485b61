//! Reads a part of one segment into a thread's scanner, wherever its bytes lie.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use brc_common::grammar::{Envelope, Grammar};
use brc_common::plan::Plan;
use brc_common::{BadRow, Failure, Fault, IoMode, Job, Layout, Passage, Spot, Tally};
use brc_engine::format::footer;
use brc_engine::rows::RowBlock;
use brc_engine::{Place, Scanner, Stop};
use brc_source::decode::{Decoding, Frames, Framing, Malformed};
use brc_source::file::{InputFile, Stamp};
use brc_source::s3::Download;
use brc_source::windows::{self, Buffer, FileWindows, Window};
use brc_source::{Packed, Segment, Source, sys};

use super::frames::{Exit, FrameWindows};
use super::piece::Workspace;
use super::result::{BadRows, RangeResult, Rows};
use super::{Abort, ActiveJob, Attempt};

/// A smaller archive is not worth a second thread.
const MIN_BYTES_TO_OVERLAP: u64 = 256 << 10;

/// Scales a frame's stored offset into a base for the places of its rows. A frame unpacks to at most 2^15 times its
/// size, so those places never reach the base of a later frame.
const TEXT_PER_STORED_BYTE: u64 = 1 << 17;
/// A scanner is drained of its bad rows when they take this much.
const BAD_ROW_BYTES: usize = 256 << 10;
/// One byte of input adds at most about this many bytes to a table of groups.
const GROWTH: usize = 16;
/// The number of statistics per group that `GROWTH` allows for. With more, steps are shorter in proportion.
const STATISTICS_OF_GROWTH: usize = 2;
const MIN_STEP: usize = 16 << 10;
const SMALLEST_STEP: usize = 1 << 10;
/// So much text is still in the core's cache when its checksum is taken, right after its scan.
const CHECKSUM_STEP: usize = 256 << 10;

/// Why the windows were not all scanned.
enum Halt {
    BadRow,
    /// The scanner has as many rows as the statement's limit can need.
    Enough,
    Io(io::Error),
    Abort(Abort),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Abort(failure.into())
    }
}

struct Reading<'a> {
    job: &'a ActiveJob,
    attempt: &'a Attempt,
    segment: &'a Segment,
    plan: Option<&'a Arc<Plan>>,
    /// The bytes to read. For frames, the end moves if the scan has to go on into later ones.
    bytes: Range<u64>,
    /// The last window ends the file's text.
    ends_file: bool,
    /// A later run will read what is added to the file.
    may_grow: bool,
    scanner: Option<&'a mut Scanner>,
    peak: &'a mut usize,
    must_rescan: &'a mut bool,
    /// What the scanner was drained of on the way.
    result: RangeResult,
    /// The length of the whole records so far.
    taken: u64,
    /// Counts that the scanner does not keep, such as mapped bytes and footer lines.
    tally: Tally,
}

impl ActiveJob {
    /// Returns where the last whole record of `bytes` ended, and all but the groups that are still in the scanner.
    ///
    /// If segment `index` is of an object, `download` holds those bytes next.
    pub(super) fn read_segment(
        &self,
        Workspace { buffer, scanner, peak, must_rescan }: &mut Workspace,
        attempt: &Attempt,
        index: usize,
        bytes: Range<u64>,
        download: &mut Download,
    ) -> Result<(u64, RangeResult), Abort> {
        let (scanner, tally) = (scanner.as_mut(), Tally::default());
        let (segment, plan) = (&attempt.segments[index], self.plan());
        let ends_file =
            segment.packed.is_some() || (segment.is_last && bytes.end == segment.bytes.end);
        let mut reading = Reading {
            job: self,
            attempt,
            segment,
            plan,
            bytes,
            ends_file,
            may_grow: self.spec.leaves_open_records && segment.framing().is_none(),
            scanner,
            peak,
            must_rescan,
            result: RangeResult::default(),
            taken: 0,
            tally,
        };
        reading.result.summary.passages.extend(self.spec.reports_passages.then(Passage::default));
        let read = reading.read(buffer, download);
        reading.finish(index, read)
    }
}

impl Reading<'_> {
    fn read(&mut self, buffer: &mut Buffer, download: &mut Download) -> Result<(), Halt> {
        let (job, segment, length) = (self.job, self.segment, self.bytes.end - self.bytes.start);
        // A range that covers the whole archive is not read by frames, so that a second thread can unpack it.
        let (size, start) = (segment.source.size(), self.bytes.start);
        let framing = segment.framing().filter(|_| length < size);
        match &segment.source {
            Source::File(path, fingerprint) => {
                let read = |input: &InputFile| {
                    let Some(packed) = segment.packed else {
                        return self.read_file(path, input, buffer);
                    };
                    let mut file = &input.file;
                    file.seek(SeekFrom::Start(start))?;
                    match framing {
                        Some(framing) => self.read_frames(file.take(size - start), framing, packed),
                        None => self.unpack(file.take(length), packed, buffer),
                    }
                };
                job.files.with(path, *fingerprint, read)?
            }
            Source::Object(object) => {
                let mut stored = download.take(length);
                self.tally.uncached_bytes = length;
                match (segment.packed, framing) {
                    (Some(packed), Some(framing)) => {
                        let beyond = job.sources.s3.browse(object, self.bytes.end..size, 256 << 10);
                        self.read_frames(stored.chain(beyond), framing, packed)
                    }
                    (Some(packed), None) => {
                        self.unpack(&mut stored, packed, buffer)?;
                        // Drain what the decoder left unread, as the next segment's bytes follow in the same download.
                        Ok(io::copy(&mut stored, &mut io::sink()).map(drop)?)
                    }
                    (None, _) => windows::feed(&mut stored, buffer, |window| self.scan(window)),
                }
            }
            Source::Block(block) => {
                let start = (self.bytes.start - segment.bytes.start) as usize;
                let bytes = &block.bytes[start..][..length as usize];
                self.scan(Window { bytes, is_last: true }).map(drop)
            }
        }
    }

    /// A file that is being written to is copied, not mapped. If its writer cuts it and writes the same text again, a
    /// mapping shows zeros for a moment, and no later check could tell.
    fn read_file(
        &mut self,
        path: &Path,
        input: &InputFile,
        buffer: &mut Buffer,
    ) -> Result<(), Halt> {
        let Job { mut tuning, allow_growth, .. } = self.job.spec;
        tuning.io = tuning.io.or(self.job.files.is_live(path, input).then_some(IoMode::Read));
        let mut windows = FileWindows::new(input, self.bytes.clone(), tuning, buffer)?;
        let fed = windows.feed(|window| self.scan(window));
        self.tally += windows.tally;
        if allow_growth && tuning.io.is_none() && windows.is_mapped() {
            *self.must_rescan |= Stamp::of(&input.file.metadata()?) != input.stamp;
        }
        if let Some(error) = &windows.collapse_error {
            self.job.collapse_errno.get_or_init(|| error.raw_os_error().unwrap_or(libc::ENOSYS));
        }
        fed
    }

    fn read_frames(
        &mut self,
        stored: impl Read + Send,
        framing: Framing,
        packed: Packed,
    ) -> Result<(), Halt> {
        let (job, segment, Range { start, end }) = (self.job, self.segment, self.bytes.clone());
        let frames = Frames::new(
            framing,
            Box::new(Metered { stored, progress: &job.progress }),
            &job.windows,
        );
        let mut windows = FrameWindows::new(frames, segment.layout.as_deref(), end - start);
        self.taken = windows.start((start == 0).then_some(packed.skipped_bytes))?;
        (self.bytes.end, self.tally.footer_lines) =
            match windows.feed(|window| self.scan(window))? {
                Exit::Frame(stored) => (start + stored, 0),
                Exit::End(footer_lines) => (segment.source.size(), footer_lines),
            };
        Ok(())
    }

    fn unpack(
        &mut self,
        stored: impl Read + Send,
        Packed { encoding, skipped_bytes, container }: Packed,
        buffer: &mut Buffer,
    ) -> Result<(), Halt> {
        let (job, length) = (self.job, self.segment.length());
        let decoding = Decoding { encoding, is_lossy: self.scanner.is_none() };
        let mut text = decoding.open(
            Metered { stored, progress: &job.progress },
            container.zipped(),
            &job.windows,
        )?;
        // The coordinator verifies an archive that can be cut, as no range need hold all of it.
        let (is_decoded, verifies) = (
            text.is_archive || text.encoding.is_some(),
            text.is_archive && self.segment.framing().is_none(),
        );
        self.may_grow &= !text.is_archive;
        let mut scan = |text: &mut dyn Read| {
            io::copy(&mut text.take(skipped_bytes), &mut io::sink())?;
            let (layout, mut footer_lines) = (self.segment.layout.as_deref(), 0);
            let before_footer = |Window { bytes, is_last }: Window| match layout {
                Some(layout) if is_last => footer::ending(layout, bytes).map(|ending| {
                    footer_lines = ending.guessed_lines;
                    ending.length
                }),
                Some(layout) => Ok(footer::undecided(layout, bytes)),
                None => Ok(bytes.len()),
            };
            let scanned =
                windows::feed_part(text, buffer, before_footer, |window| self.scan(window));
            self.tally.footer_lines = footer_lines;
            if verifies && matches!(scanned, Err(Halt::BadRow)) {
                self.verify_rest(text, buffer)?;
            }
            scanned
        };
        if length < MIN_BYTES_TO_OVERLAP || !is_decoded {
            return scan(&mut text);
        }
        // A new thread inherits this thread's pinning, so let the unpacking thread use all the pool's CPUs.
        windows::read_ahead(text, || sys::pin_thread(&job.pool.cpus()), scan)?
    }

    /// Only the end of an archive shows whether damage is the cause of a bad row.
    fn verify_rest(&self, text: &mut dyn Read, buffer: &mut Buffer) -> Result<(), Halt> {
        match windows::feed(text, buffer, |window| self.go_on(&window).map(|()| window.bytes.len()))
        {
            Err(Halt::Io(error)) if Malformed::within(&error).is_some() => Ok(()),
            verified => verified,
        }
    }

    /// Takes the whole records of a window, and returns their length.
    fn scan(&mut self, window: Window) -> Result<usize, Halt> {
        self.go_on(&window)?;
        // Steps are short enough that the scanner cannot far outgrow its room in one.
        let step = (self.job.memory.room_of_thread() / GROWTH).max(MIN_STEP);
        let statistics = self.plan.map_or(0, |plan| plan.arguments.len());
        let step = (step / statistics.div_ceil(STATISTICS_OF_GROWTH).max(1)).max(SMALLEST_STEP);
        let step = if self.job.spec.reports_passages { step.min(CHECKSUM_STEP) } else { step };
        let (mut taken, mut length) = (0, step);
        loop {
            let rest = &window.bytes[taken..];
            if rest.len() <= length {
                return Ok(taken + self.scan_last_step(Window { bytes: rest, ..window })?);
            }
            let more = self.scan_step(Window { bytes: &rest[..length], is_last: false })?;
            (taken, length) = (taken + more, if more == 0 { 2 * length } else { step });
        }
    }

    /// The end of a file that may still grow does not close a quoted cell, so such a record is left for a later run.
    fn scan_last_step(&mut self, window: Window) -> Result<usize, Halt> {
        let (segment, is_at_end) = (self.segment, window.is_last && self.ends_file);
        let Some(layout) = segment.layout.as_ref().filter(|_| is_at_end && self.may_grow) else {
            return self.scan_step(window);
        };
        let taken = self.scan_step(Window { is_last: false, ..window })?;
        let rest = &window.bytes[taken..];
        if !has_open_record(layout, rest) {
            return Ok(taken + self.scan_step(Window { bytes: rest, is_last: true })?);
        }
        self.result.summary.passages.iter_mut().for_each(|own| own.is_before_open_record = true);
        // The open record counts as covered by the range, but stays out of the passage that the state records.
        self.taken += rest.len() as u64;
        Ok(window.bytes.len())
    }

    fn scan_step(&mut self, Window { bytes, is_last }: Window) -> Result<usize, Halt> {
        let job = self.job;
        let (Some(scanner), Some(plan), Some(layout)) =
            (&mut self.scanner, self.plan, &self.segment.layout)
        else {
            self.tally.lines += job.kernel.count(bytes, b'\n');
            self.taken += bytes.len() as u64;
            return Ok(bytes.len());
        };
        let scale = if self.segment.framing().is_some() { TEXT_PER_STORED_BYTE } else { 1 };
        let (at_end, offset) = (
            is_last && (self.ends_file || layout.envelope.has_open_ends()),
            self.bytes.start.wrapping_mul(scale).wrapping_add(self.taken),
        );
        let place = Place { file: self.segment.file, offset };
        let bytes_before = scanner.bytes().0;
        let taken =
            scanner
                .scan(plan, layout, brc_engine::Window { data: bytes, place, at_end })
                .map_err(|Stop| if scanner.has_enough() { Halt::Enough } else { Halt::BadRow })?;
        let (group_bytes, bad_row_bytes) = scanner.bytes();
        // A step is long only if one record is, and the groups then grow by what they keep of it.
        job.memory.check_value(taken.min(group_bytes.saturating_sub(bytes_before)))?;
        job.memory.charge(self.peak, group_bytes);
        if group_bytes > job.memory.room_of_thread() {
            let (partials, staged) = scanner.drain();
            self.result.partials.extend(job.keep(partials, staged, false)?);
        }
        self.keep_rows(false)?;
        if bad_row_bytes > BAD_ROW_BYTES {
            let rows = self.take_bad_rows();
            self.keep_bad_rows(rows)?;
        }
        for passage in &mut self.result.summary.passages {
            passage.extend_with(&bytes[..taken], |sum, text| job.kernel.extend_checksum(sum, text));
        }
        self.taken += taken as u64;
        Ok(taken)
    }

    fn keep_rows(&mut self, at_end: bool) -> Result<(), Failure> {
        let blocks = self.scanner.iter_mut().flat_map(|scanner| scanner.take_rows(at_end));
        for RowBlock { records, dropped, starts_run } in blocks {
            let (start, records) =
                (Spot { segment: 0, lines_before: 0 }, self.job.memory.keep_rows(records)?);
            self.result.rows.push(Rows { start, records, dropped, starts_run });
        }
        Ok(())
    }

    fn take_bad_rows(&mut self) -> Vec<BadRow> {
        let rejected = self.scanner.iter_mut().flat_map(|scanner| scanner.take_rejected());
        rejected.map(Into::into).collect()
    }

    fn keep_bad_rows(&mut self, rows: Vec<BadRow>) -> Result<(), Failure> {
        let (start, parcels) =
            (Spot { segment: 0, lines_before: 0 }, self.job.memory.keep_bad_rows(rows)?);
        self.result.bad_rows.extend(parcels.into_iter().map(|parcel| BadRows { start, parcel }));
        Ok(())
    }

    /// Shows progress, unless the attempt was cancelled.
    fn go_on(&self, window: &Window) -> Result<(), Halt> {
        if self.attempt.cancelled.load(Relaxed) {
            return Err(Halt::Abort(Abort::Cancelled));
        }
        // For packed input, `Metered` counts the stored bytes. A few of those can unpack for seconds, so each window
        // also adds 1 to show that the scan is alive.
        let bytes = if self.segment.packed.is_some() { 1 } else { window.bytes.len() };
        self.job.progress.fetch_add(bytes as u64, Relaxed);
        self.job.pool.windows_scanned.fetch_add(1, Relaxed);
        Ok(())
    }

    fn finish(mut self, index: usize, read: Result<(), Halt>) -> Result<(u64, RangeResult), Abort> {
        self.keep_rows(true)?;
        let mut bad_rows = self.take_bad_rows();
        // The row that ended the scan is never written to the file of rejects, and may be huge.
        if let (Err(Halt::BadRow), Some(last)) = (&read, bad_rows.last_mut()) {
            last.shorten();
        }
        let summary = &mut self.result.summary;
        if let Some(scanner) = &mut self.scanner {
            summary.tally = scanner.take_tally();
            summary.sightings = scanner.take_sightings();
        }
        summary.tally += self.tally;
        summary.last_segment_lines = summary.tally.lines;
        summary.passages.iter_mut().for_each(|own| own.lines = summary.tally.lines);
        summary.stopped = read.is_err();
        match read {
            Ok(()) | Err(Halt::BadRow) => {}
            Err(Halt::Enough) => summary.has_enough = true,
            Err(Halt::Abort(abort)) => return Err(abort),
            Err(Halt::Io(error)) => match Malformed::within(&error) {
                Some(Malformed { encoding, .. }) => {
                    bad_rows.push(BadRow {
                        segment: 0,
                        lines_before: summary.tally.lines,
                        fault: Fault::Malformed(encoding.name().into()),
                        text: Vec::new(),
                        cell: Vec::new(),
                    });
                    summary.tally.bad_rows += 1;
                }
                // A damaged archive is reported instead of its bad rows, which the damage may have caused.
                None if self.segment.packed.is_some() => {
                    summary.damage = Some((index, self.segment.source.failure(error)));
                    (summary.tally.bad_rows, bad_rows, self.result.bad_rows) = Default::default();
                }
                None => return Err(self.segment.source.failure(error).into()),
            },
        }
        let length = if self.segment.packed.is_some() {
            self.bytes.end - self.bytes.start
        } else {
            self.taken
        };
        summary.tally.read_bytes = length - summary.tally.mapped_bytes;
        self.keep_bad_rows(bad_rows)?;
        Ok((self.bytes.start + length, self.result))
    }
}

/// Whether the text that a scanner has left at the end of a file needs more text to become a record.
///
/// It may also be a whole record that ends with CR, which a scanner takes only once it knows that no LF follows.
fn has_open_record(layout: &Layout, rest: &[u8]) -> bool {
    let quotes = rest.iter().filter(|&&byte| Some(byte) == layout.dialect.quote).count();
    let is_whole = rest.ends_with(b"\r") && quotes % 2 == 0;
    (layout.grammar == Grammar::Table || layout.envelope == Envelope::Container)
        && rest.last().is_some_and(|last| b"\r\n".contains(last))
        && !is_whole
}

/// Counts what is read as progress.
struct Metered<'a, R> {
    stored: R,
    progress: &'a AtomicU64,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stored
            .read(buffer)
            .inspect(|&length| _ = self.progress.fetch_add(length as u64, Relaxed))
    }
}

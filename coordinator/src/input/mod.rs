//! The input: the data of all files, objects and streams, end to end, as one run of positions that
//! ranges are cut from.
//!
//! An archive counts with its stored bytes, and is cut only between frames. A stream counts with its text, so the
//! input grows while one is read, and what follows it has no positions until it has ended.

mod blocks;
mod context;
mod followed;
mod head;
mod listing;
mod lookout;
mod member;
mod open;
mod parallel;
mod pipes;
mod reader;
mod rotated;
mod rotation;
mod sample;
mod saving;
mod sight;
mod spool;
mod stamps;
mod stored;
mod stream;
mod whereabouts;

use std::collections::HashSet;
use std::ops::Range;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};

use brc_common::saved::SavedNote;
use brc_common::{Error, Files, Layout, Misfit, Note, Result, hosted};
pub(crate) use brc_inquiry::{
    FileId, LANDMARK_ROWS, Listed, file_id, is_untouched, path_of, row_hash,
};
use brc_source::Segment;
use brc_source::buffers::Buffers;
use brc_source::decode::Decoding;
use brc_source::listing::{Kind, Lister, Listing};
use context::Context;
pub use context::{Options, Saving};
pub use followed::Followed;
pub use lookout::{Lookout, is_pipe};
use member::Body;
pub(crate) use member::Member;
use open::Opener;
pub(crate) use open::Sniffing;
pub(crate) use parallel::map_in_parallel;
pub use pipes::Pipes;
pub(crate) use reader::Reader;
pub(crate) use rotation::{Age, LogName};
pub(crate) use sample::{are_of_different_folders, hash_of_folders, lines};
pub(crate) use saving::is_finished;
pub(crate) use sight::{Change, Sight, is_object};
pub use spool::Spool;
pub use stamps::Stamps;
pub(crate) use stored::Cut;
use stored::Stored;
pub(crate) use whereabouts::Whereabouts;

use crate::cluster::Site;
use crate::observer::Observer;
use crate::scheduler::Demand;

pub struct Input {
    context: Context,
    members: Vec<Member>,
    /// Empty unless a state is saved.
    census: saving::Census,
    passed_over: std::collections::BTreeMap<brc_common::Omission, Vec<PathBuf>>,
    hosts_without_files: Vec<String>,
    /// The files that are not read, as their paths fail a filter.
    ruled_out: u64,
    /// Some of the columns that the logs have, if there are any logs.
    pub(crate) names_in_logs: Option<Vec<String>>,
    /// What a saved state keeps of the heads of its files.
    pub(crate) heads: Vec<brc_proto::v1::Head>,
    buffers: Buffers,
    /// Member `i` lies between bounds `i` and `i + 1`. They go up to the first stream that has not ended.
    bounds: Vec<u64>,
    /// The members before this hold no blocks.
    released: usize,
    /// The part that is read. Positions that are given or returned count from its start.
    window: Range<u64>,
    /// Set if the window starts inside a member at an unknown line: its index, and a name like `a.csv (from byte 9)`.
    unnumbered: Option<(usize, PathBuf)>,
}

/// Where the reading of a member goes on.
#[derive(Clone, Copy)]
pub(crate) struct Bookmark {
    /// The place (rank in the order of files) that its rows get from here on.
    pub place: u64,
    /// How many bytes of its text were read, including the header. 0 if no row was read.
    pub bytes: u64,
    pub lines: u64,
}

impl Input {
    /// For counting lines.
    pub fn open(arguments: &[PathBuf], options: Options, observer: &dyn Observer) -> Result<Self> {
        Self::open_with(arguments, options, None, observer)
    }

    pub(crate) fn open_with(
        arguments: &[PathBuf],
        options: Options,
        sniffing: Option<Sniffing>,
        observer: &dyn Observer,
    ) -> Result<Self> {
        // Counting lines must not fail on invalid text, so it decodes lossily.
        let decoding = Decoding {
            encoding: sniffing.and_then(|sniffing| sniffing.encoding),
            is_lossy: sniffing.is_none(),
        };
        let context = Context::new(options, decoding);
        let opener = Opener::new(&context, sniffing, observer);
        // Nothing more than its name need be known of each file.
        if !options.is_saved() && options.fleet.is_none() {
            let (huge_pages, memory_limit) = (context.huge_pages_of_probes(), options.memory_limit);
            let lister = Lister {
                huge_pages,
                memory_limit,
                keeps_packed_copies: false,
                ..Lister::plain(&context.s3)
            };
            let Listing { entries, passed_over, .. } = lister.list(arguments)?;
            let (members, ruled_out) = opener.open_all(entries.iter().collect())?;
            return Ok(Self { passed_over, ruled_out, ..Self::of(context, members, 0) });
        }
        let listing::Inventory { files, passed_over, hosts_without_files, .. } =
            listing::list(arguments, &context)?;
        if let Some(pipe) = files.iter().find(|file| matches!(file.entry.kind, Kind::Stream))
            && options.saving != Saving::Whole
        {
            return Err(Error::misfit(&pipe.entry.name, Misfit::Pipe));
        }
        let counted = sniffing.map_or(&[][..], |sniffing| sniffing.counted);
        let (census, (members, ruled_out)) =
            saving::open_all(arguments, files, counted, &context, &opener)?;
        Ok(Self {
            census,
            passed_over,
            hosts_without_files,
            ruled_out,
            ..Self::of(context, members, 0)
        })
    }

    /// Consecutive files of an input that was opened before, from `position` on.
    ///
    /// Each comes with its name, all its rows, and the lines before them.
    pub(crate) fn reopen(
        files: impl IntoIterator<Item = (PathBuf, Segment, u64)>,
        position: u64,
        options: Options,
    ) -> Self {
        let member = |(name, segment, skipped_lines): (_, Segment, _)| Member {
            name,
            stamp: None,
            is_unfinished: false,
            skipped_lines,
            lines_read: 0,
            layout: segment.layout.clone(),
            place: segment.file,
            text: None,
            body: Body::Stored(Stored::of_segment(segment)),
        };
        let members = files.into_iter().map(member).collect();
        Self::of(Context::new(options, Decoding::default()), members, position)
    }

    fn of(context: Context, members: Vec<Member>, position: u64) -> Self {
        let mut input = Self {
            context,
            members,
            census: Default::default(),
            passed_over: Default::default(),
            hosts_without_files: Vec::new(),
            ruled_out: 0,
            names_in_logs: None,
            heads: Vec::new(),
            buffers: Buffers::default(),
            bounds: vec![position],
            released: 0,
            window: position..u64::MAX,
            unnumbered: None,
        };
        input.place_members();
        input
    }

    /// So far, unless it is complete.
    pub fn length(&self) -> u64 {
        self.bounds[self.placed()].min(self.window.end) - self.window.start
    }

    pub(crate) fn members(&self) -> &[Member] {
        &self.members
    }

    /// With `--each-host`, the hosts that have anything to be read, each with its positions.
    pub(crate) fn spans_of_hosts(&self) -> Vec<(&'static Site, Range<u64>)> {
        let Some(fleet) = self.options().fleet else { return Vec::new() };
        let (mut spans, mut next) = (Vec::new(), 0);
        for members in self.members.chunk_by(|a, b| hosted::host(&a.name) == hosted::host(&b.name))
        {
            let span = self.bounds[next]..self.bounds[next + members.len()];
            let site = hosted::host(&members[0].name).and_then(|host| fleet.site(host));
            spans.extend(site.filter(|_| !span.is_empty()).map(|site| (site, span)));
            next += members.len();
        }
        spans
    }

    /// Where a member lies, whatever the window.
    pub(crate) fn bounds_of(&self, file: usize) -> Range<u64> {
        self.bounds[file]..self.bounds[file + 1]
    }

    /// Reads only `window`, which starts with a record, after so many lines of its file's data.
    pub(crate) fn narrow(&mut self, window: Range<u64>, lines_before: Option<u64>) {
        let file = self.file_at(window.start);
        self.unnumbered = None;
        if let Some(member) = self.members.get_mut(file) {
            member.lines_read = lines_before.unwrap_or(0);
            if lines_before.is_none() {
                let (name, bytes) = member.locate(window.start - self.bounds[file]..0);
                let name = format!("{} (from byte {})", name.display(), bytes.start);
                self.unnumbered = Some((file, name.into()));
            }
        }
        self.window = window;
    }

    /// Whether a member's stored bytes are all before `position`.
    pub(crate) fn ends_by(&self, file: usize, position: u64) -> bool {
        self.bounds[file + 1] <= self.window.start + position
    }

    /// Whether the window ends at the end of a file. If not, its last record may end before or after the window does.
    pub(crate) fn ends_with_file(&self) -> bool {
        self.length() == 0
            || self.bounds.binary_search(&(self.window.start + self.length())).is_ok()
    }

    /// Leaves out what has been read of each member. `None` stands for all of it.
    pub(crate) fn pass_over(&mut self, read: Vec<Option<Bookmark>>) {
        for (member, read) in self.members.iter_mut().zip(read) {
            let Body::Stored(stored) = &mut member.body else { continue };
            match read {
                None => stored.pass_over(),
                Some(Bookmark { place, bytes: 0, .. }) => member.place = place,
                Some(Bookmark { place, bytes, lines }) => {
                    (member.place, member.lines_read) = (place, lines);
                    stored.pass_over_text(bytes);
                }
            }
        }
        self.bounds.truncate(1);
        self.place_members();
    }

    pub fn is_complete(&self) -> bool {
        self.live_stream().is_none()
    }

    /// Whether it can be read again and again, at the speed of memory.
    pub fn is_plain_files(&self) -> bool {
        self.members.iter().all(|member| member.stored().is_some_and(Stored::is_plain_file))
    }

    pub(crate) fn name(&self, file: usize) -> &Path {
        &self.members[file].name
    }

    /// A file's name, and the number of the line that comes after so many of those that are read.
    pub(crate) fn line(&self, file: usize, lines_before: u64) -> (&Path, u64) {
        let Member { name, skipped_lines, lines_read, .. } = &self.members[file];
        match &self.unnumbered {
            Some((own, name)) if *own == file => (name, lines_before + 1),
            _ => (name, skipped_lines.saturating_add(lines_read + lines_before + 1)),
        }
    }

    /// Whether a line is the first under a header.
    pub(crate) fn is_under_header(&self, file: usize, line: u64) -> bool {
        let Member { layout, skipped_lines, .. } = &self.members[file];
        line - 1 == *skipped_lines
            && layout.as_ref().is_some_and(|layout| !layout.headings.is_empty())
    }

    /// The lines of detected footers (not given by a flag). Workers count those of packed files.
    pub(crate) fn footer_lines(&self) -> u64 {
        let lines = |member: &Member| match &member.body {
            Body::Stored(stored) => stored.footer_lines,
            Body::Stream(stream) => stream.footer_lines,
        };
        self.members.iter().map(lines).sum()
    }

    /// The distinct names of the columns in all files' layouts, in the order in which they first appear.
    pub(crate) fn column_names(&self) -> Vec<String> {
        let (names, mut seen) =
            (self.layouts().flat_map(|own| &own.places).map(|own| &own.name), HashSet::new());
        names.filter(|&name| seen.insert(name)).cloned().collect()
    }

    pub(crate) fn layouts(&self) -> impl Iterator<Item = &Layout> {
        self.members.iter().filter_map(|member| member.layout.as_deref())
    }

    /// What the arguments stood for, but is not read.
    pub fn omissions(&self) -> Vec<Note> {
        let files = |names: Vec<&PathBuf>| {
            Some(Files { first: names.first()?.into(), count: names.len() as u64 })
        };
        let unfinished =
            self.members.iter().filter(|member| member.is_unfinished).map(|member| &member.name);
        let passed_over = self.passed_over.iter();
        passed_over
            .filter_map(|(&why, names)| Some(Note::PassedOver(files(names.iter().collect())?, why)))
            .chain(
                files(self.census.doubles.iter().collect()).map(SavedNote::Copies).map(Note::Saved),
            )
            .chain(
                Some(self.hosts_without_files.clone())
                    .filter(|hosts| !hosts.is_empty())
                    .map(Note::HostsWithoutFiles),
            )
            .chain((self.ruled_out > 0).then_some(Note::RuledOut(self.ruled_out)))
            .chain(files(unfinished.collect()).map(match self.options().waits_for_lines() {
                true => Note::WaitingLine,
                false => Note::UnfinishedLine,
            }))
            .collect()
    }

    pub(crate) fn options(&self) -> Options {
        self.context.options
    }

    /// Puts the blocks of any streams where local workers can see them, and returns what they need for that.
    pub(crate) fn share_memory(&mut self) -> Option<RawFd> {
        self.live_stream().and_then(|_| self.buffers.share(self.context.options.huge_pages))
    }

    /// Takes in what a stream has brought, and returns the new length if there was anything.
    pub(crate) fn grow(&mut self, demand: Demand) -> Option<u64> {
        self.release(self.window.start + demand.needed_from);
        let last = self.live_stream()?;
        let (start, Body::Stream(stream)) = (self.bounds[last], &mut self.members[last].body)
        else {
            return None;
        };
        stream.order(demand.merged.saturating_sub(start), demand, &mut self.buffers);
        stream.receive(&self.buffers).then_some(())?;
        self.bounds[last + 1] = start + stream.length();
        self.place_members();
        Some(self.length())
    }

    /// Waits until it may have grown.
    pub(crate) async fn arrival(&self) {
        self.context.arrival.notified().await;
    }

    /// Fails if reading the current stream has failed, as the input would then never be complete.
    pub(crate) fn check_stream(&self) -> Result<()> {
        let Some(member) = self.live_stream().map(|last| &self.members[last]) else {
            return Ok(());
        };
        let failure = member.stream().and_then(|stream| stream.failure());
        failure.map_or(Ok(()), |error| Err(brc_inquiry::explain(&member.name, error)))
    }

    /// The likeliest start of a record near `near`.
    pub(crate) fn cut(&self, near: u64) -> Result<Cut> {
        let (Range { start: first, end: last }, near) =
            (self.window.clone(), self.window.start + near);
        let file = self.file_at(near);
        let start = self.bounds[file];
        if [start, first, last].contains(&near) {
            return Ok(Cut::Found(near - first));
        }
        let placed = move |cut: u64| (start + cut).clamp(first, last) - first;
        Ok(match self.members[file].cut(near - start, &self.context)? {
            Cut::Found(cut) => Cut::Found(placed(cut)),
            Cut::Probe(probe) => Cut::Probe(Box::new(move || probe().map(placed))),
        })
    }

    /// The segments of a range, and for each the index of its member.
    pub(crate) fn segments(&self, range: Range<u64>) -> (Vec<usize>, Vec<Segment>) {
        self.overlaps(range)
            .map(|(file, within)| (file, self.members[file].segment(within)))
            .unzip()
    }

    /// The bytes of a span in the first files that it touches.
    pub(crate) fn locate(&self, span: Range<u64>) -> Vec<(PathBuf, Range<u64>)> {
        self.overlaps(span)
            .take(3)
            .map(|(file, within)| self.members[file].locate(within))
            .collect()
    }

    /// Makes sure that no input changed or ended early. After `bad_data`, this also unpacks the rest of a piped or
    /// split archive, since damage to the archive may be the real cause.
    pub(crate) fn verify(&mut self, bad_data: Option<&Error>) -> Result<()> {
        if let Some(last) = self.live_stream().filter(|_| bad_data.is_some())
            && let Body::Stream(stream) = &mut self.members[last].body
        {
            stream.skip_to_end();
        }
        self.options().check_hosts()?;
        member::verify_all(&self.members, &self.context)?;
        let blamed = bad_data.and_then(|error| error.file.as_deref());
        match self.members.iter().find(|member| Some(&*member.name) == blamed) {
            Some(Member { name, stamp, body: Body::Stored(stored), .. }) => {
                stored.verify_frames(name, *stamp, &self.context)
            }
            _ => Ok(()),
        }
    }

    /// How many members have positions.
    fn placed(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The member that is being read, if any.
    fn live_stream(&self) -> Option<usize> {
        let last = self.placed().checked_sub(1)?;
        (!self.members[last].stream()?.is_complete()).then_some(last)
    }

    fn place_members(&mut self) {
        while self.is_complete()
            && let Some(member) = self.members.get(self.placed())
        {
            self.bounds.push(self.bounds[self.placed()] + member.length());
        }
    }

    fn release(&mut self, position: u64) {
        let last = self.file_at(position).min(self.placed() - 1);
        for file in self.released..=last {
            if let Body::Stream(stream) = &mut self.members[file].body {
                stream.release(position - self.bounds[file]);
            }
        }
        self.released = last;
    }

    /// The members that a range overlaps, each with the overlap, counted from the start of that member's data.
    fn overlaps(&self, range: Range<u64>) -> impl Iterator<Item = (usize, Range<u64>)> {
        let range = self.window.start + range.start..self.window.start + range.end;
        let files = self.file_at(range.start)..self.placed();
        let within = move |file: usize| {
            let (start, end) = (self.bounds[file], self.bounds[file + 1]);
            (file, range.start.max(start) - start..range.end.min(end) - start)
        };
        let overlaps = files.take_while(move |&file| self.bounds[file] < range.end).map(within);
        overlaps.filter(|(_, within)| !within.is_empty())
    }

    /// The member that holds a position; at the very end, one past the last.
    pub(crate) fn file_at(&self, position: u64) -> usize {
        self.bounds.partition_point(|&bound| bound <= position) - 1
    }
}

//! The input: the data of all files, objects and streams, end to end, as one run of positions that
//! ranges are cut from.
//!
//! An archive counts with its stored bytes, and is cut only between frames. A stream counts with its text, so the
//! input grows while one is read, and what follows it has no positions until it has ended.

mod blocks;
mod context;
mod head;
mod member;
mod open;
mod parallel;
mod stored;
mod stream;

use std::ops::Range;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use brc_common::{Error, Files, Layout, Note, Result};
use brc_source::Segment;
use brc_source::buffers::Buffers;
use brc_source::decode::{Decoding, Windows};
use brc_source::file::Stamp;
use brc_source::listing::Listing;
use brc_source::s3::Client;
use context::Context;
pub use context::Options;
use member::{Body, Member};
use open::Opener;
pub(crate) use open::Sniffing;
pub(crate) use stored::Cut;

use crate::observer::Observer;
use crate::scheduler::Demand;

pub struct Input {
    context: Context,
    members: Vec<Member>,
    passed_over: Vec<PathBuf>,
    /// The files that are not read, as their paths fail a filter.
    ruled_out: u64,
    /// Some of the columns that the logs have, if there are any logs.
    pub(crate) names_in_logs: Option<Vec<String>>,
    buffers: Buffers,
    /// Member `i` lies between bounds `i` and `i + 1`. They go up to the first stream that has not ended.
    bounds: Vec<u64>,
    /// The members before this hold no blocks.
    released: usize,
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
        // Counting lines finds no fault in a text.
        let decoding = Decoding {
            encoding: sniffing.and_then(|sniffing| sniffing.encoding),
            is_lossy: sniffing.is_none(),
        };
        let context = Context {
            options,
            decoding,
            s3: Client::new(2, || {}).into(),
            windows: Windows::new(options.memory_limit),
            arrival: Arc::default(),
        };
        let Listing { entries, passed_over, .. } =
            Listing::new(arguments, &context.s3, context.huge_pages_of_probes())?;
        let (members, ruled_out) = Opener::new(&context, sniffing, observer).open_all(&entries)?;
        let mut input = Self {
            context,
            members,
            passed_over,
            ruled_out,
            names_in_logs: None,
            buffers: Buffers::default(),
            bounds: vec![0],
            released: 0,
        };
        input.place_members();
        Ok(input)
    }

    /// So far, unless it is complete.
    pub fn length(&self) -> u64 {
        self.bounds[self.placed()]
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.live_stream().is_none()
    }

    /// Whether it can be read again and again, at the speed of memory.
    pub fn is_plain_files(&self) -> bool {
        let is_plain = |member: &Member| matches!(&member.body, Body::Stored(stored) if stored.is_plain_file());
        self.members.iter().all(is_plain)
    }

    pub(crate) fn name(&self, file: usize) -> &Path {
        &self.members[file].name
    }

    /// The lines before a file's first row of data.
    pub(crate) fn skipped_lines(&self, file: usize) -> u64 {
        self.members[file].skipped_lines
    }

    /// Whether a file's first row of data stands under a header.
    pub(crate) fn has_header(&self, file: usize) -> bool {
        self.members[file].layout.as_ref().is_some_and(|layout| !layout.headings.is_empty())
    }

    /// The lines of footers that no flag named, but for those of packed files.
    pub(crate) fn footer_lines(&self) -> u64 {
        let lines = |member: &Member| match &member.body {
            Body::Stored(stored) => stored.footer_lines,
            Body::Stream(stream) => stream.footer_lines,
        };
        self.members.iter().map(lines).sum()
    }

    /// Whether `path` is one of the input files, under any name.
    pub fn contains(&self, path: &Path) -> bool {
        let mut stamps = self.members.iter().filter_map(|member| member.stamp);
        path.metadata()
            .is_ok_and(|other| stamps.any(|stamp| stamp.is_same_file(&Stamp::of(&other))))
    }

    /// What the arguments stood for, but is not read.
    pub fn omissions(&self) -> Vec<Note> {
        let files = |names: Vec<&PathBuf>| {
            Some(Files { first: names.first()?.into(), count: names.len() as u64 })
        };
        let unfinished =
            self.members.iter().filter(|member| member.is_unfinished).map(|member| &member.name);
        let passed_over = files(self.passed_over.iter().collect()).map(Note::PassedOver);
        passed_over
            .into_iter()
            .chain((self.ruled_out > 0).then_some(Note::RuledOut(self.ruled_out)))
            .chain(files(unfinished.collect()).map(Note::UnfinishedLine))
            .collect()
    }

    pub(crate) fn allows_growth(&self) -> bool {
        self.context.options.allow_growth
    }

    /// The ends of the streams, which the sniffer could not see.
    pub(crate) fn stream_tails(&self) -> impl Iterator<Item = (&Path, &Layout, &[u8])> {
        self.members.iter().filter_map(|member| {
            Some((
                member.name.as_path(),
                member.layout.as_deref()?,
                member.stream()?.tail.as_deref()?,
            ))
        })
    }

    /// Puts the blocks of any streams where local workers can see them, and returns what they need for that.
    pub(crate) fn share_memory(&mut self) -> Option<RawFd> {
        self.live_stream().and_then(|_| self.buffers.share(self.context.options.huge_pages))
    }

    /// Takes in what a stream has brought, and returns the new length if there was anything.
    pub(crate) fn grow(&mut self, demand: Demand) -> Option<u64> {
        self.release(demand.needed_from);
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

    /// Why it will never be complete, if that is so.
    pub(crate) fn check_stream(&self) -> Result<()> {
        let Some(member) = self.live_stream().map(|last| &self.members[last]) else {
            return Ok(());
        };
        let failure = member.stream().and_then(|stream| stream.failure());
        failure.map_or(Ok(()), |error| Err(head::explain(&member.name, error)))
    }

    /// The likeliest start of a record near `near`.
    pub(crate) fn cut(&self, near: u64) -> Result<Cut> {
        let file = self.file_at(near);
        let start = self.bounds[file];
        if near == start {
            return Ok(Cut::Found(near));
        }
        Ok(match self.members[file].cut(near - start, &self.context)? {
            Cut::Found(cut) => Cut::Found(start + cut),
            Cut::Probe(probe) => Cut::Probe(Box::new(move || Ok(start + probe()?))),
        })
    }

    pub(crate) fn segments(&self, range: Range<u64>) -> Vec<Segment> {
        self.overlaps(range)
            .map(|(file, within)| self.members[file].segment(file, within))
            .collect()
    }

    /// The bytes of a span in the first files that it touches.
    pub(crate) fn locate(&self, span: Range<u64>) -> Vec<(PathBuf, Range<u64>)> {
        self.overlaps(span)
            .take(3)
            .map(|(file, within)| self.members[file].locate(within))
            .collect()
    }

    /// Makes sure that nothing changed or broke off. After bad data, that takes reading to its end an archive that
    /// was piped or cut.
    pub(crate) fn verify(&mut self, bad_data: Option<&Error>) -> Result<()> {
        if let Some(last) = self.live_stream().filter(|_| bad_data.is_some())
            && let Body::Stream(stream) = &mut self.members[last].body
        {
            stream.skip_to_end();
        }
        member::verify_all(&self.members, &self.context)?;
        let blamed = bad_data.and_then(|error| error.file.as_deref());
        match self.members.iter().find(|member| Some(&*member.name) == blamed) {
            Some(Member { name, body: Body::Stored(stored), .. }) => {
                stored.verify_frames(name, &self.context)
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
            self.bounds.push(self.length() + member.length());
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

    /// The members that a range has bytes of, each with those.
    fn overlaps(&self, range: Range<u64>) -> impl Iterator<Item = (usize, Range<u64>)> {
        let files = self.file_at(range.start)..self.placed();
        let within = move |file: usize| {
            let (start, end) = (self.bounds[file], self.bounds[file + 1]);
            (file, range.start.max(start) - start..range.end.min(end) - start)
        };
        let overlaps = files.take_while(move |&file| self.bounds[file] < range.end).map(within);
        overlaps.filter(|(_, within)| !within.is_empty())
    }

    /// The member that holds a position; at the very end, one past the last.
    fn file_at(&self, position: u64) -> usize {
        self.bounds.partition_point(|&bound| bound <= position) - 1
    }
}

//! The input: the data of all files, objects and streams, end to end, as one run of positions that
//! ranges are cut from.
//!
//! An archive counts with its stored bytes, and is never cut. A stream counts with its text, so the
//! input grows while one is read, and what follows it has no positions until it has ended.

mod blocks;
mod buffers;
mod growth;
mod head;
mod listing;
mod member;
mod pattern;
mod stored;
mod stream;

use std::ops::Range;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use brc_common::file::Stamp;
use brc_common::units::plural;
use brc_common::{HugePages, Layout, Segment};
use brc_s3::Client;
use buffers::Buffers;
use encoding_rs::Encoding;
pub use head::{Head, Reading, Sniff};
use listing::Listing;
use member::{Body, Member, Opener};
use tokio::sync::Notify;

use crate::console;
use crate::error::Result;
use crate::scheduler::Demand;

#[derive(Clone, Copy)]
pub struct Options {
    pub allow_growth: bool,
    pub has_local_workers: bool,
    pub huge_pages: HugePages,
    /// The multi-byte encoding of text that has no byte-order mark.
    pub encoding: Option<&'static Encoding>,
}

/// What all members share.
struct Context {
    options: Options,
    s3: Client,
    /// Rung when a block of a stream has been read.
    arrival: Arc<Notify>,
}

/// The part of a range that lies in one file.
pub struct Part {
    pub file: usize,
    pub segment: Segment,
}

pub struct Input {
    context: Context,
    members: Vec<Member>,
    passed_over: Vec<PathBuf>,
    buffers: Buffers,
    /// Member `i` lies between bounds `i` and `i + 1`. They go up to the first stream that has not ended.
    bounds: Vec<u64>,
    /// The members before this hold no blocks.
    released: usize,
    /// The last cut, with the position that it was asked for. Any position between them has the same cut.
    last_cut: Range<u64>,
}

impl Input {
    /// Without `sniff`, lines are only counted.
    pub fn open(arguments: &[PathBuf], options: Options, sniff: Option<Sniff>) -> Result<Self> {
        let context = Context { options, s3: Client::new(2, || {}), arrival: Arc::default() };
        let Listing { entries, passed_over, .. } = Listing::new(arguments, &context.s3)?;
        let members = Opener::new(&context, sniff).open_all(&entries)?;
        let mut input = Self {
            context,
            members,
            passed_over,
            buffers: Buffers::new(),
            bounds: vec![0],
            released: 0,
            last_cut: 0..0,
        };
        input.place_members();
        Ok(input)
    }

    /// So far, unless it is complete.
    pub fn length(&self) -> u64 {
        self.bounds[self.placed()]
    }

    pub fn is_complete(&self) -> bool {
        self.live_stream().is_none()
    }

    /// Whether it can be read again and again, at the speed of memory.
    pub fn is_plain_files(&self) -> bool {
        let is_plain = |member: &Member| matches!(&member.body, Body::Stored(stored) if stored.is_plain_file());
        self.members.iter().all(is_plain)
    }

    pub fn name(&self, file: usize) -> &Path {
        &self.members[file].name
    }

    /// The lines before a file's first row of data.
    pub fn skipped_lines(&self, file: usize) -> u64 {
        self.members[file].skipped_lines
    }

    /// Whether `path` is one of the input files, under any name.
    pub fn contains(&self, path: &Path) -> bool {
        let mut stamps = self.members.iter().filter_map(|member| member.stamp);
        path.metadata()
            .is_ok_and(|other| stamps.any(|stamp| stamp.is_same_file(&Stamp::of(&other))))
    }

    /// Says what the arguments stood for, but is not read.
    pub fn tell_omissions(&self) {
        let among = |first: &Path, count: usize| match count as u64 - 1 {
            0 => first.display().to_string(),
            others => format!("{} and {}", first.display(), plural(others, "more file")),
        };
        if let Some(first) = self.passed_over.first() {
            let names = among(first, self.passed_over.len());
            console::warn(format_args!("{names}: passed over, as hidden or not a regular file"));
        }
        let mut unfinished = self.members.iter().filter(|member| member.is_unfinished);
        if let Some(first) = unfinished.next() {
            let names = among(&first.name, 1 + unfinished.count());
            console::warn(format_args!(
                "{names}: left out an unfinished last line (--allow-growth)"
            ));
        }
    }

    /// The ends of the streams, which the sniffer could not see.
    pub fn stream_tails(&self) -> impl Iterator<Item = (&Path, &Layout, &[u8])> {
        self.members.iter().filter_map(|member| {
            Some((
                member.name.as_path(),
                member.layout.as_deref()?,
                member.stream()?.tail.as_deref()?,
            ))
        })
    }

    /// Puts the blocks of any streams where local workers can see them, and returns what they need for that.
    pub fn share_memory(&mut self) -> Option<RawFd> {
        self.live_stream().and_then(|_| self.buffers.share(self.context.options.huge_pages))
    }

    /// Takes in what a stream has brought, and returns the new length if there was anything.
    pub fn grow(&mut self, demand: Demand) -> Option<u64> {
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
    pub async fn arrival(&self) {
        self.context.arrival.notified().await;
    }

    /// Why it will never be complete, if that is so.
    pub fn check_stream(&self) -> Result<()> {
        let Some(member) = self.live_stream().map(|last| &self.members[last]) else {
            return Ok(());
        };
        let failure = member.stream().and_then(|stream| stream.failure());
        failure.map_or(Ok(()), |error| Err(head::explain(&member.name, error)))
    }

    /// The likeliest start of a record near `near`.
    pub fn cut(&mut self, near: u64) -> Result<u64> {
        let file = self.file_at(near);
        let start = self.bounds[file];
        if near == start {
            return Ok(near);
        }
        if !(self.last_cut.start..=self.last_cut.end).contains(&near) {
            self.last_cut = near..start + self.members[file].cut(near - start, &self.context)?;
        }
        Ok(self.last_cut.end)
    }

    pub fn parts(&self, range: Range<u64>) -> Vec<Part> {
        let part =
            |(file, within)| Part { file, segment: Member::segment(&self.members[file], within) };
        self.overlaps(range).map(part).collect()
    }

    /// Names a span for a message.
    pub fn describe(&self, span: Range<u64>) -> String {
        let parts = self.overlaps(span).map(|(file, within)| self.members[file].describe(within));
        parts.take(3).collect::<Vec<_>>().join("; ")
    }

    /// Makes sure that nothing changed or broke off. After bad data, that takes reading a piped archive to its end.
    pub fn verify(&mut self, has_bad_data: bool) -> Result<()> {
        if let Some(last) = self.live_stream().filter(|_| has_bad_data)
            && let Body::Stream(stream) = &mut self.members[last].body
        {
            stream.skip_to_end();
        }
        member::verify_all(&self.members, &self.context)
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

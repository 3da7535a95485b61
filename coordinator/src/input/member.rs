//! One file, object or stream of the input, and how they are all opened.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use brc_common::decode::Decoding;
use brc_common::file::{InputFile, Stamp};
use brc_common::{Layout, Segment};
use rayon::prelude::*;

use super::head::Sniff;
use super::listing::{Entry, Kind};
use super::stored::Stored;
use super::stream::Stream;
use super::{Context, growth};
use crate::console;
use crate::error::{Error, Result};

/// Fewer files are not worth starting threads for.
const FILES_TO_SHARE_OUT: usize = 16;
/// Threads that wait for S3 need no CPU.
const REQUESTS_AT_ONCE: usize = 32;
const PIPE_PATIENCE: Duration = Duration::from_secs(3);

pub struct Member {
    /// As the user gave it.
    pub name: PathBuf,
    /// Of a regular file.
    pub stamp: Option<Stamp>,
    /// Its last line has no end yet, and is left out.
    pub is_unfinished: bool,
    pub skipped_lines: u64,
    pub layout: Option<Arc<Layout>>,
    pub body: Body,
}

pub enum Body {
    Stored(Stored),
    Stream(Box<Stream>),
}

pub struct Opener<'a> {
    pub context: &'a Context,
    /// `None` when lines are only counted.
    pub sniff: Option<Sniff<'a>>,
    last_layout: Mutex<Option<Arc<Layout>>>,
}

impl<'a> Opener<'a> {
    pub fn new(context: &'a Context, sniff: Option<Sniff<'a>>) -> Self {
        Self { context, sniff, last_layout: Mutex::default() }
    }

    /// The first error in the order of the input wins. Streams come last, and one at a time: they may block.
    pub fn open_all(&self, entries: &[Entry]) -> Result<Vec<Member>> {
        let has_objects = entries.iter().any(|entry| matches!(entry.kind, Kind::Object(_)));
        let stored =
            map_in_parallel(entries, has_objects, |index, Entry { name, kind }| match kind {
                Kind::File => self.open_file(index, name).map(Some),
                Kind::Object(object) => self.open_object(index, name, object).map(Some),
                Kind::Stream => Ok(None),
            })?;
        let mut members: Vec<Member> = Vec::new();
        let mut holds_up_a_writer = false;
        for (index, stored) in stored.into_iter().enumerate() {
            let name = &entries[index].name;
            let member = match stored {
                Some(member) => member,
                None if holds_up_a_writer => {
                    explaining_delay(name, || self.open_stream(index, name))?
                }
                None => self.open_stream(index, name)?,
            };
            holds_up_a_writer |= member.stream().is_some();
            members.push(member);
        }
        Ok(members)
    }

    /// How much of a file is read, and whether that leaves out a row.
    pub fn extent(&self, input: &InputFile) -> io::Result<(u64, bool)> {
        if !self.context.options.allow_growth {
            return Ok((input.stamp.size, false));
        }
        let size = growth::settled_size(input, self.decoding())?;
        Ok((size, self.sniff.is_some() && size < input.stamp.size))
    }

    /// Thousands of files mostly have one layout.
    pub fn share(&self, layout: Layout) -> Arc<Layout> {
        let mut last = self.last_layout.lock().unwrap_or_else(PoisonError::into_inner);
        let same = last.take().filter(|last| **last == layout);
        last.insert(same.unwrap_or_else(|| Arc::new(layout))).clone()
    }

    /// Counting lines finds no fault in a text.
    pub fn decoding(&self) -> Decoding {
        Decoding { encoding: self.context.options.encoding, is_lossy: self.sniff.is_none() }
    }
}

/// Positions count from the start of its data.
impl Member {
    pub fn length(&self) -> u64 {
        match &self.body {
            Body::Stored(stored) => stored.length(),
            Body::Stream(stream) => stream.length(),
        }
    }

    pub fn stream(&self) -> Option<&Stream> {
        match &self.body {
            Body::Stored(_) => None,
            Body::Stream(stream) => Some(stream),
        }
    }

    pub fn cut(&self, near: u64, context: &Context) -> Result<u64> {
        let layout = self.layout.as_deref();
        match &self.body {
            Body::Stored(stored) => {
                stored.cut(near, layout, context).map_err(|error| Error::io(&self.name, error))
            }
            Body::Stream(stream) => Ok(stream.cut(near, layout)),
        }
    }

    pub fn segment(&self, within: Range<u64>) -> Segment {
        match &self.body {
            Body::Stored(stored) => stored.segment(within, self.layout.clone()),
            Body::Stream(stream) => stream.segment(within, self.layout.clone()),
        }
    }

    pub fn describe(&self, within: Range<u64>) -> String {
        let Range { start, end } = match &self.body {
            Body::Stored(stored) => stored.offsets(within),
            Body::Stream(_) => within,
        };
        format!("{}, bytes {start} to {end}", self.name.display())
    }
}

/// A pipe stays silent for ever if its writer is still busy with an earlier one.
fn explaining_delay<T>(name: &Path, open: impl FnOnce() -> T) -> T {
    let (opening, opened) = channel::<()>();
    let name = name.display().to_string();
    std::thread::spawn(move || {
        if opened.recv_timeout(PIPE_PATIENCE) == Err(RecvTimeoutError::Timeout) {
            console::warn(format_args!(
                "waiting for {name}: the start of every pipe is read first, so each needs a writer of its own"
            ));
        }
    });
    let member = open();
    drop(opening);
    member
}

/// Whether each is still what was read.
pub fn verify_all(members: &[Member], context: &Context) -> Result<()> {
    let is_object =
        |member: &Member| matches!(&member.body, Body::Stored(stored) if stored.is_object());
    let verify = |_, Member { name, stamp, body, .. }: &Member| match body {
        Body::Stored(stored) => stored.verify_unchanged(name, *stamp, context),
        Body::Stream(stream) => stream.verify_intact(name, context.options.allow_growth),
    };
    map_in_parallel(members, members.iter().any(is_object), verify).map(drop)
}

/// Stops at the first item that fails, whichever thread gets there first.
fn map_in_parallel<T: Sync, R: Send>(
    items: &[T],
    waits_for_s3: bool,
    map: impl Fn(usize, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let threads = match items.len() {
        count if waits_for_s3 => count.min(REQUESTS_AT_ONCE),
        count => count.div_ceil(FILES_TO_SHARE_OUT).min(brc_common::topology::parallelism()),
    };
    let pool = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
    let Some(Ok(pool)) = pool else {
        return items.iter().enumerate().map(|(index, item)| map(index, item)).collect();
    };
    let first_failure = AtomicUsize::new(usize::MAX);
    let unless_past_failure = |(index, item): (usize, &T)| {
        let note = |_: &Error| _ = first_failure.fetch_min(index, Relaxed);
        (index < first_failure.load(Relaxed)).then(|| map(index, item).inspect_err(note))
    };
    let results: Vec<_> =
        pool.install(|| items.par_iter().enumerate().map(unless_past_failure).collect());
    results.into_iter().flatten().collect()
}

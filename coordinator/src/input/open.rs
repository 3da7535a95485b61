//! Opens and sniffs the members of the input.

use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use brc_common::{Layout, Note, Result};
use brc_proto::v1::Text;
use brc_source::listing::{Entry, Kind};
use encoding_rs::Encoding;

use super::context::Context;
use super::head::{Opened, Sniff};
use super::member::{Body, Member};
use super::parallel::map_in_parallel;
use super::pipes::Pipes;
use super::stored::{Opening, Stored};
use super::stream::Stream;
use crate::observer::Observer;

const PIPE_PATIENCE: Duration = Duration::from_secs(3);
/// If there are more than `FEW_OBJECTS`, an object up to this size goes to one worker whole. That saves the requests
/// for its tail and its cuts.
const SMALL_OBJECT_BYTES: u64 = 8 << 20;
const FEW_OBJECTS: usize = 16;
const MOST_GLANCES: usize = 256;

/// Whether a file is of no use, once the first with rows has been sniffed.
type RulesOut<'a> = &'a (dyn Fn(&Path) -> bool + Sync);

/// How members are opened for a question.
#[derive(Clone, Copy)]
pub struct Sniffing<'a> {
    pub sniff: Sniff<'a>,
    pub rules_out: Option<RulesOut<'a>>,
    /// Sniffs some of the files that are ruled out, to learn column types. Its errors are ignored.
    pub glance: Sniff<'a>,
    /// The multi-byte encoding to assume for text that has no byte-order mark.
    pub encoding: Option<&'static Encoding>,
    /// The pipes that the command has opened, and whether their rows are left for a later reader.
    pub pipes: (&'a Pipes, bool),
    /// What the state that the run goes on from has counted.
    pub counted: &'a [Text],
}

pub struct Opener<'a> {
    context: &'a Context,
    /// `None` when lines are only counted.
    sniff: Option<Sniff<'a>>,
    rules_out: Option<(RulesOut<'a>, Sniff<'a>)>,
    pipes: Option<(&'a Pipes, bool)>,
    observer: &'a dyn Observer,
    last_layout: Mutex<Option<Arc<Layout>>>,
}

impl<'a> Opener<'a> {
    pub fn new(
        context: &'a Context,
        sniffing: Option<Sniffing<'a>>,
        observer: &'a dyn Observer,
    ) -> Self {
        let (sniff, rules_out) = (
            sniffing.map(|own| own.sniff),
            sniffing.and_then(|own| Some((own.rules_out?, own.glance))),
        );
        Self {
            context,
            sniff,
            rules_out,
            pipes: sniffing.map(|own| own.pipes),
            observer,
            last_layout: Mutex::default(),
        }
    }

    /// Returns the members, and how many files were ruled out.
    ///
    /// The first error in the order of the input wins. Streams come last, and one at a time: they may block.
    pub fn open_all(&self, mut entries: Vec<&Entry>) -> Result<(Vec<Member>, u64)> {
        let Self { context, sniff, .. } = *self;
        let (mut stored, ruled_out) = self.prune(&mut entries)?;
        let (first, rest) = (stored.len(), &entries[stored.len()..]);
        let is_remote = context.options.fleet.is_some()
            || rest.iter().any(|entry| matches!(entry.kind, Kind::Object(_)));
        stored.extend(map_in_parallel(rest, is_remote, |index, entry| {
            self.open_stored(first + index, entry, rest.len() > FEW_OBJECTS)
        })?);
        let (mut members, mut holds_up_a_writer) = (Vec::new(), false);
        for (index, stored) in stored.into_iter().enumerate() {
            let name = &entries[index].name;
            let open = || {
                let own = Pipes::default();
                let (pipes, is_glance) = self.pipes.unwrap_or((&own, false));
                Stream::open(index, name, context, sniff, pipes.open(name, is_glance)?)
                    .map(|(stream, opened)| self.member(name, Body::Stream(stream.into()), opened))
            };
            let member = match stored {
                Some(member) => member,
                None if holds_up_a_writer => self.explaining_delay(name, open)?,
                None => open()?,
            };
            holds_up_a_writer |= member.stream().is_some();
            members.push(Member { place: index as u64, ..member });
        }
        Ok((members, ruled_out))
    }

    /// Opens the entries up to the first that has rows, and takes out those that it rules out.
    fn prune(&self, entries: &mut Vec<&Entry>) -> Result<(Vec<Option<Member>>, u64)> {
        let (mut opened, known) = (Vec::new(), entries.len());
        let Some((rules_out, glance)) = self.rules_out else { return Ok((opened, 0)) };
        while let Some(entry) = entries.get(opened.len()) {
            let mut member = self.open_stored(opened.len(), entry, false)?;
            let Some(Member { layout: Some(_), body: Body::Stored(stored), .. }) = &mut member
            else {
                opened.push(member);
                continue;
            };
            let is_ruled_out = rules_out(&entry.name);
            if is_ruled_out {
                stored.pass_over();
            }
            let rest = entries.split_off(opened.len() + 1);
            let is_kept = |(_, entry): &(usize, &Entry)| {
                matches!(entry.kind, Kind::Stream) || !rules_out(&entry.name)
            };
            let (kept, others): (Vec<_>, Vec<_>) =
                (opened.len() + 1..).zip(rest).partition(is_kept);
            entries.extend(kept.into_iter().map(|(_, entry)| entry));
            self.glance_at(&others, glance)?;
            opened.push(member);
            return Ok((opened, (known - entries.len()) as u64 + u64::from(is_ruled_out)));
        }
        Ok((opened, 0))
    }

    /// Samples files that are ruled out, so that a column has the type that it has with no filter.
    fn glance_at(&self, entries: &[(usize, &Entry)], glance: Sniff) -> Result<()> {
        let files = entries.iter().filter(|(_, entry)| matches!(entry.kind, Kind::File));
        let files: Vec<_> = files.step_by(entries.len().div_ceil(MOST_GLANCES).max(1)).collect();
        let open = |_, &&(index, entry): &&(usize, &Entry)| {
            let (context, sniff) = (self.context, Some(glance));
            _ = Stored::open_file(&Opening { index, entry, context, sniff, is_uncut: false });
            Ok(())
        };
        map_in_parallel(&files, self.context.options.fleet.is_some(), open).map(drop)
    }

    /// `None` for a stream.
    fn open_stored(
        &self,
        index: usize,
        entry: &Entry,
        has_company: bool,
    ) -> Result<Option<Member>> {
        let Self { context, sniff, .. } = *self;
        let (stored, opened) = match &entry.kind {
            Kind::File => {
                Stored::open_file(&Opening { index, entry, context, sniff, is_uncut: false })?
            }
            Kind::Object(object) => {
                let is_small = object.size <= SMALL_OBJECT_BYTES;
                let is_uncut = has_company && is_small && !context.options.waits_for_lines();
                Stored::open_object(&Opening { index, entry, context, sniff, is_uncut }, object)?
            }
            Kind::Stream => return Ok(None),
        };
        Ok(Some(self.member(&entry.name, Body::Stored(stored), opened)))
    }

    fn member(
        &self,
        name: &Path,
        body: Body,
        Opened { reading, stamp, is_cut_short, text }: Opened,
    ) -> Member {
        Member {
            name: name.into(),
            stamp,
            is_unfinished: is_cut_short && self.sniff.is_some(),
            skipped_lines: reading.skipped_lines,
            layout: reading.layout.map(|layout| self.share(layout)),
            place: 0,
            lines_read: 0,
            text,
            body,
        }
    }

    /// Reuses the previous file's layout if it is equal, as thousands of files usually have the same one.
    fn share(&self, layout: Layout) -> Arc<Layout> {
        let mut last = self.last_layout.lock().unwrap_or_else(PoisonError::into_inner);
        let same = last.take().filter(|last| **last == layout);
        last.insert(same.unwrap_or_else(|| Arc::new(layout))).clone()
    }

    /// Runs `open`, and tells the user if it is slow: a pipe stays silent while its writer blocks on an earlier pipe.
    fn explaining_delay<T>(&self, name: &Path, open: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            let (_opening, opened) = channel::<()>();
            scope.spawn(move || {
                if opened.recv_timeout(PIPE_PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    self.observer.note(Note::WaitingForPipe(name.into()));
                }
            });
            open()
        })
    }
}

//! Opens and sniffs the members of the input.

use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use brc_common::{Layout, Note, Result};
use brc_source::listing::{Entry, Kind};

use super::context::Context;
use super::head::{Opened, Sniff};
use super::member::{Body, Member};
use super::parallel::map_in_parallel;
use super::stored::Stored;
use super::stream::Stream;
use crate::observer::Observer;

const PIPE_PATIENCE: Duration = Duration::from_secs(3);

pub struct Opener<'a> {
    context: &'a Context,
    /// `None` when lines are only counted.
    sniff: Option<Sniff<'a>>,
    observer: &'a dyn Observer,
    last_layout: Mutex<Option<Arc<Layout>>>,
}

impl<'a> Opener<'a> {
    pub fn new(context: &'a Context, sniff: Option<Sniff<'a>>, observer: &'a dyn Observer) -> Self {
        Self { context, sniff, observer, last_layout: Mutex::default() }
    }

    /// The first error in the order of the input wins. Streams come last, and one at a time: they may block.
    pub fn open_all(&self, entries: &[Entry]) -> Result<Vec<Member>> {
        let Self { context, sniff, .. } = *self;
        let has_objects = entries.iter().any(|entry| matches!(entry.kind, Kind::Object(_)));
        let stored = map_in_parallel(entries, has_objects, |index, Entry { name, kind }| {
            let (stored, opened) = match kind {
                Kind::File => Stored::open_file(index, name, context, sniff)?,
                Kind::Object(object) => Stored::open_object(index, name, object, context, sniff)?,
                Kind::Stream => return Ok(None),
            };
            Ok(Some(self.member(name, Body::Stored(stored), opened)))
        })?;
        let (mut members, mut holds_up_a_writer) = (Vec::new(), false);
        for (index, stored) in stored.into_iter().enumerate() {
            let name = &entries[index].name;
            let open = || {
                Stream::open(index, name, context, sniff)
                    .map(|(stream, opened)| self.member(name, Body::Stream(stream.into()), opened))
            };
            let member = match stored {
                Some(member) => member,
                None if holds_up_a_writer => self.explaining_delay(name, open)?,
                None => open()?,
            };
            holds_up_a_writer |= member.stream().is_some();
            members.push(member);
        }
        Ok(members)
    }

    fn member(
        &self,
        name: &Path,
        body: Body,
        Opened { reading, stamp, is_cut_short }: Opened,
    ) -> Member {
        Member {
            name: name.into(),
            stamp,
            is_unfinished: is_cut_short && self.sniff.is_some(),
            skipped_lines: reading.skipped_lines,
            layout: reading.layout.map(|layout| self.share(layout)),
            body,
        }
    }

    /// Thousands of files mostly have one layout.
    fn share(&self, layout: Layout) -> Arc<Layout> {
        let mut last = self.last_layout.lock().unwrap_or_else(PoisonError::into_inner);
        let same = last.take().filter(|last| **last == layout);
        last.insert(same.unwrap_or_else(|| Arc::new(layout))).clone()
    }

    /// A pipe stays silent for ever if its writer is still busy with an earlier one.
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

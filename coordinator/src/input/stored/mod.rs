//! A file or an object: what workers can read for themselves.

mod ends;
mod identity;
mod probe;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use brc_common::{Error, Layout, Problem, Result, hosted};
use brc_engine::format::{cut, footer};
use brc_inquiry::{FindCut, IsUnchanged, Sample, Sampled, explain, find_cut};
use brc_source::decode::{self, Frames};
use brc_source::file::{InputFile, Stamp, changed};
use brc_source::listing::Entry;
use brc_source::{Container, Object, Packed, Segment, Source, growth, open_input};
use probe::{Hosted, Probe};

use super::context::{Context, Options};
use super::head::{self, HEAD_BYTES, Opened, Sniff, TAIL_BYTES};
use super::sample::blank_text;

pub struct Stored {
    source: Source,
    packed: Option<Packed>,
    /// The rows, without a header before them or an unfinished line after them. All of a packed file.
    data: Range<u64>,
    /// The lines of a detected footer (not given by a flag). For a packed file, workers count them instead.
    pub footer_lines: u64,
}

/// An entry that is being opened.
pub struct Opening<'a> {
    pub index: usize,
    pub entry: &'a Entry,
    pub context: &'a Context,
    pub sniff: Option<Sniff<'a>>,
    /// Its worker is to read all of it, as it would an archive.
    pub is_uncut: bool,
}

pub enum Cut {
    Found(u64),
    /// The cut is not known yet. The closure finds it, and blocks on S3 or on another host.
    Probe(Box<dyn FnOnce() -> Result<u64> + Send>),
}

impl Stored {
    pub fn open_file(
        opening @ &Opening { entry, context, .. }: &Opening,
    ) -> Result<(Self, Opened)> {
        let name = entry.stored_name();
        if hosted::host(name).is_some() {
            return Self::open_hosted(opening);
        }
        let fail = |error| Error::io(name, error);
        let input = open(name, context).map_err(fail)?;
        let size = if entry.within.is_some() {
            input.stamp.size
        } else {
            context.extent(&input).map_err(fail)?
        };
        let path = std::path::absolute(name).map_err(fail)?;
        let Options { has_local_workers, allow_growth, .. } = context.options;
        let fingerprint = if has_local_workers && !allow_growth && !context.options.is_saved() {
            input.stamp.fingerprint()
        } else {
            input.fingerprint(size).map_err(fail)?
        };
        Self::open(
            opening,
            Source::File(path, fingerprint),
            Some(input.stamp),
            &Probe::File(&input),
        )
    }

    fn open_hosted(
        opening @ &Opening { entry, context, sniff, .. }: &Opening,
    ) -> Result<(Self, Opened)> {
        let (name, start) = (
            entry.stored_name(),
            entry.within.as_ref().map_or(0, |(_, member)| member.bytes.start),
        );
        let Sampled { path, stamp, fingerprint, pieces } = context.ask(&Sample {
            name: name.into(),
            settled_by: (context.options.allow_growth && entry.within.is_none())
                .then_some(context.decoding),
            head: start
                ..start + if sniff.is_some() { HEAD_BYTES as u64 } else { decode::MAGIC_BYTES },
            tail_bytes: if sniff.is_some() && entry.within.is_none() {
                TAIL_BYTES as u64 + 1
            } else {
                0
            },
        })?;
        let probe = Probe::Hosted(Hosted { context, name, stamp, pieces: &pieces });
        Self::open(opening, Source::File(path.into(), fingerprint), Some(stamp), &probe)
    }

    pub fn open_object(opening: &Opening, object: &Object) -> Result<(Self, Opened)> {
        let probe = Probe::Object(&opening.context.s3, object);
        Self::open(opening, Source::Object(object.clone()), None, &probe)
    }

    /// One that has been opened before. The segment has all its rows.
    pub fn of_segment(Segment { source, packed, bytes, .. }: Segment) -> Self {
        Self { source, packed, data: bytes, footer_lines: 0 }
    }

    fn open(
        opening: &Opening,
        source: Source,
        stamp: Option<Stamp>,
        probe: &Probe,
    ) -> Result<(Self, Opened)> {
        let Opening { index, entry: Entry { name, within, .. }, context, sniff, is_uncut } =
            *opening;
        let (size, zipped) = (source.size(), within.as_ref().map(|(_, member)| member.zipped));
        let bytes = within.as_ref().map_or(0..size, |(_, member)| {
            member.bytes.start.min(size)..member.bytes.end.min(size)
        });
        let text = probe
            .read_all(bytes.clone())
            .and_then(|stored| context.decoding.open(stored, zipped, &context.windows));
        let mut text = text.map_err(|error| explain(name, &error))?;
        let is_archive = text.is_archive;
        let stored_tail = LazyCell::new(|| {
            // Start at an even offset, so as not to split a UTF-16 code unit.
            let start = size.saturating_sub(TAIL_BYTES as u64) & !1;
            (!is_archive && !is_uncut).then(|| probe.read(start, (size - start) as usize))?.ok()
        });
        let tail = || (*stored_tail).clone();
        let (reading, start) = match sniff {
            Some(sniff) => head::examine(index, (name, stamp), &mut text, &tail, sniff)?,
            None => Default::default(),
        };
        let container = zipped
            .map(Container::Zip)
            .or(text.framing.map(Container::Frames))
            .unwrap_or(Container::Whole);
        let (encoding, skipped_bytes) = (text.encoding, reading.skipped_bytes);
        let packed = (is_archive || encoding.is_some() || is_uncut).then_some(Packed {
            // Workers need not be told an encoding that a byte-order mark gives.
            encoding: context
                .decoding
                .encoding
                .or(encoding.filter(|own| own.is_ascii_compatible())),
            skipped_bytes,
            container,
        });
        let mut is_cut_short = stamp.is_some_and(|stamp| size < stamp.size);
        let first_end = match (&source, stamp) {
            (Source::File(path, _), Some(stamp))
                if context.options.allow_growth && !context.options.is_resumed() =>
            {
                let end = ends::first_end(&hosted::join(hosted::host(name), path), stamp, size);
                // Packed text cannot be read up to an earlier end.
                end.filter(|&end| end == size || (packed.is_none() && reading.layout.is_some()))
                    .ok_or_else(|| Error::io(name, brc_common::Cause::Changed))?
            }
            _ => size,
        };
        let (data, footer_lines) = match (packed, &reading.layout) {
            (_, None) if sniff.is_some() => (size..size, 0),
            (Some(_), _) | (_, None) => (bytes, 0),
            (None, Some(layout)) => {
                let known = if start.is_whole {
                    &start.bytes
                } else {
                    stored_tail.as_deref().unwrap_or_default()
                };
                let (fail, mut end) = (|error| Error::io(name, error), first_end);
                // Leave out an object's unfinished last line. For a file, `size` excludes it already.
                if context.options.waits_for_lines() && matches!(source, Source::Object(_)) {
                    let read = |offset, length| probe.read(offset, length);
                    end = growth::settled_size(size, context.decoding, read).map_err(fail)?;
                    is_cut_short = end < size;
                }
                let known = if end < size { &[] } else { known };
                find_rows(layout, probe, skipped_bytes..end, known).map_err(fail)?
            }
        };
        let stored = Self { source, packed, data, footer_lines };
        let sample = context.options.is_saved().then(|| blank_text(name, &reading, &start));
        Ok((stored, Opened { reading, stamp, is_cut_short, text: sample.flatten() }))
    }

    /// Leaves out the rows in so much of its text.
    pub fn pass_over_text(&mut self, bytes: u64) {
        match &mut self.packed {
            None => self.data.start = bytes.clamp(self.data.start, self.data.end),
            Some(packed) => {
                packed.skipped_bytes = bytes;
                // Only unpacking shows which frame has that offset, so the archive can no longer be split by frames.
                if matches!(packed.container, Container::Frames(_)) {
                    packed.container = Container::Whole;
                }
            }
        }
    }

    /// The file that it is stored in, on the host of `name`. Of a member, that is its zip file.
    fn file_beside(&self, name: &Path) -> Option<std::path::PathBuf> {
        let Source::File(path, _) = &self.source else { return None };
        Some(hosted::join(hosted::host(name), path))
    }

    /// Leaves all of its rows out.
    pub fn pass_over(&mut self) {
        (self.data.start, self.footer_lines) = (self.data.end, 0);
    }

    pub fn length(&self) -> u64 {
        self.data.end - self.data.start
    }

    pub fn is_plain_file(&self) -> bool {
        matches!(self, Self { source: Source::File(..), packed: None, .. })
    }

    pub fn is_object(&self) -> bool {
        matches!(self.source, Source::Object(_))
    }

    /// Positions count from the start of the data, here and in `segment`.
    pub fn cut(
        &self,
        name: &Path,
        near: u64,
        layout: Option<Arc<Layout>>,
        context: &Context,
    ) -> Result<Cut> {
        let (container, data, name) =
            (self.packed.map(|packed| packed.container), self.data.clone(), name.to_owned());
        let framing =
            if let Some(Container::Frames(framing)) = container { Some(framing) } else { None };
        let needs_probe = framing.is_some() || (container.is_none() && layout.is_some());
        if let (true, Some(fleet), Some(file)) =
            (needs_probe, context.options.fleet, self.file_beside(&name))
        {
            let inquiry = FindCut::new(&file, framing, layout.as_deref(), data, near);
            return Ok(Cut::Probe(Box::new(move || {
                fleet.ask(hosted::host(&file).unwrap_or_default(), &inquiry)
            })));
        }
        let guess = move |probe: io::Result<Probe>| {
            let found = probe.and_then(|probe| {
                find_cut(framing, layout.as_deref(), &data, near, |offset, length| {
                    probe.read(offset, length)
                })
            });
            found.map_err(|error| Error::io(&name, error))
        };
        Ok(match &self.source {
            Source::File(path, _) if needs_probe => Cut::Found(match open(path, context) {
                Ok(input) => guess(Ok(Probe::File(&input)))?,
                Err(error) => guess(Err(error))?,
            }),
            Source::Object(object) if needs_probe => {
                let (s3, object) = (context.s3.clone(), object.clone());
                Cut::Probe(Box::new(move || guess(Ok(Probe::Object(&s3, &object)))))
            }
            _ => Cut::Found(if container.is_some() {
                cut::nearer_end(near, self.length())
            } else {
                near
            }),
        })
    }

    /// Unpacks all of an archive that can be cut, to learn whether damage is the cause of bad data in it.
    pub fn verify_frames(
        &self,
        name: &Path,
        stamp: Option<Stamp>,
        context: &Context,
    ) -> Result<()> {
        let Some(Packed { container: Container::Frames(framing), .. }) = self.packed else {
            return Ok(());
        };
        let verify = |probe: Probe| {
            let stored = probe.read_all(0..self.source.size())?;
            decode::verify_rest(&mut Frames::new(framing, stored, &context.windows))
        };
        let verified = match (&self.source, stamp.filter(|_| hosted::host(name).is_some())) {
            (_, Some(stamp)) => verify(Probe::Hosted(Hosted { context, name, stamp, pieces: &[] })),
            (Source::File(path, _), None) => {
                open(path, context).and_then(|input| verify(Probe::File(&input)))
            }
            (Source::Object(object), None) => verify(Probe::Object(&context.s3, object)),
            (Source::Block(_), None) => Ok(()),
        };
        verified.map_err(|error| explain(name, &error))
    }

    /// Where positions lie in the file.
    pub fn offsets(&self, within: Range<u64>) -> Range<u64> {
        self.data.start + within.start..self.data.start + within.end
    }

    pub fn segment(&self, file: u64, within: Range<u64>, layout: Option<Arc<Layout>>) -> Segment {
        let (source, is_last) = (self.source.clone(), within.end == self.length());
        Segment { source, file, bytes: self.offsets(within), is_last, packed: self.packed, layout }
    }

    pub fn verify_unchanged(
        &self,
        name: &Path,
        stamp: Option<Stamp>,
        context: &Context,
    ) -> Result<()> {
        let fail = |error| Error::io(name, error);
        match (&self.source, stamp.zip(self.file_beside(name))) {
            (&Source::File(_, fingerprint), Some((stamp, file))) => {
                let allow_growth = context.options.allow_growth;
                match context.ask(&IsUnchanged {
                    name: file.into(),
                    stamp,
                    fingerprint,
                    allow_growth,
                }) {
                    Ok(true) => Ok(()),
                    Ok(false) => Err(changed(name).into()),
                    Err(error) => Err(match *error.problem {
                        Problem::Failure(failure) => Error::io(name, failure.cause),
                        problem => problem.into(),
                    }),
                }
            }
            (Source::Object(object), _) => context.s3.verify_unchanged(object).map_err(fail),
            _ => Ok(()),
        }
    }
}

/// The part of `data` before its footer, and the lines of that if it is a guess. The file ends with `known`.
fn find_rows(
    layout: &Layout,
    probe: &Probe,
    data: Range<u64>,
    known: &[u8],
) -> io::Result<(Range<u64>, u64)> {
    let length = data.end.saturating_sub(data.start);
    let mut tail = Cow::Borrowed(&known[known.len() - length.min(known.len() as u64) as usize..]);
    while (tail.len() as u64) < length && footer::undecided(layout, &tail) == 0 {
        let longer = length.min(8 * tail.len().max(TAIL_BYTES) as u64);
        tail = probe.read(data.end - longer, longer as usize)?.into();
    }
    let ending = footer::ending(layout, &tail)?;
    Ok((
        data.start..data.start + length - (tail.len() - ending.length) as u64,
        ending.guessed_lines,
    ))
}

fn open(path: &Path, context: &Context) -> io::Result<InputFile> {
    InputFile::new(open_input(None, path)?, context.huge_pages_of_probes())
}

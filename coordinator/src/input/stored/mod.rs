//! A file or an object: what workers can read for themselves.

mod identity;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::fs::OpenOptions;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

use brc_common::{Error, Layout, Result};
use brc_engine::format::{cut, footer};
use brc_source::decode::{self, Frames};
use brc_source::file::{InputFile, Stamp, changed};
use brc_source::listing::Entry;
use brc_source::s3::Client;
use brc_source::{Container, Object, Packed, Segment, Source, growth};

use super::context::{Context, Options};
use super::head::{self, HEAD_BYTES, Opened, Sniff, TAIL_BYTES};
use super::sample::blank_text;

pub struct Stored {
    source: Source,
    packed: Option<Packed>,
    /// The rows, without a header before them or an unfinished line after them. All of a packed file.
    data: Range<u64>,
    /// Of a footer after them that no flag named. Workers count those of a packed file.
    pub footer_lines: u64,
}

/// An open file or object, for small reads. Files are opened for each use, as there may be more of
/// them than descriptors.
enum Probe<'a> {
    File(&'a InputFile),
    Object(&'a Client, &'a Object),
}

impl Probe<'_> {
    fn read(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        match self {
            Self::File(input) => input.probe(offset, length),
            Self::Object(client, object) => client.probe(object, offset, length),
        }
    }

    fn read_all(&self, bytes: Range<u64>) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(match self {
            Self::File(input) => {
                input.prepare_to_read(bytes.start, HEAD_BYTES);
                (&input.file).seek(SeekFrom::Start(bytes.start))?;
                Box::new((&input.file).take(bytes.end - bytes.start))
            }
            Self::Object(client, object) => {
                Box::new(client.browse(object, bytes, HEAD_BYTES as u64))
            }
        })
    }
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
    /// It waits for S3.
    Probe(Box<dyn FnOnce() -> Result<u64> + Send>),
}

impl Stored {
    pub fn open_file(
        opening @ &Opening { entry, context, .. }: &Opening,
    ) -> Result<(Self, Opened)> {
        let name = entry.within.as_ref().map_or(&entry.name, |(zip, _)| zip);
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
        let (stored, opened) =
            Self::open(opening, Source::File(path, fingerprint), &Probe::File(&input))?;
        let is_cut_short = size < input.stamp.size;
        Ok((stored, Opened { stamp: Some(input.stamp), is_cut_short, ..opened }))
    }

    pub fn open_object(opening: &Opening, object: &Object) -> Result<(Self, Opened)> {
        let probe = Probe::Object(&opening.context.s3, object);
        Self::open(opening, Source::Object(object.clone()), &probe)
    }

    /// One that has been opened before. The segment has all its rows.
    pub fn of_segment(Segment { source, packed, bytes, .. }: Segment) -> Self {
        Self { source, packed, data: bytes, footer_lines: 0 }
    }

    fn open(opening: &Opening, source: Source, probe: &Probe) -> Result<(Self, Opened)> {
        let Opening { index, entry: Entry { name, within, .. }, context, sniff, is_uncut } =
            *opening;
        let (size, zipped) = (source.size(), within.as_ref().map(|(_, member)| member.zipped));
        let bytes = within.as_ref().map_or(0..size, |(_, member)| {
            member.bytes.start.min(size)..member.bytes.end.min(size)
        });
        let text = probe
            .read_all(bytes.clone())
            .and_then(|stored| context.decoding.open(stored, zipped, &context.windows));
        let mut text = text.map_err(|error| head::explain(name, &error))?;
        let is_archive = text.is_archive;
        let stored_tail = LazyCell::new(|| {
            // Two bytes may be a unit of UTF-16.
            let start = size.saturating_sub(TAIL_BYTES as u64) & !1;
            (!is_archive && !is_uncut).then(|| probe.read(start, (size - start) as usize))?.ok()
        });
        let tail = || (*stored_tail).clone();
        let (reading, start) = match sniff {
            Some(sniff) => head::examine(index, name, &mut text, &tail, sniff)?,
            None => Default::default(),
        };
        let container = zipped
            .map(Container::Zip)
            .or(text.framing.map(Container::Frames))
            .unwrap_or(Container::Whole);
        let (encoding, skipped_bytes) = (text.encoding, reading.skipped_bytes);
        let packed = (is_archive || encoding.is_some() || is_uncut).then_some(Packed {
            // A byte-order mark speaks for itself.
            encoding: context
                .decoding
                .encoding
                .or(encoding.filter(|own| own.is_ascii_compatible())),
            skipped_bytes,
            container,
        });
        let mut is_cut_short = false;
        let (data, footer_lines) = match (packed, &reading.layout) {
            (_, None) if sniff.is_some() => (size..size, 0),
            (Some(_), _) | (_, None) => (bytes, 0),
            (None, Some(layout)) => {
                let known = if start.is_whole {
                    &start.bytes
                } else {
                    stored_tail.as_deref().unwrap_or_default()
                };
                let (fail, mut end) = (|error| Error::io(name, error), size);
                // A file has been cut already.
                if context.options.waits_for_lines() && matches!(source, Source::Object(_)) {
                    let read = |offset, length| probe.read(offset, length);
                    end = growth::settled_size(size, context.decoding, read).map_err(fail)?;
                    is_cut_short = end < size;
                }
                let known = if is_cut_short { &[] } else { known };
                find_rows(layout, probe, skipped_bytes..end, known).map_err(fail)?
            }
        };
        let stored = Self { source, packed, data, footer_lines };
        let sample = context.options.is_saved().then(|| blank_text(name, &reading, &start));
        Ok((stored, Opened { reading, stamp: None, is_cut_short, text: sample.flatten() }))
    }

    /// Leaves out the rows in so much of its text.
    pub fn pass_over_text(&mut self, bytes: u64) {
        match &mut self.packed {
            None => self.data.start = bytes.clamp(self.data.start, self.data.end),
            Some(packed) => {
                packed.skipped_bytes = bytes;
                // Only unpacking shows which frame that is in.
                if matches!(packed.container, Container::Frames(_)) {
                    packed.container = Container::Whole;
                }
            }
        }
    }

    fn with_probe<T>(
        &self,
        context: &Context,
        read: impl FnOnce(&Probe) -> io::Result<T>,
    ) -> io::Result<T> {
        match &self.source {
            Source::File(path, _) => read(&Probe::File(&open(path, context)?)),
            Source::Object(object) => read(&Probe::Object(&context.s3, object)),
            Source::Block(_) => Err(io::ErrorKind::NotSeekable.into()),
        }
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
        let needs_probe = container
            .map_or(layout.is_some(), |container| matches!(container, Container::Frames(_)));
        let guess = move |probe: io::Result<Probe>| {
            let found = probe.and_then(|probe| {
                let read = |offset, length| probe.read(offset, length);
                match (container, &layout) {
                    (Some(Container::Frames(framing)), _) => framing.guess(near, data.end, read),
                    (_, Some(layout)) => {
                        Ok(cut::guess(layout, data.start + near, data.end, read)? - data.start)
                    }
                    (_, None) => Ok(near),
                }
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
    pub fn verify_frames(&self, name: &Path, context: &Context) -> Result<()> {
        let Some(Packed { container: Container::Frames(framing), .. }) = self.packed else {
            return Ok(());
        };
        let verified = self.with_probe(context, |probe| {
            let stored = probe.read_all(0..self.source.size())?;
            decode::verify_rest(&mut Frames::new(framing, stored, &context.windows))
        });
        verified.map_err(|error| head::explain(name, &error))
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
        match (&self.source, stamp) {
            (Source::File(path, _), Some(stamp)) if Stamp::look_up(path) == Some(stamp) => Ok(()),
            (Source::File(path, fingerprint), Some(stamp)) => {
                let input = open(path, context).map_err(fail)?;
                let is_unchanged =
                    input.is_unchanged(&stamp, *fingerprint, context.options.allow_growth);
                if is_unchanged.map_err(fail)? { Ok(()) } else { Err(changed(name).into()) }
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
    let non_blocking = rustix::fs::OFlags::NONBLOCK.bits() as i32;
    let file = OpenOptions::new().read(true).custom_flags(non_blocking).open(path)?;
    InputFile::new(file, context.huge_pages_of_probes())
}

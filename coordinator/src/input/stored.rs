//! A file or an object: what workers can read for themselves.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::fs::OpenOptions;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

use brc_common::{Error, Layout, Result};
use brc_engine::format::sniff::Reading;
use brc_engine::format::{cut, footer};
use brc_source::file::{InputFile, Stamp, changed};
use brc_source::s3::Client;
use brc_source::{Object, Packed, Segment, Source};

use super::context::{Context, Options};
use super::head::{self, HEAD_BYTES, Opened, Sniff, TAIL_BYTES};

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

    fn read_from_start(&self, size: u64) -> Box<dyn Read + Send + '_> {
        match self {
            Self::File(input) => {
                input.prepare_to_read(0, HEAD_BYTES);
                Box::new((&input.file).take(size))
            }
            Self::Object(client, object) => Box::new(client.browse(object, HEAD_BYTES as u64)),
        }
    }
}

impl Stored {
    pub fn open_file(
        index: usize,
        name: &Path,
        context: &Context,
        sniff: Option<Sniff>,
    ) -> Result<(Self, Opened)> {
        let fail = |error| Error::io(name, error);
        let input = open(name, context).map_err(fail)?;
        let size = context.extent(&input).map_err(fail)?;
        let path = std::path::absolute(name).map_err(fail)?;
        let Options { has_local_workers, allow_growth, .. } = context.options;
        let fingerprint = if has_local_workers && !allow_growth {
            input.stamp.fingerprint()
        } else {
            input.fingerprint(size).map_err(fail)?
        };
        let source = Source::File(path, fingerprint);
        let (stored, reading) =
            Self::open((index, name), source, &Probe::File(&input), size, context, sniff)?;
        Ok((
            stored,
            Opened { reading, stamp: Some(input.stamp), is_cut_short: size < input.stamp.size },
        ))
    }

    pub fn open_object(
        index: usize,
        name: &Path,
        object: &Object,
        context: &Context,
        sniff: Option<Sniff>,
    ) -> Result<(Self, Opened)> {
        let probe = Probe::Object(&context.s3, object);
        let (stored, reading) = Self::open(
            (index, name),
            Source::Object(object.clone()),
            &probe,
            object.size,
            context,
            sniff,
        )?;
        Ok((stored, Opened { reading, stamp: None, is_cut_short: false }))
    }

    fn open(
        (index, name): (usize, &Path),
        source: Source,
        probe: &Probe,
        size: u64,
        context: &Context,
        sniff: Option<Sniff>,
    ) -> Result<(Self, Reading)> {
        let stored = probe.read_from_start(size);
        let mut text = context.decoding.open(stored).map_err(|error| Error::io(name, error))?;
        let (is_archive, encoding) = (text.is_archive, text.encoding);
        let stored_tail = LazyCell::new(|| {
            // Two bytes may be a unit of UTF-16.
            let start = size.saturating_sub(TAIL_BYTES as u64) & !1;
            (!is_archive).then(|| probe.read(start, (size - start) as usize))?.ok()
        });
        let tail = || {
            let stored = (*stored_tail).clone()?;
            let decode = |encoding: &'static encoding_rs::Encoding| {
                encoding.decode_without_bom_handling(&stored).0.into_owned().into_bytes()
            };
            Some(encoding.map(decode).unwrap_or(stored))
        };
        let (reading, start) = match sniff {
            Some(sniff) => head::examine(index, name, &mut text, &tail, sniff)?,
            None => Default::default(),
        };
        let (given, skipped_bytes) = (context.decoding.encoding, reading.skipped_bytes);
        let packed =
            (is_archive || encoding.is_some()).then_some(Packed { encoding: given, skipped_bytes });
        let (data, footer_lines) = match (packed, &reading.layout) {
            (_, None) if sniff.is_some() => (size..size, 0),
            (Some(_), _) | (_, None) => (0..size, 0),
            (None, Some(layout)) => {
                let known = if start.is_whole {
                    &start.bytes
                } else {
                    stored_tail.as_deref().unwrap_or_default()
                };
                find_rows(layout, probe, skipped_bytes..size, known)
                    .map_err(|error| Error::io(name, error))?
            }
        };
        Ok((Self { source, packed, data, footer_lines }, reading))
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
    pub fn cut(&self, near: u64, layout: Option<&Layout>, context: &Context) -> io::Result<u64> {
        if self.packed.is_some() {
            return Ok(cut::nearer_end(near, self.length()));
        }
        let Some(layout) = layout else { return Ok(near) };
        let guess = |probe: Probe| {
            let read = |offset, length| probe.read(offset, length);
            Ok(cut::guess(layout, self.data.start + near, self.data.end, read)? - self.data.start)
        };
        match &self.source {
            Source::File(path, _) => guess(Probe::File(&open(path, context)?)),
            Source::Object(object) => guess(Probe::Object(&context.s3, object)),
            Source::Block(_) => Ok(near),
        }
    }

    /// Where positions lie in the file.
    pub fn offsets(&self, within: Range<u64>) -> Range<u64> {
        self.data.start + within.start..self.data.start + within.end
    }

    pub fn segment(&self, file: usize, within: Range<u64>, layout: Option<Arc<Layout>>) -> Segment {
        let (source, is_last) = (self.source.clone(), within.end == self.length());
        Segment {
            source,
            file: file as u64,
            bytes: self.offsets(within),
            is_last,
            packed: self.packed,
            layout,
        }
    }

    pub fn verify_unchanged(
        &self,
        name: &Path,
        stamp: Option<Stamp>,
        context: &Context,
    ) -> Result<()> {
        let fail = |error| Error::io(name, error);
        match (&self.source, stamp) {
            (Source::File(..), Some(stamp)) if Stamp::look_up(name) == Some(stamp) => Ok(()),
            (Source::File(_, fingerprint), Some(stamp)) => {
                let input = open(name, context).map_err(fail)?;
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
    InputFile::new(file, context.options.huge_pages)
}

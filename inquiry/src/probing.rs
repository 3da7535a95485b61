//! Small reads of a file's stored bytes: to sample it, to cut it, and to see that it has not changed.

use std::ffi::OsString;
use std::io;
use std::ops::Range;
use std::path::Path;

use brc_common::{Cause, Error, Layout, Result, hosted};
use brc_engine::format::cut;
use brc_proto::v1;
use brc_source::decode::{Decoding, Framing};
use brc_source::file::{Fingerprint, InputFile, Stamp};
use brc_source::growth;
use prost::Message;
use serde::{Deserialize, Serialize};

use crate::disk::Disk;
use crate::inquiry::Inquiry;

/// Opens a file and runs `read` on it. Any error names the file.
fn probe<T>(disk: Disk, name: &Path, read: impl FnOnce(&InputFile) -> io::Result<T>) -> Result<T> {
    disk.open_for_probes(name)
        .and_then(|input| read(&input))
        .map_err(|error| Error::io(name, error))
}

/// All that opening a file mostly needs, in one round trip.
#[derive(Serialize, Deserialize)]
pub struct Sample {
    pub name: OsString,
    /// If set, an unterminated last line is left out. The decoding says how line ends are written.
    pub settled_by: Option<Decoding>,
    /// The bytes that are wanted first, as far as it has them.
    pub head: Range<u64>,
    pub tail_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Sampled {
    /// Absolute, and without the host.
    pub path: OsString,
    pub stamp: Stamp,
    /// Its size is that of the part that is to be read.
    pub fingerprint: Fingerprint,
    /// Each with its offset.
    pub pieces: [(u64, Vec<u8>); 2],
}

impl Inquiry for Sample {
    const NAME: &str = "sample";
    type Answer = Sampled;

    fn subject(&self) -> &Path {
        self.name.as_ref()
    }

    fn answer(&self, disk: Disk) -> Result<Sampled> {
        probe(disk, self.subject(), |input| {
            let settled = |decoding| {
                growth::settled_size(input.stamp.size, decoding, |at, length| {
                    input.probe(at, length)
                })
            };
            let size = self.settled_by.map_or(Ok(input.stamp.size), settled)?;
            let piece = |start: u64, end: u64| {
                let (start, end) = (start.min(size), end.min(size));
                input
                    .probe(start, end.saturating_sub(start).min(ReadBytes::MOST) as usize)
                    .map(|bytes| (start, bytes))
            };
            let tail_start = size.saturating_sub(self.tail_bytes).max(self.head.end);
            Ok(Sampled {
                path: std::path::absolute(hosted::path(self.subject()))?.into(),
                stamp: input.stamp,
                fingerprint: input.fingerprint(size)?,
                pieces: [piece(self.head.start, self.head.end)?, piece(tail_start, size)?],
            })
        })
    }
}

/// More bytes of a file that was sampled.
#[derive(Serialize, Deserialize)]
pub struct ReadBytes {
    pub name: OsString,
    pub stamp: Stamp,
    pub offset: u64,
    pub length: u64,
}

impl ReadBytes {
    /// One answer has no more.
    pub const MOST: u64 = 4 << 20;
}

impl Inquiry for ReadBytes {
    const NAME: &str = "read";
    type Answer = Vec<u8>;

    fn subject(&self) -> &Path {
        self.name.as_ref()
    }

    fn answer(&self, disk: Disk) -> Result<Vec<u8>> {
        probe(disk, self.subject(), |input| match input.stamp.is_same_file(&self.stamp) {
            true => input.probe(self.offset, self.length.min(Self::MOST) as usize),
            false => Err(Cause::Changed.into()),
        })
    }
}

/// The likeliest start of a frame, or else of a record, at `near` or after it. Both count from the start of `data`.
pub fn find_cut(
    framing: Option<Framing>,
    layout: Option<&Layout>,
    data: &Range<u64>,
    near: u64,
    read: impl Fn(u64, usize) -> io::Result<Vec<u8>>,
) -> io::Result<u64> {
    match (framing, layout) {
        (Some(framing), _) => framing.guess(near, data.end, read),
        (None, Some(layout)) => {
            Ok(cut::guess(layout, data.start + near, data.end, read)? - data.start)
        }
        (None, None) => Ok(near),
    }
}

/// What [`find_cut`] gives.
#[derive(Serialize, Deserialize)]
pub struct FindCut {
    name: OsString,
    framing: Option<Framing>,
    /// As the protocol encodes it.
    layout: Option<Vec<u8>>,
    data: Range<u64>,
    near: u64,
}

impl FindCut {
    pub fn new(
        name: &Path,
        framing: Option<Framing>,
        layout: Option<&Layout>,
        data: Range<u64>,
        near: u64,
    ) -> Self {
        let layout = layout.map(|layout| v1::Layout::from(layout).encode_to_vec());
        Self { name: name.into(), framing, layout, data, near }
    }
}

impl Inquiry for FindCut {
    const NAME: &str = "cut";
    type Answer = u64;

    fn subject(&self) -> &Path {
        self.name.as_ref()
    }

    fn answer(&self, disk: Disk) -> Result<u64> {
        probe(disk, self.subject(), |input| {
            let Self { framing, ref data, near, .. } = *self;
            if data.end > input.stamp.size
                || !(1..data.end.saturating_sub(data.start)).contains(&near)
            {
                return Err(Cause::CutShort.into());
            }
            let decode = |bytes: &Vec<u8>| {
                Layout::try_from(v1::Layout::decode(&bytes[..])?).map_err(io::Error::other)
            };
            let layout = self.layout.as_ref().map(decode).transpose()?;
            find_cut(framing, layout.as_ref(), data, near, |offset, length| {
                input.probe(offset, length)
            })
        })
    }
}

/// Whether the bytes that a run has read of a file are still as they were when it had `stamp`.
#[derive(Serialize, Deserialize)]
pub struct IsUnchanged {
    pub name: OsString,
    pub stamp: Stamp,
    pub fingerprint: Fingerprint,
    pub allow_growth: bool,
}

impl Inquiry for IsUnchanged {
    const NAME: &str = "unchanged";
    type Answer = bool;

    fn subject(&self) -> &Path {
        self.name.as_ref()
    }

    fn answer(&self, disk: Disk) -> Result<bool> {
        let path = hosted::path(self.subject());
        if disk.root.is_none() && Stamp::look_up(path) == Some(self.stamp) {
            return Ok(true);
        }
        probe(disk, self.subject(), |input| {
            input.is_unchanged(&self.stamp, self.fingerprint, self.allow_growth)
        })
    }
}

//! Where the bytes of a range lie.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::{fmt, io};

use bytes::Bytes;
use encoding_rs::Encoding;

use crate::decode::Framing;
use crate::decode::zipped::Zipped;
use crate::file::Fingerprint;
use brc_common::{Failure, Layout};

/// The part of a range that lies in one file.
///
/// The worker reads the whole records in `bytes`. A record that is cut off belongs to the next range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    pub source: Source,
    /// The file's position among all input files, which decides the order of rows.
    pub file: u64,
    pub bytes: Range<u64>,
    /// The file's data ends with this segment, so its last record needs no line end.
    pub is_last: bool,
    /// `None` if the source holds plain text.
    pub packed: Option<Packed>,
    /// `None` when lines are only counted.
    pub layout: Option<Arc<Layout>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// With an absolute path.
    File(PathBuf, Fingerprint),
    Object(Object),
    Block(Block),
}

/// The segment's own bytes, from a stream that only the coordinator can read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub bytes: Bytes,
    /// The offset of the bytes in the memory that the coordinator shares with its local workers, if they lie there.
    pub shared_at: Option<u64>,
}

/// How to read an input that is not scanned in place: an archive, text in a multi-byte encoding, or a small object. The
/// worker reads its header and footer too, and has to skip them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packed {
    /// For text without a byte-order mark.
    pub encoding: Option<&'static Encoding>,
    /// The unpacked text before the first row.
    pub skipped_bytes: u64,
    pub container: Container,
}

/// What the bytes of a packed segment are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// All of its file.
    Whole,
    /// Some frames of it. The worker reads on past them, to a frame whose first record can be found from there.
    Frames(Framing),
    /// One member of a zip file.
    Zip(Zipped),
}

impl Container {
    pub fn zipped(self) -> Option<Zipped> {
        if let Self::Zip(zipped) = self { Some(zipped) } else { None }
    }
}

/// One version of an S3 object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub location: Location,
    pub size: u64,
    pub etag: String,
}

/// `s3://bucket/key`, where the key may be a prefix, or empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub bucket: String,
    pub key: String,
}

impl Segment {
    pub fn length(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    pub fn framing(&self) -> Option<Framing> {
        if let Container::Frames(framing) = self.packed?.container { Some(framing) } else { None }
    }

    /// Only a stream that is read on the worker's own host gives such segments.
    pub fn is_in_shared_memory(&self) -> bool {
        matches!(self.source, Source::Block(Block { shared_at: Some(_), .. }))
    }
}

impl Block {
    pub fn slice(&self, within: Range<usize>) -> Self {
        let shared_at = self.shared_at.map(|offset| offset + within.start as u64);
        Self { bytes: self.bytes.slice(within), shared_at }
    }
}

impl Source {
    pub fn failure(&self, error: io::Error) -> Failure {
        match self {
            Self::File(path, _) => Failure::input(path, error),
            Self::Object(object) => Failure::input(&object.location.to_name(), error),
            Self::Block(_) => Failure::input(Path::new("-"), error),
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::File(_, Fingerprint { size, .. }) | Self::Object(Object { size, .. }) => *size,
            Self::Block(block) => block.bytes.len() as u64,
        }
    }
}

impl Location {
    pub const SCHEME: &str = "s3://";

    /// The location as a path, for lists and messages that name files.
    pub fn to_name(&self) -> PathBuf {
        self.to_string().into()
    }

    /// Whether `other` is this, or lies beneath it as a file lies in a folder.
    pub fn holds(&self, other: &Self) -> bool {
        let folder = self.key.trim_end_matches('/');
        let is_beneath = |rest: &str| folder.is_empty() || rest.starts_with('/');
        self.bucket == other.bucket
            && (self.key == other.key || other.key.strip_prefix(folder).is_some_and(is_beneath))
    }
}

impl FromStr for Location {
    type Err = &'static str;

    /// Refuses names such as `a/../b`, which would point elsewhere once they are part of a request's URL.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rest = text.strip_prefix(Self::SCHEME).ok_or("expected s3://bucket/key")?;
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
        if !bucket.starts_with(char::is_alphanumeric) || !bucket.bytes().all(is_in_name) {
            return Err("expected the name of a bucket after s3://");
        }
        if key.split_terminator('/').any(|part| matches!(part, "" | "." | "..")) {
            return Err("no part of a key may be empty, `.` or `..`");
        }
        Ok(Self { bucket: bucket.into(), key: key.into() })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}/{}", Self::SCHEME, self.bucket, self.key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_holds_only_what_lies_beneath_it() {
        let holds = |prefix: &str, key: &str| {
            prefix.parse::<Location>().unwrap().holds(&key.parse().unwrap())
        };
        for prefix in ["s3://b", "s3://b/", "s3://b/logs", "s3://b/logs/", "s3://b/logs/a.csv"] {
            assert!(holds(prefix, "s3://b/logs/a.csv"), "{prefix}");
        }
        for key in ["s3://b/logs-private/a", "s3://b2/logs/a", "s3://b/a/logs/a", "s3://b/logs"] {
            assert!(!holds("s3://b/logs/", key), "{key}");
        }
        assert!(!holds("s3://b/logs", "s3://b/logs-private/a"));
    }

    #[test]
    fn a_location_cannot_lead_out_of_its_bucket_or_prefix() {
        for text in ["b/k", "s3://", "s3://../k", "s3://b?x/k", "s3://b/logs/../k", "s3://b//k"] {
            assert!(text.parse::<Location>().is_err(), "{text}");
        }
    }
}

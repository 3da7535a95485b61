//! Which file or object each entry of a listing is, whatever its name.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use brc_common::{Error, Result};
use brc_proto::v1::{Holder, Identity};
use brc_source::decode::zipped::Member;
use brc_source::file::Stamp;
use brc_source::listing::{Entry, Kind};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

/// The coarsest clock of any file system, which is FAT's.
const COARSE_TICK: Duration = Duration::from_secs(2);
const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// An entry of the input, as it was just after the listing.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Sent", into = "Sent")]
pub struct Listed {
    pub entry: Entry,
    /// Absolute, and with no link in it.
    pub path: PathBuf,
    pub identity: Identity,
    /// Of a regular file.
    pub stamp: Option<Stamp>,
    /// The multi-byte encoding detected for its text, unless a byte-order mark gives it.
    pub encoding: Option<&'static Encoding>,
}

/// A [`Listed`] as it travels. It is always a file, so nobody can have a worker fetch an object this way.
#[derive(Serialize, Deserialize)]
struct Sent {
    name: OsString,
    within: Option<(OsString, Member)>,
    path: OsString,
    identity: Identity,
    stamp: Option<Stamp>,
    encoding: Option<&'static Encoding>,
}

impl From<Listed> for Sent {
    fn from(Listed { entry, path, identity, stamp, encoding }: Listed) -> Self {
        let within = entry.within.map(|(zip, member)| (zip.into(), member));
        Self { name: entry.name.into(), within, path: path.into(), identity, stamp, encoding }
    }
}

impl From<Sent> for Listed {
    fn from(Sent { name, within, path, identity, stamp, encoding }: Sent) -> Self {
        let entry = Entry::of_file(name.into(), within.map(|(zip, member)| (zip.into(), member)));
        Self { entry, path: path.into(), identity, stamp, encoding }
    }
}

/// The part of an [`Identity`] that stays the same for the life of a file.
pub type FileId<'a> = (u64, u64, Option<i64>, &'a [u8]);

pub fn file_id(identity: &Identity) -> FileId<'_> {
    (identity.device, identity.inode, identity.born, &identity.key)
}

/// Whether nothing has written to a file, renamed it or replaced it since it was `earlier`.
pub fn is_untouched(earlier: &Identity, now: &Identity) -> bool {
    fn version(own: &Identity) -> (FileId<'_>, u64, i64, i64, &str) {
        (file_id(own), own.size, own.modified, own.changed, &own.etag)
    }
    !earlier.may_change_unseen && version(earlier) == version(now)
}

pub fn path_of(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

/// `key` is the name of a member, if the file is a zip file.
pub fn identity_of(metadata: &Metadata, key: &[u8]) -> Identity {
    let nanos = |seconds: i64, rest| seconds.saturating_mul(NANOS_PER_SECOND).saturating_add(rest);
    let since_epoch = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).ok();
    let born = metadata.created().ok().and_then(since_epoch).filter(|born| !born.is_zero());
    let age =
        since_epoch(SystemTime::now()).unwrap_or_default().as_secs() as i64 - metadata.ctime();
    Identity {
        device: metadata.dev(),
        inode: metadata.ino(),
        born: born.map(|born| born.as_nanos() as i64),
        key: key.into(),
        size: metadata.len(),
        modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
        changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
        etag: String::new(),
        may_change_unseen: metadata.ctime_nsec() == 0 && age <= COARSE_TICK.as_secs() as i64,
    }
}

impl Listed {
    pub(crate) fn all(entries: Vec<Entry>) -> Result<Vec<Self>> {
        let mut folders = RealFolders::default();
        entries.into_iter().map(|entry| Self::of(entry, &mut folders)).collect()
    }

    fn of(entry: Entry, folders: &mut RealFolders) -> Result<Self> {
        let (stored, member) = match &entry.within {
            Some((zip, member)) => (zip, Some(&member.name)),
            None => (&entry.name, None),
        };
        let (path, identity, stamp) = match &entry.kind {
            Kind::File => {
                let (path, found) =
                    folders.look_up(stored).map_err(|error| Error::io(stored, error))?;
                let key = member.map_or(&[][..], |name| name.as_bytes());
                let path = member.iter().fold(path, |zip, name| zip.join(name));
                (path, identity_of(&found, key), Some(Stamp::of(&found)))
            }
            Kind::Object(object) => {
                let (key, etag) = (entry.name.as_os_str().as_bytes().into(), object.etag.clone());
                let identity = Identity { key, size: object.size, etag, ..Identity::default() };
                (entry.name.clone(), identity, None)
            }
            Kind::Stream => (entry.name.clone(), Identity::default(), None),
        };
        Ok(Self { entry, path, identity, stamp, encoding: None })
    }

    pub fn id(&self) -> FileId<'_> {
        file_id(&self.identity)
    }

    /// Takes the encoding that the state recorded in `holder`, for a file that this run does not sniff.
    pub fn read_as(&mut self, holder: &Holder) {
        self.encoding = Encoding::for_label(holder.encoding.as_bytes());
    }

    /// Its entry in a state, before anything is known of its text.
    pub fn holder(&self) -> Holder {
        let is_stream = matches!(self.entry.kind, Kind::Stream);
        Holder {
            path: self.path.as_os_str().as_bytes().into(),
            identity: (!is_stream).then(|| self.identity.clone()),
            encoding: self.encoding.map_or("", Encoding::name).into(),
            ..Holder::default()
        }
    }
}

/// Resolves the links of each folder once, however many files it has.
#[derive(Default)]
struct RealFolders(HashMap<PathBuf, PathBuf>);

impl RealFolders {
    fn look_up(&mut self, name: &Path) -> io::Result<(PathBuf, Metadata)> {
        let found = name.symlink_metadata()?;
        let parts = name.parent().zip(name.file_name()).filter(|_| !found.is_symlink());
        let Some((folder, file)) = parts else {
            return Ok((name.canonicalize()?, name.metadata()?));
        };
        if !self.0.contains_key(folder) {
            self.0.insert(folder.into(), Path::new(".").join(folder).canonicalize()?);
        }
        Ok((self.0[folder].join(file), found))
    }
}

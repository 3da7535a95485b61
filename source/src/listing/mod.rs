//! Turns FILE arguments into the files, objects and streams that they stand for.

mod copies;
mod leftovers;
mod pattern;
mod zips;

use std::collections::{BTreeMap, HashSet};
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use brc_common::{Cause, Error, HugePages, Need, Omission, Problem, Result};
pub use copies::{origins, unpacked_name};
pub use pattern::has_wildcard;
use pattern::{Glob, Verdict};
use walkdir::WalkDir;

use crate::decode::zipped::Member;
use crate::decode::{Decoding, Text, Windows};
use crate::file::Stamp;
use crate::host::memory;
use crate::root::{Root, open_input};
use crate::s3::Client;
use crate::segment::{Location, Object};

pub const STANDARD_INPUT: &str = "-";
/// In a worker these would name its own descriptors.
const OWN_DESCRIPTORS: [&str; 3] = ["/dev/stdin", "/dev/fd", "/proc/self"];

#[derive(Clone)]
pub struct Entry {
    pub name: PathBuf,
    pub kind: Kind,
    /// For a member of a zip file: that file's name, and the member. `kind` then describes the zip file.
    pub within: Option<(PathBuf, Member)>,
    /// The file that a pipe is copied to while it is followed.
    pub spool: Option<PathBuf>,
    /// The index of the argument that stands for it.
    argument: usize,
}

impl Entry {
    /// A file that was listed elsewhere.
    pub fn of_file(name: PathBuf, within: Option<(PathBuf, Member)>) -> Self {
        Self { name, kind: Kind::File, within, spool: None, argument: 0 }
    }

    /// The file that has its bytes: its own, its zip file, or its spool.
    pub fn stored_name(&self) -> &Path {
        self.within.as_ref().map(|(zip, _)| zip).or(self.spool.as_ref()).unwrap_or(&self.name)
    }

    /// Opens the entry's whole text, unpacked. The entry must not be a stream.
    fn text<'a>(&'a self, Lister { s3, root, .. }: Lister<'a>) -> io::Result<Text<'a>> {
        let (path, member) =
            self.within.as_ref().map_or((&self.name, None), |(zip, member)| (zip, Some(member)));
        let bytes = member.map_or(0..u64::MAX, |member| member.bytes.clone());
        let stored: Box<dyn Read + Send> = if let Kind::Object(object) = &self.kind {
            let bytes = bytes.start.min(object.size)..bytes.end.min(object.size);
            Box::new(s3.browse(object, bytes, 64 << 10))
        } else {
            let mut file = open_input(root, path)?;
            file.seek(SeekFrom::Start(bytes.start))?;
            Box::new(file.take(bytes.end - bytes.start))
        };
        let (decoding, windows) =
            (Decoding { encoding: None, is_lossy: true }, Windows::new(memory::default_limit()));
        decoding.open(stored, member.map(|member| member.zipped), &windows)
    }
}

#[derive(Clone)]
pub enum Kind {
    File,
    Object(Object),
    /// What only the coordinator can read, and only once.
    Stream,
}

/// In the order of the arguments, and by name within each.
#[derive(Default)]
pub struct Listing {
    pub entries: Vec<Entry>,
    /// What the arguments stand for too, but is not read.
    pub passed_over: BTreeMap<Omission, Vec<PathBuf>>,
    /// The indexes of the arguments that stand for no file, where that is allowed.
    pub unmatched: Vec<usize>,
    streams: Vec<Stamp>,
    /// The index of the argument that is being listed.
    argument: usize,
}

/// What a listing is made with.
#[derive(Clone, Copy)]
pub struct Lister<'a> {
    pub s3: &'a Client,
    pub huge_pages: HugePages,
    /// Bounds the number of files, as a run keeps some data in memory for each.
    pub memory_limit: u64,
    /// Both `a.csv` and `a.csv.gz` are listed, for a caller that compares them by itself.
    pub keeps_packed_copies: bool,
    /// An argument need not stand for any file, as another host or a later moment may have one.
    pub allows_unmatched: bool,
    /// Nothing outside it is listed.
    pub root: Option<&'a Root>,
}

impl<'a> Lister<'a> {
    /// For a look at a few files.
    pub fn plain(s3: &'a Client) -> Self {
        Self {
            s3,
            huge_pages: HugePages::Off,
            memory_limit: u64::MAX,
            keeps_packed_copies: true,
            allows_unmatched: false,
            root: None,
        }
    }

    pub fn list(self, arguments: &[PathBuf]) -> Result<Listing> {
        let mut listing = Listing::default();
        for (index, argument) in arguments.iter().enumerate() {
            listing.argument = index;
            let known = listing.entries.len();
            match argument.to_str().filter(|text| text.starts_with(Location::SCHEME)) {
                Some(text) => listing.add_objects(argument, text, self.s3)?,
                None => listing.add_path(argument, self)?,
            }
            if listing.entries.len() == known && self.allows_unmatched {
                listing.unmatched.push(index);
            } else if listing.entries.len() == known {
                return Err(Error::io(argument, Cause::NoFiles));
            }
            check_room(listing.entries.len() as u64, self.memory_limit)
                .map_err(|error| Error::io(argument, error))?;
        }
        listing.open_zips(self)?;
        listing.drop_leftovers(arguments, self)?;
        if let Some(first) =
            arguments.first().filter(|_| listing.entries.is_empty() && !self.allows_unmatched)
        {
            return Err(Error::io(first, Cause::NoFiles));
        }
        if !self.keeps_packed_copies {
            listing.drop_packed_copies(self)?;
        }
        Ok(listing)
    }

    fn admit(self, path: &Path) -> Result<()> {
        self.root.map_or(Ok(()), |root| root.admit(path)).map_err(|error| Error::io(path, error))
    }

    fn allows(self, error: &io::Error) -> bool {
        self.allows_unmatched && error.kind() == io::ErrorKind::NotFound
    }
}

fn check_room(files: u64, memory_limit: u64) -> io::Result<()> {
    const BYTES_OF_FILE: u64 = 1536;
    Ok(Need::Files.check(files * BYTES_OF_FILE, memory_limit).map_err(Cause::NoRoom)?)
}

impl Listing {
    fn add(&mut self, name: PathBuf, kind: Kind) {
        self.entries.push(Entry { name, kind, within: None, spool: None, argument: self.argument });
    }

    fn pass_over(&mut self, name: PathBuf, why: Omission) {
        self.passed_over.entry(why).or_default().push(name);
    }

    fn add_path(&mut self, name: &Path, lister: Lister) -> Result<()> {
        lister.admit(name)?;
        let is_standard = name.as_os_str() == STANDARD_INPUT;
        let metadata = if is_standard {
            standard_input().and_then(|input| input.metadata())
        } else {
            name.metadata()
        };
        let is_own = is_standard || OWN_DESCRIPTORS.iter().any(|own| name.starts_with(own));
        match (metadata, name.to_str().filter(|text| pattern::has_wildcard(text))) {
            (Ok(found), _) if found.is_dir() && !is_own => {
                self.add_folder(name, &Glob::default(), lister)?
            }
            (Ok(found), _) if is_own || is_stream(name, &found) => self.add_stream(name, &found)?,
            (Ok(_), _) => self.add(name.into(), Kind::File),
            (Err(error), Some(text)) if error.kind() == io::ErrorKind::NotFound => {
                let (folder, glob) = pattern::split(text);
                self.add_folder(Path::new(folder), &parse_glob(name, glob)?, lister)?;
            }
            (Err(error), _) if lister.allows(&error) => {}
            (Err(error), _) => return Err(Error::io(name, error)),
        }
        Ok(())
    }

    fn add_stream(&mut self, name: &Path, metadata: &Metadata) -> Result<()> {
        let stamp = Stamp::of(metadata);
        if self.streams.iter().any(|known| known.is_same_file(&stamp)) {
            return Err(Error::in_file(name, Problem::StreamGivenTwice));
        }
        self.streams.push(stamp);
        self.add(name.into(), Kind::Stream);
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, glob: &Glob, lister: Lister) -> Result<()> {
        let root = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        lister.admit(root)?;
        let walk = WalkDir::new(root).min_depth(1).follow_links(true);
        let mut walk =
            walk.sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str())).into_iter();
        let (first, mut links) = (self.entries.len(), HashSet::new());
        while let Some(entry) = walk.next() {
            let (path, kind) = match &entry {
                Ok(entry) => (entry.path(), Some(entry.file_type())),
                Err(error) => (error.path().unwrap_or(root), None),
            };
            let is_folder = kind.map_or_else(|| path.is_dir(), |kind| kind.is_dir());
            let within = path.strip_prefix(root).unwrap_or(path);
            let (name, is_root) = (folder.join(within), path == root);
            let verdict = glob.judge(&within.to_string_lossy(), is_folder);
            if entry.as_ref().is_ok_and(|entry| entry.path_is_symlink()) {
                links.insert(name.clone());
            }
            if verdict == Verdict::Wanted
                && entry.as_ref().ok().is_none_or(|own| own.path_is_symlink())
            {
                lister.admit(&name)?;
            }
            match (entry, verdict) {
                (Err(error), _)
                    if is_root && error.io_error().is_some_and(|own| lister.allows(own)) => {}
                // A Kubernetes node keeps the link to a container's log for a while after the log has gone.
                (Err(error), Verdict::Wanted)
                    if error.io_error().is_some_and(|own| lister.allows(own)) =>
                {
                    self.pass_over(name, Omission::Hidden);
                }
                (Err(error), _) if is_root || verdict == Verdict::Wanted => {
                    let cause = error.into_io_error().map_or(Cause::LinkLoop, Cause::from);
                    return Err(Error::io(&name, cause));
                }
                (Ok(_), Verdict::Wanted) if is_folder => continue,
                (Ok(entry), Verdict::Wanted) if entry.file_type().is_file() => {
                    self.add(name, Kind::File);
                }
                (_, Verdict::Unwanted) => {}
                _ => self.pass_over(name, Omission::Hidden),
            }
            if is_folder && kind.is_some() {
                walk.skip_current_dir();
            }
        }
        self.drop_linked_copies(first, &links);
        Ok(())
    }

    /// Adds the objects for an `s3://` argument. As on a disk, an exact name wins over reading it as a prefix or a
    /// glob.
    fn add_objects(&mut self, name: &Path, text: &str, s3: &Client) -> Result<()> {
        let fail = |error| Error::io(name, error);
        let location: Location =
            text.parse().map_err(|problem| Error::in_file(name, Problem::BadLocation(problem)))?;
        let is_folder = location.key.is_empty() || location.key.ends_with('/');
        let found = if is_folder { Ok(None) } else { s3.find(&location) };
        let (exact, denial) = match found {
            // A policy for `logs/*` denies `logs` itself.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => (None, Some(error)),
            found => (found.map_err(fail)?, None),
        };
        // An empty object may only mark a folder.
        if let Some(object) = exact.clone().filter(|object| object.size > 0) {
            self.add_object(object);
            return Ok(());
        }
        let (folder, glob) = pattern::split(&location.key);
        // Only keys that start as the glob does are listed.
        let (folder, stem) = match glob.find(pattern::WILDCARDS) {
            None if !is_folder => (format!("{folder}/"), ""),
            wildcard => (folder.into(), &glob[..wildcard.unwrap_or(0)]),
        };
        let (glob, known) = (parse_glob(name, glob)?, self.entries.len());
        let prefix = Location { key: format!("{folder}{stem}"), ..location.clone() };
        let mut objects = s3.list(&prefix).map_err(fail)?;
        objects.sort_by(|a, b| a.location.key.split('/').cmp(b.location.key.split('/')));
        for object in objects {
            // The folder's own marker is listed without its slash.
            let Some(within) = object.location.key.strip_prefix(&folder) else { continue };
            match glob.judge(within, false) {
                Verdict::Wanted => self.add_object(object),
                Verdict::Hidden => self.pass_over(object.location.to_name(), Omission::Hidden),
                Verdict::Unwanted => {}
            }
        }
        if let Some(empty) = exact.filter(|_| self.entries.len() == known) {
            self.add_object(empty);
        }
        denial.filter(|_| self.entries.len() == known).map_or(Ok(()), |error| Err(fail(error)))
    }

    fn add_object(&mut self, object: Object) {
        self.add(object.location.to_name(), Kind::Object(object));
    }
}

/// Whether a glob would stand for a file, if that were made. `file` is absolute, and has no link in it.
pub fn would_match(glob: &Path, file: &Path) -> bool {
    let (folder, rest) = pattern::split(glob.to_str().unwrap_or_default());
    let within = Path::new(".")
        .join(folder)
        .canonicalize()
        .ok()
        .and_then(|folder| file.strip_prefix(folder).ok());
    let is_wanted = |(glob, within): (Glob, &Path)| {
        glob.judge(&within.to_string_lossy(), false) == Verdict::Wanted
    };
    Glob::new(rest).ok().zip(within).is_some_and(is_wanted)
}

/// Standard input as a file, bypassing the standard library's buffer.
pub fn standard_input() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

/// Files such as those in /proc have text, though their size is zero.
fn is_stream(path: &Path, metadata: &Metadata) -> bool {
    let has_text = || open_input(None, path).and_then(|mut file| file.read_exact(&mut [0])).is_ok();
    // A new log may get its first line just now.
    let is_still_empty = || path.metadata().is_ok_and(|now| now.len() == 0);
    !metadata.is_file() || (metadata.len() == 0 && has_text() && is_still_empty())
}

fn parse_glob(name: &Path, glob: &str) -> Result<Glob> {
    Glob::new(glob).map_err(|error| Error::io(name, Cause::BadGlob(error.msg.into())))
}

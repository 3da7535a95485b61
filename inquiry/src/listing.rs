//! Which files there are.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

use brc_common::{Cause, Error, Omission, Result, hosted};
use brc_proto::v1::Identity;
use brc_source::Location;
use brc_source::listing::{Kind, Lister, Listing};
use serde::{Deserialize, Serialize};

use crate::disk::Disk;
use crate::inquiry::Inquiry;
use crate::listed::{Listed, identity_of};

const MOST_NEIGHBOURS: usize = 16;
const MOST_FILES_NEARBY: usize = 100_000;

/// The files that some arguments stand for. [`Lister`] explains the settings.
#[derive(Serialize, Deserialize)]
pub struct List {
    /// All on one host.
    pub arguments: Vec<OsString>,
    pub memory_limit: u64,
    pub keeps_packed_copies: bool,
    pub allows_unmatched: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Catalogue {
    pub files: Vec<Listed>,
    pub passed_over: Vec<(Omission, OsString)>,
    /// The indexes of the arguments that stand for no file.
    pub unmatched: Vec<usize>,
}

impl Inquiry for List {
    const NAME: &str = "list";
    type Answer = Catalogue;

    fn subject(&self) -> &Path {
        self.arguments.first().map_or("".as_ref(), AsRef::as_ref)
    }

    fn answer(&self, disk: Disk) -> Result<Catalogue> {
        let Self { memory_limit, keeps_packed_copies, allows_unmatched, .. } = *self;
        let host = hosted::host(self.subject());
        let paths: Vec<PathBuf> =
            self.arguments.iter().map(|own| hosted::path(own.as_ref()).into()).collect();
        // A coordinator must not be able to use a worker's S3 credentials or read its pipes.
        let is_object = |path: &&PathBuf| path.to_string_lossy().starts_with(Location::SCHEME);
        if let Some(object) = paths.iter().find(is_object).filter(|_| host.is_some()) {
            return Err(Error::io(object, Cause::NotRegularFile));
        }
        let lister = Lister {
            memory_limit,
            keeps_packed_copies,
            allows_unmatched,
            root: disk.root,
            ..Lister::plain(disk.s3)
        };
        let Listing { entries, passed_over, unmatched, .. } = lister.list(&paths)?;
        if let Some(pipe) =
            entries.iter().find(|own| host.is_some() && matches!(own.kind, Kind::Stream))
        {
            return Err(Error::io(&pipe.name, Cause::NotRegularFile));
        }
        let mut files = Listed::all(entries)?;
        for Listed { entry, path, .. } in files.iter_mut().filter(|_| host.is_some()) {
            let zip = entry.within.as_mut().map(|(zip, _)| zip);
            [&mut entry.name, path]
                .into_iter()
                .chain(zip)
                .for_each(|name| *name = hosted::join(host, name));
        }
        let passed_over = passed_over.into_iter().flat_map(|(why, names)| {
            names.into_iter().map(move |name| (why, hosted::join(host, &name).into()))
        });
        Ok(Catalogue { files, passed_over: passed_over.collect(), unmatched })
    }
}

/// Which regular file has a name now, if any has.
#[derive(Serialize, Deserialize)]
pub struct Identify {
    pub name: OsString,
    /// The name of a member, if it is a zip file.
    pub key: Vec<u8>,
}

impl Inquiry for Identify {
    const NAME: &str = "identify";
    type Answer = Option<Identity>;

    fn subject(&self) -> &Path {
        self.name.as_ref()
    }

    fn answer(&self, disk: Disk) -> Result<Self::Answer> {
        let path = hosted::path(self.subject());
        let found = path.metadata().ok().filter(|found| found.is_file() && disk.admits(path));
        Ok(found.map(|found| identity_of(&found, &self.key)))
    }
}

/// The names in some folders that start with one of the words that are given for each.
#[derive(Serialize, Deserialize)]
pub struct Namesakes {
    /// All on one host.
    pub folders: Vec<(OsString, HashSet<Vec<u8>>)>,
}

impl Namesakes {
    /// What rotation keeps of a name: `app` of `app.log.1` and of `app-2026-01-31.log.gz`.
    pub fn first_word(name: &[u8]) -> &[u8] {
        name.split(|byte| b".-_".contains(byte)).next().unwrap_or(name)
    }
}

impl Inquiry for Namesakes {
    const NAME: &str = "namesakes";
    type Answer = Vec<OsString>;

    fn subject(&self) -> &Path {
        self.folders.first().map_or("".as_ref(), |(folder, _)| folder.as_ref())
    }

    fn answer(&self, disk: Disk) -> Result<Self::Answer> {
        let mut found = Vec::new();
        for (folder, words) in &self.folders {
            let (host, folder) = hosted::split(folder.as_ref());
            let entries = folder
                .read_dir()
                .ok()
                .filter(|_| disk.admits(folder))
                .into_iter()
                .flatten()
                .flatten();
            let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
            let named = files.filter(|entry| {
                words.contains(Self::first_word(entry.file_name().as_encoded_bytes()))
            });
            found.extend(named.map(|entry| hosted::join(host, &entry.path()).into()));
        }
        Ok(found)
    }
}

/// Lists by inode the files in a folder and in a few child or sibling folders. This finds a counted file that was
/// moved, for example to `done/`.
#[derive(Serialize, Deserialize)]
pub struct Around {
    pub folder: OsString,
}

impl Inquiry for Around {
    const NAME: &str = "around";
    type Answer = HashMap<u64, OsString>;

    fn subject(&self) -> &Path {
        self.folder.as_ref()
    }

    fn answer(&self, disk: Disk) -> Result<Self::Answer> {
        let (host, folder) = hosted::split(self.subject());
        let entries = |folder: &Path| {
            folder.read_dir().ok().filter(|_| disk.admits(folder)).into_iter().flatten().flatten()
        };
        let folders_in = |folder: &Path| {
            let folders =
                entries(folder).filter(|entry| entry.file_type().is_ok_and(|own| own.is_dir()));
            let folders: Vec<_> =
                folders.take(MOST_NEIGHBOURS + 1).map(|entry| entry.path()).collect();
            // Many folders are likely one for each day or host, and not a `done` folder, so none is searched.
            if folders.len() > MOST_NEIGHBOURS { Vec::new() } else { folders }
        };
        let near =
            [folders_in(folder), folder.parent().map(folders_in).unwrap_or_default()].concat();
        let near = near
            .iter()
            .filter(|other| *other != folder)
            .flat_map(|other| entries(other).take(MOST_FILES_NEARBY));
        let own =
            entries(folder).filter_map(|entry| Some((entry.metadata().ok()?.ino(), entry.path())));
        let all = near.map(|entry| (entry.ino(), entry.path())).chain(own);
        Ok(all.map(|(inode, path)| (inode, hosted::join(host, &path).into())).collect())
    }
}

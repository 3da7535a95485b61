//! Looks for a counted file that is not an input of this run: at its path, and then by inode in and near its folder.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use brc_inquiry::{Around, Listed, file_id, path_of};
use brc_proto::v1::{Holder, Identity};

use super::reader::Reader;
use super::sight::is_object;

pub struct Whereabouts<'a> {
    reader: Reader<'a>,
    /// The files around each folder that has been listed, by their inodes.
    folders: HashMap<PathBuf, HashMap<u64, OsString>>,
}

impl<'a> Whereabouts<'a> {
    pub fn new(reader: Reader<'a>) -> Self {
        Self { reader, folders: HashMap::new() }
    }

    /// The path of a file that is still where it was. For a member, that of its zip file.
    pub fn at_its_path(&self, holder: &Holder) -> Option<(PathBuf, Identity)> {
        self.at(stored_path(holder), holder.identity.as_ref()?)
    }

    /// The same, where it may have been renamed.
    pub fn find(&mut self, holder: &Holder) -> Option<(PathBuf, Identity)> {
        self.at_its_path(holder).or_else(|| self.nearby(holder))
    }

    /// Finds one that is no longer at its path.
    pub fn nearby(&mut self, holder: &Holder) -> Option<(PathBuf, Identity)> {
        let identity = holder.identity.as_ref().filter(|_| !is_object(path_of(&holder.path)))?;
        let folder = stored_path(holder).parent()?;
        let around = || self.reader.ask(&Around { folder: folder.into() }).unwrap_or_default();
        let path =
            self.folders.entry(folder.into()).or_insert_with(around).get(&identity.inode)?.clone();
        self.at(path.as_ref(), identity)
    }

    fn at(&self, path: &Path, earlier: &Identity) -> Option<(PathBuf, Identity)> {
        let now = self.reader.identify(path, &earlier.key)?;
        (file_id(&now) == file_id(earlier)).then(|| (path.into(), now))
    }

    /// The files that may now have the holder's text: a replacement at the same path, or an archive such as `NAME.gz`.
    pub fn namesakes<'h>(&self, holder: &'h Holder) -> impl Iterator<Item = Listed> + use<'a, 'h> {
        let (reader, suffixes) = (self.reader, ["", ".gz", ".zst", ".xz", ".bz2"]);
        let paths = suffixes.into_iter().filter(|_| !holder.is_replaced).map(|suffix| {
            let mut path = path_of(&holder.path).as_os_str().to_owned();
            path.push(suffix);
            PathBuf::from(path)
        });
        paths
            .filter(move |path| reader.identify(path, &[]).is_some())
            .flat_map(move |path| reader.look_up(&path))
    }

    /// The file or object, ready to be read. Version 1 knew only its name.
    pub fn open(&mut self, holder: &Holder) -> Option<Listed> {
        let name = path_of(&holder.path);
        let path = match &holder.identity {
            Some(_) if !is_object(name) => self.find(holder)?.0,
            None if !is_object(name) && self.reader.identify(name, &[]).is_none() => return None,
            _ => name.into(),
        };
        let is_it =
            |file: &Listed| holder.identity.as_ref().is_none_or(|own| file_id(own) == file.id());
        let mut file = self.reader.look_up(&path).into_iter().find(is_it)?;
        file.read_as(holder);
        Some(file)
    }
}

fn stored_path(holder: &Holder) -> &Path {
    let member = holder.identity.as_ref().map_or(0, |own| path_of(&own.key).components().count());
    let path = path_of(&holder.path);
    path.ancestors().nth(member).unwrap_or(path)
}

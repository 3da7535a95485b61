//! Looks for a counted file that is no input of this run: at its path, and then by its identity in and around its folder.

use std::collections::HashMap;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

use brc_proto::v1::{Holder, Identity};

use super::listed::{Listed, file_id, identity_of, path_of};
use super::reader::Reader;
use super::sight::is_object;

const MOST_NEIGHBOURS: usize = 16;
const MOST_FILES_NEARBY: usize = 100_000;

#[derive(Default)]
pub struct Whereabouts {
    /// The files of each folder that has been listed, by their inodes.
    folders: HashMap<PathBuf, HashMap<u64, PathBuf>>,
}

impl Whereabouts {
    /// The path of a local file that is still where it was. For a member, that of its zip file.
    pub fn at_its_path(holder: &Holder) -> Option<(PathBuf, Identity)> {
        let path = stored_path(holder);
        Some((path.into(), identity_at(path, holder.identity.as_ref()?)?))
    }

    /// The same, where it may have been renamed.
    pub fn find(&mut self, holder: &Holder) -> Option<(PathBuf, Identity)> {
        let identity = holder.identity.as_ref().filter(|_| !is_object(path_of(&holder.path)))?;
        Self::at_its_path(holder).or_else(|| {
            let folder = stored_path(holder).parent()?;
            let files = self.folders.entry(folder.into()).or_insert_with(|| files_around(folder));
            let path = files.get(&identity.inode)?;
            Some((path.clone(), identity_at(path, identity)?))
        })
    }

    /// The local files that may have taken over its text in its place: a synced one, and its archives.
    pub fn namesakes<'a>(
        holder: &'a Holder,
        reader: Reader<'a>,
    ) -> impl Iterator<Item = Listed> + 'a {
        let paths = ["", ".gz", ".zst", ".xz", ".bz2"]
            .into_iter()
            .filter(|_| !holder.is_replaced)
            .map(|suffix| {
                let mut path = path_of(&holder.path).as_os_str().to_owned();
                path.push(suffix);
                PathBuf::from(path)
            });
        paths.filter(|path| path.is_file()).flat_map(move |path| reader.look_up(&path))
    }

    /// The file or object, ready to be read. Version 1 knew only its name.
    pub fn open(&mut self, holder: &Holder, reader: Reader) -> Option<Listed> {
        let name = path_of(&holder.path);
        let path = match &holder.identity {
            Some(_) if !is_object(name) => self.find(holder)?.0,
            None if !is_object(name) && !name.is_file() => return None,
            _ => name.into(),
        };
        let is_it =
            |file: &Listed| holder.identity.as_ref().is_none_or(|own| file_id(own) == file.id());
        let mut file = reader.look_up(&path).into_iter().find(is_it)?;
        file.read_as(holder);
        Some(file)
    }
}

fn stored_path(holder: &Holder) -> &Path {
    let member = holder.identity.as_ref().map_or(0, |own| path_of(&own.key).components().count());
    let path = path_of(&holder.path);
    path.ancestors().nth(member).unwrap_or(path)
}

fn identity_at(path: &Path, earlier: &Identity) -> Option<Identity> {
    let now = identity_of(&path.metadata().ok()?, &earlier.key);
    (file_id(&now) == file_id(earlier)).then_some(now)
}

/// Those of a folder, and of a few in it or beside it, such as the `done` that a file is moved to once it is counted.
fn files_around(folder: &Path) -> HashMap<u64, PathBuf> {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let folders_in = |folder: &Path| {
        let folders =
            entries(folder).filter(|entry| entry.file_type().is_ok_and(|own| own.is_dir()));
        let folders: Vec<_> = folders.take(MOST_NEIGHBOURS + 1).map(|entry| entry.path()).collect();
        // So many are the days or hosts of the input, and no place to put files aside.
        if folders.len() > MOST_NEIGHBOURS { Vec::new() } else { folders }
    };
    let near = [folders_in(folder), folder.parent().map(folders_in).unwrap_or_default()].concat();
    let near = near
        .iter()
        .filter(|other| *other != folder)
        .flat_map(|other| entries(other).take(MOST_FILES_NEARBY));
    let own =
        entries(folder).filter_map(|entry| Some((entry.metadata().ok()?.ino(), entry.path())));
    near.map(|entry| (entry.ino(), entry.path())).chain(own).collect()
}

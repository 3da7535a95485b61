//! Tells whether files were rotated while a run was opening or reading them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use brc_proto::v1::Identity;
use brc_source::Location;
use brc_source::listing::Lister;
use brc_source::s3::Client;

use super::listed::{Listed, file_id};
use super::rotation::LogName;

/// The local files that some arguments stood for at one moment.
#[derive(Default)]
pub struct Sight {
    arguments: Vec<PathBuf>,
    files: HashMap<PathBuf, Identity>,
}

/// What has happened between two sights. Rows that were added to a live log are nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Nothing,
    /// A file has appeared, or an older one has grown. That may be a copy, and it may also go on for ever.
    Addition,
    /// A file was renamed, removed, replaced or cut.
    Rotation,
}

pub fn is_object(name: &Path) -> bool {
    name.as_os_str().as_encoded_bytes().starts_with(Location::SCHEME.as_bytes())
}

impl Sight {
    pub fn of(arguments: &[PathBuf], listed: &[Listed]) -> Self {
        let local = listed.iter().filter(|file| file.stamp.is_some());
        Self {
            arguments: arguments.iter().filter(|name| !is_object(name)).cloned().collect(),
            files: local.map(|file| (file.entry.name.clone(), file.identity.clone())).collect(),
        }
    }

    /// An argument that cannot be listed stands for no file.
    pub fn take(arguments: &[PathBuf]) -> Self {
        let local = Self::of(arguments, &[]).arguments;
        let listing = Lister::plain(&Client::new(1, || {})).list(&local);
        Self::of(&local, &listing.and_then(|own| Listed::all(own.entries)).unwrap_or_default())
    }

    pub fn change_since(&self) -> Change {
        let now = Self::take(&self.arguments).files;
        let change = |(name, earlier): (&PathBuf, &Identity)| match now.get(name) {
            Some(now) if file_id(now) != file_id(earlier) || now.size < earlier.size => {
                Change::Rotation
            }
            Some(now) if now.size > earlier.size => {
                let name = LogName::of(name);
                if name.is_rotated() || name.is_packed { Change::Addition } else { Change::Nothing }
            }
            Some(_) => Change::Nothing,
            None => Change::Rotation,
        };
        let added = if now.len() > self.files.len() { Change::Addition } else { Change::Nothing };
        self.files.iter().map(change).fold(added, Change::max)
    }
}

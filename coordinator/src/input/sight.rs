//! Tells whether files were rotated while a run was opening or reading them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use brc_inquiry::{Listed, file_id};
use brc_proto::v1::Identity;
use brc_source::Location;
use brc_source::decode::Decoding;

use super::context::{Context, Options};
use super::listing::list;
use super::rotation::LogName;

/// The files, but not the objects, that some arguments stood for at one moment.
#[derive(Default)]
pub struct Sight {
    arguments: Vec<PathBuf>,
    files: HashMap<PathBuf, Identity>,
}

/// What has changed between two listings. Rows appended to a live log do not count as a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Nothing,
    /// A file has appeared, or a rotated or packed one has grown. It may be a copy in progress, or routine growth.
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
    pub fn take(arguments: &[PathBuf], options: Options) -> Self {
        let local = Self::of(arguments, &[]).arguments;
        Self::of(
            &local,
            &list(&local, &Context::new(options, Decoding::default())).unwrap_or_default().files,
        )
    }

    pub fn change_since(&self, options: Options) -> Change {
        let now = Self::take(&self.arguments, options).files;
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

//! Tells whether a path is one of the input's files, so that no output is written over it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use brc_common::hosted;
use brc_inquiry::{Listed, file_id, identity_of};
use brc_source::file::Stamp;

use super::Input;

/// The files of an input.
pub struct Stamps(Vec<Stamp>);

impl Stamps {
    /// Of those that are there.
    pub(crate) fn of(paths: impl Iterator<Item = PathBuf>) -> Self {
        Self(paths.filter_map(|path| Some(Stamp::of(&path.metadata().ok()?))).collect())
    }

    /// Whether `path` is one of them, under any name.
    pub fn contain(&self, path: &Path) -> bool {
        let other = path.metadata().map(|found| Stamp::of(&found));
        other.is_ok_and(|other| self.0.iter().any(|stamp| stamp.is_same_file(&other)))
    }
}

impl Input {
    pub fn stamps(&self) -> Stamps {
        if self.options().fleet.is_some() {
            // This machine may be one of the hosts, so its files need protecting too.
            let here = |(file, _): (&Arc<Listed>, _)| {
                let found = hosted::path(&file.path).metadata().ok()?;
                let identity = identity_of(&found, &[]);
                (file_id(&identity) == file.id()).then(|| Stamp::of(&found))
            };
            return Stamps(self.listed().filter_map(here).collect());
        }
        let listed = self.listed().filter_map(|(file, _)| file.stamp);
        Stamps(self.members.iter().filter_map(|member| member.stamp).chain(listed).collect())
    }
}

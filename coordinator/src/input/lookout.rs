//! Tells cheaply whether anything has happened to a followed input.

use std::path::{Path, PathBuf};

use brc_common::Result;
use brc_inquiry::{Listed, is_untouched};
use brc_source::decode::Decoding;
use brc_source::listing::{Kind, Lister};
use brc_source::s3::Client;

use super::context::{Context, Options};
use super::followed::Followed;
use super::listing::{Inventory, glance, list};
use super::reader::Reader;
use super::rotation::LogName;

pub struct Lookout {
    arguments: Vec<PathBuf>,
    context: Context,
    /// `None` before the first look, and after one that failed.
    seen: Option<Vec<Listed>>,
}

/// Whether an argument stands for something that can be read only once.
pub fn is_pipe(argument: &Path) -> bool {
    let is_special =
        argument.metadata().is_ok_and(|found| !found.is_dir()) || argument.as_os_str() == "-";
    let listed = || Lister::plain(&Client::new(1, || {})).list(&[argument.into()]);
    is_special
        && listed()
            .is_ok_and(|own| own.entries.iter().any(|entry| matches!(entry.kind, Kind::Stream)))
}

impl Lookout {
    pub fn new(arguments: &[PathBuf], options: Options) -> Self {
        Self {
            arguments: arguments.into(),
            context: Context::new(options, Decoding::default()),
            seen: None,
        }
    }

    /// The arguments that stand for no file now.
    pub fn unmatched(&self) -> Result<Vec<PathBuf>> {
        Ok(glance(&self.arguments, &self.context)?.unmatched)
    }

    /// Whether a file has come, gone or been touched since the last look. If there is no telling, it has.
    pub fn sees_change(&mut self) -> bool {
        let now = glance(&self.arguments, &self.context).ok().map(|Inventory { files, .. }| files);
        let is_same = |(was, is): (&Listed, &Listed)| {
            was.path == is.path && is_untouched(&was.identity, &is.identity)
        };
        let has_missed = self.context.options.followed.is_some_and(|own| own.has_missed());
        let earlier = std::mem::replace(&mut self.seen, now);
        let is_as_before = earlier
            .zip(self.seen.as_ref())
            .is_some_and(|(was, is)| was.len() == is.len() && was.iter().zip(is).all(is_same));
        has_missed || !is_as_before
    }

    /// The size of all files at the last look.
    pub fn bytes(&self) -> u64 {
        self.seen.iter().flatten().map(|file| file.identity.size).sum()
    }

    /// Whether rotation has made or moved a file since the command started.
    pub(crate) fn is_newly_rotated(&self, file: &Listed) -> bool {
        let is_new = |followed: &Followed| file.identity.changed > followed.started;
        LogName::of(&file.path).is_rotated() && self.context.options.followed.is_some_and(is_new)
    }

    /// The files that there are now, and what reads them.
    pub(crate) fn files(&self) -> Result<(Vec<Listed>, Reader<'_>)> {
        Ok((list(&self.arguments, &self.context)?.files, Reader(&self.context)))
    }
}

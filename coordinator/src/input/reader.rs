//! Has the text of a file read, on its own host, to compare it with what a state has counted.

use std::path::Path;

use brc_common::{Passage, Result};
use brc_inquiry::{Identify, Inquiry, List, Listed, SharedStart, TextFile, Walk, WholeLines};
use brc_proto::v1::{Identity, Prefix};

use super::context::Context;

#[derive(Clone, Copy)]
pub struct Reader<'a>(pub(super) &'a Context);

impl Reader<'_> {
    pub fn ask<I: Inquiry>(self, inquiry: &I) -> Result<I::Answer> {
        self.0.ask(inquiry)
    }

    pub fn text_of(self, file: &Listed) -> TextFile {
        TextFile::new(file, self.0.decoding)
    }

    /// Whether each inquiry waits for another host.
    pub fn is_remote(self) -> bool {
        self.0.options.fleet.is_some()
    }

    /// Whether a file that has only grown is taken to have been appended to, as its end is still as it was.
    pub fn trusts_appends(self) -> bool {
        self.0.options.followed.is_some_and(|followed| followed.has_begun())
    }

    /// Shows `visit` each part of what [`Walk`] gives.
    pub fn walk(
        self,
        file: &Listed,
        from: Prefix,
        ends: &[u64],
        mut visit: impl FnMut(&Passage, Option<u8>),
    ) -> Result<()> {
        if !ends.is_empty() {
            let reached = self.ask(&Walk { file: self.text_of(file), from, ends: ends.into() })?;
            reached.into_iter().for_each(|(read, next)| visit(&read, next));
        }
        Ok(())
    }

    /// See [`SharedStart`].
    pub fn start_of(self, whole: &Listed, part: &Listed, most: u64) -> Result<Option<Prefix>> {
        self.ask(&SharedStart { whole: self.text_of(whole), part: self.text_of(part), most })
    }

    /// See [`WholeLines`].
    pub fn whole_lines(self, file: &Listed, most: u64) -> Result<Option<Prefix>> {
        self.ask(&WholeLines { file: self.text_of(file), most })
    }

    /// See [`Identify`].
    pub fn identify(self, name: &Path, key: &[u8]) -> Option<Identity> {
        self.ask(&Identify { name: name.into(), key: key.into() }).ok().flatten()
    }

    /// What lies at a path now, whether or not it is an input. A zip file gives each of its members.
    pub fn look_up(self, path: &Path) -> Vec<Listed> {
        let list = List {
            arguments: vec![path.into()],
            memory_limit: u64::MAX,
            keeps_packed_copies: true,
            allows_unmatched: false,
        };
        self.ask(&list).unwrap_or_default().files
    }
}

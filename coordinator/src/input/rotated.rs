//! Adds to a followed log the files that rotation makes of it, though no argument names them.
//!
//! The last rows of `app.log` may be in `app.log.1` by the time that it is looked at again. Files that were rotated
//! before it was first seen stay out, whatever they are renamed or packed to.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use brc_common::Result;
use brc_inquiry::{List, Listed, Namesakes};
use brc_proto::v1::Prefix;

use super::reader::Reader;
use super::rotation::LogName;
use super::watch::{Logs, Start};

/// So much of an old file is compared, to know its archive by.
const START_BYTES: u64 = 64 << 10;

fn log_of(path: &Path) -> (PathBuf, Vec<u8>) {
    let LogName { folder, stem, .. } = LogName::of(path);
    (folder, stem)
}

fn is_live(path: &Path) -> bool {
    let name = LogName::of(path);
    !name.is_rotated() && !name.is_packed && path.extension().is_none_or(|own| own != "tmp")
}

/// Where a file system keeps no birth, the time of the last write keeps a reused inode from passing for the old file.
fn id_of(Listed { identity, .. }: &Listed) -> (u64, u64, i64) {
    (identity.device, identity.inode, identity.born.unwrap_or(identity.modified))
}

/// For each of some lengths that its text reaches.
fn starts_of(file: &Listed, lengths: &[u64], reader: Reader) -> Result<Vec<Start>> {
    let mut starts = Vec::new();
    reader.walk(file, Prefix::default(), lengths, |read, next| {
        starts.push((read.bytes, read.checksum, next.is_some()))
    })?;
    Ok(starts)
}

impl Logs {
    /// `files` are those that the arguments stand for on one host. Unless it `looks_again`, no folder is read.
    pub(super) fn add_rotated(
        &mut self,
        files: &mut Vec<Listed>,
        looks_again: bool,
        reader: Reader,
    ) -> Result<()> {
        let mut fresh = HashSet::new();
        if looks_again {
            let is_log = |file: &&Listed| {
                file.stamp.is_some()
                    && file.entry.within.is_none()
                    && file.entry.spool.is_none()
                    && is_live(&file.path)
            };
            fresh.extend(
                files
                    .iter()
                    .filter(is_log)
                    .map(|file| log_of(&file.path))
                    .filter(|log| !self.live.contains(log)),
            );
            self.live.extend(fresh.iter().cloned());
            self.rotated = self.find_rotated(files, reader)?;
        }
        if self.rotated.is_empty() {
            return Ok(());
        }
        let arguments = self.rotated.iter().map(Into::into).collect();
        let list = List {
            arguments,
            memory_limit: u64::MAX,
            keeps_packed_copies: true,
            allows_unmatched: true,
        };
        let mut rotated = reader.ask(&list)?.files;
        for file in rotated.iter().filter(|file| fresh.contains(&log_of(&file.path))) {
            self.old.insert(id_of(file));
            if !LogName::of(&file.path).is_packed && file.identity.size > 0 {
                self.old_starts.extend(
                    starts_of(file, &[file.identity.size.min(START_BYTES)], reader)
                        .into_iter()
                        .flatten(),
                );
            }
        }
        rotated.retain(|file| {
            !self.old.contains(&id_of(file)) && !self.may_be_packed_old_file(file, reader)
        });
        self.rotated = rotated.iter().map(|file| file.entry.stored_name().into()).collect();
        self.rotated.dedup();

        // Each comes before its live log, the oldest first.
        rotated.sort_by_key(|file| file.identity.modified);
        let mut by_log = HashMap::<_, Vec<_>>::new();
        rotated
            .into_iter()
            .for_each(|file| by_log.entry(log_of(&file.path)).or_default().push(file));
        for file in std::mem::take(files) {
            files.extend(by_log.remove(&log_of(&file.path)).into_iter().flatten().chain([file]));
        }
        let mut of_absent_logs = Vec::from_iter(by_log);
        of_absent_logs.sort_by(|a, b| a.0.cmp(&b.0));
        files.extend(of_absent_logs.into_iter().flat_map(|(_, own)| own));
        Ok(())
    }

    /// Those that are not among `files`. It forgets the logs of which nothing is left.
    fn find_rotated(&mut self, files: &[Listed], reader: Reader) -> Result<Vec<PathBuf>> {
        let mut folders = HashMap::<_, HashSet<_>>::new();
        for (folder, name) in &self.live {
            folders.entry(folder.into()).or_default().insert(Namesakes::first_word(name).to_vec());
        }
        let names = reader.ask(&Namesakes { folders: folders.into_iter().collect() })?;
        let mut names: Vec<PathBuf> = names.into_iter().map(Into::into).collect();
        let there: HashSet<_> = names.iter().map(|name| log_of(name)).collect();
        self.live.retain(|log| there.contains(log));
        let listed: HashSet<_> = files.iter().map(|file| &file.path).collect();
        names.retain(|name| {
            !listed.contains(name) && !is_live(name) && self.live.contains(&log_of(name))
        });
        names.sort();
        Ok(names)
    }

    /// An archive that is still being written cannot be told yet, and its original is still there.
    fn may_be_packed_old_file(&mut self, file: &Listed, reader: Reader) -> bool {
        if self.old_starts.is_empty() || !LogName::of(&file.path).is_packed {
            return false;
        }
        let mut lengths: Vec<_> = self.old_starts.iter().map(|&(length, ..)| length).collect();
        lengths.sort();
        lengths.dedup();
        let Some(starts) =
            starts_of(file, &lengths, reader).ok().filter(|_| file.identity.size > 0)
        else {
            return true;
        };
        let is_old = starts.iter().any(|start| self.old_starts.contains(start));
        self.old.extend(is_old.then(|| id_of(file)));
        is_old
    }
}

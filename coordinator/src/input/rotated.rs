//! Adds to a followed log the files that rotation makes of it, though no argument names them.
//!
//! The last rows of `app.log` may be in `app.log.1` by the time that it is looked at again. Files that were rotated
//! before it was first seen stay out, whatever they are renamed or packed to.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use brc_common::Result;
use brc_inquiry::{Around, Catalogue, List, Listed, Namesakes, file_id, is_untouched, path_of};
use brc_proto::v1::{Holder, Identity, Prefix};

use super::followed::{Inode, Log, Logs, Start};
use super::reader::Reader;
use super::rotation::LogName;
use super::whereabouts::Whereabouts;

/// How many first bytes of an old file are checksummed, so that it is still known once it has been packed.
const START_BYTES: u64 = 64 << 10;
const FEW_LOGS: usize = 16;
/// How long a renamed log is still read, since its writer may keep it open for a while.
const LINGERING: Duration = Duration::from_secs(3600);
/// So much of a live log is compared, to tell whether it has been cut or copied.
const LIVE_START_BYTES: u64 = 4 << 10;

fn log_of(path: &Path) -> Log {
    let LogName { folder, stem, .. } = LogName::of(path);
    (folder, stem)
}

fn is_live(path: &Path) -> bool {
    let name = LogName::of(path);
    !name.is_rotated() && !name.is_packed && path.extension().is_none_or(|own| own != "tmp")
}

/// Identifies a file. Without a birth time it uses the modification time, so a reused inode is not taken for the old
/// file.
fn id_of(Listed { identity, .. }: &Listed) -> Inode {
    (identity.device, identity.inode, identity.born.unwrap_or(identity.modified))
}

/// The checksum of the first `length` bytes of the file's text, for each of `lengths` that the text reaches.
fn starts_of(file: &Listed, lengths: &[u64], reader: Reader) -> Result<Vec<Start>> {
    let mut starts = Vec::new();
    reader.walk(file, Prefix::default(), lengths, |read, next| {
        starts.push((read.bytes, read.checksum, next.is_some()))
    })?;
    Ok(starts)
}

/// Unlike [`id_of`], it stays the same while a log is written to.
fn lasting_id_of(file: &Listed) -> Inode {
    let (device, inode, _) = id_of(file);
    let is_packed = LogName::of(&file.path).is_packed;
    if is_packed { id_of(file) } else { (device, inode, file.identity.born.unwrap_or(0)) }
}

/// The checksum of a text's first bytes, if it has so many.
fn checksum_of(file: &Listed, length: u64, reader: Reader) -> Option<u64> {
    Some(starts_of(file, &[length], reader).ok()?.first()?.1)
}

impl Logs {
    /// Adds the rotated files to `files`, which are those that the arguments stand for on one host.
    ///
    /// Folders are searched only if `looks_again` is set or there are few logs. When a log is first seen, its rotated
    /// files stay out unless they were written to after `since`.
    pub(super) fn add_rotated(
        &mut self,
        files: &mut Vec<Listed>,
        looks_again: bool,
        since: i64,
        reader: Reader,
    ) -> Result<()> {
        // Only the moment it appears tells a rotated file from one with a similar name, so with few logs always search.
        let looks_again = looks_again || (1..=FEW_LOGS).contains(&self.live.len());
        let is_log = |file: &&Listed| {
            file.stamp.is_some()
                && file.entry.within.is_none()
                && file.entry.spool.is_none()
                && is_live(&file.path)
        };
        let live: HashMap<_, _> =
            files.iter().filter(is_log).map(|file| (log_of(&file.path), file)).collect();
        let mut fresh = HashSet::new();
        if looks_again {
            fresh.extend(live.keys().filter(|log| !self.live.contains(*log)).cloned());
            self.live.extend(fresh.iter().cloned());
            self.rotated = self.find_rotated(files, reader)?;
            self.add_copies(&live, reader);
            self.add_departed(files, reader);
        }
        if self.rotated.is_empty() {
            if looks_again {
                self.remember(&live, &[], reader);
            }
            return Ok(());
        }
        let arguments = self.rotated.iter().map(Into::into).collect();
        let list = List {
            arguments,
            memory_limit: u64::MAX,
            keeps_packed_copies: true,
            allows_unmatched: true,
        };
        let Catalogue { files: mut rotated, unmatched, .. } = reader.ask(&list)?;
        self.has_missed |= !unmatched.is_empty();
        for file in &rotated {
            let log = log_of(&file.path);
            let until = *self.counted_until.get(&log).unwrap_or(&since);
            // An archive keeps the time of the file that it was made of.
            let is_newer = file.identity.modified > until
                || (file.identity.modified == until && LogName::of(&file.path).is_packed);
            if !fresh.contains(&log) || is_newer || self.related.contains(&lasting_id_of(file)) {
                continue;
            }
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
            !self.old.contains(&id_of(file))
                && (self.related.contains(&lasting_id_of(file))
                    || !(self.may_be_packed_old_file(file, reader)
                        || self.may_be_another_log(
                            file,
                            live.get(&log_of(&file.path)).copied(),
                            reader,
                        )))
        });
        // Without a search of the folders, the new log may be seen but not the file that the old one was rotated to.
        if looks_again {
            self.remember(&live, &rotated, reader);
        }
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

    /// Finds the rotated files of the followed logs that `files` lacks. Forgets each log that has no file left.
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

    /// If a log was truncated or its file is gone, looks for a copy or an archive of its old text, under any name.
    fn add_copies(&mut self, live: &HashMap<Log, &Listed>, reader: Reader) {
        let now = Instant::now();
        let starts_so = |file: &Listed, (length, checksum, _): Start| {
            checksum_of(file, length, reader) == Some(checksum)
        };
        for holder in &self.listed {
            let (log, Some(was)) = (log_of(path_of(&holder.path)), &holder.identity) else {
                continue;
            };
            let Some(&(_, start)) = self.live_starts.get(&log).filter(|(id, _)| id.1 == was.inode)
            else {
                continue;
            };
            // Skip a log that still starts the same way, as with a header: such a start would not identify a copy.
            if live
                .get(&log)
                .is_none_or(|file| !is_untouched(was, &file.identity) && !starts_so(file, start))
            {
                self.earlier_starts.push((holder.clone(), start, now));
                self.live_starts.remove(&log);
            }
        }
        let (mut whereabouts, ids) = (
            Whereabouts::new(reader),
            HashSet::<_>::from_iter(live.values().map(|file| file.id())),
        );
        self.earlier_starts.retain(|(holder, start, since)| {
            let (folder, Some(was)) = (path_of(&holder.path).parent(), &holder.identity) else {
                return false;
            };
            if !ids.contains(&file_id(was)) && whereabouts.find(holder).is_some() {
                return now - *since < LINGERING;
            }
            let around = folder.and_then(|own| reader.ask(&Around { folder: own.into() }).ok());
            let beside = around
                .into_iter()
                .flatten()
                .map(|(_, path)| PathBuf::from(path))
                .filter(|path| path.parent() == folder);
            let is_new = |own: Identity| own.modified >= was.modified && own.born > was.born;
            let new = beside.filter(|path| {
                !self.rotated.contains(path) && reader.identify(path, &[]).is_some_and(is_new)
            });
            let copies =
                new.flat_map(|path| reader.look_up(&path)).filter(|file| starts_so(file, *start));
            self.departed.extend(copies.map(|file| (file.holder(), now)));
            false
        });
    }

    /// Adds the files that have left the arguments under any name, or by a link that now leads elsewhere.
    fn add_departed(&mut self, files: &[Listed], reader: Reader) {
        // Without a birth time, a new file that reuses the inode could not be told from the old one.
        let is_plain = |file: &&Listed| file.identity.born.is_some() && file.entry.within.is_none();
        let (now, here) = (Instant::now(), HashSet::<_>::from_iter(files.iter().map(Listed::id)));
        let earlier = std::mem::replace(
            &mut self.listed,
            files.iter().filter(is_plain).map(Listed::holder).collect(),
        );
        self.departed.extend(earlier.into_iter().map(|holder| (holder, now)));
        let mut whereabouts = Whereabouts::new(reader);
        // A counted file that is where it was, and that no link led to, has been left out on purpose.
        let has_left = |(holder, was_linked): &(Holder, bool)| {
            *was_linked || whereabouts.at_its_path(holder).is_none()
        };
        self.departed
            .extend(self.counted.drain(..).filter(has_left).map(|(holder, _)| (holder, now)));
        self.departed.retain_mut(|(holder, since)| {
            let is_out = holder.identity.as_ref().is_some_and(|own| !here.contains(&file_id(own)));
            let found = (is_out && now - *since < LINGERING).then(|| whereabouts.find(holder));
            let Some((path, identity)) = found.flatten() else { return false };
            self.related.insert((identity.device, identity.inode, identity.born.unwrap_or(0)));
            holder.path = path.as_os_str().as_encoded_bytes().into();
            if !self.rotated.contains(&path) {
                self.rotated.push(path);
            }
            true
        });
    }

    /// Notes the files that hold the logs' rows now, for the next look to go by.
    fn remember(&mut self, live: &HashMap<Log, &Listed>, rotated: &[Listed], reader: Reader) {
        let related: HashSet<_> =
            live.values().copied().chain(rotated).map(lasting_id_of).collect();
        // A new file may be a log's copy, made before the log was cut.
        let may_be_cut = related != self.related;
        self.related = related;
        self.live_starts.retain(|log, _| self.live.contains(log));
        for (log, file) in live {
            let (id, length) = (lasting_id_of(file), file.identity.size.min(LIVE_START_BYTES));
            let known = self.live_starts.get(log);
            if may_be_cut || known.is_none_or(|(own, start)| (*own, start.0) != (id, length)) {
                let start = starts_of(file, &[length], reader).ok().and_then(|mut own| own.pop());
                match start.filter(|_| length > 0) {
                    Some(start) => self.live_starts.insert(log.clone(), (id, start)),
                    None => self.live_starts.remove(log),
                };
            }
        }
    }

    /// Whether a new file only has the name of a rotated one, as `worker.2.log` may beside `worker.log`. That is so if
    /// the log has been neither replaced nor cut, and the file is no copy of it. An empty file cannot be told yet.
    fn may_be_another_log(&mut self, file: &Listed, live: Option<&Listed>, reader: Reader) -> bool {
        let known = self.live_starts.get(&log_of(&file.path));
        let Some((live, &(id, (length, checksum, _)))) = live.zip(known) else { return false };
        if LogName::of(&file.path).is_packed
            || lasting_id_of(live) != id
            || checksum_of(live, length, reader) != Some(checksum)
        {
            return false;
        }
        let shared = length.min(file.identity.size);
        let Some(own) = checksum_of(file, shared, reader).filter(|_| shared > 0) else {
            return true;
        };
        let is_other = Some(own) != checksum_of(live, shared, reader);
        self.old.extend(is_other.then(|| id_of(file)));
        // Until it is as long as the start that is known, it may only share a header with the log.
        is_other || shared < length
    }

    /// Whether an archive is to be left out: it has the text of a file that was rotated before the start, or it
    /// cannot be read yet. In that case it is probably still being written, and its rows are still in its original.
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

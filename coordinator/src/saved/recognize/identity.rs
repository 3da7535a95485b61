//! Finds the very files that were counted: among the inputs, and else where they were last seen.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use brc_common::Result;
use brc_proto::v1::{Holder, Identity, Prefix, Text};

use super::{Elsewhere, File, Recognition, Role, holder_path, is_whole_holder};
use crate::input::{
    LogName, are_of_different_folders, file_id, hash_of_folders, is_finished, is_untouched,
};
use crate::saved::proof::{self, MOST_BYTES_TO_CHECK_WHOLE, end_of};

/// A followed file is checked every second, so above this size only its start and its last part are verified.
const MOST_BYTES_TO_CHECK_OFTEN: u64 = 1 << 20;

/// What a file has of the text that it was counted as.
struct Checked {
    text: usize,
    held: Prefix,
    has_more: bool,
    /// Where the next run's samples start, if samples were taken.
    next_sample: Option<u64>,
}

impl Recognition<'_> {
    pub(super) fn match_identities(&mut self) -> Result<()> {
        let mut by_id = HashMap::<_, Vec<_>>::new();
        for (index, text) in self.texts.iter().enumerate() {
            for (holder, identity) in
                text.holders.iter().filter_map(|own| Some((own, own.identity.as_ref()?)))
            {
                by_id.entry(file_id(identity)).or_default().push((index, holder, identity));
            }
        }
        let checked = self.read_for(&self.files, |file| {
            // Merged states may have several texts of one file, which was cut between them.
            for &(text, holder, earlier) in by_id.get(&file.listed.id()).into_iter().flatten() {
                if let found @ Some(_) = self.check(file, text, holder, earlier)? {
                    return Ok(found);
                }
            }
            Ok(None)
        })?;

        // Only one file can add to a text: the live log, before any copy. Another that has more is looked at anew.
        let mut checked: Vec<_> =
            checked.into_iter().enumerate().filter_map(|(file, own)| Some((file, own?))).collect();
        checked.sort_by_key(|&(file, _)| {
            (self.files[file].name.is_rotated(), self.files[file].name.is_packed)
        });
        let mut growing = HashSet::new();
        for (file, Checked { text, held, has_more, next_sample }) in checked {
            if !has_more || growing.insert(text) {
                self.texts[text].next_sample = next_sample.unwrap_or(self.texts[text].next_sample);
                if self.files[file].opened().is_none() {
                    self.files[file].role = Role::Untouched;
                }
                self.assign(file, text, held, has_more);
            }
        }
        Ok(())
    }

    fn check(
        &self,
        file: &File,
        index: usize,
        holder: &Holder,
        earlier: &Identity,
    ) -> Result<Option<Checked>> {
        let (text, now) = (&self.texts[index], &file.listed.identity);
        let Some(held) = holder.held.filter(|_| self.is_same_file(file, text, holder)) else {
            return Ok(None);
        };
        let found =
            |held, has_more| Ok(Some(Checked { text: index, held, has_more, next_sample: None }));
        let is_as_it_was =
            is_untouched(earlier, now) || self.is_renamed_archive(file, holder, earlier);
        // A spool needs no check, as only this process writes to it. Its middle may also have been freed.
        if file.listed.entry.spool.is_some() {
            return found(held, file.opened().is_some() && held.bytes < file.extent());
        } else if is_as_it_was && is_finished(holder, text) {
            return found(held, false);
        } else if is_as_it_was && held.bytes == end_of(text) {
            return found(held, file.opened().is_some() && held.bytes < file.extent());
        }
        let is_grown =
            file.extent() < u64::MAX && file.listed.stamp.is_some() && now.size > earlier.size;
        let most = if self.reader.trusts_appends() {
            MOST_BYTES_TO_CHECK_OFTEN
        } else {
            MOST_BYTES_TO_CHECK_WHOLE
        };
        if is_grown && held.bytes == end_of(text) && held.bytes > most {
            return self.check_samples(file, index, held);
        }

        // A copy that was half made may be whole by now.
        let (mut ends, mut best) = (vec![held.bytes.min(end_of(text)), end_of(text)], None);
        ends.dedup();
        self.reader.walk(&file.listed, Prefix::default(), &ends, |read, next| {
            let (prefix, has_more) = (
                Prefix { bytes: read.bytes, hash: read.checksum },
                file.has_more(read.bytes, next),
            );
            let is_whole = proof::is_same(text, read) && proof::ends_line(read, next);
            if is_whole || (prefix == held && read.bytes < end_of(text) && !has_more) {
                best = Some((prefix, has_more));
            }
        })?;
        best.map_or(Ok(None), |(held, has_more)| found(held, has_more))
    }

    /// Rules out two cases in which a file has the holder's identity but is not the counted file.
    fn is_same_file(&self, file: &File, text: &Text, holder: &Holder) -> bool {
        let earlier = holder_path(holder);
        // Where a file system keeps no birth, the inode of a deleted log may be that of a new one.
        let is_reused = || {
            let (was, is) = (LogName::of(earlier), &file.name);
            file.listed.identity.born.is_none()
                && was.is_rotated()
                && was.stem == is.stem
                && !is.may_follow(&was)
        };
        // A hard link under other `name=value` folders has other rows, unless the file was moved there.
        let is_other_link = || {
            are_of_different_folders(text.seed, hash_of_folders(&file.listed.entry.name))
                && self.whereabouts.at_its_path(holder).is_some()
        };
        earlier == file.listed.path || !(is_reused() || is_other_link())
    }

    /// Whether a file is a counted archive that rotation has only renamed. A rename changes `ctime`, but not `mtime`.
    fn is_renamed_archive(&self, file: &File, holder: &Holder, earlier: &Identity) -> bool {
        let now = &file.listed.identity;
        holder_path(holder) != file.listed.path
            && (earlier.size, earlier.modified) == (now.size, now.modified)
            && holder.archive_hash.is_some()
            && holder.archive_hash == file.opened().and_then(|opened| opened.archive_hash)
    }

    fn check_samples(&self, file: &File, index: usize, held: Prefix) -> Result<Option<Checked>> {
        let mut text = self.texts[index].clone();
        let mut is_same = proof::starts_as(&file.start, &text.start);
        for [start, end] in proof::next_samples(&mut text, !self.reader.trusts_appends()) {
            let mut is_part_same = false;
            self.reader.walk(&file.listed, start, &[end.bytes], |read, next| {
                is_part_same =
                    read.checksum == end.hash && (end != held || proof::ends_line(read, next));
            })?;
            is_same &= is_part_same;
        }
        let (has_more, next_sample) = (held.bytes < file.extent(), Some(text.next_sample));
        Ok(is_same.then_some(Checked { text: index, held, has_more, next_sample }))
    }

    /// Finds out which of the counted files that are no inputs are still on the disk.
    pub(super) fn locate_the_others(&mut self) -> Result<()> {
        let holders = self
            .texts
            .iter()
            .enumerate()
            .flat_map(|(text, own)| (0..own.holders.len()).map(move |holder| (text, holder)));
        let is_other = |&(text, holder): &(usize, usize)| {
            let identity = self.texts[text].holders[holder].identity.as_ref();
            identity.is_some_and(|own| !self.input_ids.contains(&file_id(own)))
        };
        let others: Vec<_> = holders.filter(is_other).collect();
        let found = self.read_for(&others, |&(text, holder)| {
            Ok(self.whereabouts.at_its_path(&self.texts[text].holders[holder]))
        })?;
        for ((text, holder), found) in others.into_iter().zip(found) {
            let own = &self.texts[text];
            // A folder is not listed again for a file that was gone from it already.
            let found = found.or_else(|| {
                (!own.is_absent).then(|| self.whereabouts.nearby(&own.holders[holder]))?
            });
            self.fates[text].elsewhere.extend(found.map(|(path, now)| Elsewhere {
                holder,
                path,
                now,
            }));
        }
        Ok(())
    }

    /// Whether a file that is no input has all of a text, as far as that shows without reading it.
    pub(super) fn lies_elsewhere(&self, text: usize) -> bool {
        self.fates[text].elsewhere.iter().any(|found| {
            let holder = &self.texts[text].holders[found.holder];
            let is_unchanged =
                |own: &Identity| (own.size, own.modified) == (found.now.size, found.now.modified);
            is_whole_holder(holder, &self.texts[text])
                && holder.identity.as_ref().is_some_and(is_unchanged)
        })
    }

    /// A file that has all of a text. If no input does, looks for one outside the inputs, and verifies its contents.
    pub(super) fn seek_holder(&mut self, index: usize) -> Result<Option<usize>> {
        if self.fates[index].holder.is_some()
            || std::mem::replace(&mut self.fates[index].was_sought, true)
        {
            return Ok(self.fates[index].holder);
        }
        let text = self.texts[index].clone();
        // Version 1 has no identities. Later ones lack them only for pipes, and for files that were cut.
        let may_hold = |own: &&Holder| {
            is_whole_holder(own, &text) && (own.identity.is_some() || own.held.is_none())
        };
        for holder in text.holders.iter().filter(may_hold) {
            let found = self.whereabouts.open(holder).into_iter();
            for listed in found.chain(self.whereabouts.namesakes(holder)) {
                if self.input_ids.contains(&listed.id()) {
                    continue;
                }
                let is_as_it_was =
                    holder.identity.as_ref().is_some_and(|own| is_untouched(own, &listed.identity));
                let held = match proof::whole(&text).filter(|_| is_as_it_was) {
                    None => self.find_text(&listed, &text)?.map(|(held, _)| held),
                    held => held,
                };
                if let Some(held) = held {
                    self.files.push(File::new(Arc::new(listed), Role::Bystander, None));
                    self.assign(self.files.len() - 1, index, held, false);
                    return Ok(self.fates[index].holder);
                }
            }
        }
        Ok(self.fates[index].holder)
    }
}

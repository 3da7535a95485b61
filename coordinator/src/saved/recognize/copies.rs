//! Finds the files that are packed or rotated copies of others. Any other files are distinct, even with equal contents.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use brc_common::Result;
use brc_common::saved::{Claim, Doubt, Why};
use brc_proto::v1::{Identity, Prefix};
use brc_source::listing::origins;

use super::claims::Until;
use super::succession::FEW_ROWS;
use super::{File, Lineage, Recognition, Verdict, holder_path};
use crate::input::{Age, LogName, file_id, is_object, path_of};
use crate::saved::landmarks::is_periodic;
use crate::saved::proof::{self, end_of};

/// Whether the times of two files allow that one was made from the other.
///
/// A log that was rotated before a new one was created is no copy of that, though both may have only a banner.
pub fn may_be_copy(copy: &Identity, original: &Identity) -> bool {
    // A file that was born after its last write was brought from elsewhere, so its birth says nothing.
    let born = original.born.filter(|&born| born <= original.modified);
    born.is_none_or(|born| copy.modified >= born && copy.born.is_none_or(|own| own >= born))
}

/// A file's own path, and the paths that unpacking it could give. The `bool` is set if a file at that path must have
/// the same text.
fn unpacked_paths(path: &Path, identity: Option<&Identity>) -> Vec<(PathBuf, bool)> {
    let member = identity
        .map(|own| path_of(&own.key))
        .filter(|key| *key != Path::new("") && !is_object(key));
    let zip = member
        .and_then(|member| Some((path.ancestors().nth(member.components().count())?, member)));
    [(path.into(), true)].into_iter().chain(origins(path, zip)).collect()
}

impl Recognition<'_> {
    /// Joins files such as `app.log.1` and `app.log.1.gz`.
    pub(super) fn join_twins(&mut self) -> Result<()> {
        let paths_of = |file: &File| unpacked_paths(&file.listed.path, Some(&file.listed.identity));
        let new = self.files.iter().filter(|file| file.is_new());
        let wanted: HashSet<PathBuf> = new.flat_map(paths_of).map(|(path, _)| path).collect();
        for text in 0..self.texts.len() {
            let is_twin = self.fates[text].holder.is_none()
                && self.texts[text].holders.iter().any(|holder| {
                    let paths = unpacked_paths(holder_path(holder), holder.identity.as_ref());
                    paths.iter().any(|(path, _)| wanted.contains(path))
                });
            if is_twin {
                self.seek_holder(text)?;
            }
        }

        let mut by_path = HashMap::<_, Vec<_>>::new();
        for (index, file) in
            self.files.iter().enumerate().filter(|(_, file)| !file.start.is_empty())
        {
            for (path, is_sure) in
                paths_of(file).into_iter().filter(|(path, _)| wanted.contains(path))
            {
                by_path.entry(path).or_default().push((index, is_sure));
            }
        }
        let mut pairs = Vec::new();
        for twins in by_path.values_mut() {
            // The one that is not packed stands for all.
            twins.sort_by_key(|&(file, is_sure)| (!is_sure, self.files[file].name.is_packed, file));
            if let [(original, true), others @ ..] = &twins[..] {
                pairs.extend(others.iter().map(|&(copy, is_sure)| (copy, *original, is_sure)));
            }
        }
        pairs.retain(|&(copy, original, _)| {
            let files = [&self.files[copy], &self.files[original]];
            files.iter().any(|file| file.is_new())
                && files.iter().all(|file| file.claim != Some(Claim::New))
        });
        pairs.sort();
        let found = self.read_for(&pairs, |&(packed, unpacked, _)| {
            // Either may be the one that is still being written.
            Ok(match self.copied_part(packed, unpacked)? {
                Some(held) => Some((packed, unpacked, held)),
                None => self.copied_part(unpacked, packed)?.map(|held| (unpacked, packed, held)),
            })
        })?;
        for ((packed, unpacked, is_sure), found) in pairs.into_iter().zip(found) {
            let (new, other) =
                if self.files[packed].is_new() { (packed, unpacked) } else { (unpacked, packed) };
            match found {
                Some((copy, original, held)) => self.join(copy, original, held)?,
                None if is_sure => {
                    self.doubt(new, Why::UnlikeTwin(self.files[other].shown_name()), None)
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Joins files such as `app.log.1` and the `app.log` that it was copied from, and that has not been cut.
    pub(super) fn join_rotated_copies(&mut self) -> Result<()> {
        self.seek_live_logs()?;
        // Rotation packs `app.log.1` to `app.log.2.gz`, but copies only the live log.
        let mut originals = HashMap::<_, Vec<_>>::new();
        for (index, file) in self.files.iter().enumerate().filter(|(_, file)| !file.name.is_packed)
        {
            originals.entry((&file.name.stem, &file.name.age)).or_default().push(index);
        }
        let candidates = |file: &File| {
            let of_age =
                |age: Age| originals.get(&(&file.name.stem, &age)).cloned().unwrap_or_default();
            let is_beside = |other: &usize| self.files[*other].name.folder == file.name.folder;
            let mut live = of_age(Age::Live);
            if live.iter().any(is_beside) {
                live.retain(is_beside);
            }
            let before = match file.name.age {
                Age::Number(number @ 1..) if file.name.is_packed => of_age(Age::Number(number - 1)),
                Age::Number(_) | Age::Date(_) | Age::Live => Vec::new(),
            };
            live.into_iter().chain(before.into_iter().filter(is_beside)).collect::<Vec<_>>()
        };
        let stems: HashSet<_> =
            self.files.iter().filter(|file| file.is_new()).map(|file| &file.name.stem).collect();
        let rotated = self.files_that(|file| {
            (file.name.is_rotated() || file.name.is_packed) && stems.contains(&file.name.stem)
        });
        let cut = self.cut_files();
        let found = self.read_for(&rotated, |&copy| {
            let file = &self.files[copy];
            for original in candidates(file) {
                let other = &self.files[original];
                // A new log cannot contain a counted file's text if it was truncated or created after that file.
                let is_open = match file.verdict {
                    Verdict::New => file.may_be_known(),
                    Verdict::Holds { .. } => {
                        let born = other.listed.identity.born;
                        // A followed log that is older than this copy would be counted, had it not been cut.
                        let was_cut =
                            self.reader.trusts_appends() && born <= file.listed.identity.born;
                        other.may_be_known()
                            && !was_cut
                            && !cut.contains(&original)
                            && born != Some(file.listed.identity.modified)
                    }
                    Verdict::CopyOf { .. } => false,
                };
                // `cp` onto an existing file keeps that file's birth time. So ignore the time if the rows are
                // distinctive.
                let is_telling = file.start.len() > FEW_ROWS
                    && file.opened().is_some_and(|own| !is_periodic(&own.blank.first_rows));
                let born = file.listed.identity.born.filter(|_| !is_telling);
                if is_open
                    && may_be_copy(
                        &Identity { born, ..file.listed.identity.clone() },
                        &other.listed.identity,
                    )
                    && let Some(held) = self.copied_part(copy, original)?
                {
                    return Ok(Some((copy, original, held)));
                }
            }
            Ok(None)
        })?;
        let found: Vec<_> = found.into_iter().flatten().collect();
        // Copies of one log say nothing of whether other logs start as it does.
        let originals: HashMap<usize, usize> =
            found.iter().map(|&(copy, original, _)| (copy, original)).collect();
        for (copy, original, held) in found {
            let lineage = self.lineage_of(original);
            let is_witness = |other: usize| {
                let other = self.original_of(other);
                other != copy
                    && self.lineage_of(originals.get(&other).copied().unwrap_or(other)) != lineage
            };
            // A line or two may be a banner, and an archive in another folder may be another host's.
            let file = &self.files[copy];
            let is_all_counted = matches!(self.files[original].verdict, Verdict::Holds { held: counted, .. } if counted == held);
            let is_slight = file.is_new() && file.start.len() < FEW_ROWS && is_all_counted;
            let is_unproved =
                is_slight || !file.name.is_rotated() || self.is_common(copy, held, is_witness)?;
            self.judge_copy(copy, original, held, is_unproved)?;
        }
        Ok(())
    }

    /// Joins a file whose name adds anything to a log's, if a part of that log beside it starts with all of its text.
    ///
    /// So it finds `app.log-2026-W53`, an archive that is still called `app.log.1.tmp`, and a copy of an older log.
    pub(super) fn join_suffixed_copies(&mut self) -> Result<()> {
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        for (index, file) in self.files.iter().enumerate() {
            by_stem.entry((&file.name.folder, &file.name.stem[..])).or_default().push(index);
        }
        let new = self.files_that(|file| file.may_be_known() && file.start.len() > FEW_ROWS);
        let found = self.read_for(&new, |&copy| {
            let file = &self.files[copy];
            let name = file.listed.path.file_name().unwrap_or_default().as_encoded_bytes();
            let ends = (1..name.len()).filter(|&end| !name[end].is_ascii_alphabetic());
            let logs = ends.filter_map(|end| by_stem.get(&(&file.name.folder, &name[..end])));
            // Logback packs a log under a temporary name that has nothing of the archive's.
            let is_temporary = |other: &&usize| {
                let other = &self.files[**other];
                other.name.folder == file.name.folder
                    && other.listed.path.extension().is_some_and(|own| own == "tmp")
            };
            let alike =
                if file.name.is_packed { self.files_starting_with(file.start.last()) } else { &[] };
            for &original in logs
                .flatten()
                .chain(alike.iter().filter(is_temporary))
                .filter(|&&other| other != copy && !self.doubts.contains_key(&copy))
            {
                // Both may be copies that were made of one log, the longer one later.
                let other = &self.files[original];
                let is_proved = may_be_copy(&file.listed.identity, &other.listed.identity);
                if (is_proved || (file.name.is_rotated() && other.name.is_rotated()))
                    && other.start.len() >= file.start.len()
                    && let Some(held) = self.copied_part(copy, original)?
                {
                    let is_witness = |other| ![copy, original].contains(&self.original_of(other));
                    let is_common = self.is_common(copy, held, is_witness)?;
                    return Ok((!is_common).then_some((copy, original, held, is_proved)));
                }
            }
            Ok(None)
        })?;
        for (copy, original, held, is_proved) in found.into_iter().flatten() {
            match is_proved || self.files[copy].claim == Some(Claim::Counted { lines: None }) {
                true => self.join(copy, original, held)?,
                false => {
                    self.doubt(copy, Why::PerhapsCopy(self.files[original].shown_name()), None)
                }
            }
        }
        Ok(())
    }

    fn is_common(
        &self,
        file: usize,
        held: Prefix,
        is_witness: impl Fn(usize) -> bool,
    ) -> Result<bool> {
        match (self.files[file].verdict, self.files[file].opened()) {
            (Verdict::Holds { text, .. }, _) => {
                self.is_commonplace(&self.texts[text], held, is_witness)
            }
            (_, Some(opened)) => self.is_commonplace(opened.blank, held, is_witness),
            (_, None) => Ok(false),
        }
    }

    fn judge_copy(
        &mut self,
        copy: usize,
        original: usize,
        held: Prefix,
        is_commonplace: bool,
    ) -> Result<()> {
        let file = &self.files[copy];
        if let Verdict::Holds { text, held, .. } = file.verdict {
            // The counted file is the rotated one. The log is its original, or merely starts as it does.
            if !is_commonplace {
                let lines = self.files[original].opened().map_or(0, |own| own.header_lines);
                let lines = (held.bytes == end_of(&self.texts[text]))
                    .then(|| lines + proof::row_lines(&self.texts[text]));
                self.doubt(original, Why::StartsAlike(file.shown_name()), lines);
            }
            return Ok(());
        }
        let was_copy = match self.lineage_of(original) {
            Lineage::Counted(text) => {
                let mut identities =
                    self.texts[text].holders.iter().filter_map(|own| own.identity.as_ref());
                identities.any(|identity| file_id(identity) == file.listed.id())
            }
            Lineage::New(_) => false,
        };
        if is_commonplace && !was_copy && file.claim != Some(Claim::Counted { lines: None }) {
            self.doubt(copy, Why::PerhapsCopy(self.files[original].shown_name()), None);
            return Ok(());
        }
        self.join(copy, original, held)
    }

    /// Brings in the counted live logs that are no inputs, if a new file may be a rotated copy of one.
    fn seek_live_logs(&mut self) -> Result<()> {
        let new = self.files.iter().filter(|file| file.may_be_known() && file.name.is_rotated());
        let stems: HashSet<_> = new.map(|file| file.name.stem.clone()).collect();
        for text in 0..self.texts.len() {
            let mut names =
                self.texts[text].holders.iter().map(|holder| LogName::of(holder_path(holder)));
            if !stems.is_empty()
                && names.any(|name| !name.is_rotated() && stems.contains(&name.stem))
            {
                self.seek_holder(text)?;
            }
        }
        Ok(())
    }

    /// The length and checksum of all of `copy`, if `original` starts with that text.
    pub(super) fn copied_part(&self, copy: usize, original: usize) -> Result<Option<Prefix>> {
        let (copy, original) = (&self.files[copy], &self.files[original]);
        // The hashes of a counted file's first lines may end before the file does.
        if !proof::starts_as(&original.start, &copy.start)
            && !proof::starts_as(&copy.start, &original.start)
        {
            return Ok(None);
        }
        self.reader.start_of(&original.listed, &copy.listed, copy.extent())
    }

    /// Makes one lineage of two files. `held` is all of the copy.
    fn join(&mut self, copy: usize, original: usize, held: Prefix) -> Result<()> {
        let (original, newcomer) =
            (self.original_of(original), if self.files[copy].is_new() { copy } else { original });
        match (self.files[copy].verdict, self.files[original].verdict) {
            _ if original == copy => return Ok(()),
            // Only an input can be read.
            (Verdict::New, Verdict::Holds { text, held: counted, .. })
                if !self.files[original].is_input() && held.bytes > counted.bytes =>
            {
                self.assign(copy, text, counted, true);
            }
            (Verdict::New, Verdict::Holds { text, .. }) => {
                self.files[copy].verdict = Verdict::CopyOf { original, held };
                self.fates[text].is_among_inputs = true;
            }
            (Verdict::New, Verdict::New | Verdict::CopyOf { .. }) => {
                self.files[copy].verdict = Verdict::CopyOf { original, held };
            }
            (Verdict::Holds { text, held: counted, .. }, Verdict::New) => {
                let file = &self.files[original];
                let Some((all, next)) = self.find_text(&file.listed, &self.texts[text])? else {
                    // The counted file is a copy that lacks the end of its text, and so is its twin.
                    let is_no_longer = self.copied_part(original, copy)?.is_some();
                    if is_no_longer && counted.bytes < end_of(&self.texts[text]) {
                        self.assign(original, text, counted, false);
                    }
                    return Ok(());
                };
                let has_more = file.has_more(all.bytes, next);
                self.assign(original, text, all, has_more);
                self.fates[text].holder = Some(original);
                if self.files[copy].is_input() {
                    self.files[copy].verdict = Verdict::CopyOf { original, held };
                }
            }
            (Verdict::Holds { .. } | Verdict::CopyOf { .. }, _) => return Ok(()),
        }
        self.doubts.remove(&newcomer);
        self.new_copies.push(newcomer);
        Ok(())
    }

    /// The new files that have the identity of a counted one, which means that they were truncated or rewritten.
    fn cut_files(&self) -> HashSet<usize> {
        let holders = self.texts.iter().flat_map(|text| &text.holders);
        let known: HashSet<_> =
            holders.filter_map(|holder| holder.identity.as_ref().map(file_id)).collect();
        self.files_that(|file| file.is_new() && known.contains(&file.listed.id()))
            .into_iter()
            .collect()
    }

    pub(super) fn doubt(&mut self, file: usize, why: Why, counted_lines: Option<u64>) {
        // A file that is shorter than the counted text, as an older backup is, ends before that line.

        let has_line = |line: &u64| {
            let stock = self.files[file]
                .opened()
                .map(|own| self.take_stock(file, own.blank, Until::Line(*line)));
            stock.is_none_or(|stock| {
                stock.is_ok_and(|(own, _)| own.header_lines + proof::row_lines(&own) >= *line)
            })
        };
        let counted_lines = counted_lines.filter(has_line);
        self.doubts.insert(
            file,
            Doubt { file: self.files[file].shown_name(), why, counted_lines, surplus_lines: 0 },
        );
    }
}

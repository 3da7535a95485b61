//! Finds the files whose rows may be new and may be counted, with nothing to prove either.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use brc_common::Result;
use brc_common::saved::{Claim, Why};

use super::claims::Until;
use super::resemblance::{Lost, Resemblance};
use super::succession::{FEW_ROWS, is_copy_of_version_1, was_rotated};
use super::{File, Recognition, Role, Verdict, WITNESSES, holder_path, is_whole_holder};
use crate::input::{Age, LogName, are_of_different_folders, file_id, path_of};
use crate::saved::cover::shown_name;
use crate::saved::proof::{self, end_of, row_lines};

/// A file that starts with this much of the text counted under its name is taken for an edited version of that text.
const TELLING_START_BYTES: u64 = 4 << 10;

fn first_word<'f>(file: &'f File) -> &'f [u8] {
    let name = file.listed.path.file_name().unwrap_or_default().as_encoded_bytes();
    brc_inquiry::Namesakes::first_word(name)
}

/// Whether rotation may have made `file` from `holder`. `was_live` says that its text was counted as a live log.
fn may_come_of(file: &File, holder: &File, was_live: bool) -> bool {
    let (ours, theirs) = (&file.name, &holder.name);
    let is_beside = ours.folder == theirs.folder;
    let is_its_archive = file.extent() == u64::MAX
        && !theirs.is_packed
        && (is_beside || ours.folder.parent() == Some(&theirs.folder));
    is_its_archive
        || (is_beside
            && was_live
            && (ours.stem == theirs.stem || (ours.is_rotated() && !theirs.is_rotated())))
}

impl Recognition<'_> {
    pub(super) fn raise_doubts(&mut self, allows_replaced: bool) -> Result<()> {
        self.doubt_other_readings();
        if !allows_replaced {
            self.doubt_unread_rows();
        }
        let formers = self.former_texts();
        let resemblances = self.find_resemblances(&self.lost_texts(&formers))?;
        // The name of a text that has gone on to another file is free for a new one.
        let is_moved = |own: &&Resemblance| {
            own.last_line.is_some() && formers.get(&own.file) != Some(&own.text)
        };
        let mut moved: HashSet<_> =
            resemblances.iter().filter(is_moved).map(|own| own.text).collect();
        let mut by_file = HashMap::<usize, Vec<Resemblance>>::new();
        for own in resemblances {
            // Rows that are in two files at once are counted twice by a plain run too.
            let is_former = formers.get(&own.file) == Some(&own.text);
            if self.files[own.file].claim != Some(Claim::New)
                && (is_former || self.seek_holder(own.text)?.is_none())
            {
                by_file.entry(own.file).or_default().push(own);
            }
        }
        let mut resembling: Vec<_> = by_file.into_iter().collect();
        resembling.sort_by_key(|&(file, _)| file);
        for (file, found) in &resembling {
            self.doubt_resembling(*file, found, formers.get(file).copied());
        }
        moved.extend(self.doubt_rotated_otherwise());
        for (&file, &text) in &formers {
            if !self.doubts.contains_key(&file) && !self.fates[text].is_among_inputs {
                self.doubt_namesake(file, text, allows_replaced || moved.contains(&text));
                self.resembled.entry(file).or_default().push(text);
            }
        }
        let parts = resembling.iter().flat_map(|(_, found)| found);
        let split = parts.filter(|own| own.is_part && formers.get(&own.file) != Some(&own.text));
        if let Some(text) = split.map(|own| own.text).max_by_key(|&text| end_of(&self.texts[text]))
        {
            self.doubt_middle_parts(text);
        }
        self.doubt_lines_that_went_on(&formers)?;
        self.doubt_second_heirs()?;
        self.doubt_joins_of_version_1()?;
        self.doubt_by_start_alone()
    }

    /// Doubts each counted file whose header or separators are now read differently, because it grew or a flag changed.
    fn doubt_other_readings(&mut self) {
        for index in 0..self.files.len() {
            if let (Verdict::Holds { text, held, has_more }, Some(opened)) =
                (self.files[index].verdict, self.files[index].opened())
            {
                let (own, blank) = (&self.texts[text], opened.blank);
                // A short copy may look otherwise, and so may a file to the release that wrote version 1.
                let matters =
                    has_more || (held.bytes >= end_of(own) && own.header_checksum.is_some());
                if matters && (own.header_bytes, &own.marks) != (blank.header_bytes, &blank.marks) {
                    // Version 1 did not keep the lines of a header.
                    let header_lines =
                        own.header_checksum.map_or(opened.header_lines, |_| own.header_lines);
                    self.doubt(index, Why::ReadOtherwise, Some(header_lines + row_lines(own)));
                }
            }
        }
    }

    /// Doubts a log whose previous file was rotated out of the inputs, and may have gained rows that were never
    /// counted.
    fn doubt_unread_rows(&mut self) {
        let (mut grown, mut gone) = (HashMap::new(), HashSet::new());
        for (text, fate) in
            self.texts.iter().zip(&self.fates).filter(|(_, fate)| !fate.is_among_inputs)
        {
            for found in &fate.elsewhere {
                let holder = &text.holders[found.holder];
                let has_grown =
                    holder.identity.as_ref().is_some_and(|own| found.now.size > own.size);
                if has_grown && !holder.is_replaced {
                    grown.insert(path_of(&text.name).to_owned(), found.path.clone());
                }
            }
            let holders =
                text.holders.iter().filter(|own| !own.is_replaced && fate.elsewhere.is_empty());
            gone.extend(
                holders.filter(|own| own.held.is_some()).map(|own| holder_path(own).to_owned()),
            );
        }
        for index in (0..self.files.len()).filter(|_| !grown.is_empty() || !gone.is_empty()) {
            let file = &self.files[index];
            let name = brc_common::hosted::absolute(&file.listed.entry.name);
            let is_emptied = matches!(file.role, Role::Rowless)
                && !file.name.is_rotated()
                && gone.contains(&file.listed.path);
            if is_emptied || (file.is_input() && grown.contains_key(&name)) {
                self.doubt(index, Why::Replaced { now: grown.get(&name).cloned() }, None);
            }
        }
    }

    /// For each new file, the counted text that had its identity or its path.
    fn former_texts(&self) -> HashMap<usize, usize> {
        let (mut by_id, mut by_path) = (HashMap::new(), HashMap::<&Path, _>::new());
        let (new, live_stems) = (self.files_that(File::is_new), self.live_stems());
        let texts = self
            .texts
            .iter()
            .enumerate()
            .filter(|(_, text)| !new.is_empty() && !is_copy_of_version_1(text));
        for (index, text) in texts {
            for holder in text.holders.iter().filter(|holder| !holder.is_replaced) {
                let identity = holder.identity.as_ref().filter(|own| own.born.is_some());
                by_id.extend(identity.map(|identity| (file_id(identity), index)));
                // A name such as `app.log.1` gets a different text at each rotation, so it identifies none.
                let is_numbered = matches!(LogName::of(holder_path(holder)).age, Age::Number(_));
                if !(is_numbered && self.may_have_aged_out(holder, &live_stems)) {
                    by_path.insert(holder_path(holder), index);
                }
            }
        }
        let former = |file: usize| {
            let listed = &self.files[file].listed;
            Some((file, *by_id.get(&listed.id()).or(by_path.get(&*listed.path))?))
        };
        new.into_iter().filter_map(former).collect()
    }

    fn live_stems(&self) -> HashSet<&[u8]> {
        self.files
            .iter()
            .filter(|file| !file.name.is_rotated())
            .map(|file| &file.name.stem[..])
            .collect()
    }

    fn lost_texts(&self, formers: &HashMap<usize, usize>) -> Vec<Lost> {
        let (replaced, live_stems): (HashSet<_>, _) =
            (formers.values().collect(), self.live_stems());
        let is_lost = |&index: &usize| {
            let (fate, text) = (&self.fates[index], &self.texts[index]);
            // A log that is replaced, while its text is in a copy or out of sight, may have been corrected.
            let is_left_to_copies = fate.holder.is_none_or(|file| {
                let file = &self.files[file];
                !file.is_input() || (text.holders.len() > 1 && file.name.is_rotated())
            });
            match replaced.contains(&index) {
                true => is_left_to_copies,
                false => {
                    fate.holder.is_none() && !fate.is_among_inputs && !self.lies_elsewhere(index)
                }
            }
        };
        let lost = |text: usize| {
            let own = &self.texts[text];
            let is_aged = self.fates[text].is_among_inputs
                || own.holders.iter().all(|holder| self.may_have_aged_out(holder, &live_stems));
            Lost { text, is_recent: !own.is_absent, is_aged }
        };
        (0..self.texts.len()).filter(is_lost).map(lost).collect()
    }

    fn doubt_resembling(&mut self, file: usize, found: &[Resemblance], former: Option<usize>) {
        // A text that is still in a copy was cut from its log, which may start with the same banner again.
        let is_telling =
            |own: &&Resemblance| !self.fates[own.text].is_among_inputs || own.last_line.is_some();
        let found: Vec<_> = found.iter().filter(is_telling).collect();
        let Some(first) = found.first() else { return };
        let header_lines = self.files[file].opened().map_or(0, |opened| opened.header_lines);
        let last_line = |own: &&Resemblance| {
            own.last_line
                .or((former == Some(own.text))
                    .then(|| header_lines + row_lines(&self.texts[own.text])))
        };
        let counted_lines =
            found.iter().map(last_line).try_fold(0, |most, line| Some(line?.max(most)));
        let why = match former.filter(|&text| found.iter().all(|own| own.text == text)) {
            Some(text) => match self.path_elsewhere(text) {
                None => Why::Edited,
                now => Why::Replaced { now },
            },
            None => Why::Resembles(shown_name(&self.texts[first.text])),
        };
        self.doubt(file, why, counted_lines);
        let held = if let Verdict::Holds { text, .. } = self.files[file].verdict {
            Some(text)
        } else {
            None
        };
        let texts: HashSet<_> = found.iter().map(|own| own.text).chain(held).collect();
        let most: u64 = texts
            .iter()
            .map(|&text| &self.texts[text])
            .map(|own| own.header_lines + row_lines(own))
            .sum();
        if let Some(doubt) = self.doubts.get_mut(&file) {
            doubt.surplus_lines = doubt.counted_lines.map_or(0, |lines| lines.saturating_sub(most));
        }
        self.resembled.entry(file).or_default().extend(found.iter().map(|own| own.text));
    }

    /// Where the file that had all of a text is now, if it is no input.
    fn path_elsewhere(&self, text: usize) -> Option<PathBuf> {
        let (own, mut elsewhere) = (&self.texts[text], self.fates[text].elsewhere.iter());
        elsewhere
            .find(|found| is_whole_holder(&own.holders[found.holder], own))
            .map(|found| found.path.clone())
    }

    /// A new file has the name or the identity of a text that no input has.
    fn doubt_namesake(&mut self, index: usize, text: usize, allows_replaced: bool) {
        let (file, own) = (&self.files[index], &self.texts[text]);
        let Some(opened) = file.opened() else { return };
        let is_telling = |prefix: &&brc_proto::v1::Prefix| {
            prefix.bytes >= own.header_bytes + TELLING_START_BYTES
        };
        let start = own.start.iter().find(is_telling).or(own.start.last());
        let now = self.path_elsewhere(text);
        if now.is_none() && start.is_some_and(|start| file.start.contains(start)) {
            self.doubt(index, Why::Edited, Some(opened.header_lines + row_lines(own)));
        } else if !allows_replaced {
            let lines = opened.header_lines + row_lines(own);
            self.doubt(index, Why::Replaced { now }, Some(lines));
        }
    }

    /// Doubts a new file that is named like the rotation of a just lost text, but does not hold it. Returns such texts.
    fn doubt_rotated_otherwise(&mut self) -> Vec<usize> {
        let (mut by_stem, mut rotated) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (index, (text, fate)) in self.texts.iter().zip(&self.fates).enumerate() {
            if text.is_absent
                || fate.is_among_inputs
                || fate.holder.is_some()
                || !fate.elsewhere.is_empty()
            {
                continue;
            }
            for holder in
                text.holders.iter().filter(|own| !own.is_replaced && is_whole_holder(own, text))
            {
                let name = LogName::of(holder_path(holder));
                let date = matches!(name.age, Age::Date(_)).then(|| name.age.clone());
                by_stem.entry((name.stem.clone(), date)).or_default().push((index, name));
            }
        }
        for index in self.files_that(|file| file.is_new() && !by_stem.is_empty()) {
            let name = &self.files[index].name;
            // Rotation only renames an older file, unless it packs it.
            let is_rewritten = |earlier: &LogName| {
                name.may_follow(earlier) && (!earlier.is_rotated() || name.is_packed)
            };
            let dates = [None, Some(name.age.clone())];
            let mut namesakes = dates
                .into_iter()
                .filter_map(|date| by_stem.get(&(name.stem.clone(), date)))
                .flatten();
            if let Some(&(text, _)) = namesakes.find(|(_, earlier)| is_rewritten(earlier))
                && !self.doubts.contains_key(&index)
                && self.files[index].listed.stamp.is_some()
            {
                self.doubt(index, Why::RotatedOtherwise(shown_name(&self.texts[text])), None);
                self.resembled.entry(index).or_default().push(text);
                rotated.push(text);
            }
        }
        rotated
    }

    /// `--save` and `--final` count a last line that has no end. If that line has gone on, it is the last counted one.
    fn doubt_lines_that_went_on(&mut self, formers: &HashMap<usize, usize>) -> Result<()> {
        for (&index, &text) in formers {
            let (file, own, mut has_gone_on) = (&self.files[index], &self.texts[text], false);
            if self.doubts.contains_key(&index) && proof::whole(own).is_some() {
                self.reader.walk(
                    &file.listed,
                    Default::default(),
                    &[end_of(own)],
                    |read, next| {
                        has_gone_on = proof::is_same(own, read) && !proof::ends_line(read, next);
                    },
                )?;
            }
            if let Some(opened) = file.opened().filter(|_| has_gone_on) {
                self.doubt(index, Why::Edited, Some(opened.header_lines + row_lines(own) + 1));
            }
        }
        Ok(())
    }

    /// Doubts a new file that starts with a counted text which another file of the same log already holds.
    ///
    /// That happens if a stale `app.log` lies beside a longer `app.log.1`, or if `app.log` was copied and synced anew.
    fn doubt_second_heirs(&mut self) -> Result<()> {
        let mut by_start = HashMap::<_, Vec<_>>::new();
        for (index, (text, fate)) in self.texts.iter().zip(&self.fates).enumerate() {
            if let Some(holder) = fate.holder.filter(|_| text.start.len() > FEW_ROWS) {
                let key = (text.start[FEW_ROWS], first_word(&self.files[holder]).to_vec());
                by_start.entry(key).or_default().push((index, holder));
            }
        }
        for index in self.files_that(|file| file.may_be_known() && file.start.len() > FEW_ROWS) {
            let file = &self.files[index];
            let alike = by_start.get(&(file.start[FEW_ROWS], first_word(file).to_vec()));
            let is_kin = |&&(text, holder): &&(usize, usize)| {
                let own = &self.texts[text];
                proof::starts_as(&file.start, &own.start)
                    && may_come_of(file, &self.files[holder], !was_rotated(own))
            };
            // If many texts start alike, that start is commonplace, so checking a few of them is enough.
            let kin: Vec<_> =
                alike.into_iter().flatten().filter(is_kin).take(WITNESSES).copied().collect();
            for (text, holder) in kin {
                let (file, own) = (&self.files[index], &self.texts[text]);
                let is_witness = |other| ![index, holder].contains(&self.original_of(other));
                if !self.doubts.contains_key(&index)
                    && let Some((all, _)) = self.find_text(&file.listed, own)?
                    && !self.is_commonplace(own, all, is_witness)?
                {
                    let mut lines =
                        file.opened().map(|opened| opened.header_lines + row_lines(own));
                    // This run counts the rest of the holder, so the rows that they share there are counted too.
                    if let Some(opened) = self.files[holder].opened()
                        && let Some(shared) = self.copied_part(holder, index)?
                    {
                        let (all, _) =
                            self.take_stock(holder, opened.blank, Until::Byte(shared.bytes))?;
                        lines = lines.max(Some(all.header_lines + row_lines(&all)));
                    }
                    if self.copied_part(index, holder)?.is_some() {
                        lines = None;
                    }
                    self.doubt(index, Why::StartsAlike(self.files[holder].shown_name()), lines);
                }
            }
        }
        Ok(())
    }

    /// Once a text is found to be split, doubts every smaller new file: the state keeps too few rows from the middle of
    /// a text to rule one out.
    fn doubt_middle_parts(&mut self, text: usize) {
        let own = self.texts[text].clone();
        for index in
            self.files_that(|file| file.is_new() && file.listed.identity.size < end_of(&own))
        {
            let seed = self.files[index].opened().map_or(own.seed, |opened| opened.blank.seed);
            if !self.doubts.contains_key(&index) && !are_of_different_folders(seed, own.seed) {
                self.doubt(index, Why::PerhapsPart(shown_name(&own)), None);
            }
        }
    }

    /// A file that starts with one lost text of version 1 may go on with another, and no rows are kept to show it.
    fn doubt_joins_of_version_1(&mut self) -> Result<()> {
        let goes_on =
            |file: usize| Some((file, self.new_rows(file).filter(|_| self.has_no_writer(file))?));
        let joins: Vec<_> = (0..self.files.len()).filter_map(goes_on).collect();
        for text in (0..self.texts.len()).filter(|_| !joins.is_empty()) {
            let own = &self.texts[text];
            if proof::whole(own).is_some()
                || own.places == 0
                || own.is_absent
                || self.seek_holder(text)?.is_some()
            {
                continue;
            }
            let own = &self.texts[text];
            if let Some((file, _)) =
                joins.iter().find(|(_, rows)| rows.end - rows.start >= proof::row_bytes(own))
            {
                self.doubt(*file, Why::Resembles(shown_name(own)), None);
            }
        }
        Ok(())
    }

    /// Version 1 kept no landmark rows, so its lost texts are matched to new files by their first lines alone.
    fn doubt_by_start_alone(&mut self) -> Result<()> {
        for text in 0..self.texts.len() {
            let own = &self.texts[text];
            if proof::whole(own).is_some() || own.places == 0 || self.fates[text].is_among_inputs {
                continue;
            }
            // A part of a split has only the first rows.
            let alike = self.files_starting_with(own.start.get(FEW_ROWS)).to_vec();
            let is_banner = alike.iter().any(|&file| {
                !self.files[file].is_new() && !matches!(self.files[file].role, Role::Rowless)
            });
            if is_banner || alike.is_empty() || self.seek_holder(text)?.is_some() {
                continue;
            }
            for file in alike {
                if !self.doubts.contains_key(&file) {
                    let (own, opened) = (&self.texts[text], self.files[file].opened());
                    let is_part = self.files[file].extent() < end_of(own);
                    let lines = opened
                        .filter(|_| !is_part)
                        .map(|opened| opened.header_lines + row_lines(own));
                    self.doubt(file, Why::Resembles(shown_name(own)), lines);
                    if is_part {
                        self.doubt_middle_parts(text);
                    }
                }
            }
        }
        Ok(())
    }
}

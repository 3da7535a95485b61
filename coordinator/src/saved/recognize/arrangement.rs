//! Turns the verdicts on files into the texts of the next state, and the parts of the input that are to be read.

use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use brc_common::saved::SavedNote;
use brc_common::{Files, Note, Result};
use brc_proto::v1::{Holder, Text};

use super::claims::Until;
use super::{Lineage, Recognition, Recognized, Role, Verdict, holder_path};
use crate::input::{Bookmark, FileId, file_id, is_object, path_of};
use crate::saved::proof::{self, end_of, row_bytes, row_lines};
use crate::saved::trace::Trace;

/// A text of the next state, with the member of the input that is read into it.
type Slot = (Text, Option<usize>);

/// What the inputs have taken over from the files that once held counted texts.
struct Taken<'a> {
    /// The paths, both real and as given, of the inputs that have rows.
    paths: HashSet<&'a Path>,
    ids: HashMap<FileId<'a>, usize>,
}

impl Recognition<'_> {
    /// Builds the next state's list of texts. Also returns the bookmarks for [`crate::Input::pass_over`].
    ///
    /// Known texts keep their order. A new one comes before the first of them that follows it in the input.
    pub(super) fn arrange(
        mut self,
        claimed: Vec<usize>,
        members: usize,
    ) -> Result<(Recognized, Vec<Option<Bookmark>>)> {
        self.add_checksums()?;
        let mut lineages = HashMap::<Lineage, Vec<usize>>::new();
        for file in self.files_that(|file| file.is_input() && !matches!(file.role, Role::Rowless)) {
            lineages.entry(self.lineage_of(file)).or_default().push(file);
        }
        let taken = self.taken();
        let files_of = |lineage| lineages.get(&lineage).map_or(&[][..], Vec::as_slice);
        let known = (0..self.texts.len())
            .map(|text| self.going_on(text, files_of(Lineage::Counted(text)), &taken));
        let known: Vec<Slot> = known.collect();
        let (mut before, mut new) = (vec![Vec::new(); known.len()], Vec::new());
        for (index, file) in self.files.iter().enumerate() {
            match (file.verdict, file.opened()) {
                (Verdict::New, Some(opened)) => {
                    let mut text = Text { places: 0, ..opened.blank.clone() };
                    let copies =
                        files_of(Lineage::New(index)).iter().filter(|&&copy| copy != index);
                    text.holders.extend(copies.map(|&copy| self.holder(copy)));
                    new.push((text, Some(opened.member)));
                }
                // A copy does not say where in the input its text lies.
                (Verdict::Holds { text, .. }, _)
                    if file.is_input()
                        && self.fates[text].holder.is_none_or(|holder| holder == index) =>
                {
                    before[text].append(&mut new);
                }
                (Verdict::New | Verdict::Holds { .. } | Verdict::CopyOf { .. }, _) => {}
            }
        }

        let (mut read, mut moves) = (vec![None; members], Vec::new());
        let mut trace = Trace { of_member: vec![None; members], ..Trace::default() };
        let known =
            known.into_iter().zip(before).flat_map(|(own, before)| before.into_iter().chain([own]));
        for (mut text, member) in known.chain(new) {
            let cover = &mut trace.cover;
            moves.extend((text.places > 0).then_some((text.first_place, cover.places)));
            if let Some(member) = member {
                let bytes = if row_bytes(&text) == 0 { 0 } else { end_of(&text) };
                read[member] = Some(Bookmark {
                    place: cover.places + text.places,
                    bytes,
                    lines: row_lines(&text),
                });
                trace.of_member[member] = Some(cover.texts.len());
                text.places += 1;
            }
            text.first_place = cover.places;
            cover.places += text.places;
            cover.texts.push(text);
        }
        let files = |indexes: &[usize]| {
            Some(Files {
                first: self.files[*indexes.iter().min()?].shown_name(),
                count: indexes.len() as u64,
            })
        };
        let notes = [
            files(&self.new_copies).map(SavedNote::Copies),
            files(&claimed).map(SavedNote::Claimed),
        ];
        let notes = notes.into_iter().flatten().map(Note::Saved).collect();
        let mut holders = self.fates.iter().filter_map(|fate| fate.holder);
        let has_counted_file = holders.any(|file| self.files[file].opened().is_some());
        Ok((Recognized { trace, moves, notes, has_counted_file }, read))
    }

    /// Upgrades each version 1 text that an input holds, by reading the file for the checksums that version 1 lacked.
    fn add_checksums(&mut self) -> Result<()> {
        let lacking = |file: &super::File| match (file.verdict, file.opened()) {
            (Verdict::Holds { text, .. }, Some(_)) => proof::whole(&self.texts[text]).is_none(),
            _ => false,
        };
        let stocks = self.read_for(&self.files_that(lacking), |&index| {
            let (Verdict::Holds { text, .. }, Some(opened)) =
                (self.files[index].verdict, self.files[index].opened())
            else {
                return Ok(None);
            };
            let own = &self.texts[text];
            let Text { header_lines, first_rows, .. } = opened.blank.clone();
            let blank = Text {
                header_lines,
                first_rows,
                end_hash: 0,
                last_rows: Vec::new(),
                ..own.clone()
            };
            Ok(Some((text, self.take_stock(index, &blank, Until::Byte(end_of(own)))?.0)))
        })?;
        stocks.into_iter().flatten().for_each(|(text, stock)| self.texts[text] = stock);
        Ok(())
    }

    fn taken(&self) -> Taken<'_> {
        let inputs = || self.files.iter().enumerate().filter(|(_, file)| file.is_input());
        let with_rows = inputs()
            .filter(|(_, file)| !matches!(file.role, Role::Rowless) || file.claim.is_some());
        let paths = with_rows.flat_map(|(_, file)| {
            let name = file.opened().map(|opened| path_of(&opened.blank.name));
            [Some(&*file.listed.path), name].into_iter().flatten()
        });
        Taken {
            paths: paths.collect(),
            ids: inputs().map(|(index, file)| (file.listed.id(), index)).collect(),
        }
    }

    /// The next state's entry for a counted text. `files` are the inputs that hold it or are copies of it.
    fn going_on(&self, index: usize, files: &[usize], taken: &Taken) -> Slot {
        let (mut text, fate) = (self.texts[index].clone(), &self.fates[index]);
        let earlier = std::mem::take(&mut text.holders);
        let first =
            fate.holder.filter(|&file| self.files[file].is_input()).or(files.first().copied());
        let others = files.iter().copied().filter(|&file| Some(file) != first);
        text.holders.extend(first.into_iter().chain(others).map(|file| self.holder(file)));
        for (number, mut holder) in earlier.into_iter().enumerate() {
            let elsewhere = fate.elsewhere.iter().find(|found| found.holder == number);
            let input = holder.identity.as_ref().and_then(|own| taken.ids.get(&file_id(own)));
            let may_be_there = elsewhere.is_some()
                || (is_object(holder_path(&holder))
                    && input.is_none()
                    && holder.identity.is_some());
            if !files.is_empty() && !may_be_there {
                continue;
            }
            holder.is_replaced |= taken.paths.contains(holder_path(&holder))
                || taken.paths.contains(path_of(&text.name));
            // A file that was seen to be cut is another file from then on, whatever it grows to.
            if input.is_some() {
                holder.identity = None;
            }
            if let Some(found) = elsewhere {
                let member = holder
                    .identity
                    .iter()
                    .map(|own| path_of(&own.key))
                    .find(|key| *key != Path::new(""));
                holder.path = member
                    .map_or(found.path.clone(), |member| found.path.join(member))
                    .as_os_str()
                    .as_bytes()
                    .into();
            }
            text.holders.push(holder);
        }
        let may_be_object = !fate.was_sought
            && text.holders.iter().any(|own| is_object(holder_path(own)) && own.identity.is_some());
        let is_there = !files.is_empty() || fate.holder.is_some() || !fate.elsewhere.is_empty();
        text.is_absent = !is_there && (text.is_absent || !may_be_object);

        let Some(file) = first.map(|file| &self.files[file]) else { return (text, None) };
        let Some(opened) = file.opened() else { return (text, None) };
        text.name.clone_from(&opened.blank.name);
        let Verdict::Holds { held, has_more, .. } = file.verdict else { return (text, None) };
        if held.bytes >= end_of(&text) {
            let blank = opened.blank;
            (text.seed, text.start, text.first_rows) =
                (blank.seed, blank.start.clone(), blank.first_rows.clone());
        }
        (text, has_more.then_some(opened.member))
    }

    /// What the next state has of an input that is a copy, or that holds a counted text.
    fn holder(&self, index: usize) -> Holder {
        let file = &self.files[index];
        // Nothing is learnt of a file that was not opened, or whose rows the question has no use for.
        let Some(opened) = file.opened() else {
            return self.earlier_holder(index).cloned().unwrap_or_default();
        };
        let (held, has_more) = match file.verdict {
            Verdict::Holds { held, has_more, .. } => (Some(held), has_more),
            Verdict::CopyOf { held, .. } => (Some(held), false),
            Verdict::New => (None, true),
        };
        let (has_no_more, archive_hash) = (!has_more && !opened.is_unfinished, opened.archive_hash);
        Holder { held, has_no_more, archive_hash, ..file.listed.holder() }
    }

    fn earlier_holder(&self, index: usize) -> Option<&Holder> {
        let Lineage::Counted(text) = self.lineage_of(index) else { return None };
        let id = Some(self.files[index].listed.id());
        self.texts[text].holders.iter().find(|own| own.identity.as_ref().map(file_id) == id)
    }
}

//! Makes sure that no text is in two of the states that are merged.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use brc_common::{Error, Misfit, Result};
use brc_proto::saved::Cover;
use brc_proto::v1::{Holder, Identity, Prefix, Text};

use super::cover::shown_name;
use super::landmarks::{Landmark, Search, TELLING_ROWS, is_varied};
use super::proof::{self, end_of, row_bytes, whole};
use super::recognize::may_be_copy;
use crate::input::{
    Listed, LogName, Reader, Whereabouts, are_of_different_folders, file_id, path_of,
};

/// One text of a state.
struct Counted<'a> {
    /// Shards of one input have one number.
    input: usize,
    state: &'a Path,
    text: &'a Text,
    /// Of a state that lacks no shard.
    is_whole: bool,
}

/// Fails if two inputs may have counted the same text. Each piece comes with the number of its input and the name of
/// its state. Files in `new` are not checked, as the user says that no other state has their rows.
pub fn check_apart<'a>(
    pieces: impl Iterator<Item = (usize, &'a Path, &'a Cover)>,
    new: &[PathBuf],
    reader: Reader,
) -> Result<()> {
    let new: Vec<_> = new
        .iter()
        .flat_map(|name| [Some(name.clone()), std::path::absolute(name).ok()])
        .flatten()
        .collect();
    let texts = |(input, state, cover): (usize, &'a Path, &'a Cover)| {
        let is_whole = cover.shards.is_none();
        cover.texts.iter().map(move |text| Counted { input, state, text, is_whole })
    };
    let all: Vec<_> = pieces
        .flat_map(texts)
        .filter(|own| !new.contains(&brc_common::hosted::spelled(&shown_name(own.text)).into()))
        .collect();
    if all.iter().all(|own| own.input == all[0].input) {
        return Ok(());
    }
    let mut by_start = HashMap::<Prefix, Vec<&Counted>>::new();
    for own in &all {
        own.text
            .start
            .last()
            .into_iter()
            .for_each(|&last| by_start.entry(last).or_default().push(own));
    }
    let mut judge = Judge { reader, whereabouts: Whereabouts::new(reader) };
    let twice = |ours: &Counted, theirs: &Counted| {
        let files = [ours.text, theirs.text].map(shown_name);
        Err(Error::misfit(ours.state, Misfit::TextTwice { files, other: theirs.state.into() }))
    };
    let mut by_end = HashMap::<_, Vec<&Counted>>::new();
    for own in all.iter().filter(|own| own.is_whole) {
        // The last rows of a short text are its first too, and those may be a banner.
        let is_late = |rows: &Landmark| !own.text.first_rows.contains(&rows[TELLING_ROWS - 1]);
        let runs = telling_runs(&own.text.last_rows).filter(is_late);
        runs.for_each(|rows| by_end.entry(rows).or_default().push(own));
    }
    for ours in &all {
        let relatives = ours.text.start.iter().filter_map(|prefix| by_start.get(prefix));
        for theirs in relatives.flatten().filter(|theirs| theirs.input != ours.input) {
            if !judge.are_apart(ours, theirs)? {
                return twice(ours, theirs);
            }
        }
        let runs = [&ours.text.first_rows, &ours.text.last_rows]
            .into_iter()
            .flat_map(|rows| telling_runs(rows));
        let mut others = runs.filter_map(|rows| by_end.get(rows)).flatten();
        let may_overlap = |theirs: &&&Counted| {
            theirs.input != ours.input && ours.is_whole && judge.may_overlap(ours.text, theirs.text)
        };
        if let Some(theirs) = others.find(may_overlap) {
            return twice(ours, theirs);
        }
    }
    if let Some([ours, theirs]) = find_overlapping_exports(&all) {
        return twice(ours, theirs);
    }
    judge.find_within_files(&all)?.map_or(Ok(()), |[ours, theirs]| twice(ours, theirs))
}

/// Two texts that had one path in turn, and share rows, as exports of the last 30 days do.
///
/// Rows that a text repeats say nothing, nor do those that both start with, which may be a banner.
fn find_overlapping_exports<'c>(all: &'c [Counted<'c>]) -> Option<[&'c Counted<'c>; 2]> {
    let mut last_with = HashMap::<(&[u8], u64), usize>::new();
    for (index, ours) in all.iter().enumerate().filter(|(_, own)| own.is_whole) {
        let Text { holders, first_rows, last_rows, spread_rows, .. } = ours.text;
        let has_repeats =
            |rows: &&Vec<u64>| HashSet::<_>::from_iter(rows.iter()).len() < rows.len();
        let lists = [first_rows, last_rows, spread_rows];
        let Some(holder) = holders.first().filter(|_| !lists.iter().any(has_repeats)) else {
            continue;
        };
        let mut shared = BTreeMap::<usize, usize>::new();
        for &row in BTreeSet::from_iter(lists.into_iter().flatten()) {
            let Some(other) = last_with.insert((&holder.path, row), index) else { continue };
            let is_banner = first_rows.contains(&row) && all[other].text.first_rows.contains(&row);
            *shared.entry(other).or_default() +=
                usize::from(all[other].input != ours.input && !is_banner);
        }
        if let Some((&other, _)) = shared.iter().find(|&(_, &count)| count >= TELLING_ROWS) {
            return Some([ours, &all[other]]);
        }
    }
    None
}

struct Judge<'a> {
    reader: Reader<'a>,
    whereabouts: Whereabouts<'a>,
}

impl Judge<'_> {
    /// Whether two texts that start alike are proved to be two.
    fn are_apart(&mut self, ours: &Counted, theirs: &Counted) -> Result<bool> {
        let mut texts = [ours.text, theirs.text];
        texts.sort_by_key(|text| end_of(text));
        let [shorter, longer] = texts;
        // One file that starts as it did has grown, or was corrected.
        let is_one_file = pairs(shorter, longer).any(|(one, other)| {
            let ids = [one, other].map(|own| own.identity.as_ref().map(file_id));
            ids[0].is_some()
                && (ids[0] == ids[1] || one.path == other.path && !has_differing_ends(texts))
        });
        if !ours.is_whole || !theirs.is_whole {
            return Ok(false);
        }
        let Some(prefix) = whole(shorter).filter(|_| whole(longer).is_some()) else {
            let are_of_version_1 = texts.iter().all(|text| whole(text).is_none());
            let is_as_long = end_of(shorter) == end_of(longer);
            return Ok(are_of_version_1 && is_as_long && shorter.end_hash != longer.end_hash);
        };
        if is_one_file {
            return Ok(false);
        }
        let is_copy = |(one, other)| may_be_copies(one, other) || may_be_copies(other, one);
        Ok(match proof::starts_with(longer, prefix) {
            Some(false) => true,
            _ if self.is_there(shorter)
                && self.is_there(longer)
                && !pairs(shorter, longer).any(is_copy) =>
            {
                true
            }
            Some(true) => false,
            None => self.file_differs(longer, prefix)?,
        })
    }

    /// Whether two texts that share some rows may come from the same file, as after `cat` or `tail`.
    fn may_overlap(&mut self, one: &Text, other: &Text) -> bool {
        row_bytes(one) != row_bytes(other)
            && !are_of_different_folders(one.seed, other.seed)
            && !(self.is_there(one)
                && self.is_there(other)
                && !pairs(one, other).any(|(ours, theirs)| ours.path == theirs.path))
    }

    /// Finds two texts where one's file is gone or changed, and its last rows appear inside the other, as after `cat`.
    fn find_within_files<'c>(
        &mut self,
        all: &'c [Counted<'c>],
    ) -> Result<Option<[&'c Counted<'c>; 2]>> {
        let (mut kept, mut gone) = (Vec::new(), HashMap::<_, HashMap<Landmark, _>>::new());
        for own in all.iter().filter(|own| own.is_whole) {
            let Some(holder) = own.text.holders.first().filter(|own| own.identity.is_some()) else {
                continue;
            };
            let (folder, was) = (path_of(&holder.path).parent(), holder.identity.as_ref());
            let (first, last) = (&own.text.first_rows, &own.text.last_rows[..]);
            let is_untouched = |(_, now): &(_, Identity)| {
                was.is_some_and(|was| (was.size, was.modified) == (now.size, now.modified))
            };
            let is_as_it_was = self.whereabouts.find(holder).filter(is_untouched).is_some();
            kept.push((own, holder, folder, is_as_it_was));
            if !is_as_it_was
                && is_varied(last)
                && last.len() >= TELLING_ROWS
                && !first.contains(&last[last.len() - 1])
            {
                gone.entry(folder).or_default().insert(last, own);
            }
        }
        for (ours, holder, folder, is_as_it_was) in kept {
            let has_others =
                |gone: &&HashMap<_, &Counted>| gone.values().any(|own| own.input != ours.input);
            let Some(gone) = gone.get(&folder).filter(has_others) else { continue };
            let file = match is_as_it_was {
                true => self.whereabouts.open(holder),
                false => self.file_with(ours.text, holder)?,
            };
            let Some(file) = file else { continue };
            let rows = ours.text.header_bytes..end_of(ours.text);
            let finds = Search::new(gone.keys().copied()).run(
                self.reader,
                &file,
                b'\n',
                rows.clone(),
                rows,
            )?;
            let once = finds
                .found
                .iter()
                .filter(|(_, found)| found.count == 1)
                .map(|(rows, _)| gone[rows]);
            if let Some(theirs) =
                once.filter(|theirs| theirs.input != ours.input).min_by_key(|theirs| theirs.input)
            {
                return Ok(Some([ours, theirs]));
            }
        }
        Ok(None)
    }

    /// The file of a holder, or its archive, if that still starts with the text.
    fn file_with(&mut self, text: &Text, holder: &Holder) -> Result<Option<Listed>> {
        let own = self.whereabouts.open(holder).into_iter();
        for file in own.chain(self.whereabouts.namesakes(holder)) {
            let mut is_same = false;
            self.reader.walk(&file, Prefix::default(), &[end_of(text)], |read, _| {
                is_same = proof::is_same(text, read);
            })?;
            if is_same {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    fn is_there(&mut self, text: &Text) -> bool {
        text.holders.iter().any(|holder| self.whereabouts.find(holder).is_some())
    }

    /// Whether the file of `text` is still there, has that text, and does not start with `prefix`.
    fn file_differs(&mut self, text: &Text, prefix: Prefix) -> Result<bool> {
        for holder in &text.holders {
            let Some(file) = self.whereabouts.open(holder) else { continue };
            let mut found = Vec::new();
            let ends = [prefix.bytes, end_of(text)];
            self.reader
                .walk(&file, Prefix::default(), &ends, |read, _| found.push(read.checksum))?;
            if found.get(1) == Some(&proof::end_hash(text)) {
                return Ok(found[0] != prefix.hash);
            }
        }
        Ok(false)
    }
}

fn telling_runs(rows: &[u64]) -> impl Iterator<Item = Landmark<'_>> {
    rows.windows(TELLING_ROWS).filter(|rows| is_varied(rows))
}

fn pairs<'a>(one: &'a Text, other: &'a Text) -> impl Iterator<Item = (&'a Holder, &'a Holder)> {
    one.holders.iter().flat_map(move |ours| other.holders.iter().map(move |theirs| (ours, theirs)))
}

/// Logs that had one name in turn may share a banner, but hardly their last rows.
fn has_differing_ends([shorter, longer]: [&Text; 2]) -> bool {
    end_of(shorter) != end_of(longer)
        || shorter.last_rows.iter().all(|row| !longer.last_rows.contains(row))
}

fn may_be_copies(copy: &Holder, original: &Holder) -> bool {
    let [ours, theirs] = [copy, original].map(|own| LogName::of(path_of(&own.path)));
    let times = copy.identity.as_ref().zip(original.identity.as_ref());
    ours.is_twin_of(&theirs)
        || (ours.may_follow(&theirs)
            && times.is_none_or(|(copy, original)| may_be_copy(copy, original)))
}

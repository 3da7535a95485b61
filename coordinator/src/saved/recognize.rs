//! Finds the texts that a state covers among today's files, whatever those are named and however they are packed.
//!
//! A file *holds* a text if it has the sample of its start, and that of its end at the same offset.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use brc_common::{Error, Files, Misfit, Note, Passage, Result};
use brc_proto::saved::Cover;
use brc_proto::v1::Text;
use xxhash_rust::xxh64::xxh64;

use super::cover::{end_of, last_prefix, row_bytes, shown_name};
use super::trace::Trace;
use crate::input::{Bookmark, Input, Member, Sample, map_in_parallel};

/// So many texts that the last run still saw are looked for in each new file, in case it is one with a new start.
const LOST_TEXTS_TO_SEEK: usize = 64;
/// Two files may start with so many lines alike by chance.
const FEW_LINES: usize = 3;

pub struct Recognized {
    pub trace: Trace,
    /// For each text of the state, its first place there and its first from now on.
    pub moves: Vec<(u64, u64)>,
    pub notes: Vec<Note>,
}

/// A file that has rows.
struct File<'a> {
    /// Its index among the members.
    member: usize,
    name: &'a Path,
    blank: &'a Text,
    archive_hash: Option<u64>,
    is_local_text: bool,
}

/// A text that a file holds.
#[derive(Clone)]
struct Match {
    index: usize,
    tail: Vec<u8>,
    has_more: bool,
}

/// What comparing a file with the state has shown.
#[derive(Default)]
struct Likeness {
    /// The last is the one to go on from.
    held: Vec<Match>,
    /// A counted text of which it has only the start.
    start_of: Option<usize>,
    /// A counted text whose start is all that it has so far.
    within: Option<usize>,
}

impl Likeness {
    fn is_covered(&self) -> bool {
        self.held.last().is_some_and(|held| !held.has_more)
    }
}

type Sampler<'a> = &'a (dyn Fn(usize, &[u64]) -> Result<Vec<Sample>> + Sync);

struct Comparer<'a> {
    has_objects: bool,
    files: Vec<File<'a>>,
    known: &'a [Text],
    sample: Sampler<'a>,
}

/// Leaves what `known` covers out of the input.
pub fn recognize(input: &mut Input, known: Cover, allows_replaced: bool) -> Result<Recognized> {
    let (mut recognized, read) = {
        let sample = input.sampler();
        let files = input.members().iter().enumerate().filter_map(|(member, own)| {
            let stored = own.stored().filter(|stored| stored.length() > 0)?;
            let blank = own.text.as_deref().filter(|text| !text.start.is_empty())?;
            let (archive_hash, is_local_text) = (stored.archive_hash(), stored.is_plain_file());
            Some(File { member, name: &own.name, blank, archive_hash, is_local_text })
        });
        let mut stored = input.members().iter().filter_map(|member| member.stored());
        let has_objects = stored.any(|own| own.is_object());
        let comparer =
            Comparer { has_objects, files: files.collect(), known: &known.texts, sample: &sample };
        let likenesses = comparer.compare_with_state()?;
        let copies = comparer.find_copies(&likenesses)?;
        comparer.refuse_edits(&likenesses, &copies, allows_replaced)?;
        comparer.arrange(&likenesses, copies, input.members())
    };
    input.pass_over(read);
    recognized.trace.cover.counts = known.counts;
    Ok(recognized)
}

/// Indexes of texts, by the hash of the sample of their start.
fn by_start<'a>(texts: impl Iterator<Item = (usize, &'a Text)>) -> HashMap<u64, Vec<usize>> {
    let mut found = HashMap::<_, Vec<_>>::new();
    for (index, text) in texts {
        last_prefix(text).into_iter().for_each(|hash| found.entry(hash).or_default().push(index));
    }
    found
}

impl Comparer<'_> {
    fn for_each_file<T: Send>(
        &self,
        map: impl Fn(usize, &File) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        map_in_parallel(&self.files, self.has_objects, map)
    }

    fn relatives(file: &File, by_start: &HashMap<u64, Vec<usize>>) -> Vec<usize> {
        let found = file.blank.start.iter().filter_map(|prefix| by_start.get(&prefix.hash));
        found.flatten().copied().collect()
    }

    /// Those of some texts whose ends the file has, from the shortest up.
    fn ends_in<'t>(
        &self,
        file: &File,
        texts: impl Iterator<Item = (usize, &'t Text)>,
    ) -> Result<Vec<Match>> {
        let mut texts: Vec<_> = texts.collect();
        texts
            .sort_by_key(|(_, text)| (end_of(text), text.places > 0, text.name == file.blank.name));
        let mut ends: Vec<u64> = texts.iter().map(|(_, text)| end_of(text)).collect();
        ends.dedup();
        let samples = (self.sample)(file.member, &ends)?;
        let held = |(index, text): (usize, &Text)| {
            let (passage, next) = &samples[ends.binary_search(&end_of(text)).ok()?];
            let tail = last_rows(passage, row_bytes(text));
            // A last line that had no end must not have gone on.
            let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
            let is_closed =
                tail.last().is_some_and(is_line_end) || next.as_ref().is_none_or(is_line_end);
            (passage.bytes == end_of(text)
                && xxh64(tail, file.blank.seed) == text.end_hash
                && is_closed)
                .then(|| Match { index, tail: tail.into(), has_more: next.is_some() })
        };
        Ok(texts.into_iter().filter_map(held).collect())
    }

    fn compare_with_state(&self) -> Result<Vec<Likeness>> {
        let by_start = by_start(self.known.iter().enumerate());
        let mut by_shorter_start = HashMap::<_, Vec<_>>::new();
        for (index, text) in self.known.iter().enumerate().filter(|(_, text)| text.places > 0) {
            for prefix in text.start.iter().rev().skip(1) {
                by_shorter_start.entry(prefix.hash).or_default().push(index);
            }
        }
        self.for_each_file(|_, file| {
            let shared = Self::relatives(file, &by_start);
            let longer = last_prefix(file.blank).and_then(|hash| by_shorter_start.get(&hash));
            let longer = longer.map_or(&[][..], Vec::as_slice);
            let relatives = [&shared, longer].concat();
            let texts = || relatives.iter().map(|&index| (index, &self.known[index]));
            let stored = texts().find(|(_, text)| {
                file.archive_hash.is_some() && text.archive_hash == file.archive_hash
            });
            let held = match stored {
                Some((_, own)) => {
                    let is_alike =
                        |text: &Text| (end_of(text), text.end_hash) == (end_of(own), own.end_hash);
                    let mut alike: Vec<_> = texts().filter(|(_, text)| is_alike(text)).collect();
                    alike.sort_by_key(|(_, text)| (text.places > 0, text.name == file.blank.name));
                    alike
                        .into_iter()
                        .map(|(index, _)| Match { index, tail: Vec::new(), has_more: false })
                        .collect()
                }
                None => self.ends_in(file, texts())?,
            };
            let is_unheld = |index: usize| held.iter().all(|held| held.index != index);
            let start_of =
                shared.into_iter().find(|&index| self.known[index].places > 0 && is_unheld(index));
            let within = longer.first().copied().filter(|_| held.is_empty());
            Ok(Likeness { start_of, within, held })
        })
    }

    /// For each file that the state does not cover and another file holds, all its text.
    fn find_copies(&self, likenesses: &[Likeness]) -> Result<Vec<Option<Text>>> {
        let mut counts = HashMap::<u64, usize>::new();
        let prefixes = self.files.iter().flat_map(|file| &file.blank.start);
        prefixes.for_each(|prefix| *counts.entry(prefix.hash).or_default() += 1);
        let mut wholes = self.for_each_file(|index, file| {
            let has_relatives = last_prefix(file.blank).is_some_and(|hash| counts[&hash] > 1);
            (has_relatives && !likenesses[index].is_covered())
                .then(|| self.measure(file))
                .transpose()
        })?;

        // Of files that are just the same, one stands for all: the first that is not packed.
        let mut order: Vec<usize> = (0..self.files.len()).collect();
        order.sort_by_key(|&index| self.files[index].archive_hash.is_some());
        let (mut seen, mut is_copy) = (HashSet::new(), vec![false; self.files.len()]);
        for (index, whole) in
            order.into_iter().filter_map(|index| Some((index, wholes[index].as_ref()?)))
        {
            is_copy[index] = !seen.insert((last_prefix(whole), end_of(whole), whole.end_hash));
        }
        let texts =
            |index: usize| Some((index, wholes[index].as_ref().filter(|_| !is_copy[index])?));
        let by_start = by_start((0..wholes.len()).filter_map(texts));
        let held = self.for_each_file(|own, file| {
            let others = Self::relatives(file, &by_start).into_iter().filter(|&other| other != own);
            if is_copy[own] { Ok(Vec::new()) } else { self.ends_in(file, others.filter_map(texts)) }
        })?;
        held.iter().flatten().for_each(|held| is_copy[held.index] = true);
        wholes.iter_mut().zip(is_copy).for_each(|(whole, is_copy)| _ = whole.take_if(|_| !is_copy));
        Ok(wholes)
    }

    fn measure(&self, file: &File) -> Result<Text> {
        let (all, _) = (self.sample)(file.member, &[u64::MAX])?.pop().unwrap_or_default();
        let bytes = all.bytes.saturating_sub(file.blank.header_bytes);
        Ok(Text {
            end_hash: xxh64(last_rows(&all, bytes), file.blank.seed),
            read: Some(Passage { bytes, ..Passage::default() }.into()),
            archive_hash: file.archive_hash,
            ..file.blank.clone()
        })
    }

    fn refuse_edits(
        &self,
        likenesses: &[Likeness],
        copies: &[Option<Text>],
        allows_replaced: bool,
    ) -> Result<()> {
        let held: HashSet<_> =
            likenesses.iter().flat_map(|own| &own.held).map(|held| held.index).collect();
        let lost = || {
            self.known
                .iter()
                .enumerate()
                .filter(|(index, text)| text.places > 0 && !held.contains(index))
        };
        let by_name: HashMap<_, _> =
            lost().map(|(index, text)| (&text.name, (index, text))).collect();
        let lately: Vec<_> =
            lost().filter(|(_, text)| !text.is_absent).take(LOST_TEXTS_TO_SEEK).collect();
        let check = |index: usize, file: &File| {
            let refuse = |misfit| Err(Error::misfit(file.name, misfit));
            let edited = |index: usize| refuse(Misfit::Edited(shown_name(&self.known[index])));
            let (likeness, namesake) = (&likenesses[index], by_name.get(&file.blank.name).copied());
            if copies[index].is_some() || likeness.is_covered() {
                return Ok(());
            }
            let from = likeness.held.last().map(|held| &self.known[held.index]);
            // What follows in a copy may be what its original had, and is counted.
            if let Some(index) =
                likeness.start_of.filter(|_| from.is_none_or(|text| text.places == 0))
            {
                return edited(index);
            }
            if let Some(within) = likeness.within {
                let is_cut_short = namesake.is_some_and(|(index, _)| index == within);
                return if is_cut_short && !allows_replaced { edited(within) } else { Ok(()) };
            }
            if let Some(text) = from {
                let is_read_alike = (text.header_bytes, &text.marks)
                    == (file.blank.header_bytes, &file.blank.marks);
                return if is_read_alike { Ok(()) } else { refuse(Misfit::ReadOtherwise) };
            }
            let others = lately.iter().copied().filter(|_| file.is_local_text);
            match self.ends_in(file, others.chain(namesake))?.first() {
                Some(held) => edited(held.index),
                None if namesake.is_some() && !allows_replaced => refuse(Misfit::Replaced),
                None => Ok(()),
            }
        };
        self.for_each_file(check).map(drop)
    }

    /// Returns with it what [`Input::pass_over`] takes.
    ///
    /// Known texts keep their order. A new one comes before the first of them that follows it in the input.
    fn arrange(
        &self,
        likenesses: &[Likeness],
        copies: Vec<Option<Text>>,
        members: &[Member],
    ) -> (Recognized, Vec<Option<Bookmark>>) {
        let names: HashSet<_> = self.files.iter().map(|file| &file.blank.name).collect();
        let absent = |text: &Text| {
            let name = if names.contains(&text.name) { Vec::new() } else { text.name.clone() };
            Text { name, is_absent: true, ..text.clone() }
        };
        // Each text with the member that is read into it.
        let mut known: Vec<_> = self.known.iter().map(|text| (absent(text), None)).collect();
        let (mut before, mut new) = (vec![Vec::new(); known.len()], Vec::new());
        let (mut trace, mut copied, mut notes) = (Trace::default(), Vec::new(), Vec::new());
        for ((file, likeness), copy) in self.files.iter().zip(likenesses).zip(copies) {
            let Some(held) = likeness.held.last().filter(|_| copy.is_none()) else {
                match copy {
                    Some(copy) => {
                        copied.push(file.member);
                        trace.copies.push(copy);
                    }
                    // It is new once it has grown apart.
                    None if likeness.within.is_some() => copied.push(file.member),
                    None => new.push((Text { places: 0, ..file.blank.clone() }, Some(file.member))),
                }
                continue;
            };
            let (text, (old, _)) = (self.going_on(file, held), &known[held.index]);
            let member = held.has_more.then_some(file.member);
            if old.places > 0 && old.is_absent {
                let known_as = &self.known[held.index];
                if held.has_more && known_as.name != text.name && known_as.start.len() <= FEW_LINES
                {
                    let (file, earlier) = (file.name.into(), shown_name(known_as));
                    notes.push(Note::SlightlyAlike { file, earlier });
                }
                before[held.index] = std::mem::take(&mut new);
                known[held.index] = (text, member);
            } else {
                copied.push(file.member);
                match member {
                    Some(_) => new.push((Text { places: 0, ..text }, member)),
                    None => trace.copies.push(text),
                }
            }
        }

        let (mut read, mut moves) = (vec![None; members.len()], Vec::new());
        trace.of_member = vec![None; members.len()];
        let known =
            known.into_iter().zip(before).flat_map(|(own, before)| before.into_iter().chain([own]));
        for (mut text, member) in
            known.chain(new).filter(|(text, member)| text.places > 0 || member.is_some())
        {
            let cover = &mut trace.cover;
            moves.extend((text.places > 0).then_some((text.first_place, cover.places)));
            if let Some(member) = member {
                let (bytes, lines) =
                    text.read.as_ref().map_or((0, 0), |read| (read.bytes, read.lines));
                let end = if bytes == 0 { 0 } else { end_of(&text) };
                read[member] =
                    Some(Bookmark { place: cover.places + text.places, bytes: end, lines });
                trace.of_member[member] = Some(cover.texts.len());
                text.places += 1;
            }
            text.first_place = cover.places;
            cover.places += text.places;
            cover.texts.push(text);
        }
        let first = copied.first().map(|&member| members[member].name.clone());
        notes.extend(first.map(|first| Note::Copies(Files { first, count: copied.len() as u64 })));
        (Recognized { trace, moves, notes }, read)
    }

    /// A known text, as a file that holds it has it.
    fn going_on(&self, file: &File, held: &Match) -> Text {
        let mut text = self.known[held.index].clone();
        (text.name, text.is_absent) = (file.blank.name.clone(), false);
        if held.has_more {
            text.start.clone_from(&file.blank.start);
            text.read.iter_mut().for_each(|read| read.tail.clone_from(&held.tail));
        } else {
            text.archive_hash = file.archive_hash.or(text.archive_hash);
        }
        text
    }
}

/// The tail of a text that has so many bytes after its header, without any of that.
fn last_rows(text: &Passage, row_bytes: u64) -> &[u8] {
    &text.tail[text.tail.len() - row_bytes.min(1024).min(text.tail.len() as u64) as usize..]
}

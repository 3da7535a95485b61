//! Finds the file that a text went to, once its own file is gone or cut: packed, synced, or copied and truncated.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use brc_common::Result;
use brc_common::saved::{Doubt, Why};
use brc_proto::v1::{Holder, Prefix, Text};

use super::{File, Lineage, Recognition, holder_path, is_whole_holder};
use crate::input::{Age, LogName, file_id};
use crate::saved::cover::shown_name;
use crate::saved::proof::{self, end_of, row_lines};

/// Two files may start with so many rows alike by chance.
pub const FEW_ROWS: usize = 3;
/// If many texts are identical, a file is paired with only this many: those whose names sort nearest to its own.
const MOST_PAIRS: usize = 32;

/// How a file that holds a text is related to the file that had it. The likeliest successors come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kinship {
    /// At the same path, and with a time that was carried over from elsewhere, as `rsync -t` does.
    Synced,
    Rotated,
    /// As with logrotate's `olddir`.
    RotatedElsewhere,
    SamePath,
    Unrelated,
    /// A part of the same log that rotation cannot have made of it, such as a later day's.
    OtherPart,
}

/// `has_own_log` if the live log that the file is named after lies beside it.
fn kinship(file: &File, holder: &Holder, has_own_log: bool) -> Kinship {
    let (earlier, now) = (LogName::of(holder_path(holder)), &file.listed.identity);
    let is_same_path = holder_path(holder) == file.listed.path && !holder.is_replaced;
    let is_carried_over = now.born.is_some_and(|born| now.modified < born)
        || holder.identity.as_ref().is_some_and(|own| own.modified == now.modified);
    let is_same_folder = earlier.folder == file.name.folder;
    let may_follow = file.name.may_follow(&earlier) && !holder.is_replaced;
    // Version 1 cannot tell a new file at the old path from the old one.
    if is_same_path && (holder.held.is_none() || (is_carried_over && !file.name.is_packed)) {
        Kinship::Synced
    } else if may_follow && is_same_folder {
        Kinship::Rotated
    } else if may_follow && !earlier.is_rotated() && !has_own_log {
        Kinship::RotatedElsewhere
    } else if is_same_path {
        Kinship::SamePath
    } else if earlier.stem == file.name.stem && (is_same_folder || earlier.age != file.name.age) {
        Kinship::OtherPart
    } else {
        Kinship::Unrelated
    }
}

/// A new file that holds a text.
struct Pair {
    kinship: Kinship,
    file: usize,
    text: usize,
    held: Prefix,
    has_more: bool,
}

/// The texts that no input is known to have all of, by what a file must have to hold them.
#[derive(Default)]
struct Orphans {
    /// The lengths of the texts, keyed by the last hash of their first lines.
    ends: HashMap<Prefix, BTreeSet<u64>>,
    /// The texts, keyed by that hash and by their length and end hash. Each list is in the order of [`name_key`].
    texts: HashMap<(Prefix, Prefix), Vec<(NameKey, usize)>>,
}

type NameKey = (Vec<u8>, Option<std::ffi::OsString>, Age);

fn name_key(name: LogName) -> NameKey {
    (name.stem, name.folder.file_name().map(Into::into), name.age)
}

impl Recognition<'_> {
    pub(super) fn match_successors(&mut self) -> Result<()> {
        let (orphans, new) = (self.orphans(), self.files_that(File::may_be_known));
        let live = self.files.iter().map(|file| &file.name).filter(|name| !name.is_rotated());
        let live: HashSet<_> = live.map(|name| (&name.folder, &name.stem)).collect();
        let pairs = self.read_for(&new, |&file| {
            let LogName { folder, stem, .. } = &self.files[file].name;
            self.pairs_of(file, &orphans, live.contains(&(folder, stem)))
        })?;
        let mut pairs: Vec<Pair> = pairs.into_iter().flatten().collect();
        pairs.sort_by_key(|pair| {
            let text = &self.texts[pair.text];
            // Of several rotated files, the oldest comes first. Its name has the highest number, or the first date.
            let number =
                if let Age::Number(number) = self.files[pair.file].name.age { number } else { 0 };
            (pair.kinship, text.is_absent, pair.has_more, Reverse(end_of(text)), Reverse(number))
        });
        for pair in pairs {
            // Two files that are on the disk together are two, unless they turn out to be copies.
            if !self.files[pair.file].is_new() {
                continue;
            }
            let Some(holder) = self.seek_holder(pair.text)? else {
                self.judge(pair)?;
                continue;
            };
            // The counted file may live on in another folder, as in a snapshot of hard links, and its log go on here.
            let (file, holder) = (&self.files[pair.file], &self.files[holder]);
            if !holder.is_input() && holder.name.folder != file.name.folder {
                match pair.kinship {
                    Kinship::Rotated => self.judge(pair)?,
                    Kinship::Synced | Kinship::SamePath if file.name.is_rotated() => {
                        self.doubt_pair(&pair)
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn orphans(&self) -> Orphans {
        let mut orphans = Orphans::default();
        for (index, text) in self.texts.iter().enumerate() {
            let is_held = self.fates[index].holder.is_some_and(|file| self.files[file].is_input());
            let Some(&start) = text.start.last().filter(|_| !is_held) else {
                continue;
            };
            let end = Prefix { bytes: end_of(text), hash: proof::end_hash(text) };
            let name = text.holders.first().map_or("".as_ref(), holder_path);
            orphans.ends.entry(start).or_default().insert(end.bytes);
            orphans
                .texts
                .entry((start, end))
                .or_default()
                .push((name_key(LogName::of(name)), index));
        }
        orphans.texts.values_mut().for_each(|texts| texts.sort());
        orphans
    }

    /// One pass over a file finds all the texts that it holds, however many share its start.
    fn pairs_of(&self, index: usize, orphans: &Orphans, has_own_log: bool) -> Result<Vec<Pair>> {
        let (file, mut pairs) = (&self.files[index], Vec::new());
        let Some(blank) = file.opened().map(|opened| opened.blank) else { return Ok(pairs) };
        let starts: Vec<_> =
            file.start.iter().filter(|start| orphans.ends.contains_key(start)).collect();
        // An earlier run may have counted a last line that this one would leave to wait.
        let most = if file.extent() == u64::MAX {
            u64::MAX
        } else {
            file.listed.identity.size.max(file.extent())
        };
        let ends: BTreeSet<u64> =
            starts.iter().flat_map(|start| orphans.ends[start].range(..=most)).copied().collect();
        let (ends, key) = (Vec::from_iter(ends), name_key(file.name.clone()));
        self.reader.walk(&file.listed, Prefix::default(), &ends, |read, next| {
            if !proof::ends_line(read, next) {
                return;
            }
            let (held, has_more) = (
                Prefix { bytes: read.bytes, hash: read.checksum },
                file.has_more(read.bytes, next),
            );
            let sample =
                proof::end_sample(read, read.bytes.saturating_sub(blank.header_bytes), blank.seed);
            let keys = starts
                .iter()
                .flat_map(|&&start| [(start, held), (start, Prefix { hash: sample, ..held })]);
            for texts in keys.filter_map(|key| orphans.texts.get(&key)) {
                let first =
                    texts.partition_point(|(own, _)| *own < key).saturating_sub(MOST_PAIRS / 2);
                for &(_, text) in texts[first..].iter().take(MOST_PAIRS) {
                    let own = &self.texts[text];
                    let holders = own.holders.iter().filter(|holder| is_whole_holder(holder, own));
                    let kinship = holders.map(|holder| kinship(file, holder, has_own_log)).min();
                    // What follows in a copy may be what its original had, and is counted.
                    let is_grown_copy = has_more && is_copy_of_version_1(own);
                    let kinship = kinship.unwrap_or(Kinship::Unrelated);
                    pairs.extend((!is_grown_copy).then_some(Pair {
                        kinship,
                        file: index,
                        text,
                        held,
                        has_more,
                    }));
                }
            }
        })?;
        Ok(pairs)
    }

    /// Accepts or doubts a pair. The less the file's name relates to the text's, the more distinctive the text must be.
    fn judge(&mut self, pair: Pair) -> Result<()> {
        let Pair { kinship, file, text, held, has_more } = pair;
        let own = &self.texts[text];
        let is_witness =
            |other| matches!(self.lineage_of(other), Lineage::Counted(other) if other != text);
        let is_commonplace = || self.is_commonplace(own, held, is_witness);
        let is_slight = own.start.len() <= FEW_ROWS;
        // Rotation moves a text that the last run saw, never unpacks it, and adds no rows to an older one.
        let was_packed =
            own.holders.first().is_some_and(|own| LogName::of(holder_path(own)).is_packed);
        let is_unpacked = was_packed && was_rotated(own) && !self.files[file].name.is_packed;
        let is_expected = !(own.is_absent || is_unpacked || (has_more && was_rotated(own)));
        let is_proved = match kinship {
            Kinship::Synced => !has_more || proof::whole(own).is_none() || !is_commonplace()?,
            Kinship::Rotated | Kinship::RotatedElsewhere if is_expected => true,
            // A followed log was seen to lose this text. A program that starts again may well write the same.
            Kinship::SamePath if own.is_absent && self.reader.trusts_appends() => false,
            Kinship::Rotated | Kinship::RotatedElsewhere | Kinship::SamePath => !is_commonplace()?,
            Kinship::Unrelated => !is_slight && !is_commonplace()?,
            Kinship::OtherPart if is_slight || is_commonplace()? => return Ok(()),
            Kinship::OtherPart => false,
        };
        if is_proved {
            self.doubts.remove(&file);
            self.assign(file, text, held, has_more);
            self.files[file].is_renamed_freely = kinship == Kinship::Unrelated;
        } else {
            self.doubt_pair(&pair);
        }
        Ok(())
    }

    fn doubt_pair(&mut self, &Pair { file, text, has_more, .. }: &Pair) {
        let own = &self.texts[text];
        let header_lines = self.files[file].opened().map_or(0, |opened| opened.header_lines);
        let doubt = Doubt {
            file: self.files[file].shown_name(),
            why: Why::StartsAlike(shown_name(own)),
            surplus_lines: 0,
            counted_lines: has_more.then(|| header_lines + row_lines(own)),
        };
        self.doubts.entry(file).or_insert(doubt);
        self.resembled.entry(file).or_default().push(text);
    }

    /// Finds rotated or packed files that hold only the start of a counted text.
    ///
    /// Such a copy was packed, or `copytruncate` has dropped the rows that came between its copy and its cut.
    pub(super) fn match_cut_copies(&mut self) -> Result<()> {
        let new = self.files_that(|file| {
            file.may_be_known() && (file.name.is_rotated() || file.name.is_packed)
        });
        let date = |age: &Age| if let Age::Date(date) = age { date.clone() } else { Vec::new() };
        let mut by_name = HashMap::<_, Vec<Source>>::new();
        for (index, text) in
            self.texts.iter().enumerate().filter(|(_, text)| !new.is_empty() && !text.is_absent)
        {
            for holder in &text.holders {
                let name = LogName::of(holder_path(holder));
                let copied = holder.held.filter(|_| !is_whole_holder(holder, text));
                let is_input = holder
                    .identity
                    .as_ref()
                    .is_some_and(|own| self.input_ids.contains(&file_id(own)));
                if copied.map_or(self.fates[index].holder.is_none(), |_| !is_input) {
                    let key = (name.stem.clone(), date(&name.age));
                    by_name.entry(key).or_default().push(Source { text: index, name, copied });
                }
            }
        }
        let found = self.read_for(&new, |&index| {
            let file = &self.files[index];
            let dates = BTreeSet::from([Vec::new(), date(&file.name.age)]);
            let namesakes =
                dates.into_iter().filter_map(|date| by_name.get(&(file.name.stem.clone(), date)));
            let may_be_its = |source: &&Source| {
                source.may_give(&file.name)
                    && proof::starts_as(&self.texts[source.text].start, &file.start)
            };
            let sources: Vec<_> = namesakes.flatten().filter(may_be_its).collect();
            let Some(longest) = sources.iter().map(|own| end_of(&self.texts[own.text])).max()
            else {
                return Ok(None);
            };
            let Some(all) = self.reader.whole_lines(&file.listed, longest)? else {
                return Ok(None);
            };
            let is_proved = |source: &&Source| match (source.copied, &self.texts[source.text]) {
                (Some(copied), _) => copied == all,
                // The file was already compared with the logs that still exist, and a doubt from that comparison
                // stands.
                _ if self.doubts.contains_key(&index) => false,
                (None, text) => {
                    all.bytes < end_of(text) && proof::starts_with(text, all) == Some(true)
                }
            };
            Ok(sources
                .into_iter()
                .find(is_proved)
                .map(|source| (source.text, all, source.copied.is_some())))
        })?;
        for (file, found) in new.into_iter().zip(found) {
            if let Some((text, held, was_known)) = found
                && (was_known || !self.fates[text].is_among_inputs)
            {
                self.doubts.remove(&file);
                self.assign(file, text, held, false);
            }
        }
        Ok(())
    }
}

/// A file that had a counted text or the start of one, and has it no more.
struct Source {
    text: usize,
    name: LogName,
    /// All that it had, if it was a short copy itself.
    copied: Option<Prefix>,
}

impl Source {
    /// Whether a file of this name could be a partial copy of this source.
    fn may_give(&self, name: &LogName) -> bool {
        let is_moved = (&self.name.age, self.name.is_packed) == (&name.age, name.is_packed);
        // Only a file that was still being written to can have had more than its copy.
        let had_writer =
            !self.name.is_rotated() || (!self.name.is_packed && name.is_twin_of(&self.name));
        match self.copied {
            Some(_) => is_moved || name.may_follow(&self.name),
            None => had_writer && name.may_follow(&self.name),
        }
    }
}

/// Version 1 kept a copy as a text of its own, with no rows.
pub fn is_copy_of_version_1(text: &Text) -> bool {
    text.places == 0 && text.header_checksum.is_none()
}

/// Whether the file that was read had a rotated name when the last run saw it.
pub fn was_rotated(text: &Text) -> bool {
    text.holders.first().is_some_and(|holder| LogName::of(holder_path(holder)).is_rotated())
}

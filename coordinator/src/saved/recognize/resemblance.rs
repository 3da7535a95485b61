//! Looks through all new text for rows of the counted texts whose files are gone.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use brc_common::Result;
use brc_proto::v1::Text;

use super::succession::was_rotated;
use super::{Recognition, Verdict, WITNESSES};
use crate::input::are_of_different_folders;
use crate::saved::landmarks::{
    Finds, Landmark, Search, ending, is_periodic, is_varied, landmarks, single_rows,
};
use crate::saved::proof::{row_bytes, row_lines};

/// A plain file is searched by several threads, in parts of this size.
const PART_BYTES: u64 = 4 << 20;
/// How much of another text is searched for a landmark, to learn whether the landmark is common to such logs.
const WITNESS_BYTES: u64 = 4 << 20;
/// Rows that occur more often than this in the new text are too common to be evidence.
const MOST_REPEATS: u64 = 4;

/// The fewest rows, sampled from all over a counted text, that must turn up in a file to rule out chance.
const FEWEST_SPREAD_ROWS: usize = 4;

/// A counted text whose rows may have gone into new text.
#[derive(Clone, Copy)]
pub struct Lost {
    pub text: usize,
    /// The last run still saw this text, so it vanished just as the new text appeared. Less evidence is then enough.
    pub is_recent: bool,
    /// It was a rotated log, and rotation deletes those.
    pub is_aged: bool,
}

/// A new text that has rows of a lost one.
pub struct Resemblance {
    pub text: usize,
    pub file: usize,
    /// The line of the file that the lost text ends with, if it shows.
    pub last_line: Option<u64>,
    /// The file has one end of the lost text, and not the other.
    pub is_part: bool,
}

/// Which landmarks of a lost text show that it is in the new text.
///
/// `count` gives how often a landmark is there, and `tells` whether no other text is known to have it.
fn evidence<'a>(
    text: &'a Text,
    lost: Lost,
    count: impl Fn(Landmark) -> u64,
    tells: impl Fn(Landmark) -> bool,
) -> Vec<Landmark<'a>> {
    let fewest_rows = if lost.is_recent { 1 } else { 4 };
    let shows = |rows: &Landmark| match count(rows) {
        0 => false,
        count if is_varied(rows) => {
            rows.len() >= fewest_rows && count <= MOST_REPEATS && tells(rows)
        }
        // Lines that repeat come in any log, so there must be as many as were lost.
        count if is_periodic(rows) => {
            lost.is_recent && !lost.is_aged && (count + 1) * rows.len() as u64 > row_lines(text)
        }
        _ => lost.is_recent && !lost.is_aged && tells(rows),
    };
    let mut evidence: Vec<_> =
        [&text.first_rows[..], &text.last_rows[..]].into_iter().filter(shows).collect();

    let is_cut_short =
        |rows: &Landmark| lost.is_recent && !lost.is_aged && is_varied(rows) && shows(rows);
    evidence.extend(Some(ending(text)).filter(is_cut_short));

    // Sorting or correcting a file leaves its rows, though not their order.
    let telling: HashSet<_> = single_rows(text).filter(|row| tells(row)).collect();
    let found: Vec<_> = telling.iter().copied().filter(|row| count(row) == 1).collect();
    let are_enough = match lost.is_recent {
        true => found.len() >= 2 && 3 * found.len() >= 2 * telling.len(),
        false => found.len() >= 16 && found.len() == telling.len(),
    };
    evidence.extend(found.into_iter().filter(|_| are_enough));

    // A filter leaves some of its rows, from anywhere in it.
    let spread: HashSet<_> = text.spread_rows.chunks(1).filter(|row| tells(row)).collect();
    let found: Vec<_> = spread.iter().copied().filter(|row| count(row) == 1).collect();
    let are_enough = lost.is_recent && !lost.is_aged && found.len() >= FEWEST_SPREAD_ROWS;
    evidence.extend(found.into_iter().filter(|_| are_enough));
    evidence
}

impl Recognition<'_> {
    pub(super) fn find_resemblances(&self, lost: &[Lost]) -> Result<Vec<Resemblance>> {
        let new: Vec<_> =
            (0..self.files.len()).filter_map(|file| Some((file, self.new_rows(file)?))).collect();
        if lost.is_empty() || new.is_empty() {
            return Ok(Vec::new());
        }
        let search = Search::new(lost.iter().flat_map(|own| landmarks(&self.texts[own.text])));
        let finds = self.search(&search, &new)?;
        let (mut counts, mut places) =
            (HashMap::<Landmark, u64>::new(), HashMap::<_, Vec<_>>::new());
        for (index, finds) in finds.iter().enumerate() {
            for (&landmark, found) in &finds.found {
                *counts.entry(landmark).or_default() += found.count;
                places.entry(landmark).or_default().push(index);
            }
        }
        if counts.is_empty() {
            return Ok(Vec::new());
        }

        // Texts that vanished together may have been concatenated, so rows that they share do not count as common.
        let recent: HashSet<_> =
            lost.iter().filter(|own| own.is_recent).map(|own| own.text).collect();
        let mut owners = HashMap::<Landmark, usize>::new();
        for (_, text) in self.texts.iter().enumerate().filter(|(index, _)| !recent.contains(index))
        {
            landmarks(text)
                .collect::<HashSet<_>>()
                .into_iter()
                .for_each(|own| *owners.entry(own).or_default() += 1);
        }
        let mut resemblances = Vec::new();
        for &own in lost {
            let text = &self.texts[own.text];
            let count = |landmark: Landmark| counts.get(landmark).copied().unwrap_or(0);
            let is_unshared = |landmark: Landmark| {
                owners.get(landmark).copied().unwrap_or(0) <= usize::from(!own.is_recent)
            };
            let has_evidence = !evidence(text, own, count, is_unshared).is_empty();
            let common =
                if has_evidence { self.common_landmarks(own.text)? } else { HashSet::new() };
            let evidence = evidence(text, own, count, |landmark| {
                is_unshared(landmark) && !common.contains(landmark)
            });
            let (first, last) = (&text.first_rows[..], &text.last_rows[..]);
            let mut hit: HashSet<usize> =
                evidence.iter().flat_map(|landmark| &places[landmark]).copied().collect();
            // In a file that no writer appends to, even a banner or a health check probably came from concatenation.
            let may_be_joined = |&&index: &&usize| {
                let (file, rows) = &new[index];
                own.is_recent
                    && rows.end - rows.start >= row_bytes(text)
                    && self.has_no_writer(*file)
            };
            hit.extend(places.get(last).into_iter().flatten().filter(may_be_joined));
            // The last part of a split may have too few of the last rows to show by them alone.
            let last_row = last.last_chunk::<1>().map(|row| &row[..]);
            let last_row = last_row.filter(|row| evidence.contains(&first) && count(row) == 1);
            hit.extend(last_row.and_then(|row| places.get(row)).into_iter().flatten());
            for index in hit {
                let ((file, rows), found) = (&new[index], &finds[index].found);
                let Some(opened) = self.files[*file].opened() else { continue };
                let is_too_short = !is_varied(last)
                    && !is_varied(first)
                    && rows.end - rows.start < row_bytes(text);
                if is_too_short || are_of_different_folders(opened.blank.seed, text.seed) {
                    continue;
                }
                let lines_before = match self.files[*file].verdict {
                    Verdict::Holds { text, .. } => {
                        opened.header_lines + row_lines(&self.texts[text])
                    }
                    Verdict::New | Verdict::CopyOf { .. } => opened.header_lines,
                };
                let end = found
                    .get(last)
                    .or(found.get(ending(text)).filter(|_| is_varied(ending(text))))
                    .or(last_row.and_then(|row| found.get(row)));
                resemblances.push(Resemblance {
                    text: own.text,
                    file: *file,
                    last_line: end.filter(|end| end.count == 1).map(|end| lines_before + end.line),
                    is_part: found.contains_key(first) != found.contains_key(last),
                });
            }
        }
        Ok(resemblances)
    }

    /// Whether a file goes on after a counted text, though it is not the log that the text was written to.
    pub(super) fn has_no_writer(&self, file: usize) -> bool {
        let file = &self.files[file];
        matches!(file.verdict, Verdict::Holds { text, .. } if file.is_renamed_freely || was_rotated(&self.texts[text]))
    }

    /// The bytes of a file that this run would read.
    pub(super) fn new_rows(&self, index: usize) -> Option<Range<u64>> {
        let file = &self.files[index];
        match file.verdict {
            Verdict::New => Some(file.opened()?.blank.header_bytes..file.extent()),
            Verdict::Holds { held, has_more, .. } => has_more.then(|| held.bytes..file.extent()),
            Verdict::CopyOf { .. } => None,
        }
    }

    /// What is found in some bytes of each of some files.
    fn search<'s>(
        &self,
        search: &Search<'s>,
        files: &[(usize, Range<u64>)],
    ) -> Result<Vec<Finds<'s>>> {
        let mut parts = Vec::new();
        for (index, (file, rows)) in files.iter().enumerate() {
            let step = if self.files[*file].extent() == u64::MAX { u64::MAX } else { PART_BYTES };
            let starts = rows.clone().step_by(step as usize);
            parts.extend(
                starts.map(|start| (index, start..start.saturating_add(step).min(rows.end))),
            );
        }
        let found = self.read_for(&parts, |(index, part)| {
            let (file, rows) = (&self.files[files[*index].0], files[*index].1.clone());
            let line_end = file.opened().map_or(b'\n', |opened| opened.line_end);
            search.run(self.reader, &file.listed, line_end, rows, part.clone())
        })?;
        let mut finds: Vec<Finds> = files.iter().map(|_| Finds::default()).collect();
        parts.iter().zip(found).for_each(|((index, _), found)| finds[*index].append(found));
        Ok(finds)
    }

    /// The landmarks of a text that other counted texts have too, as they do a banner or a health check.
    fn common_landmarks(&self, index: usize) -> Result<HashSet<Landmark<'_>>> {
        let text = &self.texts[index];
        let counted = |file: usize| match self.files[file].verdict {
            Verdict::Holds { text, held, .. } if text != index => {
                Some((file, 0..held.bytes.min(WITNESS_BYTES)))
            }
            Verdict::Holds { .. } | Verdict::New | Verdict::CopyOf { .. } => None,
        };
        // Those that start most like it come first.
        let alike = text
            .start
            .iter()
            .rev()
            .flat_map(|prefix| self.files_starting_with(Some(prefix)).iter().copied());
        let mut seen = HashSet::new();
        let witnesses =
            alike.chain(0..self.files.len()).filter(|&file| seen.insert(file)).filter_map(counted);
        let finds = self.search(
            &Search::new(landmarks(text)),
            &witnesses.take(WITNESSES).collect::<Vec<_>>(),
        )?;
        Ok(finds.into_iter().flat_map(|finds| finds.found.into_keys()).collect())
    }
}

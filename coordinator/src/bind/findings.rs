//! What was found in all files together. Nothing here depends on the order in which they were sniffed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use brc_common::grammar::Grammar;
use brc_common::question::{Found, Question, Selection};
use brc_common::text::spelling::fold_case;
use brc_common::time::TimeFormat;
use brc_common::{Disagreement, Error, Guess, Note, Problem, Result};
use brc_engine::format::sniff::{ColumnEvidence, Evidence, Reading, Sniffed, TimeEvidence};

use super::shared::{File, Shared};

#[derive(Default)]
pub struct Findings {
    /// By topic.
    guesses: BTreeMap<u8, Shared<Guess>>,
    /// By header, which may be empty.
    selections: HashMap<Vec<String>, Shared<Selection>>,
    /// By place.
    columns: Vec<ColumnEvidence>,
    /// How the first table is read.
    first_table: Option<Shared<Note>>,
    /// Some of the columns that the logs have, if there are any logs.
    pub names: Option<BTreeSet<String>>,
    /// The column names of each log, in order of appearance. The key is the file's index.
    listed: BTreeMap<usize, Vec<String>>,
}

impl Findings {
    pub fn add(
        &mut self,
        place: File,
        Sniffed { reading, header, selection, guesses, evidence, names, header_line, .. }: Sniffed,
    ) -> Reading {
        self.add_evidence(evidence);
        if let Some(names) = names {
            self.listed.extend((!names.is_empty()).then(|| (place.0, names.clone())));
            self.names.get_or_insert_default().extend(names);
        }
        let is_first = self.first_table.as_ref().is_none_or(|first| place.0 < first.index);
        if let Some(layout) =
            reading.layout.as_ref().filter(|own| is_first && own.grammar == Grammar::Table)
        {
            let (file, layout, skipped_lines) =
                (place.1.into(), layout.clone().into(), reading.skipped_lines);
            let note = Note::Reading { file, layout, header_line, skipped_lines };
            self.first_table = Some(Shared::join(None, place, note));
        }
        if reading.layout.is_some() {
            let shared = Shared::join(self.selections.remove(&header), place, selection);
            self.selections.insert(header, shared);
        }
        for (index, guess) in guesses.iter().enumerate() {
            if guesses[..index].iter().any(|earlier| earlier.topic() == guess.topic()) {
                continue;
            }
            Shared::enter(&mut self.guesses, guess.topic(), place, guess.clone());
        }
        reading
    }

    /// The top-level column names of the logs, in order of appearance. `http.status` is left out if `http` is there.
    pub fn members(&self) -> Vec<String> {
        let is_inner = |name: &&String| {
            let mut ends = name.match_indices(['.', '[']).map(|(end, _)| end);
            ends.any(|end| self.names.as_ref().is_some_and(|all| all.contains(&name[..end])))
        };
        self.listed.values().flatten().filter(|name| !is_inner(name)).cloned().collect()
    }

    pub fn add_evidence(&mut self, Evidence { columns }: Evidence) {
        self.columns.resize(self.columns.len().max(columns.len()), ColumnEvidence::default());
        self.columns.iter_mut().zip(columns).for_each(|(all, own)| *all += own);
    }

    /// The one format in which a question that wants all columns reads their times.
    pub fn common_time_format(&self, question: &Question, notes: &mut Vec<Note>) -> TimeFormat {
        question.time_format.clone().unwrap_or_else(|| {
            let mut all = TimeEvidence::default();
            self.columns.iter().for_each(|column| all += column.times);
            notes.extend(
                (question.wants_all && all.needs_order()).then(|| Note::DayOrder(all.order())),
            );
            TimeFormat::Usual(all.order())
        })
    }

    /// Makes sure that the files agree on the question's columns, and decides once for the run what each holds.
    pub fn settle(mut self, question: &Question, notes: &mut Vec<Note>) -> Result<Found> {
        notes.extend(
            self.guesses.values().map(|shared| Note::Guess(shared.files(), shared.value.clone())),
        );
        if question.wants_all {
            notes.extend(self.first_table.map(|first| first.value));
            return Ok(Found::default());
        }
        let (header, selection) = match self.agreed_selection()? {
            Some((header, first)) => (header.to_vec(), first.value.clone()),
            None => (Vec::new(), question.select_as_asked()),
        };
        self.columns.resize(selection.columns().count(), ColumnEvidence::default());
        let sampled =
            self.columns.iter().map(|own| own.decide(question.time_format.as_ref())).collect();
        let header = header.into_iter().chain(self.names.into_iter().flatten()).collect();
        Ok(Found { selection, sampled, header })
    }

    /// The header and the selected columns of the first file with a header. Fails if another file disagrees.
    fn agreed_selection(&self) -> Result<Option<(&[String], &Shared<Selection>)>> {
        let mut selections: Vec<_> = self.selections.iter().collect();
        selections.sort_by_key(|(header, shared)| (header.is_empty(), shared.index));
        let Some(&(first_header, first)) = selections.first() else { return Ok(None) };
        for &(header, other) in &selections[1..] {
            let disagree = |on| {
                Err(Error::in_file(
                    &first.name,
                    Problem::FilesDisagree { other: other.name.clone(), on },
                ))
            };
            if !first.value.asks_as(&other.value) {
                return disagree(Disagreement::Names);
            }
            let names = first.value.columns().zip(other.value.columns());
            if let Some(column) =
                moved_column(names.map(|(ours, theirs)| (&*ours.name, &*theirs.name)), header)
            {
                return disagree(Disagreement::Place(column.into()));
            }
        }
        Ok(Some((first_header, first)))
    }
}

/// Finds a column that was selected by number, but that a later file with this `header` has at another position.
///
/// `names` has each column's name in the first file and in the later one.
pub fn moved_column<'a>(
    mut names: impl Iterator<Item = (&'a str, &'a str)>,
    header: &[String],
) -> Option<&'a str> {
    let is_moved = |(ours, theirs): &(&str, &str)| {
        let ours = fold_case(ours);
        ours != fold_case(theirs) && header.iter().any(|name| fold_case(name.trim()) == ours)
    };
    names.find(is_moved).map(|(ours, _)| ours)
}

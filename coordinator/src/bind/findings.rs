//! What was found in all files together. Nothing here depends on the order in which they were sniffed.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use brc_common::plan::Plan;
use brc_common::question::{Question, Selection};
use brc_common::text::spelling::fold_case;
use brc_common::{Column, Disagreement, Error, Files, Guess, Note, NumberFormat, Problem, Result};
use brc_engine::format::sniff::{Reading, Sniffed};

/// A file's place in the input, and its name.
type Place<'a> = (usize, &'a Path);

/// Something that some files have in common, as the first of them has it.
struct Shared<T> {
    index: usize,
    name: PathBuf,
    count: u64,
    value: T,
}

impl<T> Shared<T> {
    fn join(known: Option<Self>, (index, name): Place, value: T) -> Self {
        let count = known.as_ref().map_or(0, |known| known.count) + 1;
        match known {
            Some(known) if known.index < index => Self { count, ..known },
            _ => Self { index, name: name.into(), count, value },
        }
    }

    fn files(&self) -> Files {
        Files { first: self.name.clone(), count: self.count }
    }
}

#[derive(Default)]
pub struct Findings {
    /// By topic.
    guesses: BTreeMap<u8, Shared<Guess>>,
    /// By header, which may be empty.
    selections: HashMap<Vec<String>, Shared<Selection>>,
    /// By filter.
    numbers_as_text: HashMap<usize, Shared<()>>,
}

impl Findings {
    pub fn add(
        &mut self,
        place: Place,
        Sniffed { reading, header, selection, guesses, numbers_as_text }: Sniffed,
    ) -> Reading {
        if reading.layout.is_some() {
            let shared = Shared::join(self.selections.remove(&header), place, selection);
            self.selections.insert(header, shared);
        }
        for guess in guesses {
            let shared = Shared::join(self.guesses.remove(&guess.topic()), place, guess);
            self.guesses.insert(shared.value.topic(), shared);
        }
        for filter in numbers_as_text {
            let shared = Shared::join(self.numbers_as_text.remove(&filter), place, ());
            self.numbers_as_text.insert(filter, shared);
        }
        reading
    }

    /// Decides once for the run what the question means. `numbers` is how they are written where nothing is detected.
    pub fn settle(
        mut self,
        question: &Question,
        mut numbers: NumberFormat,
        notes: &mut Vec<Note>,
    ) -> Result<Plan> {
        if self.guesses.contains_key(&Guess::DecimalComma.topic()) {
            numbers.decimal_comma = true;
        } else {
            self.guesses.remove(&Guess::DecimalPoint.topic());
        }
        notes.extend(
            self.guesses.values().map(|shared| Note::Guess(shared.files(), shared.value.clone())),
        );
        let Some(first) = self.agreed_selection()? else {
            return Ok(question.plan(&question.select_as_asked(), &numbers));
        };
        notes.extend(self.doubt_filters(first, question, &numbers)?);
        Ok(question.plan(&first.value, &numbers))
    }

    /// That of the first file with a header, once the others are shown to agree with it.
    fn agreed_selection(&self) -> Result<Option<&Shared<Selection>>> {
        let mut selections: Vec<_> = self.selections.iter().collect();
        selections.sort_by_key(|(header, shared)| (header.is_empty(), shared.index));
        let Some(&(_, first)) = selections.first() else { return Ok(None) };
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
            let is_moved = |(ours, theirs): &(&Column, &Column)| {
                let ours = fold_case(&ours.name);
                ours != fold_case(&theirs.name)
                    && header.iter().any(|name| fold_case(name.trim()) == ours)
            };
            if let Some((column, _)) =
                first.value.columns().zip(other.value.columns()).find(is_moved)
            {
                return disagree(Disagreement::Place(column.name.clone()));
            }
        }
        Ok(Some(first))
    }

    /// Points out the filters that order text, where numbers or times were probably meant.
    fn doubt_filters(
        &self,
        first: &Shared<Selection>,
        question: &Question,
        numbers: &NumberFormat,
    ) -> Result<Vec<Note>> {
        let (Selection { keys, filters, .. }, mut notes) = (&first.value, Vec::new());
        for (index, filter) in
            filters.iter().enumerate().filter(|(_, filter)| filter.orders_text(numbers))
        {
            let (column, operand) = (filter.column.name.clone(), filter.operand.clone());
            if filter
                .number(&NumberFormat { decimal_comma: true, ..NumberFormat::default() })
                .is_some()
            {
                return Err(Error::in_file(&first.name, Problem::CommaInOperand(operand)));
            }
            if question.time_format.is_some()
                && keys.iter().any(|key| key.column == filter.column && key.bucket.is_some())
            {
                notes.push(Note::Guess(first.files(), Guess::TimesAsText(column)));
            } else if let Some(shared) = self.numbers_as_text.get(&index) {
                notes.push(Note::Guess(shared.files(), Guess::NumbersAsText { column, operand }));
            }
        }
        Ok(notes)
    }
}

//! What was found in all files together. Nothing here depends on the order in which they were sniffed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use brc_common::grammar::Grammar;
use brc_common::plan::Plan;
use brc_common::question::{Filter, Question, Sampled, Selection};
use brc_common::text::spelling::fold_case;
use brc_common::time::TimeFormat;
use brc_common::{Column, Disagreement, Error, Files, Guess, Note, NumberFormat, Problem, Result};
use brc_engine::format::sniff::{Evidence, KindEvidence, Reading, Sniffed, TimeEvidence};

use super::{kinds, times};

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
    /// By place.
    times: BTreeMap<usize, TimeEvidence>,
    /// For each column of a statement.
    kinds: Vec<KindEvidence>,
    /// By a place, and the sign that its numbers carry, which is empty if they have none.
    units: BTreeMap<(usize, String), Shared<()>>,
    /// How the first table is read.
    first_table: Option<Shared<Note>>,
    /// Some of the columns that the logs have, if there are any logs.
    pub names: Option<BTreeSet<String>>,
}

impl Findings {
    pub fn add(
        &mut self,
        place: Place,
        Sniffed { reading, header, selection, guesses, evidence, names, header_line }: Sniffed,
    ) -> Reading {
        let Evidence { numbers_as_text, bare_amounts, times, kinds } = evidence;
        self.kinds.resize(self.kinds.len().max(kinds.len()), KindEvidence::default());
        self.kinds.iter_mut().zip(kinds).for_each(|(all, own)| *all += own);
        if let Some(names) = names {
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
        for (place, evidence) in times {
            *self.times.entry(place).or_default() += evidence;
        }
        let signed = guesses.iter().filter_map(|guess| match guess {
            Guess::Unit { place, unit, .. } => Some((*place, unit.clone())),
            _ => None,
        });
        for key in signed.chain(bare_amounts.into_iter().map(|place| (place, String::new()))) {
            let shared = Shared::join(self.units.remove(&key), place, ());
            self.units.insert(key, shared);
        }
        for (index, guess) in guesses.iter().enumerate() {
            if guesses[..index].iter().any(|earlier| earlier.topic() == guess.topic()) {
                continue;
            }
            let guess = guess.clone();
            let shared = Shared::join(self.guesses.remove(&guess.topic()), place, guess);
            self.guesses.insert(shared.value.topic(), shared);
        }
        for filter in numbers_as_text {
            let shared = Shared::join(self.numbers_as_text.remove(&filter), place, ());
            self.numbers_as_text.insert(filter, shared);
        }
        reading
    }

    /// For each column of a statement.
    pub fn sampled(&self, question: &Question) -> Vec<Sampled> {
        let decide = |place| {
            let (kinds, times) = (self.kinds.get(place).cloned(), self.times.get(&place).copied());
            kinds::decide(
                &kinds.unwrap_or_default(),
                &times.unwrap_or_default(),
                question.time_format.as_ref(),
            )
        };
        (0..question.wanted.len()).map(decide).collect()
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
        if let Some(Guess::Thousands(mark)) = self
            .guesses
            .values()
            .map(|shared| &shared.value)
            .find(|guess| matches!(guess, Guess::Thousands(_)))
            && mark.as_bytes() != [numbers.decimal_mark()]
        {
            numbers.thousands = mark.as_bytes().into();
        }
        notes.extend(
            self.guesses.values().map(|shared| Note::Guess(shared.files(), shared.value.clone())),
        );
        if question.wants_all {
            notes.extend(self.first_table.map(|first| first.value));
            let times = times::decide_for_all(self.times.into_values(), question, notes);
            let Question { spelling, zone, .. } = question.clone();
            return Ok(Plan { spelling, zone, ..Plan::default() }.describing(times));
        }
        let Some(first) = self.agreed_selection()? else {
            return Ok(question.plan(&question.select_as_asked(), &numbers));
        };
        self.check_units(&first.value)?;
        let times = times::decide(&self.times, &first.value, question, &numbers)
            .map_err(|problem| Error::in_file(&first.name, problem))?;
        notes.extend(times.guesses.into_iter().map(|guess| Note::Guess(first.files(), guess)));
        notes.extend(self.doubt_filters(first, &times.formats, &numbers)?);
        Ok(question.plan_with_times(&first.value, &numbers, &times.formats))
    }

    /// A column has one currency in all files, and `%` in all or none.
    fn check_units(&self, selection: &Selection) -> Result<()> {
        let counts = |(place, unit): &(usize, String)| {
            !unit.is_empty() || self.units.contains_key(&(*place, "%".into()))
        };
        let units: Vec<_> = self.units.iter().filter(|(key, _)| counts(key)).collect();
        let Some(&[mut earlier, mut later]) =
            units.windows(2).find(|pair| pair[0].0.0 == pair[1].0.0)
        else {
            return Ok(());
        };
        if later.1.index < earlier.1.index {
            std::mem::swap(&mut earlier, &mut later);
        }
        let (((place, ours), here), ((_, theirs), other)) = (later, earlier);
        let column = selection.columns().nth(*place).map(|column| column.name.clone());
        let (column, units) = (column.unwrap_or_default(), [ours.clone(), theirs.clone()]);
        Err(Error::in_file(
            &here.name,
            Problem::UnitsDiffer { column, units, other: other.name.clone() },
        ))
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

    /// Points out the filters that compare text, where numbers were probably meant.
    fn doubt_filters(
        &self,
        first: &Shared<Selection>,
        times: &BTreeMap<usize, TimeFormat>,
        numbers: &NumberFormat,
    ) -> Result<Vec<Note>> {
        let (filters, mut notes) = (&first.value.filters, Vec::new());
        let is_time = |index| times.contains_key(&(first.value.first_tested() + index));
        let is_text = |&(index, filter): &(usize, &Filter)| {
            filter.number(numbers).is_none() && !is_time(index)
        };
        for (index, filter) in filters.iter().enumerate().filter(is_text) {
            let (column, operand) = (filter.column.name.clone(), filter.operand.clone());
            if filter.orders_text(numbers)
                && filter
                    .number(&NumberFormat { decimal_comma: true, ..NumberFormat::default() })
                    .is_some()
            {
                return Err(Error::in_file(&first.name, Problem::CommaInOperand(operand)));
            }
            if let Some(shared) = self.numbers_as_text.get(&index) {
                notes.push(Note::Guess(shared.files(), Guess::NumbersAsText { column, operand }));
            }
        }
        Ok(notes)
    }
}

//! What the samples leave in doubt about single columns. The plan decides whether a doubt matters: `1.200` is ambiguous
//! as a number, but harmless in a column that is read as text.

use std::collections::BTreeMap;

use brc_common::plan::Plan;
use brc_common::{Doubt, Error, Guess, Note, Problem, Result};
use brc_engine::format::sniff::{Dots, Origin, Sniffed, Spelled};
use brc_proto::v1::{Head, HeadColumn};

use super::shared::{File, Shared};

#[derive(Default)]
pub struct Doubts {
    /// By the place of a column in the plan.
    columns: BTreeMap<usize, Column>,
    /// Rows that may belong to the header, with their line number. The key lists the columns where they have words.
    rows: BTreeMap<Vec<usize>, Shared<(u64, Doubt)>>,
}

/// What all files show of one column.
#[derive(Default)]
struct Column {
    name: Option<Shared<String>>,
    /// By topic.
    guesses: BTreeMap<u8, Shared<Guess>>,
    /// The units of its numbers, such as `$` or `%`. The empty string stands for numbers without a unit.
    units: BTreeMap<String, Shared<()>>,
    /// Some file proves a decimal point, and some file a decimal comma.
    has_points: bool,
    has_commas: bool,
    /// Some file has only whole numbers, which raise a doubt about the dots of the others.
    has_whole_numbers: bool,
    /// A cell such as `1.200` in a file that proves neither decimal mark. The key says whether that file raises a doubt
    /// even when read alone.
    open_dots: BTreeMap<bool, Shared<String>>,
    /// A cell such as `1,200`, whose comma may be a decimal mark or a thousands separator.
    open_comma: Option<Shared<String>>,
    origins: BTreeMap<Origin, Shared<()>>,
}

impl Doubts {
    pub fn add(&mut self, file: File, sniffed: &Sniffed) {
        let Some(layout) = &sniffed.reading.layout else { return };
        let named = |columns: &mut BTreeMap<usize, Column>, place: usize| {
            let column = columns.entry(place).or_default();
            column.name =
                Some(Shared::join(column.name.take(), file, layout.places[place].name.clone()));
        };
        for (place, spelled) in sniffed.numbers.iter().enumerate() {
            named(&mut self.columns, place);
            self.columns.entry(place).or_default().add(file, spelled);
        }
        for &(place, origin) in &sniffed.origins {
            named(&mut self.columns, place);
            Shared::enter(&mut self.columns.entry(place).or_default().origins, origin, file, ());
        }
        if let Some(rows) = &sniffed.doubtful_rows {
            let places = rows.places_of_words.clone();
            Shared::enter(&mut self.rows, places, file, (rows.line, rows.doubt.clone()));
        }
    }

    /// Adds the decimal marks that a file proves, though its rows are not read.
    pub fn add_marks(&mut self, sniffed: &Sniffed) {
        for (place, spelled) in sniffed.numbers.iter().enumerate() {
            let column = self.columns.entry(place).or_default();
            column.has_points |= matches!(spelled.dots, Dots::Point);
            column.has_commas |= matches!(spelled.dots, Dots::Comma);
            column.has_whole_numbers |=
                matches!(spelled.dots, Dots::Silent) && spelled.has_bare_amounts;
        }
    }

    /// Adds what a saved state has kept of a file.
    pub(super) fn recall(&mut self, file: File, columns: &[HeadColumn]) {
        for (place, kept) in columns.iter().enumerate() {
            let column = self.columns.entry(place).or_default();
            column.name = Some(Shared::join(column.name.take(), file, kept.name.clone()));
            column.has_points |= kept.has_points;
            column.has_commas |= kept.has_commas;
            kept.unit
                .iter()
                .for_each(|unit| Shared::enter(&mut column.units, unit.clone(), file, ()));
            kept.open_dots
                .iter()
                .for_each(|cell| Shared::enter(&mut column.open_dots, false, file, cell.clone()));
            if let Some(is_of_folder) = kept.is_of_folder {
                let origin = if is_of_folder { Origin::Folder } else { Origin::Rows };
                Shared::enter(&mut column.origins, origin, file, ());
            }
        }
    }

    /// A decimal point that a file of an earlier run has proved holds for today's files too.
    pub(super) fn recall_points(&mut self, heads: &[Head]) {
        for (&place, column) in &mut self.columns {
            column.has_points |= heads
                .iter()
                .any(|head| head.columns.get(place).is_some_and(|kept| kept.has_points));
        }
    }

    /// Refuses a plan whose answer is in doubt. Otherwise returns what was guessed of the numbers that it reads.
    pub fn check(&self, plan: &Plan) -> Result<Vec<Note>> {
        let numbers = plan.number_columns();
        let is_bad_row =
            |places: &[usize]| !plan.melts && places.iter().any(|place| numbers.contains(place));
        let rows = self.rows.iter().filter(|(places, _)| !is_bad_row(places));
        if let Some(first) = rows.map(|(_, rows)| rows).min_by_key(|rows| rows.index) {
            let (line, doubt) = first.value.clone();
            return Err(Error::at(&first.name, line, Problem::Doubt(doubt)));
        }
        let mut told = BTreeMap::new();
        for (&place, column) in &self.columns {
            column.check_origins()?;
            // Other questions treat a cell such as `1,200` as a bad row, but a description would take it for a word.
            if let Some(first) = column.open_comma.as_ref().filter(|_| plan.melts) {
                let doubt = Doubt::Commas { column: column.name(), cell: first.value.clone() };
                return Err(first.error(Problem::Doubt(doubt)));
            }
            if plan.melts || numbers.contains(&place) {
                // Files that are described may have other columns in the same place.
                column.check_dots(!plan.melts)?;
                if !plan.melts {
                    column.check_units()?;
                }
                for (topic, note) in column.notes() {
                    told.entry(topic).or_insert(note);
                }
            }
        }
        Ok(told.into_values().collect())
    }
}

impl Column {
    fn add(&mut self, file: File, spelled: &Spelled) {
        for guess in &spelled.guesses {
            Shared::enter(&mut self.guesses, guess.topic(), file, guess.clone());
        }
        if let Some(unit) = spelled.unit.or(spelled.has_bare_amounts.then_some("")) {
            Shared::enter(&mut self.units, unit.into(), file, ());
        }
        if let Some(cell) = &spelled.open_comma {
            self.open_comma = Some(Shared::join(self.open_comma.take(), file, cell.clone()));
        }
        match &spelled.dots {
            Dots::Silent => {
                self.has_whole_numbers |= spelled.has_bare_amounts || spelled.unit.is_some()
            }
            Dots::Point => self.has_points = true,
            Dots::Comma => self.has_commas = true,
            Dots::Open { cell, is_doubted } => {
                Shared::enter(&mut self.open_dots, *is_doubted, file, cell.clone());
            }
        }
    }

    fn name(&self) -> String {
        self.name.as_ref().map(|name| name.value.clone()).unwrap_or_default()
    }

    /// The notes on what was guessed about this column, each with its topic.
    fn notes(&self) -> impl Iterator<Item = (u8, Note)> {
        let unit = self.units.iter().find(|(unit, _)| !unit.is_empty()).map(|(unit, files)| {
            (files.files(), Guess::Unit { column: self.name(), unit: unit.into() })
        });
        let guesses = self.guesses.values().map(|own| (own.files(), own.value.clone()));
        guesses.chain(unit).map(|(files, guess)| (guess.topic(), Note::Guess(files, guess)))
    }

    /// Refuses a cell such as `1.200` if its meaning is in doubt. A decimal point that one file proves holds for the
    /// others too, unless some file has decimal commas.
    fn check_dots(&self, is_one_column: bool) -> Result<()> {
        let (has_points, has_commas) =
            (is_one_column && self.has_points, is_one_column && self.has_commas);
        let has_whole_numbers = is_one_column && self.has_whole_numbers;
        let open = self.open_dots.iter().filter(|(is_doubted, _)| {
            has_commas || ((**is_doubted || has_whole_numbers) && !has_points)
        });
        let Some(first) = open.map(|(_, cell)| cell).min_by_key(|cell| cell.index) else {
            return Ok(());
        };
        Err(first
            .error(Problem::Doubt(Doubt::Dots { column: self.name(), cell: first.value.clone() })))
    }

    /// A column has one currency in all files, and `%` or `¢` in all or none.
    fn check_units(&self) -> Result<()> {
        let has_fractions = self.units.contains_key("%") || self.units.contains_key("¢");
        let mut units: Vec<_> =
            self.units.iter().filter(|(unit, _)| has_fractions || !unit.is_empty()).collect();
        units.sort_by_key(|(_, files)| files.index);
        let [(theirs, other), (ours, here), ..] = units[..] else { return Ok(()) };
        let (column, units) = (self.name(), [ours.into(), theirs.into()]);
        Err(here.error(Problem::UnitsDiffer { column, units, other: other.name.clone() }))
    }

    /// A filter passes over files by their folders alone, so a folder must mean the same for all of them.
    fn check_origins(&self) -> Result<()> {
        let both = self.origins.get(&Origin::Rows).zip(self.origins.get(&Origin::Folder));
        let Some((own, other)) = both else { return Ok(()) };
        Err(own.error(Problem::Doubt(Doubt::Folder {
            column: self.name(),
            other: other.name.clone(),
        })))
    }
}

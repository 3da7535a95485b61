//! Chooses the separator: the one that splits most rows into the same number of fields.
//!
//! Two may do that equally well, as both `;` and `,` do for `a;1,5`. One of them then wins if it has a merit and the
//! other has none. Otherwise both readings stay open.

use memchr::memchr;

use super::reading::Table;
use super::survey::Survey;
use crate::format::record::Record;
use crate::format::sniff::cells::{is_column_of_numbers, may_be_number};
use crate::format::sniff::hints::SEPARATORS;
use crate::format::sniff::sample::{VOTERS, Vote};

/// A separator that occurs in the head, with the first rows as it splits them.
struct Candidate<'a> {
    separator: u8,
    survey: Survey<'a>,
    vote: Vote,
}

/// Returns a survey for each separator that the head could have, and the readings of the likeliest.
pub fn choose(given: Survey, has_separator: bool) -> (Vec<Survey>, Vec<Table>) {
    if has_separator {
        let readings = given.readings();
        return (vec![given], readings);
    }
    let with = |byte| given.with_separator(byte);
    let is_free = |&byte: &u8| with(byte).sample.dialect.check().is_ok();
    let occurs = |&byte: &u8| memchr(byte, &given.sample.text[given.sample.start..]).is_some();
    let (present, absent): (Vec<u8>, Vec<u8>) =
        SEPARATORS.into_iter().filter(is_free).partition(occurs);
    let among = |voters: usize| -> Vec<Candidate> {
        let candidate = |&separator: &u8| {
            let survey = with(separator);
            let vote = survey.sample.vote_among(survey.below_comments(), voters);
            Candidate { separator, vote, survey }
        };
        present.iter().map(candidate).collect()
    };
    let mut candidates = among(VOTERS);
    // The first rows may all be titles.
    if candidates.iter().all(|own| 2 * own.vote.rows <= VOTERS) {
        candidates = among(given.sample.depth);
    }
    // A separator that never occurs reads each line as one cell.
    let unsplit = absent.first().map(|&byte| with(byte));

    let winners = elect(&candidates);
    let mut readings: Vec<Table> = winners.iter().flat_map(|own| own.survey.readings()).collect();
    let mut surveys: Vec<Survey> = winners.iter().map(|own| own.survey.clone()).collect();
    if let Some(unsplit) = &unsplit {
        match winners.first().map_or(OneColumn::Surely, |best| one_column(best, &readings)) {
            OneColumn::Surely => {
                let blank = is_free(&b' ').then(|| with(b' '));
                readings = of_unsplit_lines(unsplit, blank.as_ref());
                surveys.insert(0, unsplit.clone());
                surveys.extend(blank);
            }
            OneColumn::Perhaps => readings.extend(unsplit.readings()),
            OneColumn::No => {}
        }
    }
    for survey in candidates.into_iter().map(|own| own.survey).chain(unsplit) {
        let separator = survey.sample.dialect.separator;
        if surveys.iter().all(|known| known.sample.dialect.separator != separator) {
            surveys.push(survey);
        }
    }
    if surveys.is_empty() {
        return choose(given, true);
    }
    if readings.is_empty() {
        readings = surveys[0].readings();
    }
    (surveys, readings)
}

/// The candidates that no other candidate beats.
fn elect<'a, 'b>(candidates: &'b [Candidate<'a>]) -> Vec<&'b Candidate<'a>> {
    let most = candidates.iter().map(|own| own.vote.rows).max().unwrap_or(0);
    let best: Vec<_> = candidates.iter().filter(|own| own.vote.rows == most.max(1)).collect();
    // One bad row among `a;1,5` rows must not hand the file to the comma.
    let has_only_decimal_commas = |own: &&Candidate| {
        own.separator != b',' && 2 * own.vote.rows > most && own.holds(b',', is_in_number)
    };
    if let [Candidate { separator: b',', .. }] = best[..]
        && let Some(other) = candidates.iter().find(has_only_decimal_commas)
    {
        return vec![other];
    }
    let beats = |one: &Candidate, other: &Candidate| one.has_merit(other) && !other.has_merit(one);
    let is_beaten =
        |own: &Candidate| best.iter().any(|other| !std::ptr::eq(*other, own) && beats(other, own));
    let unbeaten: Vec<_> = best.iter().copied().filter(|own| !is_beaten(own)).collect();
    if unbeaten.is_empty() { best } else { unbeaten }
}

impl Candidate<'_> {
    /// The first rows that have the usual width.
    fn rows(&self) -> Vec<Record> {
        let sample = &self.survey.sample;
        let rows = sample.rows(self.survey.below_comments()).take(sample.depth);
        let usual = rows.filter(|row| row.width == Some(self.vote.width));
        usual.take(VOTERS).map(|row| sample.fields(&row)).collect()
    }

    fn has_merit(&self, rival: &Self) -> bool {
        // Cells hold commas and semicolons far more often than tabs.
        let is_text = rival.separator != b'\t'
            && (self.separator == b'\t'
                || self.holds(rival.separator, |own, cell, mark| {
                    is_in_number(own, cell, mark) || is_in_prose(cell, mark)
                }));
        is_text || (self.has_numbers() && !rival.has_numbers())
    }

    /// Whether `has_use` explains `mark` in every cell that contains it, as a decimal comma for example.
    fn holds(&self, mark: u8, has_use: impl Fn(&Self, &[u8], u8) -> bool) -> bool {
        let rows = self.rows();
        let mut cells = rows.iter().flat_map(Record::fields).filter(|cell| cell.contains(&mark));
        cells.all(|cell| has_use(self, cell, mark))
    }

    fn has_numbers(&self) -> bool {
        let (rows, numbers) = (self.rows(), &self.survey.sample.dialect.numbers);
        // The first may be a header.
        let rows = &rows[usize::from(rows.len() > 1)..];
        (0..self.vote.width).any(|index| is_column_of_numbers(rows, index, numbers))
    }
}

fn is_in_number(own: &Candidate, cell: &[u8], mark: u8) -> bool {
    let is_inner = cell.first() != Some(&mark) && cell.last() != Some(&mark);
    is_inner && may_be_number(cell, &own.survey.sample.dialect.numbers)
}

/// As in `Smith, J` or `(X11; Linux)`.
fn is_in_prose(cell: &[u8], mark: u8) -> bool {
    memchr::memchr_iter(mark, cell).all(|at| cell.get(at + 1) == Some(&b' '))
}

/// Whether a head is one column, although some separator splits some of its lines.
enum OneColumn {
    Surely,
    Perhaps,
    No,
}

fn one_column(best: &Candidate, readings: &[Table]) -> OneColumn {
    let (sample, hints) = (&best.survey.sample, best.survey.hints);
    if !hints.names.is_empty() {
        return if hints.names.len() == 1 { OneColumn::Surely } else { OneColumn::No };
    }
    let rows: Vec<_> = sample.rows(best.survey.below_comments()).take(VOTERS).collect();
    let starts_unsplit = rows.first().is_some_and(|row| row.width == Some(1));
    let has_decimal_commas = || {
        let is_number =
            |row| may_be_number(sample.text_of(row).trim_ascii(), &sample.dialect.numbers);
        best.separator == b',' && best.vote.width == 2 && rows.iter().skip(1).all(is_number)
    };
    let is_below_titles = readings.first().is_some_and(|table| !table.titles.is_empty());
    let is_mostly_unsplit = 2 * rows.iter().filter(|row| row.width > Some(1)).count() <= rows.len();
    // `a1.0` above `b;1.0` is a row that lacks its separator.
    let is_bad_row = || best.vote.rows + 1 == rows.len() && best.has_numbers();
    if starts_unsplit
        && !is_below_titles
        && ((is_mostly_unsplit && !is_bad_row()) || has_decimal_commas())
    {
        return OneColumn::Surely;
    }
    let has_header = readings.first().is_some_and(|table| table.header.is_some());
    if sample.dialect.numbers.decimal_comma && !has_header && has_decimal_commas() {
        return if best.vote.rows < rows.len() { OneColumn::Surely } else { OneColumn::Perhaps };
    }
    OneColumn::No
}

/// Lines that no usual separator splits are one column, or several with a blank between them.
fn of_unsplit_lines(unsplit: &Survey, blank: Option<&Survey>) -> Vec<Table> {
    let split = blank.map(Survey::readings).unwrap_or_default();
    let is_table = |table: &Table| {
        let data = table.data(&unsplit.sample);
        let fits = |row: &Record| row.fits(&table.layout) || row.field(0).starts_with(b"#");
        table.layout.columns > 1
            && !table.layout.number_columns.is_empty()
            && data.voters(data.start).iter().all(fits)
    };
    let split: Vec<Table> = split.into_iter().filter(is_table).collect();
    // Names above numbers are no accident, nor are several numbers. But `Room 12` may as well be one cell.
    let is_sure = |table: &Table| table.header.is_some() || table.layout.number_columns.len() > 1;
    if split.first().is_some_and(is_sure) {
        split
    } else {
        unsplit.readings().into_iter().chain(split).collect()
    }
}

//! Decides once for the run which columns hold times, and how those are written.

use std::collections::BTreeMap;

use brc_common::question::{Question, Selection};
use brc_common::time::TimeFormat;
use brc_common::{Guess, Note, NumberFormat, Problem};
use brc_engine::format::sniff::TimeEvidence;

/// By place.
#[derive(Default)]
pub struct Times {
    pub formats: BTreeMap<usize, TimeFormat>,
    pub guesses: Vec<Guess>,
}

pub fn decide(
    evidence: &BTreeMap<usize, TimeEvidence>,
    selection: &Selection,
    question: &Question,
    numbers: &NumberFormat,
) -> Result<Times, Problem> {
    let mut times = Times::default();
    for ((place, column), found) in
        selection.columns().enumerate().filter_map(|entry| Some((entry, evidence.get(&entry.0)?)))
    {
        let usual = TimeFormat::Usual(found.order());
        let format = match place
            .checked_sub(selection.first_tested())
            .and_then(|index| selection.filters.get(index))
        {
            None => usual,
            Some(filter) if filter.time().is_none() => {
                if found.is_most(found.in_given_format.max(found.usual))
                    && !found.is_most(found.numbers)
                {
                    times.guesses.push(Guess::TimesAsText(column.name.clone()));
                }
                continue;
            }
            Some(filter) => {
                let is_number = filter.number(numbers).is_some();
                // Beside cells that are no times, dates that are written as the operand is compare rightly as text.
                let suits_text = found.usual < found.cells && found.like_operand == found.usual;
                match &question.time_format {
                    _ if is_number && found.is_most(found.numbers) => continue,
                    Some(given) if found.is_most(found.in_given_format) => given.clone(),
                    // Every row is then checked to hold a time.
                    given if found.cells == 0 && !is_number => given.clone().unwrap_or(usual),
                    _ if found.is_most(found.usual) && !suits_text => {
                        if found.ordered > 0 && found.order().is_none() {
                            return Err(Problem::OpenDayOrder(column.name.clone()));
                        }
                        usual
                    }
                    // Nothing else can be meant to have the format.
                    Some(given)
                        if !is_number && !question.has_bucket() && selection.filters.len() == 1 =>
                    {
                        given.clone()
                    }

                    _ => {
                        let is_doubtful = found.cells > 0
                            && filter.orders_text(numbers)
                            && !found.is_most(found.usual.max(found.numbers));
                        times
                            .guesses
                            .extend(is_doubtful.then(|| Guess::NoKnownTimes(column.name.clone())));
                        continue;
                    }
                }
            }
        };
        if let TimeFormat::Usual(Some(order)) = format
            && question.time_format.as_ref() != Some(&format)
        {
            let guess = Guess::Dates(column.name.clone(), order);
            if !times.guesses.contains(&guess) {
                times.guesses.push(guess);
            }
        }
        times.formats.insert(place, format);
    }
    Ok(times)
}

/// The one format of all columns.
pub fn decide_for_all(
    evidence: impl Iterator<Item = TimeEvidence>,
    question: &Question,
    notes: &mut Vec<Note>,
) -> TimeFormat {
    question.time_format.clone().unwrap_or_else(|| {
        let mut all = TimeEvidence::default();
        evidence.for_each(|own| all += own);
        notes.extend((all.ordered > 0).then(|| Note::DayOrder(all.order())));
        TimeFormat::Usual(all.order())
    })
}

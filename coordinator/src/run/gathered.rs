//! Groups that nothing more is added to, and what is to be said of them.

use brc_common::plan::Plan;
use brc_common::{Note, Problem, Result, Shortfall, Sightings, Tally};

use super::absent::LogNames;
use crate::answer::Answer;
use crate::observer::Observer;
use crate::saved::Held;
use crate::stats::RunStats;

pub struct Gathered {
    pub held: Held,
    /// Of what this run scanned.
    pub stats: RunStats,
    pub notes: Vec<Note>,
    pub names: LogNames,
    /// If the plan melts, the columns that headers and templates name.
    pub(super) described: Option<Vec<String>>,
}

pub struct Outcome {
    pub answer: Answer,
    pub stats: RunStats,
    pub notes: Vec<Note>,
}

impl Gathered {
    /// It must lack no shard.
    pub fn answer(self, observer: &dyn Observer) -> Result<Outcome> {
        let Self { held: Held { plan, pieces }, mut stats, mut notes, names, described } = self;
        let [(cover, groups)] =
            pieces.try_into().or(Err(Problem::Unproved(Shortfall::Statistics)))?;
        let (context, tally) = (groups.context.clone(), cover.counts.tally);
        if !plan.melts && tally.rows + tally.filtered_rows > 0 {
            notes.extend(names.judge(&plan, &cover.counts.sightings.found)?);
        }
        check_guesses(&plan, &cover.counts.sightings)?;
        if tally.rows == 0 && tally.filtered_rows > 0 {
            notes.push(Note::NothingPassed(tally.filtered_rows));
        }
        let answer = Answer::new(&plan, groups, &tally, observer, &mut notes);
        let answer = match described {
            Some(fixed) => {
                answer.and_then(|own| own.into_description(&fixed, &context, &mut notes))
            }
            None => answer,
        };
        observer.phase_ended();
        context.budget.spill_note(0).into_iter().for_each(|note| observer.note(note));
        stats.tally.spilled_bytes =
            stats.tally.spilled_bytes.saturating_add(context.budget.spilled());
        Ok(Outcome { answer: answer?, stats, notes })
    }
}

/// Refuses an answer that has read a column by its sample, where all rows together show another meaning.
pub(super) fn check_guesses(plan: &Plan, sightings: &Sightings) -> Result<()> {
    let Sightings { with_markers, with_words, with_numbers, .. } = sightings;
    for (column, name) in
        plan.columns.iter().enumerate().filter(|(own, _)| with_markers.contains(own))
    {
        if with_words.iter().any(|&own| plan.columns.get(own) == Some(name)) {
            if plan.nulled_by_sample.contains(&column) {
                return Err(Problem::MarkersAmongWords(name.clone()).into());
            }
        } else if with_numbers.contains(&column) {
            return Err(Problem::MarkersAmongNumbers(name.clone()).into());
        }
    }
    Ok(())
}

/// Of the lines that were no rows, or no whole ones.
pub(super) fn notes_of_lines(tally: &Tally) -> impl Iterator<Item = Note> + use<> {
    let counted = [
        (tally.bare_separator_rows, Note::BareSeparators as fn(u64) -> Note),
        (tally.repeated_headings, Note::RepeatedHeadings),
        (tally.comment_lines, Note::CommentLines),
        (tally.footer_lines, Note::FooterLines),
        (tally.short_rows, Note::ShortRows),
    ];
    counted.into_iter().filter(|(count, _)| *count > 0).map(|(count, note)| note(count))
}

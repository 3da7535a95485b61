//! Groups that nothing more is added to, and what is to be said of them.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use brc_common::plan::Plan;
use brc_common::{Note, Problem, RangeSummary, Result, Shortfall, Sightings, Tally};
use brc_proto::v1;

use super::absent::LogNames;
use crate::answer::Answer;
use crate::observer::Observer;
use crate::saved::{FinishedRows, Held};
use crate::state::Budget;
use crate::stats::RunStats;

pub struct Gathered<P = Held> {
    pub held: P,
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

/// What a run has made, which can be saved or become its answer: groups, or the finished rows of parts.
pub trait Product {
    /// `name` is what errors call `out`.
    fn write(&self, label: &v1::Label, out: &mut (dyn Write + Send), name: &Path) -> Result<()>;

    /// It must lack no shard.
    fn facts(&self) -> Facts<'_>;

    fn into_answer(self, observer: &dyn Observer, notes: &mut Vec<Note>) -> Result<Answer>;
}

pub struct Facts<'a> {
    plan: &'a Plan,
    /// Of the whole input.
    counts: &'a RangeSummary,
    budget: Arc<Budget>,
}

impl Product for Held {
    fn write(&self, label: &v1::Label, out: &mut (dyn Write + Send), name: &Path) -> Result<()> {
        self.write_to(label, out, name)
    }

    fn facts(&self) -> Facts<'_> {
        let (cover, groups) = &self.pieces[0];
        Facts { plan: &self.plan, counts: &cover.counts, budget: groups.context.budget.clone() }
    }

    fn into_answer(self, observer: &dyn Observer, notes: &mut Vec<Note>) -> Result<Answer> {
        let [(cover, groups)] =
            self.pieces.try_into().or(Err(Problem::Unproved(Shortfall::Statistics)))?;
        Answer::new(&self.plan, groups, &cover.counts.tally, observer, notes)
    }
}

impl Product for FinishedRows {
    fn write(&self, label: &v1::Label, out: &mut (dyn Write + Send), name: &Path) -> Result<()> {
        self.write_to(label, out, name)
    }

    fn facts(&self) -> Facts<'_> {
        Facts { plan: &self.plan, counts: &self.counts, budget: self.budget.clone() }
    }

    fn into_answer(self, _: &dyn Observer, notes: &mut Vec<Note>) -> Result<Answer> {
        Answer::of_rows(&self.plan, self.runs, &self.finished, notes)
    }
}

impl<P: Product> Gathered<P> {
    pub fn answer(self, observer: &dyn Observer) -> Result<Outcome> {
        let Self { held, mut stats, mut notes, names, described } = self;
        let Facts { plan, counts: RangeSummary { tally, sightings, .. }, budget } = held.facts();
        if !plan.melts && tally.good_rows() > 0 {
            notes.extend(names.judge(plan, &sightings.found)?);
        }
        check_guesses(plan, sightings)?;
        if tally.rows == 0 && tally.filtered_rows > 0 {
            notes.push(Note::NothingPassed(tally.filtered_rows));
        }
        let answer = held.into_answer(observer, &mut notes);
        let answer = match described {
            Some(fixed) => answer.and_then(|own| own.into_description(&fixed, &budget, &mut notes)),
            None => answer,
        };
        observer.phase_ended();
        budget.spill_note(0).into_iter().for_each(|note| observer.note(note));
        stats.tally.spilled_bytes = stats.tally.spilled_bytes.saturating_add(budget.spilled());
        Ok(Outcome { answer: answer?, stats, notes })
    }
}

/// Refuses the answer if the full scan contradicts the sample on whether markers such as `NA` mean `NULL` in a column.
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

/// The notes on lines that were not ordinary rows, such as comments, repeated headers and short rows.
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

//! One job, from an open input to its result.

use std::collections::BTreeSet;
use std::sync::Arc;

use brc_common::plan::Plan;
use brc_common::{Files, Guess, Job, Note, OnError, Result, Task, Tuning};
use brc_engine::format::sniff::ends_with_total;
use brc_source::spill::Allowance;

use crate::answer::{Answer, Rounding};
use crate::cluster::Workers;
use crate::driver::{self, Placement};
use crate::input::Input;
use crate::merge::{BadRowPolicy, Merger};
use crate::observer::Observer;
use crate::state::Context;
use crate::stats::RunStats;

/// Where and how a job runs.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// Names the job in logs, and seeds its hashes.
    pub id: u64,
    pub placement: &'a Placement,
    pub tuning: Tuning,
    /// For each process. Without one, each takes what suits its machine.
    pub memory_limit: Option<u64>,
    pub observer: &'a dyn Observer,
}

pub struct Outcome {
    pub answer: Answer,
    pub stats: RunStats,
    pub notes: Vec<Note>,
}

impl Run<'_> {
    pub fn count_lines(self, input: &mut Input) -> Result<RunStats> {
        let job = self.job(Task::CountLines, OnError::Stop, input);
        driver::run(self.placement, &job, None, input, self.observer, async |_, _| Ok(()))
    }

    pub fn aggregate(
        self,
        plan: Plan,
        input: &mut Input,
        bad_rows: BadRowPolicy,
        rounding: Rounding,
    ) -> Result<Outcome> {
        let plan = Arc::new(plan);
        let job = self.job(Task::Aggregate(plan.clone()), bad_rows.on_error(), input);
        let allowance =
            Allowance { memory: self.own_memory_limit(), folder: self.placement.temp_dir.clone() };
        let context = Arc::new(Context::new(&plan, self.id, &allowance));
        let (mut merger, mut has_spilled) = (Merger::new(context.clone(), bad_rows), false);
        let mut watch_spills = |spilled: u64| {
            if spilled > 0
                && !std::mem::replace(&mut has_spilled, true)
                && let Some(folder) = allowance.folder_in_memory()
            {
                self.observer.note(Note::SpilledToMemory(folder.into()));
            }
        };
        let is_local = matches!(self.placement.workers, Workers::Local(_));
        let mut found_columns = BTreeSet::<usize>::new();
        let mut stats = driver::run(
            self.placement,
            &job,
            Some(context.clone()),
            input,
            self.observer,
            async |input, scanned| {
                found_columns.extend(&scanned.result.summary.found_columns);
                let theirs = scanned.result.summary.tally.spilled_bytes;
                watch_spills(context.budget.spilled().max(if is_local { theirs } else { 0 }));
                merger.merge(input, scanned).await
            },
        )?;

        // The end of a stream is known only now.
        let with_totals = input
            .stream_tails()
            .filter(|(_, layout, tail)| ends_with_total(tail, layout.dialect.line_end));
        let mut notes: Vec<_> = with_totals
            .map(|(name, ..)| Note::Guess(Files { first: name.into(), count: 1 }, Guess::Total))
            .collect();
        let state = merger.finish(&mut notes)?;
        let tally = &stats.tally;
        let counted = [
            (tally.bare_separator_rows, Note::BareSeparators as fn(u64) -> Note),
            (tally.repeated_headings, Note::RepeatedHeadings),
            (tally.comment_lines, Note::CommentLines),
            (tally.footer_lines.saturating_add(input.footer_lines()), Note::FooterLines),
            (tally.short_rows, Note::ShortRows),
        ];
        notes.extend(
            counted.into_iter().filter(|(count, _)| *count > 0).map(|(count, note)| note(count)),
        );
        if let Some(others) =
            input.names_in_logs.as_ref().filter(|_| tally.rows + tally.filtered_rows > 0)
        {
            let places = plan.columns.iter().enumerate();
            let lacking: BTreeSet<_> = places
                .filter(|(place, _)| !found_columns.contains(place))
                .map(|(_, name)| name)
                .collect();
            notes.extend(
                lacking
                    .into_iter()
                    .map(|name| Note::NeverFound { column: name.clone(), others: others.clone() }),
            );
        }
        if stats.tally.rows == 0 && stats.tally.filtered_rows > 0 {
            notes.push(Note::NothingPassed(stats.tally.filtered_rows));
        }
        let answer =
            Answer::new(plan, state, stats.tally.rows, rounding, self.observer, &mut notes);
        self.observer.phase_ended();
        watch_spills(context.budget.spilled());
        stats.tally.spilled_bytes =
            stats.tally.spilled_bytes.saturating_add(context.budget.spilled());
        Ok(Outcome { answer: answer?, stats, notes })
    }

    fn job(self, task: Task, on_error: OnError, input: &Input) -> Job {
        let is_local = matches!(self.placement.workers, Workers::Local(_));
        let memory_limit = if is_local { Some(self.own_memory_limit()) } else { self.memory_limit };
        Job {
            id: self.id,
            task,
            on_error,
            tuning: self.tuning,
            allow_growth: input.allows_growth(),
            memory_limit,
        }
    }

    fn own_memory_limit(self) -> u64 {
        self.memory_limit.unwrap_or_else(brc_source::host::memory::default_limit)
    }
}

//! Merges the results of ranges, which come in the order of the input.

mod bad_rows;

use std::sync::Arc;

use bad_rows::BadRows;
pub use bad_rows::{BadRowPolicy, Rejects};
use brc_common::plan::Plan;
use brc_common::{BadRow, Error, Failure, Note, Problem, Result, Shortfall, Spot};
use brc_engine::aggregate::Schema;
use brc_engine::state::{GROUPS_TO_SHARE, KeyHasher, Partial, State};

use crate::driver::Scanned;
use crate::input::Input;

pub struct Merger<'a> {
    bad_rows: BadRows<'a>,
    state: State,
    memory_limit: u64,
    has_exact_percentiles: bool,
    /// The file that the last range ended in, and the lines of its data up to there.
    position: (usize, u64),
    /// Those of the last range. They wait for the end of the job, when local workers have given their memory back.
    last_partials: Vec<Partial>,
    /// Of the first quoted field that holds whole rows.
    swallowing: Option<Note>,
}

impl<'a> Merger<'a> {
    pub fn new(job_id: u64, plan: &Plan, memory_limit: u64, bad_rows: BadRowPolicy<'a>) -> Self {
        Self {
            bad_rows: BadRows::new(bad_rows),
            state: State::new(&Arc::new(Schema::new(plan)), KeyHasher::new(job_id)),
            memory_limit,
            has_exact_percentiles: plan.has_exact_percentiles(),
            position: (0, 0),
            last_partials: Vec::new(),
            swallowing: None,
        }
    }

    pub async fn merge(
        &mut self,
        input: &Input,
        Scanned { dispatch, result }: Scanned,
    ) -> Result<()> {
        let lines_before = |file: usize| if file == self.position.0 { self.position.1 } else { 0 };
        let locate_spot = |spot: Spot| {
            let file = dispatch.segments[spot.segment].file as usize;
            (
                input.name(file),
                input.skipped_lines(file) + lines_before(file) + spot.lines_before + 1,
            )
        };
        let locate = |row: &BadRow| {
            locate_spot(Spot { segment: row.segment, lines_before: row.lines_before })
        };
        if let (None, Some((file, line))) =
            (&self.swallowing, result.summary.swallowing.map(locate_spot))
        {
            self.swallowing = Some(Note::Swallowing { file: file.into(), line });
        }
        let stops = usize::from(result.summary.stopped);
        let (skipped, stop) = result.bad_rows.split_at(result.bad_rows.len() - stops);
        self.bad_rows.skip(result.summary.tally.bad_rows - stops as u64, skipped, locate)?;
        if let [row] = stop {
            let (file, line) = locate(row);
            let index = dispatch.segments[row.segment].file as usize;
            let is_first = input.has_header(index) && line == input.skipped_lines(index) + 1;
            let problem = if is_first { Problem::BadFirstRow } else { Problem::BadRow };
            return Err(Error::at(file, line, problem(row.message.clone())));
        }
        if let Some(file) = dispatch.segments.last().map(|segment| segment.file as usize) {
            self.position = (file, lines_before(file) + result.summary.last_segment_lines);
        }

        let partials = result.partials;
        if partials.iter().map(Partial::groups).sum::<usize>() < GROUPS_TO_SHARE {
            self.state.merge(partials);
        } else if input.is_complete() && dispatch.range.end == input.length() {
            self.last_partials.extend(partials);
        } else {
            // The connections are served meanwhile.
            let mut state = self.state.take();
            let merged = tokio::task::spawn_blocking(move || {
                state.merge(partials);
                state
            });
            self.state = merged.await.or(Err(Problem::Unproved(Shortfall::Statistics)))?;
        }
        self.check_memory()
    }

    fn check_memory(&self) -> Result<()> {
        if self.state.bytes() <= self.memory_limit {
            Ok(())
        } else {
            Err(Failure::memory(self.memory_limit, self.has_exact_percentiles).into())
        }
    }

    /// The groups, once they are shown to hold the `scanned` rows that were accepted.
    pub fn finish(mut self, scanned: u64, notes: &mut Vec<Note>) -> Result<State> {
        self.state.merge(std::mem::take(&mut self.last_partials));
        self.check_memory()?;
        let grouped = self.state.rows();
        if grouped != scanned {
            return Err(Problem::Unproved(Shortfall::Rows { grouped, scanned }).into());
        }
        if !self.state.is_whole() {
            return Err(Problem::Unproved(Shortfall::Statistics).into());
        }
        notes.extend(self.swallowing.into_iter().chain(self.bad_rows.notes()));
        Ok(self.state)
    }
}

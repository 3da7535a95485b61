//! Merges the results of ranges, which come in the order of the input.

mod bad_rows;
mod lines;

use std::sync::Arc;

pub use bad_rows::{BadRowPolicy, Rejects};
use brc_common::plan::Plan;
use brc_common::{Note, Problem, Result, Shortfall};
pub use lines::Lines;

use crate::driver::Scanned;
use crate::input::Input;
use crate::state::{Closed, State};

pub struct Merger<'a> {
    lines: Lines<'a>,
    /// `None` only while another thread has it.
    state: Option<State>,
}

const LOST: Problem = Problem::Unproved(Shortfall::Statistics);

impl<'a> Merger<'a> {
    pub fn new(plan: Arc<Plan>, state: State, bad_rows: BadRowPolicy<'a>) -> Self {
        Self { lines: Lines::new(plan, bad_rows), state: Some(state) }
    }

    pub async fn merge(
        &mut self,
        input: &Input,
        Scanned { dispatch, result }: Scanned,
    ) -> Result<()> {
        self.lines.pass(input, &dispatch, &result.summary, result.bad_rows, false)?;
        let mut state = self.state.take().ok_or(LOST)?;
        state.add(result.groups)?;
        let is_last = input.is_complete() && dispatch.range.end == input.length();
        if !is_last && state.is_crowded() {
            // The connections are served meanwhile.
            state = tokio::task::spawn_blocking(|| state.compact()).await.or(Err(LOST))??;
        }
        self.state = Some(state);
        Ok(())
    }

    /// The groups so far.
    pub fn copy_of_groups(&mut self) -> Result<Closed> {
        self.state.as_mut().ok_or(LOST)?.copy_of_groups()
    }

    pub fn finish(self, notes: &mut Vec<Note>) -> Result<Closed> {
        notes.extend(self.lines.notes());
        self.state.ok_or(LOST)?.close()
    }
}

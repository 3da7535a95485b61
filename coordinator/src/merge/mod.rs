//! Merges the results of ranges, which come in the order of the input.

mod bad_rows;

use std::sync::Arc;

use bad_rows::BadRows;
pub use bad_rows::{BadRowPolicy, Rejects};
use brc_common::plan::Plan;
use brc_common::{BadRow, Error, FaultyRow, Note, Problem, Result, Shortfall};
use brc_proto::stored;

use crate::driver::Scanned;
use crate::input::Input;
use crate::state::{Closed, State};

pub struct Merger<'a> {
    plan: Arc<Plan>,
    bad_rows: BadRows<'a>,
    /// `None` only while another thread has it.
    state: Option<State>,
    /// The file that the last range ended in, and the lines of its data up to there.
    position: (usize, u64),
}

const LOST: Problem = Problem::Unproved(Shortfall::Statistics);

impl<'a> Merger<'a> {
    pub fn new(plan: Arc<Plan>, state: State, bad_rows: BadRowPolicy<'a>) -> Self {
        Self { plan, bad_rows: BadRows::new(bad_rows), state: Some(state), position: (0, 0) }
    }

    pub async fn merge(
        &mut self,
        input: &Input,
        Scanned { dispatch, result }: Scanned,
    ) -> Result<()> {
        let lines_before = |file: usize| if file == self.position.0 { self.position.1 } else { 0 };
        let describe = |row: &BadRow| {
            let file = dispatch.files[row.segment];
            let (file, line) = input.line(file, lines_before(file) + row.lines_before);
            let mut shown = row.clone();
            shown.shorten();
            let BadRow { fault, text: record, cell, .. } = shown;
            let layout = dispatch.segments[row.segment].layout.clone().unwrap_or_default();
            (file, line, FaultyRow { fault, record, cell, layout, plan: self.plan.clone() })
        };
        let (mut parcels, mut stop) = (result.bad_rows.parcels.into_iter(), None);
        while let Some(parcel) = parcels.next() {
            let mut rows = stored::load_bad_rows(&parcel)?;
            stop = rows.pop_if(|_| {
                result.summary.stopped && result.summary.damage.is_none() && parcels.len() == 0
            });
            self.bad_rows.skip(&rows, describe)?;
        }
        self.bad_rows.skip_more(result.summary.tally.bad_rows - result.bad_rows.count)?;
        if let Some(row) = &stop {
            let (file, line, faulty) = describe(row);
            let is_first = input.is_under_header(dispatch.files[row.segment], line);
            let problem = if is_first { Problem::BadFirstRow } else { Problem::BadRow };
            return Err(Error::at(file, line, problem(faulty)));
        }
        if let Some(&file) = dispatch.files.last() {
            self.position = (file, lines_before(file) + result.summary.last_segment_lines);
        }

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
    pub fn snapshot(&mut self) -> Result<Closed> {
        self.state.as_mut().ok_or(LOST)?.snapshot()
    }

    pub fn finish(self, notes: &mut Vec<Note>) -> Result<Closed> {
        notes.extend(self.bad_rows.notes());
        self.state.ok_or(LOST)?.close()
    }
}

//! Counts the lines of ranges, which come in the order of the input, and gives their bad rows a line each.

use std::sync::Arc;

use brc_common::plan::Plan;
use brc_common::{BadRow, Error, FaultyRow, Note, Problem, RangeSummary, Result, Spot};
use brc_proto::stored;

use super::bad_rows::{BadRowPolicy, BadRows};
use crate::cluster::Described;
use crate::driver::Dispatch;
use crate::input::Input;

pub struct Lines<'a> {
    plan: Arc<Plan>,
    bad_rows: BadRows<'a>,
    /// The file that the last range ended in, and the lines of its data up to there.
    position: (usize, u64),
}

impl<'a> Lines<'a> {
    pub fn new(plan: Arc<Plan>, bad_rows: BadRowPolicy<'a>) -> Self {
        Self { plan, bad_rows: BadRows::new(bad_rows), position: (0, 0) }
    }

    /// The number of a line in the range that is to be passed next.
    pub fn number_of(&self, input: &Input, dispatch: &Dispatch, spot: Spot) -> u64 {
        let file = dispatch.files[spot.segment];
        input
            .line(
                file,
                if file == self.position.0 { self.position.1 } else { 0 } + spot.lines_before,
            )
            .1
    }

    /// With `is_past_limit`, a row that ended the range is no error, as the rows before it are all that is wanted.
    pub fn pass(
        &mut self,
        input: &Input,
        dispatch: &Dispatch,
        summary: &RangeSummary,
        described: Described,
        is_past_limit: bool,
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
        let (mut parcels, mut stop) = (described.parcels.into_iter(), None);
        while let Some(parcel) = parcels.next() {
            let mut rows = stored::load_bad_rows(&parcel)?;
            stop = rows.pop_if(|_| {
                summary.stopped
                    && !summary.has_enough
                    && summary.damage.is_none()
                    && parcels.len() == 0
            });
            self.bad_rows.skip(&rows, describe)?;
        }
        self.bad_rows.skip_more(summary.tally.bad_rows - described.count)?;
        if let Some(row) = stop.as_ref().filter(|_| !is_past_limit) {
            let (file, line, faulty) = describe(row);
            let is_first = input.is_under_header(dispatch.files[row.segment], line);
            let problem = if is_first { Problem::BadFirstRow } else { Problem::BadRow };
            return Err(Error::at(file, line, problem(faulty)));
        }
        if let Some(&file) = dispatch.files.last() {
            self.position = (file, lines_before(file) + summary.last_segment_lines);
        }

        Ok(())
    }

    pub fn notes(self) -> impl Iterator<Item = Note> {
        self.bad_rows.notes()
    }
}

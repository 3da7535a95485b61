//! Follows a statement that has no groups. Each renewal prints the rows that are new.

use std::ops::ControlFlow;

use brc_common::plan::Stage;
use brc_coordinator::{Options, Rejects, RowsSoFar, Stages};

use super::{Follower, Renewal, Setback, create_for_appending, scan_error};
use crate::console;
use crate::error::Result;
use crate::output::{self, Destination, Report};

impl Follower<'_> {
    /// `plan` opens the input, and returns a stage that streams, or `None` while the input shows no columns.
    pub fn follow_rows(
        mut self,
        plan: impl Fn(&mut Stages, Options) -> Result<Option<(Stage, Report)>>,
    ) -> Result<()> {
        let args = self.scanning.answering.args;
        let mut result = args
            .output
            .file()
            .map_or_else(|| Ok(Destination::open(None)?), create_for_appending)?;
        let (mut so_far, mut has_begun) = (RowsSoFar::default(), false);
        self.repeat(|this, has_changed| {
            if !has_changed {
                return Ok(Renewal::Done);
            }
            let mut reject = |rows: &[u8]| this.reject(rows);
            let mut bad_rows = this
                .scanning
                .reading
                .bad_rows
                .policy(args.rejects.as_ref().map(|_| &mut reject as Rejects))?;
            bad_rows.most =
                bad_rows.most.map(|most| most.saturating_sub(so_far.cover.counts.tally.bad_rows));
            let skips = bad_rows.skips;
            let mut stages = Stages::new(this.scanning.answering.run(), bad_rows, &args.optional)
                .following(&mut so_far);
            let Some((stage, mut report)) = plan(&mut stages, this.scanning.options)? else {
                return Ok(Renewal::Done);
            };
            let mut written = Ok(());
            // `so_far` records the rows printed before a failure, so a retry prints nothing twice.
            let streamed = stages.stream(stage, |part| {
                report.has_begun = std::mem::replace(&mut has_begun, true);
                written = output::write(&mut result, &report, part);
                if written.is_ok() && !result.is_closed {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
            let notes = stages.finish().1;
            streamed.map_err(|error| Setback(scan_error(error, skips), !so_far.has_lost_rows))?;
            written.map_err(|error| Setback(error, false))?;
            console::tell(notes);
            Ok(if result.is_closed || so_far.has_reached_limit() {
                Renewal::Enough
            } else {
                Renewal::Done
            })
        })
    }
}

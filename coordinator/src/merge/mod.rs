//! Merges the results of ranges, which come in the order of the input.

mod bad_rows;
pub mod census;
mod partitions;

use std::sync::Arc;

pub use bad_rows::{BadRowFlags, BadRows};
use brc_common::{BadRow, Extras, Groups, Partial, Query};
pub use partitions::{Partitions, map_partitions};

use crate::driver::Scanned;
use crate::error::{Error, Result};
use crate::input::Input;

/// Fewer groups are dealt with on the spot, as handing them to other threads would take longer.
pub const GROUPS_TO_SHARE: usize = 1 << 15;
const FIRST_LINE_CURE: &str = "\nIf that line is not data, see -H, --skip N and --comment C.";

pub struct Merger<'a> {
    bad_rows: &'a mut BadRows,
    partitions: Arc<Partitions>,
    memory_limit: u64,
    extras: Extras,
    /// The file that the last range ended in, and the lines of its data up to there.
    position: (usize, u64),
    /// Those of the last range. They wait for the end of the job, when local workers have given their memory back.
    last_partials: Vec<Partial>,
}

impl<'a> Merger<'a> {
    pub fn new(job_id: u64, query: &Query, memory_limit: u64, bad_rows: &'a mut BadRows) -> Self {
        Self {
            bad_rows,
            partitions: Arc::new(Partitions::new(job_id, query)),
            memory_limit,
            extras: query.extras,
            position: (0, 0),
            last_partials: Vec::new(),
        }
    }

    pub async fn merge(
        &mut self,
        input: &Input,
        Scanned { dispatch, result }: Scanned,
    ) -> Result<()> {
        let lines_before = |file: usize| if file == self.position.0 { self.position.1 } else { 0 };
        let locate = |row: &BadRow| {
            let file = dispatch.parts[row.segment].file;
            (
                input.name(file),
                input.skipped_lines(file) + lines_before(file) + row.lines_before + 1,
            )
        };
        let stops = usize::from(result.summary.stopped);
        let (skipped, stop) = result.bad_rows.split_at(result.bad_rows.len() - stops);
        self.bad_rows.skip(result.summary.tally.bad_rows - stops as u64, skipped, locate)?;
        if let [row] = stop {
            let (file, line) = locate(row);
            let cure = if line == 1 { FIRST_LINE_CURE } else { "" };
            return Err(Error::Data(format!("{}:{line}: {}{cure}", file.display(), row.message)));
        }
        if let Some(last) = dispatch.parts.last() {
            self.position =
                (last.file, lines_before(last.file) + result.summary.last_segment_lines);
        }

        let (partitions, partials) = (self.partitions.clone(), result.partials);
        if partials.iter().map(|partial| partial.groups()).sum::<usize>() < GROUPS_TO_SHARE {
            partials.iter().for_each(|partial| partitions.merge(partial));
        } else if input.is_complete() && dispatch.range.end == input.length() {
            self.last_partials.extend(partials);
        } else {
            let merged =
                tokio::task::spawn_blocking(move || partitions.merge_in_parallel(partials)).await;
            merged.map_err(|error| Error::Workers(format!("the merge failed: {error}")))?;
        }
        self.check_memory()
    }

    fn check_memory(&self) -> Result<()> {
        Ok(brc_common::memory::check(self.partitions.bytes(), self.memory_limit, self.extras)?)
    }

    /// The groups, partition by partition, once they are shown to hold the `rows` that were accepted.
    pub fn finish(mut self, rows: u64) -> Result<Vec<Groups>> {
        if !self.last_partials.is_empty() {
            self.partitions.merge_in_parallel(std::mem::take(&mut self.last_partials));
            self.check_memory()?;
        }
        let groups = self.partitions.take();
        let grouped: u64 =
            groups.iter().flat_map(|groups| groups.ids().map(|id| groups.rows(id))).sum();
        if grouped != rows {
            return Err(Error::Workers(format!("the groups hold {grouped} of {rows} rows")));
        }
        let mut summaries =
            groups.iter().flat_map(|groups| groups.ids().flat_map(|id| groups.summaries(id)));
        if self.extras.counts.is_some()
            && summaries.any(|summary| summary.counted() != summary.count())
        {
            return Err(Error::Workers("the counts of distinct values do not add up".into()));
        }
        Ok(groups)
    }
}

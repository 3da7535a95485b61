//! Merges the results of ranges, which come in the order of the input.

mod partitions;

use std::sync::Arc;

use brc_common::{Groups, Query};
use partitions::Partitions;

use crate::driver::Scanned;
use crate::error::{Error, Result};
use crate::input::Input;

/// Fewer groups are merged on the spot, as handing them to another thread would take longer.
const GROUPS_TO_HAND_OVER: usize = 1 << 15;

pub struct Merger {
    partitions: Arc<Partitions>,
    memory_limit: u64,
    /// The file that the last range ended in, and the lines of its data up to there.
    position: (usize, u64),
}

impl Merger {
    pub fn new(job_id: u64, query: &Query, memory_limit: u64) -> Self {
        Self {
            partitions: Arc::new(Partitions::new(job_id, query)),
            memory_limit,
            position: (0, 0),
        }
    }

    pub async fn merge(
        &mut self,
        input: &Input,
        Scanned { dispatch, result }: Scanned,
    ) -> Result<()> {
        let lines_before = |file: usize| if file == self.position.0 { self.position.1 } else { 0 };
        if let Some(row) = result.bad_rows.last().filter(|_| result.summary.stopped) {
            let file = dispatch.parts[row.segment].file;
            let line = input.skipped_lines(file) + lines_before(file) + row.lines_before + 1;
            return Err(Error::Data(format!(
                "{}:{line}: {}",
                input.name(file).display(),
                row.message
            )));
        }
        if let Some(last) = dispatch.parts.last() {
            self.position =
                (last.file, lines_before(last.file) + result.summary.last_segment_lines);
        }

        let (partitions, partials) = (self.partitions.clone(), result.partials);
        if partials.iter().map(|partial| partial.groups()).sum::<usize>() < GROUPS_TO_HAND_OVER {
            partials.iter().for_each(|partial| partitions.merge(partial));
        } else {
            let merged =
                tokio::task::spawn_blocking(move || partitions.merge_in_parallel(partials)).await;
            merged.map_err(|error| Error::Workers(format!("the merge failed: {error}")))?;
        }
        Ok(brc_common::memory::check(self.partitions.bytes(), self.memory_limit)?)
    }

    /// The groups, partition by partition, once they are shown to hold the `rows` that were accepted.
    pub fn finish(self, rows: u64) -> Result<Vec<Groups>> {
        let groups = self.partitions.take();
        let grouped: u64 =
            groups.iter().flat_map(|groups| groups.ids().map(|id| groups.rows(id))).sum();
        if grouped == rows {
            Ok(groups)
        } else {
            Err(Error::Workers(format!("the groups hold {grouped} of {rows} rows")))
        }
    }
}

//! `brc-coord run`.

use std::path::PathBuf;
use std::time::Instant;

use brc_common::{Dialect, Groups, Layout, OnError, Query, Task};

use super::execution::{ExecutionArgs, StatsArgs, open_output};
use crate::driver;
use crate::error::Result;
use crate::input::{Head, Input, Reading};
use crate::merge::Merger;
use crate::output::{self, Format};
use crate::stats::Totals;

#[derive(clap::Args)]
pub struct RunArgs {
    /// The files to aggregate
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The output format
    #[arg(long, default_value = "brc", help_heading = "Output")]
    format: Format,
    /// Write to this file, which is replaced whole or not at all
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    #[command(flatten)]
    execution: ExecutionArgs,
    #[command(flatten)]
    stats: StatsArgs,
}

pub fn execute(args: &RunArgs, job_id: u64) -> Result<()> {
    let started = Instant::now();
    let placement = args.execution.placement()?;
    let mut input = Input::open(&args.files, args.execution.input_options(), sniff)?;
    let (destination, report) =
        (open_output(args.output.as_deref(), &input)?, args.stats.open(&input)?);

    let query = Query { keys: 1, fields: 1, on_error: OnError::Stop };
    let mut merger = Merger::new(job_id, &query, args.execution.memory_limit());
    let job = args.execution.job(job_id, Task::Aggregate(query));
    let stats = driver::run(&placement, &job, &mut input, async |input, scanned| {
        merger.merge(input, scanned).await
    })?;
    let groups = merger.finish(stats.tally.rows)?;

    destination.finish(|out| output::write(out, args.format, &groups))?;
    let totals = Totals {
        groups: groups.iter().map(Groups::len).sum(),
        elapsed: started.elapsed(),
        rows: |tally| tally.rows,
    };
    report.write(&stats, &totals)
}

fn sniff(head: Head) -> Result<Reading> {
    let skipped_bytes = if head.bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    Ok(Reading { layout: Some(Layout::pair(Dialect::default())), skipped_bytes, skipped_lines: 0 })
}

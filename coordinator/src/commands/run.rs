//! `brc-coord run`.

use std::path::PathBuf;
use std::time::Instant;

use brc_common::{Dialect, Groups, Layout, OnError, Query, Task};

use super::execution::{ExecutionArgs, StatsArgs, open_output};
use crate::driver::{self, Placement};
use crate::error::Result;
use crate::input::{Head, Input, Reading};
use crate::merge::Merger;
use crate::output::{self, Format};
use crate::stats::{RunStats, Totals};

/// What is asked, and how the input is written.
#[derive(clap::Args)]
pub struct QuestionArgs {}

#[derive(clap::Args)]
pub struct RunArgs {
    /// The files to aggregate
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    question: QuestionArgs,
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

    let (groups, stats) = scan(&args.execution, &placement, job_id, None, &mut input)?;

    destination.finish(|out| output::write(out, args.format, &groups))?;
    let totals = Totals {
        groups: groups.iter().map(Groups::len).sum(),
        elapsed: started.elapsed(),
        rows: |tally| tally.rows,
    };
    report.write(&stats, &totals)
}

/// A whole run that prints no result. `threads` limits each worker's.
#[allow(dead_code)]
pub fn aggregate(
    _question: &QuestionArgs,
    execution: &ExecutionArgs,
    placement: &Placement,
    job_id: u64,
    threads: Option<usize>,
    files: &[PathBuf],
) -> Result<RunStats> {
    let mut input = Input::open(files, execution.input_options(), sniff)?;
    Ok(scan(execution, placement, job_id, threads, &mut input)?.1)
}

fn scan(
    execution: &ExecutionArgs,
    placement: &Placement,
    job_id: u64,
    threads: Option<usize>,
    input: &mut Input,
) -> Result<(Vec<Groups>, RunStats)> {
    let query = Query { keys: 1, fields: 1, on_error: OnError::Stop };
    let mut merger = Merger::new(job_id, &query, execution.memory_limit());
    let mut job = execution.job(job_id, Task::Aggregate(query));
    job.tuning.threads = threads.or(job.tuning.threads);
    let stats = driver::run(placement, &job, input, async |input, scanned| {
        merger.merge(input, scanned).await
    })?;
    Ok((merger.finish(stats.tally.rows)?, stats))
}

fn sniff(head: Head) -> Result<Reading> {
    let skipped_bytes = if head.bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    Ok(Reading { layout: Some(Layout::pair(Dialect::default())), skipped_bytes, skipped_lines: 0 })
}

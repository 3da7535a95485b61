//! `brc-coord count`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use brc_common::Task;

use super::execution::ExecutionArgs;
use super::outputs::Outputs;
use super::statistics::StatsArgs;
use crate::driver;
use crate::error::Result;
use crate::input::Input;
use crate::output::Destination;
use crate::stats::Totals;

#[derive(clap::Args)]
pub struct CountArgs {
    /// Files, folders, globs, s3://bucket/key or prefixes; - is standard input. Archives are unpacked
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    execution: ExecutionArgs,
    #[command(flatten)]
    stats: StatsArgs,
}

pub fn execute(args: &CountArgs, job_id: u64) -> Result<()> {
    let started = Instant::now();
    let placement = args.execution.placement()?;
    let mut input = Input::open(&args.files, args.execution.input_options(), None)?;
    let mut stats_json = Outputs::new(|path| input.contains(path))
        .open_if_named(args.stats.stats_json.as_deref())?;
    input.tell_omissions();
    let stats = driver::run(
        &placement,
        &args.execution.job(job_id, Task::CountLines),
        &mut input,
        async |_, _| Ok(()),
    )?;
    Destination::open(None)?.finish(|out| writeln!(out, "{}", stats.tally.lines))?;
    let totals = Totals { groups: 0, elapsed: started.elapsed(), rows: |tally| tally.lines };
    args.stats.write(stats_json.as_mut(), &stats, &totals)?;
    stats_json.map_or(Ok(()), Destination::commit)
}

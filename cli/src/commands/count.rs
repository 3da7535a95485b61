//! `brc-coord count`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use brc_coordinator::{Input, Saving};

use super::statistics::{StatsArgs, write_json};
use crate::console::{self, ConsoleObserver};
use crate::error::Result;
use crate::flags::ExecutionArgs;
use crate::output::{Destination, Outputs};
use crate::stats::Totals;

#[derive(clap::Args)]
pub struct CountArgs {
    /// Files, folders, globs, s3://bucket/key or prefixes; - is standard input. Archives are unpacked
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    execution: ExecutionArgs,
    #[command(flatten)]
    hosts: crate::flags::EachHostFlags,
    #[command(flatten)]
    stats: StatsArgs,
}

pub fn execute(args: &CountArgs, job_id: u64) -> Result<()> {
    args.hosts.around(&args.execution, false, || answer(args, job_id))
}

fn answer(args: &CountArgs, job_id: u64) -> Result<()> {
    let started = Instant::now();
    let placement = args.execution.placement()?;
    let mut input =
        Input::open(&args.files, args.execution.input_options(Saving::None), &ConsoleObserver)?;
    let mut stats_json = Outputs::new(|path| input.stamps().contain(path))
        .open_if_named(args.stats.stats_json.as_deref())?;
    console::tell(input.omissions());
    let stats = args.execution.run(job_id, &placement).count_lines(&mut input)?;

    let totals = Totals { groups: 0, elapsed: started.elapsed(), rows: |tally| tally.lines };
    write_json(stats_json.as_mut(), &stats, &totals)?;
    Destination::open(None)?.finish(|out| writeln!(out, "{}", stats.tally.lines))?;
    args.stats.tell(&stats, &totals);

    Ok(stats_json.map_or(Ok(()), Destination::commit)?)
}

//! `brc-coord run`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use brc_coordinator::{Bound, Outcome, Rejects, bind};

use super::statistics::{StatsArgs, write_json};
use crate::console::{self, Watcher};
use crate::error::Result;
use crate::flags::{ExecutionArgs, OutputFlags, QuestionArgs};
use crate::output::{self, Destination, Outputs};
use crate::stats::Totals;

#[derive(clap::Args)]
pub struct RunArgs {
    /// Files, folders, globs, s3://bucket/key or prefixes; - is standard input. Archives are unpacked
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    question: QuestionArgs,
    /// Skip bad rows, and write them to this file as they stand in the input
    #[arg(long, value_name = "FILE", help_heading = "Bad rows")]
    rejects: Option<PathBuf>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    execution: ExecutionArgs,
    #[command(flatten)]
    stats: StatsArgs,
}

pub fn execute(args: &RunArgs, job_id: u64) -> Result<()> {
    let started = Instant::now();
    let (placement, format) = (args.execution.placement()?, args.output.format(&args.question)?);
    let (mut question, hints) = args.question.question(format.is_brc())?;
    question.is_about_numbers |= args.output.round.is_some();
    let Bound { mut plan, mut input, notes } =
        bind(&question, &hints, &args.files, args.execution.input_options(), &Watcher)?;
    let report;
    (report, plan.order) = args.output.report(format, &args.question, &plan)?;

    let mut outputs = Outputs::new(|path| input.contains(path));
    let mut result = outputs.open(args.output.output.as_deref())?;
    let mut stats_json = outputs.open_if_named(args.stats.stats_json.as_deref())?;
    let mut rejects = outputs.open_if_named(args.rejects.as_deref())?;
    let mut reject =
        rejects.as_mut().map(|rejects| |text: &[u8]| rejects.write(|file| file.write_all(text)));
    let bad_rows =
        args.question.bad_rows.policy(reject.as_mut().map(|reject| reject as Rejects))?;
    console::tell(args.question.unsilenced(notes));

    let Outcome { answer, stats, notes } =
        args.execution.run(job_id, &placement).aggregate(plan, &mut input, bad_rows)?;
    console::tell(args.question.unsilenced(notes));
    if !args.question.keeps_totals() {
        console::tell(answer.totals());
    }
    if report.rounds_unasked() && answer.has_more_decimals_than(1) {
        console::note(
            "the input has more decimals than the one that is printed; --format csv prints them all",
        );
    }
    let totals = || Totals {
        groups: answer.groups(),
        elapsed: started.elapsed(),
        rows: |tally| tally.rows + tally.filtered_rows,
    };
    let sorted = answer.sorted();
    // A result that has been printed cannot be taken back if this fails.
    write_json(stats_json.as_mut(), &stats, &totals())?;
    result.write(|out| output::write(out, &report, &sorted))?;
    args.stats.tell(&stats, &totals());
    // The process is about to end, which frees it faster.
    drop(sorted);
    std::mem::forget(answer);
    [rejects, stats_json, Some(result)].into_iter().flatten().try_for_each(Destination::commit)
}

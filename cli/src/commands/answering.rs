//! What `run` and `sql` share: from a plan with its input to a printed result.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use brc_coordinator::{Bound, Outcome, Rejects};

use super::statistics::{StatsArgs, write_json};
use crate::console;
use crate::error::Result;
use crate::flags::{ExecutionArgs, OutputFlags, ReadingArgs};
use crate::output::{self, Destination, Outputs, Report};
use crate::stats::Totals;

#[derive(clap::Args)]
pub struct AnsweringArgs {
    /// Skip bad rows, and write them to this file as they stand in the input
    #[arg(long, value_name = "FILE", help_heading = "Bad rows")]
    rejects: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub execution: ExecutionArgs,
    #[command(flatten)]
    stats: StatsArgs,
}

/// A command that is under way.
pub struct Answering<'a> {
    pub args: &'a AnsweringArgs,
    reading: &'a ReadingArgs,
    placement: brc_coordinator::Placement,
    job_id: u64,
    started: Instant,
}

impl<'a> Answering<'a> {
    pub fn start(args: &'a AnsweringArgs, reading: &'a ReadingArgs, job_id: u64) -> Result<Self> {
        Ok(Self {
            started: Instant::now(),
            placement: args.execution.placement()?,
            args,
            reading,
            job_id,
        })
    }

    pub fn finish(
        self,
        Bound { plan, mut input, notes, .. }: Bound,
        report: &Report,
    ) -> Result<()> {
        let Self { args, reading, placement, job_id, started } = self;
        let mut outputs = Outputs::new(|path| input.contains(path));
        let mut result = outputs.open(args.output.output.as_deref())?;
        let mut stats_json = outputs.open_if_named(args.stats.stats_json.as_deref())?;
        let mut rejects = outputs.open_if_named(args.rejects.as_deref())?;
        let mut reject = rejects
            .as_mut()
            .map(|rejects| |text: &[u8]| rejects.write(|file| file.write_all(text)));
        let bad_rows = reading.bad_rows.policy(reject.as_mut().map(|reject| reject as Rejects))?;
        console::tell(reading.unsilenced(notes));

        let Outcome { answer, stats, notes } = args.execution.run(job_id, &placement).aggregate(
            plan,
            &mut input,
            bad_rows,
            &|value, out| report.round(value, out),
        )?;
        console::tell(reading.unsilenced(notes));
        if !reading.keeps_totals() {
            console::tell(answer.totals());
        }
        if report.rounds_unasked() && answer.has_finer_values() {
            console::note(
                "the input has more decimals than the one that is printed; --format csv prints them all",
            );
        }
        let totals = || Totals {
            groups: answer.groups(),
            elapsed: started.elapsed(),
            rows: |tally| tally.rows + tally.filtered_rows,
        };
        // A result that has been printed cannot be taken back if this fails.
        write_json(stats_json.as_mut(), &stats, &totals())?;
        result.write(|out| output::write(out, report, &answer))?;
        args.stats.tell(&stats, &totals());
        // The process is about to end, which frees it faster.
        std::mem::forget(answer);
        [rejects, stats_json, Some(result)].into_iter().flatten().try_for_each(Destination::commit)
    }
}

//! `brc-coord run`.

use std::path::PathBuf;
use std::time::Instant;

use brc_common::units::plural;
use brc_common::{Groups, KeyHasher, Task};

use super::execution::ExecutionArgs;
use super::outputs::Outputs;
use super::statistics::StatsArgs;
use crate::console;
use crate::driver::{self, Placement};
use crate::error::Result;
use crate::input::{self, Input};
use crate::keys::{self, KeyFlags, KeyReport, Keyed};
use crate::merge::{BadRowFlags, BadRows, Merger, census};
use crate::output::{self, Destination, OutputFlags};
use crate::question::{Names, Question};
use crate::sniff::{self, Findings, InputFlags, Sniffer};
use crate::stats::{RunStats, Totals};

/// What is asked, and how the input is written.
#[derive(clap::Args)]
pub struct QuestionArgs {
    #[command(flatten)]
    question: Question,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    keys: KeyFlags,
    #[command(flatten)]
    bad_rows: BadRowFlags,
}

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

/// A run whose files are open and understood.
struct Run<'a> {
    args: &'a QuestionArgs,
    execution: &'a ExecutionArgs,
    input: Input,
    findings: Findings,
    names: Names,
}

struct Answer {
    groups: Vec<Groups>,
    keys: KeyReport,
    stats: RunStats,
}

pub fn execute(args: &RunArgs, job_id: u64) -> Result<()> {
    let started = Instant::now();
    let placement = args.execution.placement()?;
    let mut run = Run::open(&args.question, &args.execution, &args.files)?;
    let report = args.output.report(&run.args.question, &run.names, !run.args.keys.exact_keys)?;
    let mut outputs = Outputs::new(|path| run.input.contains(path));
    let mut result = outputs.open(args.output.output.as_deref())?;
    let mut stats_json = outputs.open_if_named(args.stats.stats_json.as_deref())?;
    let rejects = outputs.open_if_named(args.rejects.as_deref())?;
    let mut bad_rows = BadRows::new(&run.args.bad_rows, rejects)?;
    run.input.tell_omissions();
    run.findings.tell();

    let Answer { groups, keys, stats } = run.answer(&placement, job_id, None, &mut bad_rows)?;

    sniff::tell_stream_totals(&run.input);
    let rejects = bad_rows.finish();
    if stats.tally.bare_separator_rows > 0 {
        let rows = plural(stats.tally.bare_separator_rows, "row");
        console::warn(format!("passed over {rows} of bare separators"));
    }
    if stats.tally.rows == 0 && stats.tally.filtered_rows > 0 {
        console::note(format!("no row of {} passed --where", stats.tally.filtered_rows));
    }
    keys.tell();
    census::tell_missing(&groups, &run.names.fields);
    if report.rounds_unasked() && census::most_decimals(&groups) > 1 {
        console::note(
            "the input has more decimals than the one that is printed; --format csv prints them all",
        );
    }
    result.write(|out| output::write(out, &report, &groups))?;
    // The process is about to end, which frees them faster.
    std::mem::forget(groups);
    let totals = Totals {
        groups: keys.groups,
        elapsed: started.elapsed(),
        rows: |tally| tally.rows + tally.filtered_rows,
    };
    args.stats.write(stats_json.as_mut(), &stats, &totals)?;
    [rejects, stats_json, Some(result)].into_iter().flatten().try_for_each(Destination::commit)
}

/// A whole run that prints no result and no notes. `threads` limits each worker's.
pub fn aggregate(
    question: &QuestionArgs,
    execution: &ExecutionArgs,
    placement: &Placement,
    job_id: u64,
    threads: Option<usize>,
    files: &[PathBuf],
) -> Result<RunStats> {
    let mut bad_rows = BadRows::new(&question.bad_rows, None)?;
    let mut run = Run::open(question, execution, files)?;
    Ok(run.answer(placement, job_id, threads, &mut bad_rows)?.stats)
}

impl<'a> Run<'a> {
    fn open(
        args: &'a QuestionArgs,
        execution: &'a ExecutionArgs,
        files: &[PathBuf],
    ) -> Result<Self> {
        args.question.check()?;
        let encoding = args.input.multi_byte_encoding();
        let options = input::Options { encoding, ..execution.input_options() };
        let sniffer = Sniffer::new(&args.question, &args.input)?;
        let input = Input::open(files, options, Some(&|head| sniffer.sniff(head)))?;
        let findings = sniffer.finish();
        let names = findings.names()?.unwrap_or_else(|| args.question.names_as_asked());
        Ok(Self { args, execution, input, findings, names })
    }

    fn answer(
        &mut self,
        placement: &Placement,
        job_id: u64,
        threads: Option<usize>,
        bad_rows: &mut BadRows,
    ) -> Result<Answer> {
        let (columns, fields) = (self.names.keys.len(), self.names.fields.len());
        let spelling = self.args.keys.spelling(self.args.input.encoding());
        let query = self.args.question.query(&self.names, spelling, bad_rows.on_error());
        let mut merger = Merger::new(job_id, &query, self.execution.memory_limit(), bad_rows);
        let mut job = self.execution.job(job_id, Task::Aggregate(query));
        job.tuning.threads = threads.or(job.tuning.threads);
        let stats = driver::run(placement, &job, &mut self.input, async |input, scanned| {
            merger.merge(input, scanned).await
        })?;
        let mut groups = merger.finish(stats.tally.rows)?;
        let keyed =
            Keyed { partitions: &mut groups, hasher: KeyHasher::new(job_id), columns, fields };
        let keys = keys::apply(keyed, spelling);
        Ok(Answer { groups, keys, stats })
    }
}

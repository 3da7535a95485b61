//! `brc-coord scale`: throughput against memory bandwidth, by threads and workers.

mod bandwidth;
mod chart;
mod plan;
mod report;
mod step;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::slice;
use std::time::{Duration, Instant};

use brc_common::text::plural;
use brc_coordinator::{Bound, Input, RunStats, Saving, bind};
use brc_sql::Select;
use plan::Shape;
use report::Report;
use step::{Step, Work};

use crate::console::{self, ConsoleObserver};
use crate::error::{Error, Result};
use crate::flags::{ExecutionArgs, QuestionArgs};
use crate::messages::Shown;
use crate::output::Outputs;

/// A shorter run says little about throughput, as much of it is spent starting the workers.
const TELLING_RUN: Duration = Duration::from_millis(50);
/// How often a step's run may go without one of its workers, which may just have been slow to answer.
const SHORT_HANDED_RUNS: usize = 3;

#[derive(clap::Args)]
pub struct ScaleArgs {
    /// The file to count and to aggregate; a gigabyte for each few cores gives steady figures
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Write the steps as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw the steps as an SVG chart
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Timed runs in each step, after one that warms the cache; the median counts
    #[arg(long, value_name = "N", default_value = "5", value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    #[command(flatten)]
    question: QuestionArgs,
    #[command(flatten)]
    execution: ExecutionArgs,
}

pub fn execute(args: &ScaleArgs, job_id: u64) -> Result<()> {
    if args.json.is_some() && args.json == args.svg {
        return Err(Error::Usage("give --json and --svg different files".into()));
    }
    let placement = args.execution.placement()?;
    let input = args.open()?;
    let file = args.file.shown();
    if !input.is_plain_files() {
        return Err(Error::Usage(format!(
            "{file} is not plain text on a disk, so it cannot be measured against memory; save it as that"
        )));
    }
    if input.length() == 0 {
        return Err(Error::Usage(format!("{file} is empty; `brc-coord generate` makes a file")));
    }
    let stamps = input.stamps();
    let mut outputs = Outputs::new(|path| stamps.contain(path));
    let (json, svg) =
        (outputs.open_if_named(args.json.as_deref())?, outputs.open_if_named(args.svg.as_deref())?);
    let table = outputs.open(None)?;

    let shapes = plan::shapes(&args.execution, &placement)?;
    let report = Report::new(&args.file, input.length(), args.runs, args.measure(&shapes, job_id)?);
    if report.steps.iter().any(|step| step.elapsed < TELLING_RUN) {
        console::note("the file is so small that start-up weighs on these figures");
    }

    if let Some(svg) = svg {
        svg.finish(|out| out.write_all(chart::draw(&report)?.as_bytes()))?;
    }
    if let Some(json) = json {
        json.finish(|out| out.write_all(format!("{:#}\n", report.to_json()).as_bytes()))?;
    }
    if [&args.json, &args.svg].iter().any(|path| path.as_deref() == Some(Path::new("-"))) {
        console::print(report.to_text().trim_end());
        return Ok(());
    }
    Ok(table.finish(|out| out.write_all(report.to_text().as_bytes()))?)
}

impl ScaleArgs {
    fn open(&self) -> Result<Input> {
        let options = self.execution.input_options(Saving::None);
        Ok(Input::open(slice::from_ref(&self.file), options, &ConsoleObserver)?)
    }

    fn measure(&self, shapes: &[Shape], job_id: u64) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (number, shape) in (1..).zip(shapes) {
            console::note(format_args!("measuring {shape} ({number} of {})", shapes.len()));
            // Aggregation goes first, so that bad data costs no time.
            let aggregate = self.median_run(Work::Aggregate, shape, job_id)?;
            let count = self.median_run(Work::Count, shape, job_id)?;
            let buses = bandwidth::measure(shape)?;
            if step::shares_cpus(&count.1) {
                console::note(format_args!("{shape}: threads share CPUs, which lowers efficiency"));
            }
            for (work, (elapsed, stats)) in [(Work::Count, count), (Work::Aggregate, aggregate)] {
                steps.push(Step::new(work, shape, elapsed, &stats, buses.clone()));
            }
        }
        Ok(steps)
    }

    fn median_run(&self, work: Work, shape: &Shape, job_id: u64) -> Result<(Duration, RunStats)> {
        self.run(work, shape, job_id)?;
        let (mut runs, mut short_handed) = (Vec::new(), 0);
        while runs.len() < self.runs.into() {
            let started = Instant::now();
            let stats = self.run(work, shape, job_id)?;
            if stats.workers.len() == shape.targets.len() {
                runs.push((started.elapsed(), stats));
                continue;
            }
            short_handed += 1;
            if short_handed == SHORT_HANDED_RUNS {
                let found = plural(stats.workers.len() as u64, "worker");
                return Err(Error::Workers(format!(
                    "cannot measure {shape}: {found} took part; the workers must not change meanwhile"
                )));
            }
        }
        runs.sort_by_key(|(elapsed, _)| *elapsed);
        Ok(runs.swap_remove(runs.len() / 2))
    }

    /// All that `count` or `run` does, apart from sorting and printing.
    fn run(&self, work: Work, shape: &Shape, job_id: u64) -> Result<RunStats> {
        let mut run = self.execution.run(job_id, &shape.placement);
        run.tuning.threads = Some(shape.threads);
        if work == Work::Count {
            return Ok(run.count_lines(&mut self.open()?)?);
        }
        let (bad_rows, (question, hints)) =
            (self.question.reading.bad_rows.policy(None)?, self.question.question(false)?);
        let Bound { found, mut input, .. } = bind(
            &question,
            &hints,
            slice::from_ref(&self.file),
            self.execution.input_options(Saving::None),
            &ConsoleObserver,
        )?;
        let planned =
            Select::of_flags(&question, &found).and_then(|own| own.plan(&question, &found));
        let gathered = run.gather(planned.map_err(Error::Usage)?.plan, &mut input, bad_rows)?;
        Ok(gathered.answer(&ConsoleObserver)?.stats)
    }
}

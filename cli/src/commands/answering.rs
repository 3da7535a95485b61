//! What `run`, `sql` and `merge` share: from groups to a printed result or a saved state.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use brc_common::plan::{Plan, Stage};
use brc_common::{Failure, Need};
use brc_coordinator::answer::Table;
use brc_coordinator::{
    BadRowPolicy, Gathered, Outcome, Placement, Product, Rejects, Run, RunStats, Stages,
};
use brc_proto::v1::Label;

use super::statistics::{StatsArgs, write_json};
use crate::console::{self, ConsoleObserver};
use crate::error::{Error, Result};
use crate::flags::{BadRowFlags, ExecutionArgs, OutputFlags};
use crate::output::{self, Destination, Format, Journal, Outputs, Report, StateFile};
use crate::stats::Totals;

#[derive(clap::Args)]
pub struct AnsweringArgs {
    /// Skip bad rows, and write them to this file as they stand in the input. With --state, add them to it
    #[arg(long, value_name = "FILE", help_heading = "Bad rows")]
    pub rejects: Option<PathBuf>,
    /// Columns that a file, or every row of a log, may lack. They are then missing values
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Input")]
    pub optional: Vec<String>,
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
    pub placement: Placement,
    job_id: u64,
    started: Instant,
    /// With `--state`, holds rejected rows until the state is saved. They then go to the `--rejects` file.
    pub journal: Option<Arc<Journal>>,
}

/// What a command makes of its groups.
pub struct Ending<'a> {
    pub label: Label,
    pub bad_rows: &'a BadRowFlags,
    /// `None` if no result is printed.
    pub report: Option<&'a Report>,
    pub state: Option<&'a Path>,
    /// Whether a file must not be written.
    pub is_input: &'a dyn Fn(&Path) -> bool,
}

/// The files that a command writes.
struct Opened {
    result: Option<Destination>,
    state: Option<StateFile>,
    stats_json: Option<Destination>,
    rejects: Option<Destination>,
}

fn totals(groups: usize, started: Instant) -> Totals {
    Totals { groups, elapsed: started.elapsed(), rows: |tally| tally.good_rows() }
}

/// The plans of the stages that follow a statement's first grouping, as `label` stores them.
pub fn later_stages(label: &Label) -> Result<Vec<Plan>> {
    let plans = label.later_stages.iter().cloned().map(Plan::try_from).collect::<Result<_, _>>();
    plans.map_err(|problem| {
        Error::Io(format!("a state has a statement that cannot be read: {problem}"))
    })
}

impl AnsweringArgs {
    /// Fails if the memory limit is too small for Parquet's writer, which has buffers for each column.
    pub fn check_room_for(&self, format: Format, columns: usize) -> Result<()> {
        const BYTES_OF_COLUMN: u64 = 96 << 10;
        let bytes = if format == Format::Parquet { BYTES_OF_COLUMN * columns as u64 } else { 0 };
        let checked = Need::ParquetColumns.check(bytes, self.execution.own_memory_limit());
        Ok(checked.map_err(|lack| brc_common::Error::from(Failure::from(lack)))?)
    }

    pub fn check_outputs(&self, is_input: &dyn Fn(&Path) -> bool) -> Result<()> {
        let names = [&self.output.output, &self.stats.stats_json, &self.rejects];
        names.into_iter().flatten().try_for_each(|name| Outputs::new(is_input).check(name))
    }
}

impl<'a> Answering<'a> {
    pub fn start(args: &'a AnsweringArgs, job_id: u64) -> Result<Self> {
        Ok(Self {
            started: Instant::now(),
            placement: args.execution.placement()?,
            args,
            job_id,
            journal: None,
        })
    }

    /// Has `--rejects` add to its file, in step with a state. A pipe or a terminal just gets the rows of each run.
    pub fn add_rejects_with(&mut self, state: &Path) -> Result<()> {
        let Some(name) = &self.args.rejects else { return Ok(()) };
        if let Some(target) =
            Destination::target_of(name).map_err(|error| Error::io(name, error))?
        {
            self.journal = Some(Journal::new(state, &target)?.into());
        }
        Ok(())
    }

    /// `format` is that of the result, if there is one.
    fn open_outputs(
        &self,
        format: Option<Format>,
        state_name: Option<&Path>,
        is_input: &dyn Fn(&Path) -> bool,
    ) -> Result<Opened> {
        let (args, mut outputs) = (self.args, Outputs::new(is_input));
        let result = format.map(|_| outputs.open(args.output.output.as_deref())).transpose()?;
        let open_state = |name| match StateFile::object(name, self.placement.temp_dir.as_deref())? {
            Some(object) => Ok(object),
            None => outputs.open(Some(name)).map(StateFile::Local),
        };
        let state = state_name.map(open_state).transpose()?;
        state_name.map_or(Ok(()), output::check_replaceable)?;
        let stats_json = outputs.open_if_named(args.stats.stats_json.as_deref())?;
        let rejects = outputs.open_if_named(args.rejects.as_deref())?;
        let is_printed =
            |own: &Option<Destination>| own.as_ref().is_some_and(Destination::is_printed);
        if format.is_some_and(Format::is_binary)
            && is_printed(&result)
            && (is_printed(&stats_json) || is_printed(&rejects))
        {
            return Err(Error::Usage("a binary result cannot share standard output; name a file for --stats-json and --rejects".into()));
        }
        Ok(Opened { result, state, stats_json, rejects })
    }

    /// Runs and prints a statement that has several stages, or that yields rows instead of groups. `plan` may run
    /// earlier stages itself, and returns the last one.
    pub fn finish_stages(
        self,
        bad_rows: &BadRowFlags,
        (format, may_stream): (Format, bool),
        plan: impl FnOnce(&mut Stages) -> Result<(Stage, Report)>,
    ) -> Result<()> {
        // No input is open yet. Each is checked later, as it is opened, so that no output overwrites it.
        let Opened { result, mut stats_json, mut rejects, .. } =
            self.open_outputs(Some(format), None, &|_| false)?;
        let (args, mut result) = (self.args, result.expect("there is a format"));
        let mut reject = |text: &[u8]| {
            rejects.iter_mut().try_for_each(|rejects| rejects.write(|file| file.write_all(text)))
        };
        let bad_rows = bad_rows.policy(args.rejects.as_ref().map(|_| &mut reject as Rejects))?;
        let mut stages = Stages::new(self.run(), bad_rows, &args.optional);
        let (stage, mut report) = plan(&mut stages)?;
        args.check_room_for(format, stage.plan.outputs.len())?;
        let table = if may_stream && format.can_stream() && Stages::can_stream(&stage) {
            let mut written = Ok(());
            stages.stream(stage, |part| {
                written = output::write(&mut result, &report, part);
                report.has_begun = true;
                if written.is_ok() && !result.is_closed {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            })?;
            written.map(|()| None)?
        } else {
            Some(stages.table(stage)?)
        };
        let (stats, notes, groups) = stages.finish();
        console::tell(notes);
        write_json(stats_json.as_mut(), &stats, &totals(groups, self.started))?;
        table.iter().try_for_each(|table| output::write(&mut result, &report, table))?;
        args.stats.tell(&stats, &totals(groups, self.started));
        // The process is about to end, which frees it faster.
        std::mem::forget(table);
        Ok([rejects, stats_json, Some(result)]
            .into_iter()
            .flatten()
            .try_for_each(Destination::commit)?)
    }

    pub fn run(&self) -> Run<'_> {
        self.args.execution.run(self.job_id, &self.placement)
    }

    /// The result of some groups and of the stages that follow them, what the run did, and how many groups there are.
    pub fn table_of<P: Product>(
        &self,
        gathered: Gathered<P>,
        label: &Label,
        report: &Report,
    ) -> Result<(Table, RunStats, usize)> {
        let Outcome { answer, stats, mut notes } = gathered.answer(&ConsoleObserver)?;
        notes.retain(|note| label.later_stages.is_empty() || !note.is_of_result());
        console::tell(notes);
        let rounded = "the input has more decimals than the one that is printed; --format csv prints them all";
        if report.rounds_unasked() && answer.has_finer_values() && console::is_new(rounded) {
            console::note(rounded);
        }
        let (groups, mut table) = (answer.groups(), answer.table);
        let mut stages =
            Stages::new(self.run(), BadRowPolicy { skips: false, most: None, rejects: None }, &[]);
        for plan in later_stages(label)? {
            table = stages.go_on(table, plan)?;
        }
        self.args.check_room_for(report.format, table.columns.len())?;
        Ok((table, stats, groups))
    }

    /// Opens every output, calls `gather` to do the work, and writes the outputs. No output replaces its target file
    /// until all of them are written.
    pub fn finish<P: Product>(
        self,
        Ending { mut label, bad_rows, report, state, is_input }: Ending,
        gather: impl FnOnce(Run, BadRowPolicy, &Label) -> Result<Gathered<P>>,
    ) -> Result<()> {
        let Opened { mut result, mut state, mut stats_json, mut rejects } =
            self.open_outputs(report.map(|own| own.format), state, is_input)?;
        let Self { args, started, ref journal, .. } = self;
        // The journal appends to the rejects file, so that file was opened here only to check its path.
        rejects.take_if(|_| journal.is_some());
        let mut reject = |text: &[u8]| {
            journal.iter().try_for_each(|journal| journal.write(text))?;
            rejects.iter_mut().try_for_each(|rejects| rejects.write(|file| file.write_all(text)))
        };
        let bad_rows = bad_rows.policy(args.rejects.as_ref().map(|_| &mut reject as Rejects))?;
        (label.skips_bad_rows, label.max_errors) = (bad_rows.skips, bad_rows.most);

        let mut gathered = gather(self.run(), bad_rows, &label)?;
        gathered.names.allow_absent(&args.optional);
        gathered.names.save(&mut label);
        label.rejects_batch = journal.as_ref().map_or(Ok(0), |journal| journal.seal())?;
        state.iter_mut().try_for_each(|state| state.write(&gathered.held, &label))?;
        let totals = |groups| totals(groups, started);
        // The statistics are written first: if that fails, a result that was already printed could not be taken back.
        let mut write_stats =
            |stats: &RunStats, groups| write_json(stats_json.as_mut(), stats, &totals(groups));
        if let Some((report, result)) = report.zip(result.as_mut()) {
            let (table, stats, groups) = self.table_of(gathered, &label, report)?;
            write_stats(&stats, groups)?;
            output::write(result, report, &table)?;
            args.stats.tell(&stats, &totals(groups));
            // The process is about to end, which frees it faster.
            std::mem::forget(table);
        } else {
            console::tell(gathered.notes);
            write_stats(&gathered.stats, 0)?;
            args.stats.tell(&gathered.stats, &totals(0));
        }
        [rejects, stats_json, result].into_iter().flatten().try_for_each(Destination::commit)?;
        state.map_or(Ok(()), StateFile::commit)?;
        Ok(journal.as_ref().map_or(Ok(()), |journal| journal.deliver(label.rejects_batch))?)
    }
}

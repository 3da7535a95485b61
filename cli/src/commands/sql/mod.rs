//! `brc-coord sql`.

mod host;
mod tables;

use std::path::PathBuf;

use brc_common::plan::{Plan, Source, Stage};
use brc_proto::v1::Label;
use brc_sql::{Planned, Statement};
use host::{Files, Runner};
use tables::Tables;

use super::scanning::{Scanning, ScanningArgs};
use crate::error::{Error, Result};
use crate::flags::ReadingArgs;
use crate::output::Format;

#[derive(clap::Args)]
pub struct SqlArgs {
    /// One SELECT, in DuckDB's dialect
    statement: String,
    /// The input, unless FROM names it in single quotes: files, folders, globs or s3://; - is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What a table name stands for. May be repeated
    #[arg(long, value_name = "NAME=FILE", value_parser = tables::parse_named, help_heading = "Input")]
    table: Vec<(String, PathBuf)>,
    #[command(flatten)]
    reading: ReadingArgs,
    #[command(flatten)]
    scanning: ScanningArgs,
}

pub fn execute(args: &SqlArgs, job_id: u64) -> Result<()> {
    args.scanning.hosts.around(&args.scanning.answering.execution, || answer(args, job_id))
}

fn answer(args: &SqlArgs, job_id: u64) -> Result<()> {
    let statement = Statement::parse(&args.statement).map_err(Error::Usage)?;
    let (tables, output) = (Tables::of(&statement, args)?, &args.scanning.answering.output);
    let (format, reading) =
        (output.format_of_statement()?, tables.first_reading().unwrap_or(&args.reading));
    let scanning = Scanning::start(&args.scanning, reading, job_id)?;
    let label = Label { is_statement: true, ..reading.label(args.statement.trim().into()) };
    let report = |plan: &Plan| output.report(format, plan, label.guards_formulas);
    if !scanning.is_saved() && (statement.grouping().is_none() || format == Format::Raw) {
        // Rows that have been printed could not be taken back if their host went missing.
        let may_stream = !args.scanning.hosts.allow_missing_hosts;
        return scanning.answering.finish_stages(
            &reading.bad_rows,
            (format, may_stream),
            |stages| {
                let mut files = Files::new(&statement, &tables, args, Runner::Stages(stages));
                let stage = files.plan(format == Format::Raw)?;
                let report = report(&stage.plan)?;
                Ok((files.hand_over(stage)?, report))
            },
        );
    }
    let mut files = Files::new(&statement, &tables, args, Runner::OneScan(&scanning));
    let (plan, later) = first_grouping(files.plan(format == Format::Raw)?)?;
    let ((bound, notes), report) = (files.into_only(), report(later.last().unwrap_or(&plan))?);
    let label = Label { later_stages: later.iter().map(Into::into).collect(), ..label };
    scanning.finish(bound, Planned { plan, notes }, &report, label)
}

fn cannot_be_saved(reason: &str) -> Error {
    Error::Usage(format!(
        "this statement cannot be saved: a state holds the groups of one table, and it {reason}"
    ))
}

/// The plan that a state keeps, and those that are worked out from its groups.
fn first_grouping(mut stage: Stage) -> Result<(Plan, Vec<Plan>)> {
    let mut later = Vec::new();
    loop {
        stage = match stage.source {
            _ if !stage.lookups.is_empty() => return Err(cannot_be_saved("has a join")),
            Source::Files(_) if !stage.plan.yields_rows => return Ok((stage.plan, later)),
            Source::Results(mut earlier) if earlier.len() == 1 => {
                later.insert(0, stage.plan);
                earlier.remove(0)
            }
            Source::Results(_) => return Err(cannot_be_saved("has a UNION")),
            Source::Files(_) | Source::Nothing => {
                return Err(cannot_be_saved("does not start by grouping the rows of its files"));
            }
        };
    }
}

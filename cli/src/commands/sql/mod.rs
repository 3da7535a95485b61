//! `brc-coord sql`.

mod asked;
mod catalog;
mod following;
mod tables;

use std::path::PathBuf;

use asked::Asked;
use catalog::{Files, Runner};

use super::scanning::{Scanning, ScanningArgs};
use crate::error::Result;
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
    args.scanning.hosts.around(
        &args.scanning.answering.execution,
        args.scanning.saving.follow,
        || answer(args, job_id),
    )
}

fn answer(args: &SqlArgs, job_id: u64) -> Result<()> {
    let asked = Asked::of(args)?;
    let (format, reading) = (asked.format, asked.reading());
    let scanning = Scanning::start(&args.scanning, reading, job_id)?;
    if args.scanning.saving.follow {
        return following::follow(&asked, scanning);
    } else if scanning.is_saved() || (asked.statement.grouping().is_some() && format != Format::Raw)
    {
        let prepared =
            Files::new(&asked, scanning.options, Runner::OneScan(&scanning)).prepare()?;
        return scanning.finish(prepared);
    }
    // Rows that have been printed could not be taken back if their host went missing.
    let (may_stream, options) = (!args.scanning.hosts.allow_missing_hosts, scanning.options);
    scanning.answering.finish_stages(&reading.bad_rows, (format, may_stream), |stages| {
        let mut files = Files::new(&asked, options, Runner::Stages(stages));
        let stage = files.plan()?;
        let report = asked.report(format, &stage.plan)?;
        Ok((files.hand_over(stage)?, report))
    })
}

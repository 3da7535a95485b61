//! `brc-coord run`.

use std::path::PathBuf;

use brc_sql::Select;

use super::following::Follower;
use super::scanning::{Prepared, Scanning, ScanningArgs};
use crate::error::{Error, Result};
use crate::flags::{OrderFlags, QuestionArgs};

#[derive(clap::Args)]
pub struct RunArgs {
    /// Files, folders, globs, s3://bucket/key or prefixes; - is standard input. Archives are unpacked
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    question: QuestionArgs,
    #[command(flatten)]
    order: OrderFlags,
    #[command(flatten)]
    scanning: ScanningArgs,
}

pub fn execute(args: &RunArgs, job_id: u64) -> Result<()> {
    args.scanning.hosts.around(
        &args.scanning.answering.execution,
        args.scanning.saving.follow,
        || answer(args, job_id),
    )
}

fn answer(args: &RunArgs, job_id: u64) -> Result<()> {
    let scanning = Scanning::start(&args.scanning, &args.question.reading, job_id)?;
    if args.scanning.saving.follow {
        return Follower::start(scanning, &args.files)?
            .follow_groups(|scanning| prepare(args, scanning));
    }
    let prepared = prepare(args, &scanning)?;
    scanning.finish(prepared)
}

fn prepare(args: &RunArgs, scanning: &Scanning) -> Result<Prepared> {
    let output = &args.scanning.answering.output;
    let format = output.format(args.question.is_default())?;
    let (question, hints) = args.question.question(format.is_brc())?;
    let bound = scanning.bind(&question, &hints, &args.files, &Default::default())?;
    let select = Select::of_flags(&question, &bound.found).map_err(Error::Usage)?;
    let mut planned = select.plan(&question, &bound.found).map_err(Error::Usage)?;
    args.question.check_output(format, &planned.plan)?;
    planned.plan.order = args.order.order(&planned.plan, format.is_brc())?;
    let mut label = args.question.label(&question);
    args.order.save(&mut label);
    let report = output.report(format, &planned.plan, label.guards_formulas)?;
    Ok(Prepared { bound, planned, report, label, reads_clock: false })
}

//! `brc-coord run`.

use std::path::PathBuf;

use super::scanning::{Scanning, ScanningArgs};
use crate::error::Result;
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
    let scanning = Scanning::start(&args.scanning, &args.question.reading, job_id)?;
    let output = &args.scanning.answering.output;
    let format = output.format(args.question.is_default())?;
    let (mut question, hints) = args.question.question(format.is_brc())?;
    question.is_about_numbers |= output.round.is_some();
    let mut bound = scanning.bind(&question, &hints, &args.files)?;
    args.question.check_output(format, &bound.plan)?;
    bound.plan.order = args.order.order(&bound.plan, format.is_brc())?;
    let mut label = args.question.label(&question);
    args.order.save(&mut label);
    let report = output.report(format, &bound.plan, label.guards_formulas)?;
    scanning.finish(bound, &report, label)
}

//! `brc-coord run`.

use std::path::PathBuf;

use brc_coordinator::bind;

use super::answering::{Answering, AnsweringArgs};
use crate::console::Watcher;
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
    answering: AnsweringArgs,
}

pub fn execute(args: &RunArgs, job_id: u64) -> Result<()> {
    let answering = Answering::start(&args.answering, &args.question.reading, job_id)?;
    let AnsweringArgs { output, execution, .. } = &args.answering;
    let format = output.format(args.question.is_default())?;
    let (mut question, hints) = args.question.question(format.is_brc())?;
    question.is_about_numbers |= output.round.is_some();
    let mut bound = bind(&question, &hints, &args.files, execution.input_options(), &Watcher)?;
    args.question.check_output(format, &bound.plan)?;
    bound.plan.order = args.order.order(&bound.plan, format.is_brc())?;
    let report = output.report(format, &bound.plan, !bound.plan.spelling.is_exact);
    answering.finish(bound, &report)
}

//! `brc-coord describe`.

use std::path::PathBuf;

use brc_common::plan::Function;
use brc_common::question::Question;
use brc_common::table::Column;
use brc_coordinator::{Bound, Saving, bind};

use super::answering::{Answering, AnsweringArgs, Ending};
use crate::console::{ConsoleObserver, tell};
use crate::error::Result;
use crate::flags::ReadingArgs;

#[derive(clap::Args)]
pub struct DescribeArgs {
    /// Files, folders, globs, s3://bucket/key or prefixes; - is standard input. Archives are unpacked
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: ReadingArgs,
    #[command(flatten)]
    answering: AnsweringArgs,
    #[command(flatten)]
    hosts: crate::flags::EachHostFlags,
}

pub fn execute(args: &DescribeArgs, job_id: u64) -> Result<()> {
    args.hosts.around(&args.answering.execution, false, || answer(args, job_id))
}

fn answer(args: &DescribeArgs, job_id: u64) -> Result<()> {
    let (answering, output) = (Answering::start(&args.answering, job_id)?, &args.answering.output);
    let (format, label) = (output.format_of_table()?, args.reading.label(String::new()));
    let report = output.report_of(format, &Column::of_description(), label.guards_formulas)?;
    let (question, hints) = args.reading.question();
    let question = Question { wants_all: true, functions: vec![Function::Rows], ..question };
    let options = args.answering.execution.input_options(Saving::None);
    let Bound { time_format, mut input, mut notes, doubts, .. } =
        bind(&question, &hints, &args.files, options, &ConsoleObserver)?;
    let plan = question.blank_plan().describing(time_format);
    notes.extend(doubts.check(&plan)?);
    let stamps = input.stamps();
    let ending = Ending {
        label,
        bad_rows: &args.reading.bad_rows,
        report: Some(&report),
        state: None,
        is_input: &|path| stamps.contain(path),
    };
    answering.finish(ending, |run, bad_rows, _| {
        tell(notes);
        Ok(run.gather(plan, &mut input, bad_rows)?)
    })
}

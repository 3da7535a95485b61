//! `brc-coord merge`.

use std::path::PathBuf;

use brc_common::plan::{Expr, Function, Output, Plan};
use brc_coordinator::{Merging, Saving};

use super::answering::{Answering, AnsweringArgs, Ending, later_stages};
use crate::error::Result;
use crate::flags::{BadRowFlags, OrderFlags, unsuited_to_brc};

#[derive(clap::Args)]
pub struct MergeArgs {
    /// States that --save or --state wrote: files, folders, globs, s3://bucket/key or prefixes
    #[arg(required = true, value_name = "STATE")]
    states: Vec<PathBuf>,
    /// Write one state in place of a result. It may still lack shards
    #[arg(long, value_name = "FILE", conflicts_with = "output")]
    save: Option<PathBuf>,
    /// The rows of this file are in no other state, though they look like rows there. May be repeated
    #[arg(long, value_name = "FILE")]
    new: Vec<PathBuf>,
    #[command(flatten)]
    order: OrderFlags,
    #[command(flatten)]
    answering: AnsweringArgs,
}

pub fn execute(args: &MergeArgs, job_id: u64) -> Result<()> {
    let answering = Answering::start(&args.answering, job_id)?;
    let mut merging = Merging::open(&args.states)?;
    merging.new_files.clone_from(&args.new);
    let mut label = merging.label.clone();
    let (output, order) = (args.answering.output.or_saved(&label), args.order.or_saved(&label));
    output.save(&mut label);
    order.save(&mut label);

    // A state keeps its own plan, and the flags that change how that is shown.
    let (format, mut plan) = (output.format(label.is_challenge)?, merging.plan.clone());
    if format.is_brc() {
        plan.outputs =
            of_challenge(&plan).filter(|_| !label.is_statement).ok_or_else(unsuited_to_brc)?;
    }
    let mut later = later_stages(&label)?;
    let shown = later.last_mut().unwrap_or(&mut plan);
    shown.order = if label.is_statement {
        order.before_statement(shown)
    } else {
        order.order(shown, format.is_brc())
    }?;
    let report = output.report(format, shown, label.guards_formulas)?;
    if args.save.is_none() {
        merging.plan = plan;
        label.later_stages = later.iter().map(Into::into).collect();
    }

    // States are read to their end before one of them is replaced.
    let inputs = merging.files(args.save.is_none());
    let ending = Ending {
        bad_rows: &BadRowFlags::saved(&label),
        label,
        report: args.save.is_none().then_some(&report),
        state: args.save.as_deref(),
        is_input: &|path| inputs.contain(path),
    };
    let options = args.answering.execution.input_options(Saving::None);
    answering.finish(ending, |run, bad_rows, _| {
        Ok(run.merge(merging, options, bad_rows, args.save.is_some())?)
    })
}

/// The key, the minimum, the mean and the maximum, if the plan has those of one column.
fn of_challenge(plan: &Plan) -> Option<Vec<Output>> {
    let shows = |output: &Output, function| matches!(output.expr, Expr::Call(call) if plan.calls[call].function == function);
    let statistics =
        Function::CHALLENGE.map(|function| plan.outputs.iter().find(|own| shows(own, function)));
    let key = plan.outputs.first().filter(|_| (plan.keys.len(), plan.arguments.len()) == (1, 1));
    [key].into_iter().chain(statistics).map(Option::<&Output>::cloned).collect()
}

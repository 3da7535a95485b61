//! `brc-coord merge`.

use std::path::PathBuf;

use brc_common::Shard;
use brc_common::plan::{Expr, Function, Output, Plan};
use brc_coordinator::{Merging, Saving};

use super::answering::{Answering, AnsweringArgs, Ending, later_stages};
use crate::error::{Error, Result};
use crate::flags::{BadRowFlags, OrderFlags, unsuited_to_brc};

#[derive(clap::Args)]
pub struct MergeArgs {
    /// States that --save or --state wrote, or finished parts: files, folders, globs, s3://bucket/key or prefixes
    #[arg(required = true, value_name = "STATE")]
    states: Vec<PathBuf>,
    /// Write one state in place of a result; it may still lack shards. With --part, write a finished part
    #[arg(long, value_name = "FILE", conflicts_with = "output")]
    save: Option<PathBuf>,
    /// Merge and finish only part I of N of the groups, from 0. With --save, for a later merge of all N parts
    #[arg(long, value_name = "I/N", value_parser = parse_part)]
    part: Option<Shard>,

    /// The rows of this file are in no other state, though they look like rows there. May be repeated
    #[arg(long, value_name = "FILE")]
    new: Vec<PathBuf>,
    #[command(flatten)]
    order: OrderFlags,
    #[command(flatten)]
    answering: AnsweringArgs,
}

fn parse_part(text: &str) -> Result<Shard, String> {
    let part = text.parse().ok().filter(|part: &Shard| part.count <= Merging::MOST_PARTS);
    part.ok_or(format!(
        "expected I/N, as in 0/8, where I is from 0 to N - 1 and N is at most {}",
        Merging::MOST_PARTS
    ))
}

/// Refuses to print one part of a result that the other parts would change.
fn check_printed_part(plan: &Plan, later: &[Plan]) -> Result<()> {
    let has_total = |output: &Output| output.expr.has(&|part| matches!(part, Expr::Total(_)));
    let what = match &plan.order {
        _ if plan.outputs.iter().any(has_total) => "a share of the total",
        _ if !later.is_empty() => "a window, or a SELECT over the groups,",
        order if order.limit.is_some() || order.offset > 0 => "a limit",
        order if order.is_distinct => "DISTINCT",
        _ => return Ok(()),
    };
    Err(Error::Usage(format!(
        "{what} needs all groups, and a part has only some; give each part --save FILE, and then merge those files"
    )))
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
    if args.part.is_some() && args.save.is_none() {
        check_printed_part(&plan, &later)?;
    }
    if args.save.is_none() {
        label.later_stages = later.iter().map(Into::into).collect();
    }
    if args.save.is_none() || args.part.is_some() {
        merging.plan = plan;
    }
    // States are read to their end before one of them is replaced.
    let inputs = merging.files(args.save.is_none() || args.part.is_some());
    let ending = Ending {
        bad_rows: &BadRowFlags::saved(&label),
        label,
        report: args.save.is_none().then_some(&report),
        state: args.save.as_deref(),
        is_input: &|path| inputs.contain(path),
    };
    let options = args.answering.execution.input_options(Saving::None);
    match args.part {
        Some(part) => answering.finish(ending, |run, bad_rows, _| {
            Ok(run.merge_part(merging, part, options, bad_rows)?)
        }),
        None if args.save.is_none() && merging.are_finished() => {
            answering.finish(ending, |run, bad_rows, _| Ok(run.join_parts(merging, bad_rows)?))
        }
        None => answering.finish(ending, |run, bad_rows, _| {
            let run = if args.save.is_some() { run.for_parts() } else { run };
            Ok(run.merge(merging, options, bad_rows, args.save.is_some())?)
        }),
    }
}

/// The outputs that the challenge's format needs: key, minimum, mean and maximum. `None` unless the plan has them all,
/// with one key and one value column.
fn of_challenge(plan: &Plan) -> Option<Vec<Output>> {
    let shows = |output: &Output, function| matches!(output.expr, Expr::Call(call) if plan.calls[call].function == function);
    let statistics =
        Function::CHALLENGE.map(|function| plan.outputs.iter().find(|own| shows(own, function)));
    let key = plan.outputs.first().filter(|_| (plan.keys.len(), plan.arguments.len()) == (1, 1));
    [key].into_iter().chain(statistics).map(Option::<&Output>::cloned).collect()
}

//! Scans files for a plan that ends in rows.

use std::ops::ControlFlow;
use std::sync::Arc;

use brc_common::plan::{Expr, Given, Plan};
use brc_common::table::records::{records, write_record};
use brc_common::table::{cells, write_value};
use brc_common::{Decimal, Failure, Note, Problem, Result, Shortfall, Task, Value};
use brc_source::spill::Parcel;

use brc_common::saved::Claims;
use brc_proto::saved::Cover;

use super::absent::LogNames;
use super::resuming::calls_for_another_look;
use super::{Run, gathered};
use crate::cluster::Rows;
use crate::driver::{self, Placement, Scanned};
use crate::input::Input;
use crate::merge::{BadRowPolicy, Lines};
use crate::saved::{Trace, keep_last_lines, recognize};
use crate::sort;
use crate::state::{Budget, Context};
use crate::stats::RunStats;

/// A worker sends a range's rows only when the range is done, so ranges are kept small to get the first rows soon.
const RANGE_BYTES: u64 = 32 << 20;

/// Blocks of records, as the runs that they make.
#[derive(Default)]
pub struct Blocks {
    runs: Vec<Vec<Parcel>>,
    pub rows: u64,
}

impl Blocks {
    pub fn push(&mut self, records: Parcel, count: u64, starts_run: bool) {
        if starts_run || self.runs.is_empty() {
            self.runs.push(Vec::new());
        }
        self.runs
            .last_mut()
            .into_iter()
            .zip([records])
            .for_each(|(run, own)| run.extend((count > 0).then_some(own)));
        self.rows += count;
    }

    pub fn into_runs(self) -> Vec<sort::Run> {
        self.runs.into_iter().map(sort::Run::of_blocks).collect()
    }
}

/// How far a statement that streams its rows has followed its files.
#[derive(Default)]
pub struct RowsSoFar {
    pub cover: Cover,
    /// The cover has rows that a failure kept from being handed over, so another try would leave them out.
    pub has_lost_rows: bool,
    /// What is left of its offset and its limit. `None` until it has begun.
    pub(super) left: Option<(u64, Option<u64>)>,
    /// How often in a row the files have moved while they were opened.
    attempts: usize,
}

impl RowsSoFar {
    pub fn has_reached_limit(&self) -> bool {
        matches!(self.left, Some((_, Some(0))))
    }

    /// Leaves out of `input` what has been read. `None` if it must be opened again, as its files have moved meanwhile.
    pub(super) fn go_on(&mut self, input: &mut Input) -> Result<Option<Trace>> {
        let recognized =
            recognize(input, &self.cover, &Claims { files: Vec::new(), allows_replaced: true });
        input.options().check_hosts()?;
        let has_moved = calls_for_another_look(input.change_since_listing(), self.attempts);
        self.attempts = if has_moved { self.attempts + 1 } else { 0 };
        (!has_moved).then(|| Ok(recognized?.trace)).transpose()
    }

    pub(super) fn keep(&mut self, trace: Trace, input: &Input) {
        self.has_lost_rows |= trace.has_lost_rows;
        self.cover = trace.finish();
        keep_last_lines(&mut self.cover.texts, input);
    }
}

impl Run<'_> {
    /// Hands the blocks of each range to `take`, in the order of the input, until that breaks off.
    ///
    /// `trace` gets what was handed over, also if the scan then fails.
    pub(super) fn scan_rows(
        self,
        context: &Arc<Context>,
        input: &mut Input,
        (bad_rows, optional): (BadRowPolicy, &[String]),
        trace: &mut Trace,
        mut take: impl AsyncFnMut(Vec<Rows>) -> ControlFlow<()>,
    ) -> Result<(RunStats, Vec<Note>)> {
        let plan = Arc::new(context.schema.plan.clone());
        let job = self.job(Task::Aggregate(plan.clone()), bad_rows.on_error(), input);
        let mut lines = Lines::new(plan.clone(), bad_rows);
        let mut lacking =
            if plan.order.by.is_empty() { plan.order.rows_needed() as u64 } else { u64::MAX };
        let mut placement: Placement = self.placement.clone();
        placement.settings.range_size =
            placement.settings.range_size.or(input.is_complete().then_some(RANGE_BYTES));
        let merge = async |input: &Input, scanned: Scanned| {
            if scanned.result.summary.damage.is_some() {
                return Ok(ControlFlow::Continue(()));
            }
            trace.has_lost_rows = true;
            trace.add(input, &scanned)?;
            let Scanned { dispatch, result } = scanned;
            let (mut rows, summary) = (result.rows, result.summary);
            for own in &mut rows {
                renumber(
                    &plan,
                    own,
                    lines.number_of(input, &dispatch, own.start),
                    &context.budget,
                )?;
                lacking = lacking.saturating_sub(own.count);
            }
            if summary.has_enough && lacking > 0 {
                return Err(Problem::Unproved(Shortfall::Statistics).into());
            }
            lines.pass(input, &dispatch, &summary, result.bad_rows, lacking == 0)?;
            let flow = take(rows).await;
            trace.has_lost_rows = false;
            Ok(if lacking == 0 { ControlFlow::Break(()) } else { flow })
        };
        let stats =
            driver::run(&placement, &job, Some(context.clone()), input, self.observer, merge)?;
        let (mut notes, mut tally) = (Vec::from_iter(lines.notes()), stats.tally);
        tally.footer_lines = tally.footer_lines.saturating_add(input.footer_lines());
        notes.extend(gathered::notes_of_lines(&tally));
        let sightings = &trace.cover.counts.sightings;
        if tally.good_rows() > 0 {
            let mut names = LogNames::of_input(&plan, input);
            names.allow_absent(optional);
            notes.extend(names.judge(&plan, &sightings.found)?);
        }
        gathered::check_guesses(&plan, sightings)?;
        Ok((stats, notes))
    }
}

/// A worker numbers lines from the start of its own piece. Adds `first` to make them line numbers of the file.
fn renumber(plan: &Plan, rows: &mut Rows, first: u64, budget: &Budget) -> Result<(), Failure> {
    let are_lines: Vec<_> =
        plan.outputs.iter().map(|own| own.expr == Expr::Given(Given::Line)).collect();
    if !are_lines.contains(&true) {
        return Ok(());
    }
    let (mut block, mut row) = (Vec::new(), Vec::new());
    for (key, old) in records(&rows.records.read()?) {
        row.clear();
        for (cell, &is_line) in cells(old).zip(&are_lines) {
            match is_line {
                true => write_value(
                    &Value::Exact(cell.datum().parts().0 + &Decimal::from(first)),
                    &mut row,
                ),
                false => cell.write(&mut row),
            }
        }
        write_record(&mut block, key, &row);
    }
    rows.records = budget.store.keep(block)?;
    Ok(())
}

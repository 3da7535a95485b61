//! Runs the stages of a statement, each after those that it reads. Those over files run on the workers.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use brc_common::plan::{Expr, Given, Lookup, Order, Partners, Plan, Program, Source, Stage};
use brc_common::scalar::{Datum, Refusal};
use brc_common::table::records::write_record;
use brc_common::table::{Batch, Cell, cells};
use brc_common::text::key;
use brc_common::{Digits, Holding, Note, Problem, Result};
use brc_engine::Kernel;

use super::replaying::Replay;
use super::rows::{Blocks, RowsSoFar};
use super::{Outcome, Run, windows};
use crate::answer::{Answer, Table};
use crate::cluster::Rows;
use crate::input::Input;
use crate::merge::BadRowPolicy;
use crate::saved::Trace;
use crate::state::{Budget, Context, State};
use crate::stats::RunStats;

/// A job travels as one message.
const MOST_LOOKUP_BYTES: usize = 1 << 30;
/// What a cell and a row take in a worker's index, beside their bytes.
const SLOT_BYTES: usize = 24;

pub struct Stages<'a> {
    run: Run<'a>,
    bad_rows: BadRowPolicy<'a>,
    /// The names that a log may lack.
    optional: &'a [String],
    budget: Arc<Budget>,
    /// By the numbers that stages know them by. Each is read once.
    inputs: Vec<Option<Input>>,
    stats: RunStats,
    notes: Vec<Note>,
    /// Of the last stage.
    groups: usize,
    /// What the values of subqueries take, which stay to the end.
    held_bytes: usize,
    /// With it, the stage that streams reads only what is new.
    following: Option<&'a mut RowsSoFar>,
}

impl<'a> Stages<'a> {
    pub fn new(run: Run<'a>, bad_rows: BadRowPolicy<'a>, optional: &'a [String]) -> Self {
        let (inputs, stats, notes) = Default::default();
        Self {
            run,
            bad_rows,
            optional,
            budget: run.budget(),
            inputs,
            stats,
            notes,
            groups: 0,
            held_bytes: 0,
            following: None,
        }
    }

    /// For a statement that is one stage which streams.
    pub fn following(self, so_far: &'a mut RowsSoFar) -> Self {
        Self { following: Some(so_far), ..self }
    }

    /// What has been read of a followed input.
    pub fn followed(&self) -> Option<&brc_proto::saved::Cover> {
        self.following.as_ref().map(|so_far| &so_far.cover)
    }

    /// Returns the number that a stage knows it by.
    pub fn add_input(&mut self, input: Input) -> usize {
        self.inputs.push(Some(input));
        self.inputs.len() - 1
    }

    /// What all stages did, what is to be said of them, and how many groups or rows the last one made.
    pub fn finish(mut self) -> (RunStats, Vec<Note>, usize) {
        self.budget.spill_note(0).into_iter().for_each(|note| self.run.observer.note(note));
        self.stats.tally.spilled_bytes =
            self.stats.tally.spilled_bytes.saturating_add(self.budget.spilled());
        (self.stats, self.notes, self.groups)
    }

    /// Runs a stage that feeds another. Notes about its result are dropped, as they do not apply to the statement's.
    fn inner_table(&mut self, stage: Stage) -> Result<Table> {
        let (before, table) = (self.notes.len(), self.table(stage)?);
        self.notes.extract_if(before.., |note| note.is_of_result()).for_each(drop);
        Ok(table)
    }

    pub fn table(&mut self, Stage { plan, source, lookups }: Stage) -> Result<Table> {
        let context = self.prepare(plan, lookups)?;
        let (plan, mut blocks) = (&context.schema.plan, Blocks::default());
        match source {
            Source::Files(number) if plan.yields_rows => {
                self.scan_rows(&context, number, async |rows| {
                    rows.into_iter()
                        .for_each(|own| blocks.push(own.records, own.count, own.starts_run));
                    Continue(())
                })?;
                self.table_of(plan, blocks)
            }
            Source::Files(number) => self.scan_groups(&context, number),
            Source::Results(stages) => {
                let tables = stages
                    .into_iter()
                    .map(|stage| self.inner_table(stage))
                    .collect::<Result<Vec<_>>>()?;
                self.replay(&context, tables)
            }
            Source::Nothing => {
                let mut row = Vec::new();
                Cell::Null.write(&mut row);
                let replay = Replay::of(
                    &context,
                    self.kernel(),
                    [Ok(Batch::new(row, 1, true))].into_iter(),
                )?;
                self.table_of_replay(plan, replay)
            }
        }
    }

    /// The result of a plan that reads only `table`.
    pub fn go_on(&mut self, table: Table, plan: Plan) -> Result<Table> {
        let context = self.prepare(plan, Vec::new())?;
        self.replay(&context, vec![table])
    }

    /// Whether the first rows of a stage are known before its input has been read.
    pub fn can_stream(Stage { plan, source, .. }: &Stage) -> bool {
        plan.yields_rows && plan.order.by.is_empty() && matches!(source, Source::Files(_))
    }

    /// Hands the result of such a stage to `take` in parts, at least one, until that breaks off.
    ///
    /// That runs on a thread of its own, so that the workers are still answered while a pager waits for its user.
    pub fn stream(
        &mut self,
        Stage { mut plan, source, lookups }: Stage,
        mut take: impl FnMut(&Table) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let Source::Files(number) = source else {
            unreachable!("only a stage over files can stream")
        };
        if let Some(left) = self.following.as_ref().and_then(|so_far| so_far.left) {
            (plan.order.offset, plan.order.limit) = left;
        }
        let (context, budget) = (self.prepare(plan, lookups)?, self.budget.clone());
        let (plan, (parts, mut arriving)) =
            (&context.schema.plan, tokio::sync::mpsc::channel::<Table>(1));
        let Order { mut offset, mut limit, .. } = plan.order;
        let (mut failure, mut count) = (None, 0);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while arriving.blocking_recv().is_some_and(|part| take(&part).is_continue()) {}
            });
            let parts = parts;
            let scanned = self.scan_rows(&context, number, async |rows| {
                let mut blocks = Blocks::default();
                rows.into_iter().for_each(|own| blocks.push(own.records, own.count, false));
                let kept = blocks.rows.saturating_sub(offset).min(limit.unwrap_or(u64::MAX));
                let part = Order { offset, limit, ..Order::default() };
                (offset, limit, count) =
                    (offset.saturating_sub(blocks.rows), limit.map(|own| own - kept), count + kept);
                if kept == 0 {
                    return Continue(());
                }
                match Table::of_rows(plan, blocks.into_runs(), &budget) {
                    Ok(table) => parts.send(table.within(part)).await.map_or(Break(()), Continue),
                    Err(error) => Break(_ = failure.replace(error)),
                }
            });
            if let Some(so_far) = &mut self.following {
                so_far.left = Some((offset, limit));
                so_far.has_lost_rows |= failure.is_some();
            }
            scanned?;
            failure.map_or(Ok(()), Err)?;
            if count == 0 {
                _ = parts.blocking_send(Table::of_rows(plan, Vec::new(), &budget)?);
            }
            self.groups = count as usize;
            Ok(())
        })
    }

    /// The rows of a subquery, which become constants of another stage.
    pub fn values(&mut self, stage: Stage) -> Result<Vec<Vec<Datum<'static>>>> {
        // The values end up in a plan, which is copied several times, as text and as a set. Hence the factor of 6.
        let (table, limit, mut rows) =
            (self.inner_table(stage)?, self.budget.part(2).min(MOST_LOOKUP_BYTES), Vec::new());
        for batch in table.batches(Digits::PRINTED)? {
            for row in batch?.rows() {
                self.held_bytes += 6 * (row.len() + SLOT_BYTES * table.columns.len());
                rows.push(cells(row).map(|cell| cell.datum().into_owned()).collect());
            }
            if self.held_bytes > limit {
                return Err(Problem::TooLargeToHold {
                    what: Holding::Subquery,
                    limit: limit as u64,
                }
                .into());
            }
        }
        Ok(rows)
    }

    /// Gives the plan's joins the rows that they look up.
    fn prepare(&mut self, mut plan: Plan, lookups: Vec<Lookup>) -> Result<Arc<Context>> {
        let (mut lookups, mut bytes, limit) =
            (lookups.into_iter(), self.held_bytes, self.budget.part(2));
        for join in &mut plan.joins {
            let Partners::Rows { width, records, .. } = &mut join.partners else { continue };
            let Lookup { stage, keys } = lookups.next().expect("each join of rows has a lookup");
            let (table, mut filled) = (self.inner_table(stage)?, Vec::new());
            let program = |key| {
                Program::new(key, plan.zone.as_ref())
                    .expect("the binder has prepared its functions")
            };
            let keys: Vec<_> = keys.iter().map(program).collect();
            for batch in table.batches(Digits::PRINTED)? {
                for row in batch?.rows() {
                    let Some(key) = key_of(row, &keys)? else { continue };
                    // A worker has it as a message, in the plan, and in the index.
                    bytes += 3 * (key.len() + row.len()) + SLOT_BYTES * (table.columns.len() + 1);
                    write_record(&mut filled, &key, row);
                }
                if bytes > limit.min(3 * MOST_LOOKUP_BYTES) {
                    return Err(Problem::TooLargeToHold {
                        what: Holding::Lookup,
                        limit: limit as u64,
                    }
                    .into());
                }
            }
            (*width, *records) = (table.columns.len(), filled.into());
        }
        Ok(Context::new(&plan, self.run.seed, self.budget.clone()).into())
    }

    fn take_input(&mut self, number: usize) -> Input {
        self.inputs[number].take().expect("each stage has opened its own files")
    }

    /// `--max-errors` counts the bad rows of all stages.
    fn policy(&mut self) -> BadRowPolicy<'_> {
        let most = self.bad_rows.most.map(|most| most.saturating_sub(self.stats.tally.bad_rows));
        BadRowPolicy { most, ..self.bad_rows.again() }
    }

    fn scan_rows(
        &mut self,
        context: &Arc<Context>,
        number: usize,
        take: impl AsyncFnMut(Vec<Rows>) -> ControlFlow<()>,
    ) -> Result<()> {
        let (mut input, run, optional) = (self.take_input(number), self.run, self.optional);
        let mut trace = match &mut self.following {
            Some(so_far) => {
                so_far.go_on(&mut input)?.ok_or(Problem::Saved(brc_common::Misfit::NeverStill))?
            }
            None => Trace::default(),
        };
        let scanned =
            run.scan_rows(context, &mut input, (self.policy(), optional), &mut trace, take);
        self.following
            .iter_mut()
            .for_each(|so_far| so_far.keep(std::mem::take(&mut trace), &input));
        let (stats, notes) = scanned?;
        self.stats.add(stats);
        self.notes.extend(notes);
        Ok(())
    }

    fn scan_groups(&mut self, context: &Arc<Context>, number: usize) -> Result<Table> {
        let (mut input, run) = (self.take_input(number), self.run);
        let start = (State::new(context.clone()), Trace::of(&input, |_| true));
        let mut gathered =
            run.scan(&context.schema.plan.clone().into(), &mut input, self.policy(), start)?;
        gathered.names.allow_absent(self.optional);
        let Outcome { answer, mut stats, notes } = gathered.answer(run.observer)?;
        // The coordinator's own spilled bytes are added once, after the last stage, so they are taken out here.
        stats.tally.spilled_bytes = stats.tally.spilled_bytes.saturating_sub(self.budget.spilled());
        self.stats.add(stats);
        self.notes.extend(notes);
        self.groups = answer.groups();
        Ok(answer.table)
    }

    /// The kernel that the flag names, or else the fastest: this host's CPU may lack one that the workers have.
    fn kernel(&self) -> Kernel {
        Kernel::select(self.run.tuning.kernel).unwrap_or_else(|_| Kernel::fastest())
    }

    fn replay(&mut self, context: &Arc<Context>, tables: Vec<Table>) -> Result<Table> {
        let batches = tables
            .iter()
            .map(|table| table.batches(Digits::PRINTED))
            .collect::<Result<Vec<_>, _>>()?;
        let replay = Replay::of(
            context,
            self.kernel(),
            batches.into_iter().flatten().map(|batch| Ok(batch?)),
        )?;
        drop(tables);
        self.table_of_replay(&context.schema.plan, replay)
    }

    fn table_of_replay(&mut self, plan: &Plan, replay: Replay) -> Result<Table> {
        if plan.yields_rows {
            return self.table_of(plan, replay.into_blocks());
        }
        let (groups, tally) = replay.into_groups()?;
        let answer = Answer::new(plan, groups, &tally, self.run.observer, &mut self.notes);
        self.run.observer.phase_ended();
        let answer = answer?;
        self.groups = answer.groups();
        Ok(answer.table)
    }

    fn table_of(&mut self, plan: &Plan, blocks: Blocks) -> Result<Table> {
        self.groups = blocks.rows as usize;
        let runs = match &plan.window {
            Some(window) => vec![windows::apply(plan, window, blocks.into_runs(), &self.budget)?],
            None => blocks.into_runs(),
        };
        Ok(Table::of_rows(plan, runs, &self.budget)?)
    }
}

/// The key of a row that is looked up, as a group would have it. `None` if a part is `NULL`, which equals nothing.
fn key_of(row: &[u8], parts: &[Program]) -> Result<Option<Vec<u8>>, Refusal> {
    let leaf = |leaf: &Expr| match *leaf {
        Expr::Given(Given::Cell { column, .. }) => {
            Ok(cells(row).nth(column).map_or(Datum::Null, |own| own.datum().into_owned()))
        }
        _ => Ok(Datum::Null),
    };
    let mut all = Vec::with_capacity(parts.len());
    for part in parts {
        let mut cell = Vec::new();
        match part.run::<Refusal>(&leaf)? {
            Datum::Null | Datum::Ratio(_) => return Ok(None),
            Datum::Number(number) => key::write_number(&number, &mut cell),
            Datum::Text(text) => {
                cell.extend(key::needs_mark(&text).then_some(&0).into_iter().chain(&text[..]))
            }
        }
        all.push(cell);
    }
    Ok(Some(key::join(&all)))
}

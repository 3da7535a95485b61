//! Merges and finishes one share of the groups of some states, so that many tasks can do a large merge together.

use std::sync::Arc;

use brc_common::{Decimal, Error, Misfit, Result, Shard, Tally};
use brc_engine::SinkContents;
use brc_engine::finish::{KeysSeen, Router, Share, Totals};
use brc_engine::state::Partial;
use brc_proto::saved::{Cover, sections_of};
use xxhash_rust::xxh64::Xxh64;

use super::absent::LogNames;
use super::joining::{Feed, Joined, Joiner};
use super::merging::notes_of_input;
use super::{Gathered, Merging, Run};
use crate::answer;
use crate::input::{Options, map_in_parallel};
use crate::merge::BadRowPolicy;
use crate::saved::{FinishedRows, SavedState, check_parts};
use crate::sort::{self, Runs};
use crate::state::{Closed, Context, State};
use crate::stats::RunStats;

impl Run<'_> {
    /// Every shard must be there.
    pub fn merge_part(
        self,
        merging: Merging,
        part: Shard,
        options: Options,
        bad_rows: BadRowPolicy,
    ) -> Result<Gathered<FinishedRows>> {
        let (run, saved_plan, most) = (self.for_parts(), merging.saved_plan()?, bad_rows.most);
        let Merging { states, plan, new_files, .. } = merging;
        let (context, shared_plan) = (run.context(&plan), Arc::new(plan.clone()));
        let mut joiner = Joiner::new(run, &shared_plan, &context, options, bad_rows);
        let Joined { cover, feeds } =
            joiner.join(&states, false, &new_files)?.pop().unwrap_or_default();
        let Joiner { mut notes, stats, .. } = joiner;
        notes.extend(notes_of_input(&cover.counts.tally, &stats.tally, most)?);

        let (groups, totals, rows) = load_share(&context, feeds, &Share::of(part), &states[0])?;
        let finishing = answer::finish(&plan, groups, totals, self.observer);
        self.observer.phase_ended();
        let (runs, finished) = finishing?;
        finished.prove(&Tally { rows, ..Tally::default() })?;
        // An expression that fails does so here, and its part is never saved.
        finished.notes(&plan)?;
        let (part, budget) = ((part, origin(&cover, &context.router)), context.budget.clone());
        let held =
            FinishedRows { saved_plan, plan, counts: cover.counts, runs, finished, part, budget };
        Ok(gathered(held, &states, stats, notes))
    }

    /// The result of all parts. It reads of each only the rows that the limit may need.
    pub fn join_parts(
        self,
        merging: Merging,
        bad_rows: BadRowPolicy,
    ) -> Result<Gathered<FinishedRows>> {
        let (saved_plan, Merging { states, plan, .. }) = (merging.saved_plan()?, merging);
        let (finished, budget) = (check_parts(&states, &plan)?, self.budget());
        let counts = states[0].contents.pieces[0].counts.clone();
        finished.prove(&counts.tally)?;
        let notes = notes_of_input(&counts.tally, &Tally::default(), bad_rows.most)?;
        let read = |_, part: &SavedState| {
            part.first_rows(plan.order.rows_needed(), &budget.store).map(sort::Run::of_blocks)
        };
        let runs =
            Runs::new(map_in_parallel(&states, false, read)?, &budget.store, budget.part(6))?;
        let held = FinishedRows {
            saved_plan,
            plan,
            counts,
            runs,
            finished,
            part: (Shard { index: 0, count: 1 }, 0),
            budget,
        };
        Ok(gathered(held, &states, RunStats::default(), notes))
    }
}

fn gathered(
    held: FinishedRows,
    states: &[SavedState],
    stats: RunStats,
    notes: Vec<brc_common::Note>,
) -> Gathered<FinishedRows> {
    let names = LogNames::of_states(states.iter().map(|state| &state.contents.label));
    Gathered { held, stats, notes, names, described: None }
}

/// The groups of a share, the totals over all groups, and the rows of the input that the share has.
fn load_share(
    context: &Arc<Context>,
    feeds: Vec<Feed>,
    share: &Share,
    first: &SavedState,
) -> Result<(Closed, Totals, u64)> {
    let Context { schema, router, .. } = &**context;
    let (mut state, mut totals) = (State::new(context.clone()), Totals::new(&schema.plan));
    let (mut seen, mut rows) = (KeysSeen::default(), 0);
    for feed in feeds {
        let (index, mut sections) = (feed.index(context), vec![feed.piece.whole_section()]);
        if let Some(index) = index {
            sections = sections_of(index, share.partitions());
            seen.add(&KeysSeen::of_bytes(&index.keys_seen));
            for (position, sum) in totals.sums().enumerate() {
                let theirs =
                    index.totals.get(position).and_then(|own| Decimal::try_from(own.clone()).ok());
                *sum += &theirs.ok_or_else(|| {
                    Error::misfit(&first.name, Misfit::Damaged("its index lacks a total"))
                })?;
            }
        }
        let mut select = |partial: Partial| {
            if index.is_none() {
                totals.add_partial(&partial, schema);
            }
            let is_all_ours = index.is_some() && share.has_whole_partitions();
            let own =
                if is_all_ours { vec![partial] } else { share.select(router, partial, &mut seen) };
            rows += own.iter().flat_map(Partial::row_counts).sum::<u64>();
            own
        };
        state = feed.load_some(state, sections, &|place| place, &mut select)?;
    }
    let mut groups = state.close()?;
    groups.seen.add(&seen);
    let lacks_the_only_group = schema.plan.keys.is_empty() && !share.holds(router, b"");
    Ok((if lacks_the_only_group { groups.without_groups() } else { groups }, totals, rows))
}

/// A hash of what was counted, to check that parts belong together. Running a shard again does not change it.
fn origin(cover: &Cover, router: &Router) -> u64 {
    let (mut hasher, tally) = (Xxh64::new(router.fingerprint()), &cover.counts.tally);
    let mut add =
        |numbers: &[u64]| numbers.iter().for_each(|own| hasher.update(&own.to_le_bytes()));
    add(&[tally.rows, tally.filtered_rows, tally.bad_rows]);
    for text in &cover.texts {
        let (read, name) =
            (text.read.clone().unwrap_or_default(), xxhash_rust::xxh64::xxh64(&text.name, 0));
        add(&[name, text.header_checksum.unwrap_or(text.end_hash), read.bytes, read.checksum]);
    }
    hasher.digest()
}

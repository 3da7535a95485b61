//! Runs a stage over the results of earlier ones, on this process's threads, through the workers' own pipeline.

use std::sync::Arc;

use brc_common::table::Batch;
use brc_common::table::records::records;
use brc_common::{Error, OnError, Result, Tally};
use brc_engine::rows::RowBlock;
use brc_engine::state::{Partial, Staged};
use brc_engine::{Kernel, Scanner};
use rayon::prelude::*;

use super::rows::Blocks;
use crate::state::{Closed, Context, State};

/// Each thread takes so many batches in a row. They are about a megabyte.
const BATCHES_PER_TURN: usize = 8;

/// One thread's scanner, with what it has been drained of in its last turn.
struct Lane {
    scanner: Scanner,
    rows: Vec<RowBlock>,
    groups: Vec<(Vec<Partial>, Staged)>,
    error: Option<Error>,
}

pub struct Replay {
    context: Arc<Context>,
    lanes: Vec<Lane>,
    room: usize,
    state: State,
    blocks: Blocks,
}

impl Replay {
    /// Takes all of `batches`, or as many as a limit needs.
    pub fn of(
        context: &Arc<Context>,
        kernel: Kernel,
        batches: impl Iterator<Item = Result<Batch>> + Send,
    ) -> Result<Self> {
        let count = context.budget.lanes();
        let (room, plan) = (context.budget.table_room(count) / 2, &context.schema.plan);
        let lane = |_| {
            let scanner = Scanner::new(
                context.schema.clone(),
                kernel,
                OnError::Stop,
                context.router.hasher(0),
                room,
            );
            Lane { scanner, rows: Vec::new(), groups: Vec::new(), error: None }
        };
        let (lanes, state) = ((0..count).map(lane).collect(), State::new(context.clone()));
        let mut replay =
            Self { context: context.clone(), lanes, room, state, blocks: Blocks::default() };
        let keeps_order = plan.yields_rows && plan.order.by.is_empty();
        let mut batches = (0..).zip(batches).map(|(index, batch)| Ok((index, batch?)));
        let mut next_wave =
            || batches.by_ref().take(count * BATCHES_PER_TURN).collect::<Result<Vec<_>>>();
        let mut wave = next_wave()?;
        while !wave.is_empty() {
            let turn = |(lane, batches): (&mut Lane, &[(u64, Batch)])| {
                lane.take_turn(batches, room, keeps_order)
            };
            // Most results are one batch, and start no thread.
            wave = if wave.len() <= BATCHES_PER_TURN {
                turn((&mut replay.lanes[0], &wave));
                next_wave()?
            } else {
                let turns = replay.lanes.par_iter_mut().zip(wave.par_chunks(BATCHES_PER_TURN));
                rayon::join(&mut next_wave, || turns.for_each(turn)).0?
            };
            let wanted = if keeps_order { plan.order.rows_needed() as u64 } else { u64::MAX };
            for lane in 0..count {
                replay = replay.collect(lane)?;
                if replay.blocks.rows >= wanted {
                    return Ok(replay);
                }
                replay.lanes[lane].error.take().map_or(Ok(()), Err)?;
            }
        }
        for lane in 0..count {
            let Lane { scanner, rows, groups, .. } = &mut replay.lanes[lane];
            rows.extend(scanner.take_rows(true));
            groups.push(scanner.drain());
            replay = replay.collect(lane)?;
        }
        Ok(replay)
    }

    fn collect(mut self, lane: usize) -> Result<Self> {
        let (context, Lane { rows, groups, .. }) = (&self.context, &mut self.lanes[lane]);
        for RowBlock { records: block, starts_run, .. } in rows.drain(..) {
            let count = records(&block).count() as u64;
            self.blocks.push(context.budget.store.keep(block)?, count, starts_run);
        }
        for (partials, staged) in groups.drain(..) {
            let staged = staged.aggregate(
                &context.schema,
                context.router.hasher(0),
                self.room > 16 << 20,
                Ok::<_, Error>,
            )?;
            let mut all = partials.into_iter().chain(staged);
            self.state = self.state.absorb(|| Ok(all.next()))?;
        }
        Ok(self)
    }

    pub fn into_blocks(self) -> Blocks {
        self.blocks
    }

    /// With the rows that went into them.
    pub fn into_groups(mut self) -> Result<(Closed, Tally)> {
        let mut tally = Tally::default();
        self.lanes.drain(..).for_each(|mut lane| tally += lane.scanner.take_tally());
        Ok((self.state.close()?, tally))
    }
}

impl Lane {
    fn take_turn(&mut self, batches: &[(u64, Batch)], room: usize, keeps_order: bool) {
        for (index, batch) in batches {
            self.error = self.scanner.replay(batch, *index).err().map(Into::into);
            self.rows.extend(self.scanner.take_rows(keeps_order));
            if self.error.is_some() {
                return;
            } else if self.scanner.bytes().0 > room {
                self.groups.push(self.scanner.drain());
            }
        }
    }
}

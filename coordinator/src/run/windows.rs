//! Works out the window of a stage, once its rows are sorted.

use brc_common::Result;
use brc_common::plan::{Plan, Window, WindowCall};
use brc_common::table::records::{shared_length, write_record};
use brc_engine::rows::partition_and_peers;
use brc_engine::window::{Break, evaluate};
use brc_source::spill::Parcel;
use rayon::prelude::*;

use crate::sort::{Run, Runs};
use crate::state::Budget;

const BLOCK_BYTES: usize = 64 << 10;
/// Whole partitions make up a section until it has so many blocks. Threads take a section each.
const BLOCKS_PER_SECTION: usize = 16;

/// Puts records away in blocks.
struct Writer<'a> {
    budget: &'a Budget,
    blocks: Vec<Parcel>,
    open: Vec<u8>,
}

impl<'a> Writer<'a> {
    fn new(budget: &'a Budget) -> Self {
        Self { budget, blocks: Vec::new(), open: Vec::new() }
    }

    #[inline(always)]
    fn push(&mut self, key: &[u8], row: &[u8]) -> Result<()> {
        if self.open.len() + row.len() + 16 > BLOCK_BYTES {
            self.close(BLOCK_BYTES)?;
        }
        write_record(&mut self.open, key, row);
        Ok(())
    }

    fn close(&mut self, next_bytes: usize) -> Result<()> {
        let block = std::mem::replace(&mut self.open, Vec::with_capacity(next_bytes));
        self.blocks.extend((!block.is_empty()).then(|| self.budget.store.keep(block)).transpose()?);
        Ok(())
    }

    fn take(&mut self) -> Result<Vec<Parcel>> {
        self.close(0).map(|()| std::mem::take(&mut self.blocks))
    }
}

/// Compares two keys inline. They are short, so this is faster than calling `memcmp`.
#[inline(always)]
fn is_same(one: &[u8], other: &[u8]) -> bool {
    one.len() == other.len() && shared_length(one, other) == one.len()
}

/// The rows of some runs with the window's outputs, as one run.
pub fn apply(plan: &Plan, window: &Window, runs: Vec<Run>, budget: &Budget) -> Result<Run> {
    let (runs, lanes) = (Runs::new(runs, &budget.store, budget.part(12))?, budget.lanes());
    let (mut merged, mut writer) = (runs.into_merged()?, Writer::new(budget));
    // The partition and the peers of the last row.
    let (mut last_partition, mut last_peers) = (None::<Vec<u8>>, Vec::new());
    let has_peers = window.calls.iter().any(WindowCall::needs_peers);
    let mut next_sections = || {
        let mut sections = Vec::new();
        while sections.len() < lanes
            && let Some((key, row)) = merged.next()?
        {
            let (partition, peers) = partition_and_peers(plan, key);
            let own = match &last_partition {
                Some(last)
                    if is_same(last, partition) && (!has_peers || is_same(&last_peers, peers)) =>
                {
                    Break::None
                }
                Some(last) if is_same(last, partition) => Break::Peers,
                _ => Break::Partition,
            };
            if own == Break::Partition {
                partition.clone_into(last_partition.get_or_insert_default());
            }
            if own != Break::None {
                peers.clone_into(&mut last_peers);
            }
            if own == Break::Partition && writer.blocks.len() >= BLOCKS_PER_SECTION {
                sections.push(writer.take()?);
            }
            writer.push(&[own as u8], row)?;
        }
        if sections.len() < lanes {
            sections.extend(Some(writer.take()?).filter(|rest| !rest.is_empty()));
        }
        Ok::<_, brc_common::Error>(sections)
    };
    let work_out = |section: &Vec<Parcel>| {
        let (mut out, read) = (Writer::new(budget), |index: usize| {
            Ok(section.get(index).map(Parcel::read).transpose()?)
        });
        evaluate(window, plan.zone.as_ref(), &read, budget.table_room(lanes), &mut |row| {
            out.push(&[], row)
        })?;
        out.take()
    };
    let (mut blocks, mut sections) = (Vec::new(), next_sections()?);
    while !sections.is_empty() {
        let (next, done) = rayon::join(&mut next_sections, || {
            sections.par_iter().map(work_out).collect::<Vec<_>>()
        });
        done.into_iter().try_for_each(|own| own.map(|own| blocks.extend(own)))?;
        sections = next?;
    }
    Ok(Run::of_blocks(blocks))
}

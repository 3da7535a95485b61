//! The groups of a whole run: partials in hash partitions, in memory or spilled.
//!
//! A partition is merged only when it is finished, alone and within a core's cache. So no table ever holds all groups.

mod budget;
mod delivery;
mod tables;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use brc_common::Result;
use brc_engine::finish::KeysSeen;
use brc_engine::state::{Groups, PARTITIONS, Partial};
use brc_proto::stored;
use brc_source::spill::Parcel;
pub use budget::Budget;
pub use delivery::{Context, Delivery};
use tables::{Merged, Tables};

/// With fewer bytes of partials, merging those of the same keys is not worth it.
const BYTES_TO_COMPACT: usize = 256 << 20;

/// A smaller state is read whole by each part of a merge.
const BYTES_TO_INDEX: u64 = 64 << 10;

pub struct State {
    context: Arc<Context>,
    /// What small results have been merged into.
    small: Groups,
    partitions: Vec<Vec<Parcel>>,
    seen: KeysSeen,
    /// The size at which the partitions are next compacted.
    crowded_at: u64,
}

/// A state that nothing more is added to.
#[derive(Clone)]
pub struct Closed {
    pub context: Arc<Context>,
    pub seen: KeysSeen,
    partitions: Vec<Vec<Parcel>>,
}

fn size_of_all<'a>(parcels: impl IntoIterator<Item = &'a Parcel>) -> u64 {
    parcels.into_iter().map(Parcel::size).sum()
}

impl State {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            small: Groups::new(context.schema.clone(), context.router.hasher(0)),
            partitions: vec![Vec::new(); PARTITIONS],
            seen: KeysSeen::default(),
            crowded_at: BYTES_TO_COMPACT.min(context.budget.part(6)) as u64,
            context,
        }
    }

    pub fn add(&mut self, delivery: Delivery) -> Result<()> {
        for parcel in delivery.small {
            self.small.merge(&stored::load_partial(&parcel)?);
        }
        self.seen.add(&delivery.seen);
        for (partition, parcel) in delivery.routed {
            self.partitions[usize::from(partition)].push(parcel);
        }
        if self.small.bytes() > 8 * self.context.small_bytes() {
            self.route_small()
        } else {
            Ok(())
        }
    }

    /// Adds partials that have passed their check, until `next` has no more.
    pub fn absorb(mut self, mut next: impl FnMut() -> Result<Option<Partial>>) -> Result<Self> {
        let mut delivery = Delivery::default();
        while let Some(partial) = next()? {
            delivery.add(&self.context, partial, None)?;
            if delivery.bytes as u64 > self.crowded_at {
                self.add(std::mem::take(&mut delivery))?;
                self = if self.is_crowded() { self.compact()? } else { self };
            }
        }
        self.add(delivery)?;
        if self.is_crowded() { self.compact() } else { Ok(self) }
    }

    /// What it holds now. The parcels are shared.
    pub fn copy_of_groups(&mut self) -> Result<Closed> {
        let mut copy = Self::new(self.context.clone());
        (copy.partitions, copy.seen) = (self.partitions.clone(), self.seen.clone());
        for partial in self.small.drain() {
            self.small.merge(&partial);
            copy.small.merge(&partial);
        }
        copy.close()
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    fn route_small(&mut self) -> Result<()> {
        let mut delivery = Delivery::default();
        self.small
            .drain()
            .into_iter()
            .try_for_each(|partial| delivery.route(&self.context, partial))?;
        self.small = Groups::new(self.context.schema.clone(), self.context.router.hasher(0));
        self.add(delivery)
    }

    pub fn is_crowded(&self) -> bool {
        size_of_all(self.partitions.iter().flatten()) > self.crowded_at
    }

    /// Merges the partials within each partition to save memory. It tries one partition first, and does the others only
    /// if that one shrinks by a third.
    pub fn compact(mut self) -> Result<Self> {
        let (context, lanes) = (&self.context, self.context.budget.lanes());
        let tables = || Tables::new(context, lanes);
        let mut filled: Vec<_> =
            self.partitions.iter_mut().filter(|parcels| !parcels.is_empty()).collect();
        if let Some(first) = filled.pop() {
            let before = size_of_all(&*first);
            tables().compact(first)?;
            if 3 * size_of_all(&*first) < 2 * before {
                share_out(filled, lanes, tables, |tables, parcels| tables.compact(parcels))?;
            }
        }
        self.crowded_at = self.crowded_at.max(2 * size_of_all(self.partitions.iter().flatten()));
        Ok(self)
    }

    pub fn close(mut self) -> Result<Closed> {
        if self.partitions.iter().all(Vec::is_empty) {
            // A small result is finished in one piece, even if it is empty.
            let partials = self.small.drain();
            partials
                .iter()
                .flat_map(|partial| partial.keys())
                .for_each(|key| _ = self.context.router.see(key, &mut self.seen));
            let keep = |partial| stored::keep_partial(&self.context.budget.store, partial);
            self.partitions = vec![partials.into_iter().map(keep).collect::<Result<_, _>>()?];
        } else {
            self.route_small()?;
        }
        Ok(Closed { context: self.context, seen: self.seen, partitions: self.partitions })
    }
}

impl Closed {
    pub fn lanes(&self) -> usize {
        if self.partitions.len() == 1 { 1 } else { self.context.budget.lanes() }
    }

    /// Shows every group once, in a table with all other spellings of its key. Each lane is a thread with its own `T`.
    ///
    /// `done` is called with the number of partitions finished so far, and their total.
    pub fn visit<T: Send>(
        self,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &mut Groups) -> Result<()> + Sync,
        done: impl Fn(usize, usize) + Sync,
    ) -> Result<Vec<T>> {
        let (lanes, mut partitions) = (self.lanes(), self.partitions);
        // A small result is finished even if it is empty.
        if partitions.len() > 1 {
            partitions.retain(|parcels| !parcels.is_empty());
        }
        let (count, finished) = (partitions.len(), AtomicUsize::new(0));
        let start = || (Tables::new(&self.context, lanes), start());
        let ended = share_out(partitions, lanes, start, |(tables, own), parcels| {
            tables.visit(parcels, 0, &mut |tables, merged| {
                if let Merged::TooLarge(parcels) = merged {
                    tables.merge_one_group(&parcels)?;
                }
                visit(own, &mut tables.groups)
            })?;
            done(finished.fetch_add(1, Relaxed) + 1, count);
            Ok(())
        });
        Ok(ended?.into_iter().map(|(_, own)| own).collect())
    }

    /// Whether each group lies in the partition that a part of a merge would look in.
    pub fn can_be_indexed(&self) -> bool {
        self.context.router.has_shared_seed() && self.partitions.len() == PARTITIONS
    }

    /// The same groups. If they are in one piece, and an index would pay, they are split into partitions.
    pub fn for_saving(self) -> Result<Self> {
        let pays = self.context.router.has_shared_seed()
            && size_of_all(&self.partitions[0]) > BYTES_TO_INDEX;
        if self.partitions.len() > 1 || !pays {
            return Ok(self);
        }
        let (mut state, mut delivery) = (State::new(self.context.clone()), Delivery::default());
        self.into_partials().try_for_each(|partial| {
            Ok::<_, brc_common::Error>(delivery.route(&state.context, partial?)?)
        })?;
        state.add(delivery)?;
        state.close()
    }

    /// The same with no groups, not even the one that a plan without keys always has.
    pub fn without_groups(self) -> Self {
        Self { partitions: vec![Vec::new(); PARTITIONS], ..self }
    }

    /// Writes all groups as partials, each with its partition. A key repeats only if its group is too large for memory.
    pub fn export(self, write: impl Fn(usize, Partial) -> Result<()> + Sync) -> Result<()> {
        let lanes = self.lanes();
        let filled =
            self.partitions.into_iter().enumerate().filter(|(_, parcels)| !parcels.is_empty());
        let start = || Tables::new(&self.context, lanes);
        let export = |tables: &mut Tables, (partition, parcels)| {
            tables.visit(parcels, 0, &mut |tables, merged| match merged {
                Merged::Whole => tables
                    .groups
                    .take_partition()
                    .into_iter()
                    .try_for_each(|partial| write(partition, partial)),
                Merged::TooLarge(parcels) => parcels
                    .iter()
                    .try_for_each(|parcel| write(partition, stored::load_partial(parcel)?)),
            })
        };
        share_out(filled.rev().collect(), lanes, start, export).map(drop)
    }

    /// Its partials as they are.
    pub fn into_partials(self) -> impl Iterator<Item = Result<Partial>> {
        self.partitions.into_iter().flatten().map(|parcel| Ok(stored::load_partial(&parcel)?))
    }
}

/// Works through `items` on so many threads, each with what `start` makes. An error ends them all.
pub fn share_out<I: Send, T: Send>(
    items: Vec<I>,
    lanes: usize,
    start: impl Fn() -> T + Sync,
    work: impl Fn(&mut T, I) -> Result<()> + Sync,
) -> Result<Vec<T>> {
    use rayon::prelude::*;
    let items = Mutex::new(items);
    let left = || items.lock().unwrap_or_else(PoisonError::into_inner);
    let lane = |_| {
        let mut own = start();
        let next = || left().pop();
        while let Some(item) = next() {
            work(&mut own, item).inspect_err(|_| left().clear())?;
        }
        Ok(own)
    };
    if lanes == 1 {
        (0..1).map(lane).collect()
    } else {
        (0..lanes).into_par_iter().map(lane).collect()
    }
}

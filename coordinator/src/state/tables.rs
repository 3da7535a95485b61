//! Merges one partition into tables that fit in memory.
//!
//! A partition that does not fit is split again by hash, until each part fits or has a single key. The values of such
//! an oversized group go through an external sort.

use brc_common::plan::{Call, Function};
use brc_common::{Problem, Result, Shortfall, Value};
use brc_engine::aggregate::{Columns, Kind, Walk, list_values};
use brc_engine::finish::KeysSeen;
use brc_engine::state::Groups;
use brc_proto::stored;
use brc_source::spill::Parcel;

use super::delivery::Context;
use crate::sort::{Runs, Sorter};

/// A partition that is too large is split into so many.
const FAN_OUT: usize = 16;

pub struct Tables<'a> {
    context: &'a Context,
    lanes: usize,
    pub groups: Groups,
}

pub enum Merged {
    /// The table holds some groups, with all spellings of their keys.
    Whole,
    /// These are of one key, and do not fit in it.
    TooLarge(Vec<Parcel>),
}

impl<'a> Tables<'a> {
    pub fn new(context: &'a Context, lanes: usize) -> Self {
        Self {
            context,
            lanes,
            groups: Groups::new(context.schema.clone(), context.router.hasher(0)),
        }
    }

    /// Returns whether they fit.
    fn merge(&mut self, parcels: &[Parcel]) -> Result<bool> {
        self.groups.clear();
        for parcel in parcels {
            self.groups.merge(&stored::load_partial(parcel)?);
            if self.groups.bytes() > self.context.budget.table_room(self.lanes) {
                *self = Self::new(self.context, self.lanes);
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn compact(&mut self, parcels: &mut Vec<Parcel>) -> Result<()> {
        if self.merge(parcels)? {
            parcels.clear();
            for partial in self.groups.take_partition() {
                parcels.push(stored::keep_partial(&self.context.budget.store, partial)?);
            }
        }
        Ok(())
    }

    pub fn visit(
        &mut self,
        parcels: Vec<Parcel>,
        depth: u64,
        visit: &mut dyn FnMut(&mut Self, Merged) -> Result<()>,
    ) -> Result<()> {
        if !self.merge(&parcels)? {
            if !self.has_one_key(&parcels)? {
                let parts = self.split(parcels, depth + 1)?.into_iter();
                return parts
                    .filter(|part| !part.is_empty())
                    .try_for_each(|part| self.visit(part, depth + 1, visit));
            }
            return visit(self, Merged::TooLarge(parcels));
        }
        drop(parcels);
        visit(self, Merged::Whole)
    }

    fn has_one_key(&self, parcels: &[Parcel]) -> Result<bool> {
        let mut first = None;
        for parcel in parcels {
            for key in stored::load_partial(parcel)?.keys() {
                let key = self.context.router.see(key, &mut KeysSeen::default());
                if *first.get_or_insert_with(|| key.to_vec()) != *key {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn split(&self, parcels: Vec<Parcel>, depth: u64) -> Result<Vec<Vec<Parcel>>> {
        let (Context { router, budget, .. }, mut parts) = (self.context, vec![Vec::new(); FAN_OUT]);
        for parcel in parcels {
            let partial = stored::load_partial(&parcel)?;
            drop(parcel);
            for (lane, part) in router.split(partial, depth, FAN_OUT, &mut KeysSeen::default()) {
                parts[usize::from(lane)].push(stored::keep_partial(&budget.store, part)?);
            }
        }
        Ok(parts)
    }

    /// Merges one group that is too large for memory. Statistics that keep every value, such as a median, are computed
    /// from an external sort instead.
    pub fn merge_one_group(&mut self, parcels: &[Parcel]) -> Result<()> {
        let kinds = &self.context.schema.kinds;
        for parcel in parcels {
            let mut partial = stored::load_partial(parcel)?;
            let groups = partial.groups();
            for (columns, _) in partial
                .accumulated
                .iter_mut()
                .zip(kinds)
                .filter(|(_, (_, kind))| kind.keeps_values())
            {
                *columns = Columns {
                    ends: std::iter::repeat_n(0, groups).collect(),
                    ..Columns::default()
                };
            }
            self.groups.merge(&partial);
        }
        (0..kinds.len())
            .filter(|&index| kinds[index].1.keeps_values())
            .try_for_each(|index| self.settle(parcels, index))
    }

    /// Computes the statistics that use `schema.kinds[index]`, in one pass over the group's sorted values.
    fn settle(&mut self, parcels: &[Parcel], index: usize) -> Result<()> {
        let Context { schema, budget, .. } = self.context;
        let ((argument, kind), mut numbers) = (schema.kinds[index], 0u64);
        let mut sorter = Sorter::new(&budget.store, budget.table_room(self.lanes) / 4, usize::MAX);
        for parcel in parcels {
            let columns = &stored::load_partial(parcel)?.accumulated[index];
            numbers = numbers.saturating_add(list_values(kind, columns, |order, rest| {
                sorter.push(order, rest)
            })?);
        }
        let count =
            |id| self.groups.finish(Call::of(Function::Count, argument), id).and_then(Value::count);
        if kind == Kind::Frequencies
            && self.groups.ids().map(count).sum::<Option<u64>>() != Some(numbers)
        {
            return Err(Problem::Unproved(Shortfall::Statistics).into());
        }
        let calls = schema
            .plan
            .calls
            .iter()
            .filter(|&&call| call.argument == Some(argument) && Kind::of(call) == kind);
        let mut walks: Vec<_> = calls.map(|&call| (call, Walk::new(call, numbers))).collect();
        let runs = Runs::new(sorter.finish()?, &budget.store, budget.table_room(self.lanes) / 2)?;
        let mut merged = runs.merged()?;
        while let Some((order, rest)) = merged.next()? {
            walks
                .iter_mut()
                .filter_map(|(_, walk)| walk.as_mut())
                .for_each(|walk| walk.step(order, rest));
        }
        walks
            .into_iter()
            .for_each(|(call, walk)| self.groups.settle(call, walk.and_then(Walk::end)));
        Ok(())
    }
}

//! From merged groups to the rows of a result. Any process can finish some partitions, as nothing here does I/O.
//!
//! 1. A [`Router`] sends all spellings of a key to the same partition, and notes what the keys have shown.
//! 2. If the plan has a share of a total, one pass over all partitions adds up the [`Totals`].
//! 3. A [`Finisher`] takes one merged partition at a time. It joins the spellings of each key, and hands each group
//!    as a row to a [`RowSorter`], which may spill.
//! 4. What the partitions have shown is added up in one [`Finished`], which proves that no row was lost.
//! 5. A [`Selection`] picks from the sorted rows those that `DISTINCT` and the limit leave.

mod contenders;
pub mod description;
mod facts;
mod joining;
mod order;
mod routing;
mod rows;
mod selection;
mod share;
mod totals;
mod values;

use brc_common::plan::Plan;
use brc_common::scalar::Refusal;
use brc_common::{Note, Problem, Result, Shortfall};
use facts::Facts;
use joining::{Joined, Rules};
pub use routing::{KeysSeen, Router};
use rows::RowMaker;
pub use rows::RowSorter;
pub(crate) use rows::write_datum;
pub use selection::{Selection, Verdict};
pub use share::Share;
pub use totals::Totals;

use crate::sink::SinkContents;
use crate::state::Groups;

/// Finishes the partitions of one plan. Threads may share it.
pub struct Finisher<'a> {
    plan: &'a Plan,
    rules: Rules,
    need_respelling: bool,
    rows: RowMaker<'a>,
}

/// What some partitions have shown, beside their rows.
pub struct Finished {
    joined: Joined,
    facts: Facts,
    /// Of several refusals, the least is kept, so that every run reports the same one.
    refused: Option<Refusal>,
}

/// The contents of a `Finished`, in the form that a finished part stores.
pub struct FinishedCounts {
    pub rows: u64,
    pub groups: u64,
    /// How many groups fewer there are, as their keys differed only in blanks or composition.
    pub respelled: u64,
    pub has_finer_values: bool,
    /// For each argument that is a column of numbers.
    pub values: Vec<u64>,
    /// All keys, if there are few.
    pub few_keys: Vec<Vec<u8>>,
}

impl<'a> Finisher<'a> {
    /// `seen` and `totals` must cover all partitions, also those that others finish.
    pub fn new(plan: &'a Plan, seen: &KeysSeen, totals: Totals) -> Self {
        Self {
            plan,
            rules: Rules::new(plan),
            need_respelling: seen.need_respelling,
            rows: RowMaker::new(plan, seen, totals),
        }
    }

    /// Finishes a table that has all rows of its groups, under all spellings of their keys.
    pub fn finish(
        &self,
        groups: &mut Groups,
        sorter: &mut impl RowSorter,
        finished: &mut Finished,
    ) -> Result<()> {
        self.rules.join(groups, self.need_respelling, &mut finished.joined);
        if !groups.is_whole() {
            return Err(Problem::Unproved(Shortfall::Statistics).into());
        }
        finished.facts.see(groups, self.plan);
        Ok(self.rows.make(groups, sorter, &mut finished.refused)?)
    }
}

impl Finished {
    pub fn new(plan: &Plan) -> Self {
        Self { joined: Joined::default(), facts: Facts::new(plan), refused: None }
    }

    /// What there is to say once all partitions are finished, or the error of an expression over some group.
    pub fn notes(&self, plan: &Plan) -> Result<Vec<Note>> {
        self.refused.clone().map_or(Ok(()), Err)?;
        Ok(Rules::new(plan).notes(&self.joined).chain(self.facts.missing(plan)).collect())
    }

    pub fn counts(&self) -> FinishedCounts {
        let Self { joined, facts, .. } = self;
        FinishedCounts {
            rows: facts.rows,
            groups: joined.groups as u64,
            respelled: joined.respelled as u64,
            has_finer_values: facts.has_finer_values,
            values: facts.counts.iter().map(|&(_, count)| count).collect(),
            few_keys: joined.few.clone(),
        }
    }

    pub fn of_counts(plan: &Plan, counts: FinishedCounts) -> Self {
        let mut facts = Facts::new(plan);
        (facts.rows, facts.has_finer_values) = (counts.rows, counts.has_finer_values);
        facts.counts.iter_mut().zip(counts.values).for_each(|((_, ours), theirs)| *ours = theirs);
        let joined = Joined {
            groups: counts.groups as usize,
            respelled: counts.respelled as usize,
            few: counts.few_keys,
        };
        Self { joined, facts, refused: None }
    }

    /// Adds what other partitions have shown.
    pub fn add(&mut self, other: Self) {
        self.joined.add(other.joined);
        self.facts.add(other.facts);
        self.refused = self.refused.take().into_iter().chain(other.refused).min();
    }

    /// How many groups there are, whatever `HAVING` and the limit leave of them.
    pub fn groups(&self) -> usize {
        self.joined.groups
    }

    /// In the challenge's order, whether some value was written with more than one decimal.
    pub fn has_finer_values(&self) -> bool {
        self.facts.has_finer_values
    }
}

impl SinkContents for Finished {
    fn rows_held(&self) -> u64 {
        self.facts.rows
    }
}

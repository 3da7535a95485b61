//! What becomes of a column that no row of a log has.
//!
//! JSON and logfmt have no schema, and a quiet day's log has no `error`. So such a column is `NULL`, unless it was
//! surely a mistake to ask for it. That is known only after the scan, or after the merge of all shards.

use std::collections::{BTreeMap, BTreeSet};

use brc_common::plan::Plan;
use brc_common::{Note, Problem, Result};
use brc_engine::format::may_name;
use brc_proto::v1;

use super::likeness::is_like;
use crate::input::Input;

/// The most similar names that are kept for a column, to suggest in an error.
const MOST_SIMILAR_NAMES: usize = 3;

#[derive(Default)]
pub struct LogNames {
    /// Some of the names that the first rows have.
    seen: Vec<String>,
    /// The columns that are an error if no row has them, each with the similar names that were seen. An empty set means
    /// that the logs' formats are not expected to have such a column at all.
    needed: BTreeMap<String, BTreeSet<String>>,
    /// The columns that the user has let be absent.
    optional: Vec<String>,
}

impl LogNames {
    pub(super) fn of_input(plan: &Plan, input: &Input) -> Self {
        let Some(seen) = input.names_in_logs.clone().filter(|_| !plan.melts) else {
            return Self::default();
        };
        let needed = |column: &String| {
            if !input.layouts().any(|layout| may_name(layout, column)) {
                return Some((column.clone(), BTreeSet::new()));
            }
            let similar = seen.iter().filter(|name| is_like(column, name)).take(MOST_SIMILAR_NAMES);
            // A file that its path rules out is sampled all the same.
            let similar =
                (!seen.contains(column)).then(|| BTreeSet::from_iter(similar.cloned()))?;
            (!similar.is_empty()).then(|| (column.clone(), similar))
        };
        Self {
            needed: plan.columns.iter().filter_map(needed).collect(),
            seen,
            optional: Vec::new(),
        }
    }

    pub(super) fn of_states<'a>(labels: impl Iterator<Item = &'a v1::Label>) -> Self {
        let mut names = Self::default();
        for v1::NeededColumn { name, similar } in labels.flat_map(|label| &label.needed_columns) {
            names.needed.entry(name.clone()).or_default().extend(similar.iter().cloned());
        }
        names
    }

    pub fn allow_absent(&mut self, names: &[String]) {
        self.optional = names.into();
        self.needed.retain(|column, _| !names.contains(column));
    }

    /// Leaves to a later merge what this run cannot decide.
    pub fn save(&self, label: &mut v1::Label) {
        let needed = |(name, similar): (&String, &BTreeSet<String>)| v1::NeededColumn {
            name: name.clone(),
            similar: similar.iter().take(MOST_SIMILAR_NAMES).cloned().collect(),
        };
        label.needed_columns = self.needed.iter().map(needed).collect();
    }

    /// `found` has the plan's columns that some row had, in this run or in one that it goes on from.
    pub(super) fn judge(self, plan: &Plan, found: &BTreeSet<usize>) -> Result<Vec<Note>> {
        let absent = plan.columns.iter().enumerate().filter(|(index, _)| !found.contains(index));
        let absent: BTreeSet<&String> = absent.map(|(_, name)| name).collect();
        let judge = |column: &String| match self.needed.get(column) {
            Some(similar) => Err(Problem::NoRowHas {
                column: column.clone(),
                similar: similar.iter().cloned().collect(),
            }
            .into()),
            None => Ok(Note::NeverFound { column: column.clone(), others: self.seen.clone() }),
        };
        absent.into_iter().filter(|column| !self.optional.contains(column)).map(judge).collect()
    }
}

//! One look at every merged group, for the notes on values.

use brc_common::units::plural;
use brc_common::{Groups, excerpt};

use super::map_partitions;
use crate::console;

const COLUMNS_TO_NAME: usize = 10;

/// Notes how many values each column lacks.
pub fn tell_missing(partitions: &[Groups], fields: &[String]) {
    let counted = map_partitions(partitions, |groups| {
        let mut missing = vec![0; fields.len()];
        for id in groups.ids() {
            for (missing, summary) in missing.iter_mut().zip(groups.summaries(id)) {
                *missing += groups.rows(id) - summary.count();
            }
        }
        missing
    });
    let total = |field| counted.iter().map(|missing: &Vec<u64>| missing[field]).sum();
    let missing: Vec<u64> = (0..fields.len()).map(total).collect();
    let lacking = fields.iter().zip(&missing).filter(|&(_, &missing)| missing > 0);
    let mut counts: Vec<String> = lacking
        .map(|(name, missing)| format!("{missing} in {}", excerpt(name.as_bytes())))
        .collect();
    if counts.len() > COLUMNS_TO_NAME {
        counts.splice(COLUMNS_TO_NAME.., ["…".into()]);
    }
    if !counts.is_empty() {
        let total = plural(missing.iter().sum(), "missing value");
        console::note(format!("left {total} out of the statistics: {}", counts.join(", ")));
    }
}

/// The most decimals that any value has.
pub fn most_decimals(partitions: &[Groups]) -> u32 {
    let most = map_partitions(partitions, |groups| {
        let summaries = groups.ids().flat_map(|id| groups.summaries(id));
        summaries.filter_map(|summary| Some(summary.sum()?.scale())).max()
    });
    most.into_iter().flatten().max().unwrap_or(0)
}

//! The order of the output.

use std::cmp::Ordering;

use brc_common::{Groups, Summary};
use rayon::prelude::*;

/// Fewer rows are sorted before threads would have started.
const ROWS_TO_SHARE: usize = 1 << 15;

/// A group's place among the partitions, with a number that settles most comparisons without its key.
#[derive(Clone, Copy)]
pub struct Row {
    rank: u64,
    partition: u32,
    id: u32,
}

impl Row {
    pub fn key(self, groups: &[Groups]) -> &[u8] {
        groups[self.partition as usize].key(self.id)
    }

    pub fn summaries(self, groups: &[Groups]) -> &[Summary] {
        groups[self.partition as usize].summaries(self.id)
    }
}

/// Sorts by `rank`, and by `compare` where ranks are equal.
fn sort(
    groups: &[Groups],
    rank: impl Fn(Row) -> u64,
    compare: impl Fn(Row, Row) -> Ordering + Sync,
) -> Vec<Row> {
    let mut rows = Vec::with_capacity(groups.iter().map(Groups::len).sum());
    for (partition, groups) in (0..).zip(groups) {
        let unranked =
            groups.ids().filter(|&id| groups.rows(id) > 0).map(|id| Row { rank: 0, partition, id });
        rows.extend(unranked.map(|row| Row { rank: rank(row), ..row }));
    }
    let is_tie = |a: &Row, b: &Row| a.rank == b.rank;
    if rows.len() < ROWS_TO_SHARE {
        rows.sort_unstable_by(|a, b| a.rank.cmp(&b.rank).then_with(|| compare(*a, *b)));
    } else {
        rows.par_sort_unstable_by_key(|row| row.rank);
        rows.par_chunk_by_mut(is_tie)
            .for_each(|ties| ties.par_sort_unstable_by(|a, b| compare(*a, *b)));
    }
    rows
}

/// In the order of UTF-16 code units, as the challenge has it.
pub fn by_utf16_key(groups: &[Groups]) -> Vec<Row> {
    // UTF-8 differs only in putting U+E000 to U+FFFF before the characters that need surrogates.
    let weight = |&byte: &u8| match byte {
        0xee | 0xef => byte + 16,
        0xf0.. => byte - 2,
        _ => byte,
    };
    let shared = shared_prefix(groups);
    let weights = |row: Row| row.key(groups)[shared..].iter().map(weight);
    let rank = |row| {
        weights(row)
            .zip((0..8).rev())
            .fold(0, |rank, (byte, place)| rank | u64::from(byte) << (8 * place))
    };
    sort(groups, rank, |a, b| weights(a).cmp(weights(b)))
}

/// How many bytes all keys start with alike. Ranks are taken from the bytes after them.
fn shared_prefix(groups: &[Groups]) -> usize {
    let mut keys = groups.iter().flat_map(|groups| groups.ids().map(|id| groups.key(id)));
    let first = keys.next().unwrap_or_default();
    keys.fold(first.len(), |shared, key| {
        first[..shared].iter().zip(key).take_while(|(a, b)| a == b).count()
    })
}

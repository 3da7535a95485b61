//! Sorts groups by rank, with few looks at their keys.

use std::cmp::Ordering;

use brc_common::Value;
use brc_common::plan::Call;
use brc_engine::state::{GROUPS_TO_SHARE, Groups};
use rayon::prelude::*;

/// A group's place among the partitions, with a number that settles most comparisons without its key.
#[derive(Clone, Copy)]
pub struct Row {
    rank: u64,
    partition: u32,
    id: u32,
}

impl Row {
    #[inline]
    pub fn key(self, groups: &[Groups]) -> &[u8] {
        groups[self.partition as usize].key(self.id)
    }

    #[inline]
    pub fn value(self, groups: &[Groups], call: Call) -> Option<Value> {
        groups[self.partition as usize].finish(call, self.id)
    }

    pub fn ties_with(&self, other: &Self) -> bool {
        self.rank == other.rank
    }
}

/// The groups that are to be printed, not yet ranked.
pub fn rows(groups: &[Groups], is_printed: impl Fn(&Groups, u32) -> bool) -> Vec<Row> {
    let mut rows = Vec::with_capacity(groups.iter().map(Groups::len).sum());
    for (partition, groups) in (0..).zip(groups) {
        let printed = groups.ids().filter(|&id| is_printed(groups, id));
        rows.extend(printed.map(|id| Row { rank: 0, partition, id }));
    }
    rows
}

/// Yields sorted rows, which lie anywhere in memory, and meanwhile fetches those that follow.
#[inline]
pub fn fetched(rows: &[Row], groups: &[Groups]) -> impl Iterator<Item = Row> {
    const AHEAD: usize = 8;
    rows.iter().enumerate().map(|(index, &row)| {
        if let Some(&[near, .., far]) = rows.get(index + AHEAD..=index + 2 * AHEAD) {
            groups[far.partition as usize].prefetch(far.id);
            groups[near.partition as usize].prefetch_key(near.id);
        }
        row
    })
}

pub fn set_ranks(rows: &mut [Row], rank: impl Fn(Row) -> u64 + Sync) {
    let set = |row: &mut Row| row.rank = rank(*row);
    if rows.len() < GROUPS_TO_SHARE {
        rows.iter_mut().for_each(set)
    } else {
        rows.par_iter_mut().for_each(set)
    }
}

/// Moves the `wanted` rows of least rank to the front, with all that tie with them, and returns those.
pub fn keep_least(rows: &mut [Row], wanted: usize) -> &mut [Row] {
    let last = *rows.select_nth_unstable_by_key(wanted - 1, |row| row.rank).1;
    let mut kept = wanted;
    for at in wanted..rows.len() {
        if rows[at].ties_with(&last) {
            rows.swap(kept, at);
            kept += 1;
        }
    }
    &mut rows[..kept]
}

/// Sorts by rank, and by `compare` where ranks are equal.
pub fn sort(rows: &mut [Row], compare: impl Fn(Row, Row) -> Ordering + Sync) {
    if rows.len() < GROUPS_TO_SHARE {
        rows.sort_unstable_by(|a, b| a.rank.cmp(&b.rank).then_with(|| compare(*a, *b)));
    } else {
        rows.par_sort_unstable_by_key(|row| row.rank);
        rows.par_chunk_by_mut(Row::ties_with)
            .for_each(|ties| ties.par_sort_unstable_by(|a, b| compare(*a, *b)));
    }
}

#[inline]
pub fn rank_of_bytes(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.zip((0..8).rev()).fold(0, |rank, (byte, place)| rank | u64::from(byte) << (8 * place))
}

/// The bytes of UTF-8 text, changed so that they sort as its UTF-16 code units do.
#[inline]
pub fn utf16_weights(text: &[u8]) -> impl Iterator<Item = u8> {
    // UTF-8 differs only in putting U+E000 to U+FFFF before the characters that need surrogates.
    text.iter().map(|&byte| match byte {
        0xee | 0xef => byte + 16,
        0xf0.. => byte - 2,
        _ => byte,
    })
}

/// How many bytes all keys start with alike. Ranks are taken from the bytes after them.
pub fn shared_prefix<'a>(rows: &[Row], key: impl Fn(Row) -> &'a [u8] + Sync) -> usize {
    let Some(first) = rows.first().map(|&row| key(row)) else { return 0 };
    let narrow = |shared: usize, &row: &Row| {
        Some(first[..shared].iter().zip(key(row)).take_while(|(a, b)| a == b).count())
            .filter(|&shared| shared > 0)
    };
    let shared = |rows: &[Row]| rows.iter().try_fold(first.len(), narrow).unwrap_or(0);
    if rows.len() < GROUPS_TO_SHARE {
        shared(rows)
    } else {
        rows.par_chunks(GROUPS_TO_SHARE).map(shared).min().unwrap_or(0)
    }
}

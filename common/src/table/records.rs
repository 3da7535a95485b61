//! Rows under keys that give their order. A record is two lengths, its key and the rest.

use prefetch_index::prefetch_index;

use crate::text::append;

pub const HEAD: usize = 2 * size_of::<u32>();
/// A run of tied records is sorted by comparing whole keys if it is shorter than this, or after `MOST_ROUNDS` rounds.
const LEAST_TO_RANK: usize = 8;
const MOST_ROUNDS: usize = 16;
/// More records than this would push each other out of the cache.
const MOST_TO_PREFETCH: usize = 2048;

/// A record that is to be sorted.
#[derive(Clone, Copy)]
pub struct Entry {
    /// Sorting overwrites it.
    pub rank: u64,
    pub start: usize,
}

#[inline(always)]
pub fn write_record(out: &mut Vec<u8>, key: &[u8], rest: &[u8]) {
    out.extend_from_slice(&(key.len() as u64 | (rest.len() as u64) << 32).to_le_bytes());
    append(out, key);
    append(out, rest);
}

/// The key and the rest of the record that `bytes` start with, and its length.
#[inline(always)]
pub fn read_record(bytes: &[u8]) -> Option<(&[u8], &[u8], usize)> {
    let (head, bytes) = bytes.split_first_chunk::<HEAD>()?;
    let lengths = u64::from_le_bytes(*head);
    let (key, bytes) = bytes.split_at_checked(lengths as u32 as usize)?;
    let rest = bytes.get(..(lengths >> 32) as usize)?;
    Some((key, rest, HEAD + key.len() + rest.len()))
}

/// The first bytes of a key from `depth` on, which settle most comparisons.
#[inline(always)]
pub fn rank(key: &[u8], depth: usize) -> u64 {
    let key = key.get(depth..).unwrap_or_default();
    match key.first_chunk() {
        Some(&bytes) => u64::from_be_bytes(bytes),
        None => key
            .iter()
            .zip((0..8).rev())
            .fold(0, |rank, (&byte, place)| rank | u64::from(byte) << (8 * place)),
    }
}

#[inline]
pub fn shared_length(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// The key and the rest of each.
#[inline(always)]
pub fn records(mut bytes: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let (key, rest, length) = read_record(bytes)?;
        bytes = &bytes[length..];
        Some((key, rest))
    })
}

pub fn sort(records: &[u8], entries: &mut [Entry]) {
    sort_from(records, entries, 0, 0);
}

/// The bytes of each entry's record. After a sort they lie anywhere, so they are prefetched some entries ahead.
#[inline(always)]
pub fn in_order<'a>(records: &'a [u8], entries: &'a [Entry]) -> impl Iterator<Item = &'a [u8]> {
    const AHEAD: usize = 16;
    const CACHE_LINE: usize = 64;
    // The processor finds the rest of a longer record by itself.
    let reach = (records.len() / entries.len().max(1)).min(4 * CACHE_LINE);
    entries.iter().enumerate().map(move |(index, entry)| {
        if let Some(later) = entries.get(index + AHEAD) {
            for offset in (0..reach).step_by(CACHE_LINE).chain([reach]) {
                prefetch_index(records, later.start + offset);
            }
        }
        let rest = &records[entry.start..];
        &rest[..read_record(rest).map_or(0, |(.., length)| length)]
    })
}

#[inline(always)]
pub fn key_of<'a>(records: &'a [u8], entry: &Entry) -> &'a [u8] {
    read_record(&records[entry.start..]).unwrap_or_default().0
}

/// Sorts entries whose keys share their first `depth` bytes. It skips any further common prefix, sorts by the next
/// eight bytes, and then sorts each run of ties in the same way.
fn sort_from(records: &[u8], entries: &mut [Entry], depth: usize, round: usize) {
    let rest = |entry: &Entry| key_of(records, entry).get(depth..).unwrap_or_default();
    // Tied records are scattered in memory, so prefetch them.
    for entry in entries.iter().take(MOST_TO_PREFETCH) {
        prefetch_index(records, entry.start);
        prefetch_index(records, entry.start + HEAD + depth + size_of::<u64>());
    }
    if entries.len() < LEAST_TO_RANK || round == MOST_ROUNDS {
        return entries.sort_unstable_by_key(|entry| key_of(records, entry));
    }
    let first = rest(&entries[0]);
    let narrow = |shared: usize, entry| {
        Some(shared_length(&first[..shared], rest(entry))).filter(|&shared| shared > 0)
    };
    let (shared, mut longest) = (entries.iter().try_fold(first.len(), narrow).unwrap_or(0), 0);
    for entry in entries.iter_mut() {
        (entry.rank, longest) = (rank(rest(entry), shared), rest(entry).len().max(longest));
    }
    entries.sort_unstable_by_key(|entry| entry.rank);
    let ranked = shared + size_of::<u64>();
    for ties in entries.chunk_by_mut(|a, b| a.rank == b.rank).filter(|ties| ties.len() > 1) {
        sort_from(
            records,
            ties,
            depth + ranked,
            if longest > ranked { round + 1 } else { MOST_ROUNDS },
        );
    }
}

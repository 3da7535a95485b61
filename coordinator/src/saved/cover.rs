//! What pieces of states cover, and how that adds up.

use std::path::PathBuf;

use brc_common::{Passage, RangeSummary, Tally};
use brc_proto::saved::Cover;
use brc_proto::v1;

use super::proof::{self, end_of, keep_prefix};
use crate::input::{LANDMARK_ROWS, lines, path_of, row_hash};

pub fn shown_name(text: &v1::Text) -> PathBuf {
    path_of(&text.name).into()
}

/// The host that its file was on, unless that was the coordinator's.
pub fn host_of(text: &v1::Text) -> Option<&str> {
    brc_common::hosted::host(path_of(&text.name))
}

/// Adds what was read next.
pub(super) fn extend(text: &mut v1::Text, next: &Passage) {
    // A tail that is not the whole passage starts within a line.
    let is_cut = next.bytes > next.tail.len() as u64;
    let start = if is_cut { memchr::memchr2(b'\n', b'\r', &next.tail) } else { Some(0) };
    let rows = lines(&next.tail[start.unwrap_or(next.tail.len())..]).rev().filter_map(row_hash);
    let mut rows: Vec<u64> = rows.take(LANDMARK_ROWS).collect();
    rows.reverse();
    append(text, next, &rows, !is_cut);
}

/// `last_rows` are those of `next`. If they `are_all` that it has, they follow the text's own.
fn append(text: &mut v1::Text, next: &Passage, last_rows: &[u64], are_all: bool) {
    let mut read = Passage::from(text.read.take().unwrap_or_default());
    read.append(next);
    if text.header_checksum.is_some() {
        read.tail = Vec::new();
    } else if next.bytes > 0 {
        text.end_hash = proof::end_sample(&read, read.bytes, text.seed);
    }
    if next.bytes > 0 {
        let kept = if are_all { LANDMARK_ROWS.saturating_sub(last_rows.len()) } else { 0 };
        text.last_rows.drain(..text.last_rows.len().saturating_sub(kept));
        text.last_rows.extend(last_rows);
        text.last_lines.clear();
    }
    text.read = Some(Passage { is_before_open_record: false, ..read }.into());
}

/// Adds the counts that describe the input, such as rows. Those that describe the run, such as time, are left out.
pub(super) fn add_counts(ours: &mut RangeSummary, theirs: &RangeSummary) {
    let Tally { lines, rows, cells, filtered_rows, bad_rows, bare_separator_rows, .. } =
        theirs.tally;
    let Tally { short_rows, repeated_headings, comment_lines, footer_lines, .. } = theirs.tally;
    ours.tally += Tally {
        lines,
        rows,
        cells,
        filtered_rows,
        bad_rows,
        bare_separator_rows,
        short_rows,
        repeated_headings,
        comment_lines,
        footer_lines,
        ..Tally::default()
    };
    ours.sightings.add(&theirs.sightings);
}

/// Tidies a cover that lacks no shard: drops the data needed only to join shards, and the hashes of unread text.
pub(super) fn settle(cover: &mut Cover) {
    cover.shards.take_if(|shards| shards.first == 0 && shards.last + 1 == shards.count);
    if cover.shards.is_none() {
        cover.texts.retain_mut(|text| {
            let end = end_of(text);
            text.read.iter_mut().for_each(|read| read.tail = Vec::new());
            text.whereabouts = None;
            let whole = proof::whole(text);
            // The file that was read has all of it.
            text.holders.iter_mut().take(1).for_each(|holder| holder.held = holder.held.or(whole));
            text.start.retain(|prefix| prefix.bytes <= end);
            !text.start.is_empty()
        });
    }
}

/// Adds the shards that began where these ended.
pub fn append_shards(ours: &mut Cover, theirs: Cover) {
    add_counts(&mut ours.counts, &theirs.counts);
    for mut text in theirs.texts {
        match ours.texts.binary_search_by_key(&text.first_place, |own| own.first_place) {
            Ok(index) => {
                let own = &mut ours.texts[index];
                // Only a part that starts with its file has the checksums of prefixes.
                if ours.shards.is_some_and(|shards| shards.first == 0) {
                    keep_prefix(own);
                }
                let next = Passage::from(text.read.take().unwrap_or_default());
                append(own, &next, &text.last_rows, next.lines <= text.last_rows.len() as u64);
                own.holders = text.holders;
            }
            Err(index) => ours.texts.insert(index, text),
        }
    }
    if let (Some(ours), Some(theirs)) = (&mut ours.shards, theirs.shards) {
        (ours.last, ours.limit, ours.ended) = (theirs.last, theirs.limit, theirs.ended);
    }
    settle(ours);
}

/// Adds another input, whose places then follow these.
pub fn append_whole(ours: &mut Cover, theirs: Cover) {
    add_counts(&mut ours.counts, &theirs.counts);
    let moved = |text: v1::Text| v1::Text { first_place: ours.places + text.first_place, ..text };
    ours.texts.extend(theirs.texts.into_iter().map(moved).collect::<Vec<_>>());
    ours.places += theirs.places;
}

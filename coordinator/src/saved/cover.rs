//! What pieces of states cover, and how that adds up.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use brc_common::{Error, Misfit, Passage, RangeSummary, Result, Tally};
use brc_proto::saved::Cover;
use brc_proto::v1;
use xxhash_rust::xxh64::xxh64;

pub fn shown_name(text: &v1::Text) -> PathBuf {
    OsStr::from_bytes(&text.name).into()
}

/// The bytes of its rows that have been read.
pub(super) fn row_bytes(text: &v1::Text) -> u64 {
    text.read.as_ref().map_or(0, |read| read.bytes)
}

/// Where in its file's text the reading stopped.
pub(super) fn end_of(text: &v1::Text) -> u64 {
    text.header_bytes + row_bytes(text)
}

pub(super) fn last_prefix(text: &v1::Text) -> Option<u64> {
    text.start.last().map(|prefix| prefix.hash)
}

/// Adds what was read next.
pub(super) fn extend(text: &mut v1::Text, next: &Passage) {
    let mut read = Passage::from(text.read.take().unwrap_or_default());
    read.append(next);
    if next.bytes > 0 {
        (text.end_hash, text.archive_hash) =
            (xxh64(&read.tail[read.tail.len().saturating_sub(1024)..], text.seed), None);
    }
    text.read = Some(read.into());
}

pub(super) fn drop_tail(text: &mut v1::Text) {
    text.read.iter_mut().for_each(|read| read.tail = Vec::new());
}

/// Adds the counts that tell of the input, and not of the run.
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
    ours.found_columns.extend(&theirs.found_columns);
}

/// Drops all that only shards need, if it lacks none, and all that is said of text that was not read.
pub(super) fn settle(cover: &mut Cover) {
    cover.shards.take_if(|shards| shards.first == 0 && shards.last + 1 == shards.count);
    if cover.shards.is_none() {
        cover.texts.retain_mut(|text| {
            let end = end_of(text);
            drop_tail(text);
            text.whereabouts = None;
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
                extend(own, &text.read.take().unwrap_or_default().into());
                own.archive_hash = own.archive_hash.or(text.archive_hash);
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

/// Makes sure that no text is in two inputs. Each comes with the number of its input, and the state that has it.
///
/// Without the files, one text is taken for a part of a longer one if it has the start of that.
pub fn check_apart<'a>(pieces: impl Iterator<Item = (usize, &'a Path, &'a Cover)>) -> Result<()> {
    let texts = |(input, state, cover): (usize, &'a Path, &'a Cover)| {
        let counted = cover.texts.iter().filter(|text| text.places > 0);
        counted.map(move |text| (input, state, text, cover.shards.is_none()))
    };
    let all: Vec<_> = pieces.flat_map(texts).collect();
    let mut by_start = HashMap::<_, Vec<_>>::new();
    all.iter().for_each(|own| by_start.entry(last_prefix(own.2)).or_default().push(own));
    for &(input, state, text, is_whole) in &all {
        let relatives = text.start.iter().filter_map(|prefix| by_start.get(&Some(prefix.hash)));
        for &&(their_input, other, theirs, are_whole) in relatives.flatten() {
            let ends_otherwise = is_whole
                && are_whole
                && end_of(text) == end_of(theirs)
                && text.end_hash != theirs.end_hash;
            if input != their_input && !ends_otherwise {
                let files = [text, theirs].map(shown_name);
                return Err(Error::misfit(state, Misfit::TextTwice { files, other: other.into() }));
            }
        }
    }
    Ok(())
}

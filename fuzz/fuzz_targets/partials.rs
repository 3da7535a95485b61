//! A damaged partial is refused, or else merges without a panic and survives another trip.

#![no_main]

use std::fmt::Debug;
use std::sync::LazyLock;

use brc_common::{
    Dialect, Extras, Groups, KernelKind, KeyHasher, Layout, OnError, Partial, Precision, Query,
};
use brc_proto::v1;
use brc_worker::harness::RangeScanner;
use prost::Message;

/// The coordinator merges no more rows than their range has bytes.
const MAX_ROWS: u64 = 1 << 48;
const ROWS: &str = "a;1.5\na;-2\nb;\nc;1e30\nc;0.001\n\u{1}xy;9223372036854775807\n;7\n";

static LAYOUT: LazyLock<Layout> = LazyLock::new(|| Layout::pair(Dialect::default()));
/// Random bytes seldom make a valid message, so the input is a list of edits to this one.
static VALID: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let partials = RangeScanner::new(KernelKind::Scalar, &query(), &LAYOUT).scan(ROWS.as_bytes());
    encode(partials[0].clone())
});

/// Where, how many bytes are removed there, and what is inserted.
type Edit<'a> = (u16, u8, &'a [u8]);

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<Edit>)| {
    let (keys, edits) = input;
    let query = Query { keys: usize::from(keys % 3), ..query() };
    let mut message = VALID.clone();
    for (at, removed, inserted) in edits {
        let at = usize::from(at) % (message.len() + 1);
        message.splice(at..message.len().min(at + usize::from(removed)), inserted.iter().copied());
    }
    let Some(partial) = decode(&message, &query) else { return };
    if are_too_many(partial.row_counts()) {
        return;
    }

    let [mut first, mut second] =
        [1, 2].map(|seed| Groups::new(KeyHasher::new(seed), query.fields));
    first.merge(&partial);
    first.merge(&partial);
    let want = contents(&first);
    // Counts of values that do not add up end the job, once everything is merged.
    let counts = &partial.fields[0].counts;
    if are_too_many(
        counts.count.iter().chain(counts.wide.iter().map(|(_, _, count)| count)).copied(),
    ) {
        return;
    }
    for partial in first.drain() {
        // A sum may have outgrown what the protocol carries.
        let Some(partial) = decode(&encode(partial.clone()), &query) else {
            return assert_eq!(partial.check(query.fields), Ok(()));
        };
        second.merge(&partial);
    }
    assert_eq!(contents(&second), want);
});

fn are_too_many(counts: impl Iterator<Item = u64>) -> bool {
    counts.fold(0, u64::saturating_add) > MAX_ROWS
}

fn query() -> Query {
    let extras = Extras { squares: true, counts: Some(Precision::Exact) };
    Query { extras, ..Query::new(&LAYOUT, OnError::Stop) }
}

fn encode(partial: Partial) -> Vec<u8> {
    v1::Partial::from(partial).encode_to_vec()
}

fn decode(message: &[u8], query: &Query) -> Option<Partial> {
    v1::Partial::decode(message).ok()?.into_partial(query).ok()
}

/// All that can be asked of each group that has rows.
fn contents(groups: &Groups) -> impl Debug + PartialEq + use<> {
    let group = |id| {
        let summary = &groups.summaries(id)[0];
        let squares = summary.squares().unwrap_or(0.into());
        let middle = summary.neighbours(summary.counted() / 2);
        let counts = [groups.rows(id), summary.count(), summary.counted()];
        (groups.key(id).to_vec(), counts, summary.finish(), squares, middle)
    };
    groups.ids().filter(|&id| groups.rows(id) > 0).map(group).collect::<Vec<_>>()
}

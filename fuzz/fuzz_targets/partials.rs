//! A damaged partial is refused, or else merges without a panic and survives another trip.

#![no_main]

use std::sync::LazyLock;

use brc_common::{Dialect, Layout};
use brc_engine::Kernel;
use brc_engine::harness::Case;
use brc_engine::state::{Groups, KeyHasher, Partial};
use brc_proto::v1;
use prost::Message;

/// The coordinator merges no more rows than their range has bytes.
const MAX_ROWS: u64 = 1 << 46;
const ROWS: &str = "a;1.5\na;-2\nb;\nc;1e30\nc;0.001\n\u{1}xy;9223372036854775807\n;7\nd;123456789012345678901234567890123456789\n";

static CASE: LazyLock<Case> = LazyLock::new(|| {
    let functions =
        ["count", "missing", "sum", "min", "max", "var", "last"].map(|name| name.parse().unwrap());
    Case::pair(
        Layout::pair(Dialect::default()),
        &[&functions[..], &[brc_common::plan::Function::Median]].concat(),
    )
});
/// Random bytes seldom make a valid message, so the input is a list of edits to this one.
static VALID: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let hasher = KeyHasher::new(1);
    encode(
        CASE.partials(&mut CASE.scanner(Kernel::Scalar, hasher, 0), hasher, ROWS.as_bytes())
            .remove(0),
    )
});

/// Where, how many bytes are removed there, and what is inserted.
type Edit<'a> = (u16, u8, &'a [u8]);

libfuzzer_sys::fuzz_target!(|edits: Vec<Edit>| {
    let mut message = VALID.clone();
    for (at, removed, inserted) in edits {
        let at = usize::from(at) % (message.len() + 1);
        message.splice(at..message.len().min(at + usize::from(removed)), inserted.iter().copied());
    }
    let Some(partial) = decode(&message)
        .filter(|partial| partial.row_counts().fold(0, u64::saturating_add) <= MAX_ROWS)
    else {
        return;
    };
    let [mut first, mut second] =
        [1, 2].map(|seed| Groups::new(CASE.schema(), KeyHasher::new(seed)));
    first.merge(&partial);
    first.merge(&partial);
    let contents = |groups: &Groups| {
        let group = |id| {
            (
                groups.key(id).to_vec(),
                groups.rows(id),
                CASE.plan.calls.iter().map(|&call| groups.finish(call, id)).collect::<Vec<_>>(),
            )
        };
        groups.filled().map(group).collect::<Vec<_>>()
    };
    let want = contents(&first);
    for partial in first.drain() {
        // A sum or a count may have outgrown what the protocol carries.
        let Some(partial) = decode(&encode(partial)) else { return };
        second.merge(&partial);
    }
    assert_eq!(contents(&second), want);
});

fn encode(partial: Partial) -> Vec<u8> {
    v1::Partial::from(partial).encode_to_vec()
}

fn decode(message: &[u8]) -> Option<Partial> {
    v1::Partial::decode(message).ok()?.into_partial(&CASE.schema()).ok()
}

//! Holds the kernels to the reference reader, for tests and fuzzing.

use std::collections::BTreeMap;

use brc_common::{
    BadRow, Column, Dialect, Groups, KeyHasher, Layout, OnError, Partial, Query, Separator, Wide,
};

use super::Scanner;
use crate::kernel::Kernel;

/// Rows, then the count and statistics of each field.
type Group = (u64, Vec<(u64, Option<Wide>)>);

/// All that a scan shows to the rest of the system.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Findings {
    groups: BTreeMap<Vec<u8>, Group>,
    bad_rows: Vec<BadRow>,
    /// Lines, rows, bad rows and rows of bare separators.
    counts: [u64; 4],
}

impl Findings {
    /// After a stop, only the bad row counts.
    pub fn new(
        query: &Query,
        partials: &[Partial],
        bad_rows: Vec<BadRow>,
        tally: Option<brc_common::Tally>,
    ) -> Self {
        let Some(tally) = tally else { return Self { bad_rows, ..Self::default() } };
        let mut merged = Groups::new(KeyHasher::new(0), query.fields);
        for partial in partials {
            assert_eq!(partial.check(query.fields), Ok(()));
            merged.merge(partial);
        }
        let group = |id| {
            let summaries =
                merged.summaries(id).iter().map(|summary| (summary.count(), summary.finish()));
            (merged.key(id).to_vec(), (merged.rows(id), summaries.collect()))
        };
        let counts = [tally.lines, tally.rows, tally.bad_rows, tally.bare_separator_rows];
        Self { groups: merged.ids().map(group).collect(), bad_rows, counts }
    }
}

/// One of the ways to read a file, chosen by the bits of `choice`.
pub fn question(choice: u8) -> (Query, Layout) {
    let bit = |bit: u8| choice >> bit & 1 == 1;
    let mut layout = Layout::pair(Dialect {
        separator: Separator::Byte(b';'),
        line_end: if bit(0) && bit(7) { b'\r' } else { b'\n' },
        quote: (!bit(1) || bit(7)).then_some(b'"'),
        comment: bit(2).then_some(b'#'),
        max_record_size: if bit(3) && bit(7) { 200 } else { 1 << 20 },
        ..Dialect::default()
    });
    layout.dialect.numbers.decimal_comma = bit(3) && !bit(7);
    if bit(4) && bit(5) {
        let columns = |indexes: &[usize]| {
            indexes.iter().map(|&index| Column { index, name: "c".into() }).collect()
        };
        layout = Layout { columns: 4, keys: columns(&[2, 0]), values: columns(&[3, 1]), ..layout };
    }
    let on_error = if bit(6) { OnError::Stop } else { OnError::Skip { report: u64::MAX } };
    (Query::new(&layout, on_error), layout)
}

/// Scans `data` in windows that grow by `step` bytes. An even step also allows a little spilling.
pub fn scan(kernel: Kernel, query: &Query, layout: &Layout, data: &[u8], step: usize) -> Findings {
    let mut scanner = Scanner::new(
        kernel,
        query,
        KeyHasher::new(step as u64),
        if step.is_multiple_of(2) { 1 << 19 } else { 0 },
    );
    let (mut at, mut end, mut stopped) = (0, 0, false);
    while end < data.len() && !stopped {
        end = data.len().min(end.saturating_add(step));
        match scanner.scan(layout, &data[at..end], end == data.len()) {
            Ok(taken) => at += taken,
            Err(_) => stopped = true,
        }
    }
    assert!(stopped || at == data.len());
    let (mut partials, spilled) = scanner.drain();
    partials.extend(spilled.aggregate(KeyHasher::new(1), query.fields));
    Findings::new(query, &partials, scanner.sink.bad_rows, (!stopped).then_some(scanner.sink.tally))
}

/// Panics unless every kernel of this CPU finds in `data` what the reference does.
pub fn check_kernels(choice: u8, data: &[u8], step: usize) {
    let (query, layout) = question(choice);
    let want = scan(Kernel::Scalar, &query, &layout, data, usize::MAX);
    for kernel in Kernel::available() {
        assert_eq!(
            scan(kernel, &query, &layout, data, step),
            want,
            "{} kernel, {layout:?}",
            kernel.kind()
        );
        assert_eq!(kernel.count(data, b'\n'), memchr::memchr_iter(b'\n', data).count() as u64);
    }
}

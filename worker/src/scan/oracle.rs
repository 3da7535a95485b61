//! Holds the kernels to the reference reader, for tests and fuzzing.

use std::collections::BTreeMap;

use brc_common::time::TimeUnit;
use brc_common::{
    BadRow, Column, Comparison, Decimal, Dialect, Extras, Filter, Groups, KeyHasher, Layout,
    OnError, Partial, Precision, Query, Separator, Summary, Wide,
};

use super::Scanner;
use crate::kernel::Kernel;

/// Rows, then each field.
type Group = (u64, Vec<Field>);
/// The count, the statistics, the sum of squares, and the counted values in ascending order.
type Field = (u64, Option<Wide>, Decimal, Vec<Decimal>);

fn field(summary: &Summary) -> Field {
    let values = (0..summary.counted()).filter_map(|rank| Some(summary.neighbours(rank)?.0));
    (summary.count(), summary.finish(), summary.squares().unwrap_or(0.into()), values.collect())
}

/// All that a scan shows to the rest of the system.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Findings {
    groups: BTreeMap<Vec<u8>, Group>,
    bad_rows: Vec<BadRow>,
    /// Lines, rows, filtered rows, bad rows and rows of bare separators.
    counts: [u64; 5],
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
            let summaries = merged.summaries(id).iter().map(field);
            (merged.key(id).to_vec(), (merged.rows(id), summaries.collect()))
        };
        let counts = [
            tally.lines,
            tally.rows,
            tally.filtered_rows,
            tally.bad_rows,
            tally.bare_separator_rows,
        ];
        Self { groups: merged.ids().map(group).collect(), bad_rows, counts }
    }
}

/// One of the ways to read a file, chosen by the low bits of `choice`, and a question, chosen by the high ones.
pub fn question(choice: u16) -> (Query, Layout) {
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
    let column = |index| Column { index, name: "c".into(), bucket: None };
    if bit(4) && bit(5) {
        let (keys, values) = if bit(15) { ([68, 0], [69, 5]) } else { ([2, 0], [3, 1]) };
        let (columns, keys, values) =
            (values[0] + 1, keys.map(column).into(), values.map(column).into());
        layout = Layout { columns, keys, values, ..layout };
    }
    let on_error = if bit(6) { OnError::Stop } else { OnError::Skip { report: u64::MAX } };
    let mut query = Query::new(&layout, on_error);
    query.spelling.encoding = bit(14).then_some(encoding_rs::UTF_8);
    if !bit(8) {
        return (query, layout);
    }
    let precision = if bit(10) { Precision::Exact } else { Precision::ThreeDigits };
    query.extras = Extras { squares: bit(9), counts: bit(11).then_some(precision) };
    query.spelling.ignores_case = bit(10);
    let filter = |index, comparison, operand: &str| Filter {
        column: column(index),
        comparison,
        operand: operand.into(),
        is_quoted: false,
    };
    if bit(12) {
        let comparison = if bit(9) { Comparison::GreaterOrEqual } else { Comparison::Less };
        layout.filters.push(filter(1, comparison, if bit(10) { "1" } else { "-0.25" }));
    }
    if bit(13) && bit(9) {
        layout.filters.push(filter(0, Comparison::Greater, "XXa"));
    } else if bit(13) {
        layout.keys[0].bucket = Some(if bit(11) { TimeUnit::Minute } else { TimeUnit::Day });
    }
    if bit(14) && bit(15) {
        layout.dialect.numbers.missing.push(b"1".into());
    }
    (query, layout)
}

/// Scans `data` in windows that grow by `step` bytes. An even step also allows a little spilling,
/// and a multiple of five ends a range with each window.
pub fn scan(kernel: Kernel, query: &Query, layout: &Layout, data: &[u8], step: usize) -> Findings {
    let mut scanner = Scanner::new(
        kernel,
        query,
        KeyHasher::new(step as u64),
        if step.is_multiple_of(2) { 1 << 19 } else { 0 },
    );
    let (mut at, mut end, mut stopped) = (0, 0, false);
    let mut partials = Vec::new();
    let mut drain = |scanner: &mut Scanner| {
        let (drained, spilled) = scanner.drain();
        partials.extend(
            drained
                .into_iter()
                .chain(spilled.aggregate(KeyHasher::new(1), query, |_| Ok(())).unwrap()),
        );
    };
    while end < data.len() && !stopped {
        end = data.len().min(end.saturating_add(step));
        match scanner.scan(layout, &data[at..end], end == data.len()) {
            Ok(taken) => at += taken,
            Err(_) => stopped = true,
        }
        if step.is_multiple_of(5) {
            drain(&mut scanner);
        }
    }
    assert!(stopped || at == data.len());
    drain(&mut scanner);
    Findings::new(query, &partials, scanner.sink.bad_rows, (!stopped).then_some(scanner.sink.tally))
}

/// Panics unless every kernel of this CPU finds in `data` what the reference does.
pub fn check_kernels(choice: u16, data: &[u8], step: usize) {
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

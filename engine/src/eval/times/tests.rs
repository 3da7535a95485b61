use std::sync::Arc;

use brc_common::plan::{BucketLabel, Expr, Function, Plan};
use brc_common::time::{TimeFormat, TimeUnit};
use brc_common::{Dialect, Layout};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::harness::{Case, Fenced, check_kernels, scan, time, time_format};
use crate::simd::Kernel;

/// Groups by the bucket of the second column and by the first, so that no row can hide another.
fn case(format: TimeFormat, unit: TimeUnit) -> Case {
    let mut case = Case::pair(Layout::pair(Dialect::default()), &[Function::Count]);
    let label = [Expr::Time(1, format), Expr::text(BucketLabel::Unit(unit).pattern())];
    let keys = vec![Expr::Cell(0), Expr::apply("strftime", label)];
    case.plan = Arc::new(Plan {
        keys,
        arguments: Vec::new(),
        calls: Vec::new(),
        ..Plan::clone(&case.plan)
    });
    case
}

fn rows(cells: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
    cells
        .enumerate()
        .flat_map(|(row, cell)| [format!("{row};").as_bytes(), &cell, b"\n"].concat())
        .collect()
}

#[test]
fn every_ordinary_form_is_read_as_jiff_reads_it_and_stays_on_the_kernel() {
    let random = &mut SmallRng::seed_from_u64(1);
    for _ in 0..100 {
        let ((format, writer), unit) =
            (time_format(random), TimeUnit::NAMES[random.random_range(0..5)].1);
        let (case, data) = (case(format, unit), rows((0..400).map(|_| time(random, writer))));
        check_kernels(&case, Fenced::new(&data, true).bytes(), usize::MAX);
        let (_, tally) = scan(&case, Kernel::fastest(), &data, usize::MAX);
        // The first cell of each form is read by the reference.
        assert!(
            tally.rows > 200 && tally.reference_rows - tally.bad_rows <= 16,
            "{writer}: {tally:?}"
        );
    }
}

#[test]
fn a_changed_byte_is_judged_as_jiff_judges_it() {
    let random = &mut SmallRng::seed_from_u64(2);
    for _ in 0..100 {
        let (format, writer) = time_format(random);
        let mut changed = |row: u32| {
            let mut cell = time(random, writer);
            let (at, bytes) =
                (random.random_range(0..cell.len()), b"0123456789012369 +-.:/APMZTaex");
            cell[at] = if row.is_multiple_of(4) {
                cell[at]
            } else {
                bytes[random.random_range(0..bytes.len())]
            };
            cell
        };
        check_kernels(
            &case(format, TimeUnit::Minute),
            &rows((0..400).map(&mut changed)),
            usize::MAX,
        );
    }
}

#[test]
fn the_ends_of_the_calendar_are_those_of_the_reference() {
    let iso = [
        "2024-01-01T00:00+01:00",
        "0000-01-01T00:00+01:00",
        "0000-01-01T00:00-01:00",
        "9999-12-31T23:59+00:00",
        "9999-12-31T23:59-00:01",
        "1900-02-29T00:00+00:00",
    ];
    let epochs = [
        "0",
        "-0.5",
        "-62167219200",
        "-62167219201",
        "253402207200",
        "253402300799",
        "+5",
        ".5",
        "5.",
        "1e9",
    ];
    for (format, cells) in [
        (TimeFormat::Iso, &iso[..]),
        (TimeFormat::EpochSeconds, &epochs),
        (TimeFormat::EpochMilliseconds, &epochs),
        (TimeFormat::Epoch, &epochs),
    ] {
        check_kernels(
            &case(format, TimeUnit::Minute),
            &rows(cells.iter().map(|&cell| cell.into())),
            usize::MAX,
        );
    }
}

use brc_common::plan::Function;
use brc_common::{Dialect, Separator};

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::batch::Place;
use crate::harness::{Case, Fenced, check_kernels, scan};

fn pair() -> Case {
    Case::pair(Layout::pair(Dialect::default()), &Function::USUAL)
}

fn whole(data: &str) -> Window<'_> {
    Window { data: data.as_bytes(), place: Place::default(), at_end: true }
}

fn check_random_cases(seeds: std::ops::Range<u64>) {
    let mut rows = 0;
    for seed in seeds.clone() {
        let case = Case::random(seed);
        let data = case.input(seed, [0, 5, 5, 60][seed as usize % 4]);
        let step = if seed % 3 == 0 { usize::MAX } else { 200 + seed as usize * 37 % 9000 };
        println!("seed {seed}");
        check_kernels(&case, Fenced::new(&data, seed % 2 == 0).bytes(), step);
        rows += scan(&case, Kernel::fastest(), &data, usize::MAX).1.rows;
    }
    assert!(rows > 40 * seeds.count() as u64, "only {rows} rows reached a group");
}

#[test]
fn kernels_agree_with_the_reference_on_random_plans_between_guard_pages() {
    check_random_cases(0..500);
}

#[test]
#[ignore = "takes minutes without optimization"]
fn kernels_agree_with_the_reference_on_many_more_plans() {
    check_random_cases(500..30_000);
}

#[test]
fn rows_that_nearly_match_a_hot_key_are_not_taken_for_it() {
    let good = "a;1.5\nfifteen-letters;1.5\na-key-that-is-long;1.5\n".repeat(400);
    let zeros = "\0".repeat(16);
    for key in [
        "",
        &zeros,
        "a",
        "a;\0",
        "a;;",
        "a;-",
        "a;1234567",
        "fifteen-letters;;",
        "a-key-that-is-long;x",
    ] {
        for value in ["1.5", "-1.5", ".5", ""] {
            check_kernels(&pair(), format!("{good}{key}{value}\n{good}").as_bytes(), usize::MAX);
        }
    }
}

#[test]
fn long_keys_are_told_apart_as_longer_ones_arrive() {
    let mut data = String::new();
    for length in [16, 31, 32, 63, 64, 127, 128] {
        for changed in (0..length).cycle().take(1200) {
            let (before, after) = ("k".repeat(changed), "k".repeat(length - changed - 1));
            data += &format!("{before}K{after};{changed}.5\n");
        }
    }
    check_kernels(&pair(), data.as_bytes(), usize::MAX);
}

#[test]
fn rows_longer_than_a_batch_stay_on_the_kernel() {
    let data = format!("a;1\n\"{}\";2\nb;3\n{}", "k\"\"".repeat(40_000), "c;4\n".repeat(20));
    check_kernels(&pair(), data.as_bytes(), usize::MAX);
    assert_eq!(scan(&pair(), Kernel::fastest(), data.as_bytes(), usize::MAX).1.reference_rows, 0);
}

#[test]
fn hot_keys_do_not_outlive_their_separator() {
    let (case, data) = (pair(), "a;1.5\n".repeat(2000));
    let commas =
        Arc::new(Layout::pair(Dialect { separator: Separator::Byte(b','), ..Dialect::default() }));
    let mut scanner = case.scanner(Kernel::fastest(), KeyHasher::new(1), 0);
    for layout in [&case.layout, &commas] {
        scanner.scan(&case.plan, layout, whole(&data)).unwrap();
    }
    let tally = scanner.take_tally();
    assert_eq!((tally.rows, tally.bad_rows), (2000, 2000));
}

#[test]
fn every_kernel_finds_the_first_quote_that_swallows_rows() {
    let (mut random, mut found) = (SmallRng::seed_from_u64(1), 0);
    for _ in 0..300 {
        let spare_fields = random.random_range(0..2);
        let layout = Layout { columns: 3, spare_fields, ..Layout::pair(Dialect::default()) };
        let case = Case::pair(
            Layout { doubts_quotes: true, number_columns: vec![1], ..layout },
            &[Function::Sum],
        );
        let mut data = String::new();
        for _ in 0..6 {
            data += "k;1;\"";
            for _ in 0..random.random_range(0..3) {
                let longest = [3, 150][random.random_range(0..2)];
                let key = "k".repeat(random.random_range(1..longest));
                data += &format!("\n{key};1{}", ";".repeat(random.random_range(0..6)));
            }
            data += "\"\n";
        }
        let mut lines = Kernel::available().map(|kernel| {
            let mut scanner = case.scanner(kernel, KeyHasher::new(1), 1 << 20);
            let stop = scanner.scan(&case.plan, &case.layout, whole(&data)).err();
            stop.map(|_| scanner.take_rejected())
        });
        let first = lines.next().unwrap();
        assert!(lines.all(|line| line == first), "{data}");
        found += usize::from(first.is_some());
    }
    assert!((50..290).contains(&found), "{found}");
}

#[test]
fn narrow_totals_are_flushed_before_they_overflow() {
    // At a third of the rows, a key is first passed over, and flushed later.
    for (text, rows) in [("k;9999999\n", 1_100_000), ("k;9999999\na;1\nb;1\n", 700_000)] {
        let (found, _) = scan(&pair(), Kernel::fastest(), text.repeat(rows).as_bytes(), usize::MAX);
        let mean = brc_common::Value::Ratio((9_999_999 * rows as u64).into(), rows as u128);
        assert_eq!(found.groups[&b"k"[..]].1[2], Some(mean));
    }
}

#[test]
fn hot_tables_grow_and_overflow_into_the_general_table() {
    let row = |row: u32| {
        format!(
            "{}{};{}.5\n",
            ["", "a-long-shared-prefix/"][row as usize % 2],
            row % 90_002,
            row % 100
        )
    };
    check_kernels(
        &Case::pair(Layout::pair(Dialect::default()), &[Function::Sum]),
        (0..190_000).map(row).collect::<String>().as_bytes(),
        1 << 20,
    );
}

#[test]
fn keys_that_were_seen_before_stay_on_the_hot_path() {
    let data: String =
        (0..40_000).map(|row| format!("{}{};1.5\n", "k".repeat(row % 100), row % 2000)).collect();
    for kernel in Kernel::available().filter(|kernel| !matches!(kernel, Kernel::Scalar)) {
        let case = pair();
        let mut scanner = case.scanner(kernel, KeyHasher::new(1), 0);
        scanner.scan(&case.plan, &case.layout, whole(&data)).unwrap();
        scanner.pairs.flush(&mut scanner.grouper.groups);
        scanner.grouper.drain();
        scanner.scan(&case.plan, &case.layout, whole(&data)).unwrap();
        // Rows that the hot tables took reach the groups only when the scanner is drained.
        let groups = &scanner.grouper.groups;
        let general: u64 = groups.ids().map(|id| groups.rows(id)).sum();
        assert!(general < 2000, "{general} rows missed with {}", kernel.kind());
    }
}

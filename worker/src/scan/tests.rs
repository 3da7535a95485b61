use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use brc_common::file::InputFile;
use brc_common::{
    Dialect, HugePages, IoMode, Job, KeyHasher, Layout, OnError, Query, Segment, Source, Task,
    Tuning, topology,
};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::Scanner;
use super::oracle::{self, Findings};
use crate::access::{Access, Sources};
use crate::job::{ActiveJob, Attempt, MemoryBudget};
use crate::kernel::Kernel;
use crate::pool::{Pinning, Pool};
use crate::root::Root;
use crate::sys::Fenced;

/// Pieces that readers are likely to get wrong, and any byte at all.
fn damage() -> impl Strategy<Value = Vec<u8>> {
    let pieces = [
        "",
        ";",
        "\n",
        "\r",
        "\r\n",
        "\"",
        "\"\"",
        "\n\"",
        ";\"",
        "\";",
        "\"\n",
        "\n#",
        "-",
        "+",
        ".",
        ",",
        "0",
        "9",
        "/",
        ":",
        " ",
        "\0",
        "e5",
        "NA",
        "\n;\n",
        "\n\"a;\n1.0\nb\";",
        "12345678",
        "\n#\"a\"\n",
        "99999999999999999999",
        "é",
    ];
    prop_oneof![4 => select(pieces.map(|piece| piece.as_bytes().to_vec()).to_vec()), 1 => any::<u8>().prop_map(|byte| vec![byte])]
}

/// Rows that suit a question and mostly have one shape, with some bytes replaced.
fn input() -> impl Strategy<Value = (u16, Vec<u8>)> {
    let key_length = prop_oneof![4 => 0..9usize, 3 => 13..19usize, 1 => 28..34usize, 1 => 60..66usize, 1 => 19..140usize];
    let key = (key_length, any::<Index>(), b'a'..b'd');
    let keys =
        prop_oneof![prop::collection::vec(key.clone(), 1..8), prop::collection::vec(key, 1..40)];
    let rows = prop::collection::vec((any::<Index>(), any::<i32>(), 0..7u32), 0..700);
    let damages = prop::collection::vec((any::<Index>(), 0..3usize, damage()), 0..6);
    let style = (0..5usize, 1..8u32, any::<bool>(), select(vec![1, 30, 10_000, 10_000, 10_000]));
    (any::<u16>(), keys, rows, damages, style).prop_map(
        |(choice, keys, rows, damages, (decimals, digits, crlf, quote_every))| {
            let Layout { dialect, columns, keys: key_columns, .. } = oracle::question(choice).1;
            let mut data = Vec::new();
            for (row, (key, number, shrink)) in (1..=4000 / columns).zip(rows) {
                let (length, at, letter) = *key.get(&keys);
                let mut key = "x".repeat(length);
                if length > 0 {
                    key.replace_range(
                        at.index(length)..=at.index(length),
                        &char::from(letter).to_string(),
                    );
                }
                if key_columns[0].bucket.is_some() && length > 0 {
                    let ending = ["", "T23:59:59Z", " 00:07+01:00"][length % 3];
                    key = format!("2024-02-{:02}{ending}", length % 29 + 1);
                }
                let magnitude =
                    number.unsigned_abs() % 10u32.pow(digits.saturating_sub(shrink / 4).max(1));
                let mut value = format!(
                    "{}{magnitude:0width$}",
                    if number < 0 { "-" } else { "" },
                    width = decimals + 1
                );
                if decimals > 0 {
                    value.insert(value.len() - decimals, dialect.numbers.decimal_mark().into());
                }
                let pair = if row % quote_every == 0 {
                    format!("\"{key}\";\"{value}\"")
                } else {
                    format!("{key};{value}")
                };
                data.extend(vec![pair; columns / 2].join(";").bytes());
                data.extend(
                    (crlf && dialect.line_end == b'\n')
                        .then_some(b'\r')
                        .into_iter()
                        .chain([dialect.line_end]),
                );
            }
            for (at, removed, inserted) in damages {
                let at = at.index(data.len() + 1);
                data.splice(at..data.len().min(at + removed), inserted);
            }
            (choice, data)
        },
    )
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases,
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Scans `data` from a file, as one range, by a real job.
fn scan_in_threads(
    query: &Query,
    layout: &Layout,
    data: &[u8],
    threads: usize,
    io: IoMode,
) -> Findings {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in");
    std::fs::write(&path, data).unwrap();
    let input = InputFile::new(std::fs::File::open(&path).unwrap(), HugePages::Auto).unwrap();
    let (size, layout) = (data.len() as u64, Some(Arc::new(layout.clone())));
    let segment = Segment {
        source: Source::File(path, input.fingerprint(size).unwrap()),
        packed: None,
        bytes: 0..size,
        is_last: true,
        layout,
    };
    let tuning = Tuning { io: Some(io), ..Tuning::default() };
    let job = Job {
        id: 1,
        task: Task::Aggregate(query.clone()),
        tuning,
        allow_growth: false,
        memory_limit: None,
    };
    let pool = Pool::new(&topology::permitted_cpus(), threads, Pinning::Share).unwrap();
    let budget = MemoryBudget { limit: u64::MAX, used: AtomicU64::new(0) };
    let (root, s3) = (Root::new(folder.path()).ok(), brc_s3::Client::new(1, || {}));
    let job = ActiveJob::new(
        job,
        pool,
        Arc::new(Sources { access: Access::Confined { root, prefixes: Vec::new() }, s3 }),
        Arc::new(budget),
    )
    .unwrap();
    let (done, result) = std::sync::mpsc::channel();
    Arc::new(job).start(Arc::new(Attempt::new(0, vec![segment])), move |result| {
        done.send(result.ok()).unwrap()
    });
    let result = result.recv().unwrap().unwrap();
    Findings::new(
        query,
        &result.partials,
        result.bad_rows,
        (!result.summary.stopped).then_some(result.summary.tally),
    )
}

proptest! {
    #![proptest_config(seeded(800))]

    #[test]
    fn kernels_agree_with_the_reference_between_guard_pages(
        (choice, data) in input(),
        step in prop_oneof![Just(usize::MAX), 50..5000usize],
        touches_end: bool,
    ) {
        oracle::check_kernels(choice, Fenced::new(&data, touches_end).bytes(), step);
    }

    #[test]
    fn kernels_agree_with_the_reference_on_arbitrary_bytes(choice: u16, pieces in prop::collection::vec(damage(), 0..400)) {
        oracle::check_kernels(choice, Fenced::new(&pieces.concat(), true).bytes(), usize::MAX);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_number_of_threads_finds_what_one_pass_does((choice, data) in input(), threads in 1..9usize, mapped: bool) {
        prop_assume!(!data.is_empty());
        let (query, layout) = oracle::question(choice);
        let found = scan_in_threads(&query, &layout, &data, threads, if mapped { IoMode::Mmap } else { IoMode::Read });
        prop_assert_eq!(found, oracle::scan(Kernel::Scalar, &query, &layout, &data, usize::MAX));
    }
}

#[test]
fn threads_that_start_inside_quotes_are_scanned_again() {
    let data = format!("a;1\n\"{}\";2\nc;3\n", "b;100\n".repeat(2000));
    let (query, layout) = oracle::question(0);
    let want = oracle::scan(Kernel::Scalar, &query, &layout, data.as_bytes(), usize::MAX);
    assert_eq!(scan_in_threads(&query, &layout, data.as_bytes(), 4, IoMode::Read), want);
}

#[test]
fn narrow_totals_are_flushed_before_they_overflow() {
    let data = "k;9999999\n".repeat(1_100_000);
    let layout = Layout::pair(Dialect::default());
    let mut scanner =
        Scanner::new(Kernel::fastest(), &Query::new(&layout, OnError::Stop), KeyHasher::new(1), 0);
    assert_eq!(scanner.scan(&layout, data.as_bytes(), true), Ok(data.len()));
    let partial = scanner.drain().0.remove(0);
    assert_eq!(
        (partial.rows.get(0), partial.fields[0].sum.get(0)),
        (1_100_000, 9_999_999 * 1_100_000)
    );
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
    oracle::check_kernels(0, (0..190_000).map(row).collect::<String>().as_bytes(), 1 << 20);
}

#[test]
fn keys_that_were_seen_before_stay_on_the_hot_path() {
    let data: String =
        (0..40_000).map(|row| format!("{}{};1.5\n", "k".repeat(row % 100), row % 2000)).collect();
    let layout = Layout::pair(Dialect::default());
    for kernel in Kernel::available().filter(|kernel| !matches!(kernel, Kernel::Scalar)) {
        let mut scanner =
            Scanner::new(kernel, &Query::new(&layout, OnError::Stop), KeyHasher::new(1), 0);
        scanner.scan(&layout, data.as_bytes(), true).unwrap();
        scanner.pairs.flush(&mut scanner.sink);
        scanner.sink.drain();
        scanner.scan(&layout, data.as_bytes(), true).unwrap();
        // Rows that the hot tables took reach the groups only when the scanner is drained.
        let groups = &scanner.sink.groups;
        let general: u64 = groups.ids().map(|id| groups.rows(id)).sum();
        assert!(general < 2000, "{general} rows missed with {}", kernel.kind());
    }
}

//! Times each stage of a range alone: scan, encode and merge.

use std::hint::black_box;
use std::io::Write;

use brc_common::plan::Function;
use brc_common::{Dialect, Layout};
use brc_engine::Kernel;
use brc_engine::harness::Case;
use brc_engine::state::{Groups, KeyHasher, Partial};
use brc_proto::v1;
use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use prost::Message;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

const ROWS: usize = 1 << 20;
const SEED: u64 = 1;
const ROOM: usize = 1 << 30;
/// Tables that fit in a core's first cache, in its second, and in neither.
const KEY_COUNTS: [usize; 3] = [400, 10_000, 1_000_000];

/// A key for each row, drawn from `count` names of 3 to 20 letters.
fn keys(count: usize) -> Vec<String> {
    let mut random = SmallRng::seed_from_u64(1);
    let name =
        |_| (0..random.random_range(3..=20)).map(|_| random.random_range('a'..='z')).collect();
    let names: Vec<String> = (0..count).map(name).collect();
    (0..ROWS).map(|_| names[random.random_range(0..count)].clone()).collect()
}

/// A line for each key, made of it and a number with one decimal.
fn text(keys: &[String], line: impl Fn(&str, f64) -> String) -> Vec<u8> {
    let (mut random, mut text) = (SmallRng::seed_from_u64(2), Vec::new());
    for key in keys {
        writeln!(text, "{}", line(key, f64::from(random.random_range(-999..=999)) / 10.0)).unwrap();
    }
    text
}

fn pairs(key_count: usize) -> Vec<u8> {
    text(&keys(key_count), |key, value| format!("{key};{value:.1}"))
}

/// The first two of so many columns.
fn case(columns: usize) -> Case {
    Case::pair(Layout { columns, ..Layout::pair(Dialect::default()) }, &Function::USUAL)
}

/// What a worker makes of one range.
fn scanned(key_count: usize) -> Vec<Partial> {
    let (case, hasher) = (case(2), KeyHasher::new(SEED));
    case.partials(&mut case.scanner(Kernel::fastest(), hasher, ROOM), hasher, &pairs(key_count))
}

fn groups_in(partials: &[Partial]) -> Throughput {
    Throughput::Elements(partials.iter().map(|partial| partial.groups() as u64).sum())
}

/// From bytes to partials, with each kernel.
fn scan(criterion: &mut Criterion) {
    let (pair, wide, hasher) = (case(2), case(6), KeyHasher::new(SEED));
    let few = keys(KEY_COUNTS[0]);
    let row = |key: &str, value| format!("{key};{value};2026-03-02;GET;/search;200");
    let quoted = |key: &str, value| format!("\"{key}\";{value};2026-03-02;\"a;\"\"b\";/;200");
    let mut inputs =
        Vec::from(KEY_COUNTS.map(|count| (format!("pairs-{count}"), &pair, pairs(count))));
    inputs.push(("wide".into(), &wide, text(&few, row)));
    inputs.push(("quoted".into(), &wide, text(&few, quoted)));

    inputs.push((
        "floats".into(),
        &pair,
        text(&few, |key, value| format!("{key};{}", value / 7.0)),
    ));
    inputs.push((
        "exponents".into(),
        &pair,
        text(&few, |key, value| format!("{key};{:.6e}", value.exp())),
    ));

    let mut group = criterion.benchmark_group("scan");
    for (name, case, range) in inputs {
        group.throughput(Throughput::BytesDecimal(range.len() as u64));
        for kernel in Kernel::available() {
            let mut scanner = case.scanner(kernel, hasher, ROOM);
            group.bench_function(BenchmarkId::new(&name, kernel.kind()), |bencher| {
                bencher.iter(|| case.partials(&mut scanner, hasher, black_box(&range)));
            });
        }
    }
}

/// From partials to protobuf, and back with every check.
fn encode(criterion: &mut Criterion) {
    let to_messages = |partials: Vec<Partial>| -> Vec<Vec<u8>> {
        partials.into_iter().map(|partial| v1::Partial::from(partial).encode_to_vec()).collect()
    };
    let mut group = criterion.benchmark_group("encode");
    for count in KEY_COUNTS {
        let (schema, partials) = (case(2).schema(), scanned(count));
        group.throughput(groups_in(&partials));
        group.bench_function(BenchmarkId::new("write", count), |bencher| {
            bencher.iter_batched(|| partials.clone(), to_messages, BatchSize::PerIteration);
        });
        let messages = to_messages(partials);
        let read = |message: &Vec<u8>| {
            v1::Partial::decode(message.as_slice()).unwrap().into_partial(&schema).unwrap()
        };
        group.bench_function(BenchmarkId::new("read", count), |bencher| {
            bencher.iter(|| messages.iter().map(read).collect::<Vec<_>>());
        });
    }
}

/// The merge of a job's first range into one table, and of a later one with the same keys.
fn merge(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("merge");
    for count in KEY_COUNTS {
        let (schema, partials) = (case(2).schema(), scanned(count));
        let empty = || Groups::new(schema.clone(), KeyHasher::new(SEED));
        let merge = |into: &mut Groups| partials.iter().for_each(|partial| into.merge(partial));
        group.throughput(groups_in(&partials));
        group.bench_function(BenchmarkId::new("first", count), |bencher| {
            bencher.iter_batched_ref(empty, merge, BatchSize::PerIteration);
        });
        let mut filled = empty();
        merge(&mut filled);
        group.bench_function(BenchmarkId::new("later", count), |bencher| {
            bencher.iter(|| merge(&mut filled));
        });
    }
}

/// The programs' own, as several stages spend much of their time in it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

criterion_group! {
    name = stages;
    config = Criterion::default().sample_size(20);
    targets = scan, encode, merge
}
criterion_main!(stages);

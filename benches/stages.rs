//! Times each stage of a range alone: scan, encode and merge.

use std::hint::black_box;

use brc_engine::Kernel;
use brc_engine::harness::Workload;
use brc_engine::state::{Groups, KeyHasher, Partial};
use brc_proto::v1;
use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use prost::Message;

const ROWS: usize = 1 << 20;
const SEED: u64 = 1;
const ROOM: usize = 1 << 30;

/// What a worker makes of one range.
fn scanned(workload: Workload) -> Vec<Partial> {
    let (case, hasher) = ((workload.case)(), KeyHasher::new(SEED));
    case.partials(&mut case.scanner(Kernel::fastest(), hasher, ROOM), hasher, &workload.text(ROWS))
}

fn groups_in(partials: &[Partial]) -> Throughput {
    Throughput::Elements(partials.iter().map(|partial| partial.groups() as u64).sum())
}

/// From bytes to partials, with each kernel.
fn scan(criterion: &mut Criterion) {
    let (mut group, hasher) = (criterion.benchmark_group("scan"), KeyHasher::new(SEED));
    for workload in Workload::all() {
        let (case, range) = ((workload.case)(), workload.text(ROWS));
        group.throughput(Throughput::BytesDecimal(range.len() as u64));
        for kernel in Kernel::available() {
            let mut scanner = case.scanner(kernel, hasher, ROOM);
            group.bench_function(BenchmarkId::new(workload.name, kernel.kind()), |bencher| {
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
    for workload in Workload::PAIRS {
        let (schema, partials) = ((workload.case)().schema(), scanned(workload));
        group.throughput(groups_in(&partials));
        group.bench_function(BenchmarkId::new("write", workload.name), |bencher| {
            bencher.iter_batched(|| partials.clone(), to_messages, BatchSize::PerIteration);
        });
        let messages = to_messages(partials);
        let read = |message: &Vec<u8>| {
            v1::Partial::decode(message.as_slice()).unwrap().into_partial(&schema).unwrap()
        };
        group.bench_function(BenchmarkId::new("read", workload.name), |bencher| {
            bencher.iter(|| messages.iter().map(read).collect::<Vec<_>>());
        });
    }
}

/// The merge of a job's first range into one table, and of a later one with the same keys.
fn merge(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("merge");
    for workload in Workload::PAIRS {
        let (schema, partials) = ((workload.case)().schema(), scanned(workload));
        let empty = || Groups::new(schema.clone(), KeyHasher::new(SEED));
        let merge = |into: &mut Groups| partials.iter().for_each(|partial| into.merge(partial));
        group.throughput(groups_in(&partials));
        group.bench_function(BenchmarkId::new("first", workload.name), |bencher| {
            bencher.iter_batched_ref(empty, merge, BatchSize::PerIteration);
        });
        let mut filled = empty();
        merge(&mut filled);
        group.bench_function(BenchmarkId::new("later", workload.name), |bencher| {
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

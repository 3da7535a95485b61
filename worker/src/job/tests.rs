use brc_common::plan::Function;
use brc_common::{Dialect, HugePages, IoMode, Layout, OnError, Tuning};
use brc_engine::harness::{Case, Found};
use brc_source::file::InputFile;
use brc_source::host::topology;
use brc_source::spill::Allowance;

use super::*;
use crate::access::Access;
use crate::pool::Pinning;
use brc_source::Root;

/// Scans `data` from a file, as one range, by a real job. An even number of threads has no memory, and spills all.
fn scan_in_threads(case: &Case, data: &[u8], threads: usize, io: IoMode) -> RangeResult {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in");
    std::fs::write(&path, data).unwrap();
    let input = InputFile::new(std::fs::File::open(&path).unwrap(), HugePages::Auto).unwrap();
    let (size, layout) = (data.len() as u64, Some(case.layout.clone()));
    let source = Source::File(path, input.fingerprint(size).unwrap());
    let segment = Segment { source, file: 0, packed: None, bytes: 0..size, is_last: true, layout };

    let (task, tuning) =
        (Task::Aggregate(case.plan.clone()), Tuning { io: Some(io), ..Tuning::default() });
    let job = Job {
        reports_passages: false,
        leaves_open_records: false,
        id: 1,
        seed: 1,
        task,
        on_error: case.on_error,
        tuning,
        allow_growth: false,
        memory_limit: None,
    };
    let pool = Pool::new(&topology::permitted_cpus(), threads, Pinning::Share).unwrap();
    let access = Access::Confined { root: Root::new(folder.path()).ok(), prefixes: Vec::new() };
    let sources = Sources { access, s3: brc_source::s3::Client::new(1, || {}) };
    let memory = if threads.is_multiple_of(2) { 1 } else { u64::MAX };
    let budget = MemoryBudget::new(Allowance { memory, folder: Some(folder.path().into()) });
    let job = Arc::new(ActiveJob::new(job, &pool, sources.into(), budget.into()).unwrap());

    let (done, result) = std::sync::mpsc::channel();
    job.start(Attempt::new(0, vec![segment]).into(), move |result| done.send(result.ok()).unwrap());
    result.recv().unwrap().unwrap()
}

fn check(case: &Case, data: &[u8], threads: usize, io: IoMode) {
    let (RangeResult { partials, bad_rows, summary, .. }, want) =
        (scan_in_threads(case, data, threads, io), Found::by_reference(case, data));
    assert!(
        bad_rows
            .into_iter()
            .flat_map(|rows| rows.load().unwrap())
            .map(|row| row.lines_before)
            .eq(want.faults.iter().map(|(lines, _)| *lines)),
        "{case:?}"
    );
    let partials = partials.iter().map(|parcel| stored::load_partial(parcel).unwrap()).collect();
    let found =
        if summary.stopped { Found::default() } else { case.found(partials, &summary.tally) };
    assert!((found.groups, found.counts) == (want.groups, want.counts), "{case:?}");
}

#[test]
fn any_number_of_threads_finds_what_one_pass_does() {
    for seed in 0..120 {
        let mut case = Case::random(seed);
        // Each thread describes its own first bad rows.
        if case.on_error != OnError::Stop {
            case.on_error = OnError::Skip { report: u64::MAX };
        }
        let data = [case.input(seed, 5), b"\n".into()].concat();
        check(
            &case,
            &data,
            1 + seed as usize % 8,
            [IoMode::Mmap, IoMode::Read][seed as usize / 8 % 2],
        );
    }
}

#[test]
fn threads_that_start_inside_quotes_are_scanned_again() {
    let data = format!("a;1\n\"{}\";2\nc;3\n", "b;100\n".repeat(2000));
    check(
        &Case::pair(Layout::pair(Dialect::default()), &Function::USUAL),
        data.as_bytes(),
        4,
        IoMode::Read,
    );
}

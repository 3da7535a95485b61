use std::path::Path;
use std::sync::mpsc::Receiver;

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

/// A real job over `data` as the file `in`, and one range for all of it.
///
/// An even number of threads has no memory, and spills all.
fn job_in(
    folder: &Path,
    case: &Case,
    data: &[u8],
    threads: usize,
    io: Option<IoMode>,
) -> (Arc<ActiveJob>, Attempt) {
    let path = folder.join("in");
    std::fs::write(&path, data).unwrap();
    let input = InputFile::new(std::fs::File::open(&path).unwrap(), HugePages::Auto).unwrap();
    let (size, layout) = (data.len() as u64, Some(case.layout.clone()));
    let source = Source::File(path, input.fingerprint(size).unwrap());
    let segment = Segment { source, file: 0, packed: None, bytes: 0..size, is_last: true, layout };

    let job = Job {
        reports_passages: false,
        leaves_open_records: false,
        id: 1,
        seed: 1,
        task: Task::Aggregate(case.plan.clone()),
        on_error: case.on_error,
        tuning: Tuning { io, ..Tuning::default() },
        allow_growth: true,
        memory_limit: None,
    };
    let pool = Pool::new(&topology::permitted_cpus(), threads, Pinning::Share).unwrap();
    let access = Access::Confined { root: Root::new(folder).ok(), prefixes: Vec::new() };
    let sources = Sources { access, s3: brc_source::s3::Client::new(1, || {}) };
    let memory = if threads.is_multiple_of(2) { 1 } else { u64::MAX };
    let budget = MemoryBudget::new(Allowance { memory, folder: Some(folder.into()) });
    let job = ActiveJob::new(job, &pool, sources.into(), budget.into()).unwrap();
    (job.into(), Attempt::new(0, vec![segment]))
}

fn start(job: &Arc<ActiveJob>, attempt: Attempt) -> Receiver<RangeResult> {
    let (done, result) = std::sync::mpsc::channel();
    job.start(attempt.into(), move |result| done.send(result.ok().unwrap()).unwrap());
    result
}

fn check(case: &Case, data: &[u8], threads: usize, io: IoMode) {
    let folder = tempfile::tempdir().unwrap();
    let (job, attempt) = job_in(folder.path(), case, data, threads, Some(io));
    check_result(case, data, start(&job, attempt).recv().unwrap());
}

fn check_result(case: &Case, data: &[u8], result: RangeResult) {
    let RangeResult { partials, bad_rows, summary, .. } = result;
    let want = Found::by_reference(case, data);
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

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_is_written_to_under_its_mapping_is_read_again_without_one() {
    use std::io::Write;

    let case = Case::pair(Layout::pair(Dialect::default()), &Function::USUAL);
    let data = format!("{};1.5\n", "k".repeat(200)).repeat(15_000).into_bytes();
    // The write may come after the scan, which is then rightly left as it is.
    let was_rescanned = (0..50).any(|_| {
        let folder = tempfile::tempdir().unwrap();
        let (job, attempt) = job_in(folder.path(), &case, &data, 1, None);
        let mut file =
            std::fs::File::options().append(true).open(folder.path().join("in")).unwrap();
        let result = start(&job, attempt);
        while job.progress.load(Relaxed) == 0 {
            std::thread::yield_now();
        }
        file.write_all(b"late;1.0\n").unwrap();
        let result = result.recv().unwrap();
        let was_rescanned = job.progress.load(Relaxed) >= 2 * data.len() as u64;
        assert_eq!(result.summary.tally.mapped_bytes == 0, was_rescanned);
        check_result(&case, &data, result);
        was_rescanned
    });
    assert!(was_rescanned);
}

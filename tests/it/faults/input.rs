//! Every worker must read the same input, from the start of the run to its end.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::Path;

use brc_proto::v1::run_response::Response;
use brc_proto::v1::segment::Source;

use super::relay::{Message, Relay};
use super::run::Run;
use super::{SMALL_RANGES, folder_with_input};
use crate::support::Done;

fn edit(path: &Path) -> File {
    File::options().write(true).open(path).unwrap()
}

fn append(path: &Path, text: &str) {
    File::options().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

fn truncate(path: &Path) {
    edit(path).set_len(1000).unwrap();
}

/// Keeps the size, and makes bad data of a part that is yet to be read.
fn rewrite(path: &Path) {
    edit(path).write_all_at(&[b'?'; 100], fs::metadata(path).unwrap().len() - 200).unwrap();
}

/// Keeps the size, and the rows stay valid.
fn replace(path: &Path) {
    let new = path.with_extension("new");
    fs::write(&new, fs::read_to_string(path).unwrap().replace('1', "2")).unwrap();
    fs::rename(new, path).unwrap();
}

/// Returns the run in which `change` was made, and the original's answer.
fn change_in_mid_job(change: fn(&Path), args: &[&str]) -> (Done, String) {
    let (folder, want) = folder_with_input();
    let mut run = Run::start(&folder, &[&["--local", "2"], &SMALL_RANGES[..], args].concat());
    run.until(&["result received"]);
    change(&folder.path().join("in.txt"));
    (run.finish(), want)
}

#[test]
fn an_input_that_changes_gives_no_answer() {
    for args in [&["--io", "read"][..], &["--io", "mmap"], &["--allow-growth"]] {
        for change in [truncate, rewrite, replace] {
            change_in_mid_job(change, args).0.fails(3, &["in.txt: it changed during the run"]);
        }
    }
    change_in_mid_job(|path| fs::remove_file(path).unwrap(), &[]).0.fails(3, &["in.txt"]);
}

#[test]
fn a_log_may_grow_only_with_allow_growth() {
    let grow = |path: &Path| append(path, "new;1.0\nunfinis");
    change_in_mid_job(grow, &[]).0.fails(3, &["in.txt", "--allow-growth"]);
    let (done, want) = change_in_mid_job(grow, &["--allow-growth"]);
    assert_eq!(done.ok(), want);

    let (folder, want) = folder_with_input();
    append(&folder.path().join("in.txt"), "unfinished;1");
    assert_eq!(folder.coord(&["run", "--allow-growth", "in.txt"]).ok(), want);
}

#[test]
fn a_worker_survives_reading_a_mapping_past_the_end_of_its_file() {
    let (folder, want) = folder_with_input();
    let (worker, content) = (folder.worker(&[]), folder.read("in.txt"));
    let relay = Relay::to(&worker);
    let run = Run::on(&folder, &[&relay.address], &["--io", "mmap"]);
    let call = relay.accept();
    let [first, second] = [(); 2].map(|()| call.hold(|message| message.is_range()));
    // The worker compares sizes for its first range only, so the second is mapped, and raises SIGBUS.
    call.pass(first);
    call.hold(|message| message.is_summary());
    edit(&folder.path().join("in.txt")).set_len(0).unwrap();
    call.pass(second);
    call.pass(call.hold(|message| matches!(message, Message::Response(Response::Failure(_)))));
    run.finish().fails(3, &["in.txt"]);

    folder.write("in.txt", content);
    assert_eq!(
        folder.coord(&["run", "--workers", folder.hosts(&[&worker.address]), "in.txt"]).ok(),
        want
    );
}

#[test]
fn a_worker_with_another_copy_is_named() {
    let (folder, want) = folder_with_input();
    let (worker, content) = (folder.worker(&[]), folder.read("in.txt"));
    let run_with_copy = |copy: String| {
        let (relay, path) = (Relay::to(&worker), folder.write("copy.txt", copy));
        let run = Run::start(&folder, &["--workers", folder.hosts(&[&relay.address])]);
        let call = relay.accept();
        // The whole input is one range. Another host would find its own copy at the same path.
        let mut range = call.hold(|message| message.is_range());
        range.first_segment().unwrap().source = Some(Source::Path(path.to_str().unwrap().into()));
        call.pass(range);
        call.release();
        (run.finish(), format!("worker {}", relay.address))
    };
    assert_eq!(run_with_copy(content.clone()).0.ok(), want);
    for (copy, how) in
        [(content.replace('1', "2"), "content differs"), (content + "a;1.0\n", "bytes here")]
    {
        let (done, name) = run_with_copy(copy);
        done.fails(3, &[&name, how]);
    }
}

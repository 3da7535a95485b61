//! Runs that are interrupted, or cannot write their result.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use rustix::process::Signal;

use super::run::{PATIENCE, Run};
use super::{SMALL_RANGES, folder_with_input, signal};
use crate::support::{Done, Folder};

fn names(folder: &Folder) -> Vec<String> {
    let entries = folder.path().read_dir().unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn an_interrupted_run_leaves_no_process_and_no_file() {
    for interruption in [Signal::INT, Signal::TERM] {
        let (folder, _) = folder_with_input();
        folder.write("out.txt", "old");
        let args = ["--local", "1", "-o", "out.txt", "--stats-json", "stats.json"];
        let mut run = Run::start(&folder, &[&args[..], &SMALL_RANGES].concat());
        let joined = run.until(&["worker joined"]);
        let worker = Path::new("/proc").join(joined.rsplit_once("pid=").unwrap().1);
        run.until(&["result received"]);
        assert!(worker.exists());
        signal(run.process.id(), interruption);
        assert_eq!(run.process.wait().unwrap().code(), Some(130));
        assert!(!worker.exists());
        run.finish().fails(130, &[]);
        assert_eq!(names(&folder), ["in.txt", "out.txt"]);
        assert_eq!(folder.read("out.txt"), "old");
    }
}

#[test]
fn a_killed_run_leaves_no_file() {
    let (folder, _) = folder_with_input();
    let mut run = Run::start(&folder, &[&["-o", "out.txt"][..], &SMALL_RANGES].concat());
    run.until(&["result received"]);
    signal(run.process.id(), Signal::KILL);
    assert_eq!(run.finish().code, None);
    assert_eq!(names(&folder), ["in.txt"]);
}

#[test]
fn remote_work_ends_with_the_coordinator() {
    let (folder, _) = folder_with_input();
    let worker = folder.worker(&[]);
    let status = || folder.coord(&["status", "--workers", "hosts.txt"]).ok().to_owned();
    for ending in [Signal::INT, Signal::KILL] {
        let mut run = Run::on(&folder, &[&worker.address], &[]);
        run.until_result_from(&worker.address);
        assert!(status().ends_with("jobs 1\n"));
        signal(run.process.id(), ending);
        let since = Instant::now();
        while !status().ends_with("jobs 0\n") {
            assert!(since.elapsed() < PATIENCE, "the job goes on");
        }
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let (folder, _) = folder_with_input();
    folder.coord(&["run", "-o", "/dev/full", "in.txt"]).fails(3, &["/dev/full", "No space"]);
    let full = File::options().write(true).open("/dev/full").unwrap();
    let output = folder.coord_command(&["run", "in.txt"]).stdout(full).output().unwrap();
    Done::from(output).fails(3, &["standard output", "No space"]);
}

#[test]
fn a_result_that_does_not_fit_leaves_the_old_file() {
    let (folder, _) = folder_with_input();
    folder.write("out.txt", "old");
    let script = "ulimit -f 0; exec \"$0\" run -o out.txt in.txt";
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", script, env!("CARGO_BIN_EXE_brc-coord")])
        .env_clear()
        .current_dir(folder.path());
    Done::from(shell.output().unwrap()).fails(3, &["out.txt", "too large"]);
    assert_eq!(names(&folder), ["in.txt", "out.txt"]);
    assert_eq!(folder.read("out.txt"), "old");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (folder, _) = folder_with_input();
    for command in ["run", "count"] {
        let (_, closed) = std::io::pipe().unwrap();
        let output =
            folder.coord_command(&[command, "in.txt"]).stdout(Stdio::from(closed)).output();
        let done = Done::from(output.unwrap());
        assert_eq!((done.code, done.stderr.as_str()), (Some(0), ""));
    }
}

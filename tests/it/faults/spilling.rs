//! Faults while groups are on disk.

use std::process::Command;

use brc_proto::v1::run_response::Response;
use rustix::process::Signal;

use super::relay::{Message, Relay};
use super::run::Run;
use super::{SMALL_RANGES, signal};
use crate::support::{Done, Folder, readings};

const TINY: [&str; 4] = ["--memory-limit", "100k", "--temp-dir", "spill"];

fn folder_with_many_keys() -> (Folder, String) {
    let (folder, (content, want)) = (Folder::new(), readings(40_000, 20_000));
    folder.write("in.txt", content);
    std::fs::create_dir(folder.path().join("spill")).unwrap();
    (folder, want)
}

fn has_spilled(pid: u32) -> bool {
    let open = std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap();
    open.filter_map(|entry| entry.ok()?.path().read_link().ok())
        .any(|file| file.parent().unwrap().ends_with("spill"))
}

fn is_clean(folder: &Folder) -> bool {
    folder.path().join("spill").read_dir().unwrap().next().is_none()
        && !folder.path().join("out.txt").exists()
}

#[test]
fn a_range_whose_worker_dies_half_way_through_its_partials_counts_once() {
    let (folder, want) = folder_with_many_keys();
    let [victim, other] = [(); 2].map(|()| folder.worker(&TINY));
    let relays = [&victim, &other].map(Relay::to);
    let hosts = folder.hosts(&relays.each_ref().map(|relay| &*relay.address));
    let run = Run::start(&folder, &[&TINY[..], &["--workers", hosts, "-o", "out.txt"]].concat());
    let (call, mut partials) = (relays[0].accept(), 0);
    call.hold(|message| {
        assert!(!message.is_summary());
        partials += usize::from(matches!(message, Message::Response(Response::Partial(_))));
        partials == 10
    });
    assert!(has_spilled(victim.process.id()));
    signal(victim.process.id(), Signal::KILL);
    call.pass(Message::End(tonic::Status::unavailable("killed")));
    relays[1].accept().release();
    let done = run.finish();
    assert!(done.ok().is_empty() && done.stderr.contains("lost worker"), "{}", done.stderr);
    assert!(folder.read("out.txt") == want);
}

/// A limit on the size of files stands in for the disk.
#[test]
fn a_full_disk_gives_no_result() {
    let (folder, _) = folder_with_many_keys();
    let roomy = folder.worker(&[]);
    // A local worker fills it first, and beside a remote one the coordinator does.
    for place in [["--local", "1"], ["--workers", folder.hosts(&[&roomy.address])]] {
        let mut command = Command::new("sh");
        command.args([
            "-c",
            "ulimit -f 100; exec \"$@\"",
            "sh",
            env!("CARGO_BIN_EXE_brc-coord"),
            "run",
        ]);
        command.args(TINY).args(place).args(["-o", "out.txt", "in.txt"]).current_dir(folder.path());
        Done::from(command.output().unwrap()).fails(3, &["spill: cannot spill here", "--temp-dir"]);
        assert!(is_clean(&folder));
    }
}

#[test]
fn a_run_that_is_interrupted_or_killed_leaves_nothing_spilled() {
    for (fault, code) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let (folder, _) = folder_with_many_keys();
        let mut run = Run::start(&folder, &[&TINY[..], &SMALL_RANGES, &["-o", "out.txt"]].concat());
        while !has_spilled(run.process.id()) {
            run.until(&["result received"]);
        }
        signal(run.process.id(), fault);
        assert_eq!(run.process.wait().unwrap().code(), code);
        assert!(is_clean(&folder));
    }
}

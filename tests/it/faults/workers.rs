//! Workers that die, freeze, leave and come back.

use std::net::TcpListener;

use brc_proto::v1::run_response::Response;
use rustix::process::Signal;
use tonic::Status;

use super::relay::{Message, Relay};
use super::run::Run;
use super::{SMALL_RANGES, folder_with_input, signal};
use crate::support::Worker;

/// Signals one of two workers in mid-job. Returns it, and the run's messages with its address as `VICTIM`.
fn survive(fault: Signal, args: &[&str]) -> (Worker, String) {
    let (folder, want) = folder_with_input();
    let (other, victim) = (folder.worker(&[]), folder.worker(&[]));
    let mut run = Run::on(&folder, &[&other.address, &victim.address], args);
    run.until_result_from(&victim.address);
    signal(victim.process.id(), fault);
    let done = run.finish();
    assert_eq!(done.ok(), want);
    let said = done.stderr.replace(&victim.address, "VICTIM");
    (victim, said)
}

#[test]
fn a_killed_workers_ranges_go_to_others() {
    let (_, said) = survive(Signal::KILL, &[]);
    assert!(said.contains("lost worker VICTIM"), "{said}");
}

#[test]
fn a_frozen_workers_ranges_get_second_copies() {
    let (_, said) =
        survive(Signal::STOP, &["--keepalive-timeout", "900", "--stall-timeout", "900"]);
    assert!(said.contains("worker VICTIM fell silent"), "{said}");
}

#[test]
fn a_worker_that_is_told_to_stop_hands_its_ranges_back() {
    // A loss would use up the only attempt.
    let (mut victim, said) = survive(Signal::TERM, &["--max-attempts", "1"]);
    assert!(said.contains("lost worker VICTIM: it was told to stop"), "{said}");
    assert!(victim.process.wait().unwrap().success());
}

#[test]
fn a_silent_worker_is_given_up_on_and_can_rejoin() {
    for (deadline, other) in
        [("--keepalive-timeout", "--stall-timeout"), ("--stall-timeout", "--keepalive-timeout")]
    {
        let (folder, want) = folder_with_input();
        let worker = folder.worker(&[]);
        let mut run = Run::on(&folder, &[&worker.address], &[deadline, "1", other, "900"]);
        run.until_result_from(&worker.address);
        signal(worker.process.id(), Signal::STOP);
        run.until(&["lost worker", &worker.address, deadline]);
        signal(worker.process.id(), Signal::CONT);
        run.until(&[&worker.address, "has joined"]);
        assert_eq!(run.finish().ok(), want);
    }
}

#[test]
fn a_result_that_is_cut_off_is_dropped_whole() {
    let (folder, want) = folder_with_input();
    let worker = folder.worker(&[]);
    let relay = Relay::to(&worker);
    let mut run = Run::on(&folder, &[&relay.address], &["--stats-json", "stats.json"]);
    let call = relay.accept();
    call.pass(call.hold(|message| matches!(message, Message::Response(Response::Partial(_)))));
    call.hold(|message| message.is_summary());
    call.pass(Message::End(Status::unavailable("cut")));
    run.until(&["lost worker", ": cut"]);
    relay.accept().release();
    assert_eq!(run.finish().ok(), want);
    assert_eq!(folder.json("stats.json")["retries"], 2);
}

#[test]
fn a_result_that_comes_after_its_range_was_merged_is_ignored() {
    let (folder, want) = folder_with_input();
    let (slow, fast) = (folder.worker(&[]), folder.worker(&[]));
    let (slow, fast) = (Relay::to(&slow), Relay::to(&fast));
    let args = ["--stall-timeout", "900", "--stats-json", "stats.json"];
    let mut run = Run::on(&folder, &[&slow.address, &fast.address], &args);
    let (slow_call, fast_call) = (slow.accept(), fast.accept());
    let late = slow_call.hold(|message| message.is_summary());
    fast_call.release();
    // Work stays within a few ranges of the merged part, which has therefore passed the held one.
    (0..100).for_each(|_| run.until_result_from(&fast.address));
    slow_call.pass(late);
    run.until_result_from(&slow.address);
    assert_eq!(run.finish().ok(), want);
    let stats = folder.json("stats.json");
    let workers = stats["workers"].as_array().unwrap();
    let slow = workers.iter().find(|worker| worker["address"] == slow.address).unwrap();
    assert_eq!((&stats["rows"], &slow["rows"]), (&30_000.into(), &0.into()));
}

#[test]
fn a_dead_local_worker_is_replaced() {
    let (folder, want) = folder_with_input();
    let mut run = Run::start(&folder, &[&["--local", "1"], &SMALL_RANGES[..]].concat());
    let next_pid = |run: &mut Run| -> u32 {
        run.until(&["worker joined"]).rsplit_once("pid=").unwrap().1.parse().unwrap()
    };
    let first = next_pid(&mut run);
    run.until_result_from("local-0");
    signal(first, Signal::KILL);
    run.until(&["lost worker local-0"]);
    assert_ne!(next_pid(&mut run), first);
    assert_eq!(run.finish().ok(), want);
}

#[test]
fn a_range_that_kills_every_worker_is_named() {
    let (folder, _) = folder_with_input();
    for (limit, flag) in
        [(["--max-attempts", "3"], "(--max-attempts)"), (["--wait", "4"], "(--wait)")]
    {
        let workers = [(); 3].map(|()| folder.worker(&[]));
        let relays = workers.each_ref().map(Relay::to);
        let run = Run::on(&folder, &relays.each_ref().map(|relay| &*relay.address), &limit);
        let killers = relays.iter().zip(workers).map(|(relay, worker)| {
            let call = relay.accept();
            std::thread::spawn(move || {
                call.hold(|message| {
                    message.first_segment().is_some_and(|at| (at.start..at.end).contains(&10_000))
                });
                drop(worker);
            })
        });
        let killers: Vec<_> = killers.collect();
        run.finish()
            .fails(4, &["in.txt, bytes 9728 to 10240: lost 3 workers with this range", flag]);
        killers.into_iter().for_each(|killer| killer.join().unwrap());
    }
}

#[test]
fn a_worker_listed_twice_is_one_worker() {
    let (folder, want) = folder_with_input();
    let worker = folder.worker(&[]);
    let relay = Relay::to(&worker);
    let addresses = [&*worker.address, &worker.address, &relay.address];
    let mut run = Run::on(&folder, &addresses, &["--stats-json", "stats.json"]);
    relay.accept().release();
    run.until(&["worker is listed twice"]);
    assert_eq!(run.finish().ok(), want);
    assert_eq!(folder.json("stats.json")["workers"].as_array().unwrap().len(), 1);

    let status = folder.coord(&["status", "--workers", folder.hosts(&[&*worker.address; 2])]);
    assert_eq!(status.ok().lines().count(), 1, "{}", status.stdout);
}

#[test]
fn workers_that_never_answer_are_named() {
    let (folder, want) = folder_with_input();
    let (worker, mute) = (folder.worker(&[]), TcpListener::bind("127.0.0.1:0").unwrap());
    let mute = mute.local_addr().unwrap().to_string();
    let done =
        Run::start(&folder, &["--workers", folder.hosts(&[&mute, &worker.address])]).finish();
    assert_eq!(done.ok(), want);
    assert!(done.stderr.contains(&format!("worker {mute} never answered")), "{}", done.stderr);

    let mut run = Run::on(&folder, &[&mute], &["--connect-timeout", "0.1"]);
    run.until(&["cannot reach worker", &mute, "--connect-timeout"]);
    Run::on(&folder, &[&mute], &["--wait", "0.2", "-o", "out.txt"])
        .finish()
        .fails(4, &["--wait", &mute]);
    assert!(!folder.path().join("out.txt").exists());
}

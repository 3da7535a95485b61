//! Long-lived workers: several jobs, limited memory, and the same parts on every run.

use std::net::TcpListener;

use brc_proto::v1::run_response::Response;
use brc_proto::v1::worker_service_client::WorkerServiceClient;

use super::folder_with_input;
use super::relay::{Message, Relay};
use super::run::Run;
use crate::support::{Folder, readings};

#[test]
fn a_worker_serves_several_jobs_at_once() {
    let root = Folder::new();
    let worker = root.worker(&[]);
    let jobs = [3, 5, 7].map(|keys| {
        let (folder, (content, want)) = (Folder::new(), readings(40_000, keys));
        let input = root.write(&format!("{keys}.txt"), content);
        std::os::unix::fs::symlink(input, folder.path().join("in.txt")).unwrap();
        let mut run = Run::on(&folder, &[&worker.address], &[]);
        run.until_result_from(&worker.address);
        (run, want, folder)
    });
    let status = root.coord(&["status", "--workers", root.hosts(&[&worker.address])]);
    assert!(status.ok().ends_with("jobs 3\n"), "{}", status.stdout);
    let finishing =
        jobs.map(|(run, want, folder)| (std::thread::spawn(|| run.finish()), want, folder));
    for (run, want, _folder) in finishing {
        assert_eq!(run.join().unwrap().ok(), want);
    }
}

#[tokio::test]
async fn a_full_worker_turns_jobs_away_until_one_ends() {
    let (folder, want) = folder_with_input();
    let worker = folder.worker(&[]);
    let mut client =
        WorkerServiceClient::connect(format!("http://{}", worker.address)).await.unwrap();
    let mut calls = Vec::new();
    for _ in 0..64 {
        let (held_open, requests) = tokio::sync::mpsc::channel(1);
        let requests = tokio_stream::wrappers::ReceiverStream::new(requests);
        calls.push((held_open, client.run(requests).await.unwrap()));
    }
    let mut run = Run::start(&folder, &["--workers", folder.hosts(&[&worker.address])]);
    run.until(&["cannot reach worker", "already serving 64 jobs"]);
    calls.clear();
    let done = tokio::task::spawn_blocking(|| run.finish()).await.unwrap();
    assert_eq!(done.ok(), want);
}

#[test]
fn without_a_folder_the_memory_limit_is_a_clear_error_and_the_memory_comes_back() {
    let (folder, want) = folder_with_input();
    folder.write("many.txt", (0..300_000).map(|key| format!("{key};1.0\n")).collect::<String>());
    // In large ranges the workers reach the limit first, and in small ones the coordinator.
    for range_size in ["1GiB", "16k"] {
        let args = [
            "run",
            "--memory-limit",
            "4MiB",
            "--temp-dir",
            "none",
            "--range-size",
            range_size,
            "many.txt",
        ];
        folder.coord(&args).fails(1, &["4194304 bytes", "--memory-limit", "--temp-dir"]);
    }
    let worker = folder.worker(&["--memory-limit", "4MiB", "--temp-dir", "none", "-j", "1"]);
    let hosts = folder.hosts(&[&worker.address]);
    folder
        .coord(&["run", "--workers", hosts, "many.txt"])
        .fails(1, &[&worker.address, "--memory-limit"]);
    assert_eq!(folder.coord(&["run", "--workers", hosts, "in.txt"]).ok(), want);
}

#[test]
fn workers_get_the_same_parts_whichever_answers_first() {
    let (folder, want) = folder_with_input();
    let workers = [(); 3].map(|()| folder.worker(&["-j", "1"]));
    let first_ranges = |order: [usize; 3]| {
        let relays = workers.each_ref().map(Relay::to);
        let hosts = folder.hosts(&relays.each_ref().map(|relay| &*relay.address));
        let run = Run::start(&folder, &["--workers", hosts]);
        let calls = relays.each_ref().map(Relay::accept);
        let is_greeting =
            |message: &mut Message| matches!(message, Message::Response(Response::Accepted(_)));
        let greetings = order.map(|index| (index, calls[index].hold(is_greeting)));
        greetings.into_iter().for_each(|(index, greeting)| calls[index].pass(greeting));
        let starts = calls.map(|call| {
            let mut range = call.hold(|message| message.is_range());
            let start = range.first_segment().unwrap().start;
            call.pass(range);
            call.release();
            start
        });
        assert_eq!(run.finish().ok(), want);
        starts
    };
    let starts = first_ranges([0, 1, 2]);
    assert!(starts.is_sorted_by(|a, b| a < b), "{starts:?}");
    assert_eq!(first_ranges([2, 0, 1]), starts);
}

#[test]
fn status_lists_every_worker_and_fails_if_one_is_down() {
    let folder = Folder::new();
    let (worker, mute) = (folder.worker(&["-j", "3"]), TcpListener::bind("127.0.0.1:0").unwrap());
    let mute = mute.local_addr().unwrap().to_string();
    let hosts = folder.hosts(&[&mute, &worker.address]);
    let done = folder.coord(&["status", "--workers", hosts, "--connect-timeout", "4"]);
    let lines: Vec<Vec<_>> =
        done.stdout.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!((done.code, lines.len()), (Some(4), 2));
    assert_eq!(lines[0], [&mute, "down"]);
    assert_eq!(lines[1][..4], [&worker.address, "up", "version", env!("CARGO_PKG_VERSION")]);
    assert!(
        ["node ", "cpus ", "threads 3", "kernel ", "jobs 0"]
            .iter()
            .all(|fact| done.stdout.contains(fact))
    );
    assert!(done.stderr.contains(&format!("{mute}: no answer")), "{}", done.stderr);
}

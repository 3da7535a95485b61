//! Archives of every kind.

use std::fmt::Write;

use brc_proto::v1::run_response::Response;

use super::{PACKERS, SUM, as_file_and_pipe, gzip, in_parts};
use crate::faults::relay::{Message, Relay};
use crate::faults::run::Run;
use crate::support::{Folder, readings};

#[test]
fn every_member_is_read_wherever_it_ends() {
    let (content, want) = readings(60_000, 413);
    for pack in PACKERS {
        let stored: Vec<u8> = content.as_bytes().chunks(299_983).flat_map(pack).collect();
        for (args, want) in [
            (&["run"][..], want.as_str()),
            (&["run", "--local", "2", "--range-size", "100000"], &want),
            (&["count"], "60000\n"),
        ] {
            as_file_and_pipe(&stored, args)
                .iter()
                .for_each(|(done, _)| assert_eq!(done.ok(), want));
        }
    }
}

#[test]
fn a_cut_flipped_or_padded_archive_gives_no_answer() {
    for (pack, rows) in PACKERS.into_iter().flat_map(|pack| [(pack, 5), (pack, 30_000)]) {
        let stored = pack(readings(rows, 413).0.as_bytes());
        let cut = [5, stored.len() / 2, stored.len() - 1].map(|length| stored[..length].to_vec());
        let mut flipped = stored.clone();
        flipped[stored.len() * 2 / 5] ^= 4;
        for damaged in cut.into_iter().chain([flipped, [&stored[..], b"a;1.0\n"].concat()]) {
            for command in ["run", "count"] {
                for (done, name) in as_file_and_pipe(&damaged, &[command]) {
                    done.fails(3, &[&format!("{name}: "), "archive"]);
                }
            }
        }
    }
}

#[test]
fn damage_outranks_the_bad_data_that_comes_before_its_discovery() {
    for pack in [gzip, super::zstd] {
        // More than a stream reads ahead.
        let (rest, args) = (
            pack("k,x\n".repeat(1 << 18).as_bytes()).repeat(2),
            [&SUM[..], &["--range-size", "256KiB"]].concat(),
        );
        for (start, code, place) in [("k,v\nk,1\n\nk,x\n", 1, ":4: "), ("k,w\n", 2, ":1: ")] {
            let mut stored = [pack(start.as_bytes()), rest.clone()].concat();
            for (done, name) in as_file_and_pipe(&stored, &args) {
                done.fails(code, &[&format!("{name}{place}")]);
            }
            *stored.last_mut().unwrap() ^= 1;
            for (done, _) in as_file_and_pipe(&stored, &args) {
                done.fails(3, &["archive"]);
            }
        }
    }
}

#[test]
fn lines_are_numbered_and_rejects_kept_as_in_the_text() {
    let mut content = String::from("A title\n\nk,v\n");
    (0..50_000).for_each(|row| writeln!(content, "\"a\nb\",{}", row % 10).unwrap());
    content += "a,x\n\"a\nb\",1";
    let folder = Folder::new();
    folder.write("in", gzip(content.as_bytes()));
    folder.coord(&[&SUM[..], &["in"]].concat()).fails(1, &["in:100004: "]);
    let done = folder.coord(&[&SUM[..], &["--rejects", "rejects", "in"]].concat());
    assert_eq!(
        (done.ok(), folder.read("rejects").as_str()),
        ("k,v_sum\n\"a\nb\",225001\n", "a,x\n")
    );
}

#[test]
fn archives_are_shared_among_workers() {
    let (folder, (content, want)) = (Folder::new(), readings(20_000, 13));
    for (index, part) in in_parts(&content, 11_000).iter().rev().enumerate() {
        folder.write(&format!("d/{index}"), gzip(part.as_bytes()));
    }
    assert_eq!(folder.coord(&["run", "--local", "2", "--stats-json", "stats", "d"]).ok(), want);
    let stats = folder.json("stats");
    let mut rows = [0, 1].map(|worker| stats["workers"][worker]["rows"].as_u64().unwrap());
    rows.sort();
    assert!(rows == [9000, 11_000] || stats["retries"] != 0, "{stats}");
}

#[test]
fn a_worker_that_is_killed_with_an_archive_changes_nothing() {
    for pack in PACKERS {
        let (folder, (content, want)) = (Folder::new(), readings(100_000, 13));
        folder.write("in.txt", pack(content.as_bytes()));
        let (victim, other) = (folder.worker(&[]), folder.worker(&[]));
        let (to_victim, to_other) = (Relay::to(&victim), Relay::to(&other));
        let hosts = folder.hosts(&[&to_victim.address, &to_other.address]);
        let run = Run::start(&folder, &["--workers", hosts]);
        let call = to_victim.accept();
        // Its groups have reached the coordinator by now.
        call.hold(|message| message.is_summary());
        drop(victim);
        call.release();
        to_other.accept().release();
        let done = run.finish();
        assert_eq!(done.ok(), want);
        assert!(done.stderr.contains("lost worker"), "{}", done.stderr);
    }
}

#[test]
fn a_job_that_waits_behind_an_archive_shows_progress() {
    let (folder, (content, want)) = (Folder::new(), readings(10, 3));
    folder.write("in.txt", content);
    // Far too long to end by itself.
    folder.write("long.gz", gzip("a;1.0\n".repeat(1 << 20).as_bytes()).repeat(2000));
    let worker = folder.worker(&["-j", "1"]);
    let start = |file: &str| {
        let relay = Relay::to(&worker);
        let hosts = folder.hosts(&[&relay.address]);
        let run = Run::spawn(&mut folder.coord_command(&["run", "--workers", hosts, file]));
        let call = relay.accept();
        for _ in 0..3 {
            call.pass(
                call.hold(|message| matches!(message, Message::Response(Response::Progress(_)))),
            );
        }
        call.release();
        (run, relay)
    };
    let (long, _relay) = start("long.gz");
    let (waiting, _relay) = start("in.txt");
    drop(long);
    assert_eq!(waiting.finish().ok(), want);
}

#[test]
fn what_an_archive_unpacks_to_is_held_to_the_memory_limit() {
    let folder = Folder::new();
    folder.write("bad.gz", gzip(format!("k;1\n{}", "k;x\n".repeat(200_000)).as_bytes()));
    let args = ["run", "--memory-limit", "4MiB", "--rejects", "rejects.txt", "bad.gz"];
    folder.coord(&[&args[..], &["--temp-dir", "none"]].concat()).fails(1, &["--memory-limit"]);
    assert_eq!(folder.coord(&args).ok(), "{k=1.0/1.0/1.0}\n");
    assert!(folder.read("rejects.txt") == "k;x\n".repeat(200_000));
}

#[test]
fn zeros_may_follow_gzip_and_bgzf_needs_its_closing_block() {
    let padded = [gzip(b"k,v\na,1\n"), vec![0; 999]].concat();
    as_file_and_pipe(&padded, &SUM)
        .iter()
        .for_each(|(done, _)| assert_eq!(done.ok(), "k,v_sum\na,1\n"));
    for damaged in [[&padded[..], &gzip(b"a,1\n")].concat(), super::bgzf_block(b"k,v\na,1\n")] {
        as_file_and_pipe(&damaged, &SUM)
            .iter()
            .for_each(|(done, _)| done.fails(3, &["gzip archive"]));
    }
}

#[test]
fn a_tar_file_names_its_cure() {
    let mut tar = vec![0; 2048];
    tar[257..263].copy_from_slice(b"ustar\0");
    for (stored, command) in [(gzip(&tar), "run"), (tar, "count")] {
        as_file_and_pipe(&stored, &[command])
            .iter()
            .for_each(|(done, _)| done.fails(1, &["tar -xOf"]));
    }
}

#[test]
fn a_window_that_does_not_fit_is_refused() {
    use std::io::Write;
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(30).unwrap();
    encoder.write_all(b"a;1\n").and_then(|()| encoder.flush()).unwrap();
    let stored = encoder.finish().unwrap();
    for (done, _) in as_file_and_pipe(&stored, &["run", "--memory-limit", "1GiB"]) {
        done.fails(1, &["1024 MiB", "--memory-limit"]);
    }
    for (done, _) in as_file_and_pipe(&stored, &["run", "--memory-limit", "2GiB"]) {
        assert_eq!(done.ok(), "{a=1.0/1.0/1.0}\n");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_endless_line_is_refused_within_a_gigabyte() {
    let folder = Folder::new();
    for pack in [gzip, super::zstd, super::xz] {
        folder.write(
            "in",
            [pack("a;1\n".repeat(20_000).as_bytes()), pack(&[b'a'; 1 << 20]).repeat(64)].concat(),
        );
        let mut command = std::process::Command::new("sh");
        command.args([
            "-c",
            "ulimit -v 1000000; exec \"$0\" run in",
            env!("CARGO_BIN_EXE_brc-coord"),
        ]);
        crate::support::Done::from(command.current_dir(folder.path()).output().unwrap())
            .fails(1, &["in:20001:", "--max-record-size"]);
    }
}

//! Starting workers over ssh.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::{EACH, Hosts, SUM};
use crate::support::{Done, Folder, readings};

const SHARED: [&str; 4] = ["run", "--workers", "hosts.txt", "in.txt"];

/// The names and modes of the files in a host's cache.
fn cache(hosts: &Hosts, name: &str) -> Vec<(String, u32)> {
    let entries = hosts
        .path()
        .join(format!("{name}.home/.cache/brc"))
        .read_dir()
        .unwrap()
        .map(Result::unwrap);
    entries
        .map(|own| {
            (
                own.file_name().into_string().unwrap(),
                own.metadata().unwrap().permissions().mode() & 0o777,
            )
        })
        .collect()
}

fn is_one_whole_copy(cache: &[(String, u32)]) -> bool {
    matches!(cache, [(name, 0o700)] if name.starts_with("worker-") && !name.contains('.'))
}

#[test]
#[ignore = "needs OpenSSH"]
fn two_runs_copy_at_once_past_a_login_script_that_prints() {
    let (hosts, (content, want)) = (Hosts::new(&["a"]), readings(2000, 50));
    hosts.write("in.txt", content);
    hosts.write("a.login", "echo Welcome; printf 'no line end'; echo You have mail >&2");
    let start =
        || hosts.command(&[&SHARED]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    for run in [start(), start()] {
        let done = Done::from(run.wait_with_output().unwrap());
        assert_eq!((done.ok(), &*done.stderr), (&*want, ""));
    }
    assert!(is_one_whole_copy(&cache(&hosts, "a")));

    // The next run needs no copy: its connection would not carry one.
    hosts.cut_once("a", 100_000);
    assert_eq!(hosts.run(&[&SHARED]).stderr, "");
}

#[test]
#[ignore = "needs OpenSSH"]
fn a_connection_that_is_cut_during_the_copy_is_dialled_again() {
    let (hosts, (content, want)) = (Hosts::new(&["a"]), readings(2000, 50));
    hosts.write("in.txt", content);
    hosts.cut_once("a", 300_000);
    let done = hosts.run(&[&SHARED, &["--wait", "120"]]);
    assert_eq!(done.ok(), want);
    assert!(done.stderr.contains("cannot reach worker ssh://a"), "{}", done.stderr);
    assert!(is_one_whole_copy(&cache(&hosts, "a")));
}

#[test]
#[ignore = "needs OpenSSH"]
fn a_connection_that_is_cut_during_a_scan_is_dialled_again() {
    for (file, flags) in [("in.txt", &EACH[..2]), ("a/in.txt", &EACH)] {
        let (hosts, (content, want)) = (Hosts::with_workers(&["a"]), readings(20_000, 50));
        hosts.write(file, content);
        hosts.cut_once("a", 40_000);
        let done = hosts.run(&[&["run", "--range-size", "1000", "--wait", "60", "in.txt"], flags]);
        assert_eq!(done.ok(), want);
        assert!(done.stderr.contains("lost worker ssh://a"), "{}", done.stderr);
    }
}

#[test]
#[ignore = "needs OpenSSH"]
fn a_host_that_is_lost_for_good_gives_no_rows_or_no_answer() {
    for may_be_missing in [false, true] {
        let hosts = Hosts::with_workers(&["a", "b"]);
        hosts.write("a/in.csv", "k,v\nx,1\n");
        hosts.write("b/in.csv", "k,v\n".to_owned() + &"y,1\n".repeat(100_000));
        hosts.cut_once("b", 40_000);
        hosts.write("b.login", format!("[ ! -e {}/cut ]", hosts.path().display()));
        let flag = &["--allow-missing-hosts"][..usize::from(may_be_missing)];
        let done = hosts.run(&[
            &["sql", "FROM 'in.csv'", "--range-size", "1000", "--wait", "3"],
            &EACH,
            flag,
        ]);
        assert!(done.stderr.contains("lost worker ssh://b"), "{}", done.stderr);
        match may_be_missing {
            true => {
                assert!(done.ok() == "k,v\nx,1\n" && done.stderr.contains("without the host b"))
            }
            false => assert!(done.code == Some(4) && done.stderr.contains("--allow-missing-hosts")),
        }
    }
}

#[test]
#[ignore = "needs OpenSSH"]
fn a_host_that_cannot_run_a_copy_says_why() {
    let hosts = Hosts::new(&["a"]);
    hosts.write("in.txt", "a;1\n");
    hosts.write("a.home", "no folder");
    hosts.run(&[&SHARED]).fails(4, &["cannot be written to", "a.home/.cache/brc", "on its PATH"]);
    let uname = hosts.write("bin/uname", "#!/bin/sh\necho Plan9 mips");
    std::fs::set_permissions(uname, PermissionsExt::from_mode(0o755)).unwrap();
    hosts.run(&[&SHARED, &["--each-host"]]).fails(4, &["a: it is Plan9 mips", "on its PATH"]);
}

#[test]
#[ignore = "needs OpenSSH"]
fn a_host_key_that_is_not_known_keeps_the_run_out() {
    let hosts = Hosts::with_workers(&["a"]);
    hosts.write("in.txt", "a;1\n");
    hosts.write("known", "");
    hosts.run(&[&SHARED, &["--wait", "0.1"]]).fails(4, &["Host key verification failed"]);
}

#[test]
#[ignore = "needs OpenSSH"]
fn a_guest_keeps_out_of_the_way_and_ends_with_a_killed_coordinator() {
    let hosts = Hosts::with_workers(&["a"]);
    hosts.write("a/in.csv", "k,v\n".to_owned() + &"y,1\n".repeat(100_000));
    // Nobody reads the rows, so the run waits with its worker up.
    let args = ["sql", "FROM 'in.csv'", "--range-size", "1000"];
    let mut run = hosts.command(&[&args, &EACH]).stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(run.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    let home = hosts.path().join("a").canonicalize().unwrap();
    let there = || {
        let processes = std::fs::read_dir("/proc").unwrap().flatten().map(|own| own.path());
        let own = processes.filter(|own| own.join("cwd").read_link().is_ok_and(|cwd| cwd == home));
        Vec::from_iter(own.filter_map(|own| std::fs::read_to_string(own.join("stat")).ok()))
    };
    let worker = there().into_iter().find(|stat| stat.contains("(brc-worker)")).unwrap();
    assert_eq!(worker.split(' ').nth(18), Some("19"), "its niceness");

    run.kill().and_then(|()| run.wait()).unwrap();
    let deadline = Instant::now() + Duration::from_secs(20);
    while !there().is_empty() {
        assert!(Instant::now() < deadline, "{:?}", there());
        std::thread::yield_now();
    }
}

#[test]
fn a_name_is_never_an_option_of_ssh() {
    let folder = Folder::new();
    folder.hosts(&["ssh://-oProxyCommand=false"]);
    folder
        .coord(&[&SUM[..], &EACH, &["in.csv"]].concat())
        .fails(2, &["hosts.txt:1", "ssh://[user@]host"]);
}

/// `false` exits with 1, as a local worker does when it runs out of memory.
#[test]
fn an_ssh_that_fails_is_not_taken_for_a_lack_of_memory() {
    let folder = Folder::new();
    folder.hosts(&["ssh://a"]);
    folder.write("in.txt", "a;1\n");
    let mut command = folder.coord_command(&[&SHARED[..], &["--wait", "1"]].concat());
    Done::from(command.env("BRC_SSH", "false").output().unwrap()).fails(4, &["ssh://a"]);
}

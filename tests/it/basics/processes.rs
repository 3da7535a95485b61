//! Local worker processes, and the terminal.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Done, Folder, readings};

/// How many living processes were started in the folder.
fn processes_in(folder: &Folder) -> usize {
    let folder = folder.path().canonicalize().unwrap();
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes
        .filter(|entry| entry.path().join("cwd").read_link().is_ok_and(|at| at == folder))
        .count()
}

#[track_caller]
fn wait_for_processes(folder: &Folder, count: usize) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while processes_in(folder) != count {
        assert!(Instant::now() < deadline, "{} processes, not {count}", processes_in(folder));
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn local_workers_are_gone_when_the_coordinator_exits() {
    let folder = Folder::new();
    for (content, code) in [("a;1.0\n", 0), ("a;1.0\na;bad\n", 1)] {
        folder.write("in.txt", content);
        // Reading its output to the end would wait for the workers too.
        let mut command = folder.coord_command(&["run", "--local", "3", "in.txt"]);
        let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
        assert_eq!((status.code(), processes_in(&folder)), (Some(code), 0));
    }
}

#[test]
fn local_workers_do_not_outlive_a_killed_coordinator() {
    let folder = Folder::new();
    // A million ranges keep the job going until it is killed.
    folder.write("in.txt", "a;1.0\n".repeat(1 << 20));
    let mut command = folder.coord_command(&["run", "--local", "2", "--range-size", "6", "in.txt"]);
    let mut coordinator = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_for_processes(&folder, 3);
    coordinator.kill().unwrap();
    assert_eq!(coordinator.wait().unwrap().code(), None);
    wait_for_processes(&folder, 0);
}

#[test]
fn only_a_terminal_gets_a_progress_bar() {
    let (folder, (content, want)) = (Folder::new(), readings(5000, 3));
    folder.write("in.txt", content);
    let on_terminal = |flags: &str| {
        let mut script = Command::new("script");
        script
            .args([
                "-qec",
                &format!("\"$COORD\" run {flags} --range-size 1k in.txt >out"),
                "/dev/null",
            ])
            .env_clear()
            .envs([("COORD", env!("CARGO_BIN_EXE_brc-coord")), ("TERM", "xterm")])
            .current_dir(folder.path());
        let done = Done::from(script.output().expect("this test needs util-linux's `script`"));
        let screen = done.ok().to_owned();
        assert_eq!(folder.read("out"), want);
        screen
    };
    let screen = on_terminal("");
    assert!(screen.contains("B/s") && screen.contains(" left"), "{screen:?}");
    assert!(screen.ends_with("\x1b[2K"), "the bar is not cleared: {screen:?}");
    assert_eq!(on_terminal("--quiet"), "");

    let piped = folder.coord(&["run", "--range-size", "1k", "in.txt"]);
    assert_eq!((piped.ok(), piped.stderr.as_str()), (want.as_str(), ""));
}

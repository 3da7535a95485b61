//! Runs the README's `console` blocks, in order, and compares what they show.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{Done, Folder, Worker};

const README: &str = include_str!("../../README.md");

/// Each `$ ` line, with the lines that it continues on, and the output shown below it.
fn examples() -> Vec<(String, String)> {
    let mut examples: Vec<(String, String)> = Vec::new();
    for block in README.split("```console\n").skip(1) {
        for line in block.lines().take_while(|&line| line != "```") {
            match (line.strip_prefix("$ "), examples.last_mut()) {
                (Some(command), _) => examples.push((command.into(), String::new())),
                (None, Some((command, _))) if command.ends_with('\\') => {
                    command.extend(["\n", line]);
                }
                (None, Some((_, shown))) => shown.extend([line, "\n"]),
                (None, None) => panic!("output before any command: {line}"),
            }
        }
    }
    examples
}

/// What a reader sees: the messages, and then a terminal's output.
fn run_on_terminal(folder: &Folder, command: &str) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_brc-coord")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut script = Command::new("script");
    script
        .args(["-qec", &format!("exec 2>messages; {command}"), "/dev/null"])
        .env_clear()
        .env("PATH", path)
        .stdin(Stdio::null())
        .current_dir(folder.path());
    let done = Done::from(script.output().expect("this test needs util-linux's `script`"));
    let messages = folder.read("messages");
    assert_eq!(done.code, Some(0), "{command}\n{messages}");
    messages + &done.stdout.replace("\r\n", "\n")
}

/// Starts a worker on a free port, and returns the address that it stands in for.
fn start_worker(folder: &Folder, args: &str) -> (String, Worker) {
    let mut args: Vec<&str> = args.split(' ').collect();
    let listen = args.iter().position(|&arg| arg == "--listen").unwrap() + 1;
    let shown = std::mem::replace(&mut args[listen], "127.0.0.1:0");
    (shown.into(), Worker::start(folder.worker_command(&args).stderr(Stdio::null())))
}

#[test]
fn the_examples_print_what_the_readme_shows() {
    let folder = Folder::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("sample").read_dir().unwrap() {
        let entry = entry.unwrap();
        let name = format!("sample/{}", entry.file_name().display());
        folder.write(&name, std::fs::read(entry.path()).unwrap());
    }
    let mut workers: Vec<(String, Worker)> = Vec::new();
    for (command, shown) in examples() {
        let background =
            command.strip_prefix("brc-worker ").and_then(|rest| rest.strip_suffix(" &"));
        let printed = if let Some(args) = background {
            let (address, worker) = start_worker(&folder, args);
            let printed = format!("listening on {address}\n");
            workers.push((address, worker));
            printed
        } else {
            let built = command.replace("cargo run --release --", "brc-coord");
            let real = workers.iter().fold(built, |command, (address, worker)| {
                command.replace(address, &worker.address)
            });
            run_on_terminal(&folder, &real)
        };
        // A line may be shortened by one ellipsis.
        let is_shown = match shown.split_once('…') {
            Some((start, end)) => printed.starts_with(start) && printed.ends_with(end),
            None => printed == shown,
        };
        assert!(is_shown, "$ {command}\n{printed}\nbut the README shows\n{shown}");
    }
    assert!(!workers.is_empty(), "the last example was not found");
}

//! Runs the `console` blocks of each page of the manual, in order, and compares what they show.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{Done, Folder, Worker};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each `$ ` line, with the lines that it continues on, and the output shown below it.
fn examples(page: &str) -> Vec<(String, String)> {
    let mut examples: Vec<(String, String)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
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

/// Whether it succeeded, and what a reader sees: the messages, and then a terminal's output.
fn run_on_terminal(folder: &Folder, command: &str) -> (bool, String) {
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
    (done.code == Some(0), folder.read("messages") + &done.stdout.replace("\r\n", "\n"))
}

/// Starts a worker on a free port, and returns the address that it stands in for.
fn start_worker(folder: &Folder, args: &str) -> (String, Worker) {
    let mut args: Vec<&str> = args.split(' ').collect();
    let listen = args.iter().position(|&arg| arg == "--listen").unwrap() + 1;
    let shown = std::mem::replace(&mut args[listen], "127.0.0.1:0");
    (shown.into(), Worker::start(folder.worker_command(&args).stderr(Stdio::null())))
}

/// Returns a complaint for each example that does something else.
fn try_page(page: &Path) -> Vec<String> {
    let (folder, mut complaints) = (Folder::new(), Vec::new());
    for entry in Path::new(ROOT).join("sample").read_dir().unwrap() {
        let entry = entry.unwrap();
        let name = format!("sample/{}", entry.file_name().display());
        folder.write(&name, std::fs::read(entry.path()).unwrap());
    }
    let mut workers: Vec<(String, Worker)> = Vec::new();
    for (command, shown) in examples(&std::fs::read_to_string(page).unwrap()) {
        let background =
            command.strip_prefix("brc-worker ").and_then(|rest| rest.strip_suffix(" &"));
        let (succeeded, printed) = if let Some(args) = background {
            let (address, worker) = start_worker(&folder, args);
            let printed = format!("listening on {address}\n");
            workers.push((address, worker));
            (true, printed)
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
        if !is_shown || succeeded == shown.lines().any(|line| line.starts_with("error:")) {
            let (page, end) = (page.display(), if succeeded { "succeeds" } else { "fails" });
            complaints.push(format!("$ {command}\n{end} with\n{printed}but {page} shows\n{shown}"));
        }
    }
    complaints
}

#[test]
fn the_examples_print_what_the_manual_shows() {
    let pages = Path::new(ROOT).join("docs").read_dir().unwrap().map(|page| page.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|kind| kind == "md"));
    let readme = Path::new(ROOT).join("README.md");
    assert!(examples(&std::fs::read_to_string(&readme).unwrap()).len() > 10);
    let complaints: Vec<String> = pages.chain([readme]).flat_map(|page| try_page(&page)).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn a_file_in_place_of_a_command_is_described() {
    let folder = Folder::new();
    folder.write("t.csv", "k,v\na,1\n");
    let brc = |args: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_brc"));
        Done::from(command.args(args).current_dir(folder.path()).output().unwrap())
    };
    assert_eq!(brc(&["-q", "t.csv"]).ok(), folder.coord(&["describe", "t.csv"]).ok());
    assert_eq!(brc(&["run", "-g", "k", "t.csv"]).ok(), "k,count\na,1\n");
    assert_eq!(brc(&["-H", "t.csv"]).ok(), folder.coord(&["describe", "t.csv"]).ok());
    brc(&["t.csv", "-g", "k"]).fails(2, &["put `run` before"]);
    brc(&["absent.csv"]).fails(3, &["absent.csv"]);
    brc(&["descrbe", "t.csv"]).fails(2, &["describe"]);
}

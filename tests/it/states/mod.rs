//! Saved states: every row counts once, or the command is refused.

mod encodings;
mod format;
mod histories;
mod logrotate;
mod parts;
mod recognition;
mod rejects;
mod resuming;
mod shards;

use std::io::Write;

use crate::sources::SUM;
use crate::support::{Done, Folder};

/// Runs `SUM ARGS`.
fn sum(folder: &Folder, args: &[&str]) -> Done {
    folder.coord(&[&SUM, args].concat())
}

fn append(folder: &Folder, name: &str, text: &str) {
    let file = std::fs::File::options().append(true).create(true).open(folder.path().join(name));
    file.unwrap().write_all(text.as_bytes()).unwrap();
}

fn bytes(folder: &Folder, name: &str) -> Vec<u8> {
    std::fs::read(folder.path().join(name)).unwrap()
}

fn remove(folder: &Folder, name: &str) {
    std::fs::remove_file(folder.path().join(name)).unwrap();
}

fn rename(folder: &Folder, from: &str, to: &str) {
    std::fs::rename(folder.path().join(from), folder.path().join(to)).unwrap();
}

/// Waits until a file that is made now is younger than all that were made before. That takes a few milliseconds.
fn next_tick(folder: &Folder) {
    let now =
        || tempfile::tempfile_in(folder.path()).unwrap().metadata().unwrap().modified().unwrap();
    let start = now();
    while now() == start {
        std::thread::yield_now();
    }
}

fn resume(folder: &Folder, args: &[&str]) -> Done {
    sum(folder, &[&["--state", "state", "--stats-json", "stats"], args].concat())
}

/// Asserts the sum of the one key, and how many rows were scanned for it.
#[track_caller]
fn gives(folder: &Folder, args: &[&str], total: u64, scanned: u64) -> String {
    let done = resume(folder, args);
    assert_eq!(done.ok(), format!("k,v_sum\na,{total}\n"));
    assert_eq!(folder.json("stats")["rows"], scanned);
    done.stderr
}

fn rows(numbers: std::ops::Range<u32>) -> String {
    numbers.map(|number| format!("{number},a,1\n")).collect()
}

/// The command that a refusal gives under the sentence which has `condition`.
#[track_caller]
fn cure<'a>(refusal: &'a Done, condition: &str) -> &'a str {
    refusal.fails(3, &[condition]);
    refusal
        .stderr
        .lines()
        .skip_while(|line| !(line.contains(condition) && line.ends_with(':')))
        .nth(1)
        .unwrap()
        .trim()
}

/// Runs that command as a user would paste it.
#[track_caller]
fn follow(folder: &Folder, refusal: &Done, condition: &str) -> Done {
    let mut shell = std::process::Command::new("bash");
    shell.args(["-c", cure(refusal, condition)]).current_dir(folder.path()).output().unwrap().into()
}

//! Standard input and named pipes.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::{SUM, gzip, in_parts, piped};
use crate::faults::run::Run;
use crate::support::{Done, Folder, SPLITS, readings};

/// The size of the smallest block, and the flags that ask for it.
const BLOCK: usize = 256 << 10;
const IN_BLOCKS: [&str; 2] = ["--range-size", "256KiB"];

pub fn make_fifo(folder: &Folder, name: &str) -> PathBuf {
    let path = folder.path().join(name);
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    path
}

#[test]
fn a_small_pipe_is_read_like_a_file() {
    let folder = Folder::new();
    for split in SPLITS {
        for input in ["-", "/dev/stdin"] {
            let run =
                |text: &str| piped(&folder, &[&SUM, split, &[input]].concat(), text.as_bytes());
            assert_eq!(
                run("title\n\nk,v\r\n\"a\nb\",1\r\n\"a\nb\",2").ok(),
                "k,v_sum\n\"a\nb\",3\n"
            );
            assert_eq!([run("").ok(), run("k,v").ok()], ["k,v_sum\n"; 2]);
            run("k,v\na,1\n\"b,2\n").fails(1, &[&format!("{input}:3: "), "never closed"]);
        }
    }
    piped(&folder, &["count", "-", "/dev/stdin"], b"").fails(2, &["only once"]);
    piped(&folder, &["scale", "-"], b"a;1\n").fails(2, &["not plain text on a disk"]);
}

#[test]
fn blocks_may_end_anywhere() {
    let (folder, args) = (Folder::new(), [&SUM[..], &IN_BLOCKS, &["--quote=\"", "-"]].concat());
    // It ends with a full block, or just around one.
    for rows in [BLOCK / 4 - 1, BLOCK / 4, BLOCK / 4 + 1] {
        let text = format!("k,v\n{}", "a,1\n".repeat(rows));
        assert_eq!(piped(&folder, &args, text.as_bytes()).ok(), format!("k,v_sum\na,{rows}\n"));
        let counted = piped(&folder, &[&["count", "-"], &IN_BLOCKS[..]].concat(), text.as_bytes());
        assert_eq!(counted.ok(), format!("{}\n", rows + 1));
    }
    // Every cut in the first record looks right, and the second is longer than a block.
    for long in [format!("\"{}\"", "a,1,b\n".repeat(BLOCK / 2)), "x".repeat(2 * BLOCK)] {
        let text = format!("k,v,w\n{}a,1,{long}\na,5,\n", "a,0,\n".repeat(20_000));
        assert_eq!(piped(&folder, &args, text.as_bytes()).ok(), "k,v_sum\na,6\n");
        let limited = [&args[..], &["--max-record-size", "400KiB"]].concat();
        piped(&folder, &limited, text.as_bytes()).fails(1, &["-:20002: a record of more than"]);
    }
}

#[test]
fn blocks_of_whole_huge_pages_are_used_again() {
    let (folder, key) = (Folder::new(), "k".repeat(1000));
    let rows: String = (1..=12_000).map(|value| format!("{key},{value}\n")).collect();
    for pages in ["auto", "off"] {
        let args = [&SUM[..], &["--range-size", "2MiB", "--huge-pages", pages, "-"]].concat();
        let done = piped(&folder, &args, format!("k,v\n{rows}").as_bytes());
        assert_eq!(done.ok(), format!("k,v_sum\n{key},72006000\n"));
    }
}

#[test]
fn pipes_and_files_keep_their_order() {
    let (folder, (content, want)) = (Folder::new(), readings(100_000, 413));
    let mut parts = in_parts(&content, 25_000);
    let run = |parts: &[String]| {
        let (fifo, packed) = (folder.path().join("fifo"), gzip(parts[3].as_bytes()));
        folder.write("a", &parts[0]);
        folder.write("c", &parts[2]);
        let writer = std::thread::spawn(move || _ = std::fs::write(fifo, packed));
        let done = piped(
            &folder,
            &["run", "--local", "2", "--range-size", "100KB", "a", "-", "c", "fifo"],
            parts[1].as_bytes(),
        );
        writer.join().unwrap();
        done
    };
    make_fifo(&folder, "fifo");
    assert_eq!(run(&parts).ok(), want);
    for (index, name) in [(3, "fifo"), (2, "c"), (1, "-")] {
        parts[index] += "a;x\n";
        run(&parts).fails(1, &[&format!("{name}:25001: ")]);
    }
}

#[test]
fn a_wait_for_a_second_pipe_is_explained() {
    let folder = Folder::new();
    let fifo = make_fifo(&folder, "fifo");
    let mut run = Run::spawn(&mut folder.coord_command(&["count", "-", "fifo"]));
    run.until(&["waiting for fifo"]);
    std::fs::write(fifo, "a\n").unwrap();
    assert_eq!(run.finish().ok(), "1\n");
}

#[test]
fn a_bad_row_ends_a_pipe_that_never_would() {
    let folder = Folder::new();
    let mut command = folder.coord_command(&["run", "-"]);
    let mut process = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut pipe, rows) = (process.stdin.take().unwrap(), "a;1\n".repeat(10_000));
    pipe.write_all(b"a;1\na;x\n").unwrap();
    while pipe.write_all(rows.as_bytes()).is_ok() {}
    Done::from(process.wait_with_output().unwrap()).fails(1, &["-:2: "]);
}

#[test]
fn only_an_explicit_dash_serves_workers_that_cannot_see_the_file() {
    let (folder, elsewhere, (content, want)) = (Folder::new(), Folder::new(), readings(9000, 13));
    let (path, worker) = (folder.write("in", content), elsewhere.worker(&[]));
    let args = ["run", "--workers", folder.hosts(&[&worker.address])];
    let run = |input| {
        let mut command = folder.coord_command(&args);
        Done::from(command.arg(input).stdin(File::open(&path).unwrap()).output().unwrap())
    };
    assert_eq!([run("-").ok(), run("/dev/stdin").ok()], [&want; 2]);
    run("in").fails(3, &["--root"]);
}

#[test]
fn a_redirected_file_that_is_cut_short_gives_no_answer() {
    let folder = Folder::new();
    let path = folder.write("in", "a;1\n".repeat(3 * BLOCK));
    let mut command = folder.coord_command(&["run", "--range-size", "512", "-"]);
    let mut run = Run::spawn(command.stdin(File::open(&path).unwrap()));
    run.until(&["result received"]);
    File::create(path).unwrap();
    run.finish().fails(3, &["-: it changed during the run"]);
}

#[test]
fn a_worker_that_is_killed_with_blocks_changes_nothing() {
    let (folder, (content, want)) = (Folder::new(), readings(100_000, 13));
    let (other, victim) = (folder.worker(&["-j", "1"]), folder.worker(&["-j", "1"]));
    let hosts = folder.hosts(&[&other.address, &victim.address]);
    let args = ["run", "--workers", hosts, "--range-size", "1KiB", "-"];
    let mut run = Run::spawn(folder.coord_command(&args).stdin(Stdio::piped()));
    let mut pipe = run.process.stdin.take().unwrap();
    std::thread::spawn(move || pipe.write_all(content.as_bytes()));
    run.until_result_from(&victim.address);
    let lost = format!("lost worker {}", victim.address);
    drop(victim);
    let done = run.finish();
    assert_eq!(done.ok(), want);
    assert!(done.stderr.contains(&lost), "{}", done.stderr);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_without_a_size_is_not_taken_for_empty() {
    assert_eq!(Folder::new().coord(&["count", "/proc/version", "/dev/null"]).ok(), "1\n");
}

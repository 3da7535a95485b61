//! Real logrotate, with a writer and runs that go on meanwhile. No run may be refused.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use crate::support::Folder;

const ROTATIONS: usize = 5;

/// Writes numbered rows, and opens the log anew when it has been renamed, as a server does on a signal.
struct Writer {
    file: File,
    rows: u64,
}

/// Rows of 32 bytes never lie across two pages, so that logrotate cannot tear one.
fn row(number: u64) -> String {
    format!("id={number:010} level=information\n")
}

fn open_log(folder: &Folder) -> File {
    File::options().append(true).create(true).open(folder.path().join("logs/app.log")).unwrap()
}

/// The numbers of the rows that the state has. Each must be there once.
#[track_caller]
fn run(folder: &Folder, modes: &str) -> BTreeSet<u64> {
    let done =
        folder.coord(&["run", "-g", "id", "--format", "csv", "--state", "state", "logs", "old"]);
    assert_eq!(done.code, Some(0), "{modes}: {}", done.stderr);
    let row = |line: &str| {
        line.strip_suffix(",1").unwrap_or_else(|| panic!("{modes}: {line}")).parse().unwrap()
    };
    done.stdout.lines().skip(1).map(row).collect()
}

fn rows_on_disk(folder: &Folder) -> BTreeSet<u64> {
    let files =
        ["logs", "old"].into_iter().flat_map(|name| folder.path().join(name).read_dir().unwrap());
    let mut text = String::new();
    for path in files.map(|entry| entry.unwrap().path()) {
        let mut file = File::open(&path).unwrap();
        match path.extension().is_some_and(|own| own == "gz") {
            true => flate2::read::GzDecoder::new(file).read_to_string(&mut text).unwrap(),
            false => file.read_to_string(&mut text).unwrap(),
        };
    }
    text.lines().map(|line| line[3..line.find(' ').unwrap()].parse().unwrap()).collect()
}

fn play(modes: &str) {
    let folder = Folder::new();
    folder.write("old/empty", "");
    // The copy of a line or two may as well be a banner that was written again.
    folder.write("logs/app.log", (0..3).map(row).collect::<String>());
    let (root, directives) = (folder.path().display(), modes.replace(", ", "\n"));
    let (writer, has_ended) =
        (Mutex::new(Writer { file: open_log(&folder), rows: 3 }), AtomicBool::new(false));
    let (mut written, mut counted) = (BTreeSet::new(), run(&folder, modes));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !has_ended.load(SeqCst) {
                let mut writer = writer.lock().unwrap();
                let row = row(writer.rows);
                writer.file.write_all(row.as_bytes()).unwrap();
                writer.rows += 1;
                drop(writer);
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        let _ends_the_writer = Ending(&has_ended);
        for rotation in 0..ROTATIONS {
            // All rotations fall on one day, so each gets its own hour.
            let hour = format!("dateformat -%Y%m%d{rotation:02}");
            folder.write(
                "conf",
                format!("{root}/logs/app.log {{\nrotate 3\n{hour}\n{directives}\n}}\n"),
            );
            let (folder, writer) = (&folder, &writer);
            let rotate = move || {
                // Each rotation falls in another phase of its run.
                std::thread::sleep(Duration::from_millis(15 * rotation as u64));
                let mut logrotate = Command::new("logrotate");
                let output = logrotate
                    .args(["-f", "-s", "status", "conf"])
                    .current_dir(folder.path())
                    .output()
                    .unwrap();
                assert!(
                    output.status.success(),
                    "{modes}: {}",
                    String::from_utf8_lossy(&output.stderr)
                );
                writer.lock().unwrap().file = open_log(folder);
            };
            let rotating = scope.spawn(rotate);
            loop {
                let (is_over, rows) = (rotating.is_finished(), run(folder, modes));
                assert!(rows.is_superset(&counted), "{modes}");
                counted = rows;
                if is_over {
                    break;
                }
            }
            let _held = writer.lock().unwrap();
            written.extend(rows_on_disk(folder));
        }
    });
    // The rows that logrotate has dropped count only if a run saw them.
    written.extend(rows_on_disk(&folder).into_iter().chain(counted));
    assert!(run(&folder, modes) == written, "{modes}");
}

struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

#[test]
#[ignore = "needs logrotate"]
fn no_mode_of_logrotate_leads_to_a_refusal() {
    for modes in [
        "create",
        "create, compress",
        "create, compress, delaycompress",
        "create, dateext",
        "copytruncate, dateext, compress",
        "create, olddir ../old, compress",
        "copytruncate",
        "copytruncate, compress, olddir ../old",
        "copy",
        "copy, compress, delaycompress",
        "renamecopy, create, olddir ../old",
    ] {
        play(modes);
    }
}

//! Many files, folders and globs.

use std::ffi::OsStr;
use std::fs::{File, create_dir};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use super::{SUM, gzip, in_parts, sums, utf16, zstd};
use crate::support::{Folder, readings};

/// Each file adds its own digit to the sum.
fn tree() -> Folder {
    let folder = Folder::new();
    folder.write("d/a.csv", "k,v,w\nx,1,9\n");
    folder.write("d/b.csv.gz", gzip(b"w;k;v\n9;x;10"));
    folder.write("d/empty.csv", "");
    folder.write("d/header.csv.zst", zstd(b"k,v\n"));
    folder.write("d/sub/c.csv", utf16("v\tk\r\n100\tx\r\n"));
    folder.write("d/.hidden.csv", "k,v\nx,1000\n");
    folder.write("d/sub/[d].csv", "k,v\nx,10000\n");
    folder
}

#[test]
fn folders_and_globs_stand_for_their_files() {
    let folder = tree();
    for (inputs, sum) in [
        (&["d"][..], 10111),
        (&["d/**"], 10111),
        (&["d/**/*"], 10111),
        (&["*"], 10111),
        (&["d/*.csv*"], 11),
        (&["**/?.csv"], 101),
        (&["d/s*"], 10100),
        (&["d/.*"], 1000),
        (&["d/sub/[d].csv"], 10000),
        (&["d/a.csv", "d/[ab].*"], 12),
    ] {
        for done in sums(&folder, inputs) {
            assert_eq!(done.ok(), format!("k,v_sum\nx,{sum}\n"), "{inputs:?}");
        }
    }
    assert_eq!(folder.coord(&["count", "d"]).ok(), "8\n");
}

#[test]
fn what_is_passed_over_is_named_even_when_quiet() {
    let folder = tree();
    super::pipes::make_fifo(&folder, "d/fifo");
    let done = folder.coord(&[&SUM[..], &["--quiet", "d"]].concat());
    assert_eq!(done.ok(), "k,v_sum\nx,10111\n");
    assert!(done.stderr.contains("d/.hidden.csv and 1 more file: passed over"), "{}", done.stderr);
}

#[test]
fn links_are_followed_and_any_name_will_do() {
    let folder = tree();
    let other = folder.path().join("e");
    create_dir(&other).unwrap();
    symlink("../d/sub", other.join("link")).unwrap();
    std::fs::write(other.join(OsStr::from_bytes(b"caf\xe9.csv")), "k,v\nx,2\n").unwrap();
    for input in ["e", "e/*"] {
        assert_eq!(folder.coord(&[&SUM[..], &[input]].concat()).ok(), "k,v_sum\nx,10102\n");
    }
    for (target, problem) in [("gone", "No such file"), (".", "a loop of links")] {
        symlink(target, other.join("odd")).unwrap();
        folder.coord(&["count", "e"]).fails(3, &["e/odd", problem]);
        std::fs::remove_file(other.join("odd")).unwrap();
    }
}

#[test]
fn an_argument_that_stands_for_nothing_is_an_error() {
    let folder = tree();
    create_dir(folder.path().join("void")).unwrap();
    for input in ["void", "d/*.tsv", "d/[a"] {
        folder.coord(&["count", "d", input]).fails(3, &[input]);
    }
    folder.coord(&[&SUM[..], &["-o", "d/sub/c.csv", "d"]].concat()).fails(2, &["is an input"]);
    let mut redirected = folder.coord_command(&[&SUM[..], &["-o", "d/a.csv", "-"]].concat());
    redirected.stdin(File::open(folder.path().join("d/a.csv")).unwrap());
    assert_eq!(redirected.output().unwrap().status.code(), Some(2));
}

#[test]
fn small_files_share_ranges_and_the_earliest_error_names_its_own() {
    let (folder, (content, want)) = (Folder::new(), readings(6000, 50));
    for (index, part) in in_parts(&content, 10).into_iter().enumerate() {
        let stored = if index % 3 == 0 { gzip(part.as_bytes()) } else { part.into() };
        folder.write(&format!("d/{index:03}"), stored);
    }
    assert_eq!(folder.coord(&["run", "--local", "2", "--stats-json", "stats", "d"]).ok(), want);
    let workers = folder.json("stats")["workers"].as_array().unwrap().clone();
    let ranges: u64 = workers.iter().map(|worker| worker["ranges"].as_u64().unwrap()).sum();
    assert!((2..10).contains(&ranges), "{ranges}");

    folder.write("d/599", "a;1\na;x\n");
    folder.write("d/301", gzip(b"a;1\n\na;y\n"));
    folder.coord(&["run", "-j", "4", "d"]).fails(1, &["d/301:3: "]);
    for name in ["d/598", "d/290"] {
        folder.write(name, "a;b;c\nd;e;f\n");
    }
    folder.coord(&["run", "d"]).fails(2, &["d/290:1: "]);
}

#[test]
fn an_unfinished_last_line_is_left_out_with_a_warning() {
    let folder = Folder::new();
    for stored in
        [b"k,v\nx,1\nx,2".to_vec(), b"k,v\rx,1\rx,2".to_vec(), utf16("k,v\nx,1\n\u{a05},2")]
    {
        let path = folder.write("log", stored);
        let args = [&SUM[..], &["--quiet", "--allow-growth"]].concat();
        for input in ["log", "-"] {
            let mut command = folder.coord_command(&args);
            let output = command.arg(input).stdin(File::open(&path).unwrap()).output().unwrap();
            let done = crate::support::Done::from(output);
            assert_eq!(done.ok(), "k,v_sum\nx,1\n");
            assert!(done.stderr.contains("left out an unfinished last line"), "{}", done.stderr);
        }
    }
}

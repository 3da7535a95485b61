//! States of version 1 hold texts as their files wrote them. `kept/1-encodings` has some, with what they printed.

use encoding_rs::{WINDOWS_1251, WINDOWS_1252};

use super::bytes;
use crate::support::Folder;

const KEPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/states/kept/1-encodings");
const QUESTION: [&str; 7] = ["run", "-g", "k,v", "-f", "w", "-a", "first,last,distinct"];

fn kept() -> Folder {
    let folder = Folder::new();
    for entry in std::fs::read_dir(KEPT).unwrap().map(Result::unwrap) {
        folder.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    folder
}

#[test]
fn texts_in_any_encoding_print_as_they_did() {
    let folder = kept();
    for name in ["western", "given", "garbled", "log"] {
        let done = folder.coord(&["merge", &format!("{name}.state")]);
        assert_eq!(done.ok(), folder.read(&format!("{name}.out")));
    }
}

#[test]
fn new_rows_join_the_groups_that_have_their_texts() {
    for (state, file, flags, row) in [
        ("western.state", "western.csv", &[][..], WINDOWS_1252.encode("Zürich,1,née\n").0),
        (
            "given.state",
            "cyrillic.csv",
            &["--encoding", "windows-1251"],
            WINDOWS_1251.encode("Москва,1,ещё\n").0,
        ),
    ] {
        let folder = kept();
        folder.write(file, [&bytes(&folder, file), &*row].concat());
        let command = [&QUESTION, flags, &[file]].concat();
        // The second run reads what the first has saved in today's version.
        for _ in 0..2 {
            let resumed = folder.coord(&[&command[..], &["--state", state]].concat());
            assert_eq!(resumed.ok(), folder.coord(&command).ok());
        }
    }
}

#[test]
fn a_log_goes_on_with_its_odd_bytes_escaped() {
    let folder = kept();
    let row = b"{\"k\":\"bot\xff\",\"v\":1,\"w\":\"c\"}\n";
    folder.write("bytes.jsonl", [&bytes(&folder, "bytes.jsonl"), &row[..]].concat());
    let command = [&QUESTION[..], &["bytes.jsonl"]].concat();
    // Its two lines are too few to show that the file, which lay elsewhere, is the same.
    let going_on = ["--state", "log.state", "--counted", "bytes.jsonl:2"];
    let resumed = folder.coord(&[&command[..], &going_on].concat());
    assert!(resumed.ok().contains("bot\\xFF,1,a,c,2\n"), "{}", resumed.stdout);
    assert_eq!(resumed.ok(), folder.coord(&command).ok());
}

#[test]
fn a_state_that_garbled_its_texts_does_not_go_on() {
    let folder = kept();
    let run = |state| folder.coord(&[&QUESTION[..], &["cyrillic.csv", "--state", state]].concat());
    run("garbled.state").fails(2, &["for Windows-1252", "give --state another file"]);
    assert_eq!(run("new.state").ok(), folder.read("given.out"));
}

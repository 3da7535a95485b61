//! The file of a state. `kept/` has some from each version of the format, which must never be written anew.

use brc_proto::saved::VERSION;

use super::{append, sum};
use crate::support::Folder;

const KEPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/states/kept");
/// Their words are old ones, so that a sketch shows any change in how texts are hashed.
const NEW_ROWS: &str = "2026-03-01T10:00:00Z,new,5,word\n\
    2026-03-01T10:00:00Z,a,1e30,a word that is longer than thirty-two bytes in all\n";

pub fn folder_of(version: u32) -> Folder {
    let folder = Folder::new();
    for entry in std::fs::read_dir(format!("{KEPT}/{version}")).unwrap().map(Result::unwrap) {
        folder.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    folder
}

fn is_kept(version: u32) -> bool {
    std::path::Path::new(&format!("{KEPT}/{version}")).exists()
}

/// Run it once for each new version, when its format has settled.
#[test]
#[ignore = "writes to the source tree"]
fn keep_states_of_this_version() {
    assert!(!is_kept(VERSION), "kept states are never written anew");
    let folder = folder_of(VERSION - 1);
    for line in folder.read("commands").lines() {
        let (name, command) = line.split_once('\t').unwrap();
        let command: Vec<_> = command.split('\t').collect();
        let run = |flags: &[&str]| folder.coord(&[&command, flags].concat()).ok().to_owned();
        folder.write(&format!("{name}.out"), run(&[]));
        run(&["--save", &format!("{name}.state")]);
        for index in 0..3 {
            run(&["--shard", &format!("{index}/3"), "--save", &format!("{name}.{index}.shard")]);
        }
        for index in 0..2 {
            let (shards, part) = (format!("{name}.*.shard"), format!("{name}.{index}.part"));
            folder
                .coord(&["merge", &shards, "--part", &format!("{index}/2"), "--save", &part])
                .ok();
        }
    }
    let kept = std::path::PathBuf::from(format!("{KEPT}/{VERSION}"));
    std::fs::create_dir(&kept).unwrap();
    for entry in folder.path().read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), kept.join(entry.file_name())).unwrap();
    }
}

/// Each line of `commands` has the name of a state, and the arguments that made it, with tabs between.
#[test]
fn states_of_every_version_open_merge_and_go_on() {
    // The version that is not released yet may lack its states.
    for version in (1..=VERSION).filter(|&version| version < VERSION || is_kept(version)) {
        let folder = folder_of(version);
        for line in folder.read("commands").lines() {
            let (name, command) = line.split_once('\t').unwrap();
            let (command, state) =
                (command.split('\t').collect::<Vec<_>>(), format!("{name}.state"));
            let want = folder.read(&format!("{name}.out"));
            assert_eq!(folder.coord(&["merge", &state]).ok(), want);
            assert_eq!(folder.coord(&["merge", &format!("{name}.*.shard")]).ok(), want);
            // Version 1 had no parts.
            if version > 1 {
                assert_eq!(folder.coord(&["merge", &format!("{name}.*.part")]).ok(), want);
            }

            let rows = folder.read("rows.csv");
            append(&folder, "rows.csv", NEW_ROWS);
            let resumed = folder
                .coord(&[&command[..], &["--state", &state, "--stats-json", "stats"]].concat());
            assert_eq!(resumed.ok(), folder.coord(&command).ok());
            assert_eq!(folder.json("stats")["rows"], 2);
            folder.write("rows.csv", rows);
        }
    }
}

#[test]
fn a_newer_version_asks_for_an_upgrade() {
    let folder = folder_of(1);
    let mut state = super::bytes(&folder, "flags.state");
    state[12] = 200;
    folder.write("state", &state);
    folder.coord(&["merge", "state"]).fails(3, &["version 200", "upgrade"]);
    sum(&folder, &["--state", "state", "rows.csv"]).fails(3, &["version 200"]);
    assert_eq!(super::bytes(&folder, "state"), state);
}

#[test]
fn damage_anywhere_is_found() {
    let folder = folder_of(1);
    let whole = super::bytes(&folder, "flags.state");
    for place in (0..whole.len()).step_by(whole.len() / 30).chain([whole.len() - 1]) {
        let mut flipped = whole.clone();
        flipped[place] ^= 4;
        for damaged in [&flipped[..], &whole[..place], &[&whole[..], &whole[place..]].concat()] {
            folder.write("hurt", damaged);
            folder.coord(&["merge", "hurt"]).fails(3, &["hurt: "]);
        }
    }
}

//! Saved states: every row counts once, or the command is refused.

mod encodings;
mod format;
mod histories;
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

//! A cell has one value in every question, be that put with flags or in SQL. Where it has none, the run is refused.

mod dialect;
mod json;
mod order;
mod states;
mod twins;
mod values;

use crate::support::{Done, Folder};

/// Runs a whole command, whose last argument is then a file with this content.
fn ask(content: &str, args: &[&str]) -> Done {
    let folder = Folder::new();
    folder.write("in.txt", content);
    folder.coord(&[args, &["in.txt"]].concat())
}

/// The rows under the header.
#[track_caller]
fn rows(done: &Done) -> &str {
    done.ok().split_once('\n').unwrap().1.trim_end_matches('\n')
}

#[track_caller]
fn gives(content: &str, args: &[&str], want: &str) {
    assert_eq!(rows(&ask(content, args)), want, "{args:?}");
}

#[track_caller]
fn selects(content: &str, statement: &str, want: &str) {
    gives(content, &["sql", statement], want);
}

/// More rows than a sample has.
fn many(row: &str) -> String {
    row.repeat(5000)
}

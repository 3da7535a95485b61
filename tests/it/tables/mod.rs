//! Delimited files as people have them, and the tables that are printed from them.

mod asides;
mod bad_rows;
mod dialects;
mod doubts;
mod guesses;
mod keys;
mod limits;
mod meaning;
mod output;
mod random;
mod saved;
mod spellings;
mod times;
mod totals;
mod values;

use crate::support::run_split;

/// The sum of `v` for each `k`.
const SUM: &str = "-g k -f v -a sum";

fn words(args: &str) -> Vec<&str> {
    args.split_whitespace().collect()
}

#[track_caller]
fn prints(content: impl AsRef<[u8]>, args: &str, want: &str) {
    crate::support::prints(content, &words(args), want);
}

#[track_caller]
fn refuses(content: impl AsRef<[u8]>, args: &str, code: i32, needles: &[&str]) {
    crate::support::refuses(content, &words(args), code, needles);
}

/// Like [`prints`], and standard error has `note` exactly once.
#[track_caller]
fn notes(content: impl AsRef<[u8]>, args: &str, want: &str, note: &str) {
    for done in run_split(content, &words(args)) {
        assert_eq!(done.ok(), format!("{want}\n"));
        assert_eq!(done.stderr.matches(note).count(), 1, "{note:?} in {}", done.stderr);
    }
}

/// Like [`prints`], and nothing is said.
#[track_caller]
fn is_silent(content: impl AsRef<[u8]>, args: &str, want: &str) {
    for done in run_split(content, &words(args)) {
        assert_eq!((done.ok(), done.stderr.as_str()), (&*format!("{want}\n"), ""));
    }
}

/// Like [`notes`], for what `--quiet` does not hide.
#[track_caller]
fn warns(content: impl AsRef<[u8]>, args: &str, want: &str, warning: &str) {
    notes(content, &format!("--quiet {args}"), want, warning);
}

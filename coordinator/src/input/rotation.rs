//! What the name of a file says of its rotation: `app.log.2.gz` is an older, packed part of `app.log`.
//!
//! A name alone never makes a text count as read. It only says which files are worth comparing, and which of
//! several files with the same text is the one that a log went to.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use brc_source::listing::unpacked_name;

/// The longest rotation number, as in `app.log.9999`. A longer one is a date, or a time in seconds.
const MOST_DIGITS_OF_A_NUMBER: usize = 4;
/// The shortest date, as in `app.log-260131`.
const FEWEST_DIGITS_OF_A_DATE: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Age {
    /// `app.log`, and the `app.log.tmp` that logrotate's `renamecopy` makes of it.
    Live,
    /// `app.log.2`, `app.2.log` or `app.log.old`.
    Number(u32),
    /// `app.log-20260131` or `app.2026-01-31.log`.
    Date(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogName {
    pub folder: PathBuf,
    /// The name of the live log: `app.log`, in all of the examples here.
    pub stem: Vec<u8>,
    pub age: Age,
    pub is_packed: bool,
}

impl LogName {
    pub fn of(path: &Path) -> Self {
        let unpacked = unpacked_name(path);
        let name = unpacked.as_deref().unwrap_or(path).file_name().unwrap_or_default().as_bytes();
        let (stem, age) = split_age(name);
        let folder = path.parent().unwrap_or(path).into();
        Self { folder, stem, age, is_packed: unpacked.is_some() }
    }

    pub fn is_rotated(&self) -> bool {
        self.age != Age::Live
    }

    /// Whether they differ at most in their packing, as `app.log.1` and `app.log.1.gz` do.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        (&self.stem, &self.age, &self.folder) == (&other.stem, &other.age, &other.folder)
    }

    /// Whether rotating, packing or unpacking could give this name to a text that had the `earlier` one.
    ///
    /// A text only grows older, and keeps its date. It may move to another folder when it is rotated.
    pub fn may_follow(&self, earlier: &Self) -> bool {
        let is_older = match (&earlier.age, &self.age) {
            (Age::Live, Age::Number(_) | Age::Date(_)) => true,
            (Age::Number(was), Age::Number(is)) => was < is,
            (_, Age::Live) | (Age::Number(_) | Age::Date(_), _) => false,
        };
        let is_repacked = self.is_twin_of(earlier) && self.is_packed != earlier.is_packed;
        is_repacked || (is_older && self.stem == earlier.stem)
    }
}

fn split_age(name: &[u8]) -> (Vec<u8>, Age) {
    if let Some(stem) = name.strip_suffix(b".tmp") {
        return (stem.into(), Age::Live);
    } else if let Some(stem) = name.strip_suffix(b".old") {
        let (stem, age) = age_at_end(stem).unwrap_or((stem, Age::Number(1)));
        return (stem.into(), age);
    } else if let Some((stem, age)) = age_at_end(name) {
        return (stem.into(), age);
    }
    let (before, extension) = name.split_at(memchr::memrchr(b'.', name).unwrap_or(0));
    match age_at_end(before) {
        // With `addextension`, logrotate makes `app.log.1.txt` of `app.log`.
        Some((stem, age)) if stem.ends_with(b".log") => (stem.into(), age),
        Some((stem, age)) => ([stem, extension].concat(), age),
        None => (name.into(), Age::Live),
    }
}

fn age_at_end(name: &[u8]) -> Option<(&[u8], Age)> {
    let is_of_date = |byte: &&u8| byte.is_ascii_digit() || b"-_.:T".contains(byte);
    let (stem, suffix) =
        name.split_at(name.len() - name.iter().rev().take_while(is_of_date).count());
    // In `web1-20260131`, the first digit belongs to the stem.
    let joined =
        if stem.is_empty() { 0 } else { suffix.iter().position(|byte| b"-_.".contains(byte))? };
    let (stem, suffix) = name.split_at(stem.len() + joined);
    let digits = suffix.iter().filter(|byte| byte.is_ascii_digit()).count();
    if digits >= FEWEST_DIGITS_OF_A_DATE {
        return Some((stem, Age::Date(suffix.into())));
    }
    let number = suffix.strip_prefix(b".").filter(|own| own.len() <= MOST_DIGITS_OF_A_NUMBER)?;
    Some((stem, Age::Number(str::from_utf8(number).ok()?.parse().ok()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn follows(later: &str, earlier: &str) -> bool {
        LogName::of(later.as_ref()).may_follow(&LogName::of(earlier.as_ref()))
    }

    #[test]
    fn a_text_only_grows_older() {
        for (earlier, later) in [
            ("a/app.log", "a/app.log.1"),
            ("a/app.log", "a/app.log.gz"),
            ("a/app.log.gz", "a/app.log"),
            ("a/app.log.tmp", "old/app.log.1"),
            ("a/app.log.1", "a/app.log.2.gz"),
            ("a/app.log", "a/app.1.log"),
            ("a/app.log", "a/app.log.1.txt"),
            ("a/app.log.1.old", "a/app.log.2.old.gz"),
            ("a/0.log", "a/0.log.20260131-101500.gz"),
            ("a/web1.log", "a/web1-2026-01-31T10:00.log"),
            ("a/app.log-20260131", "a/app.log-20260131.zst"),
        ] {
            assert!(follows(later, earlier), "{later} follows {earlier}");
        }
        for (earlier, later) in [
            ("a/app.log.1", "a/app.log"),
            ("a/app.log.2.gz", "a/app.log.1.gz"),
            ("a/app.log", "b/app.log"),
            ("a/app.log.1", "b/app.log.1.gz"),
            ("a/part.csv", "a/part-1.csv"),
            ("a/10.0.0.1.log", "a/10.0.0.2.log"),
            ("a/2026-01-30.csv", "a/2026-01-31.csv"),
        ] {
            assert!(!follows(later, earlier), "{later} does not follow {earlier}");
        }
    }
}

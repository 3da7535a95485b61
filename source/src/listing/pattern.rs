//! Which files a folder, a prefix or a glob stands for.

use glob::{MatchOptions, Pattern, PatternError};

pub const WILDCARDS: [char; 3] = ['*', '?', '['];

/// The parts of a path from its first wildcard on. What lies beneath a match is matched too.
#[derive(Default)]
pub struct Glob(Vec<Part>);

enum Part {
    Name(Pattern),
    /// `**`
    AnyFolders,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// For a folder: something beneath it may be wanted.
    Wanted,
    /// It would be wanted, but for a name that starts with a dot.
    Hidden,
    Unwanted,
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(WILDCARDS)
}

/// Splits before the first part that has a wildcard.
pub fn split(text: &str) -> (&str, &str) {
    let plain = text.split_inclusive('/').take_while(|part| !has_wildcard(part));
    text.split_at(plain.map(str::len).sum())
}

impl Glob {
    pub fn new(text: &str) -> Result<Self, PatternError> {
        let part = |text| match text {
            "**" => Ok(Part::AnyFolders),
            _ => Pattern::new(text).map(Part::Name),
        };
        text.split('/')
            .filter(|part| !part.is_empty())
            .map(part)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn judge(&self, path: &str, is_folder: bool) -> Verdict {
        let names: Vec<&str> = path.split('/').collect();
        let matches = |sees_hidden| matches(&self.0, &names, is_folder, sees_hidden);
        match (matches(false), matches(true)) {
            (true, _) => Verdict::Wanted,
            (_, true) => Verdict::Hidden,
            _ => Verdict::Unwanted,
        }
    }
}

fn matches(parts: &[Part], names: &[&str], is_folder: bool, sees_hidden: bool) -> bool {
    let is_seen = |name: &&str| sees_hidden || !name.starts_with('.');
    let rest = |parts, names| matches(parts, names, is_folder, sees_hidden);
    match (parts, names) {
        ([], _) => names.iter().all(is_seen),
        (_, []) => is_folder,
        ([Part::AnyFolders, after @ ..], [name, beneath @ ..]) => {
            rest(after, names) || (is_seen(name) && rest(parts, beneath))
        }
        ([Part::Name(pattern), after @ ..], [name, beneath @ ..]) => {
            let options =
                MatchOptions { require_literal_leading_dot: !sees_hidden, ..MatchOptions::new() };
            pattern.matches_with(name, options) && rest(after, beneath)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    #[test]
    fn globs_match_as_in_a_shell_and_take_folders_whole() {
        for (glob, path, verdict) in [
            ("", "a/b.csv", Wanted),
            ("", "a/.b.crc", Hidden),
            ("*.csv", "a.csv", Wanted),
            ("*.csv", "a/b.csv", Unwanted),
            ("*.csv", ".a.csv", Hidden),
            (".*.csv", ".a.csv", Wanted),
            ("y=202[34]", "y=2023/a/b", Wanted),
            ("*/b", "a", Unwanted),
            ("**/*.csv", "a.csv", Wanted),
            ("**/*.csv", "a/b/c.csv", Wanted),
            ("**/*.csv", ".git/c.csv", Hidden),
            ("**", "a", Wanted),
        ] {
            assert_eq!(Glob::new(glob).unwrap().judge(path, false), verdict, "{glob} {path}");
        }
        assert_eq!(Glob::new("a*/b").unwrap().judge("ab", true), Wanted);
        assert_eq!(Glob::new("a*/b").unwrap().judge("b", true), Unwanted);
        assert_eq!(split("/data/2024-*/a.csv"), ("/data/", "2024-*/a.csv"));
    }
}

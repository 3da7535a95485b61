//! What Spark, Hadoop and Databricks leave in a folder beside its data.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};

use brc_common::{Error, Omission, Result};

use super::{Entry, Lister, Listing, pattern};

/// A job's own records, which hold no rows.
const MARKERS: [&str; 7] = [
    "_SUCCESS",
    "_FAILURE",
    "_metadata",
    "_common_metadata",
    "_spark_metadata",
    "_delta_log",
    "_logs",
];
/// Databricks writes `_started_7` before the files of its transaction 7, and `_committed_7` after them.
const STARTED: &str = "_started_";
const COMMITTED: &str = "_committed_";
/// Far more than the names of a transaction's files take.
const MOST_COMMIT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Leftover {
    Marker,
    /// It may hold rows, which a job has yet to finish or to move into place.
    Unfinished,
}

impl Leftover {
    /// By the name of a file or a folder, whatever lies beside it.
    fn known_by(name: &OsStr) -> Option<Self> {
        let name = name.to_str()?;
        let is_marker = MARKERS.contains(&name)
            || [STARTED, COMMITTED].iter().any(|start| name.starts_with(start))
            || name.ends_with("_$folder$");
        if is_marker {
            Some(Self::Marker)
        } else {
            (name == "_temporary" || name.ends_with("._COPYING_")).then_some(Self::Unfinished)
        }
    }
}

/// Spark passes over every such name. brc does so only in Spark's folders, as `_2024.csv` is data elsewhere.
fn is_private(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b"_") && !name.contains(&b'=')
}

/// The components of `path` that may mark a leftover: those from the first wildcard of `argument` on, or else from its
/// last component. For the argument `data/out` and the path `data/out/_logs/a`, they are `out`, `_logs` and `a`.
fn names_within<'a>(argument: &Path, path: &'a Path) -> impl Iterator<Item = &'a OsStr> + use<'a> {
    let has_wildcard = |name: &OsStr| name.to_str().is_some_and(pattern::has_wildcard);
    let settled = argument.iter().position(has_wildcard);
    path.iter().skip(settled.unwrap_or(argument.iter().count().saturating_sub(1)))
}

/// Whether an argument spells a leftover, as `out/_temporary` and `'out/_*'` do.
fn asks_for_leftovers(argument: &Path) -> bool {
    let is_glob =
        |name: &OsStr| is_private(name) && name.to_str().is_some_and(pattern::has_wildcard);
    names_within(argument, argument).any(|name| Leftover::known_by(name).is_some() || is_glob(name))
}

impl Listing {
    /// Leftovers are read only if every argument asks for them, since a shell's `out/*` names them too.
    pub(super) fn drop_leftovers(&mut self, arguments: &[PathBuf], lister: Lister) -> Result<()> {
        if arguments.iter().all(|argument| asks_for_leftovers(argument)) {
            return Ok(());
        }
        let is_of_spark = |name: &OsStr| {
            name.as_encoded_bytes().starts_with(b"part-") || Leftover::known_by(name).is_some()
        };
        let names = |entry| names_of(arguments, entry);
        let of_spark: HashSet<usize> = self
            .entries
            .iter()
            .filter(|entry| names(entry).any(is_of_spark))
            .map(|entry| entry.argument)
            .collect();
        if of_spark.is_empty() {
            return Ok(());
        }
        let transactions = Transactions::among(&self.entries, lister)?;
        let mut markers = Vec::new();
        for entry in std::mem::take(&mut self.entries) {
            let argument = &arguments[entry.argument];
            let is_hidden_from_spark = of_spark.contains(&entry.argument)
                && !asks_for_leftovers(argument)
                && names_of(arguments, &entry)
                    .any(|name| is_private(name) && argument.file_name() != Some(name));
            let leftover = names_of(arguments, &entry).find_map(Leftover::known_by);
            match leftover {
                Some(Leftover::Marker) => markers.push(entry),
                None if !is_hidden_from_spark && transactions.keep(&entry.name) => {
                    self.entries.push(entry)
                }
                Some(Leftover::Unfinished) | None => self.pass_over(entry.name, Omission::Leftover),
            }
        }
        // A job that has finished with no rows leaves only its empty marker, which reads as no rows.
        if self.entries.is_empty() {
            self.entries
                .extend(markers.into_iter().filter(|entry| entry.name.ends_with("_SUCCESS")));
        }
        Ok(())
    }
}

fn names_of<'a>(
    arguments: &[PathBuf],
    entry: &'a Entry,
) -> impl Iterator<Item = &'a OsStr> + use<'a> {
    names_within(&arguments[entry.argument], &entry.name)
}

/// What Databricks' markers say of the files beside them, which stay on the disk until a vacuum.
#[derive(Default)]
struct Transactions {
    /// Each one that was started and never committed, with its folder. Its files have `-tid-ID-` in their names.
    open: Vec<(PathBuf, String)>,
    /// The files that a later transaction has overwritten.
    removed: HashSet<PathBuf>,
}

impl Transactions {
    fn among(entries: &[Entry], lister: Lister) -> Result<Self> {
        let (mut found, mut committed) = (Self::default(), HashSet::new());
        for entry in entries {
            let (Some(folder), Some(name)) =
                (entry.name.parent(), entry.name.file_name().and_then(OsStr::to_str))
            else {
                continue;
            };
            if let Some(id) = name.strip_prefix(STARTED) {
                found.open.push((folder.into(), format!("-tid-{id}-")));
            } else if let Some(id) = name.strip_prefix(COMMITTED) {
                committed.insert((folder.to_owned(), format!("-tid-{id}-")));
                let mut text = Vec::new();
                entry
                    .text(lister)
                    .and_then(|own| own.take(MOST_COMMIT_BYTES).read_to_end(&mut text))
                    .map_err(|error| Error::io(&entry.name, error))?;
                let commit: serde_json::Value = serde_json::from_slice(&text).unwrap_or_default();
                let removed = commit["removed"].as_array().into_iter().flatten();
                found.removed.extend(removed.filter_map(|name| Some(folder.join(name.as_str()?))));
            }
        }
        found.open.retain(|started| !committed.contains(started));
        Ok(found)
    }

    fn keep(&self, file: &Path) -> bool {
        let name = file.file_name().and_then(OsStr::to_str).unwrap_or_default();
        let is_its =
            |(folder, id): &(PathBuf, String)| name.contains(id) && file.parent() == Some(folder);
        !self.open.iter().any(is_its) && !self.removed.contains(file)
    }
}

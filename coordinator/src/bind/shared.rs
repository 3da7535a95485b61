//! A finding that several files share. It names the first of them in the input, whichever was sniffed first.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use brc_common::{Error, Files, Problem};

/// A file's index in the input, and its name.
pub type File<'a> = (usize, &'a Path);

/// Something that some files have in common, as the first of them has it.
pub struct Shared<T> {
    pub index: usize,
    pub name: PathBuf,
    count: u64,
    pub value: T,
}

impl<T> Shared<T> {
    pub fn join(known: Option<Self>, (index, name): File, value: T) -> Self {
        let count = known.as_ref().map_or(0, |known| known.count) + 1;
        match known {
            Some(known) if known.index < index => Self { count, ..known },
            _ => Self { index, name: name.into(), count, value },
        }
    }

    /// Joins a file to those that `all` has under a key.
    pub fn enter<K: Ord>(all: &mut BTreeMap<K, Self>, key: K, file: File, value: T) {
        let shared = Self::join(all.remove(&key), file, value);
        all.insert(key, shared);
    }

    pub fn files(&self) -> Files {
        Files { first: self.name.clone(), count: self.count }
    }

    pub fn error(&self, problem: Problem) -> Error {
        Error::in_file(&self.name, problem)
    }
}

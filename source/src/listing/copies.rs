//! Keeps rows from being counted twice, where a folder has them under two names.

use std::collections::{HashMap, HashSet};
use std::io::BufRead;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use brc_common::{Cause, Error, Omission, Result};

use super::{Entry, Kind, Lister, Listing};

/// What packing adds to a file's name.
const SUFFIXES: [&str; 8] = ["gz", "gzip", "bgz", "zst", "zstd", "xz", "bz2", "zip"];

/// `a.csv` for `a.csv.gz`.
pub fn unpacked_name(name: &Path) -> Option<PathBuf> {
    let suffix = name.extension()?;
    SUFFIXES.iter().any(|known| suffix.eq_ignore_ascii_case(known)).then(|| name.with_extension(""))
}

/// Where unpacking an entry would put its text, and whether its name shows that it was packed from there.
///
/// `a.csv.gz` was packed from `a.csv`. The member `a.csv` of `all.zip` would be unpacked to `a.csv` or
/// to `all/a.csv`, but other zip files may have other members of that name.
///
/// `within` has the zip file that it is a member of, and its name there.
pub fn origins(name: &Path, within: Option<(&Path, &Path)>) -> Vec<(PathBuf, bool)> {
    let mut origins = Vec::from_iter(unpacked_name(name).map(|name| (name, true)));
    if let Some((zip, member)) = within {
        let (beside, stem) = (zip.with_file_name(member), zip.with_extension(""));
        let is_named_after_it = beside == stem;
        origins.extend([(beside, is_named_after_it), (stem.join(member), false)]);
    }
    origins
}

impl Listing {
    /// Reads `a.csv.gz` only if no `a.csv` is read, or `a.csv.zst` before it.
    ///
    /// Their texts are compared. If they differ, one may be stale or unfinished, or the two may have
    /// nothing in common. That is refused, unless an argument of its own has named each.
    pub(super) fn drop_packed_copies(&mut self, lister: Lister) -> Result<()> {
        let stored = || {
            self.entries.iter().enumerate().filter(|(_, entry)| !matches!(entry.kind, Kind::Stream))
        };
        let packed: Vec<_> = stored()
            .map(|(index, Entry { name, within, .. })| {
                let within = within.as_ref().map(|(zip, member)| (&**zip, member.name.as_ref()));
                (index, origins(name, within))
            })
            .filter(|(_, origins)| !origins.is_empty())
            .collect();
        if packed.is_empty() {
            return Ok(());
        }
        let mut holders: HashMap<&Path, usize> =
            stored().map(|(index, entry)| (&*entry.name, index)).collect();
        let mut copies = HashSet::new();
        for (index, origins) in &packed {
            let entry = &self.entries[*index];
            for (origin, was_packed_from_it) in origins {
                let Some(other) = holders.get(&**origin).map(|&other| &self.entries[other]) else {
                    holders.extend(was_packed_from_it.then_some((&**origin, *index)));
                    continue;
                };
                // Two arguments may give one file, which is then read twice, as by `cat`.
                if other.name == entry.name {
                    continue;
                } else if have_the_same_text(entry, other, lister)? {
                    copies.insert(*index);
                    break;
                } else if *was_packed_from_it && other.argument == entry.argument {
                    let other = other.name.to_string_lossy().into();
                    return Err(Error::io(&entry.name, Cause::StoredTwice(other)));
                }
            }
        }
        self.drop_copies(0, |index, _| copies.contains(&index));
        Ok(())
    }

    /// Of the entries from `first` on, which one folder has given, passes over those that it has reached
    /// through one of `links` and also by their own names, as it does with `latest.csv -> 2026.csv`.
    pub(super) fn drop_linked_copies(&mut self, first: usize, links: &HashSet<PathBuf>) {
        if links.is_empty() {
            return;
        }
        let is_linked = |entry: &Entry| entry.name.ancestors().any(|name| links.contains(name));
        let unlinked = self.entries[first..].iter().filter(|entry| !is_linked(entry));
        let targets: HashSet<PathBuf> =
            unlinked.filter_map(|entry| entry.name.canonicalize().ok()).collect();
        self.drop_copies(first, |_, entry| {
            is_linked(entry)
                && entry.name.canonicalize().is_ok_and(|target| targets.contains(&target))
        });
    }

    fn drop_copies(&mut self, first: usize, is_copy: impl Fn(usize, &Entry) -> bool) {
        for (index, entry) in (first..).zip(self.entries.split_off(first)) {
            if is_copy(index, &entry) {
                self.pass_over(entry.name, Omission::Copy);
            } else {
                self.entries.push(entry);
            }
        }
    }
}

fn have_the_same_text(one: &Entry, other: &Entry, lister: Lister) -> Result<bool> {
    const BUFFER_BYTES: usize = 256 << 10;
    let fail = |entry: &Entry, error| Error::io(&entry.name, error);
    let buffered = |text| BufReader::with_capacity(BUFFER_BYTES, text);
    let mut ours = buffered(one.text(lister).map_err(|error| fail(one, error))?);
    let mut theirs = buffered(other.text(lister).map_err(|error| fail(other, error))?);
    loop {
        let our_part = ours.fill_buf().map_err(|error| fail(one, error))?;
        let their_part = theirs.fill_buf().map_err(|error| fail(other, error))?;
        let length = our_part.len().min(their_part.len());
        if length == 0 || our_part[..length] != their_part[..length] {
            return Ok(our_part.is_empty() && their_part.is_empty());
        }
        ours.consume(length);
        theirs.consume(length);
    }
}

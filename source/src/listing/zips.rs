//! A zip file stands for its members, as a folder does for its files.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use brc_common::{Error, Omission, Result};

use super::pattern::{Glob, Verdict};
use super::{Entry, Kind, Lister, Listing, check_room};
use crate::decode::zipped;
use crate::file::InputFile;
use crate::s3::Client;
use crate::segment::Object;

/// With up to this many inputs, every file is checked for zip content. With more, only those named `.zip` are.
const FILES_TO_LOOK_INTO: usize = 16;

impl Listing {
    pub(super) fn open_zips(
        &mut self,
        lister @ Lister { s3, memory_limit, .. }: Lister,
    ) -> Result<()> {
        let are_few = self.entries.len() <= FILES_TO_LOOK_INTO;
        for entry in std::mem::take(&mut self.entries) {
            let is_named = entry
                .name
                .extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
            let members = match &entry.kind {
                Kind::File if is_named => members_of_file(&entry, lister),
                // Whatever else is wrong with it shows when it is opened.
                Kind::File if are_few => Ok(members_of_file(&entry, lister).unwrap_or_default()),
                Kind::Object(object) if is_named => {
                    members(BufReader::new(Remote { s3, object, at: 0 }), memory_limit)
                }
                _ => Ok(None),
            };
            let Some(members) = members.map_err(|error| Error::io(&entry.name, error))? else {
                self.entries.push(entry);
                continue;
            };
            check_room((self.entries.len() + members.len()) as u64, memory_limit)
                .map_err(|error| Error::io(&entry.name, error))?;
            for member in members {
                let name = entry.name.join(&member.name);
                match Glob::default().judge(&member.name, false) {
                    Verdict::Wanted => self.entries.push(Entry {
                        name,
                        kind: entry.kind.clone(),
                        within: Some((entry.name.clone(), member)),
                        spool: None,
                        argument: entry.argument,
                    }),
                    _ => self.pass_over(name, Omission::Hidden),
                }
            }
        }
        Ok(())
    }
}

fn members_of_file(
    entry: &Entry,
    Lister { huge_pages, memory_limit, root, .. }: Lister,
) -> io::Result<Option<Vec<zipped::Member>>> {
    let input = InputFile::new(crate::root::open_input(root, &entry.name)?, huge_pages)?;
    let magic = input.probe(0, input.stamp.size.min(4) as usize)?;
    if zipped::is_zip(&magic) {
        members(BufReader::new(&input.file), memory_limit)
    } else {
        Ok(None)
    }
}

/// Lists the members. The `zip` crate loads the whole directory first, so check its size against the limit.
fn members(
    mut file: impl Read + Seek,
    memory_limit: u64,
) -> io::Result<Option<Vec<zipped::Member>>> {
    check_room(zipped::announced_members(&mut file)?, memory_limit)?;
    zipped::members(file)
}

struct Remote<'a> {
    s3: &'a Client,
    object: &'a Object,
    at: u64,
}

impl Read for Remote<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.object.size.saturating_sub(self.at).min(buffer.len() as u64) as usize;
        buffer[..length].copy_from_slice(&self.s3.probe(self.object, self.at, length)?);
        self.at += length as u64;
        Ok(length)
    }
}

impl Seek for Remote<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(step) => self.object.size.checked_add_signed(step),
            SeekFrom::Current(step) => self.at.checked_add_signed(step),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}

//! The members of a zip file.

use std::io::{self, Read, Seek};
use std::ops::Range;

use brc_common::Cause;
use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::Reader;
use super::errors::{Archive, explain};

/// Files that mark a document or a program, which is no folder of tables.
const MARKS: [&str; 3] = ["[Content_Types].xml", "mimetype", "META-INF/MANIFEST.MF"];
/// The most that may follow the bytes of a member.
const DESCRIPTOR_BYTES: u64 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Zipped {
    pub is_deflated: bool,
    /// Of its content.
    pub checksum: u32,
    pub size: u64,
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Member {
    pub name: String,
    /// In the zip file.
    pub bytes: Range<u64>,
    pub zipped: Zipped,
}

pub fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

/// How many members the end of a zip file says that it has, if that is more than 65,535. Otherwise 0.
pub fn announced_members(file: &mut (impl Read + Seek)) -> io::Result<u64> {
    const END_BYTES: u64 = 66 << 10;
    let (size, mut end) = (file.seek(io::SeekFrom::End(0))?, Vec::new());
    file.seek(io::SeekFrom::Start(size.saturating_sub(END_BYTES)))?;
    file.take(END_BYTES).read_to_end(&mut end)?;
    // The record of Zip64 has the count 32 bytes after its signature.
    let record = end.windows(40).rev().find(|record| record.starts_with(b"PK\x06\x06"));
    Ok(record
        .and_then(<[u8]>::last_chunk)
        .map_or(0, |&count| u64::from_le_bytes(count).min(size / 46)))
}

/// The files in a zip, sorted by name. `None` if the zip is a document or a program, such as `.xlsx` or `.jar`.
pub fn members(file: impl Read + Seek) -> io::Result<Option<Vec<Member>>> {
    let damage = |error| explain("zip", io::Error::other(error));
    let (mut archive, mut members) = (ZipArchive::new(file).map_err(damage)?, Vec::new());
    let mut spans = vec![0..0, archive.central_directory_start()..u64::MAX];
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(damage)?;
        let name = plain_path(&entry.name().map_err(damage)?);
        let is_deflated = entry.compression() == CompressionMethod::DEFLATE;
        let start = entry
            .data_start()
            .ok_or_else(|| explain("zip", io::ErrorKind::UnexpectedEof.into()))?;
        let end = start.saturating_add(entry.compressed_size());
        spans.push(entry.header_start()..end);
        if MARKS.contains(&name.as_str()) {
            return Ok(None);
        } else if entry.is_dir() || name.starts_with("__MACOSX/") {
            continue;
        } else if entry.encrypted()
            || !(is_deflated || entry.compression() == CompressionMethod::STORE)
        {
            return Err(Cause::UnreadableMember(name).into());
        }
        let zipped = Zipped { is_deflated, checksum: entry.crc32(), size: entry.size() };
        members.push(Member { name, bytes: start..end, zipped });
    }
    // The `zip` crate lists one member of each name, and reads only the last central directory. A gap between the
    // members that it lists shows that some were missed.
    spans.sort_by_key(|span| (span.start, span.end));
    if spans.windows(2).any(|pair| pair[1].start.abs_diff(pair[0].end) > DESCRIPTOR_BYTES) {
        return Err(explain("zip", Cause::UnlistedMembers.into()));
    }
    members.sort_by(|a, b| a.name.split('/').cmp(b.name.split('/')));
    if members.windows(2).any(|pair| pair[0].name == pair[1].name) {
        return Err(explain("zip", Cause::UnlistedMembers.into()));
    }
    Ok(Some(members))
}

/// A member's name with slashes between its parts, and none of the `.` that `zip -r a.zip .` may write.
fn plain_path(name: &str) -> String {
    let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    parts.collect::<Vec<_>>().join("/")
}

impl Zipped {
    pub fn unpack(self, stored: Reader) -> Reader {
        let content = if self.is_deflated { Box::new(DeflateDecoder::new(stored)) } else { stored };
        Box::new(Archive("zip", Checked { content: CrcReader::new(content), read: 0, want: self }))
    }
}

struct Checked<'a> {
    content: CrcReader<Reader<'a>>,
    read: u64,
    want: Zipped,
}

impl Read for Checked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.content.read(buffer)?;
        self.read += length as u64;
        let is_whole =
            (self.content.crc().sum(), self.read) == (self.want.checksum, self.want.size);
        if length == 0 && !buffer.is_empty() && !is_whole {
            Err(Cause::WrongChecksum.into())
        } else {
            Ok(length)
        }
    }
}

//! Reads the unpacked text of a file, to compare it with what a state has counted.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use brc_common::{Cause, Result};
use brc_source::decode::Decoding;
use brc_source::listing::Kind;
use serde::{Deserialize, Serialize};

use crate::disk::{Disk, explain};
use crate::listed::{Listed, file_id, identity_of};

/// It stays in a core's cache while its checksum is taken.
const BUFFER_BYTES: u64 = 256 << 10;
const FIRST_REQUEST_BYTES: u64 = 64 << 10;

/// A file or an object, and how its bytes become text.
#[derive(Serialize, Deserialize)]
pub struct TextFile {
    listed: Listed,
    decoding: Decoding,
}

/// The text of one file, from some offset on.
pub struct OpenText<'a> {
    text: BufReader<Box<dyn Read + 'a>>,
    name: &'a Path,
}

impl TextFile {
    /// `decoding` is that of the run. An encoding that was found for the file wins over it.
    pub fn new(listed: &Listed, decoding: Decoding) -> Self {
        let decoding = Decoding { encoding: listed.encoding.or(decoding.encoding), ..decoding };
        Self { listed: listed.clone(), decoding }
    }

    pub(crate) fn name(&self) -> &Path {
        &self.listed.entry.name
    }

    /// The part `bytes` of its text, or as much of it as there is.
    pub(crate) fn open<'a>(&'a self, disk: Disk<'a>, bytes: Range<u64>) -> Result<OpenText<'a>> {
        let (name, length) = (self.name(), bytes.end.saturating_sub(bytes.start));
        let text = self.text_from(disk, bytes.start).map_err(|error| explain(name, &error))?;
        let room = length.min(self.listed.identity.size.saturating_mul(16)).clamp(1, BUFFER_BYTES);
        Ok(OpenText {
            text: BufReader::with_capacity(room as usize, Box::new(text.take(length))),
            name,
        })
    }

    fn text_from<'a>(&'a self, disk: Disk<'a>, start: u64) -> io::Result<Box<dyn Read + 'a>> {
        let member = self.listed.entry.within.as_ref().map(|(_, member)| member);
        let stored =
            self.stored(disk, member.map_or(0..u64::MAX, |member| member.bytes.clone()))?;
        let mut text =
            self.decoding.open(stored, member.map(|member| member.zipped), disk.windows)?;
        if start > 0 && !text.is_archive && text.encoding.is_none() {
            return Ok(self.stored(disk, start..u64::MAX)?);
        }
        io::copy(&mut (&mut text).take(start), &mut io::sink())?;
        Ok(Box::new(text))
    }

    fn stored<'a>(
        &'a self,
        disk: Disk<'a>,
        bytes: Range<u64>,
    ) -> io::Result<Box<dyn Read + Send + 'a>> {
        let Listed { entry, identity, .. } = &self.listed;
        if let Kind::Object(object) = &entry.kind {
            let bytes = bytes.start.min(object.size)..bytes.end.min(object.size);
            return Ok(Box::new(disk.s3.browse(object, bytes, FIRST_REQUEST_BYTES)));
        }
        let mut opened = disk.open(entry.stored_name())?;
        if file_id(&identity_of(&opened.metadata()?, &identity.key)) != file_id(identity) {
            return Err(Cause::Changed.into());
        }
        opened.seek(SeekFrom::Start(bytes.start))?;
        Ok(Box::new(opened.take(bytes.end.saturating_sub(bytes.start))))
    }
}

impl OpenText<'_> {
    /// The next buffered bytes, or none at the end. The same bytes are returned until `consume` is called.
    pub fn next_bytes(&mut self) -> Result<&[u8]> {
        self.text.fill_buf().map_err(|error| explain(self.name, &error))
    }

    pub fn consume(&mut self, length: usize) {
        self.text.consume(length);
    }

    /// Puts the next line in `line`, with its end. A line of more than `most` bytes comes in parts.
    pub fn next_line(&mut self, line_end: u8, most: u64, line: &mut Vec<u8>) -> Result<bool> {
        line.clear();
        let read = (&mut self.text).take(most).read_until(line_end, line);
        Ok(read.map_err(|error| explain(self.name, &error))? > 0)
    }
}

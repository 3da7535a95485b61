//! Reads the text of a file in the coordinator, to compare it with what a state has counted.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use brc_common::{Cause, Passage, Result, checksum};
use brc_proto::v1::Prefix;
use brc_source::decode::Decoding;
use brc_source::listing::{Kind, Lister};

use super::context::Context;
use super::head::{self, HEAD_BYTES};
use super::listed::{Listed, file_id, identity_of};

/// It stays in a core's cache while its checksum is taken.
const BUFFER_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy)]
pub struct Reader<'a>(pub(super) &'a Context);

/// The unpacked text of one file, from some offset on.
pub struct OpenText<'a> {
    text: BufReader<Box<dyn Read + 'a>>,
    name: &'a Path,
}

impl<'a> Reader<'a> {
    /// The part `bytes` of a file's text, or as much of it as there is.
    pub fn open(self, file: &'a Listed, bytes: Range<u64>) -> Result<OpenText<'a>> {
        let (name, length) = (&file.entry.name, bytes.end.saturating_sub(bytes.start));
        let text =
            self.text_from(file, bytes.start).map_err(|error| head::explain(name, &error))?;
        let room = length.min(file.identity.size.saturating_mul(16)).clamp(1, BUFFER_BYTES);
        Ok(OpenText {
            text: BufReader::with_capacity(room as usize, Box::new(text.take(length))),
            name,
        })
    }

    fn text_from(self, file: &'a Listed, start: u64) -> io::Result<Box<dyn Read + 'a>> {
        let Context { decoding, windows, .. } = self.0;
        let decoding = Decoding { encoding: file.encoding.or(decoding.encoding), ..*decoding };
        let member = file.entry.within.as_ref().map(|(_, member)| member);
        let stored =
            self.stored(file, member.map_or(0..u64::MAX, |member| member.bytes.clone()))?;
        let mut text = decoding.open(stored, member.map(|member| member.zipped), windows)?;
        if start > 0 && !text.is_archive && text.encoding.is_none() {
            return Ok(self.stored(file, start..u64::MAX)?);
        }
        io::copy(&mut (&mut text).take(start), &mut io::sink())?;
        Ok(Box::new(text))
    }

    fn stored(self, file: &'a Listed, bytes: Range<u64>) -> io::Result<Box<dyn Read + Send + 'a>> {
        if let Kind::Object(object) = &file.entry.kind {
            let bytes = bytes.start.min(object.size)..bytes.end.min(object.size);
            return Ok(Box::new(self.0.s3.browse(object, bytes, HEAD_BYTES as u64)));
        }
        let mut opened =
            File::open(file.entry.within.as_ref().map_or(&file.entry.name, |(zip, _)| zip))?;
        if file_id(&identity_of(&opened.metadata()?, &file.identity.key)) != file.id() {
            return Err(Cause::Changed.into());
        }
        opened.seek(SeekFrom::Start(bytes.start))?;
        Ok(Box::new(opened.take(bytes.end - bytes.start)))
    }

    /// Reads on from the prefix `from`. At each of some ascending `ends` that the text reaches, it shows
    /// `visit` all up to there, and the byte that follows.
    pub fn walk(
        self,
        file: &'a Listed,
        from: Prefix,
        ends: &[u64],
        mut visit: impl FnMut(&Passage, Option<u8>),
    ) -> Result<()> {
        let Some(last) = ends.last() else { return Ok(()) };
        let mut text = self.open(file, from.bytes..last.saturating_add(1))?;
        let mut passage = Passage { bytes: from.bytes, checksum: from.hash, ..Passage::default() };
        for &end in ends {
            while passage.bytes < end {
                let bytes = text.next_bytes()?;
                let length = (end - passage.bytes).min(bytes.len() as u64) as usize;
                if length == 0 {
                    return Ok(());
                }
                passage.extend(&bytes[..length]);
                text.consume(length);
            }
            visit(&passage, text.next_bytes()?.first().copied());
        }
        Ok(())
    }

    /// The length and checksum of the first `most` bytes of `part`, if the text of `whole` starts with them.
    pub fn start_of(
        self,
        whole: &'a Listed,
        part: &'a Listed,
        most: u64,
    ) -> Result<Option<Prefix>> {
        let (mut whole, mut part) = (self.open(whole, 0..most)?, self.open(part, 0..most)?);
        let mut shared = Prefix::default();
        loop {
            let ours = part.next_bytes()?;
            if ours.is_empty() {
                return Ok(Some(shared));
            }
            let theirs = whole.next_bytes()?;
            let length = ours.len().min(theirs.len());
            if length == 0 || ours[..length] != theirs[..length] {
                return Ok(None);
            }
            shared.bytes += length as u64;
            shared.hash = checksum::extend(shared.hash, &ours[..length]);
            part.consume(length);
            whole.consume(length);
        }
    }

    /// The length and checksum of a text up to its last line end, unless it has more than `most` bytes.
    pub fn whole_lines(self, file: &'a Listed, most: u64) -> Result<Option<Prefix>> {
        let mut text = self.open(file, 0..most.saturating_add(1))?;
        let (mut all, mut lines) = (Prefix::default(), Prefix::default());
        let with = |start: Prefix, more: &[u8]| Prefix {
            bytes: start.bytes + more.len() as u64,
            hash: checksum::extend(start.hash, more),
        };
        loop {
            let bytes = text.next_bytes()?;
            let length = bytes.len();
            match memchr::memrchr2(b'\n', b'\r', bytes) {
                Some(end) => {
                    lines = with(all, &bytes[..=end]);
                    all = with(lines, &bytes[end + 1..]);
                }
                None if length == 0 => return Ok((all.bytes <= most).then_some(lines)),
                None => all = with(all, bytes),
            }
            text.consume(length);
        }
    }

    /// What lies at a path now, whether or not it is an input. A zip file gives each of its members.
    pub fn look_up(self, path: &Path) -> Vec<Listed> {
        let listing = Lister::plain(&self.0.s3).list(&[path.into()]);
        listing.and_then(|listing| Listed::all(listing.entries)).unwrap_or_default()
    }
}

impl OpenText<'_> {
    /// Empty at the end. They come again until they are consumed.
    pub fn next_bytes(&mut self) -> Result<&[u8]> {
        self.text.fill_buf().map_err(|error| head::explain(self.name, &error))
    }

    pub fn consume(&mut self, length: usize) {
        self.text.consume(length);
    }

    /// Puts the next line in `line`, with its end. A line of more than `most` bytes comes in parts.
    pub fn next_line(&mut self, line_end: u8, most: u64, line: &mut Vec<u8>) -> Result<bool> {
        line.clear();
        let read = (&mut self.text).take(most).read_until(line_end, line);
        Ok(read.map_err(|error| head::explain(self.name, &error))? > 0)
    }
}

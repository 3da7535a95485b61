//! Small reads of a file or an object, wherever it lies.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use brc_common::{Cause, Problem};
use brc_inquiry::ReadBytes;
use brc_source::Object;
use brc_source::file::{InputFile, Stamp};
use brc_source::s3::Client;

use super::super::context::Context;
use super::super::head::HEAD_BYTES;

/// Files are opened for each use, as there may be more of them than descriptors.
pub enum Probe<'a> {
    File(&'a InputFile),
    Object(&'a Client, &'a Object),
    Hosted(Hosted<'a>),
}

/// A file on another host.
#[derive(Clone, Copy)]
pub struct Hosted<'a> {
    pub context: &'a Context,
    pub name: &'a Path,
    pub stamp: Stamp,
    /// The bytes that have come already, each piece with its offset.
    pub pieces: &'a [(u64, Vec<u8>)],
}

impl Probe<'_> {
    pub fn read(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        match self {
            Self::File(input) => input.probe(offset, length),
            Self::Object(client, object) => client.probe(object, offset, length),
            Self::Hosted(file) => {
                let mut bytes = vec![0; length];
                file.reader(offset..offset + length as u64).read_exact(&mut bytes)?;
                Ok(bytes)
            }
        }
    }

    pub fn read_all(&self, bytes: Range<u64>) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(match self {
            Self::File(input) => {
                input.prepare_to_read(bytes.start, HEAD_BYTES);
                (&input.file).seek(SeekFrom::Start(bytes.start))?;
                Box::new((&input.file).take(bytes.end - bytes.start))
            }
            Self::Object(client, object) => {
                Box::new(client.browse(object, bytes, HEAD_BYTES as u64))
            }
            Self::Hosted(file) => Box::new(file.reader(bytes)),
        })
    }
}

impl<'a> Hosted<'a> {
    fn reader(self, left: Range<u64>) -> HostedReader<'a> {
        HostedReader { file: self, left, fetched: (0, Vec::new()) }
    }
}

struct HostedReader<'a> {
    file: Hosted<'a>,
    left: Range<u64>,
    /// The last piece fetched, with its offset. Pieces double in size, so a reader that stops early costs little.
    fetched: (u64, Vec<u8>),
}

impl Read for HostedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (Hosted { context, name, stamp, pieces }, offset) = (self.file, self.left.start);
        let wanted = self.left.end - offset;
        let has_it = |(start, bytes): &&(u64, Vec<u8>)| {
            (*start..start + bytes.len() as u64).contains(&offset)
        };
        if wanted > 0 && !pieces.iter().chain([&self.fetched]).any(|piece| has_it(&piece)) {
            let length = wanted.min(HEAD_BYTES.max(2 * self.fetched.1.len()) as u64);
            let bytes = context.ask(&ReadBytes { name: name.into(), stamp, offset, length });
            // A host that is lost is named at the end of the run, whatever is said here.
            let cause = |problem| {
                if let Problem::Failure(failure) = problem {
                    failure.cause
                } else {
                    Cause::CutShort
                }
            };
            self.fetched = (offset, bytes.map_err(|error| cause(*error.problem))?);
        }
        let Some((start, bytes)) = pieces.iter().chain([&self.fetched]).find(has_it) else {
            return Ok(0);
        };
        let length = (&bytes[(offset - start) as usize..]).take(wanted).read(buffer)?;
        self.left.start += length as u64;
        Ok(length)
    }
}

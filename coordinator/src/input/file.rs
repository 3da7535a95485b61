//! One regular file of the input.

use std::fs::OpenOptions;
use std::io;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use brc_common::file::{Fingerprint, InputFile, Stamp, changed};
use brc_common::{Layout, Segment};

use super::{HEAD_BYTES, Head, Options, Reading};
use crate::error::{Error, Result};

pub struct SourceFile {
    /// As the user gave it.
    pub name: PathBuf,
    pub stamp: Stamp,
    pub skipped_lines: u64,
    /// What workers are told to open.
    path: PathBuf,
    fingerprint: Fingerprint,
    /// The rows, without a header before them or an unfinished line after them.
    data: Range<u64>,
    layout: Option<Arc<Layout>>,
    options: Options,
}

impl SourceFile {
    pub fn open(
        name: &Path,
        options: Options,
        sniff: impl Fn(Head) -> Result<Reading>,
    ) -> Result<Self> {
        let fail = |error| Error::io(name, error);
        let input = open(name, options).map_err(fail)?;
        let size = if options.allow_growth {
            last_line_end(&input).map_err(fail)?
        } else {
            input.stamp.size
        };
        let read = |length: usize| input.probe(0, size.min(length as u64) as usize).map_err(fail);
        let head = read(HEAD_BYTES)?;
        let is_whole = head.len() as u64 == size;
        let reading = sniff(Head { name, bytes: &head, is_whole, longer: &read })?;
        Ok(Self {
            name: name.into(),
            stamp: input.stamp,
            skipped_lines: reading.skipped_lines,
            path: std::path::absolute(name).map_err(fail)?,
            fingerprint: input.fingerprint(size).map_err(fail)?,
            data: reading.skipped_bytes..size,
            layout: reading.layout.map(Arc::new),
            options,
        })
    }

    pub fn length(&self) -> u64 {
        self.data.end - self.data.start
    }

    /// Positions count from the start of the data, here and in `segment`.
    pub fn cut(&self, near: u64) -> Result<u64> {
        let Some(layout) = &self.layout else { return Ok(near) };
        let guess = || {
            let input = open(&self.name, self.options)?;
            brc_common::cut::guess(
                layout,
                self.data.start + near,
                self.data.end,
                |offset, length| input.probe(offset, length),
            )
        };
        Ok(guess().map_err(|error| Error::io(&self.name, error))? - self.data.start)
    }

    pub fn segment(&self, within: Range<u64>) -> Segment {
        Segment {
            path: self.path.clone(),
            fingerprint: self.fingerprint,
            bytes: self.data.start + within.start..self.data.start + within.end,
            is_last: within.end == self.length(),
            layout: self.layout.clone(),
        }
    }

    pub fn verify_unchanged(&self) -> Result<()> {
        let verify = || {
            open(&self.name, self.options)?.is_unchanged(
                &self.stamp,
                self.fingerprint,
                self.options.allow_growth,
            )
        };
        if verify().map_err(|error| Error::io(&self.name, error))? {
            Ok(())
        } else {
            Err(changed(&self.name).into())
        }
    }
}

/// Files are opened for each use, as there may be more of them than descriptors.
fn open(path: &Path, options: Options) -> io::Result<InputFile> {
    let non_blocking = rustix::fs::OFlags::NONBLOCK.bits() as i32;
    InputFile::new(
        OpenOptions::new().read(true).custom_flags(non_blocking).open(path)?,
        options.huge_pages,
    )
}

/// Where the last whole line of a live log ends.
fn last_line_end(input: &InputFile) -> io::Result<u64> {
    let mut end = input.stamp.size;
    while end > 0 {
        let start = end.saturating_sub(HEAD_BYTES as u64);
        if let Some(at) = memchr::memrchr(b'\n', &input.probe(start, (end - start) as usize)?) {
            return Ok(start + at as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

//! A state that lives only as long as the process, from one renewal of a followed answer to the next.

use std::io::{self, BufReader, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use brc_common::{Cause, Error, Result};
use brc_proto::v1::Label;
use tempfile::SpooledData;

use super::held::Held;

/// A larger one is kept in a nameless file, if there is a folder for it.
const MOST_BYTES_IN_MEMORY: usize = 4 << 20;

/// It has the bytes of a saved state.
pub struct Snapshot {
    data: SpooledData,
    pub(super) size: u64,
}

impl Snapshot {
    pub fn take(held: &Held, label: &Label, temp_dir: Option<&Path>) -> Result<Self> {
        let (most, folder) =
            temp_dir.map_or((usize::MAX, "".as_ref()), |folder| (MOST_BYTES_IN_MEMORY, folder));
        let mut file = tempfile::spooled_tempfile_in(most, folder);
        held.write_to(label, &mut file, folder)?;
        let size = file
            .stream_position()
            .map_err(|error| Error::io(folder, Cause::CannotSpill(error.to_string())))?;
        Ok(Self { data: file.into_inner(), size })
    }

    pub fn read_all(&self) -> impl Read {
        self.read(0..self.size)
    }

    pub(super) fn read(&self, bytes: Range<u64>) -> impl Read {
        BufReader::new(Part { data: &self.data, at: bytes.start }.take(bytes.end - bytes.start))
    }
}

/// Reads a snapshot at its own offset. Several threads may read at once, so the file's position is never moved.
struct Part<'a> {
    data: &'a SpooledData,
    at: u64,
}

impl Read for Part<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = match self.data {
            SpooledData::InMemory(bytes) => {
                bytes.get_ref().get(self.at as usize..).unwrap_or_default().read(buffer)?
            }
            SpooledData::OnDisk(file) => file.read_at(buffer, self.at)?,
        };
        self.at += length as u64;
        Ok(length)
    }
}

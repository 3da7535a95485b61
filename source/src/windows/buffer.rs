//! A thread's reused buffer.

use std::fs::File;
use std::io;
use std::ops::RangeInclusive;
use std::os::unix::fs::FileExt;

use crate::file::describe_short_read;

const PAGE: usize = 4096;
/// Small enough to be scanned from the second-level cache.
const READ_BYTES: u64 = 256 << 10;

#[derive(Default)]
pub struct Buffer(Vec<u8>);

impl Buffer {
    /// The first `kept` bytes as they were, and room for at least as many again.
    pub fn after(&mut self, kept: usize) -> &mut [u8] {
        let length = (READ_BYTES as usize).max(2 * kept);
        self.0.resize(self.0.len().max(length), 0);
        &mut self.0[..length]
    }

    /// Reads from `start` to a convenient end among `ends`.
    ///
    /// Each byte gets the same offset within a page as it has in the file. Zen 3 copies six times slower when the
    /// destination's offset is just past the source's.
    pub fn read(
        &mut self,
        file: &File,
        start: u64,
        ends: RangeInclusive<u64>,
    ) -> io::Result<&[u8]> {
        let (least, most) = ends.into_inner();
        let aligned = (start + READ_BYTES / 2).next_multiple_of(READ_BYTES).max(least);
        // The edges of a window are scanned slowly, so a short remainder joins this window instead of making another.
        let end = if aligned + READ_BYTES / 2 > most { most } else { aligned };
        let length = (end - start) as usize;
        if self.0.len() < length + PAGE {
            self.0 = vec![0; length.next_multiple_of(READ_BYTES as usize) + PAGE];
        }
        let shift = (start as usize).wrapping_sub(self.0.as_ptr().addr()) % PAGE;
        let bytes = &mut self.0[shift..shift + length];
        file.read_exact_at(bytes, start).map_err(describe_short_read)?;
        Ok(bytes)
    }
}

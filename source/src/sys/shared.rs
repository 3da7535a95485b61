//! Memory that a coordinator shares with the workers that it starts, so that blocks reach them uncopied.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, RawFd};
use std::sync::Arc;

use bytes::Bytes;

use super::aligned::{EXTENT, Mapping, MappingMut};
use super::huge_page::collapse;
use brc_common::HugePages;

/// Only what is written to takes memory.
const SIZE: usize = 192 << 20;
/// The largest base page of any supported system.
const PAGE: usize = 64 << 10;

/// The coordinator's side. Every process that it starts inherits the descriptor.
pub struct SharedMemory {
    file: Arc<File>,
    taken: usize,
    huge_pages: HugePages,
}

/// Some of the memory, which only its holder writes to.
pub struct Region {
    pub offset: u64,
    file: Arc<File>,
    mapping: MappingMut,
    /// The whole extents that were not written to yet, and should become huge pages.
    fresh: Range<usize>,
}

impl SharedMemory {
    pub fn new(huge_pages: HugePages) -> io::Result<Self> {
        let file = Arc::new(create_nameless()?);
        file.set_len(SIZE as u64)?;
        seal_size(&file)?;
        let memory = Self { file, taken: 0, huge_pages };
        // Try the worker's side now. Workers inherit this process's limits, so it will work there too.
        Self::attach(memory.descriptor())?;
        Ok(memory)
    }

    pub fn descriptor(&self) -> RawFd {
        self.file.as_raw_fd()
    }

    /// A region that was not handed out before, if there is room.
    pub fn take(&mut self, length: usize) -> Option<Region> {
        let offset = self.taken.next_multiple_of(length.next_power_of_two().clamp(PAGE, EXTENT));
        self.taken = offset.checked_add(length).filter(|&end| end <= SIZE)?;
        // SAFETY: the file has no name and its size is sealed, no two regions overlap, and workers only read.
        let mapping = unsafe { MappingMut::new(&self.file, offset as u64, length) }.ok()?;
        let extents = if self.huge_pages == HugePages::Off { 0 } else { length / EXTENT };
        Some(Region { offset: offset as u64, file: self.file.clone(), mapping, fresh: 0..extents })
    }

    /// A worker's side: all of it, to read.
    pub fn attach(descriptor: RawFd) -> io::Result<Bytes> {
        let file = File::open(format!("/proc/self/fd/{descriptor}"))?;
        // The seal comes first: without it, the file could shrink just after it was measured.
        if !cannot_shrink(&file) || file.metadata()?.len() != SIZE as u64 {
            let problem = "the descriptor is not that of a coordinator's shared memory";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        // SAFETY: the file has this size, and is sealed against shrinking. The coordinator writes to a region
        // only while no range that it still waits for lies in it, and no reader trusts a byte to stay as it
        // was for bounds.
        Ok(Bytes::from_owner(unsafe { Mapping::new(&file, SIZE) }?))
    }
}

impl Region {
    /// Bytes that are about to be written. Huge pages are made only now, so a short stream pays for few.
    pub fn room(&mut self, bytes: Range<usize>) -> &mut [u8] {
        while self.fresh.start * EXTENT < bytes.end
            && let Some(extent) = self.fresh.next()
        {
            let extent = &mut self.mapping.as_mut()[extent * EXTENT..][..EXTENT];
            // Linux refuses an extent that has no page at all.
            extent[0] = 0;
            // A failed collapse can take long, so stop trying. Small pages only cost speed.
            if collapse(extent).is_err() {
                self.fresh = 0..0;
            }
        }
        &mut self.mapping.as_mut()[bytes]
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        free_pages(&self.file, self.offset, self.as_ref().len() as u64);
    }
}

impl AsRef<[u8]> for Region {
    fn as_ref(&self) -> &[u8] {
        self.mapping.as_ref()
    }
}

#[cfg(target_os = "linux")]
fn create_nameless() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("brc-blocks", rustix::fs::MemfdFlags::ALLOW_SEALING)?.into())
}

#[cfg(target_os = "linux")]
fn seal_size(file: &File) -> io::Result<()> {
    use rustix::fs::{SealFlags, fcntl_add_seals};

    Ok(fcntl_add_seals(file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?)
}

#[cfg(not(target_os = "linux"))]
fn seal_size(_file: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(target_os = "linux")]
fn cannot_shrink(file: &File) -> bool {
    use rustix::fs::{SealFlags, fcntl_get_seals};

    fcntl_get_seals(file).is_ok_and(|seals| seals.contains(SealFlags::SHRINK))
}

#[cfg(not(target_os = "linux"))]
fn cannot_shrink(_file: &File) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
fn create_nameless() -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(target_os = "linux")]
fn free_pages(file: &File, offset: u64, length: u64) {
    use rustix::fs::{FallocateFlags as Flags, fallocate};

    // If this fails, the pages are freed at exit.
    _ = fallocate(file, Flags::PUNCH_HOLE | Flags::KEEP_SIZE, offset, length);
}

#[cfg(not(target_os = "linux"))]
fn free_pages(_file: &File, _offset: u64, _length: u64) {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn a_descriptor_that_is_short_or_could_shrink_is_refused() {
        for (size, is_sealed) in [(PAGE, true), (SIZE, false)] {
            let file = create_nameless().unwrap();
            file.set_len(size as u64).unwrap();
            if is_sealed {
                seal_size(&file).unwrap();
            }
            assert!(SharedMemory::attach(file.as_raw_fd()).is_err());
        }
        assert!(SharedMemory::new(HugePages::Off).unwrap().file.set_len(0).is_err());
    }

    #[test]
    fn a_worker_sees_each_region_as_it_was_written_until_it_is_freed() {
        for huge_pages in [HugePages::Auto, HugePages::Off] {
            let mut memory = SharedMemory::new(huge_pages).unwrap();
            let seen = SharedMemory::attach(memory.descriptor()).unwrap();
            let lengths = [256 << 10, 2 * EXTENT, 256 << 10, EXTENT];
            let mut regions = lengths.map(|length| memory.take(length).unwrap());
            for (byte, region) in (1..).zip(&mut regions) {
                let length = region.as_ref().len();
                // Some of these writes lie across the start of an extent.
                for start in (0..length).step_by(100_000) {
                    region.room(start..length.min(start + 100_000)).fill(byte);
                }
            }
            for (byte, region) in (1..).zip(&regions) {
                let length = region.as_ref().len();
                assert!(seen[region.offset as usize..][..length] == vec![byte; length]);
            }
            assert!(memory.take(SIZE).is_none());
            drop(regions);
            assert_eq!(memory.file.metadata().unwrap().blocks(), 0);
        }
    }
}

//! Memory that a coordinator shares with the workers that it starts, so that blocks reach them uncopied.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, RawFd};

use bytes::Bytes;
use memmap2::{Mmap, MmapMut, MmapOptions};

/// Only what is written to takes memory.
const SIZE: u64 = 192 << 20;

/// The coordinator's side. Every process that it starts inherits the descriptor.
pub struct SharedMemory {
    file: File,
    taken: u64,
}

impl SharedMemory {
    #[cfg(target_os = "linux")]
    pub fn new() -> io::Result<Self> {
        use rustix::fs::{MemfdFlags, memfd_create};

        let file = File::from(memfd_create("brc-blocks", MemfdFlags::empty())?);
        file.set_len(SIZE)?;
        let memory = Self { file, taken: 0 };
        // What works here will in a worker, which has the same limits.
        Self::attach(memory.descriptor())?;
        Ok(memory)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn new() -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn descriptor(&self) -> RawFd {
        self.file.as_raw_fd()
    }

    /// A part that was not handed out before, with its offset, if there is room.
    pub fn take(&mut self, length: usize) -> Option<(u64, MmapMut)> {
        let offset = self.taken;
        self.taken = offset.checked_add(length as u64).filter(|&end| end <= SIZE)?;
        // SAFETY: the file has no name and keeps its size, no two parts overlap, and workers only read.
        let part = unsafe { MmapOptions::new().offset(offset).len(length).map_mut(&self.file) };
        Some((offset, part.ok()?))
    }

    /// A worker's side: all of it, to read.
    pub fn attach(descriptor: RawFd) -> io::Result<Bytes> {
        let file = File::open(format!("/proc/self/fd/{descriptor}"))?;
        // SAFETY: the file keeps its size. The coordinator writes to a part only while no range that it
        // still waits for lies in it, and no reader trusts a byte to stay as it was for bounds.
        Ok(Bytes::from_owner(unsafe { Mmap::map(&file)? }))
    }
}

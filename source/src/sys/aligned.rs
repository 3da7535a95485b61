//! Shared mappings that start where a huge page can.
//!
//! Linux aligns them itself only if huge pages are enabled for shared memory, which by default they are not.

use std::ffi::c_void;
use std::fs::File;
use std::{io, ptr, slice};

use rustix::mm::{MapFlags, ProtFlags, mmap, mmap_anonymous, munmap};

pub const EXTENT: usize = brc_common::HUGE_PAGE as usize;

pub struct Mapping {
    /// The start of the reserved addresses. There are `length + EXTENT` of them, so an aligned mapping fits inside.
    reserved: *mut c_void,
    start: *mut u8,
    length: usize,
}

// SAFETY: it owns its addresses, and nothing in it belongs to a thread.
unsafe impl Send for Mapping {}

pub struct MappingMut(Mapping);

impl Mapping {
    /// # Safety
    ///
    /// The file must keep `length` bytes, and the caller must bear any change to them.
    pub unsafe fn new(file: &File, length: usize) -> io::Result<Self> {
        Self::with_access(file, 0, length, ProtFlags::READ)
    }

    fn with_access(file: &File, offset: u64, length: usize, access: ProtFlags) -> io::Result<Self> {
        // SAFETY: the kernel picks unused addresses. Without access they count as no memory.
        let reserved = unsafe {
            mmap_anonymous(ptr::null_mut(), length + EXTENT, ProtFlags::empty(), MapFlags::PRIVATE)
        }?;
        let aligned = reserved.map_addr(|address| address.next_multiple_of(EXTENT));
        let flags = MapFlags::SHARED | MapFlags::FIXED;
        // SAFETY: it replaces only reserved addresses. A failure may free those for another thread,
        // so the rest are then leaked.
        let start = unsafe { mmap(aligned, length, access, flags, file, offset) }?;
        Ok(Self { reserved, start: start.cast(), length })
    }
}

impl MappingMut {
    /// # Safety
    ///
    /// The file must keep these bytes, and nothing else may write to them.
    pub unsafe fn new(file: &File, offset: u64, length: usize) -> io::Result<Self> {
        Mapping::with_access(file, offset, length, ProtFlags::READ | ProtFlags::WRITE).map(Self)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: these are its own addresses, and nothing borrows them now.
        _ = unsafe { munmap(self.reserved, self.length + EXTENT) };
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the bytes can be read until it is dropped, as its maker promised.
        unsafe { slice::from_raw_parts(self.start, self.length) }
    }
}

impl AsRef<[u8]> for MappingMut {
    fn as_ref(&self) -> &[u8] {
        self.0.as_ref()
    }
}

impl AsMut<[u8]> for MappingMut {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: the bytes can be written until it is dropped, and nothing else writes to them.
        unsafe { slice::from_raw_parts_mut(self.0.start, self.0.length) }
    }
}

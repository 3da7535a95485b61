//! Shared mappings that start where a huge page can.
//!
//! Linux aligns them itself only if huge pages are enabled for shared memory, which by default they are not.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

use memmap2::MmapMut;

pub const EXTENT: usize = crate::HUGE_PAGE as usize;

pub struct Mapping {
    /// The file is mapped over a part of these addresses, and unmapped with them.
    reserved: MmapMut,
    within: Range<usize>,
}

pub struct MappingMut(Mapping);

impl Mapping {
    /// # Safety
    ///
    /// The file must keep `length` bytes, and the caller must bear any change to them.
    pub unsafe fn new(file: &File, length: usize) -> io::Result<Self> {
        // SAFETY: as the caller promises.
        unsafe { Self::with_access(file, 0, length, libc::PROT_READ) }
    }

    unsafe fn with_access(
        file: &File,
        offset: u64,
        length: usize,
        access: libc::c_int,
    ) -> io::Result<Self> {
        let mut reserved = MmapMut::map_anon(length + EXTENT)?;
        let start = reserved.as_ptr().addr().wrapping_neg() % EXTENT;
        let address = reserved[start..].as_mut_ptr().cast();
        let (flags, offset) = (libc::MAP_SHARED | libc::MAP_FIXED, offset as libc::off_t);
        // SAFETY: it replaces only pages of `reserved`, which nothing refers to yet.
        let mapped =
            unsafe { libc::mmap(address, length, access, flags, file.as_raw_fd(), offset) };
        if mapped == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { reserved, within: start..start + length })
    }
}

impl MappingMut {
    /// # Safety
    ///
    /// The file must keep these bytes, and nothing else may write to them.
    pub unsafe fn new(file: &File, offset: u64, length: usize) -> io::Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: as the caller promises.
        unsafe { Mapping::with_access(file, offset, length, access) }.map(Self)
    }

    /// For an extent that is all zeros. Unlike the advice for huge pages, this needs no setting.
    pub fn make_huge_page(&mut self, extent: usize) -> io::Result<()> {
        const MADV_COLLAPSE: libc::c_int = 25;
        let bytes = &mut self.as_mut()[extent * EXTENT..][..EXTENT];
        // Linux refuses an extent that has no page at all.
        bytes[0] = 0;
        // SAFETY: the advice covers a part of our mapping, and leaves its content as it is.
        let status = unsafe { libc::madvise(bytes.as_mut_ptr().cast(), EXTENT, MADV_COLLAPSE) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        &self.reserved[self.within.clone()]
    }
}

impl AsRef<[u8]> for MappingMut {
    fn as_ref(&self) -> &[u8] {
        self.0.as_ref()
    }
}

impl AsMut<[u8]> for MappingMut {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut self.0.reserved[self.0.within.clone()]
    }
}

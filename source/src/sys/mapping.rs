//! A part of a file in memory, and what the page cache holds of it.

use std::fs::File;
use std::io;
use std::ops::Range;

use brc_common::HUGE_PAGE;
use memmap2::{Mmap, MmapOptions};

use super::bus_guard::BusGuard;

/// Whole extents of a file: the 2 MiB units that can each be one huge page. Offsets are the file's.
pub struct Mapping {
    guard: BusGuard,
    map: Mmap,
    start: u64,
}

impl Mapping {
    /// Linux aligns the address as it does the offset, on the file systems that have huge pages.
    pub fn new(file: &File, bytes: &Range<u64>, huge_pages: bool) -> io::Result<Self> {
        let start = bytes.start - bytes.start % HUGE_PAGE;
        let length = (bytes.end.next_multiple_of(HUGE_PAGE) - start) as usize;
        // SAFETY: another process may write to the file or cut it short. No reader trusts a byte to
        // stay as it was for bounds, the guard absorbs faults, and the result is dropped if the file changed.
        let map = unsafe { MmapOptions::new().offset(start).len(length).map(file)? };
        // SAFETY: the mapping is page-aligned, and is dropped after the guard.
        let guard = unsafe { BusGuard::new(map.as_ptr(), length) };
        let mapping = Self { guard, map, start };
        mapping.advise(huge_pages);
        Ok(mapping)
    }

    pub fn bytes(&self, bytes: Range<u64>) -> &[u8] {
        &self.map[(bytes.start - self.start) as usize..(bytes.end - self.start) as usize]
    }

    /// Takes whole extents out of the page tables. The cache keeps them, so they can still be read.
    pub fn release(&self, extents: Range<u64>) {
        let (offset, length) = (extents.start - self.start, extents.end - extents.start);
        let advice = memmap2::UncheckedAdvice::DontNeed;
        // SAFETY: nothing is written through this mapping, so it loses nothing.
        _ = unsafe { self.map.unchecked_advise_range(advice, offset as usize, length as usize) };
    }

    /// Moves a cached extent onto a huge page.
    pub fn collapse(&self, extent: u64) -> io::Result<()> {
        super::huge_page::collapse(self.bytes(extent..extent + HUGE_PAGE))
    }

    /// Whether some of the mapping could not be read, and reads as zeros.
    pub fn has_faulted(&self) -> bool {
        self.guard.has_faulted()
    }
}

#[cfg(target_os = "linux")]
impl Mapping {
    fn advise(&self, huge_pages: bool) {
        // Kernels without huge pages refuse, and the scan goes on without them.
        _ = self.map.advise(if huge_pages {
            memmap2::Advice::HugePage
        } else {
            memmap2::Advice::NoHugePage
        });
    }

    /// Whether an extent that has not been touched yet is one huge page, which one fault maps whole.
    ///
    /// That agrees with `FilePmdMapped` in smaps, and is far cheaper to ask.
    pub fn is_huge(&self, extent: u64) -> bool {
        let bytes = self.bytes(extent..extent + HUGE_PAGE);
        let faults_after_touching = |byte: &u8| {
            // SAFETY: `byte` is a reference; all zeros is a valid `rusage`, which the call only fills in.
            let usage = unsafe {
                std::ptr::read_volatile(byte);
                let mut usage: libc::rusage = std::mem::zeroed();
                libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
                usage
            };
            usage.ru_minflt + usage.ru_majflt
        };
        let first = faults_after_touching(&bytes[0]);
        // A sandbox that counts no faults at all tells us nothing.
        first > 0 && faults_after_touching(&bytes[bytes.len() - 1]) == first
    }

    /// Whether the page cache holds the page at an aligned offset. Linux always says yes to a process
    /// that neither owns the file nor may write to it.
    pub fn is_cached(&self, offset: u64) -> bool {
        let (page, mut resident) = (self.bytes(offset..offset + 1).as_ptr(), 1);
        // SAFETY: one page of our mapping needs one byte for the answer.
        unsafe { libc::mincore(page.cast_mut().cast(), 1, &mut resident) };
        resident & 1 == 1
    }
}

#[cfg(not(target_os = "linux"))]
impl Mapping {
    fn advise(&self, _huge_pages: bool) {}

    pub fn is_huge(&self, _extent: u64) -> bool {
        false
    }

    pub fn is_cached(&self, _offset: u64) -> bool {
        true
    }
}

/// Network and user-space file systems turn errors into SIGBUS, and gain nothing from a mapping.
#[cfg(target_os = "linux")]
pub fn is_safe_to_map(file: &File) -> bool {
    // NFS, FUSE, CIFS, SMB2, 9P, Ceph.
    const REMOTE: [u32; 6] =
        [0x6969, 0x6573_5546, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x00c3_6400];
    rustix::fs::fstatfs(file).is_ok_and(|system| !REMOTE.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub fn is_safe_to_map(_file: &File) -> bool {
    false
}

/// Whether a byte can be read without waiting for the disk. A file system that cannot tell says yes.
#[cfg(target_os = "linux")]
pub fn is_cached(file: &File, offset: u64) -> bool {
    use rustix::io::{Errno, ReadWriteFlags, preadv2};

    preadv2(file, &mut [io::IoSliceMut::new(&mut [0])], offset, ReadWriteFlags::NOWAIT)
        != Err(Errno::AGAIN)
}

#[cfg(not(target_os = "linux"))]
pub fn is_cached(_file: &File, _offset: u64) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[cfg(target_os = "linux")]
    #[test]
    fn a_released_extent_leaves_the_page_tables_and_can_be_read_again() {
        use std::os::unix::fs::FileExt;

        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&vec![7; 3 * HUGE_PAGE as usize]).unwrap();
        let mapping = Mapping::new(&file, &(HUGE_PAGE..3 * HUGE_PAGE), false).unwrap();
        let byte = |extent: u64| &mapping.bytes(extent * HUGE_PAGE..3 * HUGE_PAGE)[0];
        let read = |extent| *std::hint::black_box(byte(extent));
        let is_present = |extent| {
            let page = std::ptr::from_ref(byte(extent)).addr() / rustix::param::page_size();
            let (entries, mut entry) = (File::open("/proc/self/pagemap").unwrap(), [0; 8]);
            entries.read_exact_at(&mut entry, 8 * page as u64).unwrap();
            u64::from_ne_bytes(entry) >> 63 == 1
        };
        assert_eq!(([1, 2].map(read), [1, 2].map(is_present)), ([7; 2], [true; 2]));
        mapping.release(HUGE_PAGE..2 * HUGE_PAGE);
        assert_eq!([1, 2].map(is_present), [false, true]);
        assert_eq!([1, 2].map(read), [7; 2]);
    }

    #[test]
    fn a_file_cut_short_under_its_mapping_reads_as_zeros_and_says_so() {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&[7; 1 << 18]).unwrap();
        let mapping = Mapping::new(&file, &(0..1 << 18), true).unwrap();
        assert_eq!((mapping.bytes(0..1), mapping.has_faulted()), (&[7][..], false));
        file.set_len(10).unwrap();
        assert_eq!(std::hint::black_box(mapping.bytes(200_000..200_001)), [0]);
        assert!(mapping.has_faulted());
    }
}

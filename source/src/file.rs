//! Small reads of an input file, and telling whether it is still the same file.

use std::fs::{File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use brc_common::{Cause, Failure, HugePages};

const SAMPLE_BLOCK: u64 = 4096;
const MAX_SAMPLES: u64 = 16;
const BYTES_PER_SAMPLE: u64 = 1 << 20;

/// Shows a worker that it has opened the coordinator's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Fingerprint {
    pub size: u64,
    pub hash: FileHash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum FileHash {
    /// A hash of evenly spread blocks. It is the same on any host, and stays valid while the file grows.
    Samples(u64),
    /// A hash of the [`Stamp`]. It needs no read of the file, but is valid on one host only.
    Stamp(u64),
}

/// Changes whenever a file is written to, on one host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Stamp {
    pub size: u64,
    identity: (u64, u64),
    times: [i64; 4],
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let times =
            [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()];
        Self { size: metadata.len(), identity: (metadata.dev(), metadata.ino()), times }
    }

    /// Cheaper than opening the file, and as fresh on a network file system.
    #[cfg(target_os = "linux")]
    pub fn look_up(path: &Path) -> Option<Self> {
        use rustix::fs::{AtFlags, CWD, StatxFlags, makedev, statx};

        let found = statx(CWD, path, AtFlags::STATX_FORCE_SYNC, StatxFlags::BASIC_STATS).ok()?;
        let (written, changed) = (found.stx_mtime, found.stx_ctime);
        Some(Self {
            size: found.stx_size,
            identity: (makedev(found.stx_dev_major, found.stx_dev_minor), found.stx_ino),
            times: [written.tv_sec, written.tv_nsec.into(), changed.tv_sec, changed.tv_nsec.into()],
        })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn look_up(_path: &Path) -> Option<Self> {
        None
    }

    /// When it was last written to, in seconds since 1970.
    pub fn modified(&self) -> i64 {
        self.times[0]
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        self.identity == other.identity
    }

    /// A fingerprint made from the stamp alone. Only the same executable on the same host can compare it.
    pub fn fingerprint(&self) -> Fingerprint {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(self);
        Fingerprint { size: self.size, hash: FileHash::Stamp(hash) }
    }
}

/// An open regular file, with its stamp from the moment that it was opened.
pub struct InputFile {
    pub file: File,
    pub stamp: Stamp,
    huge_pages: HugePages,
}

impl InputFile {
    pub fn new(file: File, huge_pages: HugePages) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(Cause::NotRegularFile.into());
        }
        Ok(Self { file, stamp: Stamp::of(&metadata), huge_pages })
    }

    /// Reads a few bytes, and leaves the page cache as a scan would: on huge pages.
    pub fn probe(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        self.prepare_to_read(offset, length);
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, offset).map_err(describe_short_read)?;
        Ok(bytes)
    }

    /// Loads the bytes into the page cache on huge pages. A plain read of an uncached file would cache small pages, and
    /// the 2 MiB around them could then not be loaded as one huge page.
    pub fn prepare_to_read(&self, offset: u64, length: usize) {
        if self.huge_pages != HugePages::Off && self.stamp.size >= brc_common::HUGE_PAGE {
            // Only speed depends on it.
            _ = self.cache_on_huge_pages(offset, length);
        }
    }

    #[cfg(target_os = "linux")]
    fn cache_on_huge_pages(&self, offset: u64, length: usize) -> io::Result<()> {
        use memmap2::{Advice, MmapOptions};

        let start = offset - offset % brc_common::HUGE_PAGE;
        let end = (offset + length as u64).next_multiple_of(brc_common::HUGE_PAGE);
        let map = MmapOptions::new()
            .offset(start)
            .len((end - start) as usize)
            .map_raw_read_only(&self.file)?;
        // With `Advice::Random` as well, Linux marks this very page, and the read then fetches small ones after it.
        map.advise(Advice::HugePage)?;
        map.advise_range(Advice::PopulateRead, (offset - start) as usize, length)
    }

    #[cfg(not(target_os = "linux"))]
    fn cache_on_huge_pages(&self, _offset: u64, _length: usize) -> io::Result<()> {
        Ok(())
    }

    /// The fingerprint of samples from the first `size` bytes.
    pub fn fingerprint(&self, size: u64) -> io::Result<Fingerprint> {
        let block = SAMPLE_BLOCK.min(size);
        let gaps = (2 + size / BYTES_PER_SAMPLE).min(MAX_SAMPLES - 1);
        let mut offsets: Vec<u64> =
            (0..gaps).map(|sample| (size - block) / gaps * sample).collect();
        offsets.push(size - block);
        offsets.dedup();
        let mut sample = Vec::new();
        for offset in offsets {
            sample.extend(self.probe(offset, block as usize)?);
        }
        Ok(Fingerprint { size, hash: FileHash::Samples(rapidhash::v3::rapidhash_v3(&sample)) })
    }

    /// Whether the fingerprinted bytes are still as they were when the file had the stamp `since`.
    pub fn is_unchanged(
        &self,
        since: &Stamp,
        fingerprint: Fingerprint,
        allow_growth: bool,
    ) -> io::Result<bool> {
        let now = Stamp::of(&self.file.metadata()?);
        if now == *since || !allow_growth {
            return Ok(now == *since);
        }
        Ok(now.is_same_file(since)
            && now.size >= since.size
            && self.fingerprint(fingerprint.size)? == fingerprint)
    }
}

pub fn describe_short_read(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Cause::CutShort.into(),
        _ => error,
    }
}

pub fn changed(path: &Path) -> Failure {
    Failure::input(path, Cause::Changed)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_is_the_same_by_name_as_by_descriptor() {
        let path = std::env::current_exe().unwrap();
        let opened = File::open(&path).unwrap().metadata().unwrap();
        assert_eq!(Stamp::look_up(&path), Some(Stamp::of(&opened)));
    }
}

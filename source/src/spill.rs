//! Keeps bytes for later: in memory while there is room, and else in a temporary file.
//!
//! The file has no name, so only this process can reach it, and it vanishes however that ends.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use brc_common::{Cause, Failure};

/// What a process may use.
#[derive(Clone, Debug)]
pub struct Allowance {
    pub memory: u64,
    /// `None` forbids spilling.
    pub folder: Option<PathBuf>,
}

pub struct Store {
    allowance: Allowance,
    room: AtomicU64,
    held: AtomicU64,
    /// Made when it is first needed.
    file: OnceLock<io::Result<File>>,
    spilled: AtomicU64,
}

/// Some bytes in a store. Their memory, or their part of the file, is freed when the last clone is dropped.
#[derive(Clone)]
pub struct Parcel(Arc<Kept>);

struct Kept {
    store: Arc<Store>,
    place: Place,
}

enum Place {
    Memory(Box<[u8]>),
    File(Range<u64>),
}

impl Allowance {
    /// A store that holds at most `room` bytes in memory.
    pub fn store(&self, room: u64) -> Arc<Store> {
        Arc::new(Store {
            allowance: self.clone(),
            room: room.into(),
            held: 0.into(),
            file: OnceLock::new(),
            spilled: 0.into(),
        })
    }

    /// Bad rows are read only once, so few are worth memory.
    pub fn store_for_bad_rows(&self) -> Arc<Store> {
        const MOST: u64 = 16 << 20;
        self.store(if self.folder.is_some() { MOST.min(self.memory / 16) } else { self.memory / 4 })
    }

    /// The folder, if spilling to it frees no memory.
    pub fn folder_in_memory(&self) -> Option<&Path> {
        self.folder.as_deref().filter(|folder| is_memory(folder))
    }
}

impl Store {
    pub fn keep(self: &Arc<Self>, bytes: Vec<u8>) -> Result<Parcel, Failure> {
        let (length, room) = (bytes.len() as u64, self.room.load(Relaxed));
        let with_these = |held: u64| Some(held + length).filter(|&held| held <= room);
        let place = match self.held.fetch_update(Relaxed, Relaxed, with_these) {
            Ok(_) => Place::Memory(bytes.into()),
            Err(_) => {
                let (file, start) = (self.file()?, self.spilled.fetch_add(length, Relaxed));
                file.write_all_at(&bytes, start).map_err(|error| self.failure(&error))?;
                Place::File(start..start + length)
            }
        };
        Ok(Parcel(Arc::new(Kept { store: self.clone(), place })))
    }

    /// Sets how many bytes may be held in memory. Parcels that are in memory already stay there.
    pub fn set_room(&self, room: u64) {
        self.room.store(room, Relaxed);
    }

    /// All that was ever written to the file.
    pub fn spilled(&self) -> u64 {
        self.spilled.load(Relaxed)
    }

    fn file(&self) -> Result<&File, Failure> {
        let Allowance { memory, folder } = &self.allowance;
        let folder = folder.as_ref().ok_or(Cause::MemoryLimit(*memory))?;
        let file = self.file.get_or_init(|| tempfile::tempfile_in(folder));
        file.as_ref().map_err(|error| self.failure(error))
    }

    fn failure(&self, error: &io::Error) -> Failure {
        self.failure_of(Cause::CannotSpill(error.to_string()))
    }

    fn failure_of(&self, cause: Cause) -> Failure {
        Failure { file: self.allowance.folder.clone(), ..cause.into() }
    }
}

impl Parcel {
    pub fn size(&self) -> u64 {
        match &self.0.place {
            Place::Memory(bytes) => bytes.len() as u64,
            Place::File(range) => range.end - range.start,
        }
    }

    pub fn is_spilled(&self) -> bool {
        matches!(self.0.place, Place::File(_))
    }

    pub fn read(&self) -> Result<Cow<'_, [u8]>, Failure> {
        let Kept { store, place } = &*self.0;
        match place {
            Place::Memory(bytes) => Ok(Cow::Borrowed(bytes)),
            Place::File(range) => {
                let mut bytes = vec![0; self.size() as usize];
                store
                    .file()?
                    .read_exact_at(&mut bytes, range.start)
                    .map_err(|error| store.failure(&error))?;
                Ok(bytes.into())
            }
        }
    }

    /// Gives its room back to the store.
    pub fn into_bytes(mut self) -> Result<Vec<u8>, Failure> {
        if let Some(Kept { store, place: Place::Memory(bytes) }) = Arc::get_mut(&mut self.0) {
            store.held.fetch_sub(bytes.len() as u64, Relaxed);
            return Ok(std::mem::take(bytes).into());
        }
        self.read().map(Cow::into_owned)
    }

    /// The error to report when the bytes read back differ from those that were stored.
    pub fn damage(&self) -> Failure {
        self.0.store.failure_of(Cause::SpillDamaged)
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        match (&self.place, self.store.file.get()) {
            (Place::Memory(bytes), _) => _ = self.store.held.fetch_sub(bytes.len() as u64, Relaxed),
            (Place::File(range), Some(Ok(file))) => free(file, range),
            (Place::File(_), _) => {}
        }
    }
}

/// Gives the disk its whole blocks back. A file system that cannot do so keeps them until the end.
#[cfg(target_os = "linux")]
fn free(file: &File, range: &Range<u64>) {
    use rustix::fs::{FallocateFlags, fallocate};
    const BLOCK: u64 = 4 << 10;
    let start = range.start.next_multiple_of(BLOCK);
    let length = (range.end - range.end % BLOCK).saturating_sub(start);
    if length > 0 {
        _ = fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, start, length);
    }
}

#[cfg(not(target_os = "linux"))]
fn free(_: &File, _: &Range<u64>) {}

#[cfg(target_os = "linux")]
fn is_memory(folder: &Path) -> bool {
    const TMPFS_AND_RAMFS: [u32; 2] = [0x0102_1994, 0x8584_58f6];
    rustix::fs::statfs(folder).is_ok_and(|system| TMPFS_AND_RAMFS.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
fn is_memory(_: &Path) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_has_no_room_is_spilled_under_no_name_and_spares_its_neighbours() {
        let folder = tempfile::tempdir().unwrap();
        let store = Allowance { memory: 0, folder: Some(folder.path().into()) }.store(10_000);
        let [first, second, third] = [1, 2, 3].map(|byte| store.keep(vec![byte; 9000]).unwrap());
        assert_eq!((store.spilled(), folder.path().read_dir().unwrap().count()), (18_000, 0));
        drop((first, second));
        assert_eq!(third.read().unwrap()[..], [3; 9000]);
        assert!(!store.keep(vec![4; 9000]).unwrap().is_spilled());
    }
}

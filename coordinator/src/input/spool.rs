//! Copies a pipe to a file, so that it can be followed like any other log.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use brc_common::{Error, Result};
use brc_source::decode::{self, Decoding, Windows};
use brc_source::listing::{STANDARD_INPUT, standard_input};

/// The pipe's writer waits while so much of it is not counted.
const MOST_UNCOUNTED_BYTES: u64 = 256 << 20;
/// How many bytes stay on the disk at each end of the counted text. The start is needed to detect the format,
/// and the end may hold an unfinished record.
const KEPT_BYTES: u64 = 32 << 20;

pub struct Spool {
    /// As the user gave it.
    pub name: PathBuf,
    pub path: PathBuf,
    file: File,
    progress: Mutex<Progress>,
    has_room: Condvar,
}

#[derive(Default)]
struct Progress {
    written: u64,
    counted: u64,
    end: Option<io::Result<()>>,
}

impl Spool {
    /// `file` is empty, and has the name `path`. `wake` is called when there is no point in waiting for more.
    pub fn start(
        name: &Path,
        (file, path): (File, PathBuf),
        memory_limit: u64,
        wake: impl Fn() + Send + 'static,
    ) -> Arc<Self> {
        let spool = Arc::new(Self {
            name: name.into(),
            path,
            file,
            progress: Mutex::default(),
            has_room: Condvar::new(),
        });
        let own = spool.clone();
        // The thread is never waited for, as its writer may never write again.
        std::thread::spawn(move || {
            let end = own.copy(memory_limit, &wake);
            own.progress().end = Some(end);
            wake();
        });
        spool
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn copy(&self, memory_limit: u64, wake: &dyn Fn()) -> io::Result<()> {
        let mut pipe = if self.name.as_os_str() == STANDARD_INPUT {
            standard_input()
        } else {
            File::open(&self.name)
        }?;
        let mut block = vec![0; brc_source::pipe::BYTES_TO_READ];
        // Plain text is not peeked at any further, as its first line may be all that comes for a while.
        let length = pipe.read(&mut block)?;
        let (is_archive, all) = (
            decode::is_archive(&block[..length]),
            io::Cursor::new(block[..length].to_vec()).chain(pipe),
        );
        let mut text: Box<dyn Read> = match (length, is_archive) {
            (0, _) => return Ok(()),
            (_, true) => {
                Box::new(Decoding::default().open(all, None, &Windows::new(memory_limit))?)
            }
            (_, false) => Box::new(all),
        };
        while let length @ 1.. = text.read(&mut block)? {
            (&self.file)
                .write_all(&block[..length])
                .map_err(|error| brc_common::Cause::CannotSpill(error.to_string()))?;
            let mut progress = self.progress();
            progress.written += length as u64;
            let is_full = |own: &mut Progress| own.written - own.counted >= MOST_UNCOUNTED_BYTES;
            if is_full(&mut progress) {
                wake();
                drop(self.has_room.wait_while(progress, is_full));
            }
        }
        Ok(())
    }

    /// How much has been copied, and whether that is all.
    pub fn extent(&self) -> Result<(u64, bool)> {
        match &*self.progress() {
            Progress { end: Some(Err(error)), .. } => Err(Error::io(&self.name, error)),
            Progress { written, end, .. } => Ok((*written, end.is_some())),
        }
    }

    /// Frees the disk space of the first `counted` bytes, except at both ends. Returns whether no text is lost yet.
    pub fn release(&self, counted: u64) -> bool {
        self.progress().counted = counted;
        self.has_room.notify_one();
        let freed = counted.saturating_sub(2 * KEPT_BYTES);
        #[cfg(target_os = "linux")]
        if freed > 0 {
            use rustix::fs::{FallocateFlags, fallocate};
            // If the file system cannot punch holes, the bytes just stay on the disk.
            _ = fallocate(
                &self.file,
                FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE,
                KEPT_BYTES,
                freed,
            );
        }
        freed == 0
    }
}

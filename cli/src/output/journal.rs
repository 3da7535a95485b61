//! Adds the bad rows of a run with `--state` to the file of `--rejects`: each once, wherever the run is killed.
//!
//! Two files cannot be replaced at one stroke. So the rows first go to a journal beside the state, under a
//! random number, and the state is saved with that number. Only then are they added to their file. A run that
//! finds a journal finishes that step if the state has the journal's number. Otherwise the state does not cover
//! those rows, and they will be read again.

use std::ffi::OsStr;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use brc_common::{Error, Result};

use super::state::{hidden_beside, sync_folder_of};

/// A journal starts with its number, the length that the file of rejects had, and that file's path up to a NUL.
const NUMBERS_BYTES: usize = 16;

pub struct Journal {
    path: PathBuf,
    /// The file of rejects.
    target: PathBuf,
    /// The journal file being written. `None` until a rejected row arrives.
    batch: Mutex<Option<Batch>>,
}

struct Batch {
    file: File,
    is_sealed: bool,
}

impl Journal {
    pub fn new(state: &Path, target: &Path) -> Result<Self> {
        // Fail before the scan if the rejects file cannot be appended to.
        match File::options().append(true).open(target) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(Error::io(target, error));
            }
            _ => {}
        }
        Ok(Self { path: path_beside(state)?, target: target.into(), batch: Mutex::default() })
    }

    /// Finishes or discards the journal of a killed run. `number` is the journal number saved in the state, or 0.
    pub fn recover(state: &Path, number: u64) -> Result<()> {
        let path = path_beside(state)?;
        if path.exists() { finish(&path, number) } else { Ok(()) }
    }

    fn batch(&self) -> MutexGuard<'_, Option<Batch>> {
        self.batch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self, rows: &[u8]) -> Result<()> {
        let (mut batch, fail) = (self.batch(), |error| Error::io(&self.path, error));
        if batch.is_none() && !rows.is_empty() {
            let mut file = File::create(&self.path).map_err(fail)?;
            let head = [&[0; NUMBERS_BYTES][..], self.target.as_os_str().as_bytes(), &[0]].concat();
            file.write_all(&head).map_err(fail)?;
            *batch = Some(Batch { file, is_sealed: false });
        }
        batch.iter_mut().try_for_each(|batch| batch.file.write_all(rows)).map_err(fail)
    }

    /// Makes the rows so far durable. Returns the number that the state is to be saved with, or 0 if there are none.
    pub fn seal(&self) -> Result<u64> {
        let mut batch = self.batch();
        let Some(Batch { file, is_sealed }) = &mut *batch else { return Ok(0) };
        let (number, length) = (
            RandomState::new().hash_one(&self.path) | 1,
            self.target.metadata().map_or(0, |own| own.len()),
        );
        let written = file.write_all_at(&[number, length].map(u64::to_le_bytes).concat(), 0);
        written.and_then(|()| file.sync_all()).map_err(|error| Error::io(&self.path, error))?;
        sync_folder_of(&self.path);
        *is_sealed = true;
        Ok(number)
    }

    /// Adds the rows to their file, once the state has been saved with their `number`.
    pub fn deliver(&self, number: u64) -> Result<()> {
        match self.batch().take() {
            Some(_) => finish(&self.path, number),
            None => {
                open_to_add(&self.target).map(drop).map_err(|error| Error::io(&self.target, error))
            }
        }
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if self.batch().as_ref().is_some_and(|batch| !batch.is_sealed) {
            _ = std::fs::remove_file(&self.path);
        }
    }
}

fn path_beside(state: &Path) -> Result<PathBuf> {
    hidden_beside(state, "rejects").map_err(|error| Error::io(state, error))
}

fn open_to_add(target: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(target)
}

/// Adds the rows of a journal to their file if it has `number`, and removes it.
fn finish(path: &Path, number: u64) -> Result<()> {
    let fail = |error| Error::io(path, error);
    let (mut journal, mut head) = (BufReader::new(File::open(path).map_err(fail)?), Vec::new());
    (&mut journal).take(NUMBERS_BYTES as u64).read_to_end(&mut head).map_err(fail)?;
    if let ([own, length], []) = head.as_chunks()
        && number != 0
        && u64::from_le_bytes(*own) == number
    {
        let mut target = Vec::new();
        journal.read_until(0, &mut target).map_err(fail)?;
        let target = Path::new(OsStr::from_bytes(target.strip_suffix(&[0]).unwrap_or(&target)));
        add_the_rest(&mut journal, target, u64::from_le_bytes(*length))
            .map_err(|error| Error::io(target, error))?;
    }
    std::fs::remove_file(path).map_err(fail)
}

/// Appends `rows` to a file that had `length` bytes before them, skipping any that a killed run already appended.
fn add_the_rest(rows: &mut BufReader<File>, target: &Path, length: u64) -> io::Result<()> {
    let (mut file, first_row) = (open_to_add(target)?, rows.stream_position()?);
    file.seek(SeekFrom::Start(length))?;
    let mut added = BufReader::new(&file);
    loop {
        let (ours, theirs) = (rows.fill_buf()?, added.fill_buf()?);
        let shared = ours.len().min(theirs.len());
        if shared == 0 {
            break;
        } else if ours[..shared] != theirs[..shared] {
            // Somebody else has written there.
            rows.seek(SeekFrom::Start(first_row))?;
            break;
        }
        rows.consume(shared);
        added.consume(shared);
    }
    io::copy(rows, &mut file)?;
    file.sync_all()?;
    sync_folder_of(target);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the file of rejects has after a run was killed with `added` in it, and the next has started.
    fn after_a_kill(is_state_saved: bool, added: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let [state, target] = ["state", "bad"].map(|name| folder.path().join(name));
        std::fs::write(&target, "old\n").unwrap();
        let journal = Journal::new(&state, &target).unwrap();
        journal.write(b"one\ntwo\n").unwrap();
        let number = journal.seal().unwrap();
        open_to_add(&target).unwrap().write_all(added.as_bytes()).unwrap();
        for _ in 0..2 {
            Journal::recover(&state, if is_state_saved { number } else { 0 }).unwrap();
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        std::fs::read_to_string(target).unwrap()
    }

    #[test]
    fn each_row_is_added_once_wherever_a_run_is_killed() {
        assert_eq!(after_a_kill(false, ""), "old\n");
        for added in ["", "on", "one\n", "one\ntwo\n"] {
            assert_eq!(after_a_kill(true, added), "old\none\ntwo\n");
        }
        assert_eq!(after_a_kill(true, "other\n"), "old\nother\none\ntwo\n");
    }
}

//! Lets the start of a pipe be read twice: first to learn its columns, as `SELECT *` must, and then for its rows.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use brc_common::{Error, Problem, Result};
use brc_source::listing::{STANDARD_INPUT, standard_input};

/// Those that a command has opened, by their names.
#[derive(Default)]
pub struct Pipes(Mutex<HashMap<PathBuf, Arc<Mutex<Recording>>>>);

struct Recording {
    file: File,
    /// Where a redirected file stood at first.
    position: u64,
    bytes: Vec<u8>,
    /// Its rows are being read.
    is_spent: bool,
}

/// Reads a pipe from its start.
pub struct Pipe {
    /// Not to be read from.
    pub file: File,
    pub position: u64,
    recording: Arc<Mutex<Recording>>,
    at: usize,
    records: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pipes {
    /// With `is_glance`, what is read is kept for the next reader.
    pub(super) fn open(&self, name: &Path, is_glance: bool) -> Result<Pipe> {
        let (fail, mut all) = (|error| Error::io(name, error), lock(&self.0));
        if !all.contains_key(name) {
            let is_standard = name.as_os_str() == STANDARD_INPUT;
            let mut file =
                if is_standard { standard_input() } else { File::open(name) }.map_err(fail)?;
            let position = file.stream_position().unwrap_or(0);
            all.insert(
                name.into(),
                Arc::new(Recording { file, position, bytes: Vec::new(), is_spent: false }.into()),
            );
        }
        let mut own = lock(&all[name]);
        if own.is_spent {
            return Err(Error::in_file(name, Problem::PipeReadTwice));
        }
        own.is_spent = !is_glance;
        let (file, position) = (own.file.try_clone().map_err(fail)?, own.position);
        Ok(Pipe { file, position, recording: all[name].clone(), at: 0, records: is_glance })
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut length =
            (&lock(&self.recording).bytes.get(self.at..).unwrap_or_default()[..]).read(buffer)?;
        if length == 0 {
            length = self.file.read(buffer)?;
            lock(&self.recording).bytes.extend(&buffer[..if self.records { length } else { 0 }]);
        }
        self.at = self.at.saturating_add(length);
        Ok(length)
    }
}

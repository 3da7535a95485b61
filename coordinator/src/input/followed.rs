//! What a command that follows its input remembers from one listing to the next.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use super::spool::Spool;

pub struct Followed {
    pub(super) spools: Vec<Arc<Spool>>,
    /// By host.
    logs: Mutex<HashMap<Option<String>, Arc<Mutex<Logs>>>>,
    has_begun: AtomicBool,
}

/// The live logs that are followed on one host, and what rotation has made of them.
#[derive(Default)]
pub(super) struct Logs {
    /// Each by its folder and its name.
    pub live: HashSet<(PathBuf, Vec<u8>)>,
    /// The rotated files that are no inputs, as their rows were written before their log was followed.
    pub old: HashSet<FileId>,
    /// How those of them start that are not packed yet.
    pub old_starts: HashSet<Start>,
    /// The files that are known to hold rows of the live logs.
    pub related: HashSet<FileId>,
    /// Which file each live log was when it was last looked at, and how that started.
    pub live_starts: HashMap<(PathBuf, Vec<u8>), (FileId, Start)>,
    /// The other rotated files, as they were last found.
    pub rotated: Vec<PathBuf>,
}

/// A device, an inode and a time.
pub(super) type FileId = (u64, u64, i64);

/// The length and the checksum of a text's first bytes, and whether more follow.
pub(super) type Start = (u64, u64, bool);

impl Followed {
    pub fn new(spools: Vec<Arc<Spool>>) -> Self {
        Self { spools, logs: Mutex::default(), has_begun: false.into() }
    }

    /// Says that the input has been counted once. From then on, a file that has grown is trusted to be appended to.
    pub fn begin(&self) {
        self.has_begun.store(true, Relaxed);
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun.load(Relaxed)
    }

    pub(super) fn logs_of(&self, host: Option<&str>) -> Arc<Mutex<Logs>> {
        self.logs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(host.map(Into::into))
            .or_default()
            .clone()
    }

    /// The file that is read for an argument.
    pub(super) fn stand_in<'a>(&'a self, argument: &'a Path) -> &'a Path {
        self.spools
            .iter()
            .find(|spool| spool.name == argument)
            .map_or(argument, |spool| &spool.path)
    }
}

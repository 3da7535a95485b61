//! What a command that follows its input remembers from one listing to the next.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Instant, UNIX_EPOCH};

use brc_common::hosted;
use brc_inquiry::path_of;
use brc_proto::saved::Cover;
use brc_proto::v1::Holder;

use super::rotation::LogName;
use super::spool::Spool;

pub struct Followed {
    pub(super) spools: Vec<Arc<Spool>>,
    /// By host.
    logs: Mutex<HashMap<Option<String>, Arc<Mutex<Logs>>>>,
    has_begun: AtomicBool,
    /// When the command started, in nanoseconds since 1970.
    pub(super) started: i64,
    /// The rows of a log that has not been seen before count from this time on.
    since: AtomicI64,
}

/// The live logs that are followed on one host, and what rotation has made of them.
#[derive(Default)]
pub(super) struct Logs {
    pub live: HashSet<Log>,
    /// The rotated files that are no inputs, as their rows were written before their log was followed.
    pub old: HashSet<Inode>,
    /// The first bytes of the `old` files that are not packed yet, so that they are recognized once they are.
    pub old_starts: HashSet<Start>,
    /// The files that are known to hold rows of the live logs.
    pub related: HashSet<Inode>,
    /// Which file each live log was when it was last looked at, and how that started.
    pub live_starts: HashMap<Log, (Inode, Start)>,
    /// The other rotated files, as they were last found.
    pub rotated: Vec<PathBuf>,
    /// When each log of a saved state was last written to. A rotated file that is newer has rows the state lacks.
    pub counted_until: HashMap<Log, i64>,
    /// The files of a saved state that are yet to be looked for. The `bool` says that a link led to the file.
    pub counted: Vec<(Holder, bool)>,
    /// The files that the arguments stood for at the last look.
    pub listed: Vec<Holder>,
    /// The files that the arguments no longer stand for, with when that was noticed.
    pub departed: Vec<(Holder, Instant)>,
    /// How each log started before it was last replaced or cut, with its file, for as long as that can be found.
    pub earlier_starts: Vec<(Holder, Start, Instant)>,
    /// A rotated file was renamed or removed between being found and being listed.
    pub has_missed: bool,
}

/// The folder and the name of a live log.
pub(super) type Log = (PathBuf, Vec<u8>);

/// A device, an inode, and a time that tells it from a later file with the same number.
pub(super) type Inode = (u64, u64, i64);

/// The length and the checksum of a text's first bytes, and whether more follow.
pub(super) type Start = (u64, u64, bool);

impl Followed {
    pub fn new(spools: Vec<Arc<Spool>>) -> Self {
        let started = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64;
        Self {
            spools,
            logs: Mutex::default(),
            has_begun: false.into(),
            started,
            since: i64::MAX.into(),
        }
    }

    /// Says that the input has been counted once. From then on, a file that has grown is trusted to be appended to.
    pub fn begin(&self) {
        self.has_begun.store(true, Relaxed);
        self.since.fetch_min(self.started, Relaxed);
    }

    /// Takes up the logs where a saved state has left them. `saved` is when that was written.
    pub fn go_on_from(&self, cover: &Cover, saved: i64) {
        self.since.fetch_min(saved, Relaxed);
        for (text, holder) in
            cover.texts.iter().flat_map(|text| text.holders.iter().map(move |own| (text, own)))
        {
            let (path, Some(identity)) = (path_of(&holder.path), &holder.identity) else {
                continue;
            };
            let (logs, LogName { folder, stem, .. }) =
                (self.logs_of(hosted::host(path)), LogName::of(path));
            let mut logs = logs.lock().unwrap_or_else(PoisonError::into_inner);
            let until = logs.counted_until.entry((folder, stem)).or_insert(i64::MIN);
            *until = identity.modified.max(*until);
            logs.counted
                .extend((!text.is_absent).then(|| (holder.clone(), text.name != holder.path)));
        }
    }

    /// Whether a rotated file has moved on since this was last asked, so that it must be sought again.
    pub(super) fn has_missed(&self) -> bool {
        let take = |logs: &Arc<Mutex<Logs>>| {
            std::mem::take(&mut logs.lock().unwrap_or_else(PoisonError::into_inner).has_missed)
        };
        self.logs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .values()
            .filter(|logs| take(logs))
            .count()
            > 0
    }

    pub(super) fn since(&self) -> i64 {
        self.since.load(Relaxed)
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

//! What must not outlive the coordinator, even when it is interrupted: local workers and half-written files.

use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{fs, io};

use rustix::fs::{AtFlags, CWD, linkat};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

const INTERRUPTED: i32 = 130;
const OWN_DESCRIPTORS: &str = "/proc/self/fd";

/// Files that are not yet whole.
static LEFTOVERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

static LAST_WISH: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// Registers work to run on SIGINT or SIGTERM, before workers and files are cleaned up. Only the first call counts.
pub fn before_interrupt(wish: impl Fn() + Send + Sync + 'static) {
    _ = LAST_WISH.set(Box::new(wish));
}

fn leftovers() -> MutexGuard<'static, Vec<PathBuf>> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Handles signals on a thread of their own, so that they work whatever the others are blocked on.
///
/// Remote workers stop when the exit closes their connections.
pub fn on_interrupt() -> io::Result<()> {
    survive_full_files()?;
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let wait = move || {
        signals.forever().next();
        LAST_WISH.get().inspect(|wish| wish());
        let _held_to_the_end = finish();
        crate::console::clear_progress();
        let _never_drawn_again = crate::console::screen::close();
        signal_hook::low_level::exit(INTERRUPTED);
    };
    std::thread::Builder::new().name("brc-signals".into()).spawn(wait).map(drop)
}

/// Ends every local worker, and removes every file that was not kept. Nothing new starts while the result is held.
pub fn finish() -> impl Sized {
    let (workers, mut files) = (brc_coordinator::cluster::end_local_workers(), leftovers());
    files.drain(..).for_each(|file| _ = fs::remove_file(file));
    (workers, files)
}

pub fn remove_at_exit(path: &Path) {
    leftovers().push(path.into());
}

/// Removes at once a file that was to be removed at exit. By then its name may belong to another run's file.
pub fn remove_now(path: &Path) {
    leftovers().extract_if(.., |other| other == path).for_each(|file| _ = fs::remove_file(file));
}

/// The name of a file that is being written. Where the file system allows, it has none until it is
/// whole, so that even a killed coordinator leaves nothing.
pub struct Temporary(Option<PathBuf>);

impl Temporary {
    /// Creates a file beside `target` that is gone at exit, unless it has replaced `target`.
    pub fn beside(target: &Path) -> io::Result<(fs::File, Self)> {
        if let Some(file) = create_nameless(folder_of(target)) {
            return Ok((file, Self(None)));
        }
        let (file, path) = with_new_name(target, |path| fs::File::create_new(path))?;
        Ok((file, Self(Some(path))))
    }

    pub fn replace(self, file: &fs::File, target: &Path) -> io::Result<()> {
        let descriptor = format!("{OWN_DESCRIPTORS}/{}", file.as_raw_fd());
        let link = |path: &Path| Ok(linkat(CWD, &descriptor, CWD, path, AtFlags::SYMLINK_FOLLOW)?);
        let path = match self.0 {
            Some(path) => path,
            None => with_new_name(target, link)?.1,
        };
        fs::rename(path, target)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Calls `create` with an unused name beside `target`, which is removed at exit.
fn with_new_name<T>(
    target: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, PathBuf)> {
    let mut leftovers = leftovers();
    let (created, path) =
        tempfile::Builder::new().prefix(".brc-").make_in(folder_of(target), create)?.keep()?;
    leftovers.push(path.clone());
    Ok((created, path))
}

#[cfg(target_os = "linux")]
fn create_nameless(folder: &Path) -> Option<fs::File> {
    use rustix::fs::{OFlags, open};

    let file = open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, 0o666.into()).ok()?;
    Path::new(OWN_DESCRIPTORS).exists().then(|| file.into())
}

#[cfg(not(target_os = "linux"))]
fn create_nameless(_folder: &Path) -> Option<fs::File> {
    None
}

/// A write past `ulimit -f` then fails like any other, instead of killing the process.
pub fn survive_full_files() -> io::Result<()> {
    signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop)
}

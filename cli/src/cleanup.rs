//! What must not outlive the coordinator, even when it is interrupted: local workers and half-written files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{fs, io};

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

const INTERRUPTED: i32 = 130;

/// Files that are not yet whole.
static LEFTOVERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

static BEFORE_INTERRUPT: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// Registers work to run on SIGINT or SIGTERM, before workers and files are cleaned up. Only the first call counts.
pub fn before_interrupt(work: impl Fn() + Send + Sync + 'static) {
    _ = BEFORE_INTERRUPT.set(Box::new(work));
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
        BEFORE_INTERRUPT.get().inspect(|work| work());
        let _held_to_the_end = finish();
        crate::console::clear_progress();
        let _never_drawn_again = crate::console::screen::close();
        signal_hook::low_level::exit(INTERRUPTED);
    };
    std::thread::Builder::new().name("brc-signals".into()).spawn(wait).map(drop)
}

/// Ends every local worker, and removes every file that was not kept. Returns the locks on both lists, so that no new
/// worker or file can appear while the caller holds them.
pub fn finish() -> impl Sized {
    let (workers, mut files) = (brc_coordinator::cluster::end_local_workers(), leftovers());
    files.drain(..).for_each(|file| _ = fs::remove_file(file));
    (workers, files)
}

pub fn remove_at_exit(path: &Path) {
    leftovers().push(path.into());
}

/// Creates a file and has it removed at exit, with no moment between in which an interrupt would miss it.
pub fn create_until_exit<T>(
    create: impl FnOnce() -> io::Result<(T, PathBuf)>,
) -> io::Result<(T, PathBuf)> {
    let mut leftovers = leftovers();
    create().inspect(|(_, path)| leftovers.push(path.clone()))
}

/// Removes a file now instead of at exit, when its name may already belong to another run's file.
pub fn remove_now(path: &Path) {
    leftovers().extract_if(.., |other| other == path).for_each(|file| _ = fs::remove_file(file));
}

/// Catches SIGXFSZ, so that a write past `ulimit -f` returns an error instead of killing the process.
pub fn survive_full_files() -> io::Result<()> {
    signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop)
}

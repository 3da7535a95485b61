//! What must not outlive the coordinator, even when it is interrupted: local workers and half-written files.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

const INTERRUPTED: i32 = 130;

struct Leftovers {
    processes: Vec<Child>,
    files: Vec<PathBuf>,
}

static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { processes: Vec::new(), files: Vec::new() });

fn leftovers() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Leftovers {
    fn remove(&mut self) {
        self.processes.iter_mut().for_each(|process| _ = process.kill());
        self.processes.drain(..).for_each(|mut process| _ = process.wait());
        self.files.drain(..).for_each(|file| _ = fs::remove_file(file));
    }
}

/// Handles signals on a thread of their own, so that they work whatever the others are blocked on.
///
/// Remote workers stop when the exit closes their connections.
pub fn on_interrupt() -> io::Result<()> {
    // A write past `ulimit -f` then fails like any other, instead of killing the process.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let wait = move || {
        signals.forever().next();
        // The lock is held to the end, so nothing new is started.
        let mut leftovers = leftovers();
        leftovers.remove();
        crate::console::clear_progress();
        signal_hook::low_level::exit(INTERRUPTED);
    };
    std::thread::Builder::new().name("brc-signals".into()).spawn(wait).map(drop)
}

/// Ends every process and waits for it, and removes every file that was not kept.
pub fn finish() {
    leftovers().remove();
}

/// A process that is killed when this is dropped. [`finish`] waits for it, so its teardown overlaps other work.
pub struct Process(u32);

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut leftovers = leftovers();
        leftovers.processes.retain_mut(|process| !matches!(process.try_wait(), Ok(Some(_))));
        let child = command.spawn()?;
        let process = Self(child.id());
        leftovers.processes.push(child);
        Ok(process)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        leftovers()
            .processes
            .iter_mut()
            .filter(|child| child.id() == self.0)
            .for_each(|child| _ = child.kill());
    }
}

/// Creates a file beside `target` that is removed at exit, unless it has been renamed.
pub fn temporary_beside(target: &Path) -> io::Result<(fs::File, PathBuf)> {
    use std::os::unix::fs::PermissionsExt;

    let folder =
        target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut leftovers = leftovers();
    let mut builder = tempfile::Builder::new();
    let (file, path) = builder
        .prefix(".brc-")
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(folder)?
        .keep()?;
    leftovers.files.push(path.clone());
    Ok((file, path))
}

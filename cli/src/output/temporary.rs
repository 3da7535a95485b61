//! A file that is written beside its target, and takes the target's name only once it is whole.

use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::{AtFlags, CWD, linkat};

use crate::cleanup;

const OWN_DESCRIPTORS: &str = "/proc/self/fd";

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
    cleanup::create_until_exit(|| {
        Ok(tempfile::Builder::new().prefix(".brc-").make_in(folder_of(target), create)?.keep()?)
    })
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

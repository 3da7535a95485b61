//! Opens input files, and only beneath `--root`.

use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};

use brc_common::Cause;
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

pub struct Root {
    /// Without symbolic links.
    path: PathBuf,
    folder: Dir,
}

/// Opens a file, beneath the root if there is one. A FIFO that was swapped in does not block it.
pub fn open_input(root: Option<&Root>, path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    match root {
        Some(root) => root.open(path),
        None => {
            File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
        }
    }
}

impl Root {
    pub fn new(path: &Path) -> io::Result<Self> {
        let path = path.canonicalize()?;
        Ok(Self { folder: Dir::open_ambient_dir(&path, cap_std::ambient_authority())?, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Follows links as long as they end beneath the root, and says nothing about what lies outside it.
    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let outside = || io::Error::from(Cause::OutsideRoot(self.path.to_string_lossy().into()));
        let path = Path::new(".").join(path);
        let resolved = path
            .canonicalize()
            .map_err(|error| if self.would_hold(&path) { error } else { outside() })?;
        if resolved.starts_with(&self.path) { Ok(resolved) } else { Err(outside()) }
    }

    /// Fails unless a path lies beneath the root, or would if it were there.
    pub fn admit(&self, path: &Path) -> io::Result<()> {
        self.resolve(path).err().filter(|error| Cause::within(error).is_some()).map_or(Ok(()), Err)
    }

    fn open(&self, path: &Path) -> io::Result<File> {
        let resolved = self.resolve(path)?;
        let relative = resolved.strip_prefix(&self.path).map_err(io::Error::other)?;
        // Merely opening a device or a FIFO can have effects.
        if !resolved.metadata()?.is_file() {
            return Err(Cause::NotRegularFile.into());
        }
        // Opening relative to the root's descriptor keeps a link that was swapped in meanwhile from leading outside.
        // `O_NONBLOCK` keeps a swapped-in FIFO from blocking.
        let mut options = OpenOptions::new();
        options.read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
        Ok(self.folder.open_with(Path::new(".").join(relative), &options)?.into_std())
    }

    /// Whether a path that does not resolve goes missing beneath the root.
    fn would_hold(&self, path: &Path) -> bool {
        let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok());
        !path.components().any(|part| part == Component::ParentDir)
            && existing
                .and_then(|path| path.canonicalize().ok())
                .is_some_and(|path| path.starts_with(&self.path))
            || self.path.parent().is_none()
    }
}

//! Where output goes. A file appears whole, or not at all.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use crate::cleanup::Temporary;
use crate::error::{Error, Result};

pub struct Destination {
    pub file: File,
    name: PathBuf,
    /// The temporary file and the one that it will replace.
    rename: Option<(Temporary, PathBuf)>,
}

impl Destination {
    /// Opens `path`, or else standard output. Do it before the work, so that a bad path costs no time.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let path = path.filter(|&path| path != Path::new("-"));
        let name = path.unwrap_or(Path::new("standard output"));
        let opened = match path {
            Some(path) => Self::open_path(path),
            None => io::stdout()
                .as_fd()
                .try_clone_to_owned()
                .map(|descriptor| (descriptor.into(), None)),
        };
        let (file, rename) = opened.map_err(|error| Error::io(name, error))?;
        Ok(Self { file, name: name.into(), rename })
    }

    fn open_path(path: &Path) -> io::Result<(File, Option<(Temporary, PathBuf)>)> {
        let existing = path.metadata().ok();
        // A device, a pipe or one of our own descriptors cannot be replaced.
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
            .iter()
            .any(|name| path.starts_with(name));
        if is_descriptor || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok((OpenOptions::new().append(true).open(path)?, None));
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let (file, temporary) = Temporary::beside(&target)?;
        existing.map_or(Ok(()), |metadata| file.set_permissions(metadata.permissions()))?;
        Ok((file, Some((temporary, target))))
    }

    /// Writes part of the output. A reader that has closed its pipe has all that it wants.
    pub fn write(&mut self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        match write(&mut self.file) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::io(&self.name, error))
            }
            _ => Ok(()),
        }
    }

    /// Writes all of the output, or the rest of it.
    pub fn finish(mut self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        self.write(write)?;
        let rename =
            |(temporary, target): (Temporary, PathBuf)| temporary.replace(&self.file, &target);
        self.rename.map_or(Ok(()), rename).map_err(|error| Error::io(&self.name, error))
    }

    /// Whether both would replace one file.
    pub fn collides_with(&self, other: &Self) -> bool {
        let target = |destination: &Self| std::path::absolute(&destination.rename.as_ref()?.1).ok();
        target(self).is_some_and(|ours| Some(ours) == target(other))
    }
}

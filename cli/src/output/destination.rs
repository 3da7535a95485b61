//! Where output goes. A file appears whole, or not at all.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use brc_common::{Error, Result};

use super::temporary::Temporary;

const STANDARD_OUTPUT: &str = "standard output";

pub struct Destination {
    pub file: File,
    pub name: PathBuf,
    /// The reader has closed the pipe, as `head` does.
    pub is_closed: bool,
    /// The temporary file and the one that it will replace.
    rename: Option<(Temporary, PathBuf)>,
}

impl Destination {
    /// Opens `path`, or else standard output. Do it before the work, so that a bad path costs no time.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let path = path.filter(|&path| path != Path::new("-"));
        let name = path.unwrap_or(Path::new(STANDARD_OUTPUT));
        let opened = match path {
            Some(path) => Self::open_path(path),
            None => io::stdout()
                .as_fd()
                .try_clone_to_owned()
                .map(|descriptor| (descriptor.into(), None)),
        };
        let (file, rename) = opened.map_err(|error| Error::io(name, error))?;
        Ok(Self { file, name: name.into(), is_closed: false, rename })
    }

    /// The file that opening `path` would replace. A device, a pipe or one of our own descriptors cannot be replaced.
    pub fn target_of(path: &Path) -> io::Result<Option<PathBuf>> {
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
            .iter()
            .any(|name| path.starts_with(name));
        let is_special =
            path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file());
        (!is_descriptor && !is_special).then(|| resolve(path)).transpose()
    }

    fn open_path(path: &Path) -> io::Result<(File, Option<(Temporary, PathBuf)>)> {
        let Some(target) = Self::target_of(path)? else {
            return Ok((OpenOptions::new().append(true).open(path)?, None));
        };
        let existing = path.metadata().ok();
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
            written => {
                self.is_closed |= written.is_err();
                Ok(())
            }
        }
    }

    /// Puts the file in its place. Do it once every output of the command has been written.
    pub fn commit(self) -> Result<()> {
        let fail = |error| Error::io(&self.name, error);
        self.settle().map_err(fail)?;
        let rename =
            |(temporary, target): (Temporary, PathBuf)| temporary.replace(&self.file, &target);
        self.rename.map_or(Ok(()), rename).map_err(fail)
    }

    /// Brings out the errors that a file system such as NFS reports only at `fsync` or `close`.
    fn settle(&self) -> io::Result<()> {
        use io::ErrorKind::{InvalidInput, Unsupported};

        if self.rename.is_some() {
            match self.file.sync_all() {
                // Some file systems do not support `fsync`.
                Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => {}
                synced => synced?,
            }
        }
        // Closing any descriptor flushes the file, so close a duplicate. The original must stay open, as the file may
        // have no name yet.
        brc_source::sys::close(self.file.try_clone()?)
    }

    /// Writes and commits a command's only output.
    pub fn finish(mut self, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
        self.write(write)?;
        self.commit()
    }

    pub fn is_printed(&self) -> bool {
        self.rename.is_none()
            && [STANDARD_OUTPUT, "/dev/stdout"].map(Path::new).contains(&&*self.name)
    }

    /// The file that it will replace, with no link or `..` in its path.
    pub fn target(&self) -> Option<&Path> {
        self.rename.as_ref().map(|(_, target)| target.as_path())
    }
}

/// Resolves the path of a file that need not exist.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        let is_file = !path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let (folder, name) =
            path.parent().zip(path.file_name()).filter(|_| is_file).ok_or(error)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

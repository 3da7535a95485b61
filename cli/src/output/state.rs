//! Where a state is written. It is replaced whole and durably, or not at all.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use brc_common::Error as Failure;
use brc_coordinator::Product;
use brc_proto::v1::Label;
use brc_source::Location;
use brc_source::s3::Client;

use super::destination::{Destination, resolve};
use crate::cleanup;
use crate::error::{Error, Result};

pub enum StateFile {
    Local(Destination),
    /// With the nameless file that is then uploaded.
    Object(Location, File),
}

impl StateFile {
    /// `None` unless `name` is that of an object.
    pub fn object(name: &Path, temp_dir: Option<&Path>) -> Result<Option<Self>> {
        let Some(text) = name.to_str().filter(|text| text.starts_with(Location::SCHEME)) else {
            return Ok(None);
        };
        let refuse = |problem: &str| Error::Usage(format!("{text}: {problem}"));
        let location: Location = text.parse().map_err(refuse)?;
        if location.key.is_empty() || location.key.ends_with('/') {
            return Err(refuse("a state needs a key of its own"));
        }
        let folder =
            temp_dir.ok_or_else(|| refuse("a state goes to S3 through a file in --temp-dir"))?;
        let file = tempfile::tempfile_in(folder).map_err(|error| Error::io(folder, error))?;
        Ok(Some(Self::Object(location, file)))
    }

    /// Writes the state. It replaces the old one only at [`Self::commit`].
    pub fn write(&mut self, held: &impl Product, label: &Label) -> Result<(), Failure> {
        match self {
            Self::Object(location, file) => held.write(label, file, &location.to_name()),
            Self::Local(destination) => {
                held.write(label, &mut &destination.file, &destination.name)?;
                let synced = destination.target().map_or(Ok(()), |_| destination.file.sync_all());
                synced.map_err(|error| Failure::io(&destination.name, error))
            }
        }
    }

    pub fn commit(self) -> Result<(), Failure> {
        match self {
            Self::Object(location, file) => {
                let put = Client::new(1, || {}).put(&location, file);
                put.map_err(|error| Failure::io(&location.to_name(), error))
            }
            Self::Local(destination) => {
                let target = destination.target().map(Path::to_owned);
                destination.commit()?;
                target.iter().for_each(|target| sync_folder_of(target));
                Ok(())
            }
        }
    }
}

/// Syncs a file's folder, so that a new name survives a crash. Errors are ignored, as not every file system can.
pub(super) fn sync_folder_of(file: &Path) {
    _ = file.parent().map(|folder| File::open(folder)?.sync_all());
}

/// `.NAME.lock` for the state `NAME` and the extension `lock`.
pub(super) fn hidden_beside(state: &Path, extension: &str) -> io::Result<PathBuf> {
    let target = resolve(state)?;
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    Ok(target.with_file_name(format!(".{name}.{extension}")))
}

/// Keeps other runs from using a state. It locks a hidden file beside the state, since the state file itself gets
/// replaced and may not exist yet.
pub struct Lock {
    _file: File,
    path: PathBuf,
}

impl Lock {
    pub fn take(state: &Path) -> Result<Self> {
        let fail = |error: io::Error| Error::io(state, error);
        let path = hidden_beside(state, "lock").map_err(fail)?;
        loop {
            let file = File::options().append(true).create(true).open(&path).map_err(fail)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::Error(error)) => return Err(fail(error)),
                Err(TryLockError::WouldBlock) => {
                    return Err(Error::io(
                        state,
                        "another run is using this state; wait until it has ended",
                    ));
                }
            }
            // The run before may have removed the file between the opening and the locking.
            let own = file.metadata().map_err(fail)?.ino();
            if path.metadata().is_ok_and(|named| named.ino() == own) {
                cleanup::remove_at_exit(&path);
                return Ok(Self { _file: file, path });
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        cleanup::remove_now(&self.path);
    }
}

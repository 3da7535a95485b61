//! The files that inquiries are answered from.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use brc_common::{Error, HugePages, Problem, hosted};
use brc_source::decode::{Malformed, Windows};
use brc_source::file::InputFile;
use brc_source::s3::Client;
use brc_source::{Root, open_input};

/// The files of this host. A name may have the host in front, which is then passed over.
#[derive(Clone, Copy)]
pub struct Disk<'a> {
    /// If set, no file outside this folder is opened or mentioned in an answer.
    pub root: Option<&'a Root>,
    pub s3: &'a Client,
    pub windows: &'a Arc<Windows>,
}

impl Disk<'_> {
    pub(crate) fn open(self, name: &Path) -> io::Result<File> {
        open_input(self.root, hosted::path(name))
    }

    pub(crate) fn open_for_probes(self, name: &Path) -> io::Result<InputFile> {
        InputFile::new(self.open(name)?, HugePages::Off)
    }

    pub(crate) fn admits(self, path: &Path) -> bool {
        self.root.is_none_or(|root| root.admit(path).is_ok())
    }
}

/// Malformed text is bad data, and anything else a failure to read.
pub fn explain(name: &Path, error: &io::Error) -> Error {
    match Malformed::within(error) {
        Some(malformed) => {
            Error::at(name, malformed.line, Problem::NotInEncoding(malformed.encoding))
        }
        None => Error::io(name, error),
    }
}

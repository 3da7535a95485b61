//! What a worker may read.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use brc_common::Cause;
use brc_source::{Location, Object};
use bytes::Bytes;

use crate::root::Root;

pub enum Access {
    /// Whatever the user who started it can, and the blocks in the memory that its coordinator shares.
    Local { shared: Bytes },
    /// Files beneath `--root`, and objects beneath `--allow-s3`.
    Confined { root: Option<Root>, prefixes: Vec<Location> },
}

impl Access {
    pub fn open(&self, path: &Path) -> io::Result<File> {
        match self {
            // A FIFO that was swapped in must not block.
            Self::Local { .. } => File::options()
                .read(true)
                .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
                .open(path),
            Self::Confined { root: Some(root), .. } => root.open(path),
            Self::Confined { root: None, .. } => Err(Cause::NoRoot.into()),
        }
    }

    /// To be asked before any request for an object is made.
    pub fn permit(&self, object: &Object) -> io::Result<()> {
        match self {
            Self::Confined { prefixes, .. }
                if !prefixes.iter().any(|prefix| prefix.holds(&object.location)) =>
            {
                Err(Cause::OutsidePrefixes.into())
            }
            _ => Ok(()),
        }
    }

    pub fn shared_memory(&self) -> Bytes {
        match self {
            Self::Local { shared } => shared.clone(),
            Self::Confined { .. } => Bytes::new(),
        }
    }
}

/// Where a worker's input comes from.
pub struct Sources {
    pub access: Access,
    pub s3: brc_source::s3::Client,
}

//! What a worker may read.

use std::fs::File;
use std::io;
use std::path::Path;

use brc_common::Cause;
use brc_source::{Location, Object};
use bytes::Bytes;

use brc_source::Root;

pub enum Access {
    /// Whatever the user who started it can, and the blocks in the memory that its coordinator shares.
    Local { shared: Bytes },
    /// Files beneath `--root`, and objects beneath `--allow-s3`.
    Confined { root: Option<Root>, prefixes: Vec<Location> },
}

impl Access {
    /// The folder that files must lie beneath, if there is one.
    pub fn root(&self) -> Result<Option<&Root>, Cause> {
        match self {
            Self::Local { .. } => Ok(None),
            Self::Confined { root, .. } => root.as_ref().map(Some).ok_or(Cause::NoRoot),
        }
    }

    pub fn open(&self, path: &Path) -> io::Result<File> {
        brc_source::open_input(self.root()?, path)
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

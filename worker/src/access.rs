//! What a worker may read: files beneath `--root`, and objects beneath `--allow-s3`.

use std::fs::File;
use std::io;
use std::path::Path;

use brc_common::{Location, Object};
use brc_s3::Client;

use crate::root::Root;

pub struct Access {
    pub root: Option<Root>,
    pub prefixes: Prefixes,
    pub s3: Client,
}

pub enum Prefixes {
    /// A local worker reads what the user who started it can.
    Any,
    Only(Vec<Location>),
}

impl Access {
    pub fn open(&self, path: &Path) -> io::Result<File> {
        let no_root = || io::Error::other("the worker has no --root, so it reads no files");
        self.root.as_ref().ok_or_else(no_root)?.open(path)
    }

    /// To be asked before any request for an object is made.
    pub fn permit(&self, object: &Object) -> io::Result<()> {
        match &self.prefixes {
            Prefixes::Only(prefixes)
                if !prefixes.iter().any(|prefix| prefix.holds(&object.location)) =>
            {
                Err(io::Error::other("not beneath any --allow-s3 prefix of the worker"))
            }
            _ => Ok(()),
        }
    }
}
